//! One pixel on the CPU, in double precision: what the shaders are checked against. A twin has its technique's name.

mod average;
mod k_buffer;
mod mlab;
mod moments;
pub mod peeling;
pub mod sorted;
pub mod stochastic;
mod unsorted;
mod weighted;

use std::cmp::Reverse;

use anyhow::Result;
use glam::{DVec3, DVec4};

pub(super) use self::average::Precision;
use super::depth_range::DepthRange;
use super::probe::Fragment;
use super::record::{ALPHA_STEPS, Field, Record, srgb_from_linear};
use crate::description::{Params, typed};

type Blending = dyn Fn(&[Fragment], DVec3) -> Pixel;

pub(super) struct Twin {
    /// Takes a pixel's fragments in the order of drawing, and the light behind them.
    pub pixel: Box<Blending>,
    /// Roughly how many times longer a fragment takes here than in a sort.
    pub cost: u64,
}

pub(super) struct Pixel {
    pub light: DVec3,
    /// How far the GPU's own rounding may take `light` from this.
    pub slack: f64,
    /// Of the records' places in the order blended, for a technique that sorts them.
    pub order_hash: Option<u32>,
}

impl Pixel {
    /// No picture matches this.
    const IMPOSSIBLE: Self = Self { light: DVec3::NEG_ONE, slack: 0.0, order_hash: None };

    fn within(light: DVec3, slack: f64) -> Self {
        Self { light, slack, order_hash: None }
    }
}

impl Twin {
    pub fn of(pixel: impl Fn(&[Fragment], DVec3) -> Pixel + 'static) -> Self {
        Self { pixel: Box::new(pixel), cost: 1 }
    }

    /// Exact, as stored, perhaps of only the nearest so many.
    pub fn exact(nearest: Option<u32>) -> Self {
        Self::of(move |fragments, opaque| {
            let mut records = Vec::from_iter(fragments.iter().map(|fragment| fragment.record));
            records.sort_unstable_by_key(|&record| Reverse(record));
            records.truncate(nearest.map_or(usize::MAX, |nearest| nearest as usize));
            let light = records.iter().rev().map(|record| record.colour()).fold(opaque, over);
            Pixel { light, slack: 0.0, order_hash: Some(order_hash(records.into_iter().map(Record::place))) }
        })
    }

    /// The GPU found the range, so a fragment outside it is a fault too.
    fn within(self, range: DepthRange) -> Self {
        let Self { pixel, cost } = self;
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
            weight: Option<String>,
            precision: Option<Precision>,
        }
        // A user's file may have other values under these names.
        let Ok(Choices { layers, moments, weight, precision }) = typed(settings) else { return Ok(None) };
        let (layers, count, equation) = (layers.unwrap_or(0), moments.unwrap_or(0), weight.unwrap_or_default());
        let precision = precision.unwrap_or(Precision::Single);
        Ok(Some(match name {
            "k-buffer" => Self::of(move |own, opaque| k_buffer::pixel(own, opaque, layers, precision)),
            "mlab" => Self::of(move |own, opaque| mlab::pixel(own, opaque, layers)),
            "moments" => {
                let textures = (0..=count).step_by(4).map(|power| read(&format!("powers_{power}")));
                let stored = textures.collect::<Result<Vec<_>>>()?;
                let pixel = move |own: &_, opaque| moments::pixel(own, opaque, (count, precision), range, &stored);
                Self { cost: 40, ..Self::of(pixel) }.within(range)
            }
            "unsorted" => Self::of(unsorted::pixel),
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
        let levels = fragment.light().truncate().to_array().map(srgb_from_linear);
        levels.into_iter().zip(fragment.record.levels()).all(|(exact, stored)| (exact - f64::from(stored)).abs() < 0.6)
            && (f64::from(fragment.record.field(Field::Alpha)) - fragment.light().w * f64::from(ALPHA_STEPS)).abs()
                < 0.6
    };
    sorted.windows(2).all(is_ordered) && fragments.iter().all(is_rounded)
}

pub(super) fn over(under: DVec3, colour: DVec4) -> DVec3 {
    under.lerp(colour.truncate(), colour.w)
}

fn layer_over(under: DVec3, premultiplied: DVec4) -> DVec3 {
    premultiplied.truncate() + under * (1.0 - premultiplied.w)
}

fn alphas(fragments: &[Fragment]) -> impl Iterator<Item = f64> {
    fragments.iter().map(|fragment| fragment.light().w)
}

/// Each word weighted by its rank, as in `oit/layers.glsl`.
pub(super) fn order_hash(nearest_first: impl Iterator<Item = u32>) -> u32 {
    nearest_first.zip((1u32..).step_by(2)).fold(0, |hash, (word, weight)| hash.wrapping_add(word.wrapping_mul(weight)))
}
