//! Blending in the order of the triangles' centres.

use glam::{DVec3, Vec3, Vec4};

use super::{Compositing, Fragment, Pixel};
use crate::oit::sorted::sort_key;

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3, centres: &[Vec3], depth_plane: Vec4) -> Pixel {
    let key = |fragment: &Fragment| sort_key(centres[fragment.triangle as usize], depth_plane);
    let mut farthest_first = fragments.to_vec();
    farthest_first.sort_by(|a, b| key(a).total_cmp(&key(b)));
    Compositing::DrawOrder.pixel(&farthest_first, opaque)
}
