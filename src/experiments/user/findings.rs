//! A file's claims as findings. A file without claims gets a comparison along each axis instead.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use toml::Spanned;

use super::across::{PASSED, REFERENCE, UNCLEAR, follows, outcome_metric};
use super::outcomes;
use crate::description::Description;
use crate::description::format::{Table, Term, choice, fault};
use crate::measure::{
    CaseResult, Chart, Difference, Finding, Gap, Holds, MARGIN, Outcome, Params, Race, Record, Status,
};
use crate::measure::{Trial, Verdict, compiler_metrics, milliseconds, text_of};
use crate::text::unknown;

const MOST_CITED: usize = 12;

#[derive(Default)]
pub struct Claim {
    says: String,
    /// `None` for the time.
    metric: Option<String>,
    is_of_compiler: bool,
    case: Params,
    against: Params,
    bounds: [Option<f64>; 2],
    outcome: Option<Outcome>,
    message: Option<String>,
}

pub fn claims(description: &Description) -> Result<Vec<Claim>> {
    let (axes, keys) = (description.axes(), description.keys());
    let names: Vec<&String> = axes.iter().map(|axis| &axis.name).collect();
    let axis_named = |name: &Spanned<String>| {
        let axis = axes.iter().find(|axis| axis.name == *name.get_ref());
        axis.ok_or_else(|| fault(name, unknown("axis", name.get_ref(), &names)))
    };
    for axis in description
        .variants
        .iter()
        .flat_map(|(_, keys)| &keys.check.0)
        .filter_map(|(_, check)| check.same_across.as_ref())
    {
        axis_named(axis)?;
    }
    let params = |table: &Table<Spanned<Term>>| -> Result<Params> {
        let param = |(name, term): &(_, Spanned<Term>)| {
            let axis = axis_named(name)?;
            Ok((axis.name.clone(), axis.parse(&term.get_ref().to_string()).map_err(|error| fault(term, error))?))
        };
        table.0.iter().map(param).collect()
    };
    let mut claims = Vec::new();
    for claim in &keys.claim {
        let unlisted = claim.metric.as_ref().filter(|metric| keys.metric.get(metric.get_ref()).is_none());
        let of_compiler = compiler_metrics().map(|metric| metric.name);
        if let Some(metric) = unlisted.filter(|metric| !of_compiler.contains(metric.get_ref())) {
            let known = [keys.metric.names(), of_compiler.iter().map(String::as_str).collect()].concat();
            return Err(fault(metric, unknown("metric", metric.get_ref(), &known)));
        }
        let (case, against) = (params(&claim.case)?, params(&claim.against)?);
        let pinned = against.iter().all(|(axis, value)| case.get(axis).is_none_or(|own| own != value));
        ensure!(pinned, fault(&claim.says, "`case` and `against` have the same value on an axis"));
        let (says, metric) = (claim.says.get_ref().clone(), claim.metric.clone().map(Spanned::into_inner));
        let (bounds, is_of_compiler) = ([claim.at_least, claim.at_most], unlisted.is_some());
        if let Some(word) = claim.outcome.as_ref().or(claim.message.as_ref()) {
            let is_alone = metric.is_none() && against.is_empty() && bounds == [None; 2];
            ensure!(is_alone, fault(word, "a claim is about an outcome or about a number, and not both"));
            ensure!(!word.get_ref().trim().is_empty(), fault(word, "this is empty"));
        }
        let (outcome, message) = (choice(&claim.outcome, "outcome")?, claim.message.clone().map(Spanned::into_inner));
        claims.push(Claim { says, metric, is_of_compiler, case, against, bounds, outcome, message });
    }
    Ok(claims)
}

pub fn of(description: &Description, claims: &[Claim], record: &Record) -> Vec<Finding> {
    let mut findings: Vec<Finding> = match claims {
        [] => comparisons(record)
            .iter()
            .filter_map(|claim| {
                Some(claim.finding(record))
                    .filter(|found| found.verdict != Verdict::Untested || !claim.gaps(record).is_empty())
            })
            .collect(),
        _ => claims.iter().map(|claim| claim.finding(record)).collect(),
    };
    let checks = description.variants.iter().flat_map(|(_, keys)| &keys.check.0);
    let said: IndexMap<&String, &String> =
        checks.filter_map(|(name, check)| Some((name.get_ref(), check.says.as_ref()?))).collect();
    findings.extend(said.into_iter().map(|(name, says)| of_check(description, record, name, says)));
    let left_out = left_out(description, record);
    let qualified = |own: Finding| {
        left_out.iter().filter(|_| own.verdict == Verdict::Reproduced).fold(own.clone(), Finding::noting)
    };
    findings.into_iter().map(qualified).collect()
}

