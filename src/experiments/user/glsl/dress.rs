//! From a shader as it was pasted to one that the driver takes. The author's lines and columns stay where they were.

use anyhow::Result;
use indexmap::IndexMap;

use super::scan::{Token, Tokens, word};
use super::{Source, Use};
use crate::gpu::{Capabilities, Expanded, ShaderFiles, Stage};

const PRELUDE: &str = "experiments/user/prelude.glsl";
const MAIN_IMAGE: &str = "experiments/user/main_image.glsl";
const SCREEN: &str = "experiments/user/screen.vert";
const UNCACHED: &str = "experiments/user/uncached.glsl";

pub struct Dressing<'a> {
    pub files: &'a ShaderFiles,
    pub capabilities: &'a Capabilities,
    pub defines: &'a IndexMap<String, String>,
    /// A number that makes the shader new to every cache.
    pub salt: Option<i32>,
}

#[derive(Clone, Copy)]
struct Version {
    number: u32,
    embedded: bool,
}

impl Version {
    fn line(self) -> String {
        format!("#version {}{}", self.number, if self.embedded { " es" } else { "" })
    }
}

impl Source {
    pub fn dressed(&self, stage: Stage, dressing: &Dressing) -> Result<Expanded> {
        let (version, tokens) = (self.version(dressing.capabilities), &self.tokens);
        let mut lines: Vec<String> = self.lines.iter().map(|line| line.text.clone()).collect();
        let mut blank = |tokens: &[Token]| {
            for Token { line, bytes, .. } in tokens {
                lines[*line].replace_range(bytes.clone(), &" ".repeat(bytes.len()));
            }
        };
        // Includes are already in place, and #line would spoil the table of lines.
        let is_spent = |directive: &&Vec<Token>| match word(directive, 1) {
            "extension" => word(directive, 2).contains("_include"),
            name => ["version", "line"].contains(&name),
        };
        tokens.directives.iter().filter(is_spent).for_each(|directive| blank(directive));

        let mut head = vec![version.line()];
        let own_stage = (format!("{stage}_stage").to_uppercase(), "1".to_owned());
        for (name, value) in dressing.defines.iter().chain([(&own_stage.0, &own_stage.1)]) {
            let (definitions, usage) = (tokens.definitions(name), self.use_through(name, dressing.defines));
            if usage == Use::Never || tokens.uniform(name).is_some() {
                continue;
            }
            definitions.iter().for_each(|definition| blank(definition.tokens));
            if usage == Use::Value || !["0", "false"].contains(&value.as_str()) {
                head.push(format!("#define {name} {}", typed(value, definitions.first().map_or("", |own| own.kind))));
            }
        }
        if version.number < 130 {
            head.extend(["lowp", "mediump", "highp"].map(|precision| format!("#define {precision}")));
        }
        if self.is_shadertoy() && !version.embedded {
            head.push("#extension GL_ARB_shading_language_packing : enable".into());
        }
        // A control shader's barriers have to stand in main itself, so it gets only the define.
        let is_wrapped = dressing.salt.is_some() && stage != Stage::TessControl;
        head.extend(dressing.salt.map(|salt| format!("#define VITRO_SALT {salt}")));
        head.extend(is_wrapped.then(|| "#define main vitro_main".into()));

        let mut expanded = Expanded::default();
        let version_line = tokens.directives.iter().find(|tokens| word(tokens, 1) == "version");
        let origin = self.lines.get(version_line.map_or(0, |tokens| tokens[0].line)).map_or(1, |line| line.number);
        head.into_iter().for_each(|line| expanded.push(&self.name, origin, line));
        let prelude_at = self.end_of_extensions();
        for (index, (line, text)) in self.lines.iter().zip(lines).enumerate() {
            if index == prelude_at {
                self.add_prelude(&mut expanded, dressing.files, version)?;
            }
            expanded.push(&line.file, line.number, text.trim_end().to_owned());
        }
        for (wanted, path) in [(self.is_shadertoy(), MAIN_IMAGE), (is_wrapped, UNCACHED)] {
            if wanted {
                let (name, text) = dressing.files.read(path)?;
                (1..).zip(text.lines()).for_each(|(number, line)| expanded.push(&name, number, line.into()));
            }
        }
        Ok(expanded)
    }

    /// How it uses a name, itself or in the value of a define that it uses.
    pub fn use_through(&self, name: &str, defines: &IndexMap<String, String>) -> Use {
        let mut names = vec![name];
        for next in 0..=defines.len() {
            let Some(&inner) = names.get(next) else { break };
            let outer = defines.iter().filter(|(_, value)| Tokens::of([value.as_str()]).mentions(inner));
            let outer: Vec<&str> = outer.map(|(name, _)| name.as_str()).filter(|name| !names.contains(name)).collect();
            names.extend(outer);
        }
        let through = names[1..].iter().any(|outer| self.tokens.use_of(outer) == Use::Value);
        if through { Use::Value } else { self.tokens.use_of(name) }
    }

