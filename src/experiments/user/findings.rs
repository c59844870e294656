//! A file's claims as findings. A file without claims gets a comparison along each axis instead.

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use toml::Spanned;

use super::across::{follows, label, outcome_metric};
use super::format::{Table, Term, fault};
use super::study::Study;
use crate::measure::{CaseResult, Difference, Finding, MARGIN, Params, Record, Verdict, milliseconds, text_of};
use crate::text::unknown;

const MOST_CITED: usize = 12;

type Trial = (Verdict, String);

pub struct Claim {
    says: String,
    /// `None` for the time.
    metric: Option<String>,
    case: Params,
    against: Params,
    bounds: [Option<f64>; 2],
}

pub fn claims(study: &Study) -> Result<Vec<Claim>> {
    let (axes, keys) = (study.axes(), study.keys());
    let names: Vec<&String> = axes.iter().map(|axis| &axis.name).collect();
    let axis_named = |name: &Spanned<String>| {
        let axis = axes.iter().find(|axis| axis.name == *name.get_ref());
        axis.ok_or_else(|| fault(name, unknown("axis", name.get_ref(), &names)))
    };
    for axis in
        study.variants.iter().flat_map(|(_, keys)| &keys.check.0).filter_map(|(_, check)| check.same_across.as_ref())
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
        if let Some(metric) = claim.metric.as_ref().filter(|metric| keys.metric.get(metric.get_ref()).is_none()) {
            return Err(fault(metric, unknown("metric", metric.get_ref(), &keys.metric.names())));
        }
        let (case, against) = (params(&claim.case)?, params(&claim.against)?);
        let pinned = against.iter().all(|(axis, value)| case.get(axis).is_none_or(|own| own != value));
        ensure!(pinned, fault(&claim.says, "`case` and `against` have the same value on an axis"));
        let (says, metric) = (claim.says.get_ref().clone(), claim.metric.clone().map(Spanned::into_inner));
        claims.push(Claim { says, metric, case, against, bounds: [claim.at_least, claim.at_most] });
    }
    Ok(claims)
}

pub fn of(study: &Study, claims: &[Claim], record: &Record) -> Vec<Finding> {
    let mut findings: Vec<Finding> = match claims {
        [] => comparisons(record)
            .iter()
            .map(|claim| claim.finding(record))
            .filter(|found| found.verdict != Verdict::Untested)
            .collect(),
        _ => claims.iter().map(|claim| claim.finding(record)).collect(),
    };
    let checks = study.variants.iter().flat_map(|(_, keys)| &keys.check.0);
    let said: IndexMap<&String, &String> =
        checks.filter_map(|(name, check)| Some((name.get_ref(), check.says.as_ref()?))).collect();
    for (name, says) in said {
        let trial = |case: &CaseResult| {
            let outcome = case.metrics.get(&outcome_metric(name))?.as_str()?;
            let verdict = if outcome == "passed" { Verdict::Reproduced } else { Verdict::NotReproduced };
            Some((
                verdict,
                cited(&label(record, case, &[]), if outcome == "passed" { "every value agrees" } else { outcome }),
            ))
        };
        findings.push(finding(says, record.cases.iter().filter_map(trial).collect(), "cases with output to compare"));
    }
    findings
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
        let name = |value| {
            if axis.name == super::study::VARIANT {
                text_of(value)
            } else {
                format!("{}={}", axis.name, text_of(value))
            }
        };
        let at = |value: &Value| Params::from([(axis.name.clone(), value.clone())]);
        claims.extend(values.iter().skip(1).map(|value| Claim {
            says: format!("How long does {} take against {}?", name(value), name(values[0])),
            metric: None,
            case: at(value),
            against: at(values[0]),
            bounds: [None; 2],
        }));
    }
    claims
}

impl Claim {
    pub fn names(&self, axis: &str, value: &Value) -> bool {
        [&self.case, &self.against].iter().any(|params| params.get(axis) == Some(value))
    }

