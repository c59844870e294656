//! The handle to a current context: its functions, capabilities and error reporting.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};
use glow::HasContext;
use glutin::display::{GetGlDisplay, GlDisplay};
use indexmap::IndexSet;

use super::context::Native;
use super::{Capabilities, Need, Profile, Stage, Unsupported, inspection};

const KEPT_DEBUG_MESSAGES: usize = 64;
const GPU_MEMORY_INFO_CURRENT_AVAILABLE_VIDMEM_NVX: u32 = 0x9049;
const DEVICE_UUID_EXT: u32 = 0x9597;
const TEXTURE_FREE_MEMORY_ATI: u32 = 0x87FC;

thread_local! {
    /// The number of the context that is current, and how many there have been.
    static CURRENT: Cell<u64> = const { Cell::new(0) };
    static OPENED: Cell<u64> = const { Cell::new(0) };
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct GlError(String);

#[derive(Clone)]
pub struct Gpu(Rc<Shared>);

struct Shared {
    number: u64,
    gl: Arc<glow::Context>,
    capabilities: Capabilities,
    extra: ExtraFunctions,
    device_uuid: Option<[u8; 16]>,
    /// Core profiles refuse to draw without a vertex array, even when no attribute is read.
    empty_vertex_array: Option<glow::VertexArray>,
    debug_output: Arc<Mutex<DebugOutput>>,
    was_reset: Cell<bool>,
    is_inspecting: Cell<bool>,
    /// Last, so that the context outlives the fields that call into it when dropped.
    native: Native,
}

#[derive(Default)]
struct DebugOutput {
    /// Each once, and the first ones only.
    messages: IndexSet<String>,
    last_error: Option<String>,
    /// Only debug builds note this, for the errors that egui and glow take away before a check can see them.
    unreported_error: bool,
    echoes_compiler: bool,
}

fn lock(output: &Mutex<DebugOutput>) -> MutexGuard<'_, DebugOutput> {
    output.lock().unwrap_or_else(PoisonError::into_inner)
}

/// So that no test passes with an error after its last check.
impl Drop for Shared {
    fn drop(&mut self) {
        // glow takes its callback away from whichever context is current.
        if CURRENT.replace(self.number) != self.number {
            _ = self.native.make_current();
        }
        let DebugOutput { last_error, unreported_error, .. } = &*lock(&self.debug_output);
        assert!(!unreported_error || std::thread::panicking(), "an OpenGL error went unseen: {last_error:?}");
    }
}

type GetProgramResource = unsafe extern "system" fn(u32, u32, u32, i32, *const u32, i32, *mut i32, *mut i32);

/// The functions that glow lacks. Each is `None` where the context does not have it.
pub(super) struct ExtraFunctions {
    pub clear_buffer_data: Option<unsafe extern "system" fn(u32, u32, u32, u32, *const c_void)>,
    pub get_program_interface: Option<unsafe extern "system" fn(u32, u32, u32, *mut i32)>,
    pub get_program_resource_name: Option<unsafe extern "system" fn(u32, u32, u32, i32, *mut i32, *mut c_char)>,
    pub get_program_resource: Option<GetProgramResource>,
    pub get_reset_status: Option<unsafe extern "system" fn() -> u32>,
    /// glow's own has room for only one value.
    pub get_program_parameter: Option<unsafe extern "system" fn(u32, u32, *mut i32)>,
    pub commit_buffer_pages: Option<unsafe extern "system" fn(u32, isize, isize, u8)>,
    pub tex_image_3d_multisample: Option<unsafe extern "system" fn(u32, i32, u32, i32, i32, i32, u8)>,
    pub get_multisample: Option<unsafe extern "system" fn(u32, u32, *mut f32)>,
    pub clip_control: Option<unsafe extern "system" fn(u32, u32)>,
    pub draw_transform_feedback: Option<unsafe extern "system" fn(u32, u32)>,
}

impl Gpu {
    /// `native` has just been made current.
    pub(super) fn new(native: Native) -> Self {
        Self::of(native, Profile::Core, Arc::default())
    }

    /// Another context on the same device, which shares nothing with this one but the driver's messages.
    pub fn with_profile(&self, profile: Profile) -> Result<Self> {
        self.sibling(profile, false)
    }

    /// Another context of this kind, with the same buffers, textures and programs.
    pub(super) fn sharing(&self) -> Result<Self> {
        self.sibling(self.capabilities().profile, true)
    }

