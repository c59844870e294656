//! How texels are stored, and how they cross to and from the CPU.

use super::Need;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Rgba2,
    R8,
    Rg8,
    Rgba8,
    Srgba8,
    R16f,
    Rg16f,
    Rgba16f,
    R32f,
    Rg32f,
    Rgba32f,
    R32ui,
    Rg32ui,
    Rgba32ui,
    R32i,
    Rg32i,
    Rgba32i,
    Rgb8,
    R16,
    Rgba16,
    #[strum(serialize = "rgb10_a2")]
    Rgb10A2,
    #[strum(serialize = "r11f_g11f_b10f")]
    R11fG11fB10f,
    R8ui,
    Rgba8ui,
    R16ui,
    Rgba16ui,
    Rg16,
    #[strum(serialize = "r8_snorm")]
    R8Snorm,
    #[strum(serialize = "r16_snorm")]
    R16Snorm,
    #[strum(serialize = "rg8_snorm")]
    Rg8Snorm,
    #[strum(serialize = "rg16_snorm")]
    Rg16Snorm,
    #[strum(serialize = "rgba8_snorm")]
    Rgba8Snorm,
    #[strum(serialize = "rgba16_snorm")]
    Rgba16Snorm,
    R8i,
    R16i,
    Rg8i,
    Rg16i,
    Rgba8i,
    Rgba16i,
    Rg8ui,
    Rg16ui,
    #[strum(serialize = "rgb10_a2ui")]
    Rgb10A2ui,
    #[strum(serialize = "depth32f_stencil8")]
    Depth32fStencil8,
}

/// A texel in the CPU's memory. The driver converts where this differs from what is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub channels: u32,
    pub channel_type: u32,
    pub bytes: usize,
}

impl Transfer {
    pub const RGBA_FLOATS: Self = Self { channels: glow::RGBA, channel_type: glow::FLOAT, bytes: 16 };
    pub const RGBA_HALVES: Self = Self { channels: glow::RGBA, channel_type: glow::HALF_FLOAT, bytes: 8 };
    pub const DEPTH: Self = Self { channels: glow::DEPTH_COMPONENT, channel_type: glow::FLOAT, bytes: 4 };
    pub const BGRA_BYTES: Self = Self { channels: glow::BGRA, channel_type: glow::UNSIGNED_BYTE, bytes: 4 };

    /// For the transfer of a [`Format`]. Depth and stencil count as two floats.
    pub fn number(self) -> Number {
        match self.channel_type {
            glow::UNSIGNED_BYTE => Number::Byte,
            glow::INT => Number::Int,
            glow::UNSIGNED_INT => Number::Uint,
            _ => Number::Float,
        }
    }
}

/// One value in the CPU's memory.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Number {
    Float,
    Int,
    Uint,
    Double,
    /// Stands for 0 to 1.
    Byte,
}

impl Number {
    pub fn bytes(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Double => 8,
            _ => 4,
        }
    }
}

pub struct Layout {
    pub internal: u32,
    pub transfer: Transfer,
    /// As asked for. A driver may store more.
    pub stored_bytes: u64,
}

