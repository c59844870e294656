//! The claims of `tile-load`.

use std::fmt::Display;

use super::super::comparisons::fastest;
use super::work::{Filter, Loader};
use crate::measure::{CLAIM_MARGIN, Chart, Finding, Holds, Race, Ranked, Ratio, Record, Trial, Verdict};

type Cases<'a> = Ranked<'a, Filter>;

const LOADERS: &str = "Why the loader matters";
const UNUSED: &str = "Why unused memory costs time";

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record);
    let slower_than_flat = |way: &str, loader: Loader| {
        let claim =
            format!("{way} is always over {:.0}% slower than a tile loaded in a flat stride.", CLAIM_MARGIN * 100.0);
        against_flat(&cases, loader, &claim, &format!("the loaders {loader} and flat"), Race::slower)
    };
    let is_padded = |filter: &Filter| {
        cases.has(|other| other != filter && *other == Filter { unused_kib: other.unused_kib, ..*filter })
    };
    let by_unused_kib = Chart { log_x: false, log_y: false, ..Chart::along("unused_kib") };
    let at_once = by_unused_kib.clone().showing("Running at once", &["resident_workgroups"]);
    vec![
        slower_than_flat("One thread loading the tile", Loader::Single),
        slower_than_flat("Having edge threads fetch the border", Loader::Edges),
        slower_than_flat("Reading the buffer directly", Loader::Direct),
        slower_than_flat("Sampling a texture", Loader::Texture),
        cases
            .finding(
                Holds::InAny,
                "Which loader and workgroup are fastest?",
                "several loaders or workgroups at one radius",
                |filter| filter.unused_kib == 0,
                |cases| {
                    let by_radius = cases.grouped(|filter| {
                        Some(Filter { loader: Loader::Flat, workgroup: glam::UVec2::ONE, ..*filter })
                    });
                    Vec::from_iter(by_radius.iter().filter_map(|rivals| winner(cases, rivals)))
                },
            )
            .explained_by(LOADERS),
        cases
            .charted(by_unused_kib)
            .finding(
                Holds::InAny,
                "Declaring more shared memory costs time, even if it is never used.",
                "two values of unused_kib",
                is_padded,
                |cases| by_unused(cases, cost_of_declaring),
            )
            .explained_by(UNUSED),
        cases
            .charted(at_once)
            .finding(
                Holds::Alike,
                "That cost comes only where fewer workgroups run at once.",
                "two values of unused_kib",
                is_padded,
                |cases| match by_unused(cases, follows_residency) {
                    trials if trials.is_empty() => Vec::from_iter(no_cost(cases)),
                    trials => trials,
                },
            )
            .explained_by(UNUSED),
    ]
}

/// Only OpenCL has it.
pub fn async_copy(record: &Record) -> Finding {
    against_flat(
        &Cases::of(record),
        Loader::Async,
        "OpenCL's async_work_group_copy is faster than a flat stride written by hand.",
        "OpenCL, with the loaders async and flat",
        Race::faster,
    )
}

fn by_unused(cases: &Cases, trial: fn(&Cases, &[&Filter]) -> Option<Trial>) -> Vec<Trial> {
    let mut all = cases.grouped(|filter| Some(Filter { unused_kib: 0, ..*filter }));
    all.iter_mut().for_each(|series| series.sort_by_key(|filter| filter.unused_kib));
    all.iter().filter_map(|series| trial(cases, series)).collect()
}

fn no_cost(cases: &Cases) -> Option<Trial> {
    Some(match by_unused(cases, cost_of_declaring).iter().map(|cost| cost.verdict).reduce(Verdict::or)? {
        Verdict::NotReproduced => Trial::new(false, "nothing ran 10% slower, so there is no cost to explain"),
        _ => Trial::new(Verdict::Unclear, "nothing ran clearly 10% slower, so there is no cost to explain"),
    })
}

fn shape(filter: &Filter) -> String {
    format!("{} in {}x{}", filter.loader, filter.workgroup.x, filter.workgroup.y)
}

fn conditions(filter: &Filter) -> String {
    format!("in {}x{} at radius {}", filter.workgroup.x, filter.workgroup.y, filter.radius)
}

type Judge = fn(&Race, [&dyn Display; 2], &str) -> Trial;

fn against_flat(cases: &Cases, loader: Loader, claim: &str, needed: &str, judge: Judge) -> Finding {
    let about = |filter: &Filter| {
        [loader, Loader::Flat].contains(&filter.loader) && cases.includes(&Filter { loader, ..*filter })
    };
    let trials = |cases: &Cases| {
        let trial = |(filter, _): (&Filter, _)| {
            let race = cases.race(filter, &Filter { loader: Loader::Flat, ..*filter })?;
            Some(judge(&race, [&loader, &Loader::Flat], &conditions(filter)))
        };
        Vec::from_iter(cases.iter().filter(|(filter, _)| filter.loader == loader).filter_map(trial))
    };
    cases.finding(Holds::InEvery, claim, needed, about, trials).explained_by(LOADERS)
}

