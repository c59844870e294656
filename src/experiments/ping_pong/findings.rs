//! The questions of `ping-pong`, each answered from the cases that bear on it.

use indexmap::IndexMap;

use super::cases::OUTSIDE_RANGE;
use super::probes::{LIMITS, MANTISSAS};
use super::{Addressing, Setup, Storage, Swap, Workload};
use crate::gpu::Format;
use crate::measure::Cause;
use crate::measure::{CaseResult, Difference, Finding, Holds, MARGIN, Ranked, Record, Status, Trial, Verdict};
use crate::measure::{knees, milliseconds};

type Cases<'a> = Ranked<'a, Setup>;

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = &Cases::of(record);
    // Whether each wanted case is slower than its counterpart.
    let slower = |claim: &str, needed: &str, wanted: &dyn Fn(&Setup) -> bool, counterpart: fn(&Setup) -> Setup| {
        let is_paired = |setup: &Setup| wanted(setup) && cases.includes(&counterpart(setup));
        let about =
            |setup: &Setup| is_paired(setup) || cases.has(|other| wanted(other) && counterpart(other) == *setup);
        cases.finding(Holds::Alike, claim, needed, about, |cases| against(cases, wanted, counterpart))
    };
    let question = |question: &str, workload: Workload, answers: &dyn Fn(&Cases) -> Vec<String>| {
        let trials = |cases: &Cases| answers(cases).into_iter().map(|answer| (Verdict::Measured, answer));
        cases.finding(Holds::InAny, question, &format!("`{workload}`"), |setup| setup.workload == workload, trials)
    };
    let is_rgba2 = |setup: &Setup| {
        setup.format == Storage::Rgba2 && !matches!(setup.workload, Workload::Precision | Workload::Cache)
    };
    let is_plain_life = |setup: &Setup| setup.workload == Workload::Life && setup.swap == Swap::TwoFbos;
    let mut findings = vec![
        cases.finding(Holds::InEvery, "RGBA2 is stored with 2 bits a channel.", "a case in rgba2", is_rgba2, two_bits),
        cases.finding(Holds::InEvery, "RGBA2 can be rendered to.", "a case in rgba2", is_rgba2, renderable),
    ];
    for other in [Storage::Rgba8, Storage::Rgba32f] {
        for (verb, workloads) in [
            ("process", &[Workload::Life, Workload::Diffusion][..]),
            ("upload", &[Workload::Upload]),
            ("read back", &[Workload::ReadBack]),
        ] {
            findings.push(slower(
                &format!("RGBA2 is faster than {} to {verb}.", other.to_string().to_uppercase()),
                &format!("that workload in rgba2 and {other}"),
                &|setup| workloads.contains(&setup.workload) && setup.format == other,
                as_rgba2,
            ));
        }
    }
    findings.extend([
        cases.finding(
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
        ),
        cases.finding(
            Holds::Alike,
            "What does a boolean cost in each format?",
            "`life`",
            |setup| is_plain_life(setup) && setup.target == Addressing::TwoD,
            |cases| Vec::from_iter(cases.iter().filter_map(rate)),
        ),
        slower(
            "Rectangle textures are slower than 2D ones.",
            "the same pass with both targets",
            &|setup| setup.workload.is_pass() && setup.target == Addressing::Rectangle,
            |setup| Setup { target: Addressing::TwoD, ..setup.clone() },
        ),
        cases.finding(
            Holds::Alike,
            "Which way of swapping is fastest?",
            "the same pass with several swaps",
            |setup| cases.has(|other| other != setup && *other == Setup { swap: other.swap, ..setup.clone() }),
            swaps,
        ),
        question("Which formats clamp values outside 0 to 1?", Workload::Drift, &clamping),
        question("How far does each format drift from a double-precision run?", Workload::Drift, &|cases| {
            longest_runs(cases).into_values().filter_map(drift).collect()
        }),
        question(
            "How many mantissa bits do the shader's arithmetic and its texture coordinates have?",
            Workload::Precision,
            &|cases| {
                Vec::from_iter(stated(cases, MANTISSAS.map(|(name, what)| (name.into(), format!("bits in {what}")))))
            },
        ),
        question("What limits does the driver state for shaders and textures?", Workload::Precision, &|cases| {
            Vec::from_iter(stated(cases, LIMITS.map(|(limit, what)| (limit.to_string(), what.into()))))
        }),
        cases.finding(
            Holds::InAny,
            "How big is the texture cache?",
            "`cache` with several working sets",
            |setup| setup.workload == Workload::Cache,
            cache,
        ),
    ]);
    findings
}

