//! Depth peeling, from the front or from both ends.

use glam::{DVec3, DVec4};

use super::{Fragment, Pixel, layer_over};

pub fn pixel(fragments: &[Fragment], opaque: DVec3, dual: bool, limit: Option<usize>) -> Pixel {
    let mut farthest_first = fragments.to_vec();
    farthest_first.sort_by(|a, b| a.window_depth.total_cmp(&b.window_depth));
    // At one depth, the depth test keeps the last drawn, and blending by the maximum the most of each channel.
    let merge = |earlier: DVec4, later: DVec4| if dual { earlier.max(later) } else { later };
    let layer = |equals: &[Fragment]| equals.iter().map(Fragment::premultiplied).fold(DVec4::ZERO, merge);
    let mut layers: Vec<DVec4> = farthest_first.chunk_by(|a, b| a.window_depth == b.window_depth).map(layer).collect();
    if let Some(limit) = limit {
        let left_out = if dual { limit } else { 0 }..layers.len().saturating_sub(limit);
        if !left_out.is_empty() {
            layers.drain(left_out);
        }
    }
    // A layer is rounded to half floats, and that error fades as nearer ones cover it.
    let (light, slack) = layers.into_iter().fold((opaque, 0.0), |(under, slack), layer| {
        let rounding = (layer.truncate().max_element() + layer.w * under.max_element()) / 1024.0;
        (layer_over(under, layer), slack * (1.0 - layer.w) + rounding)
    });
    Pixel::within(light, slack)
}
