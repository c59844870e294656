//! Getting the best context that a display offers, and saying why when there is none.

use std::rc::Rc;

use anyhow::{Result, anyhow, bail};
use glutin::config::{Config, GetGlConfig};
use glutin::context::{ContextAttributesBuilder, NotCurrentContext, PossiblyCurrentContext, Robustness};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, WindowSurface};
use winit::raw_window_handle::HasWindowHandle;
use winit::window::Window;

use super::Profile;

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

/// Laptops with two GPUs give a program that exports these the discrete one. `build/main.rs` exports them.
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

/// In the order in which they must be dropped.
pub(super) struct Drawable {
    pub surface: Surface<WindowSurface>,
    pub window: Window,
}

/// A context, and the window that it needs to be current, if any.
pub(super) struct Native {
    pub context: PossiblyCurrentContext,
    pub drawable: Option<Rc<Drawable>>,
}

impl Native {
    /// It is current, and shares its objects with `sharer`.
    pub fn new(
        config: &Config,
        drawable: Option<Rc<Drawable>>,
        (profile, role): (Profile, Role),
        sharer: Option<&Self>,
    ) -> Result<Self> {
        let window = drawable.as_ref().map(|own| own.window.window_handle()).transpose()?.map(|own| own.as_raw());
        let mut refusal = String::new();
        let robust = (role == Role::Interface).then_some(Robustness::RobustLoseContextOnReset);
        let robustness = robust.into_iter().chain([Robustness::NotRobust]);
        for ((api, kind), robustness) in
            profile.requests().flat_map(|own| robustness.clone().map(move |kind| (own, kind)))
        {
            let attributes = ContextAttributesBuilder::new().with_context_api(api).with_profile(kind);
            let attributes = sharer.iter().fold(attributes, |attributes, own| attributes.with_sharing(&own.context));
            // SAFETY: the drawable keeps the window for longer than the context.
            match unsafe {
                config.display().create_context(config, &attributes.with_robustness(robustness).build(window))
            } {
                Ok(context) => {
                    let native = Self { context: NotCurrentContext::treat_as_possibly_current(context), drawable };
                    return native.make_current().map(|()| native);
                }
                Err(error) => refusal = error.to_string(),
            }
        }
        Err(anyhow!("the driver refused every version that vitro asked for ({refusal})"))
    }

    pub fn sibling(&self, profile: Profile, shares: bool) -> Result<Self> {
        Self::new(&self.context.config(), self.drawable.clone(), (profile, Role::Measuring), shares.then_some(self))
    }

    pub fn make_current(&self) -> Result<()> {
        Ok(match (&self.drawable, &self.context) {
            (Some(own), context) => context.make_current(&own.surface),
            (None, PossiblyCurrentContext::Egl(context)) => context.make_current_surfaceless(),
            (None, _) => bail!("only EGL has contexts without a window"),
        }?)
    }
}
