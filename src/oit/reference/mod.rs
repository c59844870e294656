//! One pixel on the CPU, in double precision: what the shaders are checked against. A twin has its technique's name.

mod average;
mod k_buffer;
mod mlab;
mod moments;
pub mod peeling;
pub mod sorted;
pub mod stochastic;
mod tested;
mod tone;
mod unsorted;
mod wavelet;
mod weighted;

use anyhow::Result;
use glam::{DVec3, DVec4};

pub(super) use self::average::Precision;
pub(super) use self::tone::toned;
use super::depth_range::DepthRange;
use super::probe::{Fragment, blended};
use super::record::{ALPHA_STEPS, Field, srgb_from_linear};
use crate::description::{Params, typed};

type Blending = dyn Fn(&[Fragment], DVec3) -> Pixel;

pub(super) struct Twin {
    /// Takes a sample's fragments in the order of drawing, and the light behind them.
    pub pixel: Box<Blending>,
    /// Roughly how many times longer a fragment takes here than in a sort.
    pub cost: u64,
    /// For a technique that sorts records: how many of a pixel's it keeps. It then takes those, nearest first.
    pub sorts_nearest: Option<usize>,
    /// Then its fragments may be others than the probed ones at edges, and their depths differ in the last bits.
    pub has_own_rasteriser: bool,
}

pub(super) struct Pixel {
    pub light: DVec3,
    /// How far the GPU's own rounding may take `light` from this.
    pub slack: f64,
}

impl Pixel {
    /// No picture matches this.
    const IMPOSSIBLE: Self = Self { light: DVec3::NEG_ONE, slack: 0.0 };

    fn within(light: DVec3, slack: f64) -> Self {
        Self { light, slack }
    }
}

impl Twin {
    pub fn of(pixel: impl Fn(&[Fragment], DVec3) -> Pixel + 'static) -> Self {
        Self { pixel: Box::new(pixel), cost: 1, sorts_nearest: None, has_own_rasteriser: false }
    }

    /// Exact, as stored, perhaps of only the nearest so many.
    pub fn exact(nearest: Option<u32>) -> Self {
        let pixel = |fragments: &[Fragment], opaque| {
            Pixel::within(
                fragments.iter().rfold(opaque, |under, own| blended(under, own.record.colour(), own.record)),
                0.0,
            )
        };
        Self { sorts_nearest: Some(nearest.map_or(usize::MAX, |nearest| nearest as usize)), ..Self::of(pixel) }
    }

    /// The GPU found the range, so a fragment outside it is a fault too.
    fn within(self, range: DepthRange) -> Self {
        let Self { pixel, cost, .. } = self;
        let checked = move |fragments: &[Fragment], opaque| match fragments.iter().all(|own| range.holds(own.depth)) {
            true => pixel(fragments, opaque),
            false => Pixel::IMPOSSIBLE,
        };
        Self { cost, ..Self::of(checked) }
    }

    /// For a built-in technique that is a file. `read` gives one of its textures as the last frame left it.
    pub fn named(
        name: &str,
        settings: &Params,
        range: DepthRange,
        read: impl Fn(&str) -> Result<Vec<[f32; 4]>>,
    ) -> Result<Option<Self>> {
        #[derive(serde::Deserialize)]
        struct Choices {
            layers: Option<usize>,
            moments: Option<usize>,
            rank: Option<u32>,
            weight: Option<String>,
            precision: Option<Precision>,
        }
        // A user's file may have other values under these names.
        let Ok(Choices { layers, moments, rank, weight, precision }) = typed(settings) else { return Ok(None) };
        let (layers, count, equation) = (layers.unwrap_or(0), moments.unwrap_or(0), weight.unwrap_or_default());
        let precision = precision.unwrap_or(Precision::Single);
        Ok(Some(match name {
            "alpha-to-coverage" => Self::of(tested::alpha_to_coverage),
            "hashed" => Self::of(tested::hashed),
            "k-buffer" => Self::of(move |own, opaque| k_buffer::pixel(own, opaque, layers, precision)),
            "mlab" => Self::of(move |own, opaque| mlab::pixel(own, opaque, layers)),
            "moments" => {
                let textures = (0..=count).step_by(4).map(|power| read(&format!("powers_{power}")));
                let stored = textures.collect::<Result<Vec<_>>>()?;
                let pixel = move |own: &_, opaque| moments::pixel(own, opaque, (count, precision), range, &stored);
                Self { cost: 40, ..Self::of(pixel) }.within(range)
            }
            "unsorted" => Self::of(unsorted::pixel),
            "wavelet" => {
                Self { cost: 4, ..Self::of(move |own, opaque| wavelet::pixel(own, opaque, rank.unwrap_or(0), range)) }
                    .within(range)
            }
            "weighted" => {
                Self::of(move |own, opaque| weighted::pixel(own, opaque, &equation, range, precision)).within(range)
            }
            _ => return Ok(None),
        }))
    }
}

/// Whether the records stand for these fragments: in the order of their depths, and where they say so of their drawing,
/// with their colours rounded.
pub(super) fn records_are_faithful(fragments: &[Fragment]) -> bool {
    let mut sorted: Vec<&Fragment> = fragments.iter().collect();
    sorted.sort_unstable_by_key(|fragment| fragment.record);
    let is_ordered = |pair: &[&Fragment]| {
        let (behind, ahead) = (pair[0], pair[1]);
        match behind.record.field(Field::Nearness) == ahead.record.field(Field::Nearness) {
            true => {
                behind.depth == ahead.depth && (!ahead.record.layout.has_order || behind.triangle <= ahead.triangle)
            }
            false => behind.depth > ahead.depth,
        }
    };
    let is_rounded = |fragment: &Fragment| {
        let (exact, stored) = (fragment.light(), fragment.record.colour());
        let is_close = |channel: usize| match fragment.record.layout.is_bright {
            // A driver may round towards zero, and take what is below the normal halves for zero.
            true => (exact[channel] - stored[channel]).abs() < exact[channel] / 1000.0 + 6.2e-5,
            false => (srgb_from_linear(exact[channel]) - srgb_from_linear(stored[channel])).abs() < 0.6,
        };
        (0..3).all(is_close) && (stored.w - exact.w).abs() * f64::from(ALPHA_STEPS) < 0.6
    };
    sorted.windows(2).all(is_ordered) && fragments.iter().all(is_rounded)
}

pub(super) fn over(under: DVec3, colour: DVec4) -> DVec3 {
    under.lerp(colour.truncate(), colour.w)
}

fn layer_over(under: DVec3, premultiplied: DVec4) -> DVec3 {
    premultiplied.truncate() + under * (1.0 - premultiplied.w)
}

/// At least white.
fn brightest(fragments: &[Fragment]) -> f64 {
    fragments.iter().map(|fragment| fragment.light().truncate().max_element()).fold(1.0, f64::max)
}

fn alphas(fragments: &[Fragment]) -> impl Iterator<Item = f64> {
    fragments.iter().map(|fragment| fragment.light().w)
}

/// Each word weighted by its rank, as in `oit/layers.glsl`.
pub(super) fn order_hash(nearest_first: impl Iterator<Item = u32>) -> u32 {
    nearest_first.zip((1u32..).step_by(2)).fold(0, |hash, (word, weight)| hash.wrapping_add(word.wrapping_mul(weight)))
}
