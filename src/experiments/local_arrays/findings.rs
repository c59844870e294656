//! The claims of `local-arrays`, and the measurements that go to the why.

use super::kernel::{Array, Index, Stage, Storage, Touched};
use super::primer::PrimerKind;
use super::{LOCAL_MEMORY, Primer, Setup};
use crate::kernel::Api;
use crate::measure::{CaseResult, Finding, Holds, Ranked, Record, Trial, Verdict};

pub type Cases<'a> = Ranked<'a, Setup>;

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record).only(|setup| setup.api == Api::Glsl);
    let is_unprimed_local = |setup: &Setup| setup.array.storage == Storage::Local && !setup.primer.is_on();
    let is_declared = |setup: &Setup| is_unprimed_local(setup) && barely_used(setup);
    let is_shared =
        |setup: &Setup| cases.includes(&with_array(setup, Array { storage: Storage::Shared, ..setup.array }));
    let primes = |kind, claim| {
        let is_primed = |setup: &Setup| setup.primer.is_on() && setup.primer.kind == kind;
        let about =
            |setup: &Setup| setup.array.storage == Storage::Local && (is_primed(setup) || !setup.primer.is_on());
        cases.finding(
            Holds::InAny,
            claim,
            &format!("the same local array with the {kind} primer off and on"),
            about,
            primer_gains,
        )
    };
    let mut findings = vec![
        cases.finding(
            Holds::InAny,
            "Merely declaring a large local array slows a shader, even when almost nothing is done with it.",
            "local arrays of two lengths, barely touched, with the primer off",
            is_declared,
            |cases| each_series(cases, growth),
        ),
        primes(
            PrimerKind::Compute,
            "Running a compute shader with a large array, once, makes other shaders with arrays faster for the rest of \
             the process.",
        ),
        cases.finding(
            Holds::InAny,
            "Shared memory in place of the local array is slower still, and also slows as more is declared.",
            "compute shaders with local and shared storage, at two lengths that fit in shared memory",
            |setup| setup.array.storage != Storage::Buffer && barely_used(setup) && is_shared(setup),
            shared_memory,
        ),
        cases.finding(
            Holds::InAny,
            "At what size does the slowdown start?",
            "local arrays of several lengths, barely touched, with the primer off",
            |setup| setup.array.storage == Storage::Local && barely_used(setup),
            |cases| Vec::from_iter(series(cases, is_declared).iter().filter_map(|series| onset(cases, series))),
        ),
        cases.finding(
            Holds::InAny,
            "Where does the array live?",
            "a driver that shows its assembly, as NVIDIA's does",
            is_unprimed_local,
            |cases| each_series(cases, home),
        ),
        cases.finding(
            Holds::InAny,
            "How much video memory does the primer take?",
            "the primer on, and a driver that reports its free memory",
            |setup| setup.primer.is_on(),
            primer_memory,
        ),
    ];
    for (kind, claim) in [
        (PrimerKind::Fragment, "A fragment shader with a large array primes as well."),
        (PrimerKind::Linked, "Linking the primer is enough, without running it."),
    ] {
        let is_asked = cases.has(|setup| setup.primer.is_on() && setup.primer.kind == kind);
        findings.extend(is_asked.then(|| primes(kind, claim)));
    }
    findings
}

pub fn each_series(cases: &Cases, trial: impl Fn(&Cases, &[Setup]) -> Option<Trial>) -> Vec<Trial> {
    series(cases, |_| true).iter().filter_map(|series| trial(cases, series)).collect()
}

pub fn barely_used(setup: &Setup) -> bool {
    setup.array.touched != Touched::All
}

fn with_array(setup: &Setup, array: Array) -> Setup {
    Setup { array, ..setup.clone() }
}

/// The wanted cases in groups that differ only in length, shortest first.
pub fn series(cases: &Cases, wanted: impl Fn(&Setup) -> bool) -> Vec<Vec<Setup>> {
    let groups = cases.grouped(|setup| wanted(setup).then(|| with_array(setup, Array { length: 0, ..setup.array })));
    let mut all: Vec<Vec<Setup>> = groups.into_iter().map(|group| group.into_iter().cloned().collect()).collect();
    all.iter_mut().for_each(|series| series.sort_by_key(|setup| setup.array.length));
    all
}

