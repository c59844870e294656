//! A picture's error against the exact one.

use std::cell::RefCell;
use std::io::Cursor;
use std::rc::Rc;

use anyhow::Result;
use image::RgbImage;

use crate::gpu::{Gpu, Need, ShaderFiles, Unsupported};
use crate::measure::{Check, Metric};
use crate::oit::{Exact, Fidelity, Surfaces, View};

pub fn metrics() -> [Metric; 3] {
    [
        Metric::new("max_error", "", "The largest difference from the exact picture, in 8-bit steps").headline(),
        Metric::new("psnr", "dB", "Peak signal-to-noise ratio against the exact picture; 99 means identical")
            .headline(),
        Metric::new("flip", "", "The mean FLIP error over the whole picture, from 0 to 1").headline(),
    ]
}

pub fn png(picture: &RgbImage) -> Result<Vec<u8>> {
    let mut png = Vec::new();
    picture.write_to(&mut Cursor::new(&mut png), image::ImageFormat::Png)?;
    Ok(png)
}

/// All that decides an exact picture.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub scene: String,
    pub glsl: String,
    pub view: View,
}

/// The cases that share a worker share one view, so its exact picture is drawn and checked once.
#[derive(Default)]
pub struct ExactPictures(RefCell<Option<(Subject, Rc<RgbImage>)>>);

impl ExactPictures {
    fn of(&self, (gpu, files): (&Gpu, &ShaderFiles), subject: &Subject, surfaces: &Surfaces) -> Result<Rc<RgbImage>> {
        let picture = match self.0.take().filter(|(known, _)| known == subject) {
            Some((_, picture)) => picture,
            None => {
                Exact::new(gpu, files, surfaces.layout(&subject.view))?.draw_verified(surfaces, &subject.view)?.into()
            }
        };
        self.0.replace(Some((subject.clone(), Rc::clone(&picture))));
        Ok(picture)
    }

    pub fn add_errors(
        &self,
        mut check: Check,
        picture: &RgbImage,
        (gpu, files): (&Gpu, &ShaderFiles),
        (subject, surfaces): (&Subject, &Surfaces),
    ) -> Result<Check> {
        let exact = match self.of((gpu, files), subject, surfaces) {
            Err(error) if error.is::<Unsupported>() => return Ok(Check { unranked: Some(error.to_string()), ..check }),
            // What spoilt this picture may have spoilt the exact one.
            Err(_) if check.fault.is_some() => return Ok(check),
            exact => exact?,
        };
        let Fidelity { max_error, psnr, flip, flip_map } = Fidelity::of(picture, &exact)?;
        // Only then has the CPU checked the exact picture.
        check.compared |= gpu.capabilities().has(Need::Compute);
        check.attach("exact", &png(&exact)?);
        check.attach("flip", &png(&flip_map)?);
        Ok(check.metric("max_error", max_error).metric("psnr", psnr).metric("flip", flip))
    }
}