fn winner(cases: &Cases, rivals: &[&Filter]) -> Option<Trial> {
    let best = fastest(cases, rivals.iter().copied())?;
    let next = fastest(cases, rivals.iter().copied().filter(|filter| *filter != best))?;
    let (race, radius, [best, next]) = (cases.race(best, next)?, best.radius, [best, next].map(shape));
    let (lead, is_clear) = (race.ratio.inverse(), race.ratio.inverse().exceeds(1.0) == Verdict::Reproduced);
    let says = format!("At radius {radius}, {best} is first, and runs {} {next}", race.ratio.in_words());
    let trial = Trial::new(if is_clear { Verdict::Measured } else { Verdict::Unclear }, says).weighing(radius.into());
    let row = [("radius", radius.to_string()), ("fastest", best), ("next", next), ("speed-up", lead.to_string())];
    Some(Trial { cases: race.cases.into(), ..trial.row(row) })
}

fn cost_of_declaring(cases: &Cases, series: &[&Filter]) -> Option<Trial> {
    let [least, .., most] = series else { return None };
    let [more, less] = [most, least].map(|filter| format!("{} KiB unused", filter.unused_kib));
    Some(cases.race(most, least)?.slower([&more, &less], &format!("with {} {}", most.loader, conditions(most))))
}

/// Time that rises while as many workgroups run has another cause, such as less room for the cache.
fn follows_residency(cases: &Cases, series: &[&Filter]) -> Option<Trial> {
    let resident = |filter: &Filter| cases.get(filter)?.metric("resident_workgroups");
    let (least, rest) = series.split_first()?;
    let at_first = resident(least)?;
    let steps: Vec<(&Filter, f64, Ratio)> =
        rest.iter().filter_map(|&more| Some((more, resident(more)?, cases.ratio(more, least)?))).collect();
    let explained = |(_, resident, ratio): &(&Filter, f64, Ratio)| match resident * (1.0 + CLAIM_MARGIN) < at_first {
        true => Verdict::Reproduced,
        false => !ratio.is_slower(),
    };
    let slowest = steps.iter().rfind(|(.., ratio)| ratio.is_slower() == Verdict::Reproduced)?;
    let verdict = steps.iter().map(explained).reduce(Verdict::and)?;
    let (more, left, ratio) =
        steps.iter().rfind(|step| verdict != Verdict::Reproduced && explained(step) == verdict).unwrap_or(slowest);
    let (kib, kernel) = (more.unused_kib, format!("{} {}", least.loader, conditions(least)));
    let says =
        format!("{kib} KiB unused leave {left} of {at_first} workgroups running, at {:.1} times the time", ratio.value);
    Some(Trial::new(verdict, says).row([
        ("", kernel),
        ("unused", format!("{kib} KiB")),
        ("running at once", format!("{left} of {at_first}")),
        ("slowdown", ratio.to_string()),
    ]))
}

#[cfg(test)]
mod tests {
    use Verdict::*;
    use serde_json::json;

    use super::super::super::testing::made_up;
    use super::super::TileLoad;
    use super::*;

    fn on_device(noise: f64, ms: fn(&Filter) -> f64, resident: fn(&Filter) -> u32) -> Record {
        made_up(&TileLoad, noise, |filter| (ms(&filter), json!({"resident_workgroups": resident(&filter)})))
    }

    fn verdicts(record: &Record) -> Vec<Verdict> {
        record.findings.iter().map(|finding| finding.verdict).collect()
    }

    #[test]
    fn loaders_are_judged_in_every_condition() {
        let ms = |filter: &Filter| match filter.loader {
            Loader::Single => 9.0,
            Loader::Direct => f64::from(filter.radius) * 0.7,
            Loader::Texture => 2.0,
            Loader::Flat | Loader::Edges | Loader::Async => 1.0,
        };
        let record = on_device(0.001, ms, |_| 8);
        let expected =
            [Reproduced, NotReproduced, NotReproduced, Reproduced, Measured, NotReproduced, NotReproduced, Untested];
        assert_eq!(verdicts(&record), expected);
        let direct = &record.findings[2].answer;
        assert!(
            direct.starts_with("No: direct runs 43% faster") && direct.ends_with("1 of 8 comparisons."),
            "{direct}"
        );
        assert!(record.findings[4].evidence.starts_with("At radius 1, direct in 16x16 is first"));
        assert_eq!(verdicts(&on_device(0.5, |_| 1.0, |_| 8))[..6], [Unclear; 6]);
    }

    #[test]
    fn residency_gets_the_blame_only_where_it_falls() {
        let ms = |filter: &Filter| if filter.unused_kib >= 8 { 2.0 } else { 1.0 };
        assert_eq!(verdicts(&on_device(0.001, ms, |filter| 64 / filter.unused_kib.max(4)))[5..7], [Reproduced; 2]);
        let falls_later = on_device(0.001, ms, |filter| 64 / filter.unused_kib.max(16));
        assert_eq!(verdicts(&falls_later)[5..7], [Reproduced, NotReproduced]);
    }

    #[test]
    fn each_chart_follows_the_line_that_was_swept() {
        let record = on_device(0.001, |_| 1.0, |_| 8);
        let held: Vec<String> = record.charts.iter().map(|chart| crate::measure::label_of(&chart.only)).collect();
        assert_eq!(held[..3], ["workgroup=16x16 unused_kib=0", "radius=2 unused_kib=0", "loader=flat radius=2"]);
    }
}