fn as_rgba2(setup: &Setup) -> Setup {
    Setup { format: Storage::Rgba2, ..setup.clone() }
}

/// `life in rgba8 at 1024x1024`, with whatever else is not the default.
fn describe(setup: &Setup) -> String {
    let target = if setup.target == Addressing::Rectangle { " rectangles" } else { "" };
    format!("`{}` in {}{target} at {}", setup.workload, setup.format, setup.size)
}

fn against(cases: &Cases, wanted: impl Fn(&Setup) -> bool, counterpart: fn(&Setup) -> Setup) -> Vec<Trial> {
    let trial = |(setup, _): (&Setup, _)| {
        let other = counterpart(setup);
        let (ratio, figures) = cases.compare(setup, &other)?;
        let name = if other.format == setup.format { other.target.to_string() } else { other.format.to_string() };
        Some((ratio.is_slower(), format!("{} against {name}: {figures}.", describe(setup))))
    };
    cases.iter().filter(|(setup, _)| wanted(setup)).filter_map(trial).collect()
}

fn in_rgba2<'a>(cases: &Cases<'a>) -> Option<&'a CaseResult> {
    let stores = |case: &CaseResult| case.metric("stored_bits").is_some();
    cases.iter().find(|(setup, case)| setup.format == Storage::Rgba2 && stores(case)).map(|(_, case)| case)
}

fn two_bits(cases: &Cases) -> Option<Trial> {
    let [stored, queried, levels] =
        ["stored_bits", "queried_bits", "ramp_levels"].map(|name| in_rgba2(cases)?.metric(name));
    Some((
        if stored? == 2.0 { Verdict::Reproduced } else { Verdict::NotReproduced },
        format!(
            "The driver states {} bits, and a ramp comes back with {} levels: {} bits.",
            queried?, levels?, stored?
        ),
    ))
}

fn renderable(cases: &Cases) -> Option<Trial> {
    let refusals =
        cases.gaps().filter(|gap| gap.case.is_some_and(|case| case.cause == Some(Cause::CannotDrawTo(Format::Rgba2))));
    let refused = refusals.into_iter().find_map(|gap| gap.ended_as(Status::Unsupported));
    let drawn = cases.iter().any(|(setup, case)| {
        setup.format == Storage::Rgba2 && setup.workload != Workload::Upload && case.metric("stored_bits").is_some()
    });
    match drawn {
        true => Some((Verdict::Reproduced, "Its framebuffer is complete, and its passes match the CPU's.".into())),
        false => refused.map(|reason| (Verdict::NotReproduced, format!("No: {reason}."))),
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
    let passes = transfer_ms / pass.median_ms?;
    let text = format!(
        "{}: an upload and a read-back take {}, as long as {passes:.1} passes; from pass {} on that is under a tenth of \
         the whole.",
        describe(life),
        milliseconds(transfer_ms),
        (9.0 * passes).ceil(),
    );
    Some((certainty(&[pass, upload, read_back]), text))
}

fn rate((setup, case): (&Setup, &CaseResult)) -> Option<Trial> {
    let ms = case.median_ms? / case.metric("cells")? * 1e6;
    Some((certainty(&[case]), format!("{} at {}: {} a million cells.", setup.format, setup.size, milliseconds(ms))))
}

fn swaps(cases: &Cases) -> Vec<Trial> {
    let trial = |(setup, _): (&Setup, _)| {
        let mut alike: Vec<(&Setup, &CaseResult)> =
            cases.iter().filter(|(other, _)| **other == Setup { swap: other.swap, ..setup.clone() }).collect();
        alike.sort_by(|(_, a), (_, b)| a.median_ms.unwrap_or(0.0).total_cmp(&b.median_ms.unwrap_or(0.0)));
        let ((fastest, best), others) =
            alike.split_first().filter(|(first, others)| first.0 == setup && !others.is_empty())?;
        let (mut verdict, mut text) = (
            Verdict::Measured,
            format!("{}: {} takes {}", describe(setup), fastest.swap, milliseconds(best.median_ms?)),
        );
        for (other, case) in others {
            let ratio = case.ratio_to(best)?;
            let words = match ratio.difference(MARGIN) {
                Difference::Same => "is the same",
                Difference::Slower => "is slower",
                Difference::Faster | Difference::Unclear => {
                    verdict = Verdict::Unclear;
                    "cannot be told from it"
                }
            };
            text += &format!("; {} {words}, {ratio}", other.swap);
        }
        Some((verdict, text + "."))
    };
    cases.iter().filter_map(trial).collect()
}

/// Each format's `drift` case with the most passes.
fn longest_runs<'a>(cases: &'a Cases) -> IndexMap<String, (&'a Setup, &'a CaseResult)> {
    let mut runs: Vec<_> = cases.iter().filter(|(setup, _)| setup.workload == Workload::Drift).collect();
    runs.sort_by_key(|(setup, _)| setup.passes);
    runs.into_iter().map(|run| (run.0.format.to_string(), run)).collect()
}

