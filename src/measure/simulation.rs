//! The whole procedure on made-up times: warming up, sampling, adding processes, and the verdicts at the end.

use anyhow::Result;
use fastrand::Rng;

use super::protocol::Measured;
use super::sampling::{Stopwatch, sample};
use super::tally::Tally;
use super::{CaseResult, Check, Difference, MARGIN, Plan};
use crate::gpu::{Clock, PassTimes};

const CASES: usize = 10;
const RUNS: usize = 100;
const TRUE_MS: f64 = 10.0;
const START_MS: f64 = 300.0;

/// Work whose time is a function of the time spent so far, on a timer that ticks every 0.032 ms.
pub struct Made<F> {
    pub ms_at: F,
    pub now_ms: f64,
}

impl<F: FnMut(f64) -> f64> Stopwatch for Made<F> {
    fn time(&mut self, repeats: u32) -> Result<(PassTimes, f64)> {
        let total = (self.ms_at)(self.now_ms) * f64::from(repeats);
        self.now_ms += total;
        Ok(([("work".to_owned(), (total / 0.032).round() * 0.032)].into(), total))
    }
}

/// The noises are standard deviations.
#[derive(Clone, Copy, Debug, Default)]
struct Machine {
    between_processes: f64,
    between_samples: f64,
    /// The height of a wave a minute long, which a run meets at any point.
    drift: f64,
    /// The share of processes that are up to three times slower. Half the runs then also start six times slower.
    disturbed: f64,
}

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

fn run(plan: Plan, machine: Machine, ms: f64, random: &mut Rng) -> Vec<CaseResult> {
    let mut tallies = Vec::from_iter((0..CASES).map(|_| Tally::new(CaseResult::default())));
    let (phase, mut now_ms) = (random.f64(), 0.0);
    let slow_until_ms = if machine.disturbed > 0.0 && random.bool() { 3000.0 * random.f64() } else { 0.0 };
    for round in 0..plan.processes[1] {
        random.shuffle(&mut tallies);
        for tally in tallies.iter_mut().filter(|tally| tally.is_open(&plan)) {
            if round >= plan.processes[0] && now_ms >= plan.budget.as_secs_f64() * 1e3 {
                break;
            }
            let disturbance = if random.f64() < machine.disturbed { 1.0 + 2.0 * random.f64() } else { 1.0 };
            let process_ms = ms * disturbance * (machine.between_processes * normal(random)).exp();
            let ms_at = |now_ms: f64| {
                let wave = machine.drift * (std::f64::consts::TAU * (now_ms / 60e3 + phase)).sin();
                let start = if now_ms < slow_until_ms { 6.0 } else { 1.0 };
                process_ms * start * (wave + machine.between_samples * normal(random)).exp()
            };
            let mut made = Made { ms_at, now_ms: now_ms + START_MS };
            let (samples, check) = (sample(&mut made, plan.effort).unwrap(), Some(Check::compared(None)));
            now_ms = made.now_ms;
            tally.add(Measured { samples, check, ..Measured::default() }, Clock::Gpu);
        }
    }
    tallies.into_iter().map(|tally| tally.case).collect()
}

/// The share of intervals that hold the true time, and of cases that `diff` calls the same and different in another run.
fn rates(plan: Plan, machine: Machine, shift: f64) -> [f64; 3] {
    let (mut random, mut counts) = (Rng::with_seed(2), [0; 3]);
    for _ in 0..RUNS {
        let old = run(plan, machine, TRUE_MS, &mut random);
        for (old, new) in old.iter().zip(run(plan, machine, TRUE_MS * shift, &mut random)) {
            let covers = |case: &CaseResult, ms| case.interval_ms.is_some_and(|[low, high]| (low..=high).contains(&ms));
            let difference = new.ratio_to(old).unwrap().difference(MARGIN);
            counts[0] += usize::from(covers(old, TRUE_MS)) + usize::from(covers(&new, TRUE_MS * shift));
            counts[1] += 2 * usize::from(difference == Difference::Same);
            counts[2] += 2 * usize::from(matches!(difference, Difference::Faster | Difference::Slower));
        }
    }
    let rates = counts.map(|count| count as f64 / (2 * RUNS * CASES) as f64);
    println!("{:?} processes, x{shift}, {machine:?}: covered, same and different {rates:?}", plan.processes);
    rates
}

#[test]
fn intervals_hold_the_truth_and_equal_runs_are_not_called_different() {
    let mut short = Vec::new();
    for between_processes in [0.002, 0.005, 0.01, 0.03, 0.15] {
        let steady = Machine { between_processes, between_samples: between_processes / 2.0, ..Machine::default() };
        for machine in [steady, Machine { drift: 0.005, disturbed: 0.05, ..steady }] {
            for plan in [Plan::THOROUGH, Plan::QUICK] {
                let [covered, _, different] = rates(plan, machine, 1.0);
                short.extend((covered < 0.94 || different >= 0.01).then_some((machine, covered, different)));
            }
        }
    }
    assert!(short.is_empty(), "{short:#?}");
}

#[test]
fn at_one_percent_noise_the_same_is_called_the_same_and_five_percent_is_found() {
    for [between_processes, between_samples] in [[0.0, 0.01], [0.01, 0.002]] {
        let machine = Machine { between_processes, between_samples, ..Machine::default() };
        let ([_, same, _], [_, _, found]) = (rates(Plan::THOROUGH, machine, 1.0), rates(Plan::THOROUGH, machine, 1.05));
        assert!(same > 0.95 && found > 0.99, "{machine:?}: {same} {found}");
    }
}
