//! The commands under `[test]`.

use anyhow::{Context, Result, bail, ensure};

use super::{Reader, array};
use crate::calls::{REGISTRY, literal};

/// piglit allows a little more.
const TOLERANCE: f64 = 0.01;

fn reals<const N: usize>(words: &[&str]) -> Result<[f32; N]> {
    let real = |word: &&str| {
        word.parse().ok().filter(|own: &f32| own.is_finite()).with_context(|| format!("`{word:.40}` is no number"))
    };
    let all = words.iter().take(N).map(real).collect::<Result<Vec<f32>>>()?;
    all.try_into().ok().with_context(|| format!("it takes {N} numbers"))
}

fn wholes<const N: usize>(words: &[&str]) -> Result<[u32; N]> {
    let all = reals::<N>(words)?;
    ensure!(all.iter().all(|own| (0.0..=16_777_216.0).contains(own)), "its numbers run from 0 to 2^24");
    Ok(all.map(|own| own as u32))
}

fn listed(numbers: &[f32]) -> String {
    Vec::from_iter(numbers.iter().map(|own| format!("{own:?}"))).join(", ")
}

fn constant(word: &str) -> Result<&str> {
    REGISTRY.constants.get(word).map(|_| word).with_context(|| format!("`{word:.60}` is no constant of OpenGL"))
}

impl<'a> Reader<'a> {
    pub(super) fn command(&mut self, line: &'a str) -> Result<()> {
        let words = Vec::from_iter(line.split([' ', '\t', '(', ')', ',', ';']).filter(|word| !word.is_empty()));
        let is_numeric = |rest: &[&str]| rest.first().is_some_and(|own| !own.starts_with(char::is_alphabetic));
        match words[..] {
            ["uniform", kind, name, ref values @ ..] => self.uniform(kind, name, values)?,
            ["clear"] => self.add(if self.clears_colour { "glClear(GL_COLOR_BUFFER_BIT);" } else { "" }),
            ["clear", "color", ref rest @ ..] => {
                self.add(format!("glClearColor({});", listed(&reals::<4>(rest)?)));
                self.clears_colour = true;
            }
            ["ortho", ref rest @ ..] => {
                let [width, height] = self.targets[0].map(|side| side as f32);
                let sides = listed(&if rest.is_empty() { [0.0, width, 0.0, height] } else { reals(rest)? });
                self.add(format!("glMatrixMode(GL_PROJECTION); glLoadIdentity(); glOrtho({sides}, -1, 1); "));
                self.add("glMatrixMode(GL_MODELVIEW); glLoadIdentity();");
            }
            ["draw", "rect", ref rest @ ..] if is_numeric(rest) => self.rectangle(reals(rest)?, false),
            ["draw", "rect", "ortho", "patch", ref rest @ ..] | ["draw", "rect", "ortho", ref rest @ ..]
                if is_numeric(rest) =>
            {
                let (pixels, size) = (reals::<4>(rest)?, self.size.map(|side| side as f32));
                let scaled = |at: usize| 2.0 * (pixels[at] / size[at % 2]) - f32::from(at < 2);
                self.rectangle([0, 1, 2, 3].map(scaled), words[3] == "patch");
            }
            ["draw", "arrays", mode, ref rest @ ..] if mode.starts_with("GL_") => {
                let ([first, count], (pointers, vertices)) = (wholes(rest)?, &self.vertex_data);
                ensure!(
                    pointers.is_empty() || (first + count) as usize <= *vertices,
                    "the vertex data has {vertices} rows"
                );
                self.add(format!("{pointers}glDrawArrays({}, {first}, {count});", constant(mode)?));
            }
            ["compute", ref rest @ ..] if is_numeric(rest) => {
                let ([x, y, z], barrier) = (wholes(rest)?, "glMemoryBarrier(GL_ALL_BARRIER_BITS);");
                self.add(format!("{barrier} glDispatchCompute({x}, {y}, {z}); {barrier}"));
            }
            ["probe", "all", kind @ ("rgb" | "rgba"), ref rest @ ..] => {
                self.probe([0, 0, self.targets[1][0], self.targets[1][1]], kind, rest)?;
            }
            ["probe", "rect", kind @ ("rgb" | "rgba"), ref rest @ ..] => self.probe(wholes(rest)?, kind, &rest[4..])?,
            ["probe", kind @ ("rgb" | "rgba"), ref rest @ ..] => {
                let [x, y] = wholes(rest)?;
                self.probe([x, y, 1, 1], kind, &rest[2..])?;
            }
            ["relative", "probe", kind @ ("rgb" | "rgba"), ref rest @ ..] => {
                let (shares, size) = (reals::<2>(rest)?, self.targets[1]);
                let [x, y] = [0, 1].map(|axis| ((shares[axis] * size[axis] as f32) as u32).min(size[axis] - 1));
                self.probe([x, y, 1, 1], kind, &rest[2..])?;
            }
            ["link", outcome @ ("success" | "error")] => {
                self.check(format!("line {}", self.line), "linked", [f64::from(outcome == "success")], 0.0);
            }
            ["texture", "rgbw", unit, ref rest @ ..] => {
                self.quadrants(unit, wholes(rest)?, rest.get(2).map_or(Ok("GL_RGBA"), |own| constant(own))?)?
            }
            ["image", "texture", unit, format] => {
                let (texture, format) = (self.texture(unit)?.0, constant(format)?);
                self.add(format!("glBindImageTexture({unit}, {texture}, 0, GL_FALSE, 0, GL_READ_WRITE, {format});"));
            }
            ["fb", way @ ("draw" | "read"), ref rest @ ..] => self.framebuffer(way, rest)?,
            ["fb", ref rest @ ..] => self.framebuffer("", rest)?,
            _ => {
                let name =
                    words.iter().take(4).take_while(|word| word.starts_with(|first: char| first.is_ascii_lowercase()));
                bail!(
                    "vitro does not run the command `{:.60}`",
                    Some(Vec::from_iter(name.copied()).join(" ")).filter(|own| !own.is_empty()).unwrap_or(line.into())
                );
            }
        }
        Ok(())
    }

