//! Blending in the order of the centres of triangles or of parts.

use glam::{DVec3, Vec3, Vec4};

use super::{Fragment, Pixel, unsorted};

/// Farther triangles have lesser keys. The technique sorts by this too, on the CPU.
pub fn sort_key(centre: Vec3, depth_plane: Vec4) -> f32 {
    -depth_plane.dot(centre.extend(1.0))
}

pub fn pixel(fragments: &[Fragment], opaque: DVec3, centre_of: impl Fn(u32) -> Vec3, depth_plane: Vec4) -> Pixel {
    let key = |fragment: &Fragment| sort_key(centre_of(fragment.triangle), depth_plane);
    let mut farthest_first = fragments.to_vec();
    farthest_first.sort_by(|a, b| key(a).total_cmp(&key(b)));
    unsorted::pixel(&farthest_first, opaque)
}
