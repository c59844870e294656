//! From a shader as it was pasted to one that the driver takes. The author's lines and columns stay where they were.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use crate::description::{Files, KEEPS_ALPHA, Source};
use crate::glsl::{Constant, Expanded, Given, Line, Outside, Preprocessed, Text, Token, Use};
use crate::glsl::{blank, blank_tokens, joined, tokenise, typed, word};
use crate::gpu::{DidNotCompile, Gpu, Profile, ShaderFiles, Stage};

const PRELUDE: &str = "experiments/user/prelude.glsl";
const VERTEX_PRELUDE: &str = "experiments/user/vertex_prelude.glsl";
const MAIN_IMAGE: &str = "experiments/user/main_image.glsl";
const UNCACHED: &str = "experiments/user/uncached.glsl";
/// What WebGL 1 has as extensions, and desktop GLSL in the language.
const BUILT_INTO_DESKTOP: [&str; 4] =
    ["GL_OES_standard_derivatives", "GL_EXT_draw_buffers", "GL_EXT_frag_depth", "GL_EXT_shader_texture_lod"];
const WEBGL_MACROS: [&str; 2] = ["GL_ES", "GL_FRAGMENT_PRECISION_HIGH"];
/// Free names in WebGL 1, and keywords in the version that it is compiled as.
const LATER_KEYWORDS: [&str; 5] = ["smooth", "centroid", "noperspective", "layout", "uint"];

/// What a shader is adapted for.
pub struct Target<'a> {
    pub gpu: &'a Gpu,
    pub shader_files: &'a ShaderFiles,
    pub files: &'a Files,
    pub defines: &'a IndexMap<String, String>,
    /// A number that makes the shader new to every cache.
    pub salt: Option<i32>,
    /// Whether a vertex shader of the user's own feeds the fragment shader.
    pub is_fed: bool,
}

pub struct Adapted {
    pub stage: Stage,
    pub text: Expanded,
    /// That text, as the compiler reads it.
    pub tokens: Preprocessed,
    /// How it differs from what its author wrote.
    pub note: Option<String>,
    pub(super) version: Version,
}

#[derive(Clone, Copy)]
pub(super) struct Version {
    pub number: u32,
    pub embedded: bool,
}

impl Version {
    pub fn line(self) -> String {
        format!("#version {}{}", self.number, if self.embedded && self.number > 100 { " es" } else { "" })
    }
}

impl Source {
    pub fn adapted(&self, stage: Stage, target: &Target) -> Result<Adapted> {
        self.adapt(stage, target).map_err(|error| DidNotCompile(format!("{error:#}")).into())
    }

