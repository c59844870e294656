//! Compiling and linking programs.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow, ensure};
use glow::HasContext;

use super::{Gpu, Interface, Need, Scalar, ShaderSource, Stage, Unsupported, Variable, inspection};
use crate::glsl::Expanded;

/// An error in a shader's text, as opposed to a limit met in linking.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DidNotCompile(pub String);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DidNotLink(pub String);

enum Failure {
    Compile(DidNotCompile),
    Link(String),
    Unsupported(String),
}

/// A program that the driver may still be compiling. Its first use waits for that.
#[derive(Clone)]
pub struct Program(Rc<Linking>);

struct Linking {
    gpu: Gpu,
    label: String,
    name: glow::Program,
    shaders: Vec<(Stage, glow::Shader, Expanded)>,
    submitting: Duration,
    /// The names of those that have used it.
    passes: RefCell<Vec<String>>,
    calls: Cell<u64>,
    keeps_bindings: Cell<bool>,
    outcome: OnceCell<Result<Rc<Interface>, Failure>>,
}

impl Program {
    /// Does not wait.
    pub fn start(gpu: &Gpu, label: String, stages: Vec<(Stage, Expanded)>, varyings: &[&str]) -> Result<Self> {
        ensure!(!varyings.concat().contains('\0'), "a varying's name holds a zero byte");
        let (gl, started) = (gpu.gl(), Instant::now());
        // SAFETY: glow passes the source with its length.
        let mut linking = unsafe {
            let (name, (outcome, passes, calls, keeps_bindings)) =
                (gl.create_program().map_err(Error::msg)?, Default::default());
            let (gpu, submitting) = (gpu.clone(), Duration::ZERO);
            let mut linking =
                Linking { gpu, label, name, shaders: vec![], submitting, passes, calls, keeps_bindings, outcome };
            for (stage, source) in stages {
                let shader = gl.create_shader(stage as u32).map_err(Error::msg)?;
                gl.shader_source(shader, &source.text());
                gl.compile_shader(shader);
                gl.attach_shader(name, shader);
                linking.shaders.push((stage, shader, source));
            }
            if !varyings.is_empty() {
                gl.transform_feedback_varyings(name, varyings, glow::INTERLEAVED_ATTRIBS);
            }
            linking
        };
        gpu.label(glow::PROGRAM, linking.name.0, &linking.label);
        // SAFETY: the name is alive.
        unsafe {
            match gpu.is_inspecting() {
                true => inspection::between_marks(&linking.sources(), || {
                    gl.link_program(linking.name);
                    gl.get_program_link_status(linking.name);
                }),
                false => gl.link_program(linking.name),
            }
        }
        linking.submitting = started.elapsed();
        Ok(Self(Rc::new(linking)))
    }

    /// Compiles and links a user's text, and waits for that. Here a failed link is the text's fault too.
    pub fn from_text(gpu: &Gpu, label: &str, stages: Vec<(Stage, Expanded)>, varyings: &[&str]) -> Result<Self> {
        Self::start(gpu, label.to_owned(), stages, varyings)?.of_user()
    }

    fn of_user(self) -> Result<Self> {
        match self.activate() {
            Err(error) if !error.is::<Unsupported>() && !error.is::<DidNotCompile>() => {
                Err(DidNotLink(error.to_string()).into())
            }
            outcome => outcome.map(|_| self.clone()),
        }
    }

    /// The same for one that calls use themselves. It keeps the bindings that it states, and has no interface.
    pub fn for_calls(gpu: &Gpu, label: &str, stages: Vec<(Stage, Expanded)>) -> Result<Self> {
        Self::start(gpu, label.to_owned(), stages, &[]).inspect(|own| own.0.keeps_bindings.set(true))?.of_user()
    }

    pub fn number(&self) -> u32 {
        self.0.name.0.get()
    }

    pub fn label(&self) -> &str {
        &self.0.label
    }

    pub fn note_pass(&self, name: &str) {
        self.0.calls.update(|calls| calls + 1);
        let mut passes = self.0.passes.borrow_mut();
        if passes.iter().all(|known| known != name) {
            passes.push(name.into());
        }
    }

    pub(super) fn calls(&self) -> u64 {
        self.0.calls.get()
    }

    pub(super) fn passes(&self) -> Vec<String> {
        self.0.passes.borrow().clone()
    }