/// A sentence on the file's values that `--quick` or `--set` passed over, if there are any.
fn left_out(description: &Description, record: &Record) -> Option<String> {
    let mut missing = Vec::new();
    for (axis, stated) in &description.stated {
        let tried: HashSet<&Value> = record.sweep().filter_map(|(params, _)| params.get(axis)).collect();
        let lacking = stated.iter().filter(|value| !tried.is_empty() && !tried.contains(value));
        let lacking = Vec::from_iter(
            lacking
                .take(MOST_CITED + 1)
                .enumerate()
                .map(|(place, value)| if place < MOST_CITED { text_of(value) } else { "…".into() }),
        );
        missing.extend((!lacking.is_empty()).then(|| format!("{axis}={}", lacking.join(","))));
    }
    (!missing.is_empty()).then(|| format!("This run did not try {}.", missing.join(" or ")))
}

fn of_check(description: &Description, record: &Record, name: &str, says: &str) -> Finding {
    let (mut trials, mut gaps, axes) = (Vec::new(), Vec::new(), record.varying_axes());
    for (params, case) in record.sweep().filter(|(params, _)| description.keys_for(params).check.get(name).is_some()) {
        // One that passed and later hung has not shown that it passes.
        let ran = case.filter(|case| matches!(case.status, Status::Ok | Status::Wrong));
        let (verdict, text) = match ran.and_then(|case| case.metrics.get(&outcome_metric(name))?.as_str()) {
            None => {
                gaps.push(Gap { params, case });
                continue;
            }
            Some(REFERENCE) => continue,
            Some(PASSED) => (Verdict::Reproduced, "every value agrees"),
            Some(doubt) if doubt.starts_with(UNCLEAR) => (Verdict::Unclear, &doubt[UNCLEAR.len()..]),
            Some(fault) => (Verdict::NotReproduced, fault),
        };
        trials.push(worded(verdict, &axes.label(params), text));
    }
    record.finding(Holds::InEvery, (says, "cases with output to compare"), trials, &gaps)
}

/// Numbers are compared end to end, and other values each with the first.
fn comparisons(record: &Record) -> Vec<Claim> {
    let mut claims = Vec::new();
    for axis in &record.axes {
        let values: IndexSet<&Value> = record.cases.iter().filter_map(|case| case.params.get(&axis.name)).collect();
        let mut values = Vec::from_iter(values);
        if values.iter().all(|value| value.is_number()) && values.len() > 2 {
            values.sort_by(|a, b| a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(std::cmp::Ordering::Equal));
            values.drain(1..values.len() - 1);
        }
        let name = |value| name_of(&axis.name, value);
        let at = |value: &Value| Params::from([(axis.name.clone(), value.clone())]);
        claims.extend(values.iter().skip(1).map(|value| Claim {
            says: format!("How long does {} take against {}?", name(value), name(values[0])),
            case: at(value),
            against: at(values[0]),
            ..Claim::default()
        }));
    }
    claims
}

impl Claim {
    pub fn names(&self, axis: &str, value: &Value) -> bool {
        [&self.case, &self.against].iter().any(|params| params.get(axis) == Some(value))
    }

    pub fn expects(&self, record: &Record, case: &CaseResult) -> bool {
        self.outcome.is_some() && self.outcome == case.outcome && has(record, &case.params, &self.case)
    }

    fn is_of_outcome(&self) -> bool {
        self.outcome.is_some() || self.message.is_some()
    }

    /// What the compiler tells is so whatever a run then does.
    fn counts(&self, case: &CaseResult) -> bool {
        self.is_of_outcome() && outcomes::is_told(case)
            || case.is_ranked()
            || self.is_of_compiler && self.metric.as_ref().is_some_and(|name| case.metric(name).is_some())
    }

