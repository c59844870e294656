//! Writes one case out as a C program, which shares no code with vitro.

mod data;
mod draws;
mod header;
mod passes;
mod programs;
mod window;

use std::fmt::Display;

use anyhow::Result;
use indexmap::IndexMap;

pub use self::data::Expected;
pub use self::draws::{PartDraw, SceneDraws};
use super::{Linked, Objects};
use crate::calls::literal;
use crate::description::Files;
use crate::description::plan::{Action, Plan};
use crate::gpu::{Gpu, Program, ShaderFiles, Stage};

const SUPPORT: &str = include_str!("../../../assets/support.h");
const BUILD: &str = "cc main.c -lEGL -lm && ./a.out";

/// By their names.
pub type Exported = IndexMap<String, Vec<u8>>;

/// A case that has been set up.
pub struct Export<'a> {
    pub gpu: &'a Gpu,
    pub title: String,
    pub plan: &'a Plan,
    pub files: (&'a Files, &'a ShaderFiles),
    pub objects: &'a Objects,
    /// For each pass: its program, and the resources that are cleared for it.
    pub passes: Vec<(Option<&'a Linked>, &'a [String])>,
    /// For calls.
    pub programs: Vec<(&'a String, &'a Program)>,
    pub scene: Option<SceneDraws<'a>>,
    pub checks: Vec<Expected>,
    /// As for calls that make their objects themselves.
    pub is_single_run: bool,
}

struct Writer<'a> {
    case: &'a Export<'a>,
    files: Exported,
    text: String,
    depth: usize,
    /// The identifier for each of the file's names, within its kind.
    names: IndexMap<(&'static str, String), String>,
}

impl Export<'_> {
    pub fn files(&self) -> Result<Exported> {
        self.written_by(Writer::program)
    }

    /// A program that only builds these, each of a pass or a program by its name. It is for one that the driver refuses.
    pub fn files_that_build(&self, all: Vec<(&str, Vec<(Stage, String)>)>) -> Result<Exported> {
        self.written_by(|writer| {
            let mut calls = Vec::new();
            for (name, texts) in all {
                calls.push(writer.begin_program("program", name, texts) + "();");
                writer.line("vt_link(program);\nreturn program;\n}\n");
            }
            writer.line("int main(void) {");
            writer.open();
            writer.line(format!("{}\nputs(\"its shaders compile and link\");\n}}", calls.join("\n")));
            Ok(())
        })
    }

    fn written_by<'w>(&'w self, write: impl FnOnce(&mut Writer<'w>) -> Result<()>) -> Result<Exported> {
        let mut writer =
            Writer { case: self, files: Exported::new(), text: String::new(), depth: 0, names: IndexMap::new() };
        let window = self.plan.calls.as_deref().map(window::header);
        writer.line(format!(
            "{}\n// Exported by vitro. In this folder: {BUILD}\n#include \"support.h\"",
            comment(&self.title)
        ));
        writer.line(if window.is_some() { "#include \"window.h\"\n" } else { "" });
        write(&mut writer)?;
        let header = header::of(&[SUPPORT, &writer.text, window.as_deref().unwrap_or_default()]);
        let own = [("main.c", writer.text), ("support.h", SUPPORT.into()), ("gl.h", header)].into_iter();
        let own = own.chain(window.map(|text| ("window.h", text)));
        Ok(own.map(|(name, text)| (name.into(), text.into_bytes())).chain(writer.files).collect())
    }
}

/// So that it cannot end its comment, or continue it on the next line.
fn comment(text: &str) -> String {
    format!("// {}", crate::text::harmless(text).replace('\\', "/").replace("??", "? ?"))
}

