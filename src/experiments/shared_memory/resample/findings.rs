//! Whether the cache is worth it, and the claims that were made for and against it.

use super::super::comparisons::fastest;
use super::probes::{MAJORITY, MOST_FRACTION_BITS, Minority};
use super::work::{Coordinates, Method, Resampling};
use crate::measure::{CaseResult, Chart, Finding, Holds, Race, Ranked, Record, Status, Trial, Verdict, median};

type Cases<'a> = Ranked<'a, Resampling>;

/// Conflicts are rare while no more than this percentage of samples falls back.
const RARE: f64 = 1.0;
/// In percentage points: four standard errors of the contests.
const ABOUT: f64 = 4.0;

const WORTH: &str = "Why the cache seldom pays";
const RACE: &str = "Why the race does no harm";

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record);
    let is_cache = |resampling: &Resampling| resampling.method == Method::Cache;
    let is_random = |resampling: &Resampling| resampling.coordinates == Coordinates::Random;
    let by_magnification = Chart { log_y: false, ..Chart::along("magnification") };
    let fallbacks = cases.charted(by_magnification.showing("Samples that fall back", &["fallbacks"]));
    let textures_win = |race: Race, _: Method, conditions: &str| race.slower([&"the cache", &"a texture"], conditions);
    vec![
        cases
            .finding(
                Holds::InAny,
                "Is the cache worth it?",
                "the cache, and direct or fetch",
                |resampling| resampling.method != Method::Texture,
                worth,
            )
            .explained_by(WORTH),
        cases
            .finding(
                Holds::InEvery,
                "Textures beat the cache.",
                "the methods cache and texture",
                |resampling| matches!(resampling.method, Method::Cache | Method::Texture),
                |cases| cache_against(cases, &[Method::Texture], textures_win),
            )
            .explained_by(WORTH),
        fallbacks
            .finding(
                Holds::InEvery,
                "Conflicts are rare at magnifications from 25% to 400%.",
                "the cache with smooth or jittered coordinates",
                |resampling| is_cache(resampling) && !is_random(resampling),
                conflicts,
            )
            .explained_by(WORTH),
        fallbacks
            .finding(
                Holds::InEvery,
                "Conflicts stay rare with random coordinates.",
                "the cache with random coordinates",
                |resampling| is_cache(resampling) && is_random(resampling),
                conflicts,
            )
            .explained_by(WORTH),
        cases
            .finding(
                Holds::InAny,
                "A page that 90% of the threads ask for wins its slot about 90% of the time.",
                "the cache",
                is_cache,
                |cases| wins(cases, Minority::Scattered, "scattered at random"),
            )
            .explained_by(RACE),
        cases
            .finding(Holds::InAny, "That holds whichever threads they are.", "the cache", is_cache, wins_in_blocks)
            .explained_by(RACE),
        cases
            .finding(Holds::InEvery, "The cache's result is right whoever wins.", "the cache", is_cache, whoever_wins)
            .explained_by(RACE),
        cases
            .finding(Holds::InAny, "How precise is the hardware filter?", "the method texture", |_| true, precision)
            .explained_by("Why the hardware filter is coarse"),
    ]
}

fn describe(resampling: &Resampling) -> String {
    let Resampling { coordinates, magnification, slots, page_bytes, workgroup, .. } = *resampling;
    let default = Resampling::DEFAULT;
    let details = [
        ((slots, page_bytes) != (default.slots, default.page_bytes)).then(|| format!(", {slots} x {page_bytes} bytes")),
        (workgroup != default.workgroup).then(|| format!(", {workgroup} threads")),
    ];
    let details: String = details.into_iter().flatten().collect();
    format!("with {coordinates} coordinates at {:.0}%{details}", magnification * 100.0)
}

fn by_method<'a>(cases: &'a Cases, method: Method) -> impl Iterator<Item = (&'a Resampling, &'a CaseResult)> {
    cases.iter().filter(move |(resampling, _)| resampling.method == method)
}

/// Each case of the cache against the fastest of these methods at the same work.
fn cache_against(cases: &Cases, methods: &[Method], trial: fn(Race, Method, &str) -> Trial) -> Vec<Trial> {
    let compare = |(cache, _): (&Resampling, _)| {
        let rivals: Vec<Resampling> = methods.iter().map(|&method| cache.by(method)).collect();
        let rival = fastest(cases, &rivals)?;
        Some(trial(cases.race(cache, rival)?, rival.method, &describe(cache)))
    };
    by_method(cases, Method::Cache).filter_map(compare).collect()
}

/// Only against the methods that are as precise as the cache.
fn worth(cases: &Cases) -> Option<Trial> {
    let gain = |race: Race, rival: Method, conditions: &str| race.faster([&"the cache", &rival], conditions);
    let mut gains = cache_against(cases, &[Method::Direct, Method::Fetch], gain);
    gains.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let (won, all) = (gains.iter().filter(|gain| gain.verdict == Verdict::Reproduced).count(), gains.len());
    let (best, worst) = (&gains.first()?.says, &gains.last()?.says);
    let trial = match gains.iter().map(|gain| gain.verdict).reduce(Verdict::or)? {
        Verdict::NotReproduced => Trial::measured(format!("No: at best {best}")),
        Verdict::Unclear => Trial::new(Verdict::Unclear, format!("at best {best}")),
        _ if won == all => Trial::measured(format!("Yes: at worst {worst}")),
        _ => Trial::measured(format!("Sometimes, in {won} of {all} cases: at best {best}")),
    };
    // The best and the worst stand for the rest.
    gains.drain(3.min(all)..all.max(6) - 3);
    Some(trial.resting_on(gains))
}

