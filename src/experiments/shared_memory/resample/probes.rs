//! The untimed runs of `resample`: the cache's rates, who wins its races, and the hardware filter's precision.
//!
//! Each feeds the kernel under test with inputs made for the question, and checks its results as well.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use glam::UVec2;
use strum::{Display, VariantArray};

use super::work::{Batch, Method, RUN, Resampling};
use crate::measure::Check;

/// Rates are counted over about this many samples, from the first rows.
const COUNTED_SAMPLES: u32 = 1 << 18;
/// Enough that a share near 90% has a standard error of one point.
const CONTESTS: u32 = 1024;
pub const MAJORITY: f64 = 0.9;
/// The filter's precision is probed up to this.
pub const MOST_FRACTION_BITS: u32 = 16;

/// Samples by how the cache served them. One that straddles two pages counts as the worse of the two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Counts {
    pub hits: u32,
    pub fills: u32,
    pub fallbacks: u32,
}

/// A kernel, on whichever API.
pub trait Resampler {
    fn resample(&self, batch: &Batch) -> Result<Vec<f32>>;

    /// Runs the cache with counters. Only the `asking` threads of each workgroup may request pages.
    fn count(&self, batch: &Batch, asking: Range<u32>) -> Result<(Vec<f32>, Counts)>;
}

/// Which threads of a workgroup want the unpopular page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Minority {
    Scattered,
    First,
    Last,
}

impl Minority {
    pub fn metric(self) -> String {
        format!("majority_wins_{self}")
    }
}

/// Compares the timed results with the CPU's, and then runs the probes that suit the method.
pub fn check(resampling: &Resampling, batch: &Batch, results: &[f32], kernel: &impl Resampler) -> Result<Check> {
    let (largest_error, fault) = batch.errors(resampling.method, results);
    let mut check = Check::compared(fault).metric("max_error", largest_error);
    match resampling.method {
        Method::Cache if check.fault.is_none() => {
            check = rates(resampling, kernel, check)?;
            for &minority in Minority::VARIANTS {
                let wins = majority_wins(resampling, kernel, minority, &mut check.fault)?;
                check = check.metric(&minority.metric(), wins);
            }
        }
        Method::Texture => check = check.metric("fraction_bits", fraction_bits(kernel)?),
        _ => {}
    }
    Ok(check)
}

/// Keeps the first wrong result in `fault`.
fn counted(kernel: &impl Resampler, batch: &Batch, asking: Range<u32>, fault: &mut Option<String>) -> Result<Counts> {
    let (results, counts) = kernel.count(batch, asking.clone())?;
    let total = u64::from(counts.hits) + u64::from(counts.fills) + u64::from(counts.fallbacks);
    ensure!(total == batch.coordinates.len() as u64, "{counts:?} do not add up to {}", batch.coordinates.len());
    let (_, wrong) = batch.errors(Method::Cache, &results);
    *fault = fault.take().or(wrong.map(|wrong| format!("with threads {asking:?} asking for pages, {wrong}")));
    Ok(counts)
}

/// The rates of the free race. Then the race is rigged, by letting only some threads or none ask for pages.
fn rates(resampling: &Resampling, kernel: &impl Resampler, mut check: Check) -> Result<Check> {
    let rows = COUNTED_SAMPLES.div_ceil(resampling.length).min(resampling.rows);
    let (batch, all) = (Resampling { rows, ..*resampling }.batch(), resampling.workgroup);
    let free = counted(kernel, &batch, 0..all, &mut check.fault)?;
    let mut outcomes = BTreeSet::from([free]);
    for asking in [0..all / 2, all / 2..all, 0..0] {
        outcomes.insert(counted(kernel, &batch, asking, &mut check.fault)?);
    }
    let percent = |count: u32| 100.0 * f64::from(count) / batch.coordinates.len() as f64;
    Ok(check
        .metric("hits", percent(free.hits))
        .metric("fills", percent(free.fills))
        .metric("fallbacks", percent(free.fallbacks))
        .metric("race_outcomes", outcomes.len()))
}

