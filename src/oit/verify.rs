//! Checks a renderer's frame of any scene against the CPU.
//!
//! The census and the opaque picture are confirmed by rays that the CPU casts, so a driver that draws nothing cannot
//! agree with itself. Every pixel's fragment count is compared with the census. For as many pixels as [`MOST_PROBED_FRAGMENTS`] allows,
//! the deepest among them, the fragments are captured again by a separate shader, then sorted and blended on the CPU.

use anyhow::Result;
use glam::Vec4;

use super::census::{Census, DepthCounts};
use super::input::background_light;
use super::probe::{self, Fragment};
use super::record::srgb_from_linear;
use super::reference::{Twin, records_are_faithful};
use super::renderer::Renderer;
use super::surfaces::{Certainty, Ray, Surfaces};
use super::technique::FrameReport;
use super::view::View;
use crate::gpu::{Compiler, Frame, Gpu, Need, ShaderFiles, Transfer};

const MOST_PROBED_FRAGMENTS: u64 = 2_000_000;
const MOST_PROBED_PIXELS: usize = 500_000;
/// In 8-bit steps: half of one for rounding the picture, and one for a colour that two shaders round differently.
const TOLERANCE: f64 = 1.5;
/// So many rays through the very edges of triangles cannot all be lost to rounding.
const MANY_LIKELY_HITS: usize = 16;

pub struct Verified {
    pub report: FrameReport,
    pub counts: DepthCounts,
    pub picture: image::RgbImage,
    /// Zero for a technique without a twin, and on a context that cannot read fragments back.
    pub checked_pixels: usize,
    /// Why the picture is wrong, if it is.
    pub fault: Option<String>,
}

/// The checking shaders come from `files`, so that an edit of the shading alone is no fault.
pub fn verify(
    gpu: &Gpu,
    files: &ShaderFiles,
    renderer: &mut Renderer,
    surfaces: &Surfaces,
    view: &View,
) -> Result<Verified> {
    let mut compiler = Compiler::new(gpu, files.clone());
    renderer.draw_complete(surfaces, view)?;
    let picture = renderer.picture()?.read_image()?;
    let (report, audit) = renderer.draw_audited(surfaces, view)?;
    let repeats = renderer.picture()?.read_image()? == picture;

    let mut census = Census::new(&mut compiler)?;
    Frame::once(gpu, |frame| {
        // A technique may have blended into the opaque picture.
        frame.pass("opaque", |pass| renderer.draw_opaque(pass, surfaces, view))?;
        renderer.count(frame, &mut census, surfaces, view)
    })?;
    let counts = census.read()?;
    let mut verified = Verified { fault: report.fault.clone(), report, counts, picture, checked_pixels: 0 };

    let (rays, targets) = (surfaces.cast_rays(view), renderer.targets()?);
    let (opaque, mut depths) = (targets.opaque.texture.read()?, vec![0f32; verified.counts.per_pixel.len()]);
    targets.depth.read_into(Transfer::DEPTH, &mut depths)?;
    if let Some(fault) = verified.departure_from_scene(&rays, view, &opaque, &depths) {
        verified.fault = Some(format!("the driver did not draw the scene: {fault}"));
    }
    let input = renderer.input(surfaces, view)?;
    let Some(twin) = renderer.twin()? else { return Ok(verified) };
    if verified.fault.is_none() && !repeats {
        verified.fault = Some("two frames of the same view differ".into());
    }
    if verified.fault.is_none() && verified.report.stored_fragments.is_some() {
        verified.fault = verified.miscount(&audit, renderer.settings().array_length());
    }
    if verified.fault.is_none() && gpu.capabilities().has(Need::Compute) {
        let chosen = choose_pixels(&verified.counts, twin.cost);
        let expected = chosen.iter().map(|&pixel| verified.counts.per_pixel[pixel] as usize).sum();
        let fragments = probe::fragments_of(&mut compiler, &input, &chosen, expected)?;
        let misplaced = verified.misplaced(&rays, &fragments);
        verified.fault = misplaced.or_else(|| verified.mismatch(&twin, &fragments, &opaque, &chosen, &audit));
        verified.checked_pixels = chosen.len();
    }
    Ok(verified)
}

impl Verified {
    fn position(&self, pixel: usize) -> (u32, u32) {
        let (pixel, size) = (pixel as u32, self.counts.size);
        (pixel % size.x, size.y - 1 - pixel / size.x)
    }

