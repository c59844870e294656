//! The weighted average of some fragments over what lies behind, with all that a GPU's rounding may make of it.

use glam::{DVec3, DVec4};
use serde::Deserialize;

use super::Pixel;

/// A half float's step, as a share of its value. Some drivers round towards zero, and so lose a whole one.
const HALF_STEP: f64 = 1.0 / 1024.0;
const LEAST_HALF: f64 = 6e-8;
const GREATEST_HALF: f64 = 65504.0;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    Half,
    Single,
}

/// The least and the most.
pub type Bounds<T> = [T; 2];

impl Precision {
    /// Of terms that are not negative, added up by blending.
    pub fn sum(self, terms: impl Iterator<Item = DVec4>) -> Bounds<DVec4> {
        if self == Self::Single {
            return [terms.sum(); 2];
        }
        let add = |[low, high]: Bounds<DVec4>, term: DVec4| {
            let low = low.max((low + term * (1.0 - HALF_STEP)) * (1.0 - HALF_STEP) - 2.0 * LEAST_HALF);
            [low, (high + term * (1.0 + HALF_STEP)) * (1.0 + HALF_STEP / 2.0) + LEAST_HALF]
        };
        terms.fold([DVec4::ZERO; 2], add).map(|sum| sum.min(DVec4::splat(GREATEST_HALF)))
    }

    /// Multiplied up by blending. At half precision it is kept in 8 bits, or else in a half float.
    pub fn transmittance(self, alphas: impl Iterator<Item = f64>, in_8_bits: bool) -> Bounds<f64> {
        let (step, share) = match self {
            Self::Single => (0.0, 0.0),
            Self::Half if in_8_bits => (1.0 / 255.0, 0.5 / 255.0),
            Self::Half => (LEAST_HALF, 2.0 * HALF_STEP),
        };
        alphas.fold([1.0; 2], |[low, high], alpha| {
            [(low * (1.0 - alpha - share) - step).max(0.0), (high * (1.0 - alpha + share) + step).min(high)]
        })
    }

    /// The mean of some colours by alpha times weight.
    pub fn average_over(
        self,
        under: DVec3,
        weighted: impl Iterator<Item = (DVec4, f64)>,
        transmittance: Bounds<f64>,
    ) -> Pixel {
        let mut brightest = DVec3::ONE;
        let weighted = weighted.inspect(|(colour, _)| brightest = brightest.max(colour.truncate()));
        let [low, high] = self.sum(weighted.map(|(colour, weight)| colour.with_w(1.0) * colour.w * weight));
        let averages = [(low, high), (high, low)].map(|(light, weight)| light.truncate() / weight.w.max(1e-30));
        let lights = averages.map(|average| transmittance.map(|share| average.min(brightest).lerp(under, share)));
        let [least, most] = [DVec3::min, DVec3::max].map(|pick| lights.as_flattened().iter().copied().reduce(pick));
        let (least, most) = (least.unwrap_or_default(), most.unwrap_or_default());
        Pixel::within((least + most) / 2.0, (most - least).max_element() / 2.0)
    }
}
