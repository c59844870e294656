//! The questions of `ping-pong`, each answered from the cases that bear on it.

use indexmap::IndexMap;

use super::cases::OUTSIDE_RANGE;
use super::probes::{LIMITS, MANTISSAS};
use super::{Addressing, Setup, Storage, Swap, Workload};
use crate::gpu::Format;
use crate::measure::{CaseResult, Cause, Chart, Difference, Finding, Holds, MARGIN, Race, Ranked, Record, Status};
use crate::measure::{Trial, Verdict, knees, milliseconds};

type Cases<'a> = Ranked<'a, Setup>;

const STORED: &str = "Why RGBA2 saves nothing";
const TRANSFER: &str = "Why transfers matter";
const CHOICES: &str = "Why targets and swaps hardly matter";
const PRECISION: &str = "Why formats drift and stall";

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = &Cases::of(record);
    // Each wanted case against its counterpart.
    let paired = |claim: &str,
                  needed: &str,
                  wanted: &dyn Fn(&Setup) -> bool,
                  counterpart: &dyn Fn(&Setup) -> Setup,
                  trial: &dyn Fn(Race, &str) -> Trial| {
        let is_paired = |setup: &Setup| wanted(setup) && cases.includes(&counterpart(setup));
        let about =
            |setup: &Setup| is_paired(setup) || cases.has(|other| wanted(other) && counterpart(other) == *setup);
        cases.finding(Holds::Alike, claim, needed, about, |cases| {
            let raced = |setup| Some(trial(cases.race(setup, &counterpart(setup))?, &conditions(setup)));
            Vec::from_iter(cases.iter().map(|(setup, _)| setup).filter(|setup| wanted(setup)).filter_map(raced))
        })
    };
    let question = |cases: &Cases, question: &str, workload: Workload, answer: &dyn Fn(&Cases) -> Option<Trial>| {
        let about = |setup: &Setup| setup.workload == workload;
        cases.finding(Holds::InAny, question, &format!("`{workload}`"), about, answer).explained_by(PRECISION)
    };
    let is_rgba2 = |setup: &Setup| {
        setup.format == Storage::Rgba2 && !matches!(setup.workload, Workload::Precision | Workload::Cache)
    };
    let is_plain_life = |setup: &Setup| setup.workload == Workload::Life && setup.swap == Swap::TwoFbos;
    let of_rgba2 = |claim, trial: fn(&Cases) -> Option<Trial>| {
        cases.finding(Holds::InEvery, claim, "a case in rgba2", is_rgba2, trial).explained_by(STORED)
    };
    let mut findings = vec![
        of_rgba2("RGBA2 is stored with 2 bits a channel.", two_bits),
        of_rgba2("RGBA2 can be rendered to.", renderable),
    ];
    for other in [Storage::Rgba8, Storage::Rgba32f] {
        for (task, verb, workloads, why) in [
            ("process", "runs", &[Workload::Life, Workload::Diffusion][..], STORED),
            ("upload", "uploads", &[Workload::Upload], TRANSFER),
            ("read back", "reads back", &[Workload::ReadBack], TRANSFER),
        ] {
            let finding = paired(
                &format!("RGBA2 is faster than {} to {task}.", name(other)),
                &format!("that workload in rgba2 and {other}"),
                &|setup| workloads.contains(&setup.workload) && setup.format == Storage::Rgba2,
                &|setup| Setup { format: other, ..setup.clone() },
                &|race, conditions| race.doing(verb).faster([&"RGBA2", &name(other)], conditions),
            );
            findings.push(finding.explained_by(why));
        }
    }
    let (bars, by_passes) = (cases.charted(Chart::bars()), Chart::along("passes"));
    findings.extend([
        bars.finding(
            Holds::Alike,
            "After how many passes does transfer stop mattering?",
            "`life`, `upload` and `read-back` in one format",
            |setup| {
                setup.workload.is_transfer()
                    || is_plain_life(setup) && cases.includes(&Setup { workload: Workload::Upload, ..setup.clone() })
            },
            |cases| {
                let lives = cases.iter().filter(|(setup, _)| is_plain_life(setup));
                Vec::from_iter(lives.filter_map(|(setup, _)| break_even(cases, setup)))
            },
        )
        .explained_by(TRANSFER),
        bars.finding(
            Holds::Alike,
            "What does a boolean cost in each format?",
            "`life`",
            |setup| is_plain_life(setup) && setup.target == Addressing::TwoD,
            |cases| Vec::from_iter(cases.iter().filter_map(rate)),
        )
        .explained_by(STORED),
        paired(
            "Rectangle textures are slower than 2D ones.",
            "the same pass with both targets",
            &|setup| setup.workload.is_pass() && setup.target == Addressing::Rectangle,
            &|setup| Setup { target: Addressing::TwoD, ..setup.clone() },
            &|race, conditions| race.slower([&"a rectangle", &"a 2D texture"], conditions),
        )
        .explained_by(CHOICES),
        bars.finding(
            Holds::Alike,
            "Which way of swapping is fastest?",
            "the same pass with several swaps",
            |setup| cases.has(|other| other != setup && *other == Setup { swap: other.swap, ..setup.clone() }),
            swaps,
        )
        .explained_by(CHOICES),
        question(cases, "Which formats clamp values outside 0 to 1?", Workload::Drift, &clamping),
        question(
            &cases.charted(by_passes.showing("Drift from double precision", &["drift"])),
            "How far does each format drift from a double-precision run?",
            Workload::Drift,
            &drift,
        ),
        question(
            cases,
            "How many mantissa bits do the shader's arithmetic and its texture coordinates have?",
            Workload::Precision,
            &|cases| stated(cases, MANTISSAS.map(|(name, what)| (name.into(), format!("bits in {what}")))),
        ),
        question(cases, "What limits does the driver state for shaders and textures?", Workload::Precision, &|cases| {
            stated(cases, LIMITS.map(|(limit, what)| (limit.to_string(), what.into())))
        })
        .explained_by("Axes"),
        question(
            &cases.charted(Chart { mark_knees: true, ..Chart::along("working_set") }),
            "How big is the texture cache?",
            Workload::Cache,
            &cache,
        )
        .explained_by("Why a knee shows the cache"),
    ]);
    findings
}

