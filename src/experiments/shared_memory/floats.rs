//! Rows of floats for a kernel to read, as a storage buffer or as a texture.

use anyhow::Result;
use glam::UVec2;

use crate::gpu::{Buffer, Format, Gpu, Sampling, Texture};

pub enum Floats {
    Buffer(Buffer),
    Texture(Texture),
}

impl Floats {
    /// A texture if there is a `sampling`. A buffer also takes the values past `size`.
    pub fn upload(gpu: &Gpu, label: &str, size: UVec2, values: &[f32], sampling: Option<Sampling>) -> Result<Self> {
        let Some(sampling) = sampling else { return Ok(Self::Buffer(Buffer::storage_of(gpu, label, values)?)) };
        let texels = &values[..size.element_product() as usize];
        Ok(Self::Texture(Texture::with_texels(gpu, label, Format::R32f, size, texels, sampling)?))
    }
}
