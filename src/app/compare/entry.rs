//! One technique in the comparison, and what is known of it on the present view.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use egui::{ColorImage, TextureFilter, TextureHandle, TextureId, TextureOptions};
use glam::UVec2;
use image::{ImageFormat, RgbImage};

use super::Rendition;
use crate::app::remote::{Drawn, Remote, Venue};
use crate::experiments::LiveFigures;
use crate::gpu::{Clock, Compiler, Frame, Gpu, ShaderFiles, image_of};
use crate::measure::{CaseResult, Record, median, milliseconds, text_of};
use crate::oit::{Fidelity, FrameReport, Renderer, Settings, Surfaces, View, difference};
use crate::report;

/// A time is the median of this many frames, or of as many as take this long.
const TIMED_FRAMES: usize = 5;
const TIMED_MS: f64 = 150.0;

pub const DIFFERENCE_GAIN: u8 = 4;

pub struct Entry {
    pub settings: Settings,
    pub label: String,
    renderer: Option<Renderer>,
    /// While the driver is still compiling the renderer's shaders.
    compiling: Option<Compiler>,
    /// For a user's technique, in place of the renderer.
    remote: Remote,
    /// Its last picture, perhaps of an earlier view.
    pub shot: Option<Shot>,
    /// Why it has no picture of this view.
    pub failure: Option<String>,
}

pub struct Shot {
    pub is_current: bool,
    pub picture: Arc<RgbImage>,
    /// With the difference picture.
    pub errors: Option<(Fidelity, RgbImage)>,
    report: FrameReport,
    gpu_bytes: u64,
    times_ms: Vec<f64>,
    uploaded: RefCell<Option<(Rendition, TextureHandle)>>,
}

impl Entry {
    pub fn new(settings: &Settings) -> Self {
        let (renderer, compiling, remote, shot, failure) = Default::default();
        Self { settings: settings.clone(), label: settings.label(), renderer, compiling, remote, shot, failure }
    }

    /// A case of a concluded comparison. `settings` give only its colour and description.
    pub fn stored(settings: &Settings, record: &Record, case: &CaseResult) -> Result<Self> {
        let decoded =
            |png: Vec<u8>| image::load_from_memory_with_format(&png, ImageFormat::Png).map(|own| own.into_rgb8());
        let [picture, exact, map] =
            ["picture", "exact", "flip"].map(|name| record.png_of(case, name).map(decoded).transpose());
        let (figure, exact, map) = (|name| case.metric(name).unwrap_or(0.0), exact?, map?);
        let report = FrameReport { fault: case.reason.clone(), ..FrameReport::default() };
        let shot = picture?.map(|picture| {
            let errors = exact.zip(map).map(|(exact, flip_map)| {
                let [max_error, psnr, flip, flip_covered, flip_worst] =
                    ["max_error", "psnr", "flip", "flip_covered", "flip_worst"].map(figure);
                let fidelity = Fidelity { max_error: max_error as u8, psnr, flip, flip_covered, flip_worst, flip_map };
                (fidelity, difference(&picture, &exact, DIFFERENCE_GAIN))
            });
            let figures = LiveFigures { report, gpu_bytes: figure("gpu_bytes") as u64 };
            Shot {
                errors,
                times_ms: Vec::from_iter(case.median_ms).repeat(TIMED_FRAMES),
                ..Shot::new(picture, figures, true)
            }
        });
        let label = case.metrics.get("technique").map(text_of).unwrap_or_default();
        Ok(Self { label, shot, failure: case.reason.clone().or(case.unranked.clone()), ..Self::new(settings) })
    }

    pub fn current(&self) -> Option<&Shot> {
        self.shot.as_ref().filter(|shot| shot.is_current)
    }

    pub fn outdate(&mut self) {
        self.shot.iter_mut().for_each(|shot| shot.is_current = false);
        self.failure = None;
    }

    pub fn needs_drawing(&self) -> bool {
        self.failure.is_none() && self.current().is_none()
    }

    pub fn needs_timing(&self) -> bool {
        self.current()
            .is_some_and(|shot| shot.times_ms.len() < TIMED_FRAMES && shot.times_ms.iter().sum::<f64>() < TIMED_MS)
    }

    pub fn fail(&mut self, reason: String) {
        *self = Self { failure: Some(reason), ..Self::new(&self.settings) };
    }

    /// It still needs drawing until its shaders are compiled, or for a user's technique until its worker has answered.
    pub fn draw(&mut self, gpu: &Gpu, files: &ShaderFiles, venue: &Venue, view: &View) -> Result<()> {
        if self.settings.method.is_users() {
            let Some(Drawn { view: drawn, frame, figures }) = self.ask_worker(venue, view)? else { return Ok(()) };
            let picture = image_of(drawn.size, bytemuck::cast_slice(&frame.pixels));
            self.shot = Some(Shot::new(picture, figures, drawn == *view));
            return Ok(());
        }
        if self.renderer.is_none() {
            let compiler = self.compiling.insert(Compiler::new(gpu, files.clone()));
            self.renderer = Some(Renderer::new(compiler, &self.settings, venue.surfaces.layout(view))?);
        }
        self.compiling.take_if(|compiler| matches!(compiler.progress(), (done, all) if done == all));
        let (Some(renderer), None) = (&mut self.renderer, &self.compiling) else { return Ok(()) };
        let report = renderer.draw_complete(&venue.surfaces, view)?;
        let figures = LiveFigures { report, gpu_bytes: renderer.gpu_bytes() };
        self.shot = Some(Shot::new(renderer.picture()?.read_image()?, figures, true));
        Ok(())
    }

