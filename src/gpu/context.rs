//! Getting the best context that a display offers, and saying why when there is none.

use anyhow::{Result, anyhow};
use glutin::config::Config;
use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, NotCurrentContext, Robustness, Version};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use winit::raw_window_handle::RawWindowHandle;

/// Highest first, because some drivers give exactly the version asked for.
const VERSIONS: [(u8, u8); 11] =
    [(4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 3), (3, 0), (2, 1), (2, 0)];

const REMEDY: &str = if cfg!(windows) {
    "Install the driver from your GPU's maker."
} else {
    "Install your GPU's driver with its EGL library, or Mesa. On Debian and Ubuntu:\n  \
     sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri\nand for a window also:\n  \
     sudo apt install libgl1 libglx-mesa0 libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0"
};

/// No usable OpenGL. Holds what was found instead.
#[derive(Debug, thiserror::Error)]
#[error(
    "no usable OpenGL: {0}\nvitro needs OpenGL 4.3 for exact transparency and compute shaders, \
     and 2.1 to open its window.\n{REMEDY}"
)]
pub struct NoDevice(pub String);

/// Laptops with two GPUs give a program that exports these the discrete one. `build.rs` exports them.
#[cfg(windows)]
#[allow(non_upper_case_globals, reason = "the drivers look for these names")]
mod discrete_gpu {
    #[unsafe(no_mangle)]
    #[used]
    static NvOptimusEnablement: u32 = 1;
    #[unsafe(no_mangle)]
    #[used]
    static AmdPowerXpressRequestHighPerformance: u32 = 1;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Asks to be told when a reset takes its context.
    Interface,
    /// Never robust, since bounds checks change the very array code that is timed.
    Measuring,
}

/// # Safety
/// `window`, if given, outlives the context.
pub(super) unsafe fn best_context(
    config: &Config,
    window: Option<RawWindowHandle>,
    role: Role,
) -> Result<NotCurrentContext> {
    let mut refusal = String::new();
    let robust = (role == Role::Interface).then_some(Robustness::RobustLoseContextOnReset);
    let robustness = robust.into_iter().chain([Robustness::NotRobust]);
    for ((major, minor), robustness) in
        VERSIONS.into_iter().flat_map(|version| robustness.clone().map(move |kind| (version, kind)))
    {
        let profile = if (major, minor) >= (3, 2) { GlProfile::Core } else { GlProfile::Compatibility };
        let api = ContextApi::OpenGl(Some(Version::new(major, minor)));
        let attributes = ContextAttributesBuilder::new().with_context_api(api).with_profile(profile);
        let attributes = attributes.with_robustness(robustness).build(window);
        // SAFETY: the caller's promise.
        match unsafe { config.display().create_context(config, &attributes) } {
            Ok(context) => return Ok(context),
            Err(error) => refusal = error.to_string(),
        }
    }
    Err(anyhow!("the driver refused every OpenGL version from 4.6 down to 2.0 ({refusal})"))
}
