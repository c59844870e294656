//! One technique in the comparison, and what is known of it on the present view.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use egui::{ColorImage, TextureFilter, TextureHandle, TextureId, TextureOptions};
use glam::UVec2;
use image::RgbImage;

use super::Rendition;
use crate::app::remote::{Drawn, Remote, Venue};
use crate::experiments::LiveFigures;
use crate::gpu::{Clock, Compiler, Frame, Gpu, ShaderFiles, image_of};
use crate::measure::{median, milliseconds};
use crate::oit::{Fidelity, FrameReport, Renderer, Settings, Surfaces, View};
use crate::report;

/// A time is the median of this many frames, or of as many as take this long.
const TIMED_FRAMES: usize = 5;
const TIMED_MS: f64 = 150.0;

pub struct Entry {
    pub settings: Settings,
    renderer: Option<Renderer>,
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
        Self { settings: settings.clone(), renderer: None, remote: Remote::default(), shot: None, failure: None }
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

    /// A user's technique still needs drawing until its worker has answered.
    pub fn draw(&mut self, gpu: &Gpu, files: &ShaderFiles, venue: &Venue, view: &View) -> Result<()> {
        if self.settings.method.is_users() {
            let Some(Drawn { view: drawn, frame, figures }) = self.ask_worker(venue, view)? else { return Ok(()) };
            let picture = image_of(drawn.size, bytemuck::cast_slice(&frame.pixels));
            self.shot = Some(Shot::new(picture, figures, drawn == *view));
            return Ok(());
        }
        let renderer = match &mut self.renderer {
            Some(renderer) => renderer,
            none => none.insert(Renderer::new(
                &mut Compiler::new(gpu, files.clone()),
                &self.settings,
                venue.surfaces.layout(view),
            )?),
        };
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
        let nothing = View { size: UVec2::ONE, opacity: Some(0.0), parts: Default::default(), ..view.clone() };
        self.renderer.iter_mut().try_for_each(|renderer| renderer.draw_complete(surfaces, &nothing).map(drop))
    }

    pub fn ms(&self) -> Option<f64> {
        self.current().filter(|_| !self.needs_timing()).map(|shot| median(&shot.times_ms))
    }

    pub fn fidelity(&self) -> Option<&Fidelity> {
        Some(&self.current()?.errors.as_ref()?.0)
    }

    /// `1.33 ms · 132 MiB · FLIP 0.0123`, as far as these are known.
    pub fn figures(&self) -> String {
        let memory = self.current().map(|shot| report::bytes(shot.gpu_bytes as f64));
        let error = self.fidelity().map(|fidelity| format!("FLIP {:.4}", fidelity.flip));
        let known: Vec<String> = [self.ms().map(milliseconds), memory, error].into_iter().flatten().collect();
        if known.is_empty() { "waiting".into() } else { known.join(" · ") }
    }

    pub fn details(&self) -> String {
        let errors = self
            .fidelity()
            .map(|Fidelity { max_error, psnr, .. }| format!("Largest error {max_error} of 255, PSNR {psnr:.1} dB"));
        let lines = [Some(self.settings.label()), Some(self.settings.method.about.clone()), errors, self.caution()];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    /// Why it takes no part in the comparison.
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
    pub fn texture(&self, context: &egui::Context, wanted: Rendition) -> TextureId {
        let (rendition, image) = match (wanted, &self.errors) {
            (Rendition::Flip, Some((fidelity, _))) => (wanted, &fidelity.flip_map),
            (Rendition::Difference, Some((_, difference))) => (wanted, difference),
            _ => (Rendition::Picture, &*self.picture),
        };
        let mut uploaded = self.uploaded.borrow_mut();
        uploaded.take_if(|(held, _)| *held != rendition);
        let (_, texture) = uploaded.get_or_insert_with(|| {
            let image = ColorImage::from_rgb([image.width() as usize, image.height() as usize], image);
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