    fn sibling(&self, profile: Profile, shares: bool) -> Result<Self> {
        self.finish();
        let native = self.0.native.sibling(profile, shares);
        let native =
            native.map_err(|error| Unsupported(format!("this device has no `{profile}` context: {error:#}")))?;
        let gpu = Self::of(native, profile, Arc::clone(&self.0.debug_output));
        if self.is_inspecting() {
            gpu.start_inspecting();
        }
        Ok(gpu)
    }

    fn of(native: Native, profile: Profile, debug_output: Arc<Mutex<DebugOutput>>) -> Self {
        OPENED.set(OPENED.get() + 1);
        CURRENT.set(OPENED.get());
        let display = native.context.display();
        let address_of = |name: &CStr| display.get_proc_address(name);
        #[cfg(test)]
        let address_of = |name: &CStr| super::testing::intercept(name, address_of(name));
        // SAFETY: the context is current. Each function is looked up by the name that has its field's signature.
        unsafe {
            let mut gl = glow::Context::from_loader_function_cstr(&address_of);
            let mut capabilities = Capabilities::query(&gl, profile);
            if capabilities.version < (3, 0)
                && !profile.is_embedded()
                && !capabilities.extensions.contains("GL_ARB_framebuffer_object")
            {
                gl = glow::Context::from_loader_function_cstr(|name| address_of(&with_ext_framebuffers(name)));
            }
            // A loader returns an address for any name, so the version has to decide.
            macro_rules! load {
                ($name:literal, $need:expr) => {{
                    let address = if capabilities.has($need) { address_of($name) } else { std::ptr::null() };
                    std::mem::transmute_copy(&address)
                }};
            }
            let get_query: Option<unsafe extern "system" fn(u32, u32, *mut u32)> =
                load!(c"glGetQueryiv", Need::TimerQueries);
            if let Some(get_query) = get_query {
                get_query(glow::TIMESTAMP, glow::QUERY_COUNTER_BITS, &mut capabilities.timestamp_bits);
                // A driver whose timer is switched off refuses the question.
                gl.get_error();
            }
            let extra = ExtraFunctions {
                clear_buffer_data: load!(c"glClearBufferData", Need::Compute),
                get_program_interface: load!(c"glGetProgramInterfaceiv", Need::Compute),
                get_program_resource_name: load!(c"glGetProgramResourceName", Need::Compute),
                get_program_resource: load!(c"glGetProgramResourceiv", Need::Compute),
                get_reset_status: load!(c"glGetGraphicsResetStatus", Need::ResetStatus),
                get_program_parameter: load!(c"glGetProgramiv", Need::Compute),
                commit_buffer_pages: load!(c"glBufferPageCommitmentARB", Need::SparseBuffers),
                tex_image_3d_multisample: load!(c"glTexImage3DMultisample", Need::Gl33),
                get_multisample: load!(c"glGetMultisamplefv", Need::Compute),
                clip_control: load!(c"glClipControl", Need::ClipControl),
                draw_transform_feedback: load!(c"glDrawTransformFeedback", Need::FeedbackDraws),
            };
            let device_uuid = device_uuid(&capabilities, address_of);
            if capabilities.has(Need::DebugOutput) {
                collect_debug_messages(&mut gl, Arc::clone(&debug_output));
            }
            let empty_vertex_array = if capabilities.version >= (3, 0) { gl.create_vertex_array().ok() } else { None };
            #[allow(clippy::arc_with_non_send_sync, reason = "egui's painter takes an Arc")]
            let gl = Arc::new(gl);
            Self(Rc::new(Shared {
                number: CURRENT.get(),
                gl,
                capabilities,
                extra,
                device_uuid,
                empty_vertex_array,
                debug_output,
                was_reset: false.into(),
                is_inspecting: false.into(),
                native,
            }))
        }
    }

    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// From now on no shader runs, and each link is reported for a [`super::Dump`].
    pub fn start_inspecting(&self) {
        self.0.is_inspecting.set(true);
        lock(&self.0.debug_output).echoes_compiler = true;
        if self.capabilities().has(Need::DebugOutput) {
            // SAFETY: debug output is present.
            unsafe { self.gl().enable(glow::DEBUG_OUTPUT_SYNCHRONOUS) }
        }
    }

    pub fn is_inspecting(&self) -> bool {
        self.0.is_inspecting.get()
    }

    /// What CUDA and OpenCL know the same GPU by, where the driver tells.
    pub fn device_uuid(&self) -> Option<[u8; 16]> {
        self.0.device_uuid
    }