/// `Fragment, vec4[1024]`, with whatever else is not the default.
pub fn describe(setup: &Setup) -> String {
    let Array { stage, length, element, touched, index, storage, workgroup } = setup.array;
    let stage = match stage {
        _ if setup.api != Api::Glsl => setup.api.title(),
        Stage::Vertex => "Vertex",
        Stage::Fragment => "Fragment",
        Stage::Compute => "Compute",
    };
    let details = [
        (storage != Storage::Local).then(|| format!(" in {storage} storage")),
        (touched != Touched::Few).then(|| format!(" with {touched} touched")),
        (index == Index::Constant).then(|| " at constant indices".to_owned()),
        (workgroup != Array::WORKGROUP).then(|| format!(" in workgroups of {workgroup}")),
    ];
    format!("{stage}, {element}[{length}]{}", details.into_iter().flatten().collect::<String>())
}

/// Whether the longest of a series is slower than the shortest.
pub fn growth(cases: &Cases, series: &[Setup]) -> Option<Trial> {
    let [shortest, .., longest] = series else { return None };
    let (ratio, figures) = cases.compare(longest, shortest)?;
    Some((ratio.is_slower(), format!("{} against length {}: {figures}.", describe(longest), shortest.array.length)))
}

fn primer_gains(cases: &Cases) -> Vec<Trial> {
    let primed = series(cases, |setup| setup.primer.is_on());
    let gain = |primed: &Setup| {
        let (ratio, figures) = cases.compare(&Setup { primer: Primer::OFF, ..primed.clone() }, primed)?;
        let Primer { kind, length, .. } = primed.primer;
        Some((
            ratio.is_slower(),
            format!("{}, without and with a {kind} primer of {length}: {figures}.", describe(primed)),
        ))
    };
    primed.iter().filter_map(|series| series.iter().rev().find_map(gain)).collect()
}

fn shared_memory(cases: &Cases) -> Vec<Trial> {
    let trial = |series: &Vec<Setup>| {
        let (grows, growth) = growth(cases, series)?;
        let longest = series.last()?;
        let (ratio, figures) =
            cases.compare(longest, &with_array(longest, Array { storage: Storage::Local, ..longest.array }))?;
        Some((grows.and(ratio.is_slower()), format!("{growth} Against a local array of that length: {figures}.")))
    };
    series(cases, |setup| setup.array.storage == Storage::Shared).iter().filter_map(trial).collect()
}

/// The shortest length from which every longer one is slower than the series' shortest.
fn onset(cases: &Cases, series: &[Setup]) -> Option<Trial> {
    let [shortest, .., longest] = series else { return None };
    let verdict_at =
        |setup: &Setup| cases.compare(setup, shortest).map_or(Verdict::Unclear, |(ratio, _)| ratio.is_slower());
    let slower = series[1..].iter().rev().take_while(|setup| verdict_at(setup) == Verdict::Reproduced).count();
    let affected = &series[series.len() - slower..];
    Some(match affected.first() {
        Some(first) => {
            let (bytes, base) = (first.array.bytes(), shortest.array.length);
            let is_doubled = |setup: &&Setup| {
                cases.compare(setup, shortest).is_some_and(|(ratio, _)| ratio.exceeds(2.0) == Verdict::Reproduced)
            };
            let doubled = affected
                .iter()
                .find(is_doubled)
                .map(|setup| format!(", and length {} the first over twice as slow", setup.array.length));
            let first = format!(
                "{} ({bytes} bytes) is the first measured that is over 10% slower than length {base}",
                describe(first)
            );
            // A step that the primer does not undo has some other cause than the reported one.
            let primer_helps = |setup: &&Setup| {
                let primed = Setup { primer: Primer::on(super::PRIMER_LENGTH), ..(*setup).clone() };
                cases.compare(setup, &primed).is_some_and(|(ratio, _)| ratio.is_slower() == Verdict::Reproduced)
            };
            let helped = series
                .iter()
                .find(primer_helps)
                .map(|setup| format!(" The primer first helps at {}.", setup.array.length));
            (Verdict::Measured, format!("{first}{}.{}", doubled.unwrap_or_default(), helped.unwrap_or_default()))
        }
        None if verdict_at(longest) == Verdict::NotReproduced => {
            (Verdict::Measured, format!("{} is no slower yet.", describe(longest)))
        }
        None => (Verdict::Unclear, format!("{}: the times are too noisy to tell.", describe(longest))),
    })
}