fn name(format: Storage) -> String {
    format.to_string().to_uppercase()
}

/// `in life at 1024x1024`
fn conditions(setup: &Setup) -> String {
    let pass = if setup.workload.is_pass() { format!("in {} ", setup.workload) } else { String::new() };
    let swap = if setup.swap == Swap::TwoFbos { String::new() } else { format!(" by {}", setup.swap) };
    let format = if setup.target == Addressing::TwoD { String::new() } else { format!(" in {}", name(setup.format)) };
    format!("{pass}at {}{swap}{format}", setup.size)
}

fn in_rgba2<'a>(cases: &Cases<'a>) -> Option<&'a CaseResult> {
    let stores = |case: &CaseResult| case.metric("stored_bits").is_some();
    cases.iter().find(|(setup, case)| setup.format == Storage::Rgba2 && stores(case)).map(|(_, case)| case)
}

fn two_bits(cases: &Cases) -> Option<Trial> {
    let [stored, queried, levels] =
        ["stored_bits", "queried_bits", "ramp_levels"].map(|name| in_rgba2(cases)?.metric(name));
    let (stored, queried, levels) = (stored?, queried?, levels?);
    let trial =
        Trial::new(stored == 2.0, format!("it is stored with {stored} bits, since a ramp keeps {levels} levels"));
    Some(trial.row([
        ("the driver states", format!("{queried} bits")),
        ("a ramp keeps", format!("{levels} levels")),
        ("stored", format!("{stored} bits")),
    ]))
}

