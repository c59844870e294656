//! The claims of `local-arrays` about CUDA and OpenCL.

use super::findings::{Cases, barely_used, describe, each_series, growth, series};
use super::kernel::{Stage, Storage};
use super::{OTHER_APIS, Setup};
use crate::kernel::Api;
use crate::measure::{Finding, Holds, Record, Trial, Verdict};

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record).only(|setup| setup.array.stage == Stage::Compute && barely_used(setup));
    let is_local = |setup: &Setup| setup.array.storage == Storage::Local;
    let needs = |what: &str| format!("CUDA, and {what} arrays of two lengths, barely touched");
    vec![
        cases.finding(
            Holds::Alike,
            "In CUDA, a local array does not slow down as more is declared.",
            &needs("local"),
            |setup| setup.api == Api::Cuda && is_local(setup),
            |cases| each_series(cases, growth).into_iter().map(|(grows, text)| (!grows, text)),
        ),
        cases.finding(
            Holds::Alike,
            "In CUDA, a shared array does slow down as more is declared.",
            &needs("shared"),
            |setup| setup.api == Api::Cuda && setup.array.storage == Storage::Shared,
            |cases| each_series(cases, growth),
        ),
        cases.finding(
            Holds::Alike,
            "Is OpenCL like CUDA or like GLSL?",
            "local arrays of the same two lengths in GLSL compute and in OpenCL, on one GPU",
            |setup| is_local(setup) && cases.includes(&Setup { api: Api::Opencl, ..setup.clone() }),
            |cases| {
                let opencl = series(cases, |setup| setup.api == Api::Opencl);
                Vec::from_iter(opencl.iter().filter_map(|series| likeness(cases, series)))
            },
        ),
        cases.finding(
            Holds::InAny,
            "What do the CUDA and OpenCL compilers make of the array?",
            "CUDA, or OpenCL on a GPU",
            |setup| OTHER_APIS.contains(&setup.api) && is_local(setup),
            |cases| each_series(cases, |cases, series| resources(cases, series.last()?)),
        ),
    ]
}

/// By whether each API slows down between the same two lengths. One on another device has no say.
fn likeness(cases: &Cases, opencl: &[Setup]) -> Option<Trial> {
    let [shortest, .., longest] = opencl else { return None };
    let growth_in = |api| {
        let [longest_there, shortest_there] = [longest, shortest].map(|setup| Setup { api, ..setup.clone() });
        cases.compare(&longest_there, longest)?;
        Some((api, cases.compare(&longest_there, &shortest_there)?.0))
    };
    let (_, own) = growth_in(Api::Opencl)?;
    let others: Vec<_> = [Api::Cuda, Api::Glsl].into_iter().filter_map(growth_in).collect();
    others.first()?;
    let figures: String = others.iter().map(|(api, ratio)| format!(", {ratio} in {}", api.title())).collect();
    let figures = format!("{} against length {} takes {own}{figures}.", describe(longest), shortest.array.length);
    if others.iter().map(|(_, ratio)| ratio).chain([&own]).any(|ratio| ratio.is_slower() == Verdict::Unclear) {
        return Some((Verdict::Unclear, figures));
    }
    let alike = others.iter().filter(|(_, ratio)| ratio.is_slower() == own.is_slower()).map(|(api, _)| api.title());
    let answer = match alike.collect::<Vec<_>>().join(" and ") {
        none if none.is_empty() => "Like no other here".to_owned(),
        names => format!("Like {names}"),
    };
    Some((Verdict::Measured, format!("{answer}: {figures}")))
}

fn resources(cases: &Cases, setup: &Setup) -> Option<Trial> {
    let case = cases.get(setup)?;
    let mut text = format!("{}: {} bytes of local memory a thread", describe(setup), case.metric("local_bytes")?);
    text.extend(case.metric("registers").map(|registers| format!(" and {registers} registers")));
    text.extend(case.metric("first_run_bytes").map(|bytes| {
        let (mebibytes, arrays) = (bytes / f64::from(1 << 20), bytes / setup.array.bytes() as f64);
        format!("; its first run took {mebibytes:.0} MiB of video memory, which is room for {arrays:.0} such arrays")
    }));
    Some((Verdict::Measured, text + "."))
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
