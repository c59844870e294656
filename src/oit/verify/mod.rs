//! Checks a renderer's frame of any scene against the CPU.
//!
//! The census and the opaque picture are confirmed by rays that the CPU casts, so a driver that draws nothing cannot
//! agree with itself. Every pixel's fragment count is compared with the census. For as many pixels as [`MOST_PROBED_FRAGMENTS`] allows,
//! the deepest among them, the fragments are captured again by a separate shader, then sorted and blended on the CPU.

mod edges;
mod pixels;
mod rays;

use anyhow::Result;
use glam::UVec2;

use super::census::{Census, DepthCounts};
use super::picture::Picture;
use super::probe::{self, Backdrop};
use super::renderer::Renderer;
use super::surfaces::Surfaces;
use super::technique::FrameReport;
use super::view::View;
use crate::gpu::{Compiler, Frame, Gpu, Need, ShaderFiles};

const MOST_PROBED_FRAGMENTS: u64 = 2_000_000;
const MOST_PROBED_PIXELS: usize = 500_000;

pub struct Verified {
    pub report: FrameReport,
    pub counts: DepthCounts,
    pub drawn: Picture,
    /// The same as it is judged.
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
    let (mut compiler, layout) = (Compiler::new(gpu, files.clone()), surfaces.layout(view));
    renderer.draw_complete(surfaces, view)?;
    let drawn = renderer.read(view)?;
    let (report, audit) = renderer.draw_audited(surfaces, view)?;
    let repeats = renderer.read(view)? == drawn;

    let mut census = Census::new(&mut compiler, layout)?;
    Frame::once(gpu, |frame| renderer.count(frame, &mut census, surfaces, view))?;
    let (counts, picture) = (census.read()?, drawn.image());
    let mut verified = Verified { fault: report.fault.clone(), report, counts, drawn, picture, checked_pixels: 0 };

    let (input, twin) = (renderer.input(surfaces, view)?, renderer.twin()?);
    let rays = surfaces.cast_rays(view, &input.targets.sample_positions, None);
    let chosen = twin.as_ref().map(|twin| choose_pixels(&verified.counts, twin.cost, layout.samples));
    let mut chosen = chosen.unwrap_or_default();
    chosen.extend(rays.iter().map(|ray| ray.pixel));
    chosen.sort_unstable();
    chosen.dedup();
    let backdrop = Backdrop::of(&mut compiler, input.targets, &chosen)?;
    if let Some(fault) = verified.departure_from_scene(&rays, view, &backdrop) {
        verified.fault = Some(format!("the driver did not draw the scene: {fault}"));
    }
    let Some(twin) = twin else { return Ok(verified) };
    if verified.fault.is_none() && !repeats {
        verified.fault = Some("two frames of the same view differ".into());
    }
    if verified.fault.is_none() && verified.report.stored_fragments.is_some() {
        verified.fault = verified.miscount(&audit, renderer.settings().array_length());
    }
    if verified.fault.is_none() && gpu.capabilities().has(Need::Compute) {
        let expected = chosen.iter().map(|&pixel| verified.counts.per_pixel[pixel] as usize).sum();
        let fragments = probe::fragments_of(&mut compiler, &input, &chosen, expected)?;
        verified.checked_pixels = chosen.len();
        verified.fault = verified.misplaced(&rays, &fragments).or_else(|| {
            match verified.mismatch(&twin, view, &fragments, &backdrop, &audit) {
                Err(fault) => Some(fault),
                Ok(mismatch) if twin.has_own_rasteriser => verified.beyond_edges(&mismatch, &audit, surfaces, view),
                Ok(mismatch) => mismatch.fault(chosen.len()),
            }
        });
    }
    Ok(verified)
}

impl Verified {
    /// From the bottom left.
    fn place(&self, pixel: usize) -> UVec2 {
        UVec2::new(pixel as u32 % self.counts.size.x, pixel as u32 / self.counts.size.x)
    }

    /// From the top left, for messages.
    fn position(&self, pixel: usize) -> (u32, u32) {
        let UVec2 { x, y } = self.place(pixel);
        (x, self.counts.size.y - 1 - y)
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
}

/// A fixed random sample that includes the deepest pixel.
fn choose_pixels(counts: &DepthCounts, cost: u64, samples: u32) -> Vec<usize> {
    let by_fragments = MOST_PROBED_FRAGMENTS as f64 / (counts.fragments().max(1) * cost) as f64;
    let share = by_fragments.min(MOST_PROBED_PIXELS as f64 / counts.per_pixel.len() as f64) / f64::from(samples);
    let deepest = counts.per_pixel.iter().position(|&count| count == counts.deepest());
    let mut random = fastrand::Rng::with_seed(1);
    (0..counts.per_pixel.len()).filter(|&pixel| random.f64() < share || Some(pixel) == deepest).collect()
}