    fn adapt(&self, stage: Stage, target: &Target) -> Result<Adapted> {
        let (mut notes, mut files) = (Vec::new(), target.files.clone());
        let version = self.version(target.gpu, &mut notes);
        let answers = RefCell::new(HashMap::new());
        let is_adapted = target.gpu.capabilities().profile == Profile::Core;
        let is_webgl = is_adapted && self.possible.version().is_some_and(|tokens| word(tokens, 2) == "100");
        let is_promised = |name: &str| {
            is_adapted && !version.embedded && BUILT_INTO_DESKTOP.contains(&name)
                || is_webgl && WEBGL_MACROS.contains(&name)
        };
        let driver = &|name: &str| {
            if is_promised(name) {
                return Given::Value("1".into());
            }
            let ask = || predefined(target.gpu, stage, version, name);
            answers.borrow_mut().entry(name.to_owned()).or_insert_with(ask).clone()
        };
        let (set, shader) = self
            .with_defines(stage, target, |set| Preprocessed::of(&self.texts, &mut files, &Outside { set, driver }))?;
        let mut lines = shader.lines.clone();
        remove_spent(&shader, is_promised, &mut lines, &mut notes);

        let written = shader.version().map(|tokens| format!("#{}", joined(&tokens[1..], " ")));
        let mut head = Vec::from_iter(if is_adapted { Some(version.line()) } else { written });
        head.extend(rename_promised(&shader, is_promised, &mut lines));
        let taken = LATER_KEYWORDS.into_iter().filter(|name| is_webgl && shader.count(name) > 0);
        head.extend(taken.map(|name| format!("#define {name} {name}_")));
        let insertions = set_values(&shader, &set, &mut lines, &mut head)?;
        let precisions = ["lowp", "mediump", "highp"]
            .into_iter()
            .filter(|word| is_adapted && version.number < 130 && shader.count(word) > 0);
        for precision in precisions {
            head.push(format!("#define {precision}"));
            notes.push(format!("`{precision}` is left out"));
        }
        let is_shadertoy = is_adapted && is_shadertoy(&shader);
        if is_shadertoy && !version.embedded {
            head.push("#extension GL_ARB_shading_language_packing : enable".into());
        }
        let alpha = if self.possible.macros.table.contains_key(KEEPS_ALPHA) { "" } else { " and sets alpha to 1" };
        notes.extend(is_shadertoy.then(|| format!("a `main` is added that calls `mainImage`{alpha}")));
        // A control shader's barriers have to stand in main itself, so it gets only the define.
        let is_wrapped = target.salt.is_some() && stage != Stage::TessControl;
        head.extend(target.salt.map(|salt| format!("#define VITRO_SALT {salt}")));
        head.extend(is_wrapped.then(|| "#define main vitro_main".into()));

        let prelude = is_adapted.then(|| prelude(&shader, &set, (target, stage, version), &mut lines, &mut notes));
        let prelude = prelude.transpose()?.unwrap_or_default();
        insertions.iter().rev().for_each(|((line, byte), text)| lines[*line].text.insert_str(*byte, text));
        let stated = shader.version().map_or(0, |tokens| tokens[0].start.0);
        let (file, number) = (self.name.as_str().into(), lines.get(stated).map_or(1, |line| line.number));
        lines.splice(shader.after_extensions..shader.after_extensions, prelude);
        lines.splice(
            ..0,
            head.into_iter().map(|text| Line { file: Clone::clone(&file), number, text, is_foreign: false }),
        );
        for (_, path) in [(is_shadertoy, MAIN_IMAGE), (is_wrapped, UNCACHED)].into_iter().filter(|(wanted, _)| *wanted)
        {
            lines.extend(lines_of(target.shader_files, path)?);
        }
        let is_foreign = lines.iter().any(|line| line.is_foreign);
        let text = Expanded::from_iter(lines);
        let whole = Text { is_foreign, ..Text::of_file(self.name.as_ref(), text.text()) };
        let tokens = Preprocessed::of(&[whole], &mut files, &Outside { set: &IndexMap::new(), driver })?;
        let note = (!notes.is_empty()).then(|| format!("In {}, {}.", self.name, notes.join("; ")));
        Ok(Adapted { stage, text, tokens, note, version })
    }

    /// The case's defines as this shader gets them, and the shader under those. A name that it declares as a uniform is
    /// not defined, but whether it does may depend on the others.
    fn with_defines(
        &self,
        stage: Stage,
        target: &Target,
        mut preprocess: impl FnMut(&IndexMap<String, Given>) -> Result<Preprocessed>,
    ) -> Result<(IndexMap<String, Given>, Preprocessed)> {
        let own_stage = (stage.macro_name(), "1".to_owned());
        let given = |(name, value): (&String, &String)| match self.use_through(name, target.defines) {
            Use::Never => None,
            Use::Presence if ["0", "false"].contains(&value.as_str()) => Some((name.clone(), Given::Undefined)),
            _ => Some((name.clone(), Given::Value(value.clone()))),
        };
        let all = target.defines.iter().chain([(&own_stage.0, &own_stage.1)]).filter_map(given);
        let (mut uniforms, mut set): (IndexMap<_, _>, IndexMap<_, _>) =
            all.partition(|(name, _)| self.possible.uniform(name).is_some());
        let shader = preprocess(&set)?;
        uniforms.retain(|name, _| shader.uniform(name).is_none());
        if uniforms.is_empty() {
            return Ok((set, shader));
        }
        set.extend(uniforms);
        preprocess(&set).map(|shader| (set, shader))
    }

