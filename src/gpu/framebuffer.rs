//! Framebuffer objects.

use anyhow::{Error, Result};
use glam::{UVec2, Vec2};
use glow::HasContext;

use super::{Format, Gpu, Need, Target, Texture, Unsupported};

/// Why a framebuffer is [`Unsupported`].
#[derive(Debug, thiserror::Error)]
#[error("{status}")]
pub struct Incomplete {
    /// Of its first colour attachment.
    pub format: Option<Format>,
    status: String,
}

/// Keep its textures alive: OpenGL detaches one that is deleted while this is bound.
pub struct Framebuffer {
    gpu: Gpu,
    pub(super) name: glow::Framebuffer,
    size: UVec2,
}

impl Framebuffer {
    pub fn new(gpu: &Gpu, label: &str, colours: &[&Texture], depth_stencil: Option<&Texture>) -> Result<Self> {
        gpu.capabilities().require(Need::Framebuffers)?;
        let gl = gpu.gl();
        let size =
            colours.iter().copied().chain(depth_stencil).map(Texture::size).reduce(UVec2::min).unwrap_or_default();
        let points: Vec<u32> = (glow::COLOR_ATTACHMENT0..).take(colours.len()).collect();
        let depth_stencil = depth_stencil.map(|texture| (glow::DEPTH_STENCIL_ATTACHMENT, texture));
        // SAFETY: no client memory is involved.
        let (framebuffer, status) = unsafe {
            let framebuffer = Self { gpu: gpu.clone(), name: gl.create_framebuffer().map_err(Error::msg)?, size };
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer.name));
            for (point, texture) in points.iter().copied().zip(colours.iter().copied()).chain(depth_stencil) {
                match texture.target {
                    flat @ (Target::TwoD | Target::Rectangle) => {
                        gl.framebuffer_texture_2d(glow::FRAMEBUFFER, point, flat as u32, Some(texture.name), 0)
                    }
                    _ => gl.framebuffer_texture(glow::FRAMEBUFFER, point, Some(texture.name), 0),
                }
            }
            gl.draw_buffers(if points.is_empty() { &[glow::NONE] } else { &points });
            gl.read_buffer(points.first().copied().unwrap_or(glow::NONE));
            (framebuffer, gl.check_framebuffer_status(glow::FRAMEBUFFER))
        };
        gpu.label(glow::FRAMEBUFFER, framebuffer.name.0, label);
        gpu.check(format_args!("setting up {label}"))?;
        if status != glow::FRAMEBUFFER_COMPLETE {
            let status = match status {
                glow::FRAMEBUFFER_UNSUPPORTED => "GL_FRAMEBUFFER_UNSUPPORTED".into(),
                glow::FRAMEBUFFER_INCOMPLETE_ATTACHMENT => "GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT".into(),
                _ => format!("status {status:#06x}"),
            };
            let cause = Incomplete { format: colours.first().map(|texture| texture.format), status };
            return Err(Error::new(cause).context(Unsupported(format!("this device cannot draw to {label}"))));
        }
        Ok(framebuffer)
    }

    /// Makes one layer of an array its first colour attachment.
    pub fn attach_layer(&self, texture: &Texture, layer: u32) {
        self.bind();
        let (point, name) = (glow::COLOR_ATTACHMENT0, Some(texture.name));
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().framebuffer_texture_layer(glow::FRAMEBUFFER, point, name, 0, layer as i32) }
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Where in a pixel each of its samples lies.
    pub fn sample_positions(&self, samples: u32) -> Vec<Vec2> {
        self.bind();
        let position = |sample| {
            let (mut own, get) = ([0.5; 2], self.gpu.extra().get_multisample.filter(|_| samples > 1));
            // SAFETY: a position is two values.
            get.inspect(|get| unsafe { get(glow::SAMPLE_POSITION, sample, own.as_mut_ptr()) });
            own.into()
        };
        (0..samples).map(position).collect()
    }

    /// Replaces a colour attachment by a texture of the same size and format.
    pub fn attach(&self, index: u32, texture: &Texture) {
        self.bind();
        let (point, target) = (glow::COLOR_ATTACHMENT0 + index, texture.target as u32);
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().framebuffer_texture_2d(glow::FRAMEBUFFER, point, target, Some(texture.name), 0) }
    }

    /// From now on draws to this colour attachment alone.
    pub fn draw_only_to(&self, index: u32) {
        self.bind();
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().draw_buffer(glow::COLOR_ATTACHMENT0 + index) }
    }

    /// Makes this the target of drawing that does not go through a pass, such as egui's.
    pub fn bind(&self) {
        // SAFETY: the name is alive.
        unsafe { self.gpu.gl().bind_framebuffer(glow::FRAMEBUFFER, Some(self.name)) }
    }

    /// Copies the first colour attachment into a rectangle of whatever is being drawn to, within its scissor box.
    pub fn blitter(&self) -> impl Fn(&egui_glow::Painter, [i32; 4]) + Send + Sync + use<> {
        let (name, size) = (self.name, self.size.as_ivec2());
        move |painter, [left, bottom, width, height]| {
            let (gl, right, top) = (painter.gl(), left + width, bottom + height);
            // SAFETY: no client memory is involved, and a name that has been deleted since is skipped.
            unsafe {
                if gl.is_framebuffer(name) {
                    gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(name));
                    let (what, filter) = (glow::COLOR_BUFFER_BIT, glow::NEAREST);
                    gl.blit_framebuffer(0, 0, size.x, size.y, left, bottom, right, top, what, filter);
                }
            }
        }
    }
}

impl Drop for Framebuffer {
    fn drop(&mut self) {
        // SAFETY: this is the name's only owner.
        unsafe { self.gpu.gl().delete_framebuffer(self.name) }
    }
}