    fn uniform(&mut self, kind: &str, name: &str, values: &[&str]) -> Result<()> {
        let (prefix, shape) = kind.split_once("vec").or(kind.split_once("mat")).unwrap_or((kind, "1"));
        let (scalar, letters) = match prefix {
            "" | "float" => ("float", "f"),
            "d" | "double" => ("double", "d"),
            "i" | "int" => ("int", "i"),
            "u" | "uint" => ("uint", "ui"),
            "i64" | "int64_t" => ("int64_t", "i64"),
            "u64" | "uint64_t" => ("uint64_t", "ui64"),
            _ => bail!("vitro does not run the command `uniform {kind:.40}`"),
        };
        let is_matrix = kind.contains("mat");
        let (columns, rows) = shape.split_once('x').unwrap_or((if is_matrix { shape } else { "1" }, shape));
        let shape = if !is_matrix {
            rows.into()
        } else if columns == rows {
            format!("Matrix{rows}")
        } else {
            format!("Matrix{shape}")
        };
        let function = format!("glUniform{shape}{letters}v{}", if letters.contains("64") { "ARB" } else { "" });
        let command =
            REGISTRY.commands.get(&*function).with_context(|| format!("`{kind:.40}` is no type of a uniform"))?;
        let count = columns.parse::<usize>()? * rows.parse::<usize>()?;
        let values = array(scalar, values.get(..count).with_context(|| format!("a {kind} takes {count} values"))?)?;
        let (line, pointer) = (self.line, command.parameters[command.parameters.len() - 1].declared);
        let transposes = if is_matrix { "GL_FALSE, " } else { "" };
        self.add(format!(
            "{{ {values} at = glGetUniformLocation(program, {}); {function}(at, 1, {transposes}({pointer})values); ",
            literal(name)
        ));
        if self.has_uniform_blocks {
            self.member(name, count, rows.parse()?);
        }
        self.add(format!("if (at < 0) line_of_a_missing_uniform = {line}; }}"));
        if self.keys.check.get("uniforms").is_none() {
            self.check("uniforms".into(), "line_of_a_missing_uniform", [0.0], 0.0);
        }
        Ok(())
    }

    /// Puts `values` in its block if it is in one, and then sets `at`.
    fn member(&mut self, name: &str, count: usize, rows: usize) {
        let indexed = name.strip_suffix(']').and_then(|own| own.rsplit_once('['));
        let (name, element) =
            indexed.and_then(|(name, element)| Some((name, element.parse::<u16>().ok()?))).unwrap_or((name, 0));
        self.add(format!(
            "GLuint index; text = {}; glGetUniformIndices(program, 1, &text, &index); if (at < 0 && index != GL_INVALID_INDEX) {{ \
             GLint is[] = {{GL_UNIFORM_BLOCK_INDEX, GL_UNIFORM_OFFSET, GL_UNIFORM_ARRAY_STRIDE, GL_UNIFORM_MATRIX_STRIDE, GL_UNIFORM_IS_ROW_MAJOR}}; \
             for (int i = 0; i < 5; i++) glGetActiveUniformsiv(program, 1, &index, is[i], is + i); \
             at = is[0]; int each = sizeof(values[0]); if (at >= 0) glBindBuffer(GL_UNIFORM_BUFFER, blocks[at]); \
             for (int i = 0; i < {count} && at >= 0; i++) {{ int column = i / {rows}, row = i % {rows}; \
             int within = is[4] && is[3] ? row * is[3] + column * each : column * is[3] + row * each; \
             glBufferSubData(GL_UNIFORM_BUFFER, is[1] + {element} * is[2] + within, each, values + i); }} }} ",
            literal(name)
        ));
    }