impl Writer<'_> {
    /// Braces at its ends set the indentation.
    fn line(&mut self, text: impl Display) {
        for line in text.to_string().split('\n') {
            self.depth -= usize::from(line.starts_with('}'));
            self.text += format!("{}{line}", "    ".repeat(self.depth)).trim_end();
            self.text.push('\n');
            self.depth += usize::from(line.ends_with('{') && !line.starts_with("//"));
        }
    }

    /// Nothing of the calls' own starts with `vt_`.
    fn name(&mut self, kind: &'static str, name: &str) -> String {
        let key = (kind, name.to_owned());
        if !self.names.contains_key(&key) {
            let plain = format!("vt_{kind}_{:.40}", name.replace(|own: char| !own.is_ascii_alphanumeric(), "_"));
            let is_taken = self.names.values().any(|own| own.eq_ignore_ascii_case(&plain));
            self.names.insert(key.clone(), if is_taken { format!("{plain}_{}", self.names.len()) } else { plain });
        }
        self.names[&key].clone()
    }

    /// Gives its name as a string of C.
    fn file(&mut self, identifier: &str, extension: &str, bytes: Vec<u8>) -> String {
        let name = format!("{}.{extension}", identifier.trim_start_matches("vt_"));
        self.files.insert(name.clone(), bytes);
        literal(&name)
    }

    fn open(&mut self) {
        let Export { gpu, plan, .. } = self.case;
        let (profile, contexts) = (plan.profile, 1 + usize::from(plan.calls.is_some()));
        let (api, kind) = match profile.version() {
            _ if profile.is_embedded() => ("OPENGL_ES", "0".into()),
            Some(_) => ("OPENGL", "0".into()),
            None => ("OPENGL", format!("EGL_CONTEXT_OPENGL_{}_PROFILE_BIT", profile.api().to_uppercase())),
        };
        let (major, minor) =
            profile.version().map_or(gpu.capabilities().version, |(major, minor)| (major.into(), minor.into()));
        self.line(format!("vt_open(EGL_{api}_API, {kind}, {major}, {minor}, {contexts});\n"));
    }

    fn program(&mut self) -> Result<()> {
        let Export { plan, is_single_run, .. } = self.case;
        self.programs()?;
        self.line("static void vt_run(void) {");
        self.open();
        self.resources()?;
        self.prepare_passes()?;
        self.line("vt_check_errors(\"setting up\");");
        if plan.frames.is_some() {
            self.line("int vt_frame = 0;");
        }
        let outside = self.depth;
        self.passes(true)?;
        self.line("\ndo {");
        let (inside, frames) = (self.depth, plan.frames.unwrap_or(1));
        if frames > 1 {
            self.line(format!("for (vt_frame = vt_runs ? {0} : 0; vt_frame <= {0}; vt_frame++) {{", frames - 1));
            self.line("vt_times[0][vt_runs] = vt_times[1][vt_runs] = 0;");
        }
        if plan.repeat > 1 {
            self.line(format!("for (int vt_round = 1; vt_round <= {}; vt_round++) {{", plan.repeat));
        }
        self.passes(false)?;
        let frame = (frames > 1).then(|| format!(" && vt_frame == {}", frames - 1));
        let round = (plan.repeat > 1).then(|| format!(" && vt_round == {}", plan.repeat));
        self.line(format!("\nif (vt_runs == 0{}) {{", String::from_iter(frame.into_iter().chain(round))));
        self.checks()?;
        self.close_to(inside);
        self.line(if *is_single_run { "} while (0);" } else { "} while (vt_runs_again());" });
        self.close_to(outside);
        let arrays: u64 = plan.calls.iter().flat_map(|own| &own.arrays).map(|array| array.bytes).sum();
        self.line(format!(
            "vt_report();\n}}\n\nint main(void) {{\nreturn vt_main(vt_run, (size_t){} << 20);\n}}",
            64 + (arrays >> 20)
        ));
        Ok(())
    }

    fn close_to(&mut self, depth: usize) {
        while self.depth > depth {
            self.line("}");
        }
    }

    /// Whether a pass of this kind is on the calls' context.
    fn context_of(action: &Action) -> usize {
        usize::from(matches!(action, Action::Calls(_)))
    }
}