/// In each workgroup, two pages compete for one slot. Gives the percentage of contests that the popular one wins.
fn majority_wins(
    resampling: &Resampling,
    kernel: &impl Resampler,
    minority: Minority,
    fault: &mut Option<String>,
) -> Result<f64> {
    let (threads, rival_page) = (resampling.workgroup, resampling.slots * resampling.page_floats());
    let many = (f64::from(threads) * MAJORITY).round() as u32;
    let (few, mut random) = (threads - many, fastrand::Rng::with_seed(1));
    let mut coordinates = vec![0.5; (CONTESTS * threads) as usize];
    for (contest, wishes) in coordinates.chunks_mut(threads as usize).enumerate() {
        // The pages take turns at being popular, so that a device that favours the higher number gains nothing.
        let (popular, unpopular) = wishes.split_at_mut(many as usize);
        if contest % 2 == 0 { popular } else { unpopular }.fill(rival_page as f32 + 0.5);
        match minority {
            Minority::Scattered => random.shuffle(wishes),
            Minority::First => wishes.reverse(),
            Minority::Last => {}
        }
    }
    let batch = Batch::new(UVec2::new(rival_page + 2, 1), coordinates, threads);
    // The winner's threads are served by a fill, so each win adds the difference between the two sides.
    let fills = counted(kernel, &batch, 0..threads, fault)?.fills;
    let wins = (f64::from(fills) - f64::from(CONTESTS * few)) / f64::from(many - few);
    Ok(100.0 * wins / f64::from(CONTESTS))
}

/// Samples between a 0 and a 1 in fine steps. A filter with n fraction bits gives 2^n + 1 different values.
fn fraction_bits(kernel: &impl Resampler) -> Result<u32> {
    let steps = 1 << MOST_FRACTION_BITS;
    let coordinates = (0..=steps).map(|step| step as f32 / steps as f32).collect();
    let mut results =
        kernel.resample(&Batch { size: UVec2::new(2, 1), source: vec![0.0, 1.0], coordinates, run: RUN })?;
    results.dedup();
    Ok(((results.len() - 1) as f64).log2().round() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A device on which the last thread to ask wins, and whose filter keeps 8 bits.
    struct Imagined {
        wrong_when_rigged: bool,
    }

    impl Resampler for Imagined {
        fn resample(&self, batch: &Batch) -> Result<Vec<f32>> {
            Ok(batch.coordinates.iter().map(|x| (x * 256.0).round() / 256.0).collect())
        }

        fn count(&self, batch: &Batch, asking: Range<u32>) -> Result<(Vec<f32>, Counts)> {
            let agreeing = |round: &[f32]| round.iter().filter(|x| Some(*x) == round.last()).count() as u32;
            let fills = batch.coordinates.chunks(256).map(agreeing).sum();
            let at = |x: f32| batch.source[x as usize] * (1.0 - x.fract()) + batch.source[x as usize + 1] * x.fract();
            let offset = f32::from(self.wrong_when_rigged && asking.start > 0);
            let results = batch.coordinates.iter().map(|&x| at(x) + offset).collect();
            Ok((results, Counts { hits: 0, fills, fallbacks: batch.coordinates.len() as u32 - fills }))
        }
    }

    #[test]
    fn the_probes_recover_a_known_device() {
        let device = Imagined { wrong_when_rigged: false };
        assert_eq!(fraction_bits(&device).unwrap(), 8);
        let wins = |minority| majority_wins(&Resampling::DEFAULT, &device, minority, &mut None).unwrap();
        assert_eq!([wins(Minority::First), wins(Minority::Last)], [100.0, 0.0]);
        assert!((wins(Minority::Scattered) - 90.0).abs() < 3.0);
    }

    #[test]
    fn a_result_that_depends_on_the_winner_is_a_fault() {
        let resampling = Resampling { length: 300, rows: 1, ..Resampling::DEFAULT };
        let fault =
            |wrong_when_rigged| rates(&resampling, &Imagined { wrong_when_rigged }, Check::default()).unwrap().fault;
        assert_eq!(fault(false), None);
        assert!(fault(true).unwrap().starts_with("with threads 128..256 asking"));
    }
}
