//! When to stop: warming up and sampling within a process, and adding processes. It knows nothing of GPUs.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::statistics::{Estimate, median, relative_error_of_median};
use crate::gpu::PassTimes;

/// Shorter work is repeated within a sample until it takes about this long.
const SAMPLE_MS: f64 = 2.0;
const MOST_REPEATS: u32 = 1000;
/// Times have settled when the medians of the last two windows of this many samples agree this well.
const WINDOW: usize = 5;
const SETTLED: f64 = 0.01;
const FEWEST_SAMPLES: usize = 9;
const MOST_SAMPLES: usize = 60;
const SAMPLE_NOISE: f64 = 0.0015;
/// The interval's half width at which a case needs no more processes. A fifth of the margin.
const CASE_NOISE: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    /// Warming up lasts at least the first and, unless one sample takes longer, at most the second.
    pub warm_up_ms: [f64; 2],
    pub sampling_ms: f64,
}

/// Runs the work so many times in one submission, and gives the total time of each pass and on the wall clock.
pub(super) trait Stopwatch {
    fn time(&mut self, repeats: u32) -> Result<(PassTimes, f64)>;
}

/// Gives the time of each pass for one run of the work, for each sample.
pub(super) fn sample(stopwatch: &mut impl Stopwatch, effort: Effort) -> Result<Vec<PassTimes>> {
    let repeats = warm_up(stopwatch, effort)?;
    let (mut samples, mut totals, mut spent_ms) = (Vec::new(), Vec::new(), 0.0);
    loop {
        let (mut passes, wall_ms) = stopwatch.time(repeats)?;
        passes.values_mut().for_each(|ms| *ms /= f64::from(repeats));
        totals.push(passes.values().sum());
        samples.push(passes);
        spent_ms += wall_ms;
        let quiet = totals.len() >= FEWEST_SAMPLES && relative_error_of_median(&totals) <= SAMPLE_NOISE;
        // Slow work still gets three samples, unless that would take far longer than the budget.
        let out_of_time = spent_ms >= effort.sampling_ms * if totals.len() < 3 { 5.0 } else { 1.0 };
        if quiet || out_of_time || totals.len() == MOST_SAMPLES {
            return Ok(samples);
        }
    }
}

/// Gives the repeats that make a sample long enough for the timer.
fn warm_up(stopwatch: &mut impl Stopwatch, effort: Effort) -> Result<u32> {
    let (mut repeats, mut totals, mut spent_ms) = (1, Vec::new(), 0.0);
    loop {
        let (passes, wall_ms) = stopwatch.time(repeats)?;
        let total: f64 = passes.values().sum();
        spent_ms += wall_ms;
        // The wall time counts too, since a case may do untimed work around what is timed.
        if total < SAMPLE_MS / 2.0 && wall_ms < SAMPLE_MS * 10.0 && repeats < MOST_REPEATS {
            repeats = (f64::from(repeats) * (SAMPLE_MS / total).min(10.0)).min(MOST_REPEATS.into()) as u32;
            totals.clear();
            continue;
        }
        totals.push(total);
        let settled = totals.last_chunk::<{ 2 * WINDOW }>().is_some_and(|last| {
            let (earlier, later) = last.split_at(WINDOW);
            (median(earlier) / median(later) - 1.0).abs() <= SETTLED
        });
        if spent_ms >= effort.warm_up_ms[usize::from(!settled)] {
            return Ok(repeats);
        }
    }
}

pub(super) fn needs_more_processes(estimate: &Estimate) -> bool {
    estimate.noise() > CASE_NOISE
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Plan;
    use crate::measure::simulation::Made;

    fn samples_of(ms_at: impl FnMut(f64) -> f64) -> Vec<f64> {
        let samples = sample(&mut Made { ms_at, now_ms: 0.0 }, Plan::THOROUGH.effort).unwrap();
        samples.iter().map(|passes| passes["work"]).collect()
    }

    #[test]
    fn work_shorter_than_a_tick_is_batched() {
        assert!((median(&samples_of(|_| 0.004)) / 0.004 - 1.0).abs() < 0.02);
    }

    #[test]
    fn warming_up_outlasts_a_ramp() {
        let samples = samples_of(|now_ms| 3.0 * (6.0 - now_ms / 100.0).max(1.0));
        assert!(samples.iter().all(|ms| (ms - 3.0).abs() < 0.03), "{samples:?}");
    }

    #[test]
    fn sampling_stops_on_the_noise_target_or_the_budget() {
        let mut random = fastrand::Rng::with_seed(1);
        assert_eq!(samples_of(|_| 3.0).len(), FEWEST_SAMPLES);
        assert_eq!(samples_of(|_| 2.0 + random.f64()).len(), MOST_SAMPLES);
        assert_eq!(samples_of(|_| 300.0).len(), 3);
        assert_eq!(samples_of(|_| 9000.0).len(), 1);
    }
}
