//! Builds the programs of one technique or case together, and keeps what the shader inspector shows of them.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::source::VERSION_DEFINE;
use super::{DidNotCompile, Gpu, Program, ShaderFiles, Stage, StageFigures};
use crate::glsl::Expanded;

const FULLSCREEN_VERTEX_SHADER: &str = "common/fullscreen.vert";

#[derive(Clone, Debug, Default)]
pub struct Defines {
    all: Vec<(String, String)>,
    /// How many of them a program's label leaves out.
    unlabelled: usize,
}

impl Defines {
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.all.push((name.to_owned(), value.to_string()));
        self
    }

    /// For those that many programs share.
    pub fn unlabelled(self) -> Self {
        Self { unlabelled: self.all.len(), ..self }
    }

    pub fn pairs(&self) -> &[(String, String)] {
        &self.all
    }

    fn label(&self, file: &str) -> String {
        self.all[self.unlabelled..]
            .iter()
            .fold(file.to_owned(), |label, (name, value)| format!("{label} {name}={value}"))
    }

    /// Compiles as this version of GLSL, whatever the file's `#version` says.
    pub fn version(self, number: u32) -> Self {
        self.with(VERSION_DEFINE, number)
    }

    /// Defines `name` as 1 or 0, for `#if`.
    pub fn flag(self, name: &str, on: bool) -> Self {
        self.with(name, u8::from(on))
    }

    /// A flag for each of `all`, named in capitals, of which the chosen one is on.
    pub fn one_of<T: PartialEq + ToString>(self, all: &[T], chosen: &T) -> Self {
        all.iter().fold(self, |defines, value| defines.flag(&value.to_string().to_uppercase(), value == chosen))
    }
}

/// A program as the driver saw it, and what the driver reveals of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShaderListing {
    pub label: String,
    pub sources: Vec<ShaderSource>,
    /// How long the program made its caller wait. The driver's shader cache shortens this.
    pub compile_ms: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assembly: Option<String>,
    /// What the driver tells of each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<StageFigures>,
    /// The passes that used it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passes: Vec<String>,
    /// Those of vitro's own shaders that it is made from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ShaderSource {
    pub stage: String,
    pub text: String,
}

pub struct Compiler {
    gpu: Gpu,
    files: ShaderFiles,
    programs: Vec<Program>,
    /// Of CUDA and OpenCL.
    kernels: Vec<ShaderListing>,
}

