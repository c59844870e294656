//! What a technique with a rasteriser of its own is allowed: a few pixels that differ, all of them at edges.

use glam::{UVec2, Vec2};

use super::Verified;
use super::pixels::Mismatch;
use crate::oit::surfaces::Surfaces;
use crate::oit::view::View;

/// One pixel in so many may differ.
const RARITY: usize = 1000;
/// And this many in any picture, however small.
const FEW: usize = 8;

impl Verified {
    pub(super) fn beyond_edges(
        &self,
        mismatch: &Mismatch,
        audit: &[[u32; 4]],
        surfaces: &Surfaces,
        view: &View,
    ) -> Option<String> {
        let counts = &self.counts.per_pixel;
        let miscounted = Vec::from_iter((0..counts.len()).filter(|&pixel| audit[pixel][0] != counts[pixel]));
        if miscounted.len() > FEW.max(counts.len() / RARITY) {
            return Some(format!("{} pixels are miscounted; {}", miscounted.len(), self.miscount(audit, None)?));
        } else if mismatch.pixels.len() > FEW.max(self.checked_pixels / RARITY) {
            return mismatch.fault(self.checked_pixels);
        }
        let place = |&pixel: &usize| UVec2::new(pixel as u32 % view.size.x, pixel as u32 / view.size.x);
        let differing = Vec::from_iter(miscounted.iter().chain(&mismatch.pixels).map(place));
        let rays = surfaces.cast_rays(view, &[Vec2::splat(0.5)], Some(differing));
        let position = self.position(rays.iter().find(|ray| !ray.is_at_edge())?.pixel);
        Some(format!("pixel {position:?} differs from the CPU's, and is at no edge"))
    }
}
