//! Covering a target with a fragment shader, in a way that every context from OpenGL 2.0 on takes.

use anyhow::Result;
use glam::{UVec2, Vec2};

use crate::gpu::{Buffer, Call, Compiler, Defines, Format, Framebuffer, Gpu, Input, Need, Pass, Primitive, Program};
use crate::gpu::{Stage, State, Target, Texture, Vertices};

pub struct Shader {
    program: Program,
    corners: Buffer,
}

impl Shader {
    pub fn new(compiler: &mut Compiler, name: &str, defines: Defines) -> Result<Self> {
        let gpu = compiler.gpu().clone();
        gpu.capabilities().require(Need::Framebuffers)?;
        let defines = if gpu.capabilities().has(Need::Gl33) { defines.version(330) } else { defines };
        let path = format!("experiments/ping_pong/{name}.frag");
        let stages = [(Stage::Vertex, "experiments/ping_pong/cover.vert"), (Stage::Fragment, path.as_str())];
        let corners = Buffer::with_data(&gpu, "a covering triangle", &[Vec2::ZERO, Vec2::X * 2.0, Vec2::Y * 2.0])?;
        Ok(Self { program: compiler.program(&stages, &defines)?, corners })
    }

    /// Texture coordinates run from 0 to 1 unless `bind` sets `u_origin` or `u_extent`.
    pub fn cover(&self, pass: &mut Pass, target: &Framebuffer, bind: impl FnOnce(&mut Call)) -> Result<()> {
        let mut call = pass.target(target, State::default()).program(&self.program)?;
        bind(call.uniform("u_origin", Vec2::ZERO).uniform("u_extent", Vec2::ONE));
        let corners = Vertices { buffer: &self.corners, inputs: &[Input::Floats("a_corner", 2)] };
        call.draw_vertices(Primitive::Triangles, corners, 3)
    }
}

pub fn defines(target: Target, packed: bool) -> Defines {
    Defines::default().flag("RECTANGLE", target == Target::Rectangle).flag("PACKED", packed)
}

/// A texture and the framebuffer that draws to it.
pub fn drawable(gpu: &Gpu, format: Format, size: UVec2) -> Result<(Texture, Framebuffer)> {
    let label = format!("an {format} texture");
    let texture = Texture::new(gpu, &label, format, size)?;
    let framebuffer = Framebuffer::new(gpu, &label, &[&texture], None)?;
    Ok((texture, framebuffer))
}
