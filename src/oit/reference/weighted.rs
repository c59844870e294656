//! Weighted blended transparency.

use glam::DVec3;

use super::{DepthRange, Fragment, Pixel, average_over};
use crate::oit::Weight;

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3, weight: Weight, range: DepthRange) -> Pixel {
    let weigh = |fragment: &Fragment| {
        let (share, alpha) = (range.share(fragment.depth), fragment.light().w);
        let z = 0.1 + 499.9 * share;
        let by_depth = match weight {
            Weight::None => return 1.0,
            Weight::Eq7 => 10.0 / (1e-5 + (z / 5.0).powi(2) + (z / 200.0).powi(6)),
            Weight::Eq8 => 10.0 / (1e-5 + (z / 10.0).powi(3) + (z / 200.0).powi(6)),
            Weight::Eq9 => 0.03 / (1e-5 + (z / 200.0).powi(4)),
            Weight::Eq10 => 3e3 * (1.0 - share).powi(3),
        };
        alpha * by_depth.clamp(1e-2, 3e3)
    };
    Pixel::within(average_over(opaque, fragments.iter().map(|fragment| (fragment.light(), weigh(fragment)))), 0.0)
}
