//! The claims of `oit-sort`. Every comparison stays within one stage, since a GPU may give the stages unequal hardware.

use serde::Deserialize;

use super::frames::{BUILT_IN_SHADERS, Frames};
use crate::experiments::Primer;
use crate::kernel::Api;
use crate::measure::{CaseResult, Difference, Finding, Holds, MARGIN, Params, Ranked, Record, Status, Trial};
use crate::measure::{Verdict, milliseconds};
use crate::oit::{Method, Storage};

/// The least that anyone would call several times.
const SEVERAL_TIMES: f64 = 2.0;
/// A scene is deep if some pixel has more fragments than this.
const DEEP: f64 = 64.0;

const OVERSIZED: &str = "Why an oversized array costs time";

/// A case has the default of each setting that its technique lacks.
#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Setup {
    #[serde(default)]
    api: Api,
    #[serde(default)]
    storage: Storage,
    scene: String,
    method: String,
    stage: String,
    sort: String,
    array_size: u32,
    glsl: String,
    #[serde(flatten)]
    primer: Primer,
    #[serde(flatten)]
    others: Params,
}

type Cases<'a> = Ranked<'a, Setup>;

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record).only(|setup| setup.api == Api::Glsl);
    let unprimed_by =
        |names: &'static [&str]| move |setup: &Setup| names.contains(&setup.method.as_str()) && !setup.primer.is_on();
    // A case with no result has no depth, but others of its scene may tell.
    let is_ever = |setup: &Setup, deep: bool| {
        cases.iter().any(|(other, case)| other.scene == setup.scene && is_deep(case) == deep)
    };
    let is_primed = |setup: &Setup| {
        cases.has(|other| other.primer.is_on() && *setup == Setup { primer: setup.primer, ..other.clone() })
    };
    let mut findings = vec![
        cases
            .charted(Frames::chart(&[]))
            .finding(
                Holds::InAny,
                "Sorting dominates the frame in deep scenes.",
                "`lists` and `rbs`, untruncated, on a scene more than 64 layers deep",
                |setup| unprimed_by(&["lists", "rbs"])(setup) && (is_ever(setup, true) || !is_ever(setup, false)),
                |cases| {
                    let deep = lists(cases).filter(|(_, case)| is_deep(case));
                    Vec::from_iter(deep.filter_map(|(setup, case)| sorting_share(cases, setup, case)))
                },
            )
            .explained_by("Why sorting dominates"),
        cases
            .finding(
                Holds::InAny,
                "An oversized array costs time on shallow scenes.",
                "`lists` at two array sizes that both fit a scene at most 64 layers deep",
                |setup| unprimed_by(&["lists"])(setup) && (is_ever(setup, false) || !is_ever(setup, true)),
                |cases| each_size_pair(cases, oversize_cost),
            )
            .explained_by(OVERSIZED),
        cases
            .finding(
                Holds::InAny,
                "BMA and RBS win that time back.",
                "`lists` at two array sizes on a shallow scene, and `bma` and `rbs` at the larger",
                |setup| {
                    unprimed_by(&["lists", "bma", "rbs"])(setup) && (is_ever(setup, false) || !is_ever(setup, true))
                },
                |cases| each_size_pair(cases, won_back),
            )
            .explained_by("Why BMA and RBS help"),
        cases
            .finding(
                Holds::InAny,
                "The primer speeds up a resolve with a large array.",
                "the same `lists` case with the primer off and on",
                |setup| setup.method == "lists" && is_primed(setup),
                |cases| {
                    Vec::from_iter(cases.iter().filter(|(setup, _)| setup.primer.is_on()).filter_map(|(primed, _)| {
                        let race = cases.race(primed, &Setup { primer: Primer::OFF, ..primed.clone() })?;
                        Some(race.faster([&"a primed frame", &"an unprimed one"], &with_array(primed)))
                    }))
                },
            )
            .explained_by(OVERSIZED),
    ];
    findings.push(shared_memory_in_cuda(record));
    findings.extend(edits(record, &cases));
    findings
}

