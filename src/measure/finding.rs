//! The one place where trials become a verdict and a sentence. A finding speaks only for cases that ran.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{CaseResult, Chart, Params, Record, Row, Status, Trial, label_of};

const MOST_NAMED_GAPS: usize = 8;
/// Ends the note on rows that a table leaves out.
pub const UNTOLD: &str = "more comparisons.";
/// Of further trials only the verdict counts.
const MOST_TOLD: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Reproduced,
    NotReproduced,
    Unclear,
    #[default]
    Untested,
    Measured,
}

/// It is part of the record, so fields are only ever added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub claim: String,
    pub verdict: Verdict,
    /// One sentence.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub answer: String,
    /// All that the answer, the table and the notes say, as one text.
    #[serde(default)]
    pub evidence: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub table: Vec<Row>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The places of the cases that its chart shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<usize>,
    /// Without it, those cases' times are charted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart: Option<Chart>,
    /// The heading in the experiment's manual page that explains it. Not stored.
    #[serde(skip)]
    pub why: &'static str,
    /// The cases that it is about and that have no result. Not stored.
    #[serde(skip)]
    pub lacks: Vec<Params>,
    /// It rests on what the compiler tells, and on no run. Not stored.
    #[serde(skip)]
    pub is_of_compiler: bool,
}

impl Finding {
    pub fn explained_by(self, why: &'static str) -> Self {
        Self { why, ..self }
    }

    /// With a sentence that qualifies the answer.
    pub fn noting(mut self, note: impl Into<String>) -> Self {
        let note = note.into();
        self.evidence = format!("{} {note}", self.evidence).trim_start().to_owned();
        self.notes.push(note);
        self
    }
}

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
    pub fn finding(
        &self,
        holds: Holds,
        (claim, needed): (&str, &str),
        mut trials: Vec<Trial>,
        gaps: &[Gap],
    ) -> Finding {
        let combine = match holds {
            Holds::InAny => Verdict::or,
            Holds::InEvery => Verdict::and,
            Holds::Alike => |one, other| if one == other { one } else { Verdict::Unclear },
        };
        let by_trials = trials.iter().map(|trial| trial.verdict).reduce(combine);
        let verdict = match by_trials {
            None => Verdict::Untested,
            Some(verdict) if gaps.is_empty() => verdict,
            Some(Verdict::NotReproduced) if holds == Holds::InEvery => Verdict::NotReproduced,
            // What the device cannot run is no part of an answer about that device.
            Some(Verdict::Measured) if gaps.iter().all(|gap| gap.ended_as(Status::Unsupported).is_some()) => {
                Verdict::Measured
            }
            Some(_) => Verdict::Unclear,
        };
        let told = answer((verdict, by_trials), holds, &trials).unwrap_or_else(|| format!("this needs {needed}"));
        let answer = match verdict {
            Verdict::Reproduced => format!("Yes: {told}."),
            Verdict::NotReproduced => format!("No: {told}."),
            Verdict::Unclear => format!("Unclear: {told}."),
            Verdict::Untested => format!("Untested: {told}."),
            Verdict::Measured => format!("{told}."),
        };
        let (disagree, untold) =
            (trials.iter().any(|own| Some(own.verdict) != by_trials), trials.len().max(MOST_TOLD) - MOST_TOLD);
        if untold > 0 {
            trials.sort_by_key(|own| Some(own.verdict) != by_trials);
            trials.truncate(MOST_TOLD);
        }
        let rows = |trial: &Trial| {
            let holds = disagree.then(|| ("verdict".to_owned(), trial.verdict.in_a_word().to_owned()));
            trial.rows.clone().into_iter().map(move |row| row.into_iter().chain(holds.clone()).collect())
        };
        let evidence = Vec::from_iter(trials.iter().map(Trial::in_full)).join(" ");
        let finding = Finding {
            claim: claim.into(),
            verdict,
            answer,
            evidence: if trials.is_empty() { format!("This needs {needed}.") } else { evidence },
            table: trials.iter().flat_map(rows).collect(),
            cases: trials.iter().flat_map(|own| own.cases.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
            lacks: gaps.iter().map(|gap| gap.params.clone()).collect(),
            ..Finding::default()
        };
        let more = (untold > 0).then(|| format!("There are {untold} {UNTOLD}"));
        more.into_iter().chain((!gaps.is_empty()).then(|| self.missing(gaps))).fold(finding, Finding::noting)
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

impl Verdict {
    fn in_a_word(self) -> &'static str {
        match self {
            Self::Reproduced => "yes",
            Self::NotReproduced => "no",
            Self::Unclear | Self::Untested => "unclear",
            Self::Measured => "clear",
        }
    }
}

/// The words of the trial that decides. A claim about every trial is as good as its weakest, and others as their best.
fn answer((verdict, by_trials): (Verdict, Option<Verdict>), holds: Holds, trials: &[Trial]) -> Option<String> {
    let with = |wanted: Verdict| trials.iter().filter(move |trial| trial.verdict == wanted);
    let deciding = |wanted: Verdict| {
        let way = if holds == Holds::InEvery && wanted != Verdict::Measured { 1.0 } else { -1.0 };
        with(wanted).min_by(|a, b| (a.weight * way).total_cmp(&(b.weight * way))).map(|trial| &trial.says)
    };
    let (alike, is_claim) = (with(by_trials?).count(), matches!(verdict, Verdict::Reproduced | Verdict::NotReproduced));
    Some(match (deciding(by_trials?), deciding(Verdict::Reproduced).zip(deciding(Verdict::NotReproduced))) {
        (_, Some((yes, no))) if holds == Holds::Alike => format!("{yes}, but {no}"),
        (Some(says), _) if Some(verdict) != by_trials => format!("{says}, but some cases have no result"),
        (Some(says), _) if is_claim && alike < trials.len() => {
            let does = if verdict == Verdict::Reproduced { "holds" } else { "fails" };
            format!("{says}, and it {does} in {alike} of {} comparisons", trials.len())
        }
        (says, _) => says.unwrap_or(&trials[0].says).clone(),
    })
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
    fn the_answer_is_that_of_the_trial_that_decides() {
        let trial = |(verdict, says, weight): &(Verdict, &str, f64)| Trial::new(*verdict, *says).weighing(*weight);
        let all =
            [(Reproduced, "a bit", 0.2), (Reproduced, "much", 2.0), (NotReproduced, "not", 0.0), (Unclear, "eh", 0.1)];
        for (holds, count, expected) in [
            (Holds::InAny, 0, "Untested: this needs more."),
            (Holds::InAny, 2, "Yes: much."),
            (Holds::InEvery, 2, "Yes: a bit."),
            (Holds::InAny, 3, "Yes: much, and it holds in 2 of 3 comparisons."),
            (Holds::InEvery, 4, "No: not, and it fails in 1 of 4 comparisons."),
            (Holds::Alike, 3, "Unclear: much, but not."),
        ] {
            let trials = all[..count].iter().map(trial).collect();
            assert_eq!(Record::default().finding(holds, ("", "more"), trials, &[]).answer, expected);
        }
    }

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
                let trials = || Vec::from_iter(trial.map(|verdict| Trial::new(verdict, "")));
                let Finding { verdict, evidence, .. } = record.finding(holds, ("", "more"), trials(), &gaps);
                assert_eq!(verdict, expected, "{standing} {trial:?}");
                assert!(evidence.ends_with(&format!("There is no result for n=2 ({standing}).")), "{evidence}");
                assert_eq!(record.finding(holds, ("", ""), trials(), &[]).verdict, trial.unwrap_or(Untested));
            }
        }
    }
}