    fn is_shadertoy(&self) -> bool {
        self.tokens.mentions("mainImage") && !self.tokens.mentions("main")
    }

    /// Workers have core contexts, so no profile is kept. WebGL 1 and unmarked old shaders become desktop ones.
    fn version(&self, capabilities: &Capabilities) -> Version {
        let stated = self.tokens.directives.iter().find(|tokens| word(tokens, 1) == "version");
        let is_old =
            ["gl_FragColor", "gl_FragData", "varying", "attribute"].iter().any(|old| self.tokens.mentions(old));
        let number = match stated.map(|tokens| word(tokens, 2).parse().unwrap_or(0)) {
            Some(100) => 130,
            Some(110) => 120,
            Some(number) => number,
            None if is_old => 130,
            None if self.is_shadertoy() => 330,
            None => capabilities.version.0 * 100 + capabilities.version.1 * 10,
        };
        Version { number, embedded: stated.is_some_and(|tokens| word(tokens, 3) == "es") }
    }

    /// Declarations may not come before an `#extension`.
    fn end_of_extensions(&self) -> usize {
        let (mut end, mut depth, mut pending) = (0, 0, false);
        for directive in &self.tokens.directives {
            let name = word(directive, 1);
            depth += i32::from(name.starts_with("if")) - i32::from(name == "endif");
            pending |= name == "extension";
            if pending && depth == 0 {
                (end, pending) = (directive[0].line + 1, false);
            }
        }
        end
    }

    fn add_prelude(&self, expanded: &mut Expanded, files: &ShaderFiles, version: Version) -> Result<()> {
        let (file, text) = files.read(PRELUDE)?;
        let globals = self.tokens.globals();
        let is_wanted = |name: &str| match name {
            "gl_FragColor" | "gl_FragData" if version.number < 140 => false,
            "gl_FragColor" if self.is_shadertoy() => true,
            _ => {
                let is_own = globals.iter().any(|own| own.name == name) || !self.tokens.definitions(name).is_empty();
                self.tokens.mentions(name) && !is_own
            }
        };
        let lines = (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, line.split_once(" // ")?)));
        for (index, (number, (line, _))) in lines.filter(|(_, (_, name))| is_wanted(name)).enumerate() {
            if index == 0 && version.embedded {
                expanded.push(&file, number, "precision highp float;".into());
            }
            let old_input = line.strip_prefix("in ").filter(|_| version.number < 130);
            expanded.push(&file, number, old_input.map_or(line.into(), |rest| format!("varying {rest}")));
        }
        Ok(())
    }
}

/// A value of the type that the shader's own definition had, so that `1 / N` stays a division of floats.
fn typed(value: &str, kind: &str) -> String {
    let is_whole = value.parse::<i64>().is_ok();
    match kind {
        "uint" if is_whole => format!("{value}u"),
        "float" if is_whole => format!("{value}.0"),
        "" | "int" | "uint" | "float" => value.to_owned(),
        _ => format!("{kind}({value})"),
    }
}

/// The vertex shader for a fragment shader that has none, with an output for each of its inputs.
pub fn screen_shader(fragment: &Source, dressing: &Dressing) -> Result<Expanded> {
    let (mut outputs, mut assignments) = (IndexMap::new(), String::new());
    let globals = fragment.tokens.globals();
    let is_plain = |kind: &str| kind.contains("vec") || ["float", "int", "uint"].contains(&kind);
    let inputs = globals.iter().filter(|own| (own.has("in") || own.has("varying")) && own.tail.is_empty());
    for input in inputs.filter(|input| is_plain(input.kind()) && !input.name.starts_with("gl_")) {
        let head =
            input.head.iter().map(|token| if ["in", "varying"].contains(&&*token.text) { "out" } else { &token.text });
        outputs.entry(input.name).or_insert((head.collect::<Vec<_>>().join(" "), input.kind()));
    }
    if fragment.tokens.mentions("gl_TexCoord") {
        outputs.insert("vitro_corner", ("out vec4".into(), "vec4"));
    }
    assignments.extend(outputs.iter().map(|(name, (_, kind))| format!("{name} = {kind}(vitro_place); ")));
    let outputs: String = outputs.iter().map(|(name, (head, _))| format!("{head} {name}; ")).collect();

    let mut version = fragment.version(dressing.capabilities);
    version.number = version.number.max(if version.embedded { 300 } else { 330 });
    let ((name, text), mut expanded) = (dressing.files.read(SCREEN)?, Expanded::default());
    expanded.push(&name, 1, version.line());
    // The fragment shader's extensions may be what allows its qualifiers.
    let located = !version.embedded && outputs.contains("location");
    if located {
        expanded.push(&name, 1, "#extension GL_ARB_separate_shader_objects : enable".into());
    }
    for (number, line) in (1..).zip(text.lines()).skip(1) {
        expanded.push(&name, number, line.replace("OUTPUTS", &outputs).replace("ASSIGNMENTS", &assignments));
    }
    Ok(expanded)
}
