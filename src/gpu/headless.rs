//! Contexts without a visible window: an EGL device, or on Windows a hidden window.

use anyhow::{Result, ensure};

use super::{Gpu, NoDevice};

pub use platform::device_count;

impl Gpu {
    /// Opens the device of that number, or else the first that works.
    pub fn headless(device: Option<usize>) -> Result<Self> {
        let count = device_count()?;
        if let Some(number) = device {
            ensure!(number < count, "there is no device {number}: `vitro info` lists the {count} found, from 0");
        }
        let mut faults = Vec::new();
        for number in device.map_or(0..count, |number| number..number + 1) {
            match platform::open(number) {
                Ok(gpu) => return Ok(gpu),
                Err(fault) => faults.push(format!("device {number}: {fault:#}")),
            }
        }
        Err(NoDevice(if faults.is_empty() { "the driver lists no devices".into() } else { faults.join("; ") }).into())
    }
}

#[cfg(not(windows))]
mod platform {
    use anyhow::{Context, Result};
    use glutin::api::egl;
    use glutin::config::{Api, Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
    use glutin::prelude::*;

    use crate::gpu::context::Native;
    use crate::gpu::{Gpu, NoDevice, Profile, Role};

    fn devices() -> Result<Vec<egl::device::Device>, NoDevice> {
        let devices = egl::device::Device::query_devices();
        let mut devices: Vec<_> =
            devices.map_err(|error| NoDevice(format!("EGL offers no devices ({error})")))?.collect();
        devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));
        Ok(devices)
    }

    pub fn device_count() -> Result<usize, NoDevice> {
        Ok(devices()?.len())
    }

    pub fn open(number: usize) -> Result<Gpu> {
        let device = devices()?.into_iter().nth(number).context("it is gone")?;
        let template =
            ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).with_api(Api::OPENGL);
        // SAFETY: no native display or window is involved.
        let config =
            unsafe { egl::display::Display::with_device(&device, None)?.find_configs(template.build())?.next() };
        let config = Config::Egl(config.context("it has no OpenGL configuration")?);
        Ok(Gpu::new(Native::new(&config, None, (Profile::Core, Role::Measuring), None)?))
    }
}

#[cfg(windows)]
mod platform {
    use std::cell::OnceCell;

    use anyhow::{Result, anyhow};
    use winit::error::EventLoopError;
    use winit::event_loop::EventLoop;
    use winit::window::Window;

    use crate::gpu::{GlWindow, Gpu, NoDevice, Role};

    /// WGL cannot choose among GPUs: the system's graphics settings do.
    pub fn device_count() -> Result<usize, NoDevice> {
        Ok(1)
    }

    thread_local! {
        /// winit makes only one in a process. It is never run, and never dropped, since windows may outlive it.
        static EVENT_LOOP: OnceCell<&'static Result<EventLoop<()>, EventLoopError>> = const { OnceCell::new() };
    }

    pub fn open(_number: usize) -> Result<Gpu> {
        let event_loop = EVENT_LOOP.with(|made| *made.get_or_init(|| Box::leak(Box::new(EventLoop::new()))));
        let event_loop = event_loop.as_ref().map_err(|error| anyhow!("{error}"))?;
        Ok(GlWindow::open(event_loop, Window::default_attributes().with_visible(false), Role::Measuring)?.gpu().clone())
    }
}
