//! The claims of `expansion`.

use super::rule::Counts;
use super::{FEWEST_VERTICES, Method, Setup};
use crate::kernel::Api;
use crate::measure::{Finding, Holds, Race, Ranked, Record, Status, Trial, Verdict, label_of};

type Cases<'a> = Ranked<'a, Setup>;

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record);
    let is_feedback = |setup: &Setup| setup.method == Method::Feedback;
    let beside_scan = |method| {
        let cases = &cases;
        move |setup: &Setup| {
            [method, Method::Scan].contains(&setup.method)
                && [method, Method::Scan].into_iter().all(|other| has_twin(cases, other, setup))
        }
    };
    let faster = cases.finding(
        Holds::Alike,
        "Counting, scanning and scattering in compute is faster than transform feedback.",
        "`feedback` and `scan` on the same inputs",
        beside_scan(Method::Feedback),
        |cases| scan_against(cases, Method::Feedback, |race, list| race.faster([&"the scan", &"feedback"], list)),
    );
    let faster = match faster.verdict {
        Verdict::Untested => faster,
        _ => faster.noting("This crosses stages: some GPUs give graphics fewer of their processors than compute."),
    };
    let ordered = cases.finding(
        Holds::InEvery,
        "Transform feedback keeps the outputs in the order of their inputs.",
        "`feedback` with several outputs",
        is_feedback,
        |cases| exactness(cases, |_| true, "the output is"),
    );
    let alike = cases.finding(
        Holds::InEvery,
        "A scan gives the same bytes as transform feedback.",
        "`feedback` and `scan` on the same inputs",
        beside_scan(Method::Feedback),
        |cases| exactness(cases, |setup| cases.get(&by(Method::Scan, setup)).is_some(), "both outputs are"),
    );
    let declared = cases.finding(
        Holds::Alike,
        "A larger max_vertices costs time even when it is not used.",
        "`feedback` with two values of max_vertices",
        is_feedback,
        declared_cost,
    );
    let atomic = cases.finding(
        Holds::InAny,
        "Does giving up the order, with an atomic append, save time?",
        "`atomic` and `scan` on the same inputs",
        beside_scan(Method::Atomic),
        |cases| scan_against(cases, Method::Atomic, |race, list| race.measured([&"The scan", &"the append"], list)),
    );
    let cuda = cases.finding(
        Holds::InAny,
        "How does the scan in CUDA compare with the scan in GLSL?",
        "`scan` in CUDA and in GLSL, on one GPU",
        |setup| cases.includes(&Setup { api: Api::Cuda, ..*setup }),
        |cases| {
            Vec::from_iter(cases.iter().filter(|(setup, _)| setup.api == Api::Cuda).filter_map(|(setup, _)| {
                let race = cases.race(setup, &Setup { api: Api::Glsl, ..*setup })?;
                Some(race.measured([&"CUDA", &"GLSL"], &describe(setup)))
            }))
        },
    );
    let why = "Why a scan keeps the order";
    vec![
        ordered.explained_by(why),
        alike.explained_by(why),
        faster.explained_by("Why the geometry shader is slow"),
        declared.explained_by("Why the geometry shader is slow"),
        atomic.explained_by("Why an append may lose"),
        cuda.explained_by("Methods"),
    ]
}

/// Whether the sweep has the same list by that method.
fn has_twin(cases: &Cases, method: Method, setup: &Setup) -> bool {
    cases.has(|other| other.method == method && by(method, other) == by(method, setup))
}

fn by(method: Method, setup: &Setup) -> Setup {
    Setup { method, max_vertices: FEWEST_VERTICES, ..*setup }
}

fn describe(setup: &Setup) -> String {
    let Setup { inputs, counts, payload, generations, .. } = setup;
    match counts {
        Counts::Curve => format!("on a curve of {inputs} points for {generations} generations"),
        _ => format!("on {inputs} inputs of {payload} bytes with {counts} counts"),
    }
}

/// One wrong case refutes a claim about the output.
fn exactness(cases: &Cases, counts: impl Fn(&Setup) -> bool, subject: &str) -> Option<Trial> {
    let with_order = cases.iter().filter(|(_, case)| case.metric("outputs").is_some_and(|outputs| outputs > 1.0));
    let right = with_order.filter(|(setup, _)| setup.method == Method::Feedback && counts(setup)).count();
    match cases.gaps().find_map(|gap| Some((gap.params, gap.ended_as(Status::Wrong)?))) {
        Some((params, reason)) => Some(Trial::new(false, format!("with {}, {reason}", label_of(params)))),
        None => (right > 0).then(|| {
            let cases = if right == 1 { "the one case".into() } else { format!("all {right} cases") };
            Trial::new(true, format!("in {cases} {subject} the CPU's, element for element"))
        }),
    }
}

/// For each kind of list, at the most inputs and the fewest declared vertices.
fn scan_against(cases: &Cases, method: Method, trial: fn(Race, &str) -> Trial) -> Vec<Trial> {
    let is_paired = move |setup: &Setup| setup.method == method && cases.get(&by(Method::Scan, setup)).is_some();
    let paired = move || cases.iter().map(|(setup, _)| setup).filter(move |setup| is_paired(setup));
    let is_outdone = move |setup: &Setup| {
        paired().any(|other| {
            *other == Setup { inputs: other.inputs, max_vertices: other.max_vertices, ..*setup }
                && (other.inputs, setup.max_vertices) > (setup.inputs, other.max_vertices)
        })
    };
    let raced = |setup: &Setup| Some(trial(cases.race(&by(Method::Scan, setup), setup)?, &describe(setup)));
    paired().filter(|setup| !is_outdone(setup)).filter_map(raced).collect()
}

/// Each declared size against the smallest, for the same output.
fn declared_cost(cases: &Cases) -> Vec<Trial> {
    let trial = |(setup, _): (&Setup, _)| {
        let alike = cases.iter().filter(|(other, _)| **other == Setup { max_vertices: other.max_vertices, ..*setup });
        let (smallest, _) = alike.min_by_key(|(other, _)| other.max_vertices).filter(|(other, _)| *other != setup)?;
        let [more, fewest] = [setup, smallest].map(|own| format!("declaring {}", own.max_vertices));
        Some(cases.race(setup, smallest)?.slower([&more, &fewest], &describe(setup)))
    };
    cases.iter().filter_map(trial).collect()
}
