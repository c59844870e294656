//! Turning results into findings.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::experiment::completed;
use super::{CaseResult, Finding, Ratio, Record, Verdict, typed};

/// A claim that something is slower or faster needs this much of an effect. Less is not what anyone reported.
pub const CLAIM_MARGIN: f64 = 0.10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Switch {
    Off,
    On,
}

/// A record's ranked cases, each with the experiment's own parameters. Findings see no others.
pub struct Ranked<'a, P>(Vec<(P, &'a CaseResult)>);

impl<'a, P: DeserializeOwned + PartialEq> Ranked<'a, P> {
    pub fn of(record: &'a Record) -> Self {
        let ranked = record.cases.iter().filter(|case| case.is_ranked());
        Self(ranked.filter_map(|case| Some((typed(&completed(&record.axes, &case.params)).ok()?, case))).collect())
    }

    pub fn only(mut self, wanted: impl Fn(&P) -> bool) -> Self {
        self.0.retain(|(params, _)| wanted(params));
        self
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&P, &'a CaseResult)> {
        self.0.iter().map(|(params, case)| (params, *case))
    }

    pub fn get(&self, wanted: &P) -> Option<&'a CaseResult> {
        self.iter().find(|(params, _)| *params == wanted).map(|(_, case)| case)
    }

    /// The cases that have a key, in groups by it.
    pub fn grouped<K: PartialEq>(&self, key: impl Fn(&P) -> Option<K>) -> Vec<Vec<&P>> {
        let mut groups: Vec<(K, Vec<&P>)> = Vec::new();
        for (own, params) in self.iter().filter_map(|(params, _)| Some((key(params)?, params))) {
            match groups.iter_mut().find(|(known, _)| *known == own) {
                Some((_, group)) => group.push(params),
                None => groups.push((own, vec![params])),
            }
        }
        groups.into_iter().map(|(_, group)| group).collect()
    }

    /// The time of one case over another's, and `1.33 ms against 0.58 ms, 2.29x (2.28 to 2.31)`.
    pub fn compare(&self, one: &P, other: &P) -> Option<(Ratio, String)> {
        let (one, other) = (self.get(one)?, self.get(other)?);
        let ratio = one.ratio_to(other)?;
        Some((ratio, format!("{} against {}, {ratio}", milliseconds(one.median_ms?), milliseconds(other.median_ms?))))
    }
}

impl Ratio {
    /// The verdict on a claim that this ratio is above `threshold`.
    pub fn exceeds(&self, threshold: f64) -> Verdict {
        match self.interval {
            Some([low, _]) if low > threshold => Verdict::Reproduced,
            Some([_, high]) if high < threshold => Verdict::NotReproduced,
            _ => Verdict::Unclear,
        }
    }

    pub fn is_slower(&self) -> Verdict {
        self.exceeds(1.0 + CLAIM_MARGIN)
    }

    /// The verdict on a claim that this ratio is within a factor of `expected`, either way.
    pub fn is_near(&self, expected: f64, factor: f64) -> Verdict {
        self.exceeds(expected / factor).and(!self.exceeds(expected * factor))
    }
}

/// The verdict on the opposite claim.
impl std::ops::Not for Verdict {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Reproduced => Self::NotReproduced,
            Self::NotReproduced => Self::Reproduced,
            other => other,
        }
    }
}

/// For a claim about counts, which have no noise.
impl From<bool> for Verdict {
    fn from(holds: bool) -> Self {
        if holds { Self::Reproduced } else { Self::NotReproduced }
    }
}

impl Verdict {
    /// The verdict on a claim that both things hold.
    pub fn and(self, other: Self) -> Self {
        let weakest_first = [Self::NotReproduced, Self::Untested, Self::Unclear];
        weakest_first.into_iter().find(|verdict| [self, other].contains(verdict)).unwrap_or(self)
    }

    /// The verdict on a claim that either holds.
    pub fn or(self, other: Self) -> Self {
        let strongest_first = [Self::Reproduced, Self::Measured, Self::Unclear, Self::NotReproduced];
        strongest_first.into_iter().find(|verdict| [self, other].contains(verdict)).unwrap_or(self)
    }
}

impl Finding {
    /// A claim that holds if it does in any of the trials, all of which are cited. With none it is untested, and
    /// `needed` says which cases would test it.
    pub fn from_trials(claim: &str, needed: &str, trials: impl IntoIterator<Item = (Verdict, String)>) -> Self {
        Self::combining(Verdict::or, claim, needed, trials)
    }

    /// Like [`Self::from_trials`], for a general claim: it is unclear unless the trials agree.
    pub fn from_all_trials(claim: &str, needed: &str, trials: impl IntoIterator<Item = (Verdict, String)>) -> Self {
        Self::combining(|one, other| if one == other { one } else { Verdict::Unclear }, claim, needed, trials)
    }

    fn combining(
        combine: fn(Verdict, Verdict) -> Verdict,
        claim: &str,
        needed: &str,
        trials: impl IntoIterator<Item = (Verdict, String)>,
    ) -> Self {
        let (verdicts, evidence): (Vec<Verdict>, Vec<String>) = trials.into_iter().unzip();
        let (verdict, evidence) = match verdicts.into_iter().reduce(combine) {
            Some(verdict) => (verdict, evidence.join(" ")),
            None => (Verdict::Untested, format!("This needs {needed}.")),
        };
        Self { claim: claim.into(), verdict, evidence }
    }
}

/// The stretches of a sweep over which the time clearly climbs from each case to the next. Each starts at a knee.
pub fn knees(sweep: &[&CaseResult]) -> Vec<RangeInclusive<usize>> {
    const CLIMB: f64 = 1.2;
    let climbs = |&at: &usize| {
        sweep[at].ratio_to(sweep[at - 1]).is_some_and(|ratio| ratio.exceeds(CLIMB) == Verdict::Reproduced)
    };
    let climbing: Vec<usize> = (1..sweep.len()).filter(climbs).collect();
    climbing.chunk_by(|one, next| one + 1 == *next).map(|run| run[0] - 1..=run[run.len() - 1]).collect()
}

/// A time with three significant digits, or whole milliseconds from 1000 on.
pub fn milliseconds(ms: f64) -> String {
    let decimals = if ms > 0.0 { (2.0 - ms.log10().floor()).clamp(0.0, 6.0) as usize } else { 0 };
    format!("{ms:.decimals$} ms")
}
