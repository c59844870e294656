//! Wavelet transparency, with no wavelets: all those of Haar up to a rank hold just the mean absorbance of each slice.

use glam::DVec3;

use super::{DepthRange, Fragment, Pixel, Precision, alphas, brightest};

/// What single precision leaves uncertain in a depth's place in a narrow range.
const DEPTH_ROUNDING: f64 = 1e-4;

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3, rank: u32, range: DepthRange) -> Pixel {
    let slices = 2 << rank;
    let places = fragments.iter().map(|own| range.warped_share(own.depth) * f64::from(slices - 1));
    let steps = Vec::from_iter(places.zip(alphas(fragments).map(|alpha| -(1.0 - alpha.min(0.9999)).ln())));
    let share =
        |(place, absorbance): (f64, f64), slice: i32| absorbance * (f64::from(slice + 1) - place).clamp(0.0, 1.0);
    let means = Vec::from_iter((-1..slices).map(|slice| steps.iter().map(|&step| share(step, slice)).sum::<f64>()));
    let weight = |&step: &(f64, f64)| {
        let below = (step.0 - 0.5).floor();
        let [near, far] =
            [0, 1].map(|side| below as i32 + side).map(|slice| means[(slice + 1) as usize] - share(step, slice));
        (-(near + (far - near) * (step.0 - 0.5 - below)).clamp(0.0, 40.0)).exp()
    };
    let (weighted, total) =
        (fragments.iter().map(Fragment::light).zip(steps.iter().map(weight)), means[slices as usize]);
    let own = Precision::Single.average_over(opaque, weighted, [(-total).exp(); 2]);
    Pixel::within(own.light, (DEPTH_ROUNDING * f64::from(slices) * total).min(0.01) * brightest(fragments))
}
