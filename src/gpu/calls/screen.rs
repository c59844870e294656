//! Makes the screen pass for the window that calls expect. `assets/window.h` does the same for an export.

use anyhow::{Error, Result};
use glow::*;

use super::entry::Values;
use crate::calls::Whose;
use crate::gpu::{Framebuffer, Gpu, Texture};

pub(super) struct Screen {
    gpu: Gpu,
    framebuffer: Framebuffer,
    colour: glow::Texture,
    depth: Renderbuffer,
    /// For drawing and for reading, as the calls know them.
    bound: [u32; 2],
}

impl Screen {
    pub fn new(gpu: &Gpu, colour: &Texture) -> Result<Self> {
        let (framebuffer, gl, size) =
            (Framebuffer::new(gpu, "the screen", &[colour], None)?, gpu.gl(), colour.size().as_ivec2());
        // SAFETY: no client memory is involved.
        let depth = unsafe {
            let depth = gl.create_renderbuffer().map_err(Error::msg)?;
            gl.bind_renderbuffer(RENDERBUFFER, Some(depth));
            gl.renderbuffer_storage(RENDERBUFFER, DEPTH24_STENCIL8, size.x, size.y);
            gl.framebuffer_renderbuffer(FRAMEBUFFER, DEPTH_STENCIL_ATTACHMENT, RENDERBUFFER, Some(depth));
            gl.bind_renderbuffer(RENDERBUFFER, None);
            gl.clear(DEPTH_BUFFER_BIT | STENCIL_BUFFER_BIT);
            // A context with a window starts with the window's.
            gl.scissor(0, 0, size.x, size.y);
            depth
        };
        let screen = Self { gpu: gpu.clone(), framebuffer, colour: colour.name, depth, bound: [0; 2] };
        gpu.check("making the screen").map(|()| screen)
    }

    pub fn start_pass(&mut self, colour: &Texture) {
        self.framebuffer.bind();
        self.bound = [0; 2];
        if std::mem::replace(&mut self.colour, colour.name) != colour.name {
            self.framebuffer.attach(0, colour);
        }
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().viewport(0, 0, colour.size().x as i32, colour.size().y as i32) };
    }

    pub fn name(&self) -> u32 {
        self.framebuffer.name.0.get()
    }

    pub fn is_meant(&self, whose: Whose, values: &Values) -> bool {
        0 == match whose {
            Whose::Named => values[0] as u32,
            Whose::Target => self.bound[usize::from(values[0] as u32 == READ_FRAMEBUFFER)],
            Whose::Drawn => self.bound[0],
            Whose::Read => self.bound[1],
        }
    }

    pub fn note_binding(&mut self, target: u32, name: u32) {
        let sides = self.bound.iter_mut().zip([READ_FRAMEBUFFER, DRAW_FRAMEBUFFER]);
        sides.filter(|(_, other)| *other != target).for_each(|(bound, _)| *bound = name);
    }

    /// A framebuffer that is deleted leaves the window in its place.
    pub fn note_deletion(&mut self, name: u32) {
        let target = match self.bound.map(|bound| bound == name && name != 0) {
            [true, true] => FRAMEBUFFER,
            [true, false] => DRAW_FRAMEBUFFER,
            [false, true] => READ_FRAMEBUFFER,
            [false, false] => return,
        };
        // SAFETY: the name is alive.
        unsafe { self.gpu.gl().bind_framebuffer(target, Some(self.framebuffer.name)) };
        self.note_binding(target, 0);
    }
}

/// From a window's name for one of its buffers.
pub(super) fn attachment(name: u32) -> u32 {
    match name {
        DEPTH => DEPTH_ATTACHMENT,
        STENCIL => STENCIL_ATTACHMENT,
        FRONT_LEFT | BACK_LEFT | FRONT | BACK | LEFT | FRONT_AND_BACK | COLOR => COLOR_ATTACHMENT0,
        // A window refuses these, as a framebuffer does that.
        COLOR_ATTACHMENT0..=STENCIL_ATTACHMENT | DEPTH_STENCIL_ATTACHMENT => BACK,
        _ => name,
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // SAFETY: this is the name's only owner.
        unsafe { self.gpu.gl().delete_renderbuffer(self.depth) }
    }
}
