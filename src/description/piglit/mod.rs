//! Reads a `.shader_test`, the format of piglit's `shader_runner`, in which Mesa's bug reports come.
//!
//! Each line becomes a line of calls, so that errors keep their places, and each probe becomes a check.

mod commands;
mod numbers;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::numbers::array;
use super::format::{CheckKeys, Keys, OneOrMore, Term, Terms, unplaced};
use super::{Placed, parse_size};
use crate::calls::literal;
use crate::glsl::{tokens_by_line, word};

const STAGES: [(&str, &str); 6] = [
    ("vertex", "VERTEX"),
    ("tessellation control", "TESS_CONTROL"),
    ("tessellation evaluation", "TESS_EVALUATION"),
    ("geometry", "GEOMETRY"),
    ("fragment", "FRAGMENT"),
    ("compute", "COMPUTE"),
];
const PASSTHROUGH: &str = "#if __VERSION__ < 130\n#define in attribute\n#endif\n\
    in vec4 piglit_vertex;\nvoid main() { gl_Position = piglit_vertex; }\n";
const USUAL_SIZE: [u32; 2] = [250, 250];

/// With its number.
type Line<'a> = (usize, &'a str);

#[derive(Default)]
struct Reader<'a> {
    keys: Keys,
    /// One for each line of the file.
    calls: Vec<String>,
    /// That of the line being read.
    line: usize,
    size: [u32; 2],
    /// In hundredths.
    glsl: u32,
    is_embedded: bool,
    is_core: bool,
    has_shaders: bool,
    has_uniform_blocks: bool,
    /// The calls that point attributes at the vertex data, and how many vertices that has.
    vertex_data: (String, usize),
    clears_colour: bool,
    /// The size of each unit's texture.
    textures: HashMap<&'a str, [u32; 2]>,
    /// Of what is drawn to, and of what is read.
    targets: [[u32; 2]; 2],
}

/// The file's keys, and the text of its one pass.
pub fn lower(text: &str, path: &Path) -> Result<(Keys, String)> {
    let mut reader = Reader { calls: vec![String::new(); text.lines().count() + 1], line: 1, ..Reader::default() };
    reader.read(text).map_err(|error| Placed(format!("{}:{}: {error:#}", path.display(), reader.line)))?;
    let question = format!("Does {} pass?", path.file_name().unwrap_or_default().display());
    Ok((Keys { question: Some(question), ..reader.keys }, reader.calls.join("\n")))
}

/// Without its comments and empty lines.
fn filled<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let bare = lines.iter().map(|(number, line)| (*number, line.split('#').next().unwrap_or_default().trim()));
    bare.filter(|(_, line)| !line.is_empty()).collect()
}

fn terms(values: impl IntoIterator<Item = f64>) -> Option<Terms> {
    Some(unplaced(OneOrMore::More(values.into_iter().map(Term::Real).collect())))
}

impl<'a> Reader<'a> {
    fn read(&mut self, text: &'a str) -> Result<()> {
        let lines = Vec::from_iter((1..).zip(text.lines()));
        let sections = lines.chunk_by(|_, (_, next)| !next.starts_with('[')).filter(|own| own[0].1.starts_with('['));
        let sections = Vec::from_iter(sections.map(|own| (own[0].0, own[0].1.trim(), &own[1..])));
        let named = |wanted: &str| sections.iter().find(|(_, name, _)| name.starts_with(wanted)).copied();
        self.require(named("[require]").context("it has no [require] section")?.2)?;
        let (test, _, commands) = named("[test]").unwrap_or((lines.len() + 1, "", &[]));
        for &(number, name, lines) in &sections {
            self.line = number;
            match name.trim_start_matches('[').split(']').next().unwrap_or_default() {
                "require" => {}
                "test" if number == test => {}
                _ if number > test => bail!("vitro takes no section after [test]"),
                "vertex data" => self.vertex_data(&filled(lines))?,
                "vertex shader passthrough" => self.shader("VERTEX", &[(number, PASSTHROUGH)])?,
                name => {
                    let stage = STAGES.into_iter().find(|(own, _)| name.strip_suffix(" shader") == Some(own));
                    self.shader(stage.with_context(|| format!("vitro does not run the section [{name}]"))?.1, lines)?;
                }
            }
        }
        self.line = test;
        let commands = filled(commands);
        self.link(commands.iter().any(|(_, line)| line.starts_with("link error")));
        commands.into_iter().try_for_each(|(number, line)| {
            self.line = number;
            self.command(line)
        })
    }

