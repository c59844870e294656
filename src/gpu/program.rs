//! Linked programs, and the names by which their resources are bound.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow, ensure};
use glow::HasContext;

use super::source::{Expanded, directive};
use super::{Gpu, Need, Stage, Unsupported};

/// An error in a shader's text, as opposed to a limit met in linking.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DidNotCompile(pub String);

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
    outcome: OnceCell<Result<Interface, Failure>>,
}

/// What a linked program takes. Slots are numbered here, so shaders state no bindings.
pub(super) struct Interface {
    pub uniforms: HashMap<String, glow::UniformLocation>,
    /// Storage blocks, samplers and images, each of which has to be bound before a call.
    pub resources: Vec<Resource>,
    /// The vertex shader's inputs and their locations.
    pub inputs: HashMap<String, u32>,
    pub workgroup_size: glam::UVec3,
    pub compile_time: Duration,
}

pub(super) struct Resource {
    pub name: String,
    pub kind: ResourceKind,
    pub slot: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ResourceKind {
    Storage,
    Sampler,
    Image,
    AtomicCounter,
}

impl Program {
    pub(super) fn start(gpu: &Gpu, label: String, stages: Vec<(Stage, Expanded)>, varyings: &[&str]) -> Result<Self> {
        ensure!(!varyings.concat().contains('\0'), "a varying's name holds a zero byte");
        let (gl, started) = (gpu.gl(), Instant::now());
        // SAFETY: glow passes the source with its length.
        let mut linking = unsafe {
            let (name, outcome) = (gl.create_program().map_err(Error::msg)?, OnceCell::new());
            let mut linking =
                Linking { gpu: gpu.clone(), label, name, shaders: vec![], submitting: Duration::ZERO, outcome };
            for (stage, source) in stages {
                let shader = gl.create_shader(stage as u32).map_err(Error::msg)?;
                gl.shader_source(shader, &source.text());
                gl.compile_shader(shader);
                gl.attach_shader(name, shader);
                linking.shaders.push((stage, shader, source));
            }
            gpu.label(glow::PROGRAM, name.0, &linking.label);
            if !varyings.is_empty() {
                gl.transform_feedback_varyings(name, varyings, glow::INTERLEAVED_ATTRIBS);
            }
            gl.link_program(name);
            linking
        };
        linking.submitting = started.elapsed();
        Ok(Self(Rc::new(linking)))
    }

    /// Compiles and links a user's text, and waits for that. Here a failed link is the text's fault too.
    pub fn from_text(gpu: &Gpu, label: &str, stages: Vec<(Stage, Expanded)>, varyings: &[&str]) -> Result<Self> {
        let program = Self::start(gpu, label.to_owned(), stages, varyings)?;
        match program.activate() {
            Err(error) if !error.is::<Unsupported>() => Err(DidNotCompile(error.to_string()).into()),
            outcome => outcome.map(|_| program.clone()),
        }
    }

    pub(super) fn name(&self) -> glow::Program {
        self.0.name
    }

    pub fn label(&self) -> &str {
        &self.0.label
    }

    /// Whether using it now would not wait for the compiler, as far as the driver tells.
    pub(super) fn is_ready(&self) -> bool {
        let gpu = &self.0.gpu;
        // SAFETY: the status is asked only where the extension is.
        !gpu.capabilities().has(Need::ParallelCompile) || unsafe { gpu.gl().get_program_completion_status(self.0.name) }
    }

