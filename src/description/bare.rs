//! Shaders named on the command line, described as an experiment file would describe them.

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};

use super::files::Files;
use super::format::{CheckKeys, Keys, MeshKeys, OneOrMore, PassKeys, Term, Terms, TextureKeys, unplaced};
use super::plan::SCREEN;
use super::{Kind, Options, VARIANT, stages};
use crate::glsl::{Preprocessed, joined, whole_number, word};
use crate::gpu::Stage;

const USUAL_MESH: &str = "knot";
const MESH: &str = "the mesh";
const DEPTH: &str = "the depth";
/// For a vertex shader that comes alone.
const GREY_BY_DEPTH: &str = "\nvoid main() { gl_FragColor = vec4(vec3(sqrt(1.0 - gl_FragCoord.z)), 1.0); }\n";

/// The file of each stage.
type Program = IndexMap<Stage, String>;

/// One variant for each program.
pub fn lower(options: &Options, files: &mut Files, varying: &[String]) -> Result<Vec<(String, Keys)>> {
    let programs = programs(options, files, varying)?;
    let name_of = |program: &Program| {
        let is_own =
            |file: &&String| programs.len() == 1 || programs.iter().any(|other| other.values().all(|own| own != *file));
        Vec::from_iter(IndexSet::<String>::from_iter(program.values().filter(is_own).cloned())).join("+")
    };
    let listed = Vec::from_iter(programs.iter().map(name_of)).join(" and ");
    let mut variants = Vec::new();
    for program in &programs {
        let mut keys = keys_of(program, options, files, varying).with_context(|| name_of(program))?;
        if programs.len() == 1 {
            keys.question = Some(format!("How long does {listed} take?"));
            return Ok(vec![(String::new(), keys)]);
        }
        keys.question = Some(format!("Which of {listed} is faster, and is their output the same?"));
        let (says, same_across) = (Some(format!("{listed} give the same output.")), Some(unplaced(VARIANT.into())));
        let same = CheckKeys { says, same_across, is_question: true, ..CheckKeys::default() };
        keys.check.0.push((unplaced("output".into()), same));
        variants.push((name_of(program), keys));
    }
    Ok(variants)
}

/// Files of one stage go to one program each, in their order. A stage with a single file serves them all.
fn programs(options: &Options, files: &mut Files, varying: &[String]) -> Result<Vec<Program>> {
    ensure!(IndexSet::<_>::from_iter(&options.paths).len() == options.paths.len(), "a shader is named twice");
    let mut held = Vec::new();
    for path in &options.paths {
        ensure!(Kind::of_name(path) == Some(Kind::Shader), "{}: only shaders are run together", path.display());
        held.push(Program::from_iter(
            stages::of_file(files, path, varying)?.into_iter().map(|own| (own, path.display().to_string())),
        ));
    }
    let is_part = |own: &Program| own.len() == 1 && !own.contains_key(&Stage::Compute);
    if held.iter().all(|own| !is_part(own) || own.contains_key(&Stage::Fragment)) {
        return Ok(held);
    }
    let (parts, whole): (Vec<Program>, Vec<Program>) = held.into_iter().partition(is_part);
    let mut by_stage = IndexMap::<Stage, Vec<String>>::new();
    parts.into_iter().flatten().for_each(|(stage, file)| by_stage.entry(stage).or_default().push(file));
    let count = by_stage.values().map(Vec::len).max().unwrap_or(0);
    if let Some((stage, own)) = by_stage.iter().find(|(_, own)| ![1, count].contains(&own.len())) {
        bail!("{} {stage} shaders cannot be shared among {count} programs; name one, or one for each", own.len());
    }
    let program = |place: usize| by_stage.iter().map(|(stage, own)| (*stage, own[place % own.len()].clone())).collect();
    Ok((0..count).map(program).chain(whole).collect())
}

fn keys_of(program: &Program, options: &Options, files: &mut Files, varying: &[String]) -> Result<Keys> {
    let (mut keys, has) = (Keys::default(), |stage| program.contains_key(&stage));
    let mut pass = PassKeys { groups: options.groups.as_deref().map(terms), ..PassKeys::default() };
    program.iter().for_each(|(stage, file)| *pass.stage_mut(*stage) = Some(unplaced(file.clone())));
    ensure!(has(Stage::Compute) || options.groups.is_none(), "--groups is for a compute shader");
    ensure!(has(Stage::Vertex) || options.mesh.is_none(), "--mesh is for a program with a vertex shader");
    ensure!(has(Stage::TessEvaluation) || !has(Stage::TessControl), "it needs a tessellation evaluation shader too");
    if has(Stage::Vertex) {
        let read = |(stage, file): (&Stage, &String)| {
            Ok((*stage, stages::source(files, file.as_ref(), *stage, varying)?.possible))
        };
        draw(&mut keys, &mut pass, &program.iter().map(read).collect::<Result<_>>()?, options.mesh.as_deref());
    } else {
        ensure!(!has(Stage::Geometry) && !has(Stage::TessEvaluation), "it needs a vertex shader too");
    }
    keys.pass.0.push((unplaced(if has(Stage::Compute) { "dispatch" } else { "draw" }.into()), pass));
    Ok(keys)
}

