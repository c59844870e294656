//! For tests: counting the driver's objects, and faults that no software renderer has.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};

use super::Gpu;

type Query = unsafe extern "system" fn() -> u32;
type IsAlive = unsafe extern "system" fn(u32) -> u8;

const KINDS: [&str; 8] =
    ["Buffer", "Framebuffer", "Program", "Query", "Shader", "Texture", "TransformFeedback", "VertexArray"];

thread_local! {
    static IS_ALIVE: RefCell<BTreeMap<&'static str, Option<IsAlive>>> = RefCell::default();
    static REAL_GET_ERROR: Cell<Option<Query>> = const { Cell::new(None) };
    static IS_LOST: Cell<bool> = const { Cell::new(false) };
    static RAISED: Cell<u32> = const { Cell::new(glow::NO_ERROR) };
}

/// From now on this thread's context answers as after a reset of the GPU.
pub fn lose_context() {
    IS_LOST.set(true);
}

/// The next check finds that a call ran out of memory.
pub fn run_out_of_memory() {
    RAISED.set(glow::OUT_OF_MEMORY);
}

unsafe extern "system" fn get_error() -> u32 {
    match RAISED.take() {
        _ if IS_LOST.get() => glow::CONTEXT_LOST,
        // SAFETY: the caller's, since this stands in for that function.
        glow::NO_ERROR => REAL_GET_ERROR.get().map_or(glow::NO_ERROR, |real| unsafe { real() }),
        raised => raised,
    }
}

unsafe extern "system" fn get_reset_status() -> u32 {
    if IS_LOST.get() { glow::UNKNOWN_CONTEXT_RESET } else { glow::NO_ERROR }
}

pub(super) fn intercept(name: &CStr, address: *const c_void) -> *const c_void {
    let name = name.to_str().unwrap();
    if let Some(kind) = KINDS.into_iter().find(|&kind| name.strip_prefix("glIs") == Some(kind)) {
        // SAFETY: each of these functions has this signature.
        IS_ALIVE.with_borrow_mut(|tests| tests.insert(kind, unsafe { std::mem::transmute_copy(&address) }));
    }
    match name {
        "glGetError" => {
            // SAFETY: that function has this signature.
            REAL_GET_ERROR.set(unsafe { std::mem::transmute_copy(&address) });
            get_error as *const c_void
        }
        "glGetGraphicsResetStatus" => get_reset_status as *const c_void,
        _ => address,
    }
}

/// How many objects of each kind the driver knows of.
pub fn living_objects(_current: &Gpu) -> BTreeMap<&'static str, usize> {
    const HIGHEST_NAME: u32 = 500_000;
    // SAFETY: the context is current, and these functions take any number.
    let count = |is_alive: IsAlive| (1..HIGHEST_NAME).filter(|&name| unsafe { is_alive(name) } != 0).count();
    IS_ALIVE.with_borrow(|tests| tests.iter().map(|(&kind, test)| (kind, count(test.unwrap()))).collect())
}
