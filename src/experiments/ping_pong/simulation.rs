//! Two textures that passes take turns to read and to draw to.

use anyhow::{Result, bail};
use glam::{UVec2, Vec2};
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::canvas::{self, Shader};
use super::field::{Field, Rule};
use super::storage::{Precision, Storage};
use crate::gpu::{Compiler, Frame, Framebuffer, Gpu, Need, Pass, Sampling, Target, Texture, Unsupported};

/// From the seed into one texture, and then once in each direction.
const CHECKED_PASSES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Swap {
    TwoFbos,
    /// One framebuffer holds both textures, and `glDrawBuffer` chooses.
    TwoAttachments,
    /// One framebuffer is given the other texture for each pass.
    Reattach,
}

#[derive(Clone, Copy)]
pub struct Design {
    pub rule: Rule,
    pub storage: Storage,
    pub target: Target,
    pub swap: Swap,
    /// In cells.
    pub size: UVec2,
}

pub struct Simulation {
    gpu: Gpu,
    pub design: Design,
    pub precision: Precision,
    shader: Shader,
    /// Never drawn to, so that every run can start from the same cells.
    seed: Texture,
    textures: [Texture; 2],
    framebuffers: Vec<Framebuffer>,
    /// Since the seed.
    passes: usize,
}

impl Simulation {
    /// Its cells are undefined until [`Self::load`].
    pub fn new(compiler: &mut Compiler, design: Design) -> Result<Self> {
        let (Design { rule, storage, target, swap, size }, gpu) = (design, compiler.gpu().clone());
        let shader = match (rule, storage) {
            (Rule::Diffusion, Storage::R32ui) => {
                bail!(Unsupported("r32ui packs booleans, which cannot diffuse".into()))
            }
            (Rule::Life, Storage::R32ui) => gpu.capabilities().require(Need::Gl33).map(|()| "packed_life")?,
            (Rule::Life, _) => "life",
            (Rule::Diffusion, _) => "diffusion",
        };
        let (label, texels) = (format!("an {storage} texture"), storage.texels_for(size));
        let texture = || Texture::create(&gpu, &label, target, storage.format(), texels, None, Sampling::TEXELS);
        let (seed, textures) = (texture()?, [texture()?, texture()?]);
        let framebuffer = |attached: &[&Texture]| Framebuffer::new(&gpu, &label, attached, None);
        let framebuffers = match swap {
            Swap::TwoFbos => vec![framebuffer(&[&textures[0]])?, framebuffer(&[&textures[1]])?],
            Swap::TwoAttachments => vec![framebuffer(&textures.each_ref())?],
            Swap::Reattach => vec![framebuffer(&[&textures[0]])?],
        };
        let shader = Shader::new(compiler, shader, canvas::defines(target, storage == Storage::R32ui))?;
        Ok(Self { precision: storage.precision(&gpu)?, gpu, design, shader, seed, textures, framebuffers, passes: 0 })
    }

    pub fn load(&mut self, field: &Field) -> Result<()> {
        self.rewind();
        self.design.storage.write(&self.seed, field)
    }

    pub fn rewind(&mut self) {
        self.passes = 0;
    }

    pub fn passes(&self) -> usize {
        self.passes
    }

    /// The texture with the latest cells.
    pub fn front(&self) -> &Texture {
        self.passes.checked_sub(1).map_or(&self.seed, |last| &self.textures[last % 2])
    }

    pub fn read(&self) -> Result<Field> {
        self.design.storage.read(self.front(), self.design.size)
    }

    pub fn step(&mut self, pass: &mut Pass) -> Result<()> {
        let back = self.passes % 2;
        let framebuffer = &self.framebuffers[back % self.framebuffers.len()];
        match self.design.swap {
            Swap::TwoFbos => {}
            Swap::TwoAttachments => framebuffer.draw_only_to(back as u32),
            Swap::Reattach => framebuffer.attach(0, &self.textures[back]),
        }
        let texels = self.seed.size().as_vec2();
        let extent = if self.design.target == Target::Rectangle { texels } else { Vec2::ONE };
        self.shader.cover(pass, framebuffer, |call| {
            call.texture("u_cells", self.front())
                .uniform("u_extent", extent)
                .uniform("u_texel", extent / texels)
                .uniform("u_width", self.design.size.x as i32);
        })?;
        self.passes += 1;
        Ok(())
    }

    /// Runs passes outside any timing, and reads the outcome.
    pub fn advance(&mut self, passes: u32) -> Result<Field> {
        Frame::once(&self.gpu.clone(), |frame| {
            frame.pass("pass", |pass| (0..passes).try_for_each(|_| self.step(pass)))
        })?;
        self.read()
    }

    /// Starts again from the seed, and compares each pass with the CPU's pass over the cells as they were stored.
    pub fn fault(&mut self) -> Result<Option<String>> {
        // OpenGL may round either way when it stores, and before 3.0 promises arithmetic only to 1 part in 10^5.
        let arithmetic = if self.gpu.capabilities().version >= (3, 0) { 4e-7 } else { 4e-5 };
        let rule = self.design.rule;
        let tolerance = if rule == Rule::Life { 0.0 } else { self.precision.step() + arithmetic };
        self.rewind();
        let mut stored = self.read()?;
        for pass in 1..=CHECKED_PASSES {
            let expected = stored.after(rule);
            stored = self.advance(1)?;
            if let Some(difference) = stored.difference(&expected, tolerance) {
                return Ok(Some(format!("after pass {pass}, {difference}")));
            }
        }
        Ok(None)
    }
}
