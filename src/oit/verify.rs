//! Checks a renderer's frame of any scene against the CPU.
//!
//! Every pixel's fragment count is compared with the census. For as many pixels as [`MOST_PROBED_FRAGMENTS`] allows,
//! the deepest among them, the fragments are captured again by a separate shader, then sorted and blended on the CPU.

use anyhow::Result;
use glam::Vec4;

use super::reference::{keys_are_faithful, srgb_from_linear};
use super::{Census, DepthCounts, FrameReport, Renderer, Surfaces, View, probe};
use crate::gpu::{Compiler, Frame, Gpu, Need, ShaderFiles};

const MOST_PROBED_FRAGMENTS: u64 = 2_000_000;
const MOST_PROBED_PIXELS: usize = 500_000;
/// In 8-bit steps: half of one for rounding the picture, and one for a colour that two shaders round differently.
const TOLERANCE: f64 = 1.5;

pub struct Verified {
    pub report: FrameReport,
    pub counts: DepthCounts,
    pub picture: image::RgbImage,
    /// Zero on a context that cannot read fragments back.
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
        census.draw(frame, renderer, surfaces, view)
    })?;
    let counts = census.read()?;
    let mut verified = Verified { fault: report.fault.clone(), report, counts, picture, checked_pixels: 0 };

    if verified.fault.is_none() && !repeats {
        verified.fault = Some("two frames of the same view differ".into());
    }
    if verified.fault.is_none() && verified.report.stored_fragments.is_some() {
        verified.fault = verified.miscount(&audit, renderer.settings().depth_limit());
    }
    if verified.fault.is_none() && gpu.capabilities().has(Need::Compute) {
        let chosen = choose_pixels(&verified.counts, renderer.compositing().cost());
        verified.fault = verified.mismatch(&mut compiler, renderer, surfaces, view, &chosen, &audit)?;
        verified.checked_pixels = chosen.len();
    }
    Ok(verified)
}

impl Verified {
    fn position(&self, pixel: usize) -> (u32, u32) {
        let (pixel, size) = (pixel as u32, self.counts.size);
        (pixel % size.x, size.y - 1 - pixel / size.x)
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
        compiler: &mut Compiler,
        renderer: &Renderer,
        surfaces: &Surfaces,
        view: &View,
        chosen: &[usize],
        audit: &[[u32; 4]],
    ) -> Result<Option<String>> {
        let input = renderer.input(surfaces, view)?;
        let count_of = |pixel: usize| self.counts.per_pixel[pixel] as usize;
        let fragments = probe::fragments_of(compiler, &input, chosen, chosen.iter().copied().map(count_of).sum())?;
        let opaque: Vec<[f32; 4]> = input.targets.opaque.texture.read()?;

        let compositing = renderer.compositing();
        let (mut rest, mut faults, mut first_fault) = (&fragments[..], 0, None);
        for &pixel in chosen {
            let own = rest.split_off(..count_of(pixel)).expect("the probe found as many as were counted");
            let (x, y) = self.position(pixel);
            if !keys_are_faithful(own) {
                return Ok(Some(format!(
                    "the keys stored for ({x}, {y}) do not match its fragments' depths and colours"
                )));
            }
            let expected = compositing.pixel(own, Vec4::from(opaque[pixel]).truncate().as_dvec3());
            let drawn = self.picture.get_pixel(x, y).0;
            let close = |(light, level): (f64, u8)| {
                let (lowest, highest) =
                    (srgb_from_linear(light - expected.slack), srgb_from_linear(light + expected.slack));
                (lowest - TOLERANCE..=highest + TOLERANCE).contains(&f64::from(level))
            };
            let in_order = expected.order_hash.is_none_or(|[depths, _]| depths == audit[pixel][1]);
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
        Ok(first_fault
            .map(|first| format!("{faults} of {} checked pixels differ from the CPU's; {first}", chosen.len())))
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
