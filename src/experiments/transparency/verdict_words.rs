//! A comparison's ranking as findings.

use super::compare::Criteria;
use super::verdict::{REGION_ALLOWANCE, Ranking, SHADING, is_surely_slower};
use crate::measure::{CaseResult, Finding, Gap, Holds, Record, Status, Trial, Verdict, milliseconds, text_of};
use crate::oit::STAGE;
use crate::report::{bytes, count};

/// Beyond this factor either way, a device's stages are unlike a desktop card's.
const LOPSIDED: f64 = 2.0;
/// In sRGB steps.
const PLAIN_SPREAD: f64 = 8.0;

/// `cases` are those that were ranked, each at its worst.
pub fn findings(record: &Record, criteria: &Criteria, ranking: &Ranking, cases: &[CaseResult]) -> Vec<Finding> {
    let is_varied = record.cases.len() > cases.len();
    let claim = claim(criteria) + if is_varied { ", under the worst of the conditions" } else { "" };
    // One that ran and cannot be checked is no candidate.
    let gaps: Vec<Gap> = record.gaps().filter(|gap| gap.ended_as(Status::Ok).is_none()).collect();
    let first = finding(record, &claim, fastest(ranking, cases, criteria), &gaps);
    if ranking.best.iter().all(|case| !has_fragments(case)) {
        return vec![first];
    }
    let unbeaten = Vec::from_iter(ranking.unbeaten.iter().map(|case| format!("{} ({})", name(case), figures(case))));
    let claim = "The techniques that nothing beats on time, memory and error at once";
    let unbeaten = finding(record, claim, Some((Trial::measured(unbeaten.join("; ")), Vec::new())), &[]);
    vec![cautions(cases).fold(first, Finding::noting), unbeaten]
}

pub fn finding_under(
    record: &Record,
    criteria: &Criteria,
    condition: &str,
    ranking: &Ranking,
    cases: &[CaseResult],
) -> Finding {
    let faulty = Vec::from_iter(
        cases.iter().filter(|case| case.has_fault()).map(|case| Gap { params: &case.params, case: Some(case) }),
    );
    let claim = format!("{}, with {condition}", claim(criteria));
    finding(record, &claim, fastest(ranking, cases, criteria), &faulty)
}

/// Which techniques pass which as lights are added. `cases` are alike in all `other` conditions.
pub fn changes_of_rank(record: &Record, others: &str, cases: &[&CaseResult]) -> Option<Finding> {
    let lights = |case: &CaseResult| case.params.get(SHADING)?.as_u64();
    let steps = Vec::from_iter(std::collections::BTreeSet::from_iter(cases.iter().filter_map(|case| lights(case))));
    let (mut changes, fewest) = (Vec::new(), *steps.first().filter(|_| steps.len() > 1)?);
    let names = Vec::from_iter(cases.iter().filter(|case| lights(case) == Some(fewest)).map(|case| name(case)));
    let is_slower = |own: &str, other: &str, step| {
        let [own, other] =
            [own, other].map(|wanted| cases.iter().find(|case| name(case) == wanted && lights(case) == Some(step)));
        own.zip(other).is_some_and(|(own, other)| is_surely_slower(own, other))
    };
    for own in &names {
        let passed_at =
            |other: &String| steps.iter().find(|&&step| is_slower(own, other, fewest) && is_slower(other, own, step));
        let passed = Vec::from_iter(names.iter().filter_map(|other| Some(format!("{other} by {}", passed_at(other)?))));
        changes.extend((!passed.is_empty()).then(|| format!("{own} passes {} lights", passed.join(", "))));
    }
    let trial = Trial::measured(if changes.is_empty() {
        "No technique surely passes another".into()
    } else {
        changes.join("; ")
    });
    let claim = format!(
        "Where more lights change the order of speed{}{others}",
        if others.is_empty() { "" } else { ", with " }
    );
    Some(finding(record, &claim, Some((trial, Vec::new())), &[]))
}

/// With the sentences that follow it.
type Outcome = (Trial, Vec<String>);

fn finding(record: &Record, claim: &str, outcome: Option<Outcome>, gaps: &[Gap]) -> Finding {
    let (trial, notes) = outcome.unzip();
    let words = (claim, "a technique that is checked and timed");
    notes.into_iter().flatten().fold(record.finding(Holds::InAny, words, Vec::from_iter(trial), gaps), Finding::noting)
}

