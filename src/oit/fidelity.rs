//! How far a picture is from the exact one.

use anyhow::Result;
use image::{Rgb, RgbImage};

/// Identical pictures have no finite ratio, and JSON has no infinity.
const HIGHEST_PSNR: f64 = 99.0;

pub struct Fidelity {
    /// In 8-bit steps, over all channels.
    pub max_error: u8,
    /// In decibels.
    pub psnr: f64,
    /// The mean of NVIDIA's FLIP (Andersson and others, 2020), from 0 to 1, at its usual 67 pixels a degree.
    pub flip: f64,
    pub flip_map: RgbImage,
}

impl Fidelity {
    pub fn of(picture: &RgbImage, exact: &RgbImage) -> Result<Self> {
        let (width, height) = exact.dimensions();
        if picture == exact {
            let flip_map = RgbImage::from_pixel(width, height, Rgb(flip_colour(0.0)));
            return Ok(Self { max_error: 0, psnr: HIGHEST_PSNR, flip: 0.0, flip_map });
        }
        let steps = || picture.iter().zip(exact.iter()).map(|(own, exact)| own.abs_diff(*exact));
        let mean_square = steps().map(|steps| f64::from(steps).powi(2)).sum::<f64>() / exact.len() as f64;
        let [picture, exact] = [picture, exact]
            .map(|image| flip_rs::RgbImage::new(image.width() as usize, image.height() as usize, image.to_vec()));
        let errors = flip_rs::ldr_flip(&exact?, &picture?, flip_rs::DEFAULT_PPD)?.into_pixels();
        let colours: [[u8; 3]; 256] = std::array::from_fn(|step| flip_colour(step as f32 / 255.0));
        Ok(Self {
            max_error: steps().max().unwrap_or(0),
            psnr: (10.0 * (255.0 * 255.0 / mean_square).log10()).min(HIGHEST_PSNR),
            flip: errors.iter().copied().map(f64::from).sum::<f64>() / errors.len() as f64,
            flip_map: RgbImage::from_fn(width, height, |x, y| {
                Rgb(colours[usize::from((errors[(y * width + x) as usize] * 255.0 + 0.5) as u8)])
            }),
        })
    }
}

/// The colour of an error from 0 to 1, in the magma scale that FLIP maps always use.
pub fn flip_colour(error: f32) -> [u8; 3] {
    flip_rs::MAGMA[usize::from((error * 255.0).round() as u8)].map(|level| (level * 255.0).round() as u8)
}

/// Each channel's distance from the exact picture's, times `gain`.
pub fn difference(picture: &RgbImage, exact: &RgbImage, gain: u8) -> RgbImage {
    let mut difference = picture.clone();
    difference.iter_mut().zip(exact.iter()).for_each(|(own, exact)| *own = own.abs_diff(*exact).saturating_mul(gain));
    difference
}
