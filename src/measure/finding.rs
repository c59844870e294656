//! The one place where trials become a verdict. A finding speaks only for cases that ran.

use std::collections::HashSet;

use super::{CaseResult, Finding, Params, Record, Status, Verdict, label_of};

const MOST_NAMED_GAPS: usize = 8;

/// One comparison's verdict, and its figures as a sentence.
pub type Trial = (Verdict, String);

/// What a claim asks of its trials.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    InAny,
    /// One counterexample refutes it, whatever the missing cases would show.
    InEvery,
    /// It is unclear unless the trials agree.
    Alike,
}

/// A case of the sweep that gave no result to compare.
#[derive(Clone, Copy)]
pub struct Gap<'a> {
    pub params: &'a Params,
    /// `None` if the run did not reach it.
    pub case: Option<&'a CaseResult>,
}

impl<'a> Gap<'a> {
    /// Its reason, if it ended with this status.
    pub fn ended_as(&self, status: Status) -> Option<&'a str> {
        self.case.filter(|case| case.status == status).map(|case| case.reason.as_deref().unwrap_or_default())
    }

    fn standing(&self) -> String {
        match self.case {
            None => "not reached".into(),
            Some(case) if case.is_ranked() => "not compared".into(),
            Some(case) if case.status == Status::Ok => "unranked".into(),
            Some(case) => case.status.to_string(),
        }
    }
}

impl Record {
    /// Every case of the sweep, with its result if the run reached it.
    pub fn sweep(&self) -> impl Iterator<Item = (&Params, Option<&CaseResult>)> {
        let reached = self.cases.iter().map(|case| (&case.params, Some(case)));
        reached.chain(self.not_reached.iter().map(|params| (params, None)))
    }

    pub fn gaps(&self) -> impl Iterator<Item = Gap<'_>> {
        let lacking = self.sweep().filter(|(_, case)| !case.is_some_and(CaseResult::is_ranked));
        lacking.map(|(params, case)| Gap { params, case })
    }

    /// `gaps` are the cases that the claim is about and that have no result. `needed` says which would test it.
    pub fn finding(&self, holds: Holds, (claim, needed): (&str, &str), trials: Vec<Trial>, gaps: &[Gap]) -> Finding {
        let combine = match holds {
            Holds::InAny => Verdict::or,
            Holds::InEvery => Verdict::and,
            Holds::Alike => |one, other| if one == other { one } else { Verdict::Unclear },
        };
        let (verdicts, mut evidence): (Vec<Verdict>, Vec<String>) = trials.into_iter().unzip();
        let verdict = match verdicts.into_iter().reduce(combine) {
            None => Verdict::Untested,
            Some(verdict) if gaps.is_empty() => verdict,
            Some(Verdict::NotReproduced) if holds == Holds::InEvery => Verdict::NotReproduced,
            // What the device cannot run is no part of an answer about that device.
            Some(Verdict::Measured) if gaps.iter().all(|gap| gap.ended_as(Status::Unsupported).is_some()) => {
                Verdict::Measured
            }
            Some(_) => Verdict::Unclear,
        };
        if verdict == Verdict::Untested && !needed.is_empty() {
            evidence.push(format!("This needs {needed}."));
        }
        evidence.extend((!gaps.is_empty()).then(|| self.missing(gaps)));
        evidence.retain(|text| !text.is_empty());
        Finding { claim: claim.into(), verdict, evidence: evidence.join(" ") }
    }

    fn missing(&self, gaps: &[Gap]) -> String {
        let axes = self.varying_axes();
        let named = |gap: &Gap| match axes.label(gap.params) {
            label if label.is_empty() => format!("its one case ({})", gap.standing()),
            label => format!("{label} ({})", gap.standing()),
        };
        let mut names: Vec<String> = gaps.iter().take(MOST_NAMED_GAPS).map(named).collect();
        names.extend((gaps.len() > names.len()).then(|| format!("and {} more", gaps.len() - names.len())));
        format!("There is no result for {}.", names.join("; "))
    }

    pub fn varying_axes(&self) -> Varying {
        let all = || self.sweep().map(|(params, _)| params);
        let mut axes: HashSet<&String> = all().flat_map(Params::keys).collect();
        let first = all().next();
        axes.retain(|axis| {
            all().any(|own| self.value_in(own, axis) != first.and_then(|first| self.value_in(first, axis)))
        });
        Varying(axes.into_iter().cloned().collect())
    }
}

/// The axes on which a record's cases differ.
pub struct Varying(pub HashSet<String>);

impl Varying {
    /// What tells a case from the others.
    pub fn label(&self, params: &Params) -> String {
        label_of(params.iter().filter(|(axis, _)| self.0.contains(*axis)))
    }
}

#[cfg(test)]
mod tests {
    use Verdict::*;

    use super::*;

    #[test]
    fn only_a_counterexample_or_an_answer_about_the_device_outlives_a_missing_case() {
        let params = |n: u32| Params::from([("n".into(), n.into())]);
        let ran = CaseResult { params: params(1), checked: true, ..CaseResult::default() };
        for (status, standing) in [
            (None, "not reached"),
            (Some(Status::Ok), "unranked"),
            (Some(Status::Wrong), "wrong"),
            (Some(Status::Failed), "failed"),
            (Some(Status::Unsupported), "unsupported"),
        ] {
            let mut record = Record { cases: vec![ran.clone()], ..Record::default() };
            match status {
                Some(status) => record.cases.push(CaseResult { params: params(2), status, ..CaseResult::default() }),
                None => record.not_reached.push(params(2)),
            }
            let gaps: Vec<Gap> = record.gaps().collect();
            for (holds, trial, expected) in [
                (Holds::InAny, None, Untested),
                (Holds::InAny, Some(Reproduced), Unclear),
                (Holds::InAny, Some(NotReproduced), Unclear),
                (Holds::Alike, Some(NotReproduced), Unclear),
                (Holds::InEvery, Some(Reproduced), Unclear),
                (Holds::InEvery, Some(NotReproduced), NotReproduced),
                (Holds::InAny, Some(Measured), if standing == "unsupported" { Measured } else { Unclear }),
            ] {
                let trials = || Vec::from_iter(trial.map(|verdict| (verdict, String::new())));
                let Finding { verdict, evidence, .. } = record.finding(holds, ("", "more"), trials(), &gaps);
                assert_eq!(verdict, expected, "{standing} {trial:?}");
                assert!(evidence.ends_with(&format!("There is no result for n=2 ({standing}).")), "{evidence}");
                assert_eq!(record.finding(holds, ("", ""), trials(), &[]).verdict, trial.unwrap_or(Untested));
            }
        }
    }
}
