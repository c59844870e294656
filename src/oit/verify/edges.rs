//! A technique with a rasteriser of its own may differ from the driver's at edges, and nowhere else.

use glam::{U8Vec4, Vec2};

use super::Verified;
use super::pixels::Mismatch;
use crate::oit::surfaces::{Ray, Surfaces};
use crate::oit::view::View;

/// One checked pixel in so many may have the right count and another colour. Exact ties run along whole lines.
const RARITY: usize = 20;
/// For each of the two ways to differ.
const MOST_RAYS: usize = 2048;

impl Verified {
    pub(super) fn beyond_edges(
        &self,
        mismatch: &Mismatch,
        audit: &[[u32; 4]],
        surfaces: &Surfaces,
        view: &View,
    ) -> Option<String> {
        let counts = &self.counts.per_pixel;
        let is_miscounted = |pixel: usize| audit[pixel][0] != counts[pixel];
        let mut off_colour = Vec::from_iter(mismatch.pixels.iter().filter(|&&(pixel, _)| !is_miscounted(pixel)));
        if off_colour.len() > self.checked_pixels.div_ceil(RARITY) {
            return mismatch.fault(self.checked_pixels);
        }
        off_colour.retain(|&&(pixel, steps)| self.contrast_around(pixel) < steps / 2);
        let differing: [Vec<usize>; 2] = [
            (0..counts.len()).filter(|&pixel| is_miscounted(pixel)).collect(),
            off_colour.into_iter().map(|&(pixel, _)| pixel).collect(),
        ];
        if differing.iter().all(Vec::is_empty) {
            return None;
        }
        let chosen = differing.iter().flat_map(|own| own.iter().step_by(own.len() / MOST_RAYS + 1));
        let rays = surfaces.cast_rays(view, &[Vec2::splat(0.5)], Some(chosen.map(|&at| self.place(at)).collect()));
        // Where the two counts differ, the driver's may be the wrong one, as with a triangle through the eye.
        let is_right = |ray: &Ray| is_miscounted(ray.pixel) && audit[ray.pixel][0] as usize == ray.transparent.len();
        let position = self.position(rays.iter().find(|ray| !ray.is_at_edge() && !is_right(ray))?.pixel);
        Some(format!("pixel {position:?} differs from the CPU's, and is at no edge"))
    }

    /// In 8-bit steps. It shows the edges that no ray knows of: where surfaces cross, texels meet, or the shading jumps.
    fn contrast_around(&self, pixel: usize) -> u8 {
        let (place, size) = (self.place(pixel), self.counts.size);
        let [columns, rows] = [0, 1].map(|axis| place[axis].saturating_sub(1)..size[axis].min(place[axis] + 2));
        let around = rows.flat_map(|row| columns.clone().map(move |column| (row * size.x + column) as usize));
        let texels = around.filter(|&at| at != pixel).map(|at| U8Vec4::from(self.drawn.texels[at]));
        let [least, most] = [U8Vec4::min, U8Vec4::max].map(|pick| texels.clone().reduce(pick).unwrap_or_default());
        (most - least).max_element()
    }
}