fn home(cases: &Cases, series: &[Setup]) -> Option<Trial> {
    let home_of = |case: &CaseResult| Some(case.metrics.get("array_lives_in")?.as_str()?.to_owned());
    let homes: Vec<(&Setup, String)> =
        series.iter().filter_map(|setup| Some((setup, home_of(cases.get(setup)?)?))).collect();
    let (longest, home) = homes.last()?;
    let from = homes.iter().rev().take_while(|(_, other)| other == home).last()?.0.array.length;
    let mark = if home == LOCAL_MEMORY { " (`lmem`)" } else { "" };
    Some((Verdict::Measured, format!("{}: {home}{mark} in the assembly, from length {from} on.", describe(longest))))
}

fn primer_memory(cases: &Cases) -> Vec<Trial> {
    let mut taken: Vec<(Primer, Vec<f64>)> = Vec::new();
    for (primer, bytes) in cases.iter().filter_map(|(setup, case)| Some((setup.primer, case.metric("primer_bytes")?))) {
        match taken.iter_mut().find(|(known, _)| *known == primer) {
            Some((_, all)) => all.push(bytes),
            None => taken.push((primer, vec![bytes])),
        }
    }
    let evidence = |(Primer { kind, length, .. }, all): (Primer, Vec<f64>)| {
        let bytes = crate::measure::median(&all);
        let (mebibytes, arrays) = (bytes / f64::from(1 << 20), bytes / f64::from(length * 16));
        let text = format!(
            "With a {kind} primer of {length}, free memory fell by {mebibytes:.0} MiB: room for {arrays:.0} such arrays."
        );
        (Verdict::Measured, text)
    };
    taken.into_iter().map(evidence).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Experiment;

    /// Each case as its storage, length, primer and the medians of three processes.
    fn verdicts(cases: &[(&str, u32, &str, [f64; 3])]) -> Vec<Finding> {
        let case = |&(storage, length, primer, times): &(&str, u32, &str, [f64; 3])| CaseResult {
            params: serde_json::from_value(
                serde_json::json!({"stage": "compute", "storage": storage, "length": length, "primer": primer}),
            )
            .unwrap(),
            checked: true,
            median_ms: Some(times[1]),
            samples_ms: times.into(),
            ..CaseResult::default()
        };
        let axes = super::super::LocalArrays.declaration().axes;
        of(&Record { axes, cases: cases.iter().map(case).collect(), ..Record::default() })
    }

    #[test]
    fn verdicts_follow_the_times() {
        use Verdict::*;
        let first_four = |findings: &[Finding]| findings[..4].iter().map(|finding| finding.verdict).collect::<Vec<_>>();
        let about = |ms: f64| [ms * 0.999, ms, ms * 1.001];

        let slowed = verdicts(&[
            ("local", 1024, "on", about(2.7)),
            ("local", 1024, "off", about(5.3)),
            ("local", 4, "off", about(0.6)),
            ("local", 32, "off", about(0.6)),
            ("local", 128, "off", about(0.8)),
            ("shared", 4, "off", about(0.6)),
            ("shared", 32, "off", about(2.0)),
        ]);
        assert_eq!(first_four(&slowed), [Reproduced, Reproduced, Reproduced, Measured]);
        assert!(slowed[0].evidence.contains("5.30 ms against 0.600 ms, 8.83x"), "{}", slowed[0].evidence);
        assert!(slowed[3].evidence.contains(
            "vec4[128] (2048 bytes) is the first measured that is over 10% slower than length 4, and length 1024 the first over twice as slow. The primer first helps at 1024."
        ));

        let flat = verdicts(&[
            ("local", 4, "off", about(1.0)),
            ("local", 1024, "off", about(1.02)),
            ("local", 1024, "on", about(1.0)),
        ]);
        assert_eq!(first_four(&flat), [NotReproduced, NotReproduced, Untested, Measured]);

        let noisy = verdicts(&[("local", 4, "off", about(1.0)), ("local", 1024, "off", [1.0, 1.3, 1.9])]);
        assert_eq!(first_four(&noisy), [Unclear, Untested, Untested, Unclear]);
    }
}