fn is_deep(case: &CaseResult) -> bool {
    case.metric("deepest").is_some_and(|deepest| deepest > DEEP)
}

fn lists<'a>(cases: &'a Cases) -> impl Iterator<Item = (&'a Setup, &'a CaseResult)> {
    cases.iter().filter(|(setup, _)| setup.method == "lists")
}

/// The largest and the smallest array of `lists` on each shallow scene.
fn each_size_pair(cases: &Cases, trial: fn(&Cases, &Setup, &Setup) -> Option<Trial>) -> Vec<Trial> {
    let shallow: Vec<&Setup> = lists(cases).filter(|(_, case)| !is_deep(case)).map(|(setup, _)| setup).collect();
    let pairs = shallow.iter().filter_map(|&setup| largest_and_smallest(&shallow, setup));
    pairs.filter_map(|(largest, smallest)| trial(cases, largest, smallest)).collect()
}

fn oversize_cost(cases: &Cases, oversized: &Setup, fitting: &Setup) -> Option<Trial> {
    let [large, small] = [oversized, fitting].map(|setup| format!("an array of {}", setup.array_size));
    Some(cases.race(oversized, fitting)?.slower([&large, &small], &conditions(oversized)))
}

fn takes(setup: &Setup, axis: &str) -> bool {
    Method::named(&setup.method).is_ok_and(|method| method.axis(axis).is_some())
}

/// `on hair in the fragment stage by insertion sort`
fn conditions(setup: &Setup) -> String {
    let sort = if takes(setup, "sort") { format!(" by {} sort", setup.sort) } else { String::new() };
    format!("on {} in the {} stage{sort}", setup.scene, setup.stage)
}

fn with_array(setup: &Setup) -> String {
    let array = takes(setup, "array_size").then(|| format!(" with an array of {}", setup.array_size));
    conditions(setup) + &array.unwrap_or_default()
}

/// The same case by another method, which has the default sort if it takes none.
fn by_method(setup: &Setup, name: &str) -> Option<Setup> {
    let usual = Method::named(&setup.method).ok()?.axis("sort")?.default.as_str()?.to_owned();
    let sort = if Method::named(name).ok()?.axis("sort").is_some() { setup.sort.clone() } else { usual };
    Some(Setup { method: name.into(), sort, ..setup.clone() })
}

/// Pairs `setup` with its smallest array, if it is the largest of several that differ in nothing else.
fn largest_and_smallest<'a>(all: &[&'a Setup], setup: &'a Setup) -> Option<(&'a Setup, &'a Setup)> {
    let size = |setup: &Setup| setup.array_size;
    let alike = || all.iter().copied().filter(|other| **other == Setup { array_size: size(other), ..setup.clone() });
    let smallest = alike().min_by_key(|other| size(other))?;
    (alike().all(|other| size(other) <= size(setup)) && smallest != setup).then_some((setup, smallest))
}

/// A resolve also walks the lists and blends. `rbs` does both as well, so what it saves is at least sorting.
fn sorting_share(cases: &Cases, setup: &Setup, case: &CaseResult) -> Option<Trial> {
    let resolve = |case: &CaseResult| case.passes.get("resolve").copied();
    let (own, floor) = (resolve(case)?, resolve(cases.get(&by_method(setup, "rbs")?)?)?);
    let (frame, [shortest, longest]) = (case.median_ms?, case.interval_ms?);
    let verdict = match () {
        () if (own - floor - (frame - shortest)) / longest > 0.5 => Verdict::Reproduced,
        () if (own + (longest - frame)) / shortest < 0.5 => Verdict::NotReproduced,
        () => Verdict::Unclear,
    };
    let (most, least) = (100.0 * own / frame, 100.0 * (own - floor).max(0.0) / frame);
    let says = format!("sorting is {least:.0}% to {most:.0}% of the frame {}", with_array(setup));
    Some(Trial::new(verdict, says).weighing(least).row([
        ("", with_array(setup)),
        ("frame", milliseconds(frame)),
        ("its resolve", milliseconds(own)),
        ("resolve of rbs", milliseconds(floor)),
        ("sorting", format!("{least:.0}% to {most:.0}%")),
    ]))
}

