//! How a texture is filtered and wrapped, by itself or by a sampler object.

use anyhow::{Error, Result};
use glow::HasContext;

use super::Gpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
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

    pub fn parameters(self) -> [(u32, i32); 5] {
        let magnify = if self.magnify_linearly { glow::LINEAR } else { glow::NEAREST };
        [
            (glow::TEXTURE_MAG_FILTER, magnify as i32),
            (glow::TEXTURE_MIN_FILTER, if self.mipmaps { glow::LINEAR_MIPMAP_LINEAR } else { magnify } as i32),
            (glow::TEXTURE_WRAP_S, self.wrap[0] as i32),
            (glow::TEXTURE_WRAP_T, self.wrap[1] as i32),
            (glow::TEXTURE_WRAP_R, self.wrap[1] as i32),
        ]
    }
}

pub struct Sampler {
    gpu: Gpu,
    pub(super) name: glow::Sampler,
    pub sampling: Sampling,
}

impl Sampler {
    /// One that `compares` gives 1 where the reference is no further than the depth. Needs OpenGL 3.3.
    pub fn new(gpu: &Gpu, sampling: Sampling, compares: bool) -> Result<Self> {
        let mode = compares.then_some((glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE as i32));
        // SAFETY: no client memory is involved.
        unsafe {
            let name = gpu.gl().create_sampler().map_err(Error::msg)?;
            for (parameter, value) in sampling.parameters().into_iter().chain(mode) {
                gpu.gl().sampler_parameter_i32(name, parameter, value);
            }
            Ok(Self { gpu: gpu.clone(), name, sampling })
        }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: this is the name's only owner.
        unsafe { self.gpu.gl().delete_sampler(self.name) }
    }
}
