//! Weighted blended transparency.

use glam::DVec3;

use super::{DepthRange, Fragment, Pixel, Precision, alphas};

pub(super) fn pixel(
    fragments: &[Fragment],
    opaque: DVec3,
    equation: &str,
    range: DepthRange,
    precision: Precision,
) -> Pixel {
    let weigh = |fragment: &Fragment| {
        let (share, alpha) = (range.share(fragment.depth), fragment.light().w);
        let z = 0.1 + 499.9 * share;
        let by_depth = match equation {
            "eq7" => 10.0 / (1e-5 + (z / 5.0).powi(2) + (z / 200.0).powi(6)),
            "eq8" => 10.0 / (1e-5 + (z / 10.0).powi(3) + (z / 200.0).powi(6)),
            "eq9" => 0.03 / (1e-5 + (z / 200.0).powi(4)),
            "eq10" => 3e3 * (1.0 - range.window_depth(fragment.depth)).powi(3),
            _ => return 1.0,
        };
        alpha * by_depth.clamp(1e-2, 3e3)
    };
    let weighted = fragments.iter().map(|fragment| (fragment.light(), weigh(fragment)));
    precision.average_over(opaque, weighted, precision.transmittance(alphas(fragments), true))
}