fn won_back(cases: &Cases, oversized: &Setup, fitting: &Setup) -> Option<Trial> {
    let gain = |name| {
        let race = cases.race(&by_method(oversized, name)?, oversized)?;
        Some(race.faster([&name, &"lists"], &with_array(oversized)))
    };
    let (bma, rbs, lost) = (gain("bma")?, gain("rbs")?, cases.ratio(oversized, fitting)?.is_slower());
    let lesser = if bma.weight < rbs.weight { &bma } else { &rbs };
    let trial = match lost {
        Verdict::NotReproduced => {
            Trial::new(false, format!("the large array lost under 10% {}", conditions(oversized)))
        }
        _ => Trial::new(lost.and(bma.verdict).and(rbs.verdict), &lesser.says),
    };
    Some(trial.weighing(lesser.weight).resting_on([bma, rbs]))
}

fn shared_memory_in_cuda(record: &Record) -> Finding {
    let trials = |cases: &Ranked<Setup>| {
        let trial = |(shared, _): (&Setup, _)| {
            let race = cases.race(shared, &Setup { storage: Storage::Local, ..shared.clone() })?;
            let conditions =
                format!("on {} by {} sort with an array of {}", shared.scene, shared.sort, shared.array_size);
            Some(race.slower([&"shared", &"local"], &conditions).judged(race.ratio.exceeds(SEVERAL_TIMES)))
        };
        Vec::from_iter(cases.iter().filter(|(setup, _)| setup.storage == Storage::Shared).filter_map(trial))
    };
    Ranked::<Setup>::of(record)
        .finding(
            Holds::InAny,
            "In CUDA, shared memory is several times slower than local memory for this sort.",
            "CUDA, and the same untruncated `lists` case with local and shared storage",
            |setup| setup.api == Api::Cuda,
            trials,
        )
        .explained_by(OVERSIZED)
}