impl Format {
    pub fn layout(self) -> Layout {
        use glow::*;
        let (internal, channels, channel_type, bytes, stored_bytes) = match self {
            Self::Rgba2 => (RGBA2, RGBA, UNSIGNED_BYTE, 4, 1),
            Self::R8 => (R8, RED, UNSIGNED_BYTE, 1, 1),
            Self::Rg8 => (RG8, RG, UNSIGNED_BYTE, 2, 2),
            Self::Rgba8 => (RGBA8, RGBA, UNSIGNED_BYTE, 4, 4),
            Self::Srgba8 => (SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, 4, 4),
            Self::R16f => (R16F, RED, FLOAT, 4, 2),
            Self::Rg16f => (RG16F, RG, FLOAT, 8, 4),
            Self::Rgba16f => (RGBA16F, RGBA, FLOAT, 16, 8),
            Self::R32f => (R32F, RED, FLOAT, 4, 4),
            Self::Rg32f => (RG32F, RG, FLOAT, 8, 8),
            Self::Rgba32f => (RGBA32F, RGBA, FLOAT, 16, 16),
            Self::R32ui => (R32UI, RED_INTEGER, UNSIGNED_INT, 4, 4),
            Self::Rg32ui => (RG32UI, RG_INTEGER, UNSIGNED_INT, 8, 8),
            Self::Rgba32ui => (RGBA32UI, RGBA_INTEGER, UNSIGNED_INT, 16, 16),
            Self::R32i => (R32I, RED_INTEGER, INT, 4, 4),
            Self::Rg32i => (RG32I, RG_INTEGER, INT, 8, 8),
            Self::Rgba32i => (RGBA32I, RGBA_INTEGER, INT, 16, 16),
            Self::Rgb8 => (RGB8, RGB, UNSIGNED_BYTE, 3, 3),
            Self::R16 => (R16, RED, FLOAT, 4, 2),
            Self::Rgba16 => (RGBA16, RGBA, FLOAT, 16, 8),
            Self::Rgb10A2 => (RGB10_A2, RGBA, FLOAT, 16, 4),
            Self::R11fG11fB10f => (R11F_G11F_B10F, RGB, FLOAT, 12, 4),
            Self::R8ui => (R8UI, RED_INTEGER, UNSIGNED_INT, 4, 1),
            Self::Rgba8ui => (RGBA8UI, RGBA_INTEGER, UNSIGNED_INT, 16, 4),
            Self::R16ui => (R16UI, RED_INTEGER, UNSIGNED_INT, 4, 2),
            Self::Rgba16ui => (RGBA16UI, RGBA_INTEGER, UNSIGNED_INT, 16, 8),
            Self::Rg16 => (RG16, RG, FLOAT, 8, 4),
            Self::R8Snorm => (R8_SNORM, RED, FLOAT, 4, 1),
            Self::R16Snorm => (R16_SNORM, RED, FLOAT, 4, 2),
            Self::Rg8Snorm => (RG8_SNORM, RG, FLOAT, 8, 2),
            Self::Rg16Snorm => (RG16_SNORM, RG, FLOAT, 8, 4),
            Self::Rgba8Snorm => (RGBA8_SNORM, RGBA, FLOAT, 16, 4),
            Self::Rgba16Snorm => (RGBA16_SNORM, RGBA, FLOAT, 16, 8),
            Self::R8i => (R8I, RED_INTEGER, INT, 4, 1),
            Self::R16i => (R16I, RED_INTEGER, INT, 4, 2),
            Self::Rg8i => (RG8I, RG_INTEGER, INT, 8, 2),
            Self::Rg16i => (RG16I, RG_INTEGER, INT, 8, 4),
            Self::Rgba8i => (RGBA8I, RGBA_INTEGER, INT, 16, 4),
            Self::Rgba16i => (RGBA16I, RGBA_INTEGER, INT, 16, 8),
            Self::Rg8ui => (RG8UI, RG_INTEGER, UNSIGNED_INT, 8, 2),
            Self::Rg16ui => (RG16UI, RG_INTEGER, UNSIGNED_INT, 8, 4),
            Self::Rgb10A2ui => (RGB10_A2UI, RGBA_INTEGER, UNSIGNED_INT, 16, 4),
            Self::Depth32fStencil8 => (DEPTH32F_STENCIL8, DEPTH_STENCIL, FLOAT_32_UNSIGNED_INT_24_8_REV, 8, 8),
        };
        Layout { internal, transfer: Transfer { channels, channel_type, bytes }, stored_bytes }
    }

    /// The format's own channels, as bytes for fixed point and otherwise as 32-bit values.
    pub fn transfer(self) -> Transfer {
        self.layout().transfer
    }

    /// What a context older than OpenGL 3.0 must offer for it.
    pub(super) fn needs(self) -> impl Iterator<Item = Need> {
        let Transfer { channels, channel_type, .. } = self.transfer();
        let needs = [
            (channel_type == glow::FLOAT, Need::FloatTextures),
            (matches!(channels, glow::RED | glow::RG), Need::RedGreenTextures),
            (matches!(channel_type, glow::INT | glow::UNSIGNED_INT), Need::IntegerTextures),
        ];
        needs.into_iter().filter_map(|(applies, need)| applies.then_some(need))
    }
}