impl Compiler {
    pub fn new(gpu: &Gpu, files: ShaderFiles) -> Self {
        Self { gpu: gpu.clone(), files, programs: Vec::new(), kernels: Vec::new() }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Takes later programs from other files.
    pub fn read_from(&mut self, files: ShaderFiles) {
        self.files = files;
    }

    /// Starts compiling. Each stage also gets a define such as `FRAGMENT_STAGE`, so that one file can serve several.
    pub fn program(&mut self, stages: &[(Stage, &str)], defines: &Defines) -> Result<Program> {
        self.capturing(stages, defines, &[])
    }

    /// A program whose `varyings` go, interleaved, into a [`super::Feedback`].
    pub fn capturing(&mut self, stages: &[(Stage, &str)], defines: &Defines, varyings: &[&str]) -> Result<Program> {
        let expand = |&(stage, path): &(Stage, &str)| Ok((stage, self.expand(stage, path, defines)?));
        let sources = stages.iter().map(expand).collect::<Result<_>>()?;
        let program =
            Program::start(&self.gpu, defines.label(stages.last().map_or("", |(_, path)| path)), sources, varyings)?;
        self.programs.push(program.clone());
        Ok(program)
    }

    /// The text of one stage.
    pub fn expand(&self, stage: Stage, path: &str, defines: &Defines) -> Result<Expanded> {
        let defines = defines.clone().flag(&stage.macro_name(), true);
        Ok(self.files.expand(path, &defines.all).map_err(|error| DidNotCompile(format!("{error:#}")))?)
    }

    pub fn files(&self) -> &ShaderFiles {
        &self.files
    }

    /// Lists a program that was made elsewhere.
    pub fn adopt(&mut self, program: &Program) {
        self.programs.push(program.clone());
    }

    pub fn compute(&mut self, path: &str, defines: &Defines) -> Result<Program> {
        self.program(&[(Stage::Compute, path)], defines)
    }

    /// A fragment shader for [`super::Call::draw_fullscreen`].
    pub fn fullscreen(&mut self, path: &str, defines: &Defines) -> Result<Program> {
        self.program(&[(Stage::Vertex, FULLSCREEN_VERTEX_SHADER), (Stage::Fragment, path)], defines)
    }

    /// The label and text of a kernel for a C compiler, whose messages then have the file's own lines.
    pub fn c_source(&self, path: &str, defines: &Defines) -> Result<(String, String)> {
        let file = self.files.read(path).map_err(|error| DidNotCompile(format!("{error:#}")))?;
        let (name, text) = (file.path.display().to_string(), file.text);
        // The C compiler would read the file itself, from any folder, and quote it.
        let directives = text.replace("\\\n", "");
        let reads =
            |word| directives.match_indices(word).any(|(at, _)| directives[..at].trim_end().ends_with(['#', ':', '/']));
        if ["include", "embed", "import"].into_iter().any(reads) || file.is_foreign {
            return Err(DidNotCompile(format!("{name}: a kernel is one file, and includes no other")).into());
        }
        let label = defines.label(path);
        let defines: String = defines.all.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
        let name = name.replace(['\\', '"', '\n'], "/");
        Ok((label, format!("{defines}#line 1 \"{name}\"\n{text}")))
    }

    /// Adds a kernel that another API built to the listings.
    pub fn list(&mut self, kernel: ShaderListing) {
        self.kernels.push(kernel);
    }

    /// How many programs are ready, and how many there are. Never waits.
    pub fn progress(&self) -> (usize, usize) {
        (self.programs.iter().filter(|program| program.is_ready()).count(), self.programs.len())
    }

    /// Waits for every program, and fails with the first one's error.
    pub fn finish(&self) -> Result<()> {
        self.programs.iter().try_for_each(|program| program.activate().map(drop))?;
        self.gpu.check("compiling shaders")
    }

    /// The compiler's warnings at their authors' lines, and whatever else the driver has said so far.
    pub fn take_messages(&self) -> IndexSet<String> {
        let (logs, warnings): (Vec<String>, Vec<String>) = self.programs.iter().flat_map(Program::logs).unzip();
        let mut others = self.gpu.take_debug_messages();
        others.retain(|message| !logs.iter().any(|log| log.contains(message)));
        warnings.into_iter().chain(others).filter(|message| !message.is_empty()).collect()
    }

    /// Those of vitro's own shaders that its programs are made from, wherever their text came from.
    pub fn files_used(&self) -> Vec<String> {
        self.built_in_files(&self.programs)
    }

    fn built_in_files(&self, programs: &[Program]) -> Vec<String> {
        let name = |file: &str| {
            let within = self.files.folder().and_then(|folder| Path::new(file).strip_prefix(folder).ok());
            Some(within.map_or(file.into(), Path::to_string_lossy).replace('\\', "/"))
                .filter(|name| ShaderFiles::is_built_in(name))
        };
        BTreeSet::from_iter(programs.iter().flat_map(Program::files).filter_map(name)).into_iter().collect()
    }

    /// How often each program has been called, in the order of the listings.
    pub fn calls(&self) -> Vec<u64> {
        self.programs.iter().map(Program::calls).collect()
    }

    pub fn listings(&self) -> Vec<ShaderListing> {
        let list = |program: &Program| {
            let assembly = program.assembly();
            ShaderListing {
                label: program.label().to_owned(),
                sources: program.sources(),
                compile_ms: program.activate().map_or(0.0, |interface| interface.compile_time.as_secs_f64() * 1e3),
                stages: assembly.as_deref().map(StageFigures::of_nvidia).unwrap_or_default(),
                assembly,
                passes: program.passes(),
                files: self.built_in_files(std::slice::from_ref(program)),
            }
        };
        self.programs.iter().map(list).chain(self.kernels.iter().cloned()).collect()
    }
}
