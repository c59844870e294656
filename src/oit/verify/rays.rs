//! Holds what was rasterised against the rays.

use super::Verified;
use crate::oit::input::background_colour;
use crate::oit::probe::{Backdrop, Fragment};
use crate::oit::surfaces::{Certainty, Ray};
use crate::oit::view::View;

/// So many rays through the very edges of triangles cannot all be lost to rounding.
const MANY_LIKELY_HITS: usize = 16;

impl Verified {
    pub(super) fn departure_from_scene(&self, rays: &[Ray], view: &View, backdrop: &Backdrop) -> Option<String> {
        let hits = |ray: &Ray, least| ray.transparent.iter().filter(|hit| hit.certainty >= least).count();
        let departure = |ray: &Ray| {
            let (count, behind) = (self.counts.per_pixel[ray.pixel] as usize, backdrop.at(ray.pixel)[ray.sample]);
            let (fewest, most, is_covered) = (hits(ray, Certainty::Sure), ray.transparent.len(), behind.depth > 0.0);
            let what = match () {
                () if count < fewest => format!("has {count} fragments, but a ray through it meets at least {fewest}"),
                // Its other samples may have others.
                () if count > most && view.conditions.samples() == 1 => {
                    format!("has {count} fragments, but a ray through it meets at most {most}")
                }
                () if !is_covered && ray.opaque.iter().any(|hit| hit.certainty == Certainty::Sure) => {
                    "lacks its opaque surface".into()
                }
                () if is_covered && ray.opaque.is_empty() => "has an opaque surface that no ray meets".into(),
                () if !is_covered && !behind.colour.abs_diff_eq(background_colour(view), 0.002) => {
                    "lacks the background".into()
                }
                () => return None,
            };
            Some(format!("pixel {:?} {what}", self.position(ray.pixel)))
        };
        // Triangles smaller than a pixel are never sure to be hit.
        let likely: usize = rays.iter().map(|ray| hits(ray, Certainty::Likely)).sum();
        let is_blank = self.counts.fragments() == 0 && likely >= MANY_LIKELY_HITS;
        rays.iter().find_map(departure).or(is_blank.then(|| format!("there are no fragments, but rays meet {likely}")))
    }

    /// Whether the probed fragments that cover a ray's sample are of the triangles that it meets, and in their order.
    pub(super) fn misplaced(&self, rays: &[Ray], fragments: &[Fragment]) -> Option<String> {
        let is_wrong = |ray: &&Ray| {
            let first = fragments.partition_point(|fragment| (fragment.pixel as usize) < ray.pixel);
            let own = fragments[first..].iter().take_while(|own| own.pixel as usize == ray.pixel);
            let mut own = Vec::from_iter(own.filter(|own| own.record.covers(ray.sample)));
            let mut sure = ray.transparent.iter().filter(|hit| hit.certainty == Certainty::Sure);
            let lacks_one = sure.any(|hit| own.binary_search_by_key(&hit.triangle, |own| own.triangle).is_err());
            own.sort_by(|a, b| a.depth.total_cmp(&b.depth));
            let mut passed = f64::NEG_INFINITY;
            lacks_one
                || own.iter().any(|fragment| {
                    let Ok(at) = ray.transparent.binary_search_by_key(&fragment.triangle, |hit| hit.triangle) else {
                        return true;
                    };
                    let hit = &ray.transparent[at];
                    // Near an edge, a sliver's depth may be extrapolated far beyond its corners.
                    passed = if hit.certainty == Certainty::Sure { passed.max(hit.depths[0]) } else { passed };
                    hit.certainty == Certainty::Sure && hit.depths[1] < passed
                })
        };
        let position = self.position(rays.iter().find(is_wrong)?.pixel);
        Some(format!("the fragments of {position:?} are not those that a ray through it meets, in that order"))
    }
}