    /// Whether using it now would not wait for the compiler, as far as the driver tells.
    pub(super) fn is_ready(&self) -> bool {
        let gpu = &self.0.gpu;
        // SAFETY: the status is asked only where the extension is.
        !gpu.capabilities().has(Need::ParallelCompile) || unsafe { gpu.gl().get_program_completion_status(self.0.name) }
    }

    /// Waits for the link.
    pub fn interface(&self) -> Result<Rc<Interface>> {
        self.activate().cloned()
    }

    /// Gives a uniform its value for every later call: all its components, a matrix column by column. Without values
    /// it keeps the one that it has.
    pub fn preset(&self, name: &str, values: Option<&[f64]>) -> Result<()> {
        // SAFETY: the interface is that of the current program.
        unsafe { self.activate()?.preset(self.0.gpu.gl(), name, values) }?;
        self.0.gpu.check(format_args!("setting `{name}`"))
    }

    /// Waits for the link, and makes this the current program.
    pub(super) fn activate(&self) -> Result<&Rc<Interface>> {
        let interface = self.0.outcome.get_or_init(|| self.0.finish()).as_ref().map_err(|failure| match failure {
            Failure::Compile(error) => anyhow!(error.clone()),
            Failure::Link(log) => anyhow!("{log}"),
            Failure::Unsupported(reason) => anyhow!(Unsupported(reason.clone())),
        })?;
        // SAFETY: the program is linked.
        unsafe { self.0.gpu.gl().use_program(Some(self.0.name)) };
        Ok(interface)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.0.shaders.iter().flat_map(|(.., source)| source.files())
    }

    /// As the driver got them.
    pub fn texts(&self) -> Vec<(Stage, String)> {
        self.0.shaders.iter().map(|(stage, _, source)| (*stage, source.text())).collect()
    }

    /// All components of one of its uniforms.
    pub fn value_of(&self, variable: &Variable) -> Vec<f64> {
        let (gl, program, each) = (self.0.gpu.gl(), self.0.name, (variable.columns * variable.rows) as usize);
        let element = |index: u32| {
            let name = if index == 0 { variable.name.clone() } else { format!("{}[{index}]", variable.name) };
            let (mut reals, mut wholes, mut naturals) = ([0f32; 16], [0i32; 16], [0u32; 16]);
            // SAFETY: no element has more components.
            unsafe {
                match (gl.get_uniform_location(program, &name), variable.scalar) {
                    (Some(at), Scalar::Float) => gl.get_uniform_f32(program, &at, &mut reals),
                    (Some(at), Scalar::Uint) => gl.get_uniform_u32(program, &at, &mut naturals),
                    (Some(at), _) => gl.get_uniform_i32(program, &at, &mut wholes),
                    (None, _) => {}
                }
            }
            (0..each).map(move |at| f64::from(reals[at]) + f64::from(wholes[at]) + f64::from(naturals[at]))
        };
        (0..variable.length).flat_map(element).collect()
    }

    pub(super) fn sources(&self) -> Vec<ShaderSource> {
        self.0.sources()
    }

    /// What the compiler said of each stage: as it said it, and with the author's files and lines.
    pub(super) fn logs(&self) -> impl Iterator<Item = (String, String)> {
        self.0.shaders.iter().map(|(_, shader, source)| {
            // SAFETY: the shader is alive, and glow sizes the log.
            let log = unsafe { self.0.gpu.gl().get_shader_info_log(*shader) };
            let explained = source.explain(&log);
            (log, explained)
        })
    }

    /// Of a fragment shader's output. Needs OpenGL 3.0.
    pub fn output_location(&self, name: &str) -> Option<u32> {
        // SAFETY: the program is alive, and a name from a shader holds no zero byte.
        unsafe { self.0.gpu.gl().get_frag_data_location(self.0.name, name) }.try_into().ok()
    }

