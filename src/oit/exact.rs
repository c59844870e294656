//! The picture that the others are judged by, and the fragments of any of its pixels.

use std::cmp::Reverse;

use anyhow::{Result, bail};
use glam::UVec2;
use image::RgbImage;

use super::catalogue::Methods;
use super::census::{Census, DepthCounts};
use super::layout::Layout;
use super::method::Settings;
use super::probe;
use super::record::srgb_from_linear;
use super::renderer::Renderer;
use super::surfaces::Surfaces;
use super::technique::FrameReport;
use super::verify::verify;
use super::view::View;
use crate::gpu::{Compiler, Frame, Gpu, Need, ShaderFiles, Unsupported};

/// Edits of these change what is drawn. Any other edit is of a technique, and the reference must not depend on it.
const SHADING: &[&str] =
    &["oit/surface.vert", "oit/vertex.glsl", "oit/surface.glsl", "oit/lights.glsl", "oit/shade.frag"];

pub struct Exact {
    gpu: Gpu,
    files: ShaderFiles,
    renderer: Renderer,
    census: Census,
}

/// One transparent fragment of a pixel.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct PixelLayer {
    pub part: String,
    pub srgb: [u8; 3],
    pub alpha: f32,
    /// Along the view, in the model's units.
    pub depth: f64,
    /// The share of its light that the nearer ones let through.
    pub transmittance: f32,
}

impl Exact {
    /// `tuned`, or `peeling` where that cannot run.
    pub fn new(gpu: &Gpu, files: &ShaderFiles, layout: Layout) -> Result<Self> {
        let method =
            Methods::built_in().named(if gpu.capabilities().has(Need::Compute) { "tuned" } else { "peeling" })?;
        let files = files.replacing_only(SHADING);
        let mut compiler = Compiler::new(gpu, files.clone());
        let renderer = Renderer::new(&mut compiler, &Settings::of(method), layout)?;
        Ok(Self { gpu: gpu.clone(), files, renderer, census: Census::new(&mut compiler, layout)? })
    }

    /// Fails unless every fragment is in the picture.
    pub fn draw(&mut self, surfaces: &Surfaces, view: &View) -> Result<(RgbImage, DepthCounts)> {
        let report = self.renderer.draw_complete(surfaces, view)?;
        Frame::once(&self.gpu, |frame| self.renderer.count(frame, &mut self.census, surfaces, view))?;
        let counts = self.census.read()?;
        require_whole(report, &counts)?;
        Ok((self.renderer.read(view)?.image(), counts))
    }

    /// Also checks it against the CPU.
    pub fn draw_verified(&mut self, surfaces: &Surfaces, view: &View) -> Result<(RgbImage, DepthCounts)> {
        let verified = verify(&self.gpu, &self.files, &mut self.renderer, surfaces, view)?;
        require_whole(FrameReport { fault: verified.fault, ..verified.report }, &verified.counts)?;
        Ok((verified.picture, verified.counts))
    }

    /// A pixel's fragments, nearest first. The view and counts are those of the last draw; `pixel` is from the top left.
    pub fn layers_at(
        &self,
        surfaces: &Surfaces,
        view: &View,
        counts: &DepthCounts,
        pixel: UVec2,
    ) -> Result<Vec<PixelLayer>> {
        self.gpu.capabilities().require(Need::Compute)?;
        let index = ((view.size.y - 1 - pixel.y) * view.size.x + pixel.x) as usize;
        let (mut compiler, input) =
            (Compiler::new(&self.gpu, self.files.clone()), self.renderer.input(surfaces, view)?);
        let mut fragments = probe::fragments_of(&mut compiler, &input, &[index], counts.per_pixel[index] as usize)?;
        fragments.sort_by_key(|fragment| Reverse(fragment.record));
        let samples = view.conditions.samples();
        let mut through = 1.0;
        let layer = |fragment: probe::Fragment| {
            let ([red, green, blue, alpha], transmittance) = (fragment.colour, through);
            let covered =
                (0..samples as usize).filter(|&at| fragment.record.covers(at)).count() as f32 / samples as f32;
            through *= fragment.kept().y as f32 * covered + 1.0 - covered;
            let srgb = [red, green, blue].map(|light| srgb_from_linear(light.into()).round() as u8);
            let (part, depth) =
                (surfaces.part_of(fragment.triangle).into(), surfaces.distance_of(view, fragment.depth));
            PixelLayer { part, srgb, alpha, depth, transmittance }
        };
        Ok(fragments.into_iter().map(layer).collect())
    }
}

fn require_whole(report: FrameReport, counts: &DepthCounts) -> Result<()> {
    if let Some(fault) = report.fault {
        bail!("the exact picture is wrong: {fault}");
    }
    match report.blended_fragments.map(|blended| counts.fragments().abs_diff(blended)) {
        None | Some(0) => Ok(()),
        Some(lost) => bail!(Unsupported(format!(
            "there is no exact picture: without OpenGL 4.3 it is peeled, which loses {lost} fragments of equal depth"
        ))),
    }
}