    /// In a core context no profile is kept, and WebGL 1 and unmarked old shaders become desktop ones.
    fn version(&self, gpu: &Gpu, notes: &mut Vec<String>) -> Version {
        let (stated, (major, minor)) = (self.possible.version(), gpu.capabilities().version);
        if let profile = gpu.capabilities().profile
            && profile != Profile::Core
        {
            let number = stated.and_then(|tokens| word(tokens, 2).parse().ok()).unwrap_or(if profile.is_embedded() {
                100
            } else {
                110
            });
            return Version { number, embedded: number == 100 || stated.is_some_and(|tokens| word(tokens, 3) == "es") };
        }
        let is_old = ["gl_FragColor", "gl_FragData", "varying", "attribute", "gl_Vertex", "ftransform"]
            .iter()
            .any(|old| self.possible.mentions(old));
        let number = match stated.map(|tokens| word(tokens, 2).parse().unwrap_or(0)) {
            Some(100) => 130,
            Some(110) => 120,
            Some(number) => number,
            None if is_shadertoy(&self.possible) && !is_old => 330,
            None if is_old => 130,
            None => major * 100 + minor * 10,
        };
        let version = Version { number, embedded: stated.is_some_and(|tokens| word(tokens, 3) == "es") };
        let compiled = version.line();
        match stated.map(|tokens| format!("#{}", joined(&tokens[1..], " "))) {
            None => notes.push(format!("there is no `#version`, so it is compiled as `{compiled}`")),
            Some(own) if own.trim_end_matches(" core") == compiled => {}
            Some(own) => notes.push(format!("`{own}` is compiled as `{compiled}` in a core context")),
        }
        version
    }
}

fn is_shadertoy(shader: &Preprocessed) -> bool {
    shader.count("mainImage") > 0 && shader.count("main") == 0
}

/// No list tells which macros a compiler defines, so it is asked.
fn predefined(gpu: &Gpu, stage: Stage, version: Version, name: &str) -> Given {
    let is_reserved = name.starts_with("GL_") || name.starts_with("__");
    match name {
        "__VERSION__" => Given::Value(version.number.to_string()),
        "__LINE__" | "__FILE__" => Given::Unknown,
        _ if is_reserved && gpu.compiles(stage, &version.line(), &format!("#ifndef {name}\n#error\n#endif")) => {
            Given::Value("1".into())
        }
        _ => Given::Undefined,
    }
}

/// The version comes first, includes are already in place, and `#line` would spoil the table of lines.
fn remove_spent(
    shader: &Preprocessed,
    is_promised: impl Fn(&str) -> bool,
    lines: &mut [Line],
    notes: &mut Vec<String>,
) {
    let mut left_out = IndexSet::new();
    for directive in shader.directives.iter().chain(&shader.skipped_directives) {
        match (word(directive, 1), word(directive, 2)) {
            ("version", _) => {}
            ("extension", name) if name.contains("_include") => {}
            ("extension", name) if is_promised(name) => left_out.extend([name]),
            ("line", _) => left_out.extend(["#line"]),
            _ => continue,
        }
        blank_tokens(lines, directive);
    }
    notes.extend(left_out.into_iter().map(|name| format!("`{name}` is left out")));
}

/// No shader may define a name that starts with `GL_`, so each gets another of the same length. Gives their defines.
fn rename_promised(shader: &Preprocessed, is_promised: impl Fn(&str) -> bool, lines: &mut [Line]) -> Vec<String> {
    let conditions =
        shader.directives.iter().chain(&shader.skipped_directives).filter(|own| word(own, 1) != "extension");
    let mut defines = Vec::new();
    for token in conditions.flatten().filter(|token| is_promised(&token.text)) {
        let (line, byte) = token.start;
        if lines[line].text.get(byte..byte + 2) == Some("GL") {
            lines[line].text.replace_range(byte..byte + 2, "Gl");
        }
        defines.push(format!("#define Gl{} 1", &token.text[2..]));
    }
    defines
}

/// Puts the case's values in place of the shader's own. A constant that shares its name keeps its declaration, and gets
/// a macro as its value: those are given in order with their places, to be inserted last, since they move columns.
fn set_values(
    shader: &Preprocessed,
    set: &IndexMap<String, Given>,
    lines: &mut [Line],
    head: &mut Vec<String>,
) -> Result<Vec<((usize, usize), String)>> {
    let mut insertions = Vec::new();
    for (name, given) in set {
        let constants = shader.constants(name);
        if let (Given::Value(value), true) = (given, shader.is_shared(name, &constants)) {
            for constant in constants.iter().filter(|own| !own.value.is_empty()) {
                let (own, last) = (format!("VITRO_{name}_{}", constant.kind), constant.value.len() - 1);
                let end = shader.code.iter().find(|token| token.start > constant.value[last].start);
                blank(lines, constant.value[0].start, end.map_or(constant.value[last].end(), |end| end.start));
                head.push(format!("#define {own} {}", typed(value, constant.kind)));
                insertions.push((constant.value[0].start, own));
            }
            continue;
        }
        let kind = remove_definitions(shader, name, &constants, lines)?;
        if let Given::Value(value) = given {
            head.push(format!("#define {name} {}", typed(value, &kind)));
        }
    }
    insertions.sort();
    Ok(insertions)
}