    fn departure_from_scene(&self, rays: &[Ray], view: &View, opaque: &[[f32; 4]], depths: &[f32]) -> Option<String> {
        let hits = |ray: &Ray, least| ray.transparent.iter().filter(|hit| hit.certainty >= least).count();
        let departure = |ray: &Ray| {
            let (count, colour) = (self.counts.per_pixel[ray.pixel] as usize, Vec4::from(opaque[ray.pixel]));
            let (fewest, most, is_covered) =
                (hits(ray, Certainty::Sure), ray.transparent.len(), depths[ray.pixel] > 0.0);
            let what = match () {
                () if count < fewest => format!("has {count} fragments, but a ray through it meets at least {fewest}"),
                () if count > most => format!("has {count} fragments, but a ray through it meets at most {most}"),
                () if !is_covered && ray.opaque.iter().any(|hit| hit.certainty == Certainty::Sure) => {
                    "lacks its opaque surface".into()
                }
                () if is_covered && ray.opaque.is_empty() => "has an opaque surface that no ray meets".into(),
                () if !is_covered && !colour.abs_diff_eq(background_light(view).extend(1.0), 0.002) => {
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

    /// Whether the probed fragments are of the triangles that the rays meet, and in their order.
    fn misplaced(&self, rays: &[Ray], fragments: &[Fragment]) -> Option<String> {
        let is_wrong = |ray: &&Ray| {
            let first = fragments.partition_point(|fragment| (fragment.pixel as usize) < ray.pixel);
            let mut own = Vec::from_iter(fragments[first..].iter().take_while(|own| own.pixel as usize == ray.pixel));
            own.sort_by(|a, b| a.depth.total_cmp(&b.depth));
            let mut passed = f64::NEG_INFINITY;
            own.iter().any(|fragment| {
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

    fn miscount(&self, audit: &[[u32; 4]], limit: Option<u32>) -> Option<String> {
        if let Some(pixel) = audit.iter().zip(&self.counts.per_pixel).position(|(seen, &count)| seen[0] != count) {
            let (seen, count) = (audit[pixel][0], self.counts.per_pixel[pixel]);
            return Some(format!(
                "pixel {:?} was resolved from {seen} fragments but has {count}",
                self.position(pixel)
            ));
        }
        let (reported, expected) =
            (self.report.truncated_pixels, limit.map_or(0, |limit| self.counts.pixels_deeper_than(limit)));
        (reported != expected).then(|| format!("{reported} pixels were reported as truncated, but {expected} are"))
    }

    fn mismatch(
        &self,
        twin: &Twin,
        fragments: &[Fragment],
        opaque: &[[f32; 4]],
        chosen: &[usize],
        audit: &[[u32; 4]],
    ) -> Option<String> {
        let count_of = |pixel: usize| self.counts.per_pixel[pixel] as usize;
        let (mut rest, mut faults, mut first_fault) = (fragments, 0, None);
        for &pixel in chosen {
            let own = rest.split_off(..count_of(pixel)).expect("the probe found as many as were counted");
            let (x, y) = self.position(pixel);
            if !records_are_faithful(own) {
                return Some(format!(
                    "the records stored for ({x}, {y}) do not match its fragments' depths, order and colours"
                ));
            }
            let expected = (twin.pixel)(own, Vec4::from(opaque[pixel]).truncate().as_dvec3());
            let drawn = self.picture.get_pixel(x, y).0;
            let close = |(light, level): (f64, u8)| {
                let (lowest, highest) =
                    (srgb_from_linear(light - expected.slack), srgb_from_linear(light + expected.slack));
                (lowest - TOLERANCE..=highest + TOLERANCE).contains(&f64::from(level))
            };
            let in_order = expected.order_hash.is_none_or(|hash| hash == audit[pixel][1]);
            if !in_order || !expected.light.to_array().into_iter().zip(drawn).all(close) {
                faults += 1;
                first_fault.get_or_insert_with(|| {
                    match expected.light.to_array().map(|light| srgb_from_linear(light).round()) {
                        _ if !in_order => format!("({x}, {y}) has its {} fragments in the wrong order", own.len()),
                        levels => format!("({x}, {y}) is {drawn:?}, not {:?}", levels.map(|level| level as u8)),
                    }
                });
            }
        }
        first_fault.map(|first| format!("{faults} of {} checked pixels differ from the CPU's; {first}", chosen.len()))
    }
}

/// A fixed random sample, in ascending order, that includes the deepest pixel.
fn choose_pixels(counts: &DepthCounts, cost: u64) -> Vec<usize> {
    let by_fragments = MOST_PROBED_FRAGMENTS as f64 / (counts.fragments().max(1) * cost) as f64;
    let share = by_fragments.min(MOST_PROBED_PIXELS as f64 / counts.per_pixel.len() as f64);
    let deepest = counts.per_pixel.iter().position(|&count| count == counts.deepest());
    let mut random = fastrand::Rng::with_seed(1);
    (0..counts.per_pixel.len()).filter(|&pixel| random.f64() < share || Some(pixel) == deepest).collect()
}
