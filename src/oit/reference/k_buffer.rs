//! The nearest fragments as stored, over the average of the rest.

use std::cmp::Reverse;

use glam::DVec3;

use super::{Fragment, Pixel, Precision, alphas, over};

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3, layers: usize, precision: Precision) -> Pixel {
    let mut nearest_first = fragments.to_vec();
    nearest_first.sort_by_key(|fragment| Reverse(fragment.record));
    let tail_starts = nearest_first.get(layers).map_or(0, |fragment| fragment.record.words[0]);
    let is_kept = |fragment: &Fragment| fragment.record.words[0] > tail_starts;
    let tail = Vec::from_iter(fragments.iter().copied().filter(|fragment| !is_kept(fragment)));
    let weighted = tail.iter().map(|fragment| (fragment.light(), 1.0));
    let behind = precision.average_over(opaque, weighted, precision.transmittance(alphas(&tail), true));
    let kept = nearest_first.iter().rev().filter(|own| is_kept(own)).map(|fragment| fragment.record.colour());
    kept.fold(behind, |under, colour| Pixel::within(over(under.light, colour), under.slack * (1.0 - colour.w)))
}
