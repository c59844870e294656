//! One pixel on the CPU, in double precision: what the shaders are checked against. A twin has its technique's name.

mod k_buffer;
mod mlab;
mod moments;
pub mod peeling;
pub mod sorted;
pub mod stochastic;
mod unsorted;
mod weighted;

use std::cmp::Reverse;

use glam::{DVec3, DVec4};

use super::depth_range::DepthRange;
use super::probe::Fragment;
use super::record::{ALPHA_STEPS, Field, Record, srgb_from_linear};
use crate::description::Params;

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

    /// For a built-in technique that is a file.
    pub fn named(name: &str, settings: &Params, range: DepthRange) -> Option<Self> {
        let count = |axis: &str| Some(settings.get(axis)?.as_u64()? as usize);
        Some(match (name, count("layers"), count("moments")) {
            ("k-buffer", Some(layers), _) => Self::of(move |own, opaque| k_buffer::pixel(own, opaque, layers)),
            ("mlab", Some(layers), _) => Self::of(move |own, opaque| mlab::pixel(own, opaque, layers)),
            ("moments", _, Some(count)) => {
                Self { cost: 40, ..Self::of(move |own, opaque| moments::pixel(own, opaque, count, range)) }
            }
            ("unsorted", ..) => Self::of(unsorted::pixel),
            ("weighted", ..) => {
                let equation = settings.get("weight")?.as_str()?.to_owned();
                Self::of(move |own, opaque| weighted::pixel(own, opaque, &equation, range))
            }
            _ => return None,
        })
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
