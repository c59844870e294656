//! The claims of `local-arrays` about CUDA and OpenCL.

use super::findings::{Cases, HOME, SHARED, array_of, barely_used, conditions, each_series, growth, series};
use super::kernel::{Stage, Storage};
use super::{OTHER_APIS, Setup};
use crate::kernel::Api;
use crate::measure::{Chart, Finding, Holds, Record, Trial, Verdict};

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record).only(|setup| setup.array.stage == Stage::Compute && barely_used(setup));
    let by_length = cases.charted(Chart::along("length"));
    let is_local = |setup: &Setup| setup.array.storage == Storage::Local;
    let needs = |what: &str| format!("CUDA, and {what} arrays of two lengths, barely touched");
    vec![
        by_length
            .finding(
                Holds::Alike,
                "In CUDA, a local array does not slow down as more is declared.",
                &needs("local"),
                |setup| setup.api == Api::Cuda && is_local(setup),
                |cases| each_series(cases, growth).into_iter().map(Trial::negated),
            )
            .explained_by(HOME),
        by_length
            .finding(
                Holds::Alike,
                "In CUDA, a shared array does slow down as more is declared.",
                &needs("shared"),
                |setup| setup.api == Api::Cuda && setup.array.storage == Storage::Shared,
                |cases| each_series(cases, growth),
            )
            .explained_by(SHARED),
        by_length
            .finding(
                Holds::Alike,
                "Is OpenCL like CUDA or like GLSL?",
                "local arrays of the same two lengths in GLSL compute and in OpenCL, on one GPU",
                |setup| is_local(setup) && cases.includes(&Setup { api: Api::Opencl, ..setup.clone() }),
                |cases| {
                    let opencl = series(cases, |setup| setup.api == Api::Opencl);
                    Vec::from_iter(opencl.iter().filter_map(|series| likeness(cases, series)))
                },
            )
            .explained_by(HOME),
        cases
            .finding(
                Holds::InAny,
                "What do the CUDA and OpenCL compilers make of the array?",
                "CUDA, or OpenCL on a GPU",
                |setup| OTHER_APIS.contains(&setup.api) && is_local(setup),
                |cases| each_series(cases, |cases, series| resources(cases, series.last()?)),
            )
            .explained_by(HOME),
    ]
}

/// By whether each API slows down between the same two lengths. One on another device has no say.
fn likeness(cases: &Cases, opencl: &[Setup]) -> Option<Trial> {
    let [shortest, .., longest] = opencl else { return None };
    let growth_in = |api| {
        let [longest_there, shortest_there] = [longest, shortest].map(|setup| Setup { api, ..setup.clone() });
        cases.ratio(&longest_there, longest)?;
        Some((api, cases.ratio(&longest_there, &shortest_there)?))
    };
    let all: Vec<_> = [Api::Opencl, Api::Cuda, Api::Glsl].into_iter().filter_map(growth_in).collect();
    let [(Api::Opencl, own), others @ ..] = &all[..] else { return None };
    others.first()?;
    let alike = others.iter().filter(|(_, ratio)| ratio.is_slower() == own.is_slower()).map(|(api, _)| api.title());
    let grows = format!("{} runs {} {} in OpenCL", array_of(longest), own.in_words(), array_of(shortest));
    let trial = match alike.collect::<Vec<_>>().join(" and ") {
        _ if all.iter().any(|(_, ratio)| ratio.is_slower() == Verdict::Unclear) => Trial::new(Verdict::Unclear, grows),
        none if none.is_empty() => Trial::measured(format!("Like no other here: {grows}")),
        names => Trial::measured(format!("Like {names}: {grows}")),
    };
    Some(
        all.iter()
            .fold(trial, |trial, (api, ratio)| trial.row([("", api.title().into()), ("slowdown", ratio.to_string())])),
    )
}

fn resources(cases: &Cases, setup: &Setup) -> Option<Trial> {
    let (case, place, array) = (cases.get(setup)?, conditions(setup), array_of(setup));
    let (local, first_run) = (case.metric("local_bytes")?, case.metric("first_run_bytes"));
    let trial = Trial::measured(format!("A {array} takes {local} bytes of local memory a thread {place}"));
    let shown = |number: Option<f64>, unit| number.map(|own| format!("{own:.0}{unit}")).unwrap_or_default();
    Some(trial.row([
        ("", format!("{array} {place}")),
        ("local memory a thread", shown(Some(local), " bytes")),
        ("registers", shown(case.metric("registers"), "")),
        ("the first run took", shown(first_run.map(|bytes| bytes / f64::from(1 << 20)), " MiB")),
        ("arrays that fit", shown(first_run.map(|bytes| bytes / setup.array.bytes() as f64), "")),
    ]))
}

#[cfg(test)]
mod tests {
    use Verdict::*;
    use serde_json::json;

    use super::*;
    use crate::measure::Experiment;

    /// Each API's time at length 1024, where that at length 4 is 1.
    fn findings(slowdowns: [f64; 3], opencl_is_on_gl_gpu: bool) -> Vec<Finding> {
        let case = |api: &str, length: u32, ms: f64| {
            let same = api == "cuda" || opencl_is_on_gl_gpu;
            let case = json!({
                "params": {"api": api, "stage": "compute", "length": length},
                "device": (api != "glsl").then(|| json!({"api": api, "name": "one name", "same_as_gl": same})),
                "status": "ok", "checked": true, "median_ms": ms, "samples_ms": [ms * 0.999, ms, ms * 1.001],
            });
            serde_json::from_value(case).unwrap()
        };
        let apis = ["glsl", "cuda", "opencl"].into_iter().zip(slowdowns);
        let cases = apis.flat_map(|(api, ms)| [case(api, 4, 1.0), case(api, 1024, ms)]).collect();
        of(&Record { axes: super::super::LocalArrays.declaration().axes, cases, ..Record::default() })
    }

    #[test]
    fn opencl_is_likened_by_its_times_and_only_on_one_device() {
        for (slowdowns, cuda_is_flat, answer) in [
            ([50.0, 1.0, 1.0], Reproduced, "Like CUDA:"),
            ([50.0, 1.0, 9.0], Reproduced, "Like GLSL:"),
            ([50.0, 3.0, 9.0], NotReproduced, "Like CUDA and GLSL:"),
        ] {
            let found = findings(slowdowns, true);
            assert_eq!((found[0].verdict, found[2].verdict), (cuda_is_flat, Measured));
            assert!(found[2].evidence.starts_with(answer), "{}", found[2].evidence);
            assert_eq!(findings(slowdowns, false)[2].verdict, Untested);
        }
    }
}
