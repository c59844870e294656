//! Blending in the order of the triangles' centres.

use glam::{DVec3, Vec3, Vec4};

use super::{Fragment, Pixel, unsorted};

/// Farther triangles have lesser keys. The technique sorts by this too, on the CPU.
pub fn sort_key(centre: Vec3, depth_plane: Vec4) -> f32 {
    -depth_plane.dot(centre.extend(1.0))
}

pub fn pixel(fragments: &[Fragment], opaque: DVec3, centres: &[Vec3], depth_plane: Vec4) -> Pixel {
    let key = |fragment: &Fragment| sort_key(centres[fragment.triangle as usize], depth_plane);
    let mut farthest_first = fragments.to_vec();
    farthest_first.sort_by(|a, b| key(a).total_cmp(&key(b)));
    unsorted::pixel(&farthest_first, opaque)
}
