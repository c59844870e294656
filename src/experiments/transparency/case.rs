//! One technique on one view, as a case that the engine can time and check.

use std::rc::Rc;

use anyhow::Result;
use image::RgbImage;
use serde::Deserialize;
use serde_json::Value;

use super::errors::{ExactPictures, Subject};
use super::frames::Frames;
use super::live::Studio;
use crate::gpu::{Clock, Compiler, Frame, Gpu, Need, PassTimes, ShaderFiles, compute_advantage};
use crate::measure::{Case, Check, Digest, LiveFrame, Params};
use crate::oit::{Renderer, STAGE, Surfaces, verify};
use crate::scene;

/// What a check does besides holding the technique to its twin.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub keeps_picture: bool,
    /// Its error, with the flicker over so many frames, and all else that a verdict needs.
    pub compares: Option<u32>,
    /// In a race, edited shaders have to draw the picture that ours do.
    pub matches_built_in: bool,
}

pub struct FrameCase {
    gpu: Gpu,
    files: ShaderFiles,
    extras: Extras,
    exact: Rc<ExactPictures>,
    pub subject: Subject,
    pub renderer: Renderer,
    pub surfaces: Surfaces,
    primer_bytes: Option<u64>,
    studio: Studio,
}

impl FrameCase {
    pub fn new(compiler: &mut Compiler, frames: &Frames, params: &Params, extras: Extras) -> Result<Self> {
        let (setup, settings) = (frames.setup(params)?, frames.methods.settings(params)?);
        let (gpu, files) = (compiler.gpu().clone(), frames.shader_files(&setup)?);
        settings.method.require(gpu.capabilities())?;
        compiler.read_from(files.clone());
        let scene = scene::load(&setup.scene, &frames.reach)?;
        let (surfaces, view) = (Surfaces::upload(&gpu, &scene)?, frames.view_of(&scene, &setup)?);
        let mut renderer = Renderer::new(compiler, &settings, surfaces.layout(&view))?;
        let primer_bytes = setup.primer.apply(compiler)?;
        // This sizes the pool, so the timed frames all fit.
        renderer.draw_complete(&surfaces, &view)?;
        let subject = Subject { scene: setup.scene, glsl: setup.glsl, view, motion: extras.compares.unwrap_or(0) };
        let (exact, studio) = (Rc::clone(&frames.exact), Studio::new(&gpu, files.clone(), frames.methods.clone()));
        Ok(Self { gpu, files, extras, exact, subject, renderer, surfaces, primer_bytes, studio })
    }

    fn departure_from_built_in(&self, picture: &RgbImage) -> Result<Option<String>> {
        if !self.extras.matches_built_in || self.files.edits().is_empty() {
            return Ok(None);
        }
        let (view, mut compiler) = (&self.subject.view, Compiler::new(&self.gpu, ShaderFiles::default()));
        let mut ours = Renderer::new(&mut compiler, self.renderer.settings(), self.surfaces.layout(view))?;
        ours.draw_complete(&self.surfaces, view)?;
        let ours = ours.read(view)?.image();
        let steps = picture.iter().zip(ours.iter()).map(|(edited, ours)| edited.abs_diff(*ours)).max().unwrap_or(0);
        Ok((steps > 1)
            .then(|| format!("the picture differs from that of the built-in shaders by up to {steps} of 255")))
    }
}

impl Case for FrameCase {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        self.renderer.draw(frame, &self.surfaces, &self.subject.view)
    }

    fn check(&mut self) -> Result<Check> {
        let timed_frame_fitted = self.renderer.collect(&PassTimes::new())?.is_some();
        let verified = verify(&self.gpu, &self.files, &mut self.renderer, &self.surfaces, &self.subject.view)?;
        let (truncated, deepest) = (verified.report.truncated_pixels, verified.counts.deepest());
        let unranked = (truncated > 0).then(|| {
            format!(
                "truncated: {truncated} pixels are cut {}; the deepest has {deepest}",
                self.renderer.settings().truncation()
            )
        });
        let fault = match verified.fault {
            None if !timed_frame_fitted => Some("the timed frames ran out of room, and so left work undone".into()),
            None => self.departure_from_built_in(&verified.picture)?,
            fault => fault,
        };
        let mut check =
            Check { compared: verified.checked_pixels > 0 || fault.is_some(), fault, unranked, ..Check::default() };
        let png =
            || if self.extras.compares.is_some() { crate::files::png(&verified.picture) } else { verified.drawn.png() };
        check.picture = self.extras.keeps_picture.then(png).transpose()?;
        check.digest = Some(Digest::of_picture(&verified.picture));
        let (gpu_bytes, is_users) = (self.renderer.gpu_bytes(), self.renderer.settings().method.is_users());
        if self.extras.compares.is_some() || is_users {
            let own = (&verified.picture, &mut self.renderer);
            check = self.exact.add_errors(check, own, (&self.gpu, &self.files), (&self.subject, &self.surfaces))?;
        }
        if self.extras.compares.is_some() {
            let may_compute = self.renderer.settings().params()[STAGE] == "compute" || is_users;
            let has_advantage = may_compute && self.gpu.capabilities().has(Need::Compute);
            check = check
                .metric("needs", self.renderer.needs().api())
                .metric("colour_spread", self.surfaces.colour_spread(&self.subject.view))
                .metric("compute_advantage", has_advantage.then(|| compute_advantage(&self.gpu)).transpose()?);
        }
        Ok(check
            .metric("fragments", verified.counts.fragments())
            .metric("deepest", deepest)
            .metric("truncated_pixels", truncated)
            .metric("gpu_bytes", gpu_bytes)
            .metric("parts", verified.report.parts.max(1))
            .metric("checked_pixels", verified.checked_pixels)
            .metric("primer_bytes", self.primer_bytes))
    }

    /// `input` is a wish, unless the case's own picture is meant.
    fn draw_live(&mut self, input: Value, clock: Clock) -> Result<LiveFrame> {
        if let Some(wish) = Option::deserialize(input)? {
            return self.studio.answer(&wish, &self.surfaces, clock);
        }
        let (_, times) = self.renderer.draw_timed(clock, &self.surfaces, &self.subject.view)?;
        Ok(LiveFrame {
            times,
            size: self.subject.view.size,
            pixels: self.renderer.read(&self.subject.view)?.flattened().into_flattened(),
            ..LiveFrame::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::{Recipe, completed};

    #[test]
    fn a_timed_frame_that_ran_out_of_room_is_wrong() {
        let gpu = Gpu::headless(None).unwrap();
        let chosen = Params::from([("scene".into(), "spheres".into()), ("size".into(), "16x9".into())]);
        let frames = Frames::new(&Recipe::default()).unwrap();
        let mut compiler = Compiler::new(&gpu, ShaderFiles::default());
        let mut case =
            FrameCase::new(&mut compiler, &frames, &completed(&frames.axes(), &chosen), Extras::default()).unwrap();
        case.subject.view.size *= 10;
        let mut fault_after_a_frame = || {
            Frame::once(&gpu, |frame| case.run(frame)).unwrap();
            case.check().unwrap().fault
        };
        assert!(fault_after_a_frame().is_some_and(|fault| fault.contains("ran out of room")));
        assert_eq!(fault_after_a_frame(), None);
    }
}