fn conflicts(cases: &Cases) -> Vec<Trial> {
    let trial = |(cache, case): (&Resampling, &CaseResult)| {
        let (rate, conditions) = (case.metric("fallbacks")?, describe(cache));
        let says = format!("up to {rate:.2}% of the samples fall back, {conditions}, and rare is {RARE}%");
        Some(
            Trial::new(rate <= RARE, says)
                .weighing(-rate)
                .row([("", conditions), ("fall back", format!("{rate:.2}%"))]),
        )
    };
    cases.iter().filter_map(trial).collect()
}

fn values_of(cases: &Cases, method: Method, metric: &str) -> Vec<f64> {
    by_method(cases, method).filter_map(|(_, case)| case.metric(metric)).collect()
}

fn wins(cases: &Cases, minority: Minority, place: &str) -> Option<Trial> {
    let shares = Some(values_of(cases, Method::Cache, &minority.metric())).filter(|shares| !shares.is_empty())?;
    let share = median(&shares);
    let says = format!("it wins {share:.1}% of the contests with the other threads {place}");
    Some(Trial::new((share - MAJORITY * 100.0).abs() <= ABOUT, says))
}

fn wins_in_blocks(cases: &Cases) -> Option<Trial> {
    let (first, last) = (wins(cases, Minority::First, "first")?, wins(cases, Minority::Last, "last")?);
    Some(Trial::new(first.verdict.and(last.verdict), format!("{}, and {}", first.says, last.says)))
}

fn largest_error(cases: &Cases, method: Method) -> Option<f64> {
    values_of(cases, method, "max_error").into_iter().reduce(f64::max)
}

fn whoever_wins(cases: &Cases) -> Option<Trial> {
    if let Some(reason) = cases.gaps().find_map(|gap| gap.ended_as(Status::Wrong)) {
        return Some(Trial::new(false, reason));
    }
    let (outcomes, error) = (values_of(cases, Method::Cache, "race_outcomes"), largest_error(cases, Method::Cache)?);
    let varied = outcomes.iter().filter(|outcomes| **outcomes > 1.0).count();
    let says =
        format!("all {} cases are right to {error:.1e}, and other winners were forced in {varied}", outcomes.len());
    Some(Trial::new(if varied > 0 { Verdict::Reproduced } else { Verdict::Unclear }, says))
}

fn precision(cases: &Cases) -> Option<Trial> {
    let bits = values_of(cases, Method::Texture, "fraction_bits").into_iter().reduce(f64::min)?;
    let at_least = if bits >= MOST_FRACTION_BITS.into() { "at least " } else { "" };
    let row = |method: Method| {
        Some([("", method.to_string()), ("largest error", format!("{:.1e}", largest_error(cases, method)?))])
    };
    let rows = [Method::Texture, Method::Fetch, Method::Direct, Method::Cache].into_iter().filter_map(row);
    Some(rows.fold(Trial::measured(format!("It keeps {at_least}{bits} fraction bits")), Trial::row))
}

#[cfg(test)]
mod tests {
    use Verdict::*;
    use serde_json::json;

    use super::super::super::testing::{finding, made_up};
    use super::super::Resample;
    use super::*;

    /// The other methods take 1 ms.
    fn with_cache(noise: f64, cache_ms: fn(&Resampling) -> f64) -> Record {
        made_up(&Resample, noise, |resampling: Resampling| match resampling.method {
            Method::Cache => {
                let metrics = json!({
                    "max_error": 6e-8, "race_outcomes": 4,
                    "fallbacks": if resampling.coordinates == Coordinates::Random { 30.0 } else { 0.2 },
                    "majority_wins_scattered": 89.1, "majority_wins_first": 88.0, "majority_wins_last": 0.0,
                });
                (cache_ms(&resampling), metrics)
            }
            _ => (1.0, json!({"max_error": 2e-3, "fraction_bits": 8})),
        })
    }

    #[test]
    fn the_answer_is_plain_and_follows_the_times() {
        let answer = |record: Record| finding(&record.findings, "worth").clone();
        let when_random = |cache: &Resampling| if cache.coordinates == Coordinates::Random { 0.5 } else { 2.0 };
        assert!(answer(with_cache(0.001, |_| 2.0)).answer.starts_with("No: "));
        assert!(answer(with_cache(0.001, |_| 0.97)).answer.starts_with("No: "));
        assert!(answer(with_cache(0.001, |_| 0.5)).answer.starts_with("Yes: "));
        assert!(answer(with_cache(0.001, when_random)).answer.contains("in 3 of 11 cases"));
        assert_eq!(answer(with_cache(0.5, |_| 1.0)).verdict, Unclear);
    }

    #[test]
    fn the_claims_follow_the_counts() {
        let record = with_cache(0.001, |_| 2.0);
        let verdicts: Vec<Verdict> = record.findings.iter().map(|finding| finding.verdict).collect();
        let expected = [Reproduced, Reproduced, NotReproduced, Reproduced, NotReproduced, Reproduced, Measured];
        assert_eq!(verdicts[1..], expected);
        assert!(record.findings[7].evidence.starts_with("It keeps 8 fraction bits"));
        assert_eq!(record.cases[0].metric("throughput"), Some(16384.0 * 512.0 / 2e6));
        assert!(of(&Record::default()).iter().all(|finding| finding.verdict == Untested));
    }

    #[test]
    fn one_wrong_cache_refutes_that_it_is_always_right() {
        let mut record = with_cache(0.001, |_| 2.0);
        record.cases[0].status = Status::Wrong;
        assert_eq!(finding(&of(&record), "whoever wins").verdict, NotReproduced);
    }
}
