//! One pixel on the CPU, in double precision: what the shaders are checked against.

use glam::{DVec3, DVec4};

use super::probe::Fragment;

pub(super) const ALPHA_STEPS: u32 = 4080;

#[derive(Clone, Copy)]
pub(super) enum Compositing {
    /// Exact, as stored, perhaps of only the nearest so many.
    Sorted {
        nearest: Option<usize>,
    },
    DrawOrder,
}

pub(super) struct Pixel {
    pub light: DVec3,
    /// How far the GPU's own rounding may take `light` from this.
    pub slack: f64,
    /// The hashes of depths and of colours in the order blended, for a technique that sorts.
    pub order_hash: Option<[u32; 2]>,
}

impl Compositing {
    /// `fragments` come in the order of drawing.
    pub fn pixel(self, fragments: &[Fragment], opaque: DVec3) -> Pixel {
        match self {
            Self::Sorted { nearest } => {
                let mut keys: Vec<[u32; 2]> = fragments.iter().map(|fragment| fragment.key).collect();
                keys.sort_unstable_by(|a, b| b.cmp(a));
                keys.truncate(nearest.unwrap_or(usize::MAX));
                let light = keys.iter().rev().map(|&key| colour_of(key)).fold(opaque, over);
                let hashes =
                    [order_hash(keys.iter().map(|key| key[0] >> 4)), order_hash(keys.iter().map(|key| key[1]))];
                Pixel { light, slack: 0.0, order_hash: Some(hashes) }
            }
            Self::DrawOrder => {
                let colours = fragments.iter().map(|fragment| glam::Vec4::from(fragment.colour).as_dvec4());
                // Each blend is rounded to a half float, and that error fades as later layers cover it.
                let (light, slack) = colours.fold((opaque, 0.0), |(under, slack), colour| {
                    let light = over(under, colour);
                    (light, slack * (1.0 - colour.w) + light.max_element().max(under.max_element()) / 512.0)
                });
                Pixel { light, slack, order_hash: None }
            }
        }
    }
}

pub(super) fn over(under: DVec3, colour: DVec4) -> DVec3 {
    under.lerp(colour.truncate(), colour.w)
}

/// Each word weighted by its rank, as in `oit/layers.glsl`.
pub(super) fn order_hash(nearest_first: impl Iterator<Item = u32>) -> u32 {
    nearest_first.zip((1u32..).step_by(2)).fold(0, |hash, (word, weight)| hash.wrapping_add(word.wrapping_mul(weight)))
}

fn colour_of([high, low]: [u32; 2]) -> DVec4 {
    let [red, green, blue, alpha_low] = low.to_le_bytes();
    let alpha = f64::from((high & 15) << 8 | u32::from(alpha_low)) / f64::from(ALPHA_STEPS);
    DVec3::from([red, green, blue].map(linear_from_srgb)).extend(alpha)
}

pub(super) fn linear_from_srgb(level: u8) -> f64 {
    let level = f64::from(level) / 255.0;
    if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

/// From 0 to 255, not rounded.
pub(super) fn srgb_from_linear(light: f64) -> f64 {
    255.0 * if light <= 0.0031308 { light.max(0.0) * 12.92 } else { 1.055 * light.min(1.0).powf(1.0 / 2.4) - 0.055 }
}
