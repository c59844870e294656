//! One technique on one view, as a case that the engine can time and check.

use anyhow::Result;
use glam::DVec2;
use image::RgbImage;

use super::{Purpose, Setup, comparison};
use crate::gpu::{Compiler, Frame, Gpu, PassTimes, ShaderFiles};
use crate::measure::{Case, Check, parse_size};
use crate::oit::{Renderer, Surfaces, View, ViewOptions, verify};
use crate::scene;

pub struct FrameCase {
    gpu: Gpu,
    files: ShaderFiles,
    purpose: Purpose,
    /// The scene and the shaders, in words.
    subject: String,
    pub renderer: Renderer,
    pub surfaces: Surfaces,
    pub view: View,
    primer_bytes: Option<u64>,
}

impl FrameCase {
    pub fn new(compiler: &mut Compiler, setup: &Setup, options: &ViewOptions, purpose: Purpose) -> Result<Self> {
        let (gpu, files) = (compiler.gpu().clone(), setup.shader_files()?);
        compiler.read_from(files.clone());
        let mut renderer = Renderer::new(compiler, setup.settings)?;
        let scene = scene::load(&setup.scene, &setup.reach)?;
        let (surfaces, mut view) =
            (Surfaces::upload(&gpu, &scene)?, options.view_of(&scene, parse_size(&setup.size)?)?);
        if let Some(degrees) = setup.turn.filter(|&degrees| degrees != 0.0) {
            view.camera.orbit(DVec2::new(-degrees.to_radians(), 0.0));
        }
        let subject = format!("{} {}", setup.scene, setup.glsl);
        let primer_bytes = setup.primer.apply(compiler)?;
        // This sizes the pool, so the timed frames all fit.
        renderer.draw_complete(&surfaces, &view)?;
        Ok(Self { gpu, files, purpose, subject, renderer, surfaces, view, primer_bytes })
    }

    /// In a race, edited shaders have to draw the picture that ours do.
    fn departure_from_built_in(&self, picture: &RgbImage) -> Result<Option<String>> {
        if self.purpose != Purpose::Sort || self.files.folder().is_none() {
            return Ok(None);
        }
        let mut ours = Renderer::new(&mut Compiler::new(&self.gpu, ShaderFiles::default()), self.renderer.settings())?;
        ours.draw_complete(&self.surfaces, &self.view)?;
        let ours = ours.picture()?.read_image()?;
        let steps = picture.iter().zip(ours.iter()).map(|(edited, ours)| edited.abs_diff(*ours)).max().unwrap_or(0);
        Ok((steps > 1)
            .then(|| format!("the picture differs from that of the built-in shaders by up to {steps} of 255")))
    }
}

impl Case for FrameCase {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        self.renderer.draw(frame, &self.surfaces, &self.view)
    }

    fn check(&mut self) -> Result<Check> {
        let timed_frame_fitted = self.renderer.collect(&PassTimes::new())?.is_some();
        let verified = verify(&self.gpu, &self.files, &mut self.renderer, &self.surfaces, &self.view)?;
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
        if self.purpose != Purpose::Sort {
            check.picture = Some(comparison::png(&verified.picture)?);
        }
        if self.purpose == Purpose::Compare {
            let exact = comparison::exact_picture((&self.gpu, &self.files), &self.subject, &self.surfaces, &self.view);
            check = comparison::add_errors(check, &verified.picture, exact)?;
        }
        Ok(check
            .metric("fragments", verified.counts.fragments())
            .metric("deepest", deepest)
            .metric("truncated_pixels", truncated)
            .metric("gpu_bytes", self.renderer.gpu_bytes())
            .metric("parts", verified.report.parts.max(1))
            .metric("checked_pixels", verified.checked_pixels)
            .metric("primer_bytes", self.primer_bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::{Params, completed, typed};

    #[test]
    fn a_timed_frame_that_ran_out_of_room_is_wrong() {
        let gpu = Gpu::headless(None).unwrap();
        let chosen = Params::from([("scene".into(), "spheres".into()), ("size".into(), "16x9".into())]);
        let setup: Setup = typed(&completed(&super::super::axes(), &chosen)).unwrap();
        let mut compiler = Compiler::new(&gpu, ShaderFiles::default());
        let mut case = FrameCase::new(&mut compiler, &setup, &ViewOptions::default(), Purpose::Render).unwrap();
        case.view.size *= 10;
        let mut fault_after_a_frame = || {
            Frame::once(&gpu, |frame| case.run(frame)).unwrap();
            case.check().unwrap().fault
        };
        assert!(fault_after_a_frame().is_some_and(|fault| fault.contains("ran out of room")));
        assert_eq!(fault_after_a_frame(), None);
    }
}
