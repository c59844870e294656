//! The claims of `local-arrays`, and the measurements that go to the why.

use super::kernel::{Array, Index, Storage, Touched};
use super::primer::PrimerKind;
use super::{Primer, Setup};
use crate::kernel::Api;
use crate::measure::{CLAIM_MARGIN, Chart, Finding, Holds, Ranked, Record, Trial, Verdict, median};

pub type Cases<'a> = Ranked<'a, Setup>;

const POOL: &str = "Why a long array is slow";
pub const SHARED: &str = "Why shared memory is slower still";
pub const HOME: &str = "Where does GLSL put local arrays, and why is CUDA different?";

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record).only(|setup| setup.api == Api::Glsl);
    let by_length = cases.charted(Chart::along("length"));
    let is_unprimed_local = |setup: &Setup| setup.array.storage == Storage::Local && !setup.primer.is_on();
    let is_declared = |setup: &Setup| is_unprimed_local(setup) && barely_used(setup);
    let is_shared =
        |setup: &Setup| cases.includes(&with_array(setup, Array { storage: Storage::Shared, ..setup.array }));
    let primes = |kind, claim| {
        let is_primed = |setup: &Setup| setup.primer.is_on() && setup.primer.kind == kind;
        let about =
            |setup: &Setup| setup.array.storage == Storage::Local && (is_primed(setup) || !setup.primer.is_on());
        let needed = format!("the same local array with the {kind} primer off and on");
        cases.finding(Holds::InAny, claim, &needed, about, primer_gains).explained_by("Why the primer helps")
    };
    let scratch = Chart { log_y: false, ..Chart::along("length") }.showing("Scratch memory", &["scratch_bytes"]);
    let lives = cases.charted(scratch).finding(
        Holds::InAny,
        "Where does the array live?",
        "a driver that tells of its scratch memory, as AMD's, Intel's and NVIDIA's do",
        is_unprimed_local,
        |cases| each_series(cases, home),
    );
    let mut findings = vec![
        by_length
            .finding(
                Holds::InAny,
                "Merely declaring a large local array slows a shader, even when almost nothing is done with it.",
                "local arrays of two lengths, barely touched, with the primer off",
                is_declared,
                |cases| each_series(cases, growth),
            )
            .explained_by(POOL),
        primes(
            PrimerKind::Compute,
            "Running a compute shader with a large array, once, makes other shaders with arrays faster for the rest of \
             the process.",
        ),
        by_length
            .finding(
                Holds::InAny,
                "Shared memory in place of the local array is slower still, and also slows as more is declared.",
                "compute shaders with local and shared storage, at two lengths that fit in shared memory",
                |setup| setup.array.storage != Storage::Buffer && barely_used(setup) && is_shared(setup),
                shared_memory,
            )
            .explained_by(SHARED),
        by_length
            .finding(
                Holds::InAny,
                "At what size does the slowdown start?",
                "local arrays of several lengths, barely touched, with the primer off",
                |setup| setup.array.storage == Storage::Local && barely_used(setup),
                |cases| Vec::from_iter(series(cases, is_declared).iter().filter_map(|series| onset(cases, series))),
            )
            .explained_by(POOL),
        Finding { is_of_compiler: true, ..lives.explained_by(HOME) },
        cases
            .finding(
                Holds::InAny,
                "How much video memory does the primer take?",
                "the primer on, and a driver that reports its free memory",
                |setup| setup.primer.is_on(),
                primer_memory,
            )
            .explained_by("Why the primer helps"),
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

/// `vec4[1024]`
pub fn array_of(setup: &Setup) -> String {
    format!("{}[{}]", setup.array.element, setup.array.length)
}

/// `in fragment shaders`, with whatever else is not the default.
pub fn conditions(setup: &Setup) -> String {
    let Array { stage, touched, index, storage, workgroup, .. } = setup.array;
    let place = if setup.api == Api::Glsl { format!("{stage} shaders") } else { setup.api.title().into() };
    let details = [
        (storage != Storage::Local).then(|| format!(" with {storage} storage")),
        (touched != Touched::Few).then(|| format!(" with {touched} touched")),
        (index == Index::Constant).then(|| " at constant indices".to_owned()),
        (workgroup != Array::WORKGROUP).then(|| format!(" in workgroups of {workgroup}")),
    ];
    format!("in {place}{}", details.into_iter().flatten().collect::<String>())
}

/// Whether the longest of a series is slower than the shortest.
pub fn growth(cases: &Cases, series: &[Setup]) -> Option<Trial> {
    let [shortest, .., longest] = series else { return None };
    Some(cases.race(longest, shortest)?.slower([&array_of(longest), &array_of(shortest)], &conditions(longest)))
}

fn primer_gains(cases: &Cases) -> Vec<Trial> {
    let primed = series(cases, |setup| setup.primer.is_on());
    let gain = |primed: &Setup| {
        let race = cases.race(primed, &Setup { primer: Primer::OFF, ..primed.clone() })?;
        let (array, length) = (array_of(primed), primed.primer.length);
        let primer = if length == super::PRIMER_LENGTH { String::new() } else { format!(", by a primer of {length}") };
        Some(race.faster([&format!("a primed {array}"), &"an unprimed one"], &(conditions(primed) + &primer)))
    };
    primed.iter().filter_map(|series| series.iter().rev().find_map(gain)).collect()
}

fn shared_memory(cases: &Cases) -> Vec<Trial> {
    let trial = |series: &Vec<Setup>| {
        let [shortest, .., longest] = &series[..] else { return None };
        let (grows, local) = (cases.ratio(longest, shortest)?, Array { storage: Storage::Local, ..longest.array });
        let local = with_array(longest, local);
        let names = [&format!("a shared {}", array_of(longest)) as _, &"a local one" as _];
        let mut trial = cases.race(longest, &local)?.slower(names, &conditions(&local));
        trial.says += &format!(", and {} a shared {}", grows.in_words(), array_of(shortest));
        trial.verdict = trial.verdict.and(grows.is_slower());
        Some(trial.cell(&format!("slowdown from {}", array_of(shortest)), grows))
    };
    series(cases, |setup| setup.array.storage == Storage::Shared).iter().filter_map(trial).collect()
}

/// The shortest length from which every longer one is slower than the series' shortest.
fn onset(cases: &Cases, series: &[Setup]) -> Option<Trial> {
    let [shortest, .., longest] = series else { return None };
    let exceeds = |one: &Setup, other: &Setup, factor| cases.ratio(one, other).map(|ratio| ratio.exceeds(factor));
    let is_slower = |one: &Setup, other: &Setup, factor| exceeds(one, other, factor) == Some(Verdict::Reproduced);
    let (margin, place) = (1.0 + CLAIM_MARGIN, conditions(longest));
    let slower = series[1..].iter().rev().take_while(|setup| is_slower(setup, shortest, margin)).count();
    let affected = &series[series.len() - slower..];
    let Some(first) = affected.first() else {
        let trial = match exceeds(longest, shortest, margin) {
            Some(Verdict::NotReproduced) => {
                Trial::measured(format!("Nothing slows up to {} {place}", array_of(longest)))
            }
            _ => Trial::new(Verdict::Unclear, format!("the times up to {} {place} are too noisy", array_of(longest))),
        };
        return Some(trial.weighing(f64::MIN));
    };
    // A step that the primer does not undo has some other cause than the reported one.
    let primer_helps = |setup: &&Setup| {
        is_slower(setup, &Setup { primer: Primer::on(super::PRIMER_LENGTH), ..(*setup).clone() }, margin)
    };
    let (array, bytes, base) = (array_of(first), first.array.bytes(), array_of(shortest));
    let says = format!("At {array} ({bytes} bytes) {place}, the first measured that is over 10% slower than {base}");
    let doubled = affected.iter().find(|setup| is_slower(setup, shortest, 2.0));
    Some(Trial::measured(says).weighing(-(bytes as f64)).row([
        ("", place),
        ("10% slower from", array),
        ("twice as slow from", doubled.map(array_of).unwrap_or_default()),
        ("the primer helps from", series.iter().find(primer_helps).map(array_of).unwrap_or_default()),
    ]))
}

fn home(cases: &Cases, series: &[Setup]) -> Option<Trial> {
    let told = Vec::from_iter(series.iter().filter_map(|own| Some((own, cases.get(own)?.metric("scratch_bytes")?))));
    let (&(longest, bytes), kept) = (told.last()?, told.iter().rposition(|(_, bytes)| *bytes == 0.0));
    let [last_kept, first_out] =
        [kept, Some(kept.map_or(0, |last| last + 1))].map(|place| told.get(place?).map(|(own, _)| array_of(own)));
    let (place, longest) = (conditions(longest), array_of(longest));
    let takes = format!("{longest} takes {bytes} bytes of scratch memory an invocation");
    let says = match (&last_kept, &first_out) {
        (Some(kept), Some(out)) => format!("It leaves the registers between {kept} and {out} {place}, and {takes}"),
        (None, Some(out)) => format!("Even {out} is given scratch memory {place}, and {takes}"),
        _ => format!("Even {longest} takes no scratch memory {place}"),
    };
    // The series that narrows it down most is told.
    let gap = kept.and_then(|last| Some(told.get(last + 1)?.0.array.length - told[last].0.array.length));
    Some(Trial::measured(says).weighing(-f64::from(gap.unwrap_or(u32::MAX))).row([
        ("", place),
        ("no scratch up to", last_kept.unwrap_or_default()),
        ("in scratch from", first_out.unwrap_or_default()),
        ("the longest", longest),
        ("its scratch", format!("{bytes} bytes")),
    ]))
}

fn primer_memory(cases: &Cases) -> Vec<Trial> {
    let trial = |alike: Vec<&Setup>| {
        let taken = Vec::from_iter(alike.iter().filter_map(|setup| cases.get(setup)?.metric("primer_bytes")));
        let (Primer { kind, length, .. }, bytes) = (alike[0].primer, taken.first().map(|_| median(&taken))?);
        let (mebibytes, arrays) = (bytes / f64::from(1 << 20), bytes / f64::from(length * 16));
        let says =
            format!("A {kind} primer of {length} takes {mebibytes:.0} MiB, which is room for {arrays:.0} such arrays");
        Some(Trial::measured(says).weighing(bytes).row([
            ("primer", format!("{kind}, vec4[{length}]")),
            ("free memory fell by", format!("{mebibytes:.0} MiB")),
            ("arrays that fit", format!("{arrays:.0}")),
        ]))
    };
    cases.grouped(|setup| Some(setup.primer)).into_iter().filter_map(trial).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::{CaseResult, Experiment};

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
        assert!(slowed[3].answer.starts_with("At vec4[128] (2048 bytes) in compute shaders"), "{}", slowed[3].answer);
        let from = ["10% slower from", "twice as slow from", "the primer helps from"];
        assert_eq!(from.map(|title| &slowed[3].table[0][title]), ["vec4[128]", "vec4[1024]", "vec4[1024]"]);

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
