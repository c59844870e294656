//! What a context is and can do.

use std::collections::BTreeSet;

use glow::HasContext;
use indexmap::IndexMap;

use super::Profile;

/// An error that means "this device cannot run this", as opposed to a fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Framebuffers,
    FloatTextures,
    HalfFloatTransfers,
    RedGreenTextures,
    IntegerTextures,
    RectangleTextures,
    /// Also geometry shaders and transform feedback.
    Gl33,
    /// `glDrawTransformFeedback`.
    FeedbackDraws,
    BlendEach,
    /// Compute shaders, storage buffers and images.
    Compute,
    VertexStorage,
    SparseBuffers,
    Interlock,
    Tessellation,
    /// Persistent mapping.
    BufferStorage,
    ResetStatus,
    TimerQueries,
    Fences,
    DebugOutput,
    ClipControl,
    ProgramBinary,
    ParallelCompile,
}

impl Need {
    /// As an engine programmer would say it.
    pub fn api(self) -> String {
        match self.provided_by() {
            (_, Some((major, minor)), _) => format!("OpenGL {major}.{minor}"),
            (name, ..) => format!("OpenGL 4.3 and {name}"),
        }
    }

    /// Its name, the version that brought it, and extensions that each bring it to older ones.
    fn provided_by(self) -> (&'static str, Option<(u32, u32)>, &'static [&'static str]) {
        match self {
            Self::Framebuffers => {
                ("framebuffer objects", Some((3, 0)), &["GL_ARB_framebuffer_object", "GL_EXT_framebuffer_object"])
            }
            Self::FloatTextures => ("float textures", Some((3, 0)), &["GL_ARB_texture_float", "GL_ATI_texture_float"]),
            Self::HalfFloatTransfers => ("half-float pixels", Some((3, 0)), &["GL_ARB_half_float_pixel"]),
            Self::RedGreenTextures => ("one- and two-channel textures", Some((3, 0)), &["GL_ARB_texture_rg"]),
            Self::IntegerTextures => ("integer textures", Some((3, 0)), &[]),
            Self::RectangleTextures => ("rectangle textures", Some((3, 1)), &["GL_ARB_texture_rectangle"]),
            Self::FeedbackDraws => ("glDrawTransformFeedback", Some((4, 0)), &["GL_ARB_transform_feedback2"]),
            Self::BlendEach => ("a blend function for each target", Some((4, 0)), &[]),
            Self::Gl33 => ("GLSL 3.30", Some((3, 3)), &[]),
            Self::Compute => ("compute shaders and storage buffers", Some((4, 3)), &[]),
            Self::VertexStorage => ("storage buffers and images in vertex shaders", Some((4, 3)), &[]),
            Self::Interlock => ("fragment shader interlock", None, &["GL_ARB_fragment_shader_interlock"]),
            Self::Tessellation => ("tessellation", Some((4, 0)), &["GL_ARB_tessellation_shader"]),
            Self::BufferStorage => ("persistent mapping", Some((4, 4)), &["GL_ARB_buffer_storage"]),
            Self::ResetStatus => ("word of a reset", Some((4, 5)), &["GL_KHR_robustness"]),
            Self::SparseBuffers => ("sparse buffers", None, &["GL_ARB_sparse_buffer"]),
            Self::TimerQueries => ("timer queries", Some((3, 3)), &["GL_ARB_timer_query"]),
            Self::Fences => ("fences", Some((3, 2)), &["GL_ARB_sync"]),
            Self::DebugOutput => ("debug output", Some((4, 3)), &["GL_KHR_debug"]),
            Self::ClipControl => ("clip control", Some((4, 5)), &["GL_ARB_clip_control"]),
            Self::ProgramBinary => ("program binaries", Some((4, 1)), &["GL_ARB_get_program_binary"]),
            Self::ParallelCompile => {
                ("parallel compiling", None, &["GL_KHR_parallel_shader_compile", "GL_ARB_parallel_shader_compile"])
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub renderer: String,
    pub vendor: String,
    pub version_text: String,
    pub glsl_version_text: String,
    pub profile: Profile,
    /// For OpenGL ES, that of the desktop which has about the same.
    pub version: (u32, u32),
    /// The API's own, or what the profile names if that is less.
    offered: (u32, u32),
    pub extensions: BTreeSet<String>,
    pub max_texture_side: u32,
    /// Vertices snap to a grid of so many bits within a pixel.
    pub subpixel_bits: i32,
    /// The limits below are zero without [`Need::Compute`].
    pub max_storage_block_bytes: u64,
    pub max_shared_bytes: u64,
    pub max_workgroup_invocations: u32,
    /// Storage blocks or images in a vertex shader, whichever it has fewer of.
    max_vertex_writes: u32,
    /// Zero without timer queries.
    pub(super) timestamp_bits: u32,
}

impl Capabilities {
    /// # Safety
    /// The context is current.
    pub(super) unsafe fn query(gl: &glow::Context, profile: Profile) -> Self {
        // SAFETY: the caller's promise; newer parameters are asked only of versions that have them.
        unsafe {
            let own = (gl.version().major, gl.version().minor);
            let version = match own {
                _ if !profile.is_embedded() => own,
                (..3, _) => (2, 1),
                (3, 0) => (3, 3),
                _ => (4, 3),
            };
            let compute_limit = |name| if version >= (4, 3) { gl.get_parameter_i64(name).unsigned_abs() } else { 0 };
            Self {
                renderer: gl.get_parameter_string(glow::RENDERER),
                vendor: gl.get_parameter_string(glow::VENDOR),
                version_text: gl.get_parameter_string(glow::VERSION),
                glsl_version_text: match version {
                    (2, 1) | (3.., _) => gl.get_parameter_string(glow::SHADING_LANGUAGE_VERSION),
                    // Mesa gives no text here, on which glow panics.
                    _ => "1.10 or earlier".into(),
                },
                profile,
                version,
                offered: profile.version().map_or(own, |(major, minor)| own.min((major.into(), minor.into()))),
                extensions: gl.supported_extensions().iter().cloned().collect(),
                max_texture_side: gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE).unsigned_abs(),
                subpixel_bits: gl.get_parameter_i32(glow::SUBPIXEL_BITS),
                // glow passes buffer sizes as i32.
                max_storage_block_bytes: compute_limit(glow::MAX_SHADER_STORAGE_BLOCK_SIZE).min(i32::MAX as u64),
                max_shared_bytes: compute_limit(glow::MAX_COMPUTE_SHARED_MEMORY_SIZE),
                max_workgroup_invocations: compute_limit(glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS) as u32,
                max_vertex_writes: compute_limit(glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS)
                    .min(compute_limit(glow::MAX_VERTEX_IMAGE_UNIFORMS)) as u32,
                timestamp_bits: 0,
            }
        }
    }

    pub fn has(&self, need: Need) -> bool {
        let (_, since, extensions) = need.provided_by();
        match need {
            Need::TimerQueries | Need::RectangleTextures | Need::FeedbackDraws | Need::ResetStatus
                if self.profile.is_embedded() =>
            {
                false
            }
            Need::BlendEach | Need::Tessellation if self.profile.is_embedded() => self.offered >= (3, 2),
            Need::DebugOutput if self.profile.is_embedded() => self.version_text.contains("ES 3.2"),
            Need::VertexStorage => self.max_vertex_writes > 0,
            Need::Interlock if !self.has(Need::Compute) => false,
            _ => {
                since.is_some_and(|since| self.version >= since)
                    || extensions.iter().any(|&name| self.extensions.contains(name))
            }
        }
    }

    /// A version such as `3.1`, or an extension.
    pub fn offers(&self, provider: &str) -> bool {
        let version = provider.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        version.map_or_else(|| self.extensions.contains(provider), |version| self.offered >= version)
    }

    pub fn require(&self, need: Need) -> Result<(), Unsupported> {
        if self.has(need) {
            return Ok(());
        }
        let (name, since, extensions) = need.provided_by();
        let versions = since.map(|(major, minor)| format!("OpenGL {major}.{minor}"));
        let ways: Vec<String> = versions.into_iter().chain(extensions.iter().map(ToString::to_string)).collect();
        let (major, minor) = self.version;
        let own = if self.profile.is_embedded() { self.profile.to_string() } else { format!("OpenGL {major}.{minor}") };
        Err(Unsupported(format!("needs {name} ({}), which this {own} context lacks", ways.join(" or "))))
    }

    /// After this long, timestamps start again from zero.
    pub fn timestamp_period(&self) -> std::time::Duration {
        std::time::Duration::from_nanos(1u64.checked_shl(self.timestamp_bits).unwrap_or(u64::MAX))
    }

    pub fn is_software(&self) -> bool {
        is_software_renderer(&self.renderer)
    }

    /// Compute shaders, with room for a workgroup of this size.
    pub fn require_workgroup(&self, invocations: u32, shared_bytes: u64) -> Result<(), Unsupported> {
        self.require(Need::Compute)?;
        for (wanted, what, limit) in [
            (invocations.into(), "invocations", self.max_workgroup_invocations.into()),
            (shared_bytes, "bytes of shared memory", self.max_shared_bytes),
        ] {
            if wanted > limit {
                return Err(Unsupported(format!("a workgroup needs {wanted} {what}; this device has {limit}")));
            }
        }
        Ok(())
    }

    pub fn limits(&self) -> IndexMap<&'static str, u64> {
        IndexMap::from([
            ("max_texture_side", self.max_texture_side.into()),
            ("max_storage_block_bytes", self.max_storage_block_bytes),
            ("max_shared_bytes", self.max_shared_bytes),
            ("max_workgroup_invocations", self.max_workgroup_invocations.into()),
        ])
    }
}

/// Whether the "GPU" of this name is the processor, so that times say nothing about graphics cards.
pub fn is_software_renderer(name: &str) -> bool {
    let marks = ["llvmpipe", "softpipe", "swrast", "swiftshader", "software", "gdi generic", "basic render"];
    marks.iter().any(|mark| name.to_lowercase().contains(mark))
}
