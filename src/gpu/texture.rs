//! Two-dimensional textures.

use anyhow::{Error, Result, ensure};
use bytemuck::Pod;
use glam::UVec2;
use glow::HasContext;

use super::{Gpu, Unsupported};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Rgba8,
    Srgba8,
    Rgba16f,
    R32f,
    Rgba32ui,
    Depth32fStencil8,
}

/// A format in OpenGL's terms. Texels cross to and from the CPU as `channels` of `channel_type`.
pub(super) struct Layout {
    pub internal: u32,
    channels: u32,
    channel_type: u32,
    transfer_bytes: usize,
    stored_bytes: u64,
}

impl Format {
    pub(super) fn layout(self) -> Layout {
        use glow::*;
        let (internal, channels, channel_type, transfer_bytes, stored_bytes) = match self {
            Self::Rgba8 => (RGBA8, RGBA, UNSIGNED_BYTE, 4, 4),
            Self::Srgba8 => (SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, 4, 4),
            Self::Rgba16f => (RGBA16F, RGBA, FLOAT, 16, 8),
            Self::R32f => (R32F, RED, FLOAT, 4, 4),
            Self::Rgba32ui => (RGBA32UI, RGBA_INTEGER, UNSIGNED_INT, 16, 16),
            Self::Depth32fStencil8 => (DEPTH32F_STENCIL8, DEPTH_STENCIL, FLOAT_32_UNSIGNED_INT_24_8_REV, 8, 8),
        };
        Layout { internal, channels, channel_type, transfer_bytes, stored_bytes }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Wrap {
    Repeat = glow::REPEAT,
    Mirror = glow::MIRRORED_REPEAT,
    Clamp = glow::CLAMP_TO_EDGE,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub wrap: [Wrap; 2],
    pub magnify_linearly: bool,
    pub mipmaps: bool,
}

impl Sampling {
    pub const TEXELS: Self = Self { wrap: [Wrap::Clamp; 2], magnify_linearly: false, mipmaps: false };
}

pub struct Texture {
    gpu: Gpu,
    pub(super) name: glow::Texture,
    pub(super) format: Format,
    size: UVec2,
}

impl Texture {
    /// A texture to draw into, with undefined content.
    pub fn new(gpu: &Gpu, label: &str, format: Format, size: UVec2) -> Result<Self> {
        Self::create(gpu, label, format, size, None, Sampling::TEXELS)
    }

    pub fn with_texels<T: Pod>(
        gpu: &Gpu,
        label: &str,
        format: Format,
        size: UVec2,
        texels: &[T],
        sampling: Sampling,
    ) -> Result<Self> {
        Self::create(gpu, label, format, size, Some(bytemuck::cast_slice(texels)), sampling)
    }

    fn create(
        gpu: &Gpu,
        label: &str,
        format: Format,
        size: UVec2,
        texels: Option<&[u8]>,
        sampling: Sampling,
    ) -> Result<Self> {
        let limit = gpu.capabilities().max_texture_side;
        if size.max_element() > limit {
            let reason =
                format!("{label} would be {}x{}; this device's textures end at {limit} a side", size.x, size.y);
            return Err(Unsupported(reason).into());
        }
        let (gl, layout) = (gpu.gl(), format.layout());
        let expected = size.as_usizevec2().element_product() * layout.transfer_bytes;
        ensure!(texels.is_none_or(|texels| texels.len() == expected), "{label} needs {expected} bytes of texels");
        let magnify = if sampling.magnify_linearly { glow::LINEAR } else { glow::NEAREST };
        let minify = if sampling.mipmaps { glow::LINEAR_MIPMAP_LINEAR } else { magnify };
        // SAFETY: `texels` has the length that OpenGL reads with tightly packed rows.
        let texture = unsafe {
            let texture = Self { gpu: gpu.clone(), name: gl.create_texture().map_err(Error::msg)?, format, size };
            gl.bind_texture(glow::TEXTURE_2D, Some(texture.name));
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            let (Layout { internal, channels, channel_type, .. }, [width, height]) = (layout, size.as_ivec2().into());
            let texels = glow::PixelUnpackData::Slice(texels);
            gl.tex_image_2d(glow::TEXTURE_2D, 0, internal as i32, width, height, 0, channels, channel_type, texels);
            for (parameter, value) in [
                (glow::TEXTURE_MAG_FILTER, magnify),
                (glow::TEXTURE_MIN_FILTER, minify),
                (glow::TEXTURE_WRAP_S, sampling.wrap[0] as u32),
                (glow::TEXTURE_WRAP_T, sampling.wrap[1] as u32),
            ] {
                gl.tex_parameter_i32(glow::TEXTURE_2D, parameter, value as i32);
            }
            if sampling.mipmaps {
                gl.generate_mipmap(glow::TEXTURE_2D);
            }
            texture
        };
        gpu.label(glow::TEXTURE, texture.name.0, label);
        gpu.check(&format!("allocating {label}"))?;
        Ok(texture)
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn bytes(&self) -> u64 {
        self.size.as_u64vec2().element_product() * self.format.layout().stored_bytes
    }

    /// All texels, bottom row first. Waits for the work that writes them.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let layout = self.format.layout();
        ensure!(
            size_of::<T>() == layout.transfer_bytes,
            "a {:?} texel is {} bytes",
            self.format,
            layout.transfer_bytes
        );
        let mut texels = vec![T::zeroed(); self.size.as_usizevec2().element_product()];
        let gl = self.gpu.gl();
        // SAFETY: `texels` has the length that OpenGL writes with tightly packed rows.
        unsafe {
            gl.bind_texture(glow::TEXTURE_2D, Some(self.name));
            gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            let into = glow::PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut texels)));
            gl.get_tex_image(glow::TEXTURE_2D, 0, layout.channels, layout.channel_type, into);
        }
        self.gpu.check("reading a texture back")?;
        Ok(texels)
    }

    /// An 8-bit texture as an opaque image, top row first.
    pub fn read_image(&self) -> Result<image::RgbImage> {
        let texels = self.read::<[u8; 4]>()?;
        let UVec2 { x: width, y: height } = self.size;
        Ok(image::RgbImage::from_fn(width, height, |x, y| {
            let [red, green, blue, _] = texels[((height - 1 - y) * width + x) as usize];
            image::Rgb([red, green, blue])
        }))
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: this is the name's only owner.
        unsafe { self.gpu.gl().delete_texture(self.name) }
    }
}