/// One finding for each folder of edited shaders.
fn edits(record: &Record, cases: &Cases) -> Vec<Finding> {
    let folder_of = |case: &CaseResult| Some(case.params.get("glsl")?.as_str()?.to_owned());
    let folders: indexmap::IndexSet<String> =
        record.cases.iter().filter_map(folder_of).filter(|folder| folder != BUILT_IN_SHADERS).collect();
    let finding = |folder: String| {
        let claim = format!("The edit in {folder} makes the same picture faster.");
        let built_in = |edited: &Setup| Setup { glsl: BUILT_IN_SHADERS.into(), ..edited.clone() };
        let about = |setup: &Setup| setup.glsl == folder || setup.glsl == BUILT_IN_SHADERS;
        let races = |cases: &Cases| {
            Vec::from_iter(cases.iter().filter(|(setup, _)| setup.glsl == folder).filter_map(|(edited, _)| {
                let race = cases.race(edited, &built_in(edited))?;
                let conditions = format!("for {} {}", edited.method, with_array(edited));
                let (difference, trial) =
                    (race.ratio.difference(MARGIN), race.faster([&"the edit", &"ours"], &conditions));
                Some((difference, trial.judged(difference.is_faster())))
            }))
        };
        let trials = |cases: &Cases| {
            let edited = cases.only(|setup| setup.glsl == folder);
            let wrong = edited.gaps().find_map(|gap| gap.ended_as(Status::Wrong));
            let wrong = wrong.map(|reason| Trial::new(false, format!("it is wrong: {reason}")).weighing(f64::MIN));
            Vec::from_iter(wrong.into_iter().chain(races(cases).into_iter().map(|(_, trial)| trial)))
        };
        // An edit may leave other cases as they were, but one that slows or breaks any is no win.
        let is_wrong = |case: &CaseResult| case.status == Status::Wrong && folder_of(case).as_ref() == Some(&folder);
        let harms = record.cases.iter().any(is_wrong) || races(cases).iter().any(|(it, _)| *it == Difference::Slower);
        cases
            .finding(
                if harms { Holds::InEvery } else { Holds::InAny },
                &claim,
                "`--set glsl=builtin,DIR`",
                about,
                trials,
            )
            .explained_by("Racing your own shaders")
    };
    folders.into_iter().map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axes() -> Vec<crate::measure::Axis> {
        crate::experiments::declaration("oit-sort").unwrap().axes
    }

    /// Each case as its scene's depth, method, array size, and its capture and resolve times.
    fn verdicts(cases: &[(u32, &str, u32, [f64; 2])]) -> Vec<Verdict> {
        let case = |&(deepest, method, array_size, [capture, resolve]): &(u32, &str, u32, [f64; 2])| {
            let ms = capture + resolve;
            let case = serde_json::json!({
                "params": {"scene": deepest.to_string(), "method": method, "array_size": array_size},
                "status": "ok", "checked": true, "median_ms": ms, "interval_ms": [ms * 0.99, ms * 1.01],
                "samples_ms": [ms * 0.999, ms, ms * 1.001], "passes": {"capture": capture, "resolve": resolve},
                "metrics": {"deepest": deepest, "truncated_pixels": deepest.saturating_sub(array_size)},
            });
            serde_json::from_value(case).unwrap()
        };
        let record = Record { axes: axes(), cases: cases.iter().map(case).collect(), ..Record::default() };
        of(&record)[..3].iter().map(|finding| finding.verdict).collect()
    }

    #[test]
    fn an_edit_that_slows_any_case_is_no_win() {
        let verdict = |rbs_ms: f64| {
            let times =
                [("lists", "builtin", 2.0), ("lists", "mine", 1.0), ("rbs", "builtin", 2.0), ("rbs", "mine", rbs_ms)];
            let cases = times.map(|(method, glsl, ms)| {
                let case = serde_json::json!({
                    "params": {"method": method, "glsl": glsl}, "status": "ok", "checked": true, "median_ms": ms, "samples_ms": [ms, ms, ms],
                });
                serde_json::from_value(case).unwrap()
            });
            let record = Record { axes: axes(), cases: cases.into(), ..Record::default() };
            edits(&record, &Cases::of(&record))[0].verdict
        };
        assert_eq!([verdict(2.0), verdict(2.2)], [Verdict::Reproduced, Verdict::NotReproduced]);
    }

    #[test]
    fn verdicts_follow_the_times_and_ignore_truncated_cases() {
        use Verdict::*;
        let shallow = [(18, "lists", 512, [1.0, 6.0]), (18, "bma", 512, [1.5, 2.0]), (18, "rbs", 512, [1.5, 1.5])];
        let with = |more: &[(u32, &str, u32, [f64; 2])]| verdicts(&[&shallow, more].concat());
        let deep = |lists, rbs| [(200, "lists", 512, [20.0, lists]), (200, "rbs", 512, [20.0, rbs])];
        assert_eq!(with(&deep(350.0, 66.0)), [Reproduced, Untested, Untested]);
        assert_eq!(with(&deep(30.0, 25.0))[0], Unclear);
        assert_eq!(with(&deep(10.0, 4.0))[0], NotReproduced);
        assert_eq!(with(&[(18, "lists", 32, [1.0, 1.4])]), [Untested, Reproduced, Reproduced]);
        assert_eq!(with(&[(18, "lists", 32, [1.0, 6.0])]), [Untested, NotReproduced, NotReproduced]);
        assert_eq!(with(&[(18, "lists", 8, [1.0, 0.5])]), [Untested, Untested, Untested]);
    }
}
