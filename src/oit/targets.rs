//! The picture-sized textures that every technique works with.

use std::rc::Rc;

use anyhow::Result;
use glam::{UVec2, Vec2};

use crate::gpu::{Format, Framebuffer, Gpu, Texture};

/// A texture with the framebuffer that draws to it.
pub(super) struct Target {
    pub texture: Rc<Texture>,
    pub framebuffer: Framebuffer,
}

impl Target {
    pub fn new(gpu: &Gpu, label: &str, format: Format, size: UVec2, depth: Option<&Texture>) -> Result<Self> {
        Self::around(gpu, label, Texture::new(gpu, label, format, size)?.into(), depth)
    }

    pub fn around(gpu: &Gpu, label: &str, texture: Rc<Texture>, depth: Option<&Texture>) -> Result<Self> {
        Ok(Self { framebuffer: Framebuffer::new(gpu, label, &[&texture], depth)?, texture })
    }

    /// A target with the size and the samples of `depth` that is tested against it.
    pub fn over(gpu: &Gpu, label: &str, format: Format, depth: &Texture) -> Result<Self> {
        Self::around(
            gpu,
            label,
            Texture::with_samples(gpu, label, format, depth.size(), depth.samples())?.into(),
            Some(depth),
        )
    }
}

pub(super) struct Targets {
    pub depth: Rc<Texture>,
    /// The background and the opaque surfaces, in linear light.
    pub opaque: Target,
    /// The result, in sRGB. It has one sample.
    pub picture: Target,
    /// The picture's own, where `depth` has several samples.
    stencil: Option<Texture>,
    /// Within a pixel.
    pub sample_positions: Vec<Vec2>,
    /// Those of a band of rows, for a technique that cannot take all at once.
    pub band: Option<Box<Targets>>,
}

impl Targets {
    pub fn new(gpu: &Gpu, size: UVec2, samples: u32) -> Result<Self> {
        let depth_of =
            |samples| Texture::with_samples(gpu, "the depth buffer", Format::Depth32fStencil8, size, samples);
        let (depth, stencil) = (depth_of(samples)?, (samples > 1).then(|| depth_of(1)).transpose()?);
        let opaque = Target::over(gpu, "the opaque picture", Format::Rgba16f, &depth)?;
        Ok(Self {
            sample_positions: opaque.framebuffer.sample_positions(samples),
            opaque,
            picture: Target::over(gpu, "the picture", Format::Rgba8, stencil.as_ref().unwrap_or(&depth))?,
            stencil,
            depth: depth.into(),
            band: None,
        })
    }

    pub fn in_bands(gpu: &Gpu, size: UVec2, samples: u32, rows: u32) -> Result<Self> {
        let band = (rows < size.y).then(|| Self::new(gpu, size.with_y(rows), samples)).transpose()?;
        Ok(Self { band: band.map(Box::new), ..Self::new(gpu, size, samples)? })
    }

    pub fn samples(&self) -> u32 {
        self.depth.samples()
    }

    pub fn size(&self) -> UVec2 {
        self.depth.size()
    }

    pub fn bytes(&self) -> u64 {
        let others = self.band.as_deref().map_or(0, Self::bytes) + self.stencil.as_ref().map_or(0, Texture::bytes);
        self.depth.bytes() + self.opaque.texture.bytes() + self.picture.texture.bytes() + others
    }
}
