//! Stochastic transparency, with the shader's random numbers.

use glam::DVec3;

use super::{Fragment, Pixel, Precision, alphas};

pub(super) fn mixed(x: u32) -> u32 {
    let x = (x ^ x >> 16).wrapping_mul(0x7feb_352d);
    let x = (x ^ x >> 15).wrapping_mul(0x846c_a68b);
    x ^ x >> 16
}

pub fn pixel(fragments: &[Fragment], opaque: DVec3, samples: u32, frames: u32, precision: Precision) -> Pixel {
    // Two shaders may round an alpha to different sides of a threshold, so both outcomes pass.
    let [low, high] = [-1e-6, 1e-6].map(|nudge| {
        let mut weighted = Vec::new();
        for frame in 0..frames {
            let nearest = Vec::from_iter((0..samples).map(|sample| {
                let covering =
                    fragments.iter().filter(|one| threshold(one, frame, sample, samples) < one.colour[3] + nudge);
                covering.map(|fragment| fragment.window_depth).fold(0.0, f32::max)
            }));
            let seen = |one: &Fragment| nearest.iter().filter(|&&depth| one.window_depth >= depth).count() as f64;
            weighted.extend(fragments.iter().map(|one| (one.light(), seen(one) / f64::from(samples))));
        }
        weighted.retain(|(_, weight)| *weight > 0.0);
        precision.average_over(opaque, weighted.into_iter(), precision.transmittance(alphas(fragments), false))
    });
    Pixel::within(low.light, (high.light - low.light).abs().max_element() + low.slack.max(high.slack))
}

/// The alpha above which the fragment covers this sample.
fn threshold(fragment: &Fragment, frame: u32, sample: u32, samples: u32) -> f32 {
    let random = mixed(mixed(mixed(fragment.position).wrapping_add(fragment.triangle)).wrapping_add(frame));
    let stratum = (sample * (random >> 8 | 1) + (random >> 16)) % samples;
    (stratum as f32 + ((random & 255) as f32 + 0.5) / 256.0) / samples as f32
}
