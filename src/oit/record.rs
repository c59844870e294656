//! The record of a stored fragment. This is the one place that says which fields it has: shaders and kernels get them as
//! defines, and sorts and gathers know only how many words there are.

use glam::{DVec3, DVec4};
use strum::VariantArray;

use super::layout::Layout;
use crate::scene::BlendMode;

/// 16 x 255, so that 8-bit alpha is stored exactly.
pub(super) const ALPHA_STEPS: u32 = 4080;

/// From the top of the record. A record is its own sort key, so this is also what decides an order, and greater is nearer.
#[derive(Clone, Copy, PartialEq, strum::Display, VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Field {
    Nearness,
    /// Of drawing, from 1.
    Order,
    Alpha,
    /// sRGB, with red lowest.
    Colour,
    /// In its place, linear half floats without their signs.
    HalfRed,
    HalfGreen,
    HalfBlue,
    Blending,
    /// A bit for each sample in which it is seen.
    Coverage,
}

/// One as the CPU reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Record {
    /// Those past the layout's are zero.
    pub words: [u32; 4],
    pub layout: Layout,
}

impl Record {
    pub fn field(self, field: Field) -> u32 {
        let whole = self.words.into_iter().fold(0u128, |whole, word| whole << 32 | u128::from(word));
        (whole << self.layout.start(field)).unbounded_shr(128 - self.layout.bits(field)) as u32
    }

    /// Linear light, with straight alpha.
    pub fn colour(self) -> DVec4 {
        let [red, green, blue, _] = self.field(Field::Colour).to_le_bytes();
        let half = |field| match (self.field(field) >> 10, f64::from(self.field(field) & 1023) / 1024.0) {
            (0, fraction) => fraction * 2f64.powi(-14),
            (exponent, fraction) => (1.0 + fraction) * 2f64.powi(exponent as i32 - 15),
        };
        let light = match self.layout.is_bright {
            true => [Field::HalfRed, Field::HalfGreen, Field::HalfBlue].map(half),
            false => [red, green, blue].map(linear_from_srgb),
        };
        DVec3::from(light).extend(f64::from(self.field(Field::Alpha)) / f64::from(ALPHA_STEPS))
    }

    /// `None` for a number that is no mode's.
    pub fn blend(self) -> Option<BlendMode> {
        BlendMode::VARIANTS.get(self.field(Field::Blending) as usize).copied()
    }

    pub fn covers(self, sample: usize) -> bool {
        self.layout.samples == 1 || self.field(Field::Coverage) >> sample & 1 == 1
    }

    /// The first word of `digest_of`.
    pub fn place(self) -> u32 {
        self.field(Field::Nearness).wrapping_add(self.field(Field::Order).wrapping_mul(40_503))
    }
}

pub(super) fn linear_from_srgb(level: u8) -> f64 {
    let level = f64::from(level) / 255.0;
    if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

/// From 0 to 255, not rounded.
pub(super) fn srgb_from_linear(light: f64) -> f64 {
    255.0 * if light <= 0.0031308 { light.max(0.0) * 12.92 } else { 1.055 * light.min(1.0).powf(1.0 / 2.4) - 0.055 }
}