    /// Attribute 0 is `piglit_vertex`, and also `gl_Vertex`.
    fn rectangle(&mut self, [x, y, width, height]: [f32; 4], is_patch: bool) {
        let corners = listed(&[x, y, x + width, y, x, y + height, x + width, y + height]);
        self.add(format!("{{ float corners[] = {{{corners}}}; glBindBuffer(GL_ARRAY_BUFFER, rectangle); "));
        self.add("glBufferData(GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STATIC_DRAW); } ");
        self.add("glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL); glEnableVertexAttribArray(0); ");
        self.add(match is_patch {
            true => "glPatchParameteri(GL_PATCH_VERTICES, 4); glDrawArrays(GL_PATCHES, 0, 4); glPatchParameteri(GL_PATCH_VERTICES, 3); ",
            false => "glDrawArrays(GL_TRIANGLE_STRIP, 0, 4); ",
        });
        self.add("glDisableVertexAttribArray(0);");
    }

    fn probe(&mut self, [x, y, width, height]: [u32; 4], kind: &str, colour: &[&str]) -> Result<()> {
        let [red, green, blue] = reals(colour)?;
        let alpha = if kind == "rgba" { reals::<4>(colour)?[3] } else { 0.0 };
        let (number, name, scale) =
            if self.is_embedded { ("GLubyte", "UNSIGNED_BYTE", 255.0) } else { ("GLfloat", "FLOAT", 1.0) };
        let (pixels, count) = (format!("pixels_{}", self.line), u64::from(width) * u64::from(height) * 4);
        self.add(format!("static {number} {pixels}[{count}]; glReadPixels({x}, {y}, {width}, {height}, GL_RGBA, GL_{name}, {pixels});"));
        if kind == "rgb" {
            self.add(format!(" for (int i = 3; i < {count}; i += 4) {pixels}[i] = 0;"));
        }
        // Whole numbers are rounded down.
        let expected =
            [red, green, blue, alpha].map(|own| f64::from(own) * scale + if self.is_embedded { 0.5 } else { 0.0 });
        self.check(format!("line {}", self.line), &pixels, expected, TOLERANCE * scale);
        Ok(())
    }

    /// Red and green below, and blue and white above.
    fn quadrants(&mut self, unit: &'a str, [width, height]: [u32; 2], format: &str) -> Result<()> {
        ensure!(unit.parse::<u8>().is_ok_and(|own| own.to_string() == unit), "`{unit:.40}` is no texture unit");
        let name = format!("texture_{unit}");
        let declaration =
            self.textures.insert(unit, [width, height]).map_or(format!("GLuint {name}; "), |_| String::new());
        self.add(format!("{declaration}glGenTextures(1, &{name}); glActiveTexture(GL_TEXTURE0 + {unit}); glBindTexture(GL_TEXTURE_2D, {name}); "));
        for (setting, value) in [
            ("MIN_FILTER", "NEAREST"),
            ("MAG_FILTER", "NEAREST"),
            ("WRAP_S", "CLAMP_TO_EDGE"),
            ("WRAP_T", "CLAMP_TO_EDGE"),
        ] {
            self.add(format!("glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_{setting}, GL_{value}); "));
        }
        self.add(format!(
            "{{ const GLuint colours[] = {{0xff0000ff, 0xff00ff00, 0xffff0000, 0xffffffff}}; static GLuint texels[{height}][{width}]; \
             for (int y = 0; y < {height}; y++) for (int x = 0; x < {width}; x++) texels[y][x] = colours[(x >= {width} / 2) + 2 * (y >= {height} / 2)]; \
             glTexImage2D(GL_TEXTURE_2D, 0, {format}, {width}, {height}, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels); }}"
        ));
        self.add(if self.is_core || self.is_embedded { "" } else { " glEnable(GL_TEXTURE_2D);" });
        Ok(())
    }

    fn texture(&self, unit: &str) -> Result<(String, [u32; 2])> {
        Ok((
            format!("texture_{unit}"),
            *self.textures.get(unit).with_context(|| format!("unit {unit:.40} has no texture"))?,
        ))
    }

    /// `way` is `draw`, `read`, or nothing for both.
    fn framebuffer(&mut self, way: &str, words: &[&str]) -> Result<()> {
        let (target, mut size) = (format!("GL_{}_FRAMEBUFFER", way.to_uppercase()).replace("__", "_"), self.size);
        match words {
            ["winsys"] => self.add(format!("glBindFramebuffer({target}, 0);")),
            ["tex", "2d", units @ ..] if !units.is_empty() => {
                self.add(format!("glGenFramebuffers(1, &object); glBindFramebuffer({target}, object); "));
                let points = Vec::from_iter((0..units.len()).map(|place| format!("GL_COLOR_ATTACHMENT0 + {place}")));
                for (unit, point) in units.iter().zip(&points).rev() {
                    let texture = self.texture(unit)?;
                    self.add(format!("glFramebufferTexture2D({target}, {point}, GL_TEXTURE_2D, {}, 0); ", texture.0));
                    size = texture.1;
                }
                if way != "read" && units.len() > 1 {
                    self.add(format!(
                        "{{ GLenum points[] = {{{}}}; glDrawBuffers({}, points); }}",
                        points.join(", "),
                        units.len()
                    ));
                }
            }
            _ => bail!("vitro does not run the command `fb {:.40}`", words.join(" ")),
        }
        self.targets =
            [if way == "read" { self.targets[0] } else { size }, if way == "draw" { self.targets[1] } else { size }];
        Ok(())
    }
}