    fn finding(&self, record: &Record) -> Finding {
        let has = |case: &CaseResult, wanted: &Params| {
            wanted.iter().all(|(axis, value)| record.value_of(case, axis) == Some(value))
        };
        let ranked = || record.cases.iter().filter(|case| case.is_ranked());
        let (pinned, mut unverified): (Vec<&str>, _) = (self.case.keys().map(String::as_str).collect(), false);
        let mut trials = Vec::new();
        for case in record.cases.iter().filter(|case| has(case, &self.case)) {
            let mut wanted = case.params.clone();
            wanted.retain(|name, _| !self.against.keys().any(|axis| follows(name, axis)));
            wanted.extend(self.against.clone());
            if !self.against.is_empty() && has(case, &self.against) {
                continue;
            }
            let other = ranked().find(|other| has(other, &wanted)).filter(|_| case.is_ranked());
            let trial = other.and_then(|other| self.trial(record, case, other));
            unverified |= trial.is_some() && other.is_some_and(|other| !other.checked || !case.checked);
            let (verdict, text) = trial.unwrap_or((Verdict::Untested, "no sound result to compare".into()));
            trials.push((verdict, cited(&label(record, case, &pinned), &text)));
        }
        if trials.iter().all(|(verdict, _)| *verdict == Verdict::Untested) {
            trials.clear();
        }
        let mut found = finding(&self.says, trials, "sound results for the cases that it names");
        if unverified {
            found.evidence += " The output was not verified.";
        }
        found
    }

    fn trial(&self, record: &Record, case: &CaseResult, other: &CaseResult) -> Option<Trial> {
        let Some(name) = &self.metric else { return self.time_trial(case, other) };
        let unit = record.metrics.iter().find(|metric| metric.name == *name).map_or("", |metric| &metric.unit);
        let (own, theirs) = (case.metric(name)?, other.metric(name)?);
        let (value, text) = match self.against.is_empty() {
            true => (own, format!("{own} {unit}")),
            false => (own / theirs, format!("{own} against {theirs} {unit}")),
        };
        Some((self.verdict(Some([value; 2]).filter(|_| !value.is_nan())), text.trim().to_owned()))
    }

    fn time_trial(&self, case: &CaseResult, other: &CaseResult) -> Option<Trial> {
        let own = milliseconds(case.median_ms?);
        if self.against.is_empty() {
            return Some((self.verdict(case.interval_ms), own));
        }
        let ratio = case.ratio_to(other)?;
        let text = format!("{own} against {}, {ratio}", milliseconds(other.median_ms?));
        Some(match (self.bounds, ratio.difference(MARGIN)) {
            ([None, None], Difference::Unclear) => (Verdict::Unclear, format!("{text}, too close or noisy to call")),
            ([None, None], Difference::Same) => (Verdict::Measured, format!("{text}, the same")),
            ([None, None], difference) => (Verdict::Measured, format!("{text}, {difference}")),
            _ => (self.verdict(ratio.interval), text),
        })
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

fn cited(label: &str, text: &str) -> String {
    if label.is_empty() { format!("{}{}.", text[..1].to_uppercase(), &text[1..]) } else { format!("{label}: {text}.") }
}

/// A claim holds only if it does in every trial. Where there are many, those that speak against it are cited first.
fn finding(says: &str, mut trials: Vec<Trial>, needed: &str) -> Finding {
    let verdict = trials.iter().map(|(verdict, _)| *verdict).reduce(Verdict::and);
    let Some(verdict) = verdict else { return Finding::from_trials(says, needed, []) };
    let rest = trials.len().saturating_sub(MOST_CITED);
    if rest > 0 {
        trials.sort_by_key(|(own, _)| *own != verdict);
    }
    let mut evidence: Vec<String> = trials.into_iter().take(MOST_CITED).map(|(_, text)| text).collect();
    evidence.extend((rest > 0).then(|| format!("There are {rest} more.")));
    let verdict = if verdict == Verdict::Untested { Verdict::Unclear } else { verdict };
    Finding { claim: says.into(), verdict, evidence: evidence.join(" ") }
}