/// Gives the pass something to draw, in the primitives that its later stages take.
fn draw(keys: &mut Keys, pass: &mut PassKeys, shaders: &IndexMap<Stage, Preprocessed>, model: Option<&str>) {
    let (vertex, text) = (&shaders[&Stage::Vertex], |text: &str| Some(unplaced(text.to_owned())));
    let takes = |stage, kind: &str| shaders.get(&stage).is_some_and(|own| takes(own, kind));
    let in_quads = takes(Stage::TessEvaluation, "quads") || takes(Stage::TessEvaluation, "isolines");
    let kinds = ["points", "lines", "lines_adjacency", "triangles_adjacency"];
    let primitive = kinds.into_iter().find(|kind| takes(Stage::Geometry, kind) && pass.tess_evaluation.is_none());
    let is_points =
        shaders.len() <= 2 && shaders.get(&Stage::Fragment).is_some_and(|own| own.count("gl_PointCoord") > 0);
    let mut primitive = primitive.or(is_points.then_some("points"));
    let has_inputs = vertex.globals().iter().any(|own| own.has("in") || own.has("attribute"));
    let has_camera = shaders.iter().filter(|(stage, _)| **stage != Stage::Fragment).any(|(_, own)| {
        ["mat4", "mat4x4", "ftransform", "gl_ModelViewProjectionMatrix", "gl_ProjectionMatrix"]
            .iter()
            .any(|name| own.count(name) > 0)
    });
    let drawn = if model.is_none() && !has_inputs && vertex.count("gl_VertexID") > 0 {
        let count = listed_vertices(vertex).unwrap_or(3);
        (pass.vertices, primitive) =
            (Some(terms(&count.to_string())), primitive.or((count == 4 && !in_quads).then_some("triangle-strip")));
        format!("{count} vertices")
    } else {
        let model = model.or((has_camera && !in_quads).then_some(USUAL_MESH));
        let grid = model.is_none().then(|| terms(if shaders.len() > 2 || is_points { "8,8" } else { "1,1" }));
        keys.mesh.0.push((unplaced(MESH.into()), MeshKeys { model: model.and_then(text), grid, in_quads }));
        pass.from = text(MESH);
        let patches = if in_quads { ", in patches whose corners go round anticlockwise" } else { "" };
        model.map_or(format!("a square from -1 to 1{patches}"), |model| format!("the mesh `{model}`"))
    };
    keys.notes.push(format!("vitro draws {drawn}{}.", primitive.map_or(String::new(), |own| format!(" as {own}"))));
    (pass.primitive, pass.patch) = (primitive.and_then(text), in_quads.then(|| terms("4")));
    if pass.fragment.is_none() {
        pass.fragment = text(&(vertex.version().map_or(String::new(), |own| joined(own, " ")) + GREY_BY_DEPTH));
        keys.notes.push("There is no fragment shader, so vitro shades by depth.".into());
    }
    keys.texture
        .0
        .push((unplaced(DEPTH.into()), TextureKeys { format: text("depth32f_stencil8"), ..TextureKeys::default() }));
    (pass.target, pass.clear) = (Some(unplaced(OneOrMore::More(vec![SCREEN.into(), DEPTH.into()]))), Some(terms("0")));
    pass.is_furnished = true;
}

/// Whether it says `layout(kind, ...) in`.
fn takes(shader: &Preprocessed, kind: &str) -> bool {
    let mut statements = shader.code.split(|token| [";", "}"].contains(&&*token.text));
    statements
        .any(|own| own.last().is_some_and(|last| &*last.text == "in") && own.iter().any(|token| &*token.text == kind))
}

/// The length of the array that `gl_VertexID` picks from.
fn listed_vertices(shader: &Preprocessed) -> Option<i64> {
    let code = &shader.code[..];
    let array =
        word(code, (2..code.len()).find(|&at| [word(code, at - 1), word(code, at)] == ["[", "gl_VertexID"])? - 2);
    let declared = &code[code.iter().position(|token| &*token.text == array)?..];
    let declared = declared.split(|token| &*token.text == ";").next()?;
    let stated =
        (0..declared.len()).find_map(|at| whole_number(word(declared, at + 1)).filter(|_| word(declared, at) == "["));
    let mut depth = 0;
    let commas = declared.iter().filter(|token| {
        depth += i32::from(["(", "{"].contains(&&*token.text)) - i32::from([")", "}"].contains(&&*token.text));
        depth == 1 && &*token.text == ","
    });
    stated.or(Some(commas.count() as i64 + 1).filter(|count| *count > 2))
}

/// `NAME=1,2,3`, also as `NAME=vec3(1, 2, 3)`.
pub fn uniform(argument: &str) -> Result<(String, Terms)> {
    let (name, value) =
        argument.split_once('=').with_context(|| format!("--uniform takes NAME=VALUE, not `{argument}`"))?;
    let constructed = value.trim().strip_suffix(')').and_then(|rest| rest.split_once('('));
    let inner = constructed.filter(|(kind, _)| kind.contains("vec") || kind.contains("mat"));
    Ok((name.trim().to_owned(), terms(inner.map_or(value, |(_, inner)| inner))))
}

fn terms(list: &str) -> Terms {
    let term = |text: &str| text.trim().parse().map_or_else(|_| Term::Text(text.into()), Term::Flag);
    unplaced(OneOrMore::More(list.split(',').map(term).collect()))
}