fn renderable(cases: &Cases) -> Option<Trial> {
    let refusals =
        cases.gaps().filter(|gap| gap.case.is_some_and(|case| case.cause == Some(Cause::CannotDrawTo(Format::Rgba2))));
    let refused = refusals.into_iter().find_map(|gap| gap.ended_as(Status::Unsupported));
    let drawn = cases.iter().filter(|(setup, case)| {
        setup.format == Storage::Rgba2 && setup.workload != Workload::Upload && case.metric("stored_bits").is_some()
    });
    match drawn.count() {
        0 => refused.map(|reason| Trial::new(false, reason)),
        count => Some(Trial::new(
            true,
            format!("its framebuffer is complete, and matches the CPU in {count} of {count} cases"),
        )),
    }
}

/// A figure made from times is an answer only if each of their intervals spans less than a factor of two.
fn certainty(cases: &[&CaseResult]) -> Verdict {
    let is_steady = |case: &&CaseResult| case.interval_ms.is_some_and(|[low, high]| high < 2.0 * low);
    if cases.iter().all(is_steady) { Verdict::Measured } else { Verdict::Unclear }
}

fn break_even(cases: &Cases, life: &Setup) -> Option<Trial> {
    let case = |workload| cases.get(&Setup { workload, ..life.clone() });
    let [pass, upload, read_back] = [case(Workload::Life)?, case(Workload::Upload)?, case(Workload::ReadBack)?];
    let transfer_ms = upload.median_ms? + read_back.median_ms?;
    let (passes, place) = (transfer_ms / pass.median_ms?, format!("{} at {}", name(life.format), life.size));
    let enough = (9.0 * passes).ceil();
    let says = format!("From pass {enough} on in {place}, an upload and a read-back are under a tenth of the whole");
    Some(Trial::new(certainty(&[pass, upload, read_back]), says).weighing(passes).row([
        ("", place),
        ("upload and read-back", milliseconds(transfer_ms)),
        ("as long as", format!("{passes:.1} passes")),
        ("under a tenth from", format!("pass {enough}")),
    ]))
}

fn rate((setup, case): (&Setup, &CaseResult)) -> Option<Trial> {
    let (ms, place) =
        (case.median_ms? / case.metric("cells")? * 1e6, format!("{} at {}", name(setup.format), setup.size));
    let trial = Trial::new(certainty(&[case]), format!("A million cells take {} in {place}", milliseconds(ms)));
    Some(trial.weighing(-ms).row([("", place), ("a million cells", milliseconds(ms))]))
}

fn swaps(cases: &Cases) -> Vec<Trial> {
    let trial = |alike: Vec<&Setup>| {
        let mut timed =
            Vec::from_iter(alike.into_iter().filter_map(|setup| Some((setup, cases.get(setup)?.median_ms?))));
        timed.sort_by(|a, b| a.1.total_cmp(&b.1));
        let [(fastest, best_ms), (next, _), ..] = timed[..] else { return None };
        let lead = cases.ratio(fastest, next)?.in_words();
        let mut trial = Trial::measured(format!("Swapping by {} is {lead} by {}", fastest.swap, next.swap));
        trial = trial.row([("", fastest.swap.to_string()), ("time", milliseconds(best_ms))]);
        for (other, ms) in &timed[1..] {
            let ratio = cases.ratio(other, fastest)?;
            if matches!(ratio.difference(MARGIN), Difference::Faster | Difference::Unclear) {
                trial.verdict = Verdict::Unclear;
            }
            trial =
                trial.row([("", other.swap.to_string()), ("time", milliseconds(*ms)), ("slowdown", ratio.to_string())]);
        }
        Some(trial)
    };
    cases.grouped(|setup| Some(Setup { swap: Swap::TwoFbos, ..setup.clone() })).into_iter().filter_map(trial).collect()
}

/// Each format's case with the most passes.
fn longest_runs<'a>(cases: &'a Cases) -> IndexMap<String, (&'a Setup, &'a CaseResult)> {
    let mut runs: Vec<_> = cases.iter().collect();
    runs.sort_by_key(|(setup, _)| setup.passes);
    runs.into_iter().map(|run| (name(run.0.format), run)).collect()
}

fn is_set(case: &CaseResult, metric: &str) -> bool {
    case.metrics.get(metric).is_some_and(|value| value == true)
}

