//! A window with a current context.

use std::num::NonZeroU32;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use glow::HasContext;
use glutin::config::ConfigTemplateBuilder;
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::SwapInterval;
use glutin_winit::{DisplayBuilder, GlWindow as _};
use winit::window::{Window, WindowAttributes};

use super::context::{Drawable, Native};
use super::{Gpu, Need, NoDevice, Profile, Role};

pub struct GlWindow {
    gpu: Gpu,
    drawable: Rc<Drawable>,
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
        let attributes = window.build_surface_attributes(Default::default())?;
        // SAFETY: `Drawable` drops the surface before its window.
        let surface = unsafe { config.display().create_window_surface(&config, &attributes) }?;
        let drawable = Rc::new(Drawable { surface, window });
        let native = Native::new(&config, Some(Rc::clone(&drawable)), (Profile::Core, role), None)?;
        // Without vertical sync the window works all the same.
        let _ = drawable.surface.set_swap_interval(&native.context, SwapInterval::Wait(NonZeroU32::MIN));
        Ok(Self { gpu: Gpu::new(native), drawable })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn window(&self) -> &Window {
        &self.drawable.window
    }

    /// Runs `paint` with the window as the target of drawing, then shows the result.
    pub fn present(&self, paint: impl FnOnce()) -> Result<()> {
        let (Drawable { surface, window }, context) = (&*self.drawable, &self.gpu.native().context);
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
