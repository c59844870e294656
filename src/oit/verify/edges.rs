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
        let off_colour = mismatch.pixels.keys().filter(|&&pixel| !self.is_at_contrast(pixel, mismatch));
        let differing = Vec::from_iter(miscounted.iter().chain(off_colour).map(|&pixel| self.place(pixel)));
        let rays = surfaces.cast_rays(view, &[Vec2::splat(0.5)], Some(differing));
        let position = self.position(rays.iter().find(|ray| !ray.is_at_edge())?.pixel);
        Some(format!("pixel {position:?} differs from the CPU's, and is at no edge"))
    }

    /// Edges that no ray knows of: where surfaces cross, texels meet, or the shading jumps. There a pixel may be as far off as
    /// one beside it is.
    fn is_at_contrast(&self, pixel: usize, mismatch: &Mismatch) -> bool {
        let (place, size, expected) = (self.place(pixel), self.counts.size, mismatch.pixels[&pixel]);
        let steps =
            |at: usize| self.drawn.texels[at].into_iter().zip(expected).fold(0, |most, (a, b)| a.abs_diff(b).max(most));
        let [columns, rows] = [0, 1].map(|axis| place[axis].saturating_sub(1)..size[axis].min(place[axis] + 2));
        let mut beside = rows.flat_map(|row| columns.clone().map(move |column| (row * size.x + column) as usize));
        beside.any(|at| !mismatch.pixels.contains_key(&at) && steps(at) >= steps(pixel) / 2)
    }

    fn place(&self, pixel: usize) -> UVec2 {
        UVec2::new(pixel as u32 % self.counts.size.x, pixel as u32 / self.counts.size.x)
    }
}
