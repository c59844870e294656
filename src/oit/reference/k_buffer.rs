//! The nearest fragments as stored, over the average of the rest.

use std::cmp::Reverse;

use glam::DVec3;

use super::{Fragment, Pixel, average_over, over};

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3, layers: usize) -> Pixel {
    let mut nearest_first = fragments.to_vec();
    nearest_first.sort_by_key(|fragment| Reverse(fragment.record));
    let tail_starts = nearest_first.get(layers).map_or(0, |fragment| fragment.record.words[0]);
    let (kept, tail) =
        nearest_first.split_at(nearest_first.partition_point(|fragment| fragment.record.words[0] > tail_starts));
    let behind = average_over(opaque, tail.iter().map(|fragment| (fragment.light(), 1.0)));
    Pixel::within(kept.iter().rev().map(|fragment| fragment.record.colour()).fold(behind, over), 0.0)
}
