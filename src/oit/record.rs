//! The record of a stored fragment. This is the one place that says which fields it has: shaders and kernels get them as
//! defines, and sorts and gathers know only how many words there are.

use glam::{DVec3, DVec4};
use strum::VariantArray;

use crate::gpu::Defines;

/// 16 x 255, so that 8-bit alpha is stored exactly.
pub(super) const ALPHA_STEPS: u32 = 4080;

/// From the top of the record. A record is its own sort key, so this is also what decides an order, and greater is nearer.
#[derive(Clone, Copy, PartialEq, strum::Display, VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
pub(super) enum Field {
    Nearness,
    /// Of drawing, from 1.
    Order,
    Alpha,
    /// sRGB, with red lowest.
    Colour,
}

/// The fields that a view of a scene uses. It pays for no other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    /// Some transparent surface overlaps another in one plane, where depth cannot order them.
    pub(super) has_order: bool,
}

impl Layout {
    fn bits(self, field: Field) -> u32 {
        match field {
            Field::Nearness => 28,
            Field::Order => 32 * u32::from(self.has_order),
            Field::Alpha => 12,
            Field::Colour => 24,
        }
    }

    fn start(self, field: Field) -> u32 {
        Field::VARIANTS.iter().take_while(|&&before| before != field).map(|&before| self.bits(before)).sum()
    }

    /// Two to four.
    pub(super) fn words(self) -> u32 {
        Field::VARIANTS.iter().map(|&field| self.bits(field)).sum::<u32>().div_ceil(32)
    }

    pub fn bytes(self) -> u64 {
        4 * u64::from(self.words())
    }

    /// What `oit/record.glsl` needs.
    pub(super) fn defines(self) -> Defines {
        let with_field = |defines: Defines, &field: &Field| {
            defines.with(&format!("{field}_AT"), self.start(field)).with(&format!("{field}_BITS"), self.bits(field))
        };
        Field::VARIANTS.iter().fold(Defines::default().with("RECORD_WORDS", self.words()), with_field).unlabelled()
    }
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

    pub fn levels(self) -> [u8; 3] {
        let [red, green, blue, _] = self.field(Field::Colour).to_le_bytes();
        [red, green, blue]
    }

    /// Linear light, with straight alpha.
    pub fn colour(self) -> DVec4 {
        DVec3::from(self.levels().map(linear_from_srgb))
            .extend(f64::from(self.field(Field::Alpha)) / f64::from(ALPHA_STEPS))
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