fn is_set(case: &CaseResult, metric: &str) -> bool {
    case.metrics.get(metric).is_some_and(|value| value == true)
}

fn clamping(cases: &Cases) -> Vec<String> {
    let ([low, high], runs) = (OUTSIDE_RANGE, longest_runs(cases));
    let sentence = |(clamps, verb): (bool, &str)| {
        let formats = runs.iter().filter(|(_, (_, case))| is_set(case, "clamps") == clamps);
        let names: Vec<&str> = formats.map(|(name, _)| name.as_str()).collect();
        (!names.is_empty()).then(|| format!("A shader's {low} and {high} are {verb} by {}.", names.join(", ")))
    };
    [(true, "clamped"), (false, "kept")].into_iter().filter_map(sentence).collect()
}

fn drift((setup, case): (&Setup, &CaseResult)) -> Option<String> {
    let stalled = if is_set(case, "stalled") { ", and has stopped changing" } else { "" };
    Some(format!(
        "{} is off by up to {:.1e} after {} passes{stalled}.",
        setup.format,
        case.metric("drift")?,
        setup.passes
    ))
}

/// Lists metrics of the `precision` case, each followed by its words.
fn stated(cases: &Cases, metrics: impl IntoIterator<Item = (String, String)>) -> Option<String> {
    let (_, case) = cases.iter().find(|(setup, _)| setup.workload == Workload::Precision)?;
    let parts = metrics.into_iter().filter_map(|(name, words)| Some(format!("{} {words}", case.metric(&name)?)));
    Some(parts.collect::<Vec<_>>().join("; ") + ".")
}

fn cache(cases: &Cases) -> Option<Trial> {
    let mut runs: Vec<_> = cases.iter().filter(|(setup, _)| setup.workload == Workload::Cache).collect();
    runs.sort_by_key(|(setup, _)| setup.working_set);
    let [(smallest, _), .., (largest, _)] = runs[..] else { return None };
    let knee = |rise: std::ops::RangeInclusive<usize>| {
        let (from, next, to) = (runs[*rise.start()].0, runs[rise.start() + 1].0, runs[*rise.end()].0);
        let (_, figures) = cases.compare(to, from)?;
        let (from, next, to) = (from.working_set, next.working_set, to.working_set);
        Some(format!("Reads slow down between {from} and {next} KiB; at {to} KiB, {figures}."))
    };
    let found: Vec<String> =
        knees(&Vec::from_iter(runs.iter().map(|(_, case)| *case))).into_iter().filter_map(knee).collect();
    Some(match found.is_empty() {
        false => (Verdict::Measured, found.join(" ") + " Each knee suggests a cache of about that size."),
        true => {
            let (_, figures) = cases.compare(largest, smallest)?;
            let (from, to) = (smallest.working_set, largest.working_set);
            (Verdict::Unclear, format!("There is no clear knee from {from} to {to} KiB: {figures}."))
        }
    })
}
