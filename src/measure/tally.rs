//! One case's result so far, and whether it needs another process.

use indexmap::IndexMap;
use serde_json::Value;

use super::protocol::{Ending, Measured};
use super::sampling::needs_more_processes;
use super::{CaseResult, Cause, Plan, Status, median};
use crate::gpu::{Clock, PassTimes};

#[derive(Default)]
pub(super) struct Tally {
    pub case: CaseResult,
    /// Each process's median for each pass.
    passes: Vec<PassTimes>,
    shares: Vec<PassTimes>,
    pub visits: usize,
    pub check_ms: f64,
    /// What the compiler told. The experiment's own metrics go first.
    pub figures: IndexMap<String, Value>,
    is_noisy: bool,
    /// The experiment has no more use for it.
    pub is_needless: bool,
}

impl Tally {
    pub fn new(case: CaseResult) -> Self {
        Self { case, ..Self::default() }
    }

    pub fn result(&self) -> CaseResult {
        let mut case = self.case.clone();
        for (name, value) in &self.figures {
            case.metrics.entry(name.clone()).or_insert(value.clone());
        }
        let shares = (case.median_ms.is_some() && !self.shares.is_empty()).then(|| medians(&self.shares));
        case.metrics.extend(shares.into_iter().flatten().map(|(name, ms)| (name, ms.into())));
        case
    }

    pub fn is_open(&self, plan: &Plan) -> bool {
        let wants_more = self.visits < plan.processes[0] || self.is_noisy && self.visits < plan.processes[1];
        self.visits == 0 || self.case.status == Status::Ok && !self.passes.is_empty() && wants_more && !self.is_needless
    }

    pub fn add(&mut self, measured: Measured, clock: Clock) {
        let case = &mut self.case;
        case.device = measured.device;
        if self.visits == 0 {
            case.driver_messages = measured.driver_messages;
        }
        if let Some(check) = measured.check {
            self.check_ms = measured.check_ms;
            (case.checked, case.unranked, case.picture) = (check.compared, check.unranked, check.picture);
            (case.metrics, case.attachments, case.digest) = (check.metrics, check.attachments, check.digest);
            (case.unverified, case.aside) = (check.unverified, check.aside.into());
            if let Some(reason) = check.fault {
                return self.end(Ending { status: Status::Wrong, ..Ending::failed(reason) });
            }
        }
        self.visits += 1;
        if measured.samples.is_empty() {
            return;
        }
        case.clock = Some(if case.device.is_some() { Clock::Gpu } else { clock });
        case.samples_per_process.push(measured.samples.len());
        case.samples_ms.extend(measured.samples.iter().map(|passes| rounded(passes.values().sum())));
        self.passes.push(medians(&measured.samples));
        self.shares.push(measured.shares);
        case.passes = medians(&self.passes);
        let Some(estimate) = case.estimate() else {
            (case.median_ms, case.interval_ms) = (None, None);
            case.unranked.get_or_insert_with(|| "the timer gave it no time".into());
            return self.is_noisy = false;
        };
        (case.median_ms, case.interval_ms) = (Some(estimate.median), estimate.interval());
        self.is_noisy = case.is_ranked() && needs_more_processes(&estimate);
    }

    pub fn end(&mut self, Ending { status, reason, cause, driver_messages }: Ending) {
        self.visits += 1;
        self.case.end(status, reason);
        self.case.cause = cause;
        self.case.outcome = self.case.outcome.or(cause.filter(|_| status == Status::Failed).and_then(Cause::outcome));
        if self.case.driver_messages.is_empty() {
            self.case.driver_messages = driver_messages;
        }
    }
}

fn medians(all: &[PassTimes]) -> PassTimes {
    let median_of = |name| median(&Vec::from_iter(all.iter().filter_map(|passes| passes.get(name).copied())));
    all[0].keys().map(|name| (name.clone(), rounded(median_of(name)))).collect()
}

/// To a tenth of a nanosecond, which keeps result files short.
fn rounded(ms: f64) -> f64 {
    (ms * 1e7).round() / 1e7
}