fn clamping(cases: &Cases) -> Option<Trial> {
    let ([low, high], runs) = (OUTSIDE_RANGE, longest_runs(cases));
    let clause = |(clamps, verb): (bool, &str)| {
        let formats = runs.iter().filter(|(_, (_, case))| is_set(case, "clamps") == clamps);
        let names: Vec<&str> = formats.map(|(name, _)| name.as_str()).collect();
        (!names.is_empty()).then(|| format!("{verb} by {}", names.join(", ")))
    };
    let clauses = Vec::from_iter([(true, "clamped"), (false, "kept")].into_iter().filter_map(clause));
    clauses.first().map(|_| Trial::measured(format!("A shader's {low} and {high} are {}", clauses.join(", and "))))
}

fn drift(cases: &Cases) -> Option<Trial> {
    let runs = longest_runs(cases).into_iter();
    let runs = Vec::from_iter(
        runs.filter_map(|(name, (setup, case))| Some((case.metric("drift")?, name, setup.passes, case))),
    );
    let by_drift = |a: &&(f64, _, _, _), b: &&(f64, _, _, _)| a.0.total_cmp(&b.0);
    let ((least, best, ..), (most, worst, passes, _)) = (runs.iter().min_by(by_drift)?, runs.iter().max_by(by_drift)?);
    let other = if best == worst { String::new() } else { format!(", and {best} by {least:.1e}") };
    let trial = Trial::measured(format!("After {passes} passes {worst} is off by up to {most:.1e}{other}"));
    Some(runs.iter().fold(trial, |trial, (drift, name, passes, case)| {
        let stalled = if is_set(case, "stalled") { "yes" } else { "no" }.into();
        trial.row([
            ("", name.clone()),
            ("passes", passes.to_string()),
            ("off by", format!("{drift:.1e}")),
            ("stalled", stalled),
        ])
    }))
}

/// Metrics of the `precision` case, each followed by its words. The sentence has the first three.
fn stated(cases: &Cases, metrics: impl IntoIterator<Item = (String, String)>) -> Option<Trial> {
    let (_, case) = cases.iter().next()?;
    let all = Vec::from_iter(metrics.into_iter().filter_map(|(name, words)| Some((case.metric(&name)?, words))));
    let first = Vec::from_iter(all.iter().take(3).map(|(number, words)| format!("{number} {words}")));
    let rest = all.into_iter().skip(3);
    let trial = Trial::measured(format!("There are {}", first.join(", ")));
    Some(rest.fold(trial, |trial, (number, words)| trial.row([("also", words), ("at most", number.to_string())])))
}

fn cache(cases: &Cases) -> Option<Trial> {
    let mut runs: Vec<_> = cases.iter().collect();
    runs.sort_by_key(|(setup, _)| setup.working_set);
    let [(smallest, _), .., (largest, _)] = runs[..] else { return None };
    let knee = |rise: std::ops::RangeInclusive<usize>| {
        let (from, next, to) = (runs[*rise.start()].0, runs[rise.start() + 1].0, runs[*rise.end()].0);
        let (ratio, place) =
            (cases.ratio(to, from)?, format!("between {} and {} KiB", from.working_set, next.working_set));
        let row = [("knee", place.clone()), ("slowdown", ratio.to_string()), ("at", format!("{} KiB", to.working_set))];
        Some(Trial::measured(place).row(row))
    };
    let found = Vec::from_iter(knees(&Vec::from_iter(runs.iter().map(|(_, case)| *case))).into_iter().filter_map(knee));
    if found.is_empty() {
        let (from, to, ratio) = (smallest.working_set, largest.working_set, cases.ratio(largest, smallest)?);
        return Some(Trial::new(
            Verdict::Unclear,
            format!("there is no clear knee, and {to} KiB read {} {from}", ratio.in_words()),
        ));
    }
    let places = Vec::from_iter(found.iter().map(|knee| knee.says.as_str())).join(", and again ");
    let caches = if found.len() == 1 { "a cache of that size" } else { "caches of those sizes" };
    Some(Trial::measured(format!("Reads slow down {places}, which suggests {caches}")).resting_on(found))
}