/// Takes out the shader's own `#define` or `const` of a name, and gives its type.
fn remove_definitions(shader: &Preprocessed, name: &str, constants: &[Constant], lines: &mut [Line]) -> Result<String> {
    let is_about = |tokens: &&Vec<Token>| ["define", "undef"].contains(&word(tokens, 1)) && word(tokens, 2) == name;
    shader.directives.iter().filter(is_about).for_each(|directive| blank_tokens(lines, directive));
    constants.iter().for_each(|constant| blank(lines, constant.place.start, constant.place.end));
    // A default under `#ifndef` is skipped now, and still tells the type.
    let defines = |tokens: &&Vec<Token>| is_about(tokens) && tokens.len() > 3;
    Ok(
        match (
            shader.directives.iter().find(defines),
            constants.first(),
            shader.skipped_directives.iter().find(defines),
        ) {
            (None, Some(constant), _) => constant.kind.to_owned(),
            (Some(own), ..) | (.., Some(own)) => shader.type_of_expression(&shader.macros.expand(&own[3..], false)?),
            _ => String::new(),
        },
    )
}

pub(super) fn lines_of(files: &ShaderFiles, path: &str) -> Result<Vec<Line>> {
    let Text { path, text, is_foreign, .. } = files.read(path)?;
    let file = path.display().to_string().into();
    Ok((1..)
        .zip(text.lines())
        .map(|(number, text)| Line { file: Clone::clone(&file), number, text: text.into(), is_foreign })
        .collect())
}

/// The declarations that the shader's dialect takes for granted.
fn prelude(
    shader: &Preprocessed,
    set: &IndexMap<String, Given>,
    (target, stage, version): (&Target, Stage, Version),
    own_lines: &mut [Line],
    notes: &mut Vec<String>,
) -> Result<Vec<Line>> {
    let mut globals = shader.globals();
    // The fixed-function input would be fed by nothing.
    for redeclared in globals.extract_if(.., |global| global.name == "gl_TexCoord" && !target.is_fed) {
        if let Some((first, last)) = redeclared.head.first().zip(redeclared.tail.last()) {
            let end = shader.code.iter().find(|token| token.start > last.start).unwrap_or(last);
            blank(own_lines, first.start, end.end());
        }
    }
    let members = globals.iter().filter(|global| global.name.is_empty()).flat_map(|block| block.members());
    let declared: IndexSet<&str> = globals.iter().copied().chain(members).map(|own| own.name).collect();
    let in_values = set.values().filter_map(|given| if let Given::Value(value) = given { Some(value) } else { None });
    let in_values: Vec<Token> = in_values.flat_map(|value| tokenise(value, 0)).collect();
    let is_used = |name: &str| shader.count(name) > 0 || in_values.iter().any(|token| &*token.text == name);
    let is_wanted = |name: &str| match name {
        "gl_FragColor" | "gl_FragData" if version.number < 140 => false,
        "gl_TexCoord" if target.is_fed => false,
        "gl_Vertex" | "gl_ModelViewProjectionMatrix" if is_used("ftransform") => true,
        "gl_FragColor" if is_shadertoy(shader) => true,
        _ => is_used(name) && !declared.contains(name) && !set.contains_key(name),
    };
    let (mut lines, mut supplied) = (Vec::new(), IndexSet::new());
    let of_vertex = if stage == Stage::Vertex { lines_of(target.shader_files, VERTEX_PRELUDE)? } else { Vec::new() };
    for line in lines_of(target.shader_files, PRELUDE)?.into_iter().chain(of_vertex) {
        let Some((text, name)) = line.text.split_once(" // ").filter(|(_, name)| is_wanted(name)) else { continue };
        if lines.is_empty() && version.embedded {
            lines.push(Line { text: "precision highp float;".into(), ..line.clone() });
        }
        supplied.extend(is_used(name).then(|| format!("`{name}`")));
        let old_input = text.strip_prefix("in ").filter(|_| version.number < 130);
        let old_word = if stage == Stage::Vertex { "attribute" } else { "varying" };
        lines.push(Line { text: old_input.map_or(text.into(), |rest| format!("{old_word} {rest}")), ..line.clone() });
    }
    notes.extend((!supplied.is_empty()).then(|| format!("vitro declares {}", Vec::from_iter(supplied).join(", "))));
    Ok(lines)
}
