//! Hashed alpha testing and alpha to coverage: a sample shows the nearest fragment that passes a test.

use glam::{DVec3, Vec4};

use super::stochastic::mixed;
use super::{Fragment, Pixel};

/// Two shaders may round an alpha to different sides of a threshold.
const ALPHA_ROUNDING: f64 = 1e-5;
/// The same for a threshold that comes from derivatives, and for a position as a share of its size.
const THRESHOLD_ROUNDING: f64 = 4e-3;
const POSITION_ROUNDING: f64 = 1e-6;
const BAYER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

/// `passes` gives `None` where rounding decides. The pixel then lies between both outcomes.
fn nearest_that(passes: impl Fn(&Fragment) -> Option<bool>, fragments: &[Fragment], opaque: DVec3) -> Pixel {
    let mut nearest_first = Vec::from_iter(fragments.iter().rev());
    nearest_first.sort_by(|a, b| b.window_depth.total_cmp(&a.window_depth));
    let (mut possible, mut hidden_below) = (Vec::new(), None);
    for own in nearest_first {
        if hidden_below.is_some_and(|depth| own.window_depth <= depth) {
            break;
        }
        let outcome = passes(own);
        possible.extend((outcome != Some(false)).then(|| own.light().truncate()));
        // Only with one sample is its depth the rasteriser's own.
        let blur = if own.record.layout.samples > 1 { 1e-5 * own.window_depth } else { 0.0 };
        hidden_below = hidden_below.or((outcome == Some(true)).then_some(own.window_depth - blur));
    }
    possible.extend(hidden_below.is_none().then_some(opaque));
    let [least, most] = [DVec3::min, DVec3::max].map(|pick| possible.iter().copied().reduce(pick).unwrap_or(opaque));
    Pixel::within(least.midpoint(most), (most - least).max_element() / 2.0 + most.max_element() / 1024.0)
}

fn is_above(alpha: f64, threshold: f64, rounding: f64) -> Option<bool> {
    ((alpha - threshold).abs() > rounding).then_some(alpha > threshold)
}

pub(super) fn alpha_to_coverage(fragments: &[Fragment], opaque: DVec3) -> Pixel {
    let covers = |own: &Fragment| {
        let dither = (f64::from(BAYER[(own.position >> 16) as usize % 4][own.position as usize % 4]) + 0.5) / 16.0;
        let threshold = (own.sample as f64 + 1.0 - dither) / f64::from(own.record.layout.samples);
        is_above(own.light().w, threshold, ALPHA_ROUNDING)
    };
    nearest_that(covers, fragments, opaque)
}

pub(super) fn hashed(fragments: &[Fragment], opaque: DVec3) -> Pixel {
    nearest_that(|own| is_above(own.light().w, threshold_at(own.place)?, THRESHOLD_ROUNDING), fragments, opaque)
}

/// From a position and a pixel's span there. `None` on the border of a cell.
fn threshold_at(place: Vec4) -> Option<f64> {
    let (position, octave) = (place.truncate().as_dvec3(), -f64::from(place.w).max(1e-37).log2());
    let noise = |octave: f64| {
        let blur = position.abs().max_element() * POSITION_ROUNDING;
        let [low, high] = [-blur, blur].map(|nudge| ((position + nudge) * octave.exp2()).floor().as_ivec3().as_uvec3());
        let hash = mixed(low.x.wrapping_add(mixed(low.y.wrapping_add(mixed(low.z)))));
        (low == high).then(|| f64::from(hash >> 8) / 16_777_216.0)
    };
    let (below, share) = (octave.floor(), octave - octave.floor());
    let (x, least) = (noise(below)? * (1.0 - share) + noise(below + 1.0)? * share, share.min(1.0 - share).max(1e-6));
    Some(match x {
        _ if x < least => x * x / (2.0 * least * (1.0 - least)),
        _ if x < 1.0 - least => (x - least / 2.0) / (1.0 - least),
        _ => 1.0 - (1.0 - x).powi(2) / (2.0 * least * (1.0 - least)),
    })
}