    /// A painter for egui in this context. It must be destroyed before the last `Gpu` is dropped.
    pub fn egui_painter(&self) -> Result<egui_glow::Painter> {
        Ok(egui_glow::Painter::new(Arc::clone(&self.0.gl), "", None, false)?)
    }

    /// Fails if any call since the last check raised an OpenGL error.
    pub fn check(&self, doing: impl Display) -> Result<()> {
        // SAFETY: the context is current.
        let errors = std::iter::repeat_with(|| unsafe { self.gl().get_error() });
        // Bounded, because a lost context may report an error for ever.
        let errors: Vec<u32> = errors.take(8).take_while(|&error| error != glow::NO_ERROR).collect();
        let unreported = std::mem::take(&mut lock(&self.0.debug_output).unreported_error);
        match errors.first().copied() {
            None if unreported => bail!(GlError(format!("OpenGL error while {doing}: {}", self.take_last_error()))),
            None => Ok(()),
            Some(glow::OUT_OF_MEMORY) => bail!(GlError(format!("the GPU ran out of memory while {doing}"))),
            Some(glow::CONTEXT_LOST) => bail!("the OpenGL context was lost while {doing}: the driver reset the GPU"),
            Some(error) => {
                let name = crate::calls::REGISTRY.name_of(error);
                bail!(GlError(format!("OpenGL error {name} while {doing}: {}", self.take_last_error())))
            }
        }
    }

    /// For one that a stranger's calls have asked for themselves.
    pub(super) fn forget_error(&self) {
        lock(&self.0.debug_output).unreported_error = false;
    }

    /// What the driver has said through its debug output since the last call.
    pub fn take_debug_messages(&self) -> Vec<String> {
        lock(&self.0.debug_output).messages.drain(..).collect()
    }

    fn take_last_error(&self) -> String {
        lock(&self.0.debug_output).last_error.take().unwrap_or("the driver gives no reason".into())
    }

    /// Whether the driver takes an otherwise empty shader with these directives. It is asked in silence.
    pub fn compiles(&self, stage: Stage, version_line: &str, directives: &str) -> bool {
        let gl = self.gl();
        // SAFETY: glow passes the source with its length, and messages are muted only where there are any.
        unsafe {
            let listen = |on| {
                if self.capabilities().has(Need::DebugOutput) {
                    gl.debug_message_control(
                        glow::DEBUG_SOURCE_SHADER_COMPILER,
                        glow::DONT_CARE,
                        glow::DONT_CARE,
                        &[],
                        on,
                    );
                }
            };
            let Ok(shader) = gl.create_shader(stage as u32) else { return false };
            let layout = if stage == Stage::Compute { "layout(local_size_x = 1) in;" } else { "" };
            listen(false);
            gl.shader_source(shader, &format!("{version_line}\n{directives}\n{layout}\nvoid main() {{}}\n"));
            gl.compile_shader(shader);
            let compiled = gl.get_shader_compile_status(shader);
            gl.delete_shader(shader);
            listen(true);
            compiled
        }
    }

    /// Whether a reset of the GPU has taken this context. The driver says so only for a while, so this remembers.
    pub fn was_reset(&self) -> bool {
        // SAFETY: this is the one function that a lost context still answers.
        let is_reported = self.extra().get_reset_status.is_some_and(|status| unsafe { status() } != glow::NO_ERROR);
        self.0.was_reset.set(self.0.was_reset.get() || is_reported);
        self.0.was_reset.get()
    }

    /// Without this, NVIDIA 580 compiles within the call that links.
    pub fn compile_in_background(&self) {
        if self.capabilities().has(Need::ParallelCompile) {
            // SAFETY: the context has the extension.
            unsafe { self.gl().max_shader_compiler_threads(4) }
        }
    }

    /// Waits for all submitted work.
    pub fn finish(&self) {
        // SAFETY: the context is current.
        unsafe { self.gl().finish() }
    }

    /// Free video memory, where the driver tells.
    pub fn free_memory_bytes(&self) -> Option<u64> {
        let has = |name| self.capabilities().extensions.contains(name);
        let parameter = match () {
            () if has("GL_NVX_gpu_memory_info") => GPU_MEMORY_INFO_CURRENT_AVAILABLE_VIDMEM_NVX,
            () if has("GL_ATI_meminfo") => TEXTURE_FREE_MEMORY_ATI,
            () => return None,
        };
        let mut kibibytes = [0; 4];
        // SAFETY: the extension is present, and neither parameter has more than four values.
        unsafe { self.gl().get_parameter_i32_slice(parameter, &mut kibibytes) };
        u64::try_from(kibibytes[0]).ok().filter(|&free| free > 0).map(|free| free * 1024)
    }

