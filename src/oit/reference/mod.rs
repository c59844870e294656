//! One pixel on the CPU, in double precision: what the shaders are checked against.

mod k_buffer;
mod mlab;
mod moments;
mod peeling;
mod sorted;
mod stochastic;
mod weighted;

use std::rc::Rc;

use glam::{DVec3, DVec4, Vec3, Vec4};

use super::Weight;
use super::depth_range::DepthRange;
use super::probe::Fragment;

pub(super) const ALPHA_STEPS: u32 = 4080;

pub(super) enum Compositing {
    /// Exact, as stored, perhaps of only the nearest so many.
    Sorted {
        nearest: Option<usize>,
    },
    DrawOrder,
    ByTriangle {
        centres: Rc<[Vec3]>,
        depth_plane: Vec4,
    },
    Peeled {
        dual: bool,
        limit: Option<usize>,
    },
    KBuffer {
        layers: usize,
    },
    Mlab {
        layers: usize,
    },
    Weighted {
        weight: Weight,
        range: DepthRange,
    },
    Moments {
        count: usize,
        range: DepthRange,
    },
    Stochastic {
        samples: u32,
        frames: u32,
    },
}

pub(super) struct Pixel {
    pub light: DVec3,
    /// How far the GPU's own rounding may take `light` from this.
    pub slack: f64,
    /// The hashes of depths and of colours in the order blended, for a technique that sorts.
    pub order_hash: Option<[u32; 2]>,
}

impl Pixel {
    fn within(light: DVec3, slack: f64) -> Self {
        Self { light, slack, order_hash: None }
    }
}

impl Compositing {
    /// Roughly how many times longer a fragment takes here than in a sort.
    pub fn cost(&self) -> u64 {
        match *self {
            Self::Moments { .. } => 40,
            Self::Stochastic { samples, frames } => u64::from(samples) * u64::from(frames),
            _ => 1,
        }
    }

    /// `fragments` come in the order of drawing.
    pub fn pixel(&self, fragments: &[Fragment], opaque: DVec3) -> Pixel {
        match *self {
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
                let colours = fragments.iter().map(Fragment::light);
                // Each blend is rounded to a half float, and that error fades as later layers cover it.
                let (light, slack) = colours.fold((opaque, 0.0), |(under, slack), colour| {
                    let light = over(under, colour);
                    (light, slack * (1.0 - colour.w) + light.max_element().max(under.max_element()) / 512.0)
                });
                Pixel::within(light, slack)
            }
            Self::ByTriangle { ref centres, depth_plane } => sorted::pixel(fragments, opaque, centres, depth_plane),
            Self::Peeled { dual, limit } => peeling::pixel(fragments, opaque, dual, limit),
            Self::KBuffer { layers } => k_buffer::pixel(fragments, opaque, layers),
            Self::Mlab { layers } => mlab::pixel(fragments, opaque, layers),
            Self::Weighted { weight, range } => weighted::pixel(fragments, opaque, weight, range),
            Self::Moments { count, range } => moments::pixel(fragments, opaque, count, range),
            Self::Stochastic { samples, frames } => stochastic::pixel(fragments, opaque, samples, frames),
        }
    }
}

/// Whether the stored keys stand for these fragments: in the order of their depths, with their colours rounded.
pub(super) fn keys_are_faithful(fragments: &[Fragment]) -> bool {
    let mut by_key: Vec<&Fragment> = fragments.iter().collect();
    by_key.sort_unstable_by_key(|fragment| fragment.key);
    let is_ordered = |pair: &[&Fragment]| {
        let (behind, ahead) = (pair[0], pair[1]);
        if behind.key[0] >> 4 == ahead.key[0] >> 4 { behind.depth == ahead.depth } else { behind.depth > ahead.depth }
    };
    let is_rounded = |fragment: &Fragment| {
        let levels = fragment.light().truncate().to_array().map(srgb_from_linear);
        levels
            .into_iter()
            .zip(fragment.key[1].to_le_bytes())
            .all(|(exact, stored)| (exact - f64::from(stored)).abs() < 0.6)
            && (alpha_of(fragment.key) - fragment.light().w).abs() < 0.6 / f64::from(ALPHA_STEPS)
    };
    by_key.windows(2).all(is_ordered) && fragments.iter().all(is_rounded)
}

pub(super) fn over(under: DVec3, colour: DVec4) -> DVec3 {
    under.lerp(colour.truncate(), colour.w)
}

fn layer_over(under: DVec3, premultiplied: DVec4) -> DVec3 {
    premultiplied.truncate() + under * (1.0 - premultiplied.w)
}

/// The mean of some colours by alpha times weight, with their total alpha.
fn average_over(under: DVec3, weighted: impl Iterator<Item = (DVec4, f64)>) -> DVec3 {
    let (sum, transmittance) = weighted.fold((DVec4::ZERO, 1.0), |(sum, transmittance), (colour, weight)| {
        (sum + colour.with_w(1.0) * colour.w * weight, transmittance * (1.0 - colour.w))
    });
    if sum.w > 0.0 { (sum.truncate() / sum.w).lerp(under, transmittance) } else { under }
}

/// Each word weighted by its rank, as in `oit/layers.glsl`.
pub(super) fn order_hash(nearest_first: impl Iterator<Item = u32>) -> u32 {
    nearest_first.zip((1u32..).step_by(2)).fold(0, |hash, (word, weight)| hash.wrapping_add(word.wrapping_mul(weight)))
}

fn alpha_of([high, low]: [u32; 2]) -> f64 {
    f64::from((high & 15) << 8 | low >> 24) / f64::from(ALPHA_STEPS)
}

fn colour_of(key: [u32; 2]) -> DVec4 {
    let [red, green, blue, _] = key[1].to_le_bytes();
    DVec3::from([red, green, blue].map(linear_from_srgb)).extend(alpha_of(key))
}

pub(super) fn linear_from_srgb(level: u8) -> f64 {
    let level = f64::from(level) / 255.0;
    if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

/// From 0 to 255, not rounded.
pub(super) fn srgb_from_linear(light: f64) -> f64 {
    255.0 * if light <= 0.0031308 { light.max(0.0) * 12.92 } else { 1.055 * light.min(1.0).powf(1.0 / 2.4) - 0.055 }
}
