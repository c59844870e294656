//! One technique in the comparison, and what is known of it on the present view.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::Result;
use egui::{ColorImage, TextureFilter, TextureHandle, TextureId, TextureOptions};
use image::{ImageFormat, RgbImage};

use super::Rendition;
use crate::app::remote::{Drawn, Remote};
use crate::experiments::{LiveFigures, Wanted};
use crate::gpu::image_of;
use crate::measure::{CaseResult, Record, median, milliseconds, text_of};
use crate::oit::{Fidelity, FrameReport, Settings, difference};
use crate::report;

pub const DIFFERENCE_GAIN: u8 = 4;

pub struct Entry {
    pub settings: Settings,
    pub label: String,
    /// For a user's technique. The built-in ones share a worker.
    pub remote: Remote,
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
    ms: Option<f64>,
    uploaded: RefCell<Option<(Rendition, TextureHandle)>>,
}

impl Entry {
    pub fn new(settings: &Settings) -> Self {
        let (remote, shot, failure) = Default::default();
        Self { settings: settings.clone(), label: settings.label(), remote, shot, failure }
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
            let figures = LiveFigures { report, gpu_bytes: figure("gpu_bytes") as u64, ..LiveFigures::default() };
            Shot { errors, ms: case.median_ms, ..Shot::new(picture, figures, true) }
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
        self.current().is_some_and(|shot| shot.ms.is_none())
    }

    pub fn fail(&mut self, reason: String) {
        *self = Self { failure: Some(reason), ..Self::new(&self.settings) };
    }

    /// Takes a worker's answer, which may be for an earlier view.
    pub fn receive(&mut self, wanted: Wanted, drawn: Drawn, is_current: bool) {
        match (drawn, &mut self.shot) {
            (Err(error), _) if is_current => self.fail(format!("{error:#}")),
            (Err(_), _) => {}
            (Ok((frame, figures)), shot) if wanted == Wanted::Picture => {
                *shot = Some(Shot::new(image_of(frame.size, bytemuck::cast_slice(&frame.pixels)), figures, is_current));
            }
            (Ok((_, figures)), shot) => shot.iter_mut().for_each(|shot| shot.ms = Some(median(&figures.times_ms))),
        }
    }

    pub fn ms(&self) -> Option<f64> {
        self.current()?.ms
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
    fn new(picture: RgbImage, LiveFigures { report, gpu_bytes, .. }: LiveFigures, is_current: bool) -> Self {
        let (errors, ms, uploaded) = Default::default();
        Self { is_current, picture: Arc::new(picture), errors, report, gpu_bytes, ms, uploaded }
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
