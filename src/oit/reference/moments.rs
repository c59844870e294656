//! Moment-based transparency, with another solver than the shader has, and roots to full precision.

use glam::DVec3;

use super::{DepthRange, Fragment, Pixel, Precision};

const OVERESTIMATION: f64 = 0.25;
/// What single precision leaves uncertain in a moment of one fragment. More fragments add to it.
const ROUNDING: f64 = 1.5e-7;

/// The same for a depth's place in a narrow range.
const DEPTH_ROUNDING: f64 = 2e-4;
/// And for the share of absorbance that comes out.
const SHARE_ROUNDING: f64 = 5e-4;

/// Rounding decides much here, and no two drivers round alike. So the sums that the GPU `stored` are checked first, and the
/// rest starts from them.
pub(super) fn pixel(
    fragments: &[Fragment],
    opaque: DVec3,
    (count, precision): (usize, Precision),
    range: DepthRange,
    stored: &[Vec<[f32; 4]>],
) -> Pixel {
    let Some(first) = fragments.first() else { return Pixel::within(opaque, 0.0) };
    let depths: Vec<f64> = fragments.iter().map(|fragment| range.warped_share(fragment.depth) * 2.0 - 1.0).collect();
    let absorbances: Vec<f64> = fragments.iter().map(|one| -(1.0 - one.light().w.min(0.9999)).ln()).collect();
    let is_half = precision == Precision::Half;
    let term = |k: usize, z: f64| if is_half { (k as f64 * z.acos()).cos() } else { z.powi(k as i32) };
    let sum_of = |k: usize| depths.iter().zip(&absorbances).map(|(&z, own)| own * term(k, z)).sum::<f64>();
    let kept = Vec::from_iter((0..=count).map(|k| f64::from(stored[k / 4][first.pixel as usize][k % 4])));
    let by_adding = (fragments.len() + 1) as f64 * if is_half { 1e-3 } else { 1e-7 };
    let room = |k: usize| sum_of(0) * (by_adding + (k * k + 4) as f64 * DEPTH_ROUNDING) + 1e-6 * fragments.len() as f64;
    if (0..=count).any(|k| (kept[k] - sum_of(k)).abs() > room(k)) {
        return Pixel::IMPOSSIBLE;
    }
    let (bias, safe): (f64, &[f64]) = match count {
        _ if is_half => (1e-3, &[1.0, 0.0, 0.5, 0.0, 0.375, 0.0, 0.3125, 0.0, 0.273_437_5]),
        4 => (5e-7, &[1.0, 0.0, 0.375, 0.0, 0.375]),
        6 => (5e-6, &[1.0, 0.0, 0.48, 0.0, 0.451, 0.0, 0.45]),
        _ => (5e-5, &[1.0, 0.0, 0.75, 0.0, 0.676_666_67, 0.0, 0.63, 0.0, 0.600_303_03]),
    };
    let (sums, most_absorbed) = if is_half { (powers_from_chebyshev(&kept), 9.0) } else { (kept, 40.0) };
    let total = sums[0];
    let moments_with =
        |bias: f64| Vec::from_iter(sums.iter().zip(safe).map(|(sum, safe)| sum / total * (1.0 - bias) + safe * bias));
    let (through, brightest) = ((-total).exp(), super::brightest(fragments));
    if !has_distribution(&moments_with(bias * 0.5)) {
        // Rounding has left moments that no layers could have, so the weights may be any.
        return Pixel::within(DVec3::splat(0.5 * brightest).lerp(opaque, through), 0.5 * brightest * (1.0 - through));
    }
    let pixel_with = |bias: f64| {
        let moments = moments_with(bias);
        let weights = depths.iter().map(|&z| (-(total * share_in_front(&moments, z)).min(most_absorbed)).exp());
        precision.average_over(opaque, fragments.iter().map(Fragment::light).zip(weights), [through; 2])
    };
    // Rounding acts like a change of bias. Where that matters, as for close sheets, the shader has as much room.
    let (own, noise) = (pixel_with(bias), ROUNDING * (fragments.len() as f64).sqrt() * count as f64);
    let others = [(bias - noise).max(bias / 2.0), bias + noise].map(pixel_with);
    let by_bias: f64 = others.into_iter().map(|other| (other.light - own.light).abs().max_element()).sum();
    Pixel::within(own.light, own.slack + 2.0 * by_bias + (SHARE_ROUNDING * total).min(0.01) * brightest)
}

