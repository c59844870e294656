//! Holds the picture's pixels against what the technique's twin makes of their fragments, sample by sample.

use std::cmp::Reverse;

use glam::{DVec3, DVec4};

use super::Verified;
use crate::oit::probe::{Backdrop, Behind, Fragment};
use crate::oit::record::srgb_from_linear;
use crate::oit::reference::{Twin, order_hash, records_are_faithful, toned};
use crate::oit::view::View;
use crate::scene::{Conditions, Projection};

/// In 8-bit steps: half of one for rounding the picture, and one for a colour that two shaders round differently.
const TOLERANCE: f64 = 1.5;
/// A shader's depth for a sample and the rasteriser's may differ by this share, or in parallel projection by a tenth of it.
const DEPTH_ROUNDING: f32 = 1e-5;

/// The least and the most of premultiplied light and of alpha.
type Bounds = [DVec4; 2];

/// The checked pixels that differ from the CPU's, each with its largest difference in 8-bit steps, and how the first does.
pub(super) struct Mismatch {
    pub pixels: Vec<(usize, u8)>,
    pub first: String,
}

impl Mismatch {
    pub fn fault(&self, checked: usize) -> Option<String> {
        let (count, first) = (self.pixels.len(), &self.first);
        (count > 0).then(|| format!("{count} of {checked} checked pixels differ from the CPU's; {first}"))
    }
}

impl Verified {
    pub(super) fn mismatch(
        &self,
        twin: &Twin,
        view: &View,
        fragments: &[Fragment],
        backdrop: &Backdrop,
        audit: &[[u32; 4]],
    ) -> Result<Mismatch, String> {
        let (mut rest, mut pixels, mut first_fault) = (fragments, Vec::new(), None);
        for &pixel in backdrop.pixels {
            let count = self.counts.per_pixel[pixel] as usize;
            let mut own = rest.split_off(..count).expect("the probe found as many as were counted").to_vec();
            let (x, y) = self.position(pixel);
            if !records_are_faithful(&own) {
                return Err(format!(
                    "the records stored for ({x}, {y}) do not match its fragments' depths, order and colours"
                ));
            }
            let in_order = twin.sorts_nearest.is_none_or(|kept| {
                own.sort_unstable_by_key(|fragment| Reverse(fragment.record));
                own.truncate(kept);
                twin.has_own_rasteriser
                    || order_hash(own.iter().map(|fragment| fragment.record.place())) == audit[pixel][1]
            });
            let samples = backdrop.at(pixel);
            let each =
                samples.iter().enumerate().map(|(sample, &behind)| sample_bounds(twin, view, &own, sample, behind));
            let sums = each.fold([DVec4::ZERO; 2], |sums, own| [sums[0] + own[0], sums[1] + own[1]]);
            let (expected, drawn) = (sums.map(|sum| sum / samples.len() as f64), self.drawn.texels[pixel]);
            if !in_order || !shows(drawn, expected, view.conditions) {
                let (middle, channels) =
                    (expected[0].midpoint(expected[1]), 3 + usize::from(view.conditions.is_clear()));
                let levels = (middle.truncate() / middle.w).map(srgb_from_linear).extend(middle.w * 255.0);
                let levels = levels.round().as_u8vec4().to_array();
                pixels.push((pixel, (0..4).fold(0, |most, at| levels[at].abs_diff(drawn[at]).max(most))));
                first_fault.get_or_insert_with(|| match in_order {
                    true => format!("({x}, {y}) is {:?}, not {:?}", &drawn[..channels], &levels[..channels]),
                    false => format!("({x}, {y}) has its {count} fragments in the wrong order"),
                });
            }
        }
        Ok(Mismatch { pixels, first: first_fault.unwrap_or_default() })
    }
}

fn sample_bounds(twin: &Twin, view: &View, fragments: &[Fragment], sample: usize, behind: Behind) -> Bounds {
    let (conditions, under) = (view.conditions, behind.colour.as_dvec4());
    let has_modes = fragments.first().is_some_and(|own| own.record.layout.has_modes);
    let bounds_with = |own: &[Fragment]| {
        let pixel = (twin.pixel)(own, under.truncate());
        // Every technique is linear in what lies behind. Alpha goes by green.
        let (alpha, alpha_slack) = match conditions.is_clear() && under.w < 1.0 {
            true => {
                let lighter = (twin.pixel)(own, under.truncate() + DVec3::ONE);
                (1.0 - (lighter.light - pixel.light).y * (1.0 - under.w), lighter.slack + pixel.slack)
            }
            false => (1.0, 0.0),
        };
        [-1.0, 1.0].map(|side| {
            toned((pixel.light + side * pixel.slack).extend(alpha + side * alpha_slack), conditions, has_modes)
        })
    };
    if conditions.samples() == 1 {
        return bounds_with(fragments);
    }
    // Where a transparent surface cuts an opaque one, either may be in front.
    let is_parallel = matches!(view.camera.projection, Projection::Orthographic { .. });
    let blur = DEPTH_ROUNDING * if is_parallel { 0.1 + behind.depth } else { behind.depth };
    let seen = |takes_ties: bool| {
        let is_tie =
            |own: &Fragment| own.sample_depths[sample] > 0.0 && (own.sample_depths[sample] - behind.depth).abs() < blur;
        let covering = fragments.iter().filter(|own| if is_tie(own) { takes_ties } else { own.record.covers(sample) });
        Vec::from_iter(covering.map(|own| Fragment { sample, window_depth: own.sample_depths[sample], ..*own }))
    };
    let (fewest, most) = (seen(false), seen(true));
    let [low, high] = bounds_with(&fewest);
    let [other_low, other_high] = if most.len() > fewest.len() { bounds_with(&most) } else { [low, high] };
    [low.min(other_low), high.max(other_high)]
}

fn shows(drawn: [u8; 4], [low, high]: Bounds, conditions: Conditions) -> bool {
    let [level @ .., alpha] = drawn.map(f64::from);
    let alphas = if conditions.is_clear() { [alpha + 0.6, (alpha - 0.6).max(1e-9)] } else { [255.0; 2] };
    let is_close = |channel: usize| {
        let [lowest, highest] =
            [low[channel] / alphas[0], high[channel] / alphas[1]].map(|light| srgb_from_linear(light * 255.0));
        (lowest - TOLERANCE..=highest + TOLERANCE).contains(&level[channel])
    };
    (0..3).all(is_close)
        && (!conditions.is_clear() || (low.w * 255.0 - TOLERANCE..=high.w * 255.0 + TOLERANCE).contains(&alpha))
}
