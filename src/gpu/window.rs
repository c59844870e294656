//! A window with a current context.

use std::num::NonZeroU32;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use glow::HasContext;
use glutin::config::ConfigTemplateBuilder;
use glutin::context::PossiblyCurrentContext;
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, SwapInterval, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow as _};
use winit::raw_window_handle::HasWindowHandle;
use winit::window::{Window, WindowAttributes};

use super::{Gpu, Need, NoDevice, Role, context};

pub struct GlWindow {
    gpu: Gpu,
    parts: Rc<Parts>,
}

/// In the order in which they must be dropped.
struct Parts {
    context: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    window: Window,
}

impl GlWindow {
    pub fn open(
        event_loop: &winit::event_loop::EventLoop<()>,
        attributes: WindowAttributes,
        role: Role,
    ) -> Result<Self, NoDevice> {
        Self::try_open(event_loop, attributes, role).map_err(|error| NoDevice(format!("{error:#}")))
    }

    fn try_open(
        event_loop: &winit::event_loop::EventLoop<()>,
        attributes: WindowAttributes,
        role: Role,
    ) -> Result<Self> {
        let template = ConfigTemplateBuilder::new().with_alpha_size(0).with_depth_size(0).with_stencil_size(0);
        let (window, config) = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(event_loop, template, |configs| {
                let plainest = configs.min_by_key(|config| (config.num_samples(), config.supports_transparency()));
                plainest.expect("glutin reports an empty list as an error")
            })
            .map_err(|error| anyhow!("the display has no OpenGL configuration ({error})"))?;
        let window = window.context("the window could not be made")?;
        // SAFETY: `Parts` drops the context and surface before their window, and the `Gpu` keeps all three alive.
        unsafe {
            let context = context::best_context(&config, Some(window.window_handle()?.as_raw()), role)?;
            let display = config.display();
            let surface =
                display.create_window_surface(&config, &window.build_surface_attributes(Default::default())?)?;
            let context = context.make_current(&surface)?;
            // Without vertical sync the window works all the same.
            let _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));
            let parts = Rc::new(Parts { context, surface, window });
            Ok(Self { gpu: Gpu::new(Box::new(Rc::clone(&parts)), |name| display.get_proc_address(name)), parts })
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn window(&self) -> &Window {
        &self.parts.window
    }

    /// Runs `paint` with the window as the target of drawing, then shows the result.
    pub fn present(&self, paint: impl FnOnce()) -> Result<()> {
        let Parts { context, surface, window } = &*self.parts;
        window.resize_surface(surface, context);
        if self.gpu.capabilities().has(Need::Framebuffers) {
            // SAFETY: the context is current.
            unsafe { self.gpu.gl().bind_framebuffer(glow::FRAMEBUFFER, None) };
        }
        paint();
        if cfg!(debug_assertions) {
            self.gpu.check("painting the window")?;
        }
        window.pre_present_notify();
        surface.swap_buffers(context).context("the window's picture could not be shown")
    }
}