    fn add(&mut self, calls: impl AsRef<str>) {
        self.calls[self.line - 1] += calls.as_ref();
    }

    fn check(&mut self, name: String, variable: &str, values: impl IntoIterator<Item = f64>, tolerance: f64) {
        let (of, equals, tolerance) = (Some(unplaced(variable.into())), terms(values), terms([tolerance]));
        self.keys.check.0.push((unplaced(name), CheckKeys { of, equals, tolerance, ..CheckKeys::default() }));
    }

    fn require(&mut self, lines: &[Line]) -> Result<()> {
        let (mut gl, mut is_compatible) = (0, false);
        self.size = USUAL_SIZE;
        for (number, line) in filled(lines) {
            self.line = number;
            let words = Vec::from_iter(line.split_whitespace());
            let version =
                words.last().and_then(|own| own.parse::<f64>().ok()).map_or(0, |own| (own * 100.0).round() as u32);
            match words[..] {
                ["SIZE", width, height] => self.size = parse_size(&format!("{width}x{height}"))?.into(),
                ["SPIRV", "YES" | "NO"] | ["rlimit", _] | ["depthbuffer"] => {}
                _ => {
                    let plain = words.iter().copied().filter(|own| !["ES", "CORE", "COMPAT", "INT"].contains(own));
                    let need = Vec::from_iter(plain).join(" ").try_into();
                    self.keys
                        .needs
                        .push(need.ok().with_context(|| format!("vitro does not know the requirement `{line}`"))?);
                }
            }
            (self.is_embedded, is_compatible) =
                (self.is_embedded || words.contains(&"ES"), is_compatible || words.contains(&"COMPAT"));
            match words[0] {
                "GL" if line.contains('>') || line.contains("==") => gl = gl.max(version),
                "GLSL" if line.contains('>') || line.contains("==") => self.glsl = self.glsl.max(version),
                _ => {}
            }
        }
        self.is_core = !self.is_embedded && !is_compatible && (gl >= 310 || self.glsl >= 140);
        let context = match gl.max(self.glsl).clamp(200, 320) {
            version if self.is_embedded => format!("gles-{}.{}", version / 100, version % 100 / 10),
            _ => if self.is_core { "core" } else { "compatibility" }.into(),
        };
        self.keys.context = Some(unplaced(context));
        let size = Term::Text(format!("{}x{}", self.size[0], self.size[1]));
        self.keys.axis.0.push((unplaced("size".into()), unplaced(OneOrMore::One(size))));
        self.targets = [self.size; 2];
        self.calls[0] +=
            "GLuint program = glCreateProgram(), shader, object, rectangle; const GLchar *text; GLint at; ";
        self.calls[0] += "glGenBuffers(1, &rectangle); ";
        self.calls[0] += if self.is_core { "glGenVertexArrays(1, &object); glBindVertexArray(object); " } else { "" };
        Ok(())
    }

    fn shader(&mut self, stage: &str, lines: &[Line]) -> Result<()> {
        let version =
            format!("#version {}{}\n", self.glsl, if self.is_embedded && self.glsl > 100 { " es" } else { "" });
        let has_version = lines.iter().any(|(_, line)| line.contains("#version "));
        ensure!(has_version || self.glsl > 0, "a shader without a #version needs a `GLSL` line under [require]");
        self.add(format!(
            "shader = glCreateShader(GL_{stage}_SHADER); text = {} ",
            literal(if has_version { "" } else { &version })
        ));
        for (number, line) in lines {
            self.line = *number;
            self.add(literal(&format!("{line}\n")));
        }
        self.add(
            "; glShaderSource(shader, 1, &text, NULL); glCompileShader(shader); glAttachShader(program, shader); ",
        );
        let code = String::from_iter(lines.iter().flat_map(|(_, line)| [line, "\n"]));
        let tokens = Vec::from_iter(tokens_by_line(&code).flatten());
        self.has_uniform_blocks |=
            (0..tokens.len()).any(|at| [word(&tokens, at), word(&tokens, at + 2)] == ["uniform", "{"]);
        self.has_shaders = true;
        Ok(())
    }

