//! An export's shaders, and a function for each program that links it and sets it up.

use anyhow::Result;

use super::data::{gl, real};
use super::{Export, Writer};
use crate::calls::literal;
use crate::description::plan::{Action, Work};
use crate::gpu::{BufferKind, Program, Scalar, Stage, Takes, Variable};
use crate::runtime::{Target, adapt};

/// `support.h` looks for this, and puts another number in its place.
const SALT: i32 = 1_000_000_000;

fn extension(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vert",
        Stage::TessControl => "tesc",
        Stage::TessEvaluation => "tese",
        Stage::Geometry => "geom",
        Stage::Fragment => "frag",
        Stage::Compute => "comp",
    }
}

impl Writer<'_> {
    pub(super) fn programs(&mut self) -> Result<()> {
        let Export { gpu, plan, passes, programs, files: (files, shader_files), .. } = self.case;
        for (name, program) in programs {
            self.begin_program("program", name, program.texts());
            self.line("vt_link(program);\nreturn program;\n}\n");
        }
        for (place, (pass, (linked, _))) in plan.passes.iter().zip(passes).enumerate() {
            let (Action::Shade(shading), Some(linked)) = (&pass.action, linked) else { continue };
            let mut texts = linked.program.texts();
            if plan.passes.iter().any(|own| matches!(own.action, Action::Compile(other) if other == place)) {
                let target =
                    Target { gpu, shader_files, files, defines: &plan.defines, salt: Some(SALT), is_fed: false };
                texts = adapt(&shading.stages, &target, Vec::new())?
                    .1
                    .into_iter()
                    .map(|(stage, own)| (stage, own.text()))
                    .collect();
            }
            self.begin_program("pass", &pass.name, texts);
            if let Work::Draw(drawing) = &shading.work
                && !drawing.capture.is_empty()
            {
                let names = Vec::from_iter(drawing.capture.iter().map(|name| literal(name))).join(", ");
                self.line(format!(
                    "glTransformFeedbackVaryings(program, {}, (const GLchar *[]){{{names}}}, GL_INTERLEAVED_ATTRIBS);",
                    drawing.capture.len()
                ));
            }
            self.line("vt_link(program);\nglUseProgram(program);");
            for slot in &linked.interface.slots {
                let (name, number, is_stated) = (literal(&slot.name), slot.number, plan.profile.is_embedded());
                self.line(match slot.takes {
                    Takes::Buffer { kind: BufferKind::Uniform, .. } => format!("glUniformBlockBinding(program, glGetUniformBlockIndex(program, {name}), {number});"),
                    Takes::Buffer { kind: BufferKind::Storage, .. } if !is_stated => {
                        format!("glShaderStorageBlockBinding(program, glGetProgramResourceIndex(program, GL_SHADER_STORAGE_BLOCK, {name}), {number});")
                    }
                    Takes::Texture { is_image, .. } if !is_image || !is_stated => format!("glUniform1i(glGetUniformLocation(program, {name}), {number});"),
                    _ => continue,
                });
            }
            self.uniforms("program", &uniforms_of(&linked.program)?);
            self.line("return program;\n}\n");
        }
        Ok(())
    }

    /// Gives its function's name.
    pub(super) fn begin_program(&mut self, kind: &'static str, name: &str, texts: Vec<(Stage, String)>) -> String {
        let own = self.name(kind, name);
        let function = own.replacen("vt_", "vt_link_", 1);
        self.line(format!("static GLuint {function}(void) {{\nGLuint program = glCreateProgram();"));
        for (stage, text) in texts {
            let file = self.file(&own, extension(stage), text.into_bytes());
            self.line(format!("vt_attach(program, {}, {file});", gl(stage as u32)));
        }
        function
    }

    pub(super) fn uniforms<'u>(&mut self, program: &str, all: impl IntoIterator<Item = &'u (Variable, Vec<f64>)>) {
        for (variable, values) in all {
            self.uniform(program, variable, values.iter().copied().map(real));
        }
    }

    pub(super) fn uniform(&mut self, program: &str, variable: &Variable, values: impl Iterator<Item = String>) {
        let &Variable { ref name, scalar, columns, rows, length } = variable;
        let (letters, kind) = match scalar {
            Scalar::Float | Scalar::Double => ("f", "GLfloat"),
            Scalar::Uint => ("ui", "GLuint"),
            Scalar::Int | Scalar::Bool => ("i", "GLint"),
        };
        let (at, values) =
            (format!("glGetUniformLocation({program}, {})", literal(name)), Vec::from_iter(values).join(", "));
        let shape = if columns == rows { rows.to_string() } else { format!("{columns}x{rows}") };
        self.line(match (columns, length) {
            (1, 1) => format!("glUniform{rows}{letters}({at}, {values});"),
            (1, _) => format!("glUniform{rows}{letters}v({at}, {length}, ({kind}[]){{{values}}});"),
            _ => format!("glUniformMatrix{shape}fv({at}, {length}, GL_FALSE, ({kind}[]){{{values}}});"),
        });
    }
}

/// With the values that they have now.
pub fn uniforms_of(program: &Program) -> Result<Vec<(Variable, Vec<f64>)>> {
    let interface = program.interface()?;
    let settable = interface.uniforms.iter().filter(|own| own.scalar != Scalar::Double);
    Ok(settable.map(|own| (own.clone(), program.value_of(own))).collect())
}
