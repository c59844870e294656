//! How far a picture is from the exact one.

use anyhow::Result;
use glam::UVec2;
use image::{Rgb, RgbImage, imageops};

/// Identical pictures have no finite ratio, and JSON has no infinity.
const HIGHEST_PSNR: f64 = 99.0;
/// In 8-bit steps: the exact picture rounds each colour that it stores, and the other one may round what it blends.
pub(super) const ROUNDING: u8 = 2;
/// Twice as far as FLIP's filters reach.
const FLIP_MARGIN: u32 = 24;
/// A region has the square of this share of the covered pixels, whatever their number.
const REGION_SHARE: f64 = 1.0 / 16.0;
const LEAST_REGION_SIDE: usize = 2;

#[derive(Clone, Default)]
pub struct Fidelity {
    /// In 8-bit steps, over all channels.
    pub max_error: u8,
    /// In decibels.
    pub psnr: f64,
    /// The mean of NVIDIA's FLIP (Andersson and others, 2020), from 0 to 1, at its usual 67 pixels a degree.
    pub flip: f64,
    /// The same without rounding, over the pixels that have transparency or an error.
    pub flip_covered: f64,
    /// That in the square where it is highest.
    pub flip_worst: f64,
    pub flip_map: RgbImage,
}

impl Fidelity {
    /// `covered` tells which pixels have a transparent fragment.
    pub fn of(picture: &RgbImage, exact: &RgbImage, covered: &[bool]) -> Result<Self> {
        let steps = || picture.iter().zip(exact.iter()).map(|(own, exact)| own.abs_diff(*exact));
        let mean_square = steps().map(|steps| u64::from(steps).pow(2)).sum::<u64>() as f64 / exact.len() as f64;
        let (mut unrounded, mut judged) = (picture.clone(), covered.to_vec());
        for ((own, exact), is_judged) in unrounded.pixels_mut().zip(exact.pixels()).zip(&mut judged) {
            if (0..3).all(|channel| own[channel].abs_diff(exact[channel]) <= ROUNDING) {
                *own = *exact;
            }
            *is_judged |= own != exact;
        }
        let errors = flip(picture, exact)?;
        let beyond_rounding = if unrounded == *picture { errors.clone() } else { flip(&unrounded, exact)? };
        let (flip_covered, flip_worst) = pooled(&beyond_rounding, &judged, exact.width() as usize);
        let colours: [[u8; 3]; 256] = std::array::from_fn(|step| flip_colour(step as f32 / 255.0));
        Ok(Self {
            max_error: steps().max().unwrap_or(0),
            psnr: (10.0 * (255.0 * 255.0 / mean_square).log10()).min(HIGHEST_PSNR),
            flip: errors.iter().copied().map(f64::from).sum::<f64>() / errors.len() as f64,
            flip_covered,
            flip_worst,
            flip_map: RgbImage::from_fn(exact.width(), exact.height(), |x, y| {
                Rgb(colours[usize::from((errors[(y * exact.width() + x) as usize] * 255.0 + 0.5) as u8)])
            }),
        })
    }
}

/// The least and the greatest corner of the pixels that are set.
pub(super) fn box_around(set: impl Iterator<Item = bool>, width: u32) -> Option<(UVec2, UVec2)> {
    let pixels =
        (0..).zip(set).filter(|&(_, is_set)| is_set).map(|(index, _)| UVec2::new(index % width, index / width));
    pixels.map(|pixel| (pixel, pixel)).reduce(|all, own| (all.0.min(own.0), all.1.max(own.1)))
}

/// For each pixel. It is worked out only around those that differ, since it is slow.
fn flip(picture: &RgbImage, exact: &RgbImage) -> Result<Vec<f32>> {
    let (size, mut errors) = (UVec2::from(exact.dimensions()), vec![0.0; exact.len() / 3]);
    let differing = picture.pixels().zip(exact.pixels()).map(|(own, exact)| own != exact);
    let Some((least, most)) = box_around(differing, size.x) else { return Ok(errors) };
    let start = least.saturating_sub(UVec2::splat(FLIP_MARGIN));
    let part = (most + FLIP_MARGIN + 1).min(size) - start;
    let [picture, exact] = [picture, exact].map(|image| {
        let cropped = imageops::crop_imm(image, start.x, start.y, part.x, part.y).to_image();
        flip_rs::RgbImage::new(part.x as usize, part.y as usize, cropped.into_raw())
    });
    let found = flip_rs::ldr_flip(&exact?, &picture?, flip_rs::DEFAULT_PPD)?.into_pixels();
    for (row, found) in errors.chunks_mut(size.x as usize).skip(start.y as usize).zip(found.chunks(part.x as usize)) {
        row[start.x as usize..][..found.len()].copy_from_slice(found);
    }
    Ok(errors)
}

