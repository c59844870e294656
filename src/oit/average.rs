//! What the techniques that blend without sorting share: a weighted average of each pixel's fragments, under their
//! exact total alpha. The sums are 32-bit floats, since half floats overflow or stop growing on deep stacks.

use anyhow::{Context, Result};

use super::renderer::Input;
use super::targets::Targets;
use crate::gpu::{Blend, Call, Compiler, Defines, Format, Frame, Framebuffer, Gpu, Pass, Program, State, Texture};

/// Float textures that are drawn to together, against the opaque depth.
#[derive(Default)]
pub(super) struct Attachments {
    textures: Vec<Texture>,
    framebuffer: Option<Framebuffer>,
}

impl Attachments {
    pub fn new(gpu: &Gpu, label: &str, formats: &[Format], targets: &Targets) -> Result<Self> {
        let texture = |&format| Texture::new(gpu, label, format, targets.depth.size());
        let textures = formats.iter().map(texture).collect::<Result<Vec<_>>>()?;
        let framebuffer = Framebuffer::new(gpu, label, &Vec::from_iter(&textures), Some(&targets.depth))?;
        Ok(Self { textures, framebuffer: Some(framebuffer) })
    }

    pub fn framebuffer(&self) -> Result<&Framebuffer> {
        self.framebuffer.as_ref().context("the targets have no size yet")
    }

    pub fn clear(&self, pass: &mut Pass, colour: [f32; 4]) -> Result<()> {
        pass.target(self.framebuffer()?, State::default()).clear_colour(colour);
        Ok(())
    }

    /// Binds what `oit/quads.glsl` declares.
    pub fn bind_quads(&self, call: &mut Call) {
        for (name, texture) in ["u_quad_0", "u_quad_1", "u_quad_2", "u_quad_3"].into_iter().zip(&self.textures) {
            call.texture(name, texture);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.textures.iter().map(Texture::bytes).sum()
    }
}

pub(super) struct Average {
    resolve: Program,
    sums: Attachments,
}

impl Average {
    pub fn new(compiler: &mut Compiler) -> Result<Self> {
        Ok(Self::resolved_by(compiler.fullscreen("oit/average.frag", &Defines::default())?))
    }

    /// The program includes `oit/averaged.glsl`.
    pub fn resolved_by(resolve: Program) -> Self {
        Self { resolve, sums: Attachments::default() }
    }

    pub fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.sums = Attachments::new(gpu, "the weighted sums", &[Format::Rgba32f, Format::R32f], targets)?;
        Ok(())
    }

    pub fn clear(&self, pass: &mut Pass) -> Result<()> {
        self.sums.clear(pass, [0.0, 0.0, 0.0, 1.0])
    }

    /// Draws the transparent surfaces with a program that includes `oit/average.glsl`.
    pub fn add(&self, pass: &mut Pass, input: &Input, program: &Program, bind: impl FnOnce(&mut Call)) -> Result<()> {
        input.draw_transparent(pass, (self.sums.framebuffer()?, Blend::AddAndCover, None), program, bind)
    }

    pub fn resolve(&self, frame: &mut Frame, input: &Input, bind: impl FnOnce(&mut Call)) -> Result<()> {
        input.resolve(frame, &self.resolve, |call| {
            bind(call.texture("u_light_sum", &self.sums.textures[0]).texture("u_weight_sum", &self.sums.textures[1]))
        })
    }

    pub fn bytes(&self) -> u64 {
        self.sums.bytes()
    }
}