/// A power of the cosine is a binomial sum of cosines of multiples.
fn powers_from_chebyshev(sums: &[f64]) -> Vec<f64> {
    let power = |n: usize| {
        let binomials =
            (0..=n).scan(1.0, |next, k| Some(std::mem::replace(next, *next * (n - k) as f64 / (k + 1) as f64)));
        binomials.enumerate().map(|(k, binomial)| binomial * sums[n.abs_diff(2 * k)]).sum::<f64>() / 2f64.powi(n as i32)
    };
    (0..sums.len()).map(power).collect()
}

/// Whether their Hankel matrix is positive definite.
fn has_distribution(moments: &[f64]) -> bool {
    (1..=moments.len() / 2 + 1).all(|size| {
        let equation = |row: usize| [&moments[row..row + size], &[f64::from(row + 1 == size)]].concat();
        solve((0..size).map(equation).collect())[size - 1] > 0.0
    })
}

fn share_in_front(moments: &[f64], z: f64) -> f64 {
    let size = moments.len() / 2 + 1;
    let equation = |row: usize| [&moments[row..row + size], &[z.powi(row as i32)]].concat();
    let mut points = roots(solve((0..size).map(equation).collect()));
    points.insert(0, z);
    let mut steps: Vec<f64> = points.iter().map(|&point| f64::from(point < z)).collect();
    steps[0] = OVERESTIMATION;
    for order in 1..size {
        for i in (order..size).rev() {
            steps[i] = (steps[i] - steps[i - 1]) / (points[i] - points[i - order]);
        }
    }
    // From Newton's form to powers, whose means are the moments.
    for order in (0..size - 1).rev() {
        for i in order..size - 1 {
            steps[i] -= points[order] * steps[i + 1];
        }
    }
    steps.iter().zip(moments).map(|(term, moment)| term * moment).sum::<f64>().clamp(0.0, 1.0)
}

/// Gauss-Jordan elimination of a positive definite system, each row ending in its right side.
fn solve(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    let size = rows.len();
    for pivot in 0..size {
        let lead: Vec<f64> = rows[pivot].iter().map(|term| term / rows[pivot][pivot]).collect();
        for row in &mut rows {
            let factor = row[pivot];
            row.iter_mut().zip(&lead).for_each(|(term, lead)| *term -= factor * lead);
        }
        rows[pivot] = lead;
    }
    rows.iter().map(|row| row[size]).collect()
}

/// Of a polynomial whose roots are all real, lowest term first. Each is found from zero by Laguerre's method and then
/// divided out, which is stable in that order, and leaves one at infinity for the last.
fn roots(mut terms: Vec<f64>) -> Vec<f64> {
    let mut found = Vec::new();
    while terms.len() > 1 {
        let (degree, mut x) = (terms.len() as f64 - 1.0, 0.0);
        for _ in 0..if degree > 2.0 { 10 } else { 1 } {
            let horner = |[value, slope, bend]: [f64; 3], term| [value * x + term, slope * x + value, bend * x + slope];
            let [value, slope, bend] = terms.iter().rev().fold([0.0; 3], horner);
            let spread = ((degree - 1.0) * ((degree - 1.0) * slope * slope - 2.0 * degree * value * bend)).max(0.0);
            x -= degree * value / (slope + spread.sqrt().copysign(slope));
        }
        (1..terms.len() - 1).rev().for_each(|i| terms[i] += terms[i + 1] * x);
        terms.remove(0);
        found.push(x);
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_root_next_to_zero_or_far_away_spoils_no_other() {
        for expected in [[1e-13, -0.7, 0.8, -1.0], [0.0, 0.5, -1.0, 1e9]] {
            let times_factor = |terms: Vec<f64>, root: f64| {
                let (raised, kept) = ([&[0.0], &terms[..]].concat(), [&terms[..], &[0.0]].concat());
                raised.iter().zip(kept).map(|(raised, kept)| raised - root * kept).collect()
            };
            let found = super::roots(expected.into_iter().fold(vec![1.0], times_factor));
            let is_found = |root: f64| found.iter().any(|x| (x - root).abs() < 1e-9 * root.abs().max(1.0));
            assert!(expected.into_iter().all(is_found), "{found:?}");
        }
    }
}