/// The mean over the judged pixels, and the highest such mean of any square.
fn pooled(errors: &[f32], judged: &[bool], width: usize) -> (f64, f64) {
    // Sums of error and of pixels, over all that lies above and to the left.
    let mut sums = vec![glam::DVec2::ZERO; (width + 1) * (errors.len() / width + 1)];
    for (index, (&error, &is_judged)) in errors.iter().zip(judged).enumerate() {
        let (at, own) = (index + index / width + width + 2, glam::DVec2::new(error.into(), 1.0) * f64::from(is_judged));
        sums[at] = own + sums[at - 1] + sums[at - width - 1] - sums[at - width - 2];
    }
    let (whole, height) = (sums[sums.len() - 1], errors.len() / width);
    let side = ((whole.y.sqrt() * REGION_SHARE).round() as usize).max(LEAST_REGION_SIDE).min(width).min(height);
    // A square that barely touches the surfaces is no region of them.
    let fewest = ((side * side) as f64 / 2.0).min(whole.y).max(1.0);
    let mean_from = |at: usize| {
        let below = at + side * (width + 1);
        let own = sums[below + side] - sums[below] - sums[at + side] + sums[at];
        own.x / own.y.max(fewest)
    };
    let corners = (0..=height - side).flat_map(|y| (0..=width - side).map(move |x| y * (width + 1) + x));
    (whole.x / whole.y.max(1.0), corners.map(mean_from).fold(0.0, f64::max))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn grey(level: u8) -> RgbImage {
        RgbImage::from_pixel(160, 90, Rgb([level; 3]))
    }

    /// A grey picture with a square of another level, and where that lies.
    fn square(side: u32, level: u8) -> (RgbImage, Vec<bool>) {
        let is_inside = |x: u32, y: u32| x.wrapping_sub(50) < side && y.wrapping_sub(5) < side;
        let picture = RgbImage::from_fn(160, 90, |x, y| Rgb([if is_inside(x, y) { level } else { 100 }; 3]));
        (picture, (0..160 * 90).map(|index| is_inside(index % 160, index / 160)).collect())
    }

    #[test]
    fn errors_have_their_known_values() {
        let judged = |level| Fidelity::of(&grey(level), &grey(100), &[true; 160 * 90]).unwrap();
        let [same, rounded, near, far] = [100, 102, 110, 255].map(judged);
        assert_eq!((same.max_error, same.flip, near.max_error, far.max_error), (0, 0.0, 10, 155));
        assert!((near.psnr - 28.131).abs() < 1e-3);
        // From NVIDIA's own flip-evaluator.
        for (own, expected) in [(near, 0.153_475), (far, 0.951_157)] {
            assert!([own.flip, own.flip_covered, own.flip_worst].iter().all(|flip| (flip - expected).abs() < 1e-4));
        }
        assert!(rounded.flip > 0.01 && rounded.flip_covered == 0.0 && rounded.flip_worst == 0.0);
    }

    #[test]
    fn an_error_counts_alike_on_a_small_object_and_shows_as_a_region_of_a_large_one() {
        let [small, large] =
            [8, 80].map(|side| square(side, 140)).map(|own| Fidelity::of(&own.0, &grey(100), &own.1).unwrap());
        assert!(small.flip < large.flip / 30.0 && (small.flip_covered / large.flip_covered - 1.0).abs() < 0.25);
        let within_large = Fidelity::of(&square(8, 140).0, &grey(100), &[true; 160 * 90]).unwrap();
        assert!(within_large.flip_covered < 0.01 && within_large.flip_worst > 0.3);
        // What a technique spoils counts, even where it had nothing to draw.
        assert!(Fidelity::of(&square(8, 140).0, &grey(100), &[false; 160 * 90]).unwrap().flip_covered > 0.3);
    }

    #[test]
    fn cropping_changes_no_error() {
        let (picture, exact) = (square(8, 140).0, square(30, 90).0);
        let whole = [&exact, &picture].map(|own| flip_rs::RgbImage::new(160, 90, own.to_vec()).unwrap());
        let expected = flip_rs::ldr_flip(&whole[0], &whole[1], flip_rs::DEFAULT_PPD).unwrap().into_pixels();
        assert!(
            flip(&picture, &exact).unwrap().iter().zip(expected).all(|(own, expected)| (own - expected).abs() < 1e-5)
        );
    }
}