    /// Calls that ask for the status by its name go on after a link that failed.
    fn link(&mut self, may_fail: bool) {
        self.add("GLint linked = 0, line_of_a_missing_uniform = 0; ");
        if self.has_shaders {
            let status = if may_fail { "GL_LINK_STATUS".into() } else { format!("{:#x}", glow::LINK_STATUS) };
            self.add("glBindAttribLocation(program, 0, \"piglit_vertex\"); glBindAttribLocation(program, 1, \"piglit_texcoord\"); ");
            self.add(format!(
                "glLinkProgram(program); glGetProgramiv(program, {status}, &linked); if (linked) glUseProgram(program);"
            ));
        }
        if self.has_uniform_blocks {
            self.add(
                " GLuint blocks[128]; GLint block_count = 0; if (linked) glGetProgramiv(program, GL_ACTIVE_UNIFORM_BLOCKS, &block_count); \
                 for (int i = 0; i < block_count; i++) { glGetActiveUniformBlockiv(program, i, GL_UNIFORM_BLOCK_DATA_SIZE, &at); \
                 glGenBuffers(1, blocks + i); glBindBufferBase(GL_UNIFORM_BUFFER, i, blocks[i]); \
                 glBufferData(GL_UNIFORM_BUFFER, at, NULL, GL_STATIC_DRAW); glUniformBlockBinding(program, i, i); }",
            );
        }
    }

    /// Its first line names each column, as in `position/float/2`.
    fn vertex_data(&mut self, lines: &[Line]) -> Result<()> {
        let Some(((heading, columns), rows)) = lines.split_first() else { return Ok(()) };
        let mut values = Vec::from_iter(rows.iter().map(|(number, row)| (*number, row.split_whitespace())));
        for (place, column) in columns.split_whitespace().enumerate() {
            self.line = *heading;
            let misfit = || format!("vitro does not know the column `{column}`");
            let [name, kind, shape, ref rest @ ..] = Vec::from_iter(column.split('/'))[..] else { bail!(misfit()) };
            let count = shape.trim_start_matches(char::is_alphabetic).parse().unwrap_or(1);
            let (pointer, number) = match kind {
                "float" => ("Pointer", "FLOAT, GL_FALSE"),
                "double" => ("LPointer", "DOUBLE"),
                "int" => ("IPointer", "INT"),
                "uint" => ("IPointer", "UNSIGNED_INT"),
                _ => bail!(misfit()),
            };
            let offset: u8 = rest.first().map_or(Ok(0), |own| own.parse()).ok().with_context(misfit)?;
            ensure!((1..=4).contains(&count) && !shape.contains("mat"), misfit());
            let mut words = Vec::new();
            for (number, row) in &mut values {
                self.line = *number;
                words.extend(row.take(count));
                ensure!(words.len() % count == 0, "this row has too few values");
            }
            self.line = *heading;
            ensure!(words.len() == rows.len() * count, "a row has too few values for `{column}`");
            self.add(format!("GLuint column_{place}; glGenBuffers(1, &column_{place}); glBindBuffer(GL_ARRAY_BUFFER, column_{place}); "));
            self.add(format!(
                "{{ {} glBufferData(GL_ARRAY_BUFFER, sizeof(values), values, GL_STATIC_DRAW); }} ",
                array(kind, &words)?
            ));
            self.vertex_data.0 += &format!(
                "at = glGetAttribLocation(program, {}); if (at >= 0) at += {offset}; glBindBuffer(GL_ARRAY_BUFFER, column_{place}); \
                 glVertexAttrib{pointer}(at, {count}, GL_{number}, 0, NULL); glEnableVertexAttribArray(at); ",
                literal(name)
            );
        }
        self.vertex_data.1 = rows.len();
        Ok(())
    }
}
