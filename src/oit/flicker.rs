//! Change between frames that the exact pictures lack.
//!
//! The camera moves so slowly that surfaces shift by about a pixel a frame. An error that only moves with them is then
//! found next to where it was, and what is not found there has popped.

use glam::DVec2;
use image::RgbImage;

use super::census::DepthCounts;
use super::fidelity::{ROUNDING, box_around};
use super::view::View;

/// In radians, for an object of a few pixels.
const LONGEST_STEP: f64 = 0.05;

/// The frames of a short orbit, with `view` in their middle. `counts` are those of `view`.
pub fn orbit_around(view: &View, counts: &DepthCounts, frames: u32) -> Vec<View> {
    let extent =
        box_around(counts.covered().into_iter(), view.size.x).map_or(1, |(least, most)| (most - least).max_element());
    let step = (2.0 / f64::from(extent)).min(LONGEST_STEP);
    let turned = |frame: u32| {
        let mut view = view.clone();
        view.camera.orbit(DVec2::X * step * (f64::from(frame) - (f64::from(frames) - 1.0) / 2.0));
        view
    };
    (0..frames).map(turned).collect()
}

/// Takes frames in their order.
#[derive(Default)]
pub struct Flicker {
    /// The last frame less its exact picture.
    last: Option<Vec<i16>>,
    /// Of any two frames in a row, in 8-bit steps, as a mean over the pixels that have transparency.
    pub worst: f64,
}

impl Flicker {
    pub fn add(&mut self, picture: &RgbImage, exact: &RgbImage, covered_pixels: u64) {
        let errors =
            Vec::from_iter(picture.iter().zip(exact.iter()).map(|(&own, &exact)| i16::from(own) - i16::from(exact)));
        if let Some(last) = &self.last {
            let (width, height) = (exact.width() as usize, exact.height() as usize);
            // How far an error lies outside those around its pixel in the other frame.
            let unexplained = |own: &[i16], other: &[i16], at: usize| {
                let around = |middle: usize, length: usize| middle.saturating_sub(1)..(middle + 2).min(length);
                let (x, y) = (at / 3 % width, at / 3 / width);
                let near =
                    around(y, height).flat_map(|y| around(x, width).map(move |x| other[(y * width + x) * 3 + at % 3]));
                let (least, most) =
                    near.fold((i16::MAX, i16::MIN), |(least, most), own| (least.min(own), most.max(own)));
                (least - own[at]).max(own[at] - most)
            };
            let popped = |pixel: usize| {
                let changed = (pixel * 3..pixel * 3 + 3).filter(|&at| errors[at].abs_diff(last[at]) > ROUNDING.into());
                let steps = changed.map(|at| unexplained(&errors, last, at).max(unexplained(last, &errors, at)));
                steps.max().filter(|&steps| steps > ROUNDING.into()).map_or(0.0, f64::from)
            };
            self.worst = self.worst.max((0..width * height).map(popped).sum::<f64>() / covered_pixels.max(1) as f64);
        }
        self.last = Some(errors);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_that_moves_along_is_no_flicker_but_one_that_appears_or_goes_is() {
        let band = |start: u32, level| {
            RgbImage::from_fn(40, 10, |x, _| image::Rgb([if x.wrapping_sub(start) < 10 { level } else { 50 }; 3]))
        };
        let flicker = |levels: [u8; 3]| {
            let mut flicker = Flicker::default();
            (5..).zip(levels).for_each(|(start, level)| flicker.add(&band(start, level), &band(start, 100), 100));
            flicker.worst
        };
        assert_eq!(
            [[100; 3], [180; 3], [99, 101, 99], [100, 100, 140], [70, 100, 100]].map(flicker),
            [0.0, 0.0, 0.0, 40.0, 30.0]
        );
    }
}
