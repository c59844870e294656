//! Which stages a shader file holds, by its extension, its sections or what it uses.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;

use super::{Files, Source};
use crate::files::extension;
use crate::glsl::{Preprocessed, Text, Token, tokens_by_line, word};
use crate::gpu::Stage;

/// As extensions, and as the words of macros and sections.
const SPELLINGS: [(Stage, &str); 6] = [
    (Stage::Vertex, "vert vs vsh vrt vp glslv vertex vshader vertexshader"),
    (Stage::TessControl, "tesc tcs tsc tesscontrol tessellationcontrol tessctrl hull"),
    (Stage::TessEvaluation, "tese tes tse tesseval tessevaluation tessellationevaluation domain"),
    (Stage::Geometry, "geom gs gsh gp geo glslg geometry gshader"),
    (Stage::Fragment, "frag fs fsh frg fp glslf fragment fshader fragmentshader pixel"),
    (Stage::Compute, "comp cs csh compute"),
];
const FILLERS: [&str; 9] = ["", "shader", "stage", "type", "compiling", "compile", "is", "program", "glsl"];

pub fn extensions() -> impl Iterator<Item = &'static str> {
    let spellings = SPELLINGS.iter().flat_map(|(_, spellings)| spellings.split(' '));
    spellings.filter(|own| !crate::glsl::is_foreign(&Path::new("_").with_extension(own))).chain(["glsl", "shader"])
}

/// `vert`, `VERTEX_SHADER` or `COMPILING_VS`
fn named_by(name: &str) -> Option<Stage> {
    let plain = String::from_iter(name.to_lowercase().split('_').filter(|part| !FILLERS.contains(part)));
    SPELLINGS.iter().find(|(_, spellings)| spellings.split(' ').any(|own| own == plain)).map(|(stage, _)| *stage)
}

/// The stage that a line such as `#pragma stage vertex` or `#shader vertex` begins.
fn section_of(line: &[Token]) -> Option<Stage> {
    let words = Vec::from_iter(line.iter().filter(|token| token.is_name()).map(|token| &*token.text));
    match words[..] {
        ["pragma", "stage" | "shader_stage", name] | ["shader" | "type" | "stage", name] if word(line, 0) == "#" => {
            named_by(name)
        }
        _ => None,
    }
}

/// The macros that it asks for and does not define, where those name a stage.
fn stage_macros(lines: &[Vec<Token>]) -> IndexSet<(Stage, &str)> {
    let directives =
        |names: &'static [&str]| lines.iter().filter(|line| word(line, 0) == "#" && names.contains(&word(line, 1)));
    let defined = IndexSet::<&str>::from_iter(directives(&["define"]).map(|line| word(line, 2)));
    let asked = directives(&["if", "ifdef", "ifndef", "elif"]).flat_map(|line| &line[2..]).map(|token| &*token.text);
    asked.filter(|name| !defined.contains(name)).filter_map(|name| Some((named_by(name)?, name))).collect()
}

/// Of a file that holds a whole program. Empty for any other.
fn split_into(lines: &[Vec<Token>]) -> IndexSet<Stage> {
    let mut stages = IndexSet::from_iter(lines.iter().filter_map(|line| section_of(line)));
    let is_placed = lines.iter().flatten().any(|token| &*token.text == "gl_Position");
    if stages.is_empty() && is_placed {
        stages.extend(stage_macros(lines).into_iter().map(|(stage, _)| stage).filter(|stage| *stage != Stage::Compute));
        // One of the two may be the `#else` of the other.
        let has_two_mains = lines.iter().flatten().filter(|token| &*token.text == "main").count() > 1;
        stages.extend([Stage::Vertex, Stage::Fragment].into_iter().filter(|_| has_two_mains).take(stages.len() * 2));
    }
    stages
}

/// A file as one stage's compiler is to see it.
pub fn source(files: &mut Files, path: &Path, stage: Stage, varying: &[String]) -> Result<Source> {
    let text = files.text(path)?;
    let (lines, mut section) = (Vec::from_iter(tokens_by_line(&text)), None);
    let own = text.lines().zip(&lines).map(|(line, tokens)| {
        let begins = section_of(tokens);
        section = begins.or(section);
        if begins.is_none() && section.is_none_or(|own| own == stage) { line } else { "" }
    });
    let (own, is_split) = (Vec::from_iter(own).join("\n"), !split_into(&lines).is_empty());
    let is_wanted = |(own, name): &(Stage, &str)| is_split && *own == stage && !varying.iter().any(|set| set == name);
    let defines = stage_macros(&lines).into_iter().filter(is_wanted).map(|(_, name)| format!("#define {name} 1\n"));
    let text = |text| Text { is_foreign: false, ..Text::of_file(path, text) };
    Source::load(files, vec![Text { lines: [1, 1], ..text(defines.collect()) }, text(own)], stage, varying)
}

/// A file that serves both compute and fragments is read as its extension suggests.
pub fn of_file(files: &mut Files, path: &Path, varying: &[String]) -> Result<Vec<Stage>> {
    let split = split_into(&Vec::from_iter(tokens_by_line(&files.text(path)?)));
    let mut by_use = |stage| source(files, path, stage, varying).map(|own| by_use(&own.possible));
    Ok(match named_by(&extension(path)).filter(|_| extension(path) != "cs") {
        _ if split.len() > 1 => split.into_iter().collect(),
        Some(Stage::Fragment) if by_use(Stage::Fragment)? == Stage::Compute => vec![Stage::Compute],
        Some(stage) => vec![stage],
        None => vec![split.first().copied().map_or_else(|| by_use(Stage::Compute), Ok)?],
    })
}

fn by_use(shader: &Preprocessed) -> Stage {
    let uses = |names: &[&str]| names.iter().any(|name| shader.count(name) > 0);
    match () {
        () if shader.has_workgroups() => Stage::Compute,
        () if uses(&["EmitVertex", "EmitStreamVertex"]) => Stage::Geometry,
        () if uses(&["gl_TessCoord"]) => Stage::TessEvaluation,
        () if uses(&["gl_TessLevelOuter", "gl_out"]) => Stage::TessControl,
        () if uses(&["gl_Position", "gl_VertexID", "attribute"]) => Stage::Vertex,
        () => Stage::Fragment,
    }
}