    fn ask_worker(&mut self, venue: &Venue, view: &View) -> Result<Option<Drawn>> {
        ensure!(self.settings.method.file.is_some(), "its file cannot be read");
        self.remote.request(venue, &self.settings, view);
        self.remote.poll(venue).transpose()
    }

    pub fn time(&mut self, gpu: &Gpu, clock: Clock, venue: &Venue, view: &View) -> Result<()> {
        if self.settings.method.is_users() {
            let times =
                self.ask_worker(venue, view)?.filter(|drawn| drawn.view == *view).map(|drawn| drawn.frame.times);
            self.shot.iter_mut().zip(times).for_each(|(shot, times)| shot.times_ms.push(times.values().sum()));
            return Ok(());
        }
        (0..TIMED_FRAMES).try_for_each(|_| {
            if self.needs_timing() { self.time_a_frame(gpu, clock, &venue.surfaces, view) } else { Ok(()) }
        })
    }

    fn time_a_frame(&mut self, gpu: &Gpu, clock: Clock, surfaces: &Surfaces, view: &View) -> Result<()> {
        let (renderer, shot) = self.renderer.as_mut().zip(self.shot.as_mut()).context("it has not been drawn")?;
        let mut frame = Frame::timed(gpu, clock);
        renderer.draw(&mut frame, surfaces, view)?;
        let times = frame.submit()?.times()?;
        shot.times_ms.extend(renderer.collect(&times)?.map(|_| times.values().sum::<f64>()));
        Ok(())
    }

    /// Keeps the shaders and gives the memory back, since all techniques together could take gigabytes.
    pub fn shrink(&mut self, surfaces: &Surfaces, view: &View) -> Result<()> {
        let nothing = View {
            size: UVec2::ONE,
            opacity: Some(0.0),
            parts: Default::default(),
            materials: Default::default(),
            ..view.clone()
        };
        self.renderer.iter_mut().try_for_each(|renderer| renderer.draw_complete(surfaces, &nothing).map(drop))
    }

    pub fn ms(&self) -> Option<f64> {
        self.current().filter(|_| !self.needs_timing()).map(|shot| median(&shot.times_ms))
    }

    pub fn fidelity(&self) -> Option<&Fidelity> {
        Some(&self.current()?.errors.as_ref()?.0)
    }

    /// `1.33 ms · 132 MiB · FLIP 0.0123`, as far as these are known. The error is that where there is transparency.
    pub fn figures(&self) -> String {
        let memory = self.current().map(|shot| report::bytes(shot.gpu_bytes as f64));
        let error = self.fidelity().map(|fidelity| format!("FLIP {:.4}", fidelity.flip_covered));
        let known: Vec<String> = [self.ms().map(milliseconds), memory, error].into_iter().flatten().collect();
        if known.is_empty() { "waiting".into() } else { known.join(" · ") }
    }

    pub fn details(&self) -> String {
        let errors = self.fidelity().map(|Fidelity { max_error, psnr, flip_worst, .. }| {
            format!("Worst region's FLIP {flip_worst:.3}, largest error {max_error} of 255, PSNR {psnr:.1} dB")
        });
        let lines = [Some(self.label.clone()), Some(self.settings.method.about.clone()), errors, self.caution()];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    pub fn is_wrong(&self) -> bool {
        self.current().is_some_and(|shot| shot.report.fault.is_some())
    }

    /// What is amiss with its picture, or why it has none.
    pub fn caution(&self) -> Option<String> {
        let Some(shot) = self.current() else { return self.failure.clone() };
        let (pixels, truncation) = (shot.report.truncated_pixels, self.settings.truncation());
        let truncated =
            (pixels > 0).then(|| format!("{} pixels are truncated {truncation}", report::count(pixels as f64)));
        shot.report.fault.as_ref().map(|fault| format!("wrong: {fault}")).or(truncated)
    }
}

impl Shot {
    fn new(picture: RgbImage, LiveFigures { report, gpu_bytes }: LiveFigures, is_current: bool) -> Self {
        let (errors, times_ms, uploaded) = Default::default();
        Self { is_current, picture: Arc::new(picture), errors, report, gpu_bytes, times_ms, uploaded }
    }

    /// The picture stands in for errors that are not known yet.
    pub fn image(&self, wanted: Rendition) -> (Rendition, &RgbImage) {
        match (wanted, &self.errors) {
            (Rendition::Flip, Some((fidelity, _))) => (wanted, &fidelity.flip_map),
            (Rendition::Difference, Some((_, difference))) => (wanted, difference),
            _ => (Rendition::Picture, &*self.picture),
        }
    }

    pub fn texture(&self, context: &egui::Context, wanted: Rendition) -> TextureId {
        let ((rendition, image), mut uploaded) = (self.image(wanted), self.uploaded.borrow_mut());
        uploaded.take_if(|(held, _)| *held != rendition);
        let (_, texture) = uploaded.get_or_insert_with(|| {
            // A stored picture may be larger than this device's textures.
            let most = context.input(|input| input.max_texture_side) as u32;
            let size = [image.width(), image.height()].map(|side| side.min(most));
            let fitted =
                (image.dimensions() != size.into()).then(|| image::imageops::thumbnail(image, size[0], size[1]));
            let image = ColorImage::from_rgb(size.map(|side| side as usize), fitted.as_ref().unwrap_or(image));
            let options = TextureOptions { magnification: TextureFilter::Nearest, ..TextureOptions::LINEAR };
            (
                rendition,
                context.load_texture(
                    "a compared picture",
                    image,
                    options.with_mipmap_mode(Some(TextureFilter::Linear)),
                ),
            )
        });
        texture.id()
    }
}