    /// Makes it current. The work of the context before is finished first, so that this one sees what that wrote.
    pub(super) fn gl(&self) -> &glow::Context {
        if CURRENT.replace(self.0.number) != self.0.number {
            // SAFETY: a thread's contexts are all of one driver, whose functions serve whichever is current.
            unsafe { self.0.gl.finish() };
            self.0.native.make_current().expect("a context that was current can be so again");
        }
        &self.0.gl
    }

    pub(super) fn extra(&self) -> &ExtraFunctions {
        self.gl();
        &self.0.extra
    }

    pub(super) fn native(&self) -> &Native {
        &self.0.native
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.number == other.0.number
    }

    /// A loader may give an address for any name.
    pub(super) fn address_of(&self, function: &str) -> *const c_void {
        self.gl();
        CString::new(function).map_or(std::ptr::null(), |name| self.0.native.context.display().get_proc_address(&name))
    }

    pub(super) fn bind_no_vertices(&self) {
        if let Some(empty) = self.0.empty_vertex_array {
            // SAFETY: the array lives as long as the context.
            unsafe { self.gl().bind_vertex_array(Some(empty)) }
        }
    }

    /// Names an object for debuggers and the driver's messages. The object must have been bound once.
    pub(super) fn label(&self, kind: u32, name: std::num::NonZeroU32, label: &str) {
        if self.capabilities().has(Need::DebugOutput) {
            // Every driver takes labels of this length.
            let label = &label[..label.floor_char_boundary(255)];
            // SAFETY: debug output is present.
            unsafe { self.gl().object_label(kind, name.get(), Some(label)) }
        }
    }
}

/// `GL_EXT_framebuffer_object` has the same functions and constants as OpenGL 3.0, under longer names.
fn with_ext_framebuffers(function: &CStr) -> CString {
    let name = function.to_string_lossy();
    let renamed = name.contains("Framebuffer") || name.contains("Renderbuffer") || name == "glGenerateMipmap";
    CString::new(format!("{name}{}", if renamed { "EXT" } else { "" })).expect("it came from a C string")
}

/// # Safety
/// The context that `address_of` serves is current.
unsafe fn device_uuid(capabilities: &Capabilities, address_of: impl Fn(&CStr) -> *const c_void) -> Option<[u8; 16]> {
    capabilities.extensions.get("GL_EXT_memory_object")?;
    let mut uuid = [0; 16];
    // SAFETY: the extension has this function, which writes 16 bytes.
    unsafe {
        let get: Option<unsafe extern "system" fn(u32, u32, *mut u8)> =
            std::mem::transmute_copy(&address_of(c"glGetUnsignedBytei_vEXT"));
        get?(DEVICE_UUID_EXT, 0, uuid.as_mut_ptr());
    }
    Some(uuid).filter(|uuid| *uuid != [0; 16])
}

/// # Safety
/// The context is current and has debug output.
unsafe fn collect_debug_messages(gl: &mut glow::Context, output: Arc<Mutex<DebugOutput>>) {
    // SAFETY: the caller's promise.
    unsafe {
        gl.enable(glow::DEBUG_OUTPUT);
        gl.debug_message_control(glow::DONT_CARE, glow::DONT_CARE, glow::DONT_CARE, &[], true);
        gl.debug_message_control(glow::DEBUG_SOURCE_APPLICATION, glow::DONT_CARE, glow::DONT_CARE, &[], false);
        gl.debug_message_callback(move |source, kind, _id, severity, text| {
            let DebugOutput { messages, last_error, unreported_error, echoes_compiler } = &mut *lock(&output);
            if *echoes_compiler && (source, kind) == (glow::DEBUG_SOURCE_SHADER_COMPILER, glow::DEBUG_TYPE_OTHER) {
                return inspection::echo(text);
            }
            if (source, kind) == (glow::DEBUG_SOURCE_API, glow::DEBUG_TYPE_ERROR) {
                (*last_error, *unreported_error) = (Some(text.trim().to_owned()), cfg!(debug_assertions));
            }
            // A flood of notifications must not crowd out a warning.
            let room = KEPT_DEBUG_MESSAGES * if severity == glow::DEBUG_SEVERITY_NOTIFICATION { 1 } else { 2 };
            if messages.len() < room && !inspection::is_statistics(text) {
                messages.insert(text.trim().to_owned());
            }
        });
    }
}
