//! A frame's picture on the CPU.

use anyhow::Result;
use glam::UVec2;
use image::{RgbImage, Rgba, RgbaImage};

use super::view::View;
use crate::gpu::{Texture, image_of};

#[derive(PartialEq)]
pub struct Picture {
    size: UVec2,
    /// sRGB, with the bottom row first.
    pub texels: Vec<[u8; 4]>,
    /// Whether their alpha counts. It is straight.
    is_clear: bool,
}

impl Picture {
    pub fn read(texture: &Texture, view: &View) -> Result<Self> {
        Ok(Self { size: texture.size(), texels: texture.read()?, is_clear: view.conditions.is_clear() })
    }

    /// As it is shown and judged: where it has no background, over a chequerboard. Mirrored in `oit/display.frag`.
    pub fn flattened(&self) -> Vec<[u8; 4]> {
        let flat = |(place, &texel @ [.., alpha]): (u32, &[u8; 4])| {
            let grey = if ((place % self.size.x) ^ (place / self.size.x)) & 8 == 0 { 64 } else { 96 };
            texel.map(|level| ((u32::from(level) * u32::from(alpha) + grey * u32::from(!alpha) + 127) / 255) as u8)
        };
        if self.is_clear { (0..).zip(&self.texels).map(flat).collect() } else { self.texels.clone() }
    }

    pub fn image(&self) -> RgbImage {
        image_of(self.size, &self.flattened())
    }

    /// With its alpha, if that counts.
    pub fn png(&self) -> Result<Vec<u8>> {
        let UVec2 { x: width, y: height } = self.size;
        let texel = |x, y| Rgba(self.texels[((height - 1 - y) * width + x) as usize]);
        if self.is_clear {
            crate::files::png(&RgbaImage::from_fn(width, height, texel))
        } else {
            crate::files::png(&self.image())
        }
    }
}
