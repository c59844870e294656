//! What a view of a scene asks of the shaders. It pays for nothing else.

use anyhow::{Result, ensure};
use strum::VariantArray;

use super::record::Field;
use crate::description::Condition;
use crate::gpu::{Defines, ShaderFiles};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    /// Some transparent surface overlaps another in one plane, where depth cannot order them.
    pub(super) has_order: bool,
    pub(super) samples: u32,
    /// Transparent colours go beyond white, or exposure would show their 8 bits.
    pub(super) is_bright: bool,
    /// Some transparent surface adds or multiplies.
    pub(super) has_modes: bool,
    pub(super) has_glow: bool,
    pub(super) has_lights: bool,
    /// Points or lines.
    pub(super) has_strokes: bool,
    pub(super) has_tone: bool,
    pub(super) is_clear: bool,
    /// How many textures of colour, of opacity and of emission the transparent surfaces have.
    pub(super) maps: [u32; 3],
}

impl Default for Layout {
    fn default() -> Self {
        let [has_order, is_bright, has_modes, has_glow, has_lights, has_strokes, has_tone, is_clear] = [false; 8];
        Self {
            has_order,
            samples: 1,
            is_bright,
            has_modes,
            has_glow,
            has_lights,
            has_strokes,
            has_tone,
            is_clear,
            maps: [0; 3],
        }
    }
}

impl Layout {
    pub(super) fn bits(self, field: Field) -> u32 {
        let (bits, is_used) = match field {
            Field::Nearness => (28, true),
            Field::Order => (32, self.has_order),
            Field::Alpha => (12, true),
            Field::Colour => (24, !self.is_bright),
            Field::HalfRed | Field::HalfGreen | Field::HalfBlue => (15, self.is_bright),
            Field::Blending => (2, self.has_modes),
            Field::Coverage => (self.samples, self.samples > 1),
        };
        bits * u32::from(is_used)
    }

    pub(super) fn start(self, field: Field) -> u32 {
        Field::VARIANTS.iter().take_while(|&&before| before != field).map(|&before| self.bits(before)).sum()
    }

    /// Of a record: two to four.
    pub(super) fn words(self) -> u32 {
        Field::VARIANTS.iter().map(|&field| self.bits(field)).sum::<u32>().div_ceil(32)
    }

    pub fn bytes(self) -> u64 {
        4 * u64::from(self.words())
    }

    pub(super) fn has(self, condition: Condition) -> bool {
        match condition {
            Condition::Msaa => self.samples > 1,
            Condition::Blend => self.has_modes,
            Condition::Background => self.is_clear,
        }
    }

    /// A folder from before there were conditions would pass them over.
    pub(super) fn check_shaders(self, files: &ShaderFiles) -> Result<()> {
        let (surface, plain) =
            (files.read("oit/surface.glsl")?, Self { has_order: self.has_order, maps: self.maps, ..Self::default() });
        ensure!(
            self == plain || surface.text.contains("PIXEL_SAMPLES"),
            "{} is from an earlier release, and draws only plain triangles at one sample. Write a new folder with `vitro shaders`, \
             and carry your edits over",
            surface.path.display()
        );
        Ok(())
    }

    pub(super) fn defines(self) -> Defines {
        let with_field = |defines: Defines, &field: &Field| {
            defines.with(&format!("{field}_AT"), self.start(field)).with(&format!("{field}_BITS"), self.bits(field))
        };
        let defines = Field::VARIANTS.iter().fold(Defines::default().with("RECORD_WORDS", self.words()), with_field);
        defines
            .with("PIXEL_SAMPLES", self.samples)
            .flag("BRIGHT_LIGHT", self.is_bright)
            .flag("VITRO_GLOW", self.has_glow)
            .flag("VITRO_LIGHTS", self.has_lights)
            .flag("VITRO_STROKES", self.has_strokes)
            .flag("VITRO_TONE", self.has_tone)
            .flag("VITRO_CLEAR", self.is_clear)
            .unlabelled()
    }
}