    /// Its cases, and those that they are set against, that have no result.
    fn gaps<'a>(&self, record: &'a Record) -> Vec<Gap<'a>> {
        let mut baseline = self.case.clone();
        baseline.retain(|name, _| !self.against.keys().any(|axis| follows(name, axis)));
        baseline.extend(self.against.clone());
        record
            .gaps()
            .filter(|gap| !gap.case.is_some_and(|case| self.counts(case)))
            .filter(|gap| [&self.case, &baseline].iter().any(|wanted| has(record, gap.params, wanted)))
            .collect()
    }

    fn finding(&self, record: &Record) -> Finding {
        let (mut trials, mut unverified, gaps) = (Vec::new(), false, self.gaps(record));
        let ranked = || record.cases.iter().filter(|case| self.counts(case));
        let mut axes = record.varying_axes();
        axes.0.retain(|name| !self.case.keys().any(|axis| follows(name, axis)));
        // The values on all axes but those of `against`, which a case shares with its baseline.
        let rest = |params| {
            let others = record.axes.iter().filter(|own| !self.against.keys().any(|axis| follows(&own.name, axis)));
            Vec::from_iter(others.map(|own| record.value_in(params, &own.name)))
        };
        let is_baseline = |params: &Params| has(record, params, &self.against);
        let baselines = ranked().rev().filter(|case| is_baseline(&case.params));
        let baselines: HashMap<_, &CaseResult> = baselines.map(|case| (rest(&case.params), case)).collect();
        let lost: HashSet<_> = gaps.iter().filter(|gap| is_baseline(gap.params)).map(|gap| rest(gap.params)).collect();
        for case in ranked().filter(|case| has(record, &case.params, &self.case)) {
            if !self.against.is_empty() && is_baseline(&case.params) || lost.contains(&rest(&case.params)) {
                continue;
            }
            let (other, label) = (baselines.get(&rest(&case.params)).copied(), axes.label(&case.params));
            if self.is_of_outcome() {
                trials.push(outcomes::trial(self.outcome, self.message.as_deref(), case, &label));
                continue;
            }
            let trial = other.and_then(|other| self.trial(record, [case, other], &label));
            unverified |= trial.is_some() && other.is_some_and(|other| !other.checked || !case.checked);
            trials.push(trial.unwrap_or_else(|| worded(Verdict::Untested, &label, "nothing to compare")));
        }
        if trials.iter().all(|trial| trial.verdict == Verdict::Untested) {
            trials.clear();
        }
        trials.iter_mut().filter(|own| own.verdict == Verdict::Untested).for_each(|own| own.verdict = Verdict::Unclear);
        let Self { is_of_compiler, .. } = *self;
        let needed = if is_of_compiler {
            "a driver that tells that figure"
        } else {
            "sound results for the cases that it names"
        };
        let words = (self.says.as_str(), needed);
        let chart = self.metric.as_ref().map(|name| Chart::bars().showing(name, &[name]));
        let found = Finding { chart, is_of_compiler, ..record.finding(Holds::InEvery, words, trials, &gaps) };
        if unverified && !is_of_compiler { found.noting("The output was not verified.") } else { found }
    }

    fn trial(&self, record: &Record, [case, other]: [&CaseResult; 2], label: &str) -> Option<Trial> {
        let (interval, text) = match (&self.metric, self.against.is_empty()) {
            (None, false) => return Some(self.race(record.race(case, other)?, label)),
            (None, true) => (case.interval_ms, format!("it takes {}", milliseconds(case.median_ms?))),
            (Some(name), is_alone) => {
                let unit = record.metrics.iter().find(|metric| metric.name == *name).map_or("", |metric| &metric.unit);
                let (own, theirs) = (case.metric(name)?, other.metric(name)?);
                let (value, text) =
                    if is_alone { (own, own.to_string()) } else { (own / theirs, format!("{own} against {theirs}")) };
                (Some([value; 2]).filter(|_| !value.is_nan()), format!("{name} is {text} {unit}"))
            }
        };
        let cases = [case, other].into_iter().filter_map(|own| record.cases.element_offset(own)).collect();
        Some(Trial { cases, ..worded(self.verdict(interval), label, text.trim_end()) })
    }

    fn race(&self, race: Race, label: &str) -> Trial {
        let name = |params: &Params| Vec::from_iter(params.iter().map(|(axis, value)| name_of(axis, value))).join(" ");
        let own = Some(name(&self.case)).filter(|own| !own.is_empty()).unwrap_or("the other".into());
        let (names, conditions) = (
            [&own as _, &name(&self.against) as _],
            if label.is_empty() { String::new() } else { format!("with {label}") },
        );
        let trial = match self.bounds {
            [None, Some(..1.0)] => race.faster(names, &conditions),
            [Some(1.0..), None] => race.slower(names, &conditions),
            [None, None] => race.measured(names, &conditions),
            _ => race.measured(names, &conditions).negated(),
        };
        let is_noisy = self.bounds == [None; 2] && race.ratio.difference(MARGIN) == Difference::Unclear;
        trial.judged(if is_noisy { Verdict::Unclear } else { self.verdict(race.ratio.interval) })
    }

    /// The whole interval has to lie within the bounds, or outside them.
    fn verdict(&self, interval: Option<[f64; 2]>) -> Verdict {
        let (least, most) = (self.bounds[0].unwrap_or(f64::NEG_INFINITY), self.bounds[1].unwrap_or(f64::INFINITY));
        match interval {
            _ if self.bounds == [None; 2] => Verdict::Measured,
            Some([low, high]) if low >= least && high <= most => Verdict::Reproduced,
            Some([low, high]) if high < least || low > most => Verdict::NotReproduced,
            _ => Verdict::Unclear,
        }
    }
}

fn name_of(axis: &str, value: &Value) -> String {
    if axis == crate::description::VARIANT { text_of(value) } else { format!("{axis}={}", text_of(value)) }
}

/// A lone case needs no table. With one, the sentence leaves the details after a semicolon to it.
pub fn worded(verdict: Verdict, label: &str, text: &str) -> Trial {
    if label.is_empty() {
        return Trial::new(verdict, text);
    }
    let (gist, details) = text.split_once("; ").unwrap_or((text, ""));
    let trial = Trial { figures: details.into(), ..Trial::new(verdict, format!("with {label}, {gist}")) };
    trial.row([("", label.into()), ("outcome", text.into())])
}

fn has(record: &Record, params: &Params, wanted: &Params) -> bool {
    wanted.iter().all(|(axis, value)| record.value_in(params, axis) == Some(value))
}