pub fn has_fragments(case: &CaseResult) -> bool {
    case.metric("fragments").is_some_and(|fragments| fragments > 0.0)
}

fn claim(criteria: &Criteria) -> String {
    let memory = criteria.max_memory.map(|mib| format!(" and {mib} MiB")).unwrap_or_default();
    format!("The fastest technique within a FLIP error of {}{memory}", criteria.max_error)
}

fn name(case: &CaseResult) -> String {
    case.metrics.get("technique").map(text_of).unwrap_or_default()
}

fn figures(case: &CaseResult) -> String {
    let error = case.metric("flip_covered").map(|flip| format!("error {}", count(flip)));
    let flicker = case.metric("flicker").map(|flicker| format!("flicker {}", count(flicker)));
    let all = [case.median_ms.map(milliseconds), case.metric("gpu_bytes").map(bytes), error, flicker];
    Vec::from_iter(all.into_iter().flatten()).join(", ")
}

fn costs(case: &CaseResult) -> String {
    let needs = case.metrics.get("needs").map(|needs| format!(", needs {}", text_of(needs)));
    format!("{} ({}{})", name(case), figures(case), needs.unwrap_or_default())
}

fn fastest(ranking: &Ranking, cases: &[CaseResult], criteria: &Criteria) -> Option<Outcome> {
    let ran = || cases.iter().filter(|case| case.status == Status::Ok);
    if ran().next().is_some() && !ran().any(has_fragments) {
        let trial =
            Trial::new(Verdict::Untested, "No transparent fragment is in view, so there is nothing to choose between");
        return Some((trial, vec!["Move the camera, or give an --opacity below 1.".into()]));
    }
    let Some(first) = ranking.best.first() else {
        let sizes = ran().filter(|case| case.is_ranked()).filter_map(|case| Some((case.metric("gpu_bytes")?, case)));
        let (size, least) = sizes.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| criteria.max_memory.is_some())?;
        let smallest = format!("The smallest is {}, with {}.", name(least), bytes(size));
        return Some((Trial::measured("None fits in the memory"), vec![smallest]));
    };
    let Some((_, others)) = ranking.best[..ranking.within].split_first() else {
        let (worst, allowed) = (first.metric("flip_worst")?, criteria.max_error * REGION_ALLOWANCE);
        let region = format!("Its worst region has {}, where {} is allowed.", count(worst), count(allowed));
        let nearest = format!("The nearest is {}.", costs(first));
        return Some((Trial::measured("None is within the error"), vec![nearest, region]));
    };
    let close = Vec::from_iter(others.iter().filter(|other| !is_surely_slower(other, first)).map(|other| name(other)));
    let next =
        others.first().map_or("No other is within it.".into(), |next| format!("The runner-up is {}.", costs(next)));
    let doubt = (!close.is_empty())
        .then(|| format!("This run cannot tell the first one's time from that of {}.", close.join(" or ")));
    let verdict = if close.is_empty() { Verdict::Measured } else { Verdict::Unclear };
    Some((Trial::new(verdict, costs(first)), [next].into_iter().chain(doubt).collect()))
}

/// Why the verdict may not carry over to another model or another card.
fn cautions(cases: &[CaseResult]) -> impl Iterator<Item = String> {
    let highest = |metric: &str| cases.iter().filter_map(|case| case.metric(metric)).reduce(f64::max);
    let plain = match (highest("deepest"), highest("colour_spread")) {
        (Some(1.0), _) => Some("its transparent surfaces overlap nowhere in this view"),
        (_, Some(..PLAIN_SPREAD)) => Some("it has one colour, which hides errors of order. Try --colour-by part"),
        _ => None,
    };
    let computing = cases.iter().filter(|case| case.params.get(STAGE).is_some_and(|stage| stage == "compute"));
    let such_as = Vec::from_iter(computing.map(name).take(1).map(|name| format!(", such as {name}"))).concat();
    let lopsided = highest("compute_advantage").and_then(|ratio| {
        let (times, speed, effect) = if ratio > 1.0 { (ratio, "fast", "flatters") } else { (ratio.recip(), "slow", "handicaps") };
        (times >= LOPSIDED).then(|| {
            format!(
                "On this device compute shaders run {times:.0} times as {speed} as fragment shaders. That {effect} whatever \
                 runs in compute{such_as}, so a card on which they are alike may give another verdict."
            )
        })
    });
    plain.map(|why| format!("This model is too plain to tell techniques apart: {why}.")).into_iter().chain(lopsided)
}
