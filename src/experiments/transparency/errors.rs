//! A picture's error against the exact one.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use image::RgbImage;

use crate::files::png;
use crate::gpu::{Gpu, Need, ShaderFiles, Unsupported};
use crate::measure::{Check, Metric};
use crate::oit::{DepthCounts, Exact, Fidelity, Flicker, Renderer, Surfaces, View, orbit_around};

pub fn metrics() -> [Metric; 5] {
    let covered = "The mean FLIP error over the pixels that have transparency, without differences of up to 2 steps";
    [
        Metric::new("max_error", "", "The largest difference from the exact picture, in 8-bit steps").headline(),
        Metric::new("psnr", "dB", "Peak signal-to-noise ratio against the exact picture; 99 means identical"),
        Metric::new("flip", "", "The mean FLIP error over the whole picture, from 0 to 1").headline(),
        Metric::new("flip_covered", "", covered).headline(),
        Metric::new("flip_worst", "", "The same in the worst square, which is 0.4% of those pixels").headline(),
    ]
}

/// All that decides an exact picture.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub scene: String,
    pub glsl: String,
    pub view: View,
    /// How many frames of an orbit are judged too.
    pub motion: u32,
}

struct Reference {
    picture: RgbImage,
    counts: DepthCounts,
    /// The frames of a short orbit, each with its exact picture and how many pixels have transparency.
    motion: Vec<(View, RgbImage, u64)>,
}

/// The cases that share a worker share one view, so its exact pictures are drawn and checked once.
#[derive(Default)]
pub struct ExactPictures(RefCell<Option<(Subject, Rc<Reference>)>>);

impl ExactPictures {
    fn of(&self, (gpu, files): (&Gpu, &ShaderFiles), subject: &Subject, surfaces: &Surfaces) -> Result<Rc<Reference>> {
        let reference = match self.0.take().filter(|(known, _)| known == subject) {
            Some((_, reference)) => reference,
            None => {
                let mut exact = Exact::new(gpu, files, surfaces.layout(&subject.view))?;
                let (picture, counts) = exact.draw_verified(surfaces, &subject.view)?;
                let frame = |view: View| {
                    let (picture, counts) = exact.draw(surfaces, &view)?;
                    Ok((view, picture, counts.pixels_deeper_than(0)))
                };
                let motion = orbit_around(&subject.view, &counts, subject.motion).into_iter().map(frame);
                Rc::new(Reference { motion: motion.collect::<Result<_>>()?, picture, counts })
            }
        };
        self.0.replace(Some((subject.clone(), Rc::clone(&reference))));
        Ok(reference)
    }

    /// `picture` is the renderer's, of the subject's view.
    pub fn add_errors(
        &self,
        mut check: Check,
        (picture, renderer): (&RgbImage, &mut Renderer),
        (gpu, files): (&Gpu, &ShaderFiles),
        (subject, surfaces): (&Subject, &Surfaces),
    ) -> Result<Check> {
        let exact = match self.of((gpu, files), subject, surfaces) {
            Err(error) if error.is::<Unsupported>() => return Ok(Check { unranked: Some(error.to_string()), ..check }),
            // What spoilt this picture may have spoilt the exact one.
            Err(_) if check.fault.is_some() => return Ok(check),
            exact => exact?,
        };
        let errors = Fidelity::of(picture, &exact.picture, &exact.counts.covered())?;
        // Only then has the CPU checked the exact picture.
        check.compared |= gpu.capabilities().has(Need::Compute);
        // What a cap leaves out is in the error.
        check.unranked = None;
        check.attach("exact", &png(&exact.picture)?);
        check.attach("flip", &png(&errors.flip_map)?);
        let mut flicker = Flicker::default();
        for (view, exact, covered_pixels) in &exact.motion {
            let report = renderer.draw_complete(surfaces, view)?;
            check.fault = check.fault.or(report.fault);
            flicker.add(&renderer.read(view)?.image(), exact, *covered_pixels);
        }
        Ok(check
            .metric("max_error", errors.max_error)
            .metric("psnr", errors.psnr)
            .metric("flip", errors.flip)
            .metric("flip_covered", errors.flip_covered)
            .metric("flip_worst", errors.flip_worst)
            .metric("flicker", (subject.motion > 0).then_some(flicker.worst)))
    }
}
