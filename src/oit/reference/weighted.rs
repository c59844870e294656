//! Weighted blended transparency.

use glam::DVec3;

use super::{DepthRange, Fragment, Pixel, average_over};

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3, equation: &str, range: DepthRange) -> Pixel {
    let weigh = |fragment: &Fragment| {
        let (share, alpha) = (range.share(fragment.depth), fragment.light().w);
        let z = 0.1 + 499.9 * share;
        let by_depth = match equation {
            "eq7" => 10.0 / (1e-5 + (z / 5.0).powi(2) + (z / 200.0).powi(6)),
            "eq8" => 10.0 / (1e-5 + (z / 10.0).powi(3) + (z / 200.0).powi(6)),
            "eq9" => 0.03 / (1e-5 + (z / 200.0).powi(4)),
            "eq10" => 3e3 * (1.0 - share).powi(3),
            _ => return 1.0,
        };
        alpha * by_depth.clamp(1e-2, 3e3)
    };
    Pixel::within(average_over(opaque, fragments.iter().map(|fragment| (fragment.light(), weigh(fragment)))), 0.0)
}