    /// Waits for the link, and makes this the current program.
    pub(super) fn activate(&self) -> Result<&Interface> {
        let interface = self.0.outcome.get_or_init(|| self.0.finish()).as_ref().map_err(|failure| match failure {
            Failure::Compile(error) => anyhow!(error.clone()),
            Failure::Link(log) => anyhow!("{log}"),
            Failure::Unsupported(reason) => anyhow!(Unsupported(reason.clone())),
        })?;
        // SAFETY: the program is linked.
        unsafe { self.0.gpu.gl().use_program(Some(self.0.name)) };
        Ok(interface)
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = (Stage, String)> {
        self.0.shaders.iter().map(|(stage, _, source)| (*stage, source.listing()))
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
    fn finish(&self) -> Result<Interface, Failure> {
        let (gl, started) = (self.gpu.gl(), Instant::now());
        // SAFETY: the names are alive, and glow sizes the logs.
        unsafe {
            if gl.get_program_link_status(self.name) {
                return Ok(self.reflect(self.submitting + started.elapsed()));
            }
            Err(match self.shaders.iter().find(|(_, shader, _)| !gl.get_shader_compile_status(*shader)) {
                Some((stage, shader, source)) => {
                    let log = gl.get_shader_info_log(*shader);
                    match lacking(&self.gpu, *stage, &source.text(), &log) {
                        Some(lack) => Failure::Unsupported(format!("{} needs {lack}", self.label)),
                        None => Failure::Compile(DidNotCompile(format!(
                            "{} did not compile:\n{}",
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

    /// # Safety
    /// The program is linked.
    unsafe fn reflect(&self, compile_time: Duration) -> Interface {
        let gl = self.gpu.gl();
        let (mut uniforms, mut resources) = (HashMap::new(), Vec::<Resource>::new());
        let mut add = |name: String, kind| {
            let slot = resources.iter().filter(|resource| resource.kind == kind).count() as u32;
            resources.push(Resource { name, kind, slot });
            slot
        };
        // SAFETY: the caller's promise; the name buffer's length is passed with it.
        unsafe {
            gl.use_program(Some(self.name));
            for uniform in (0..gl.get_active_uniforms(self.name)).filter_map(|i| gl.get_active_uniform(self.name, i)) {
                let location = gl.get_uniform_location(self.name, &uniform.name);
                match (resource_kind(uniform.utype), location) {
                    (Some(kind), location) => gl.uniform_1_i32(location.as_ref(), add(uniform.name, kind) as i32),
                    (None, Some(location)) => drop(uniforms.insert(uniform.name, location)),
                    (None, None) => {}
                }
            }
            for (index, name) in (0..).zip(resource_names(&self.gpu, self.name, glow::SHADER_STORAGE_BLOCK)) {
                gl.shader_storage_block_binding(self.name, index, add(name, ResourceKind::Storage));
            }
            let extra = self.gpu.extra();
            let mut workgroup_size = [1; 3];
            if let (Some(get), [(Stage::Compute, ..)]) = (extra.get_program_parameter, &self.shaders[..]) {
                get(self.name.0.get(), glow::COMPUTE_WORK_GROUP_SIZE, workgroup_size.as_mut_ptr());
            }
            let workgroup_size = glam::IVec3::from(workgroup_size).as_uvec3();
            let inputs = (0..gl.get_active_attributes(self.name))
                .filter_map(|index| gl.get_active_attribute(self.name, index))
                .filter(|input| !input.name.starts_with("gl_"))
                .filter_map(|input| gl.get_attrib_location(self.name, &input.name).map(|at| (input.name, at)))
                .collect();
            Interface { uniforms, resources, inputs, workgroup_size, compile_time }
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

/// In order of index. None before OpenGL 4.3.
///
/// # Safety
/// The program is linked.
pub(super) unsafe fn resource_names(gpu: &Gpu, program: glow::Program, interface: u32) -> Vec<String> {
    let Some((count_of, name_of)) = gpu.extra().get_program_interface.zip(gpu.extra().get_program_resource_name) else {
        return Vec::new();
    };
    let mut count = 0;
    // SAFETY: the caller's promise.
    unsafe { count_of(program.0.get(), interface, glow::ACTIVE_RESOURCES, &mut count) };
    let name = |index| {
        let (mut name, mut length) = ([0u8; 256], 0);
        // SAFETY: the buffer's length is passed with it.
        unsafe { name_of(program.0.get(), interface, index, 256, &mut length, name.as_mut_ptr().cast()) };
        String::from_utf8_lossy(&name[..length as usize]).into_owned()
    };
    (0..count as u32).map(name).collect()
}

fn resource_kind(uniform_type: u32) -> Option<ResourceKind> {
    match uniform_type {
        glow::SAMPLER_2D
        | glow::INT_SAMPLER_2D
        | glow::UNSIGNED_INT_SAMPLER_2D
        | glow::SAMPLER_2D_RECT
        | glow::INT_SAMPLER_2D_RECT
        | glow::UNSIGNED_INT_SAMPLER_2D_RECT => Some(ResourceKind::Sampler),
        glow::IMAGE_2D | glow::INT_IMAGE_2D | glow::UNSIGNED_INT_IMAGE_2D => Some(ResourceKind::Image),
        glow::UNSIGNED_INT_ATOMIC_COUNTER => Some(ResourceKind::AtomicCounter),
        _ => None,
    }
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
