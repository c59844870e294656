//! Turning results into findings.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::experiment::completed;
use super::{CaseResult, Chart, Difference, Finding, Gap, Holds, Race, Ratio, Record, Trial, Verdict, typed};

/// A claim that something is slower or faster needs this much of an effect. Less is not what anyone reported.
pub const CLAIM_MARGIN: f64 = 0.10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Switch {
    Off,
    On,
}

/// A record's ranked cases, each with the experiment's own parameters, and the gaps among them.
pub struct Ranked<'a, P> {
    record: &'a Record,
    cases: Vec<(P, &'a CaseResult)>,
    gaps: Vec<(P, Gap<'a>)>,
    chart: Option<Chart>,
}

impl<'a, P: DeserializeOwned + PartialEq + Clone> Ranked<'a, P> {
    pub fn of(record: &'a Record) -> Self {
        let own = |params| typed(&completed(&record.axes, params)).ok();
        let ranked = record.cases.iter().filter(|case| case.is_ranked());
        let cases = ranked.filter_map(|case| Some((own(&case.params)?, case))).collect();
        let gaps = record.gaps().filter_map(|gap| Some((own(gap.params)?, gap))).collect();
        Self { record, cases, gaps, chart: None }
    }

    pub fn only(&self, wanted: impl Fn(&P) -> bool) -> Self {
        let cases = self.cases.iter().filter(|(params, _)| wanted(params)).cloned().collect();
        let gaps = self.gaps.iter().filter(|(params, _)| wanted(params)).cloned().collect();
        Self { record: self.record, cases, gaps, chart: self.chart.clone() }
    }

    /// Its findings draw all the cases that they are about on this chart, not just those that they compare.
    pub fn charted(&self, chart: Chart) -> Self {
        Self { chart: Some(chart), ..self.only(|_| true) }
    }

    /// The trials see only the cases that the claim is `about`, so it cannot rest on one whose absence goes unseen.
    /// `needed` says which cases would test it.
    pub fn finding<T: IntoIterator<Item = Trial>>(
        &self,
        holds: Holds,
        claim: &str,
        needed: &str,
        about: impl Fn(&P) -> bool,
        trials: impl FnOnce(&Self) -> T,
    ) -> Finding {
        let own = self.only(about);
        let gaps: Vec<Gap> = own.gaps.iter().map(|(_, gap)| *gap).collect();
        let finding = self.record.finding(holds, (claim, needed), trials(&own).into_iter().collect(), &gaps);
        let cases = own.iter().filter_map(|(_, case)| self.record.cases.element_offset(case)).collect();
        match own.chart.filter(|_| finding.verdict != Verdict::Untested) {
            None => finding,
            chart => Finding { chart, cases, ..finding },
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&P, &'a CaseResult)> {
        self.cases.iter().map(|(params, case)| (params, *case))
    }

    pub fn gaps(&self) -> impl Iterator<Item = Gap<'a>> {
        self.gaps.iter().map(|(_, gap)| *gap)
    }

    /// Whether the sweep has such a case, with a result or without.
    pub fn has(&self, wanted: impl Fn(&P) -> bool) -> bool {
        self.cases.iter().map(|(params, _)| params).chain(self.gaps.iter().map(|(params, _)| params)).any(wanted)
    }

    pub fn includes(&self, wanted: &P) -> bool {
        self.has(|params| params == wanted)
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

    pub fn race(&self, one: &P, other: &P) -> Option<Race> {
        self.record.race(self.get(one)?, self.get(other)?)
    }

    /// The time of one case over another's.
    pub fn ratio(&self, one: &P, other: &P) -> Option<Ratio> {
        Some(self.race(one, other)?.ratio)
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

impl Difference {
    /// The verdict on a claim of any gain at all.
    pub fn is_faster(self) -> Verdict {
        if self == Self::Unclear { Verdict::Unclear } else { (self == Self::Faster).into() }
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