    /// The readable assembly that NVIDIA leaves in a program's binary, for each stage.
    pub fn assembly(&self) -> Option<String> {
        let gpu = &self.0.gpu;
        if !gpu.capabilities().has(Need::ProgramBinary) || self.activate().is_err() {
            return None;
        }
        // SAFETY: program binaries are supported, and glow sizes the buffer.
        let binary = unsafe {
            // Mesa has no format while its shader cache is off.
            let has_format = gpu.gl().get_parameter_i32(glow::NUM_PROGRAM_BINARY_FORMATS) > 0;
            has_format.then(|| gpu.gl().get_program_binary(self.0.name))??
        };
        let text = String::from_utf8_lossy(&binary.buffer);
        let listings =
            text.match_indices("!!NV").filter_map(|(start, _)| text[start..].split_inclusive("\nEND\n").next());
        Some(listings.collect::<String>()).filter(|assembly| !assembly.is_empty())
    }
}

impl Linking {
    fn sources(&self) -> Vec<ShaderSource> {
        self.shaders
            .iter()
            .map(|(stage, _, own)| ShaderSource { stage: stage.to_string(), text: own.listing() })
            .collect()
    }

    fn finish(&self) -> Result<Rc<Interface>, Failure> {
        let (gl, started) = (self.gpu.gl(), Instant::now());
        // SAFETY: the names are alive, and glow sizes the logs.
        unsafe {
            if gl.get_program_link_status(self.name) {
                if self.keeps_bindings.get() {
                    return Ok(Interface::unread(self.submitting + started.elapsed()).into());
                }
                let stages = Vec::from_iter(self.shaders.iter().map(|(stage, _, text)| (*stage, text)));
                return Ok(Interface::of(&self.gpu, self.name, &stages, self.submitting + started.elapsed()).into());
            }
            Err(match self.shaders.iter().find(|(_, shader, _)| !gl.get_shader_compile_status(*shader)) {
                Some((stage, shader, source)) => {
                    let log = gl.get_shader_info_log(*shader);
                    match lacking(&self.gpu, *stage, &source.text(), &log) {
                        Some(lack) => Failure::Unsupported(format!("{} needs {lack}", self.label)),
                        None => Failure::Compile(DidNotCompile(format!(
                            "{}{} did not compile:\n{}",
                            if self.shaders.last().is_some_and(|own| own.0 == *stage) {
                                String::new()
                            } else {
                                format!("the {stage} shader of ")
                            },
                            self.label,
                            source.explain(&log)
                        ))),
                    }
                }
                None => {
                    // NVIDIA appends its whole assembly to some link errors.
                    let log = gl.get_program_info_log(self.name);
                    let log = log.lines().filter(|line| !line.trim().is_empty()).take(6).collect::<Vec<_>>().join("\n");
                    Failure::Link(format!("{} did not link:\n{log}", self.label))
                }
            })
        }
    }
}

/// The version or extension for lack of which a shader did not compile, if that is why.
fn lacking(gpu: &Gpu, stage: Stage, text: &str, log: &str) -> Option<String> {
    const VERSIONS: [&str; 12] =
        ["140", "150", "330", "400", "410", "420", "430", "440", "450", "460", "310 es", "320 es"];
    let version = text.lines().find_map(|line| directive(line, "version"))?;
    let version_line = format!("#version {version}");
    if !gpu.compiles(Stage::Fragment, &version_line, "") {
        return VERSIONS.contains(&version).then(|| format!("GLSL {version}, which this device lacks"));
    }
    text.lines().filter_map(|line| directive(line, "extension")?.split_once(':')).find_map(|(name, behaviour)| {
        let name = name.trim();
        // The log tells that the line was not skipped, on NVIDIA without the prefix. A shader that also asks for the
        // macro copes without it.
        let asks = text
            .lines()
            .any(|line| line.contains(name) && ["if", "elif"].iter().any(|own| directive(line, own).is_some()));
        let is_needed = behaviour.trim().starts_with("require") || behaviour.trim().starts_with("enable") && !asks;
        (is_needed
            && log.contains(name.trim_start_matches("GL_"))
            && !gpu.compiles(stage, &version_line, &format!("#extension {name} : require")))
        .then(|| format!("{name}, which this device lacks in a {stage} shader of GLSL {version}"))
    })
}

/// What follows `#name` on a line that starts with it.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)?.trim())
}

impl Drop for Linking {
    fn drop(&mut self) {
        // SAFETY: this is the names' only owner.
        unsafe {
            self.gpu.gl().delete_program(self.name);
            self.shaders.iter().for_each(|(_, shader, _)| self.gpu.gl().delete_shader(*shader));
        }
    }
}
