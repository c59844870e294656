//! The claims of `expansion`.

use super::rule::Counts;
use super::{FEWEST_VERTICES, Method, Setup};
use crate::kernel::Api;
use crate::measure::{Finding, Holds, Ranked, Ratio, Record, Status, Trial, Verdict, label_of};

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
    let mut faster = cases.finding(
        Holds::Alike,
        "Counting, scanning and scattering in compute is faster than transform feedback.",
        "`feedback` and `scan` on the same inputs",
        beside_scan(Method::Feedback),
        |cases| Vec::from_iter(against_scan(cases, Method::Feedback).map(|(ratio, text)| (ratio.is_slower(), text))),
    );
    if faster.verdict != Verdict::Untested {
        faster.evidence += " This crosses stages: some GPUs give graphics fewer of their processors than compute.";
    }
    vec![
        cases.finding(
            Holds::InEvery,
            "Transform feedback keeps the outputs in the order of their inputs.",
            "`feedback` with several outputs",
            is_feedback,
            |cases| exactness(cases, |_| true, "the output is"),
        ),
        cases.finding(
            Holds::InEvery,
            "A scan gives the same bytes as transform feedback.",
            "`feedback` and `scan` on the same inputs",
            beside_scan(Method::Feedback),
            |cases| exactness(cases, |setup| cases.get(&by(Method::Scan, setup)).is_some(), "both outputs are"),
        ),
        faster,
        cases.finding(
            Holds::Alike,
            "A larger max_vertices costs time even when it is not used.",
            "`feedback` with two values of max_vertices",
            is_feedback,
            declared_cost,
        ),
        cases.finding(
            Holds::InAny,
            "Does giving up the order, with an atomic append, save time?",
            "`atomic` and `scan` on the same inputs",
            beside_scan(Method::Atomic),
            |cases| Vec::from_iter(against_scan(cases, Method::Atomic).map(|(_, text)| (Verdict::Measured, text))),
        ),
        cases.finding(
            Holds::InAny,
            "How does the scan in CUDA compare with the scan in GLSL?",
            "`scan` in CUDA and in GLSL, on one GPU",
            |setup| cases.includes(&Setup { api: Api::Cuda, ..*setup }),
            |cases| {
                Vec::from_iter(cases.iter().filter(|(setup, _)| setup.api == Api::Cuda).filter_map(|(setup, _)| {
                    let (_, figures) = cases.compare(setup, &Setup { api: Api::Glsl, ..*setup })?;
                    Some((Verdict::Measured, format!("{}, CUDA against GLSL: {figures}.", describe(setup))))
                }))
            },
        ),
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
        Counts::Curve => format!("A curve of {inputs} points for {generations} generations"),
        _ => format!("{inputs} inputs of {payload} bytes with {counts} counts"),
    }
}

/// One wrong case refutes a claim about the output.
fn exactness(cases: &Cases, counts: impl Fn(&Setup) -> bool, subject: &str) -> Option<Trial> {
    let with_order = cases.iter().filter(|(_, case)| case.metric("outputs").is_some_and(|outputs| outputs > 1.0));
    let right = with_order.filter(|(setup, _)| setup.method == Method::Feedback && counts(setup)).count();
    match cases.gaps().find_map(|gap| Some((gap.params, gap.ended_as(Status::Wrong)?))) {
        Some((params, reason)) => Some((Verdict::NotReproduced, format!("With {}, {reason}.", label_of(params)))),
        None => (right > 0).then(|| {
            let cases = if right == 1 { "the one case".into() } else { format!("all {right} cases") };
            (Verdict::Reproduced, format!("In {cases} {subject} the CPU's, element for element."))
        }),
    }
}

/// A method's time over the scan's: for each kind of list, at the most inputs and the fewest declared vertices.
fn against_scan<'a>(cases: &'a Cases, method: Method) -> impl Iterator<Item = (Ratio, String)> + 'a {
    let is_paired = move |setup: &Setup| setup.method == method && cases.get(&by(Method::Scan, setup)).is_some();
    let paired = move || cases.iter().map(|(setup, _)| setup).filter(move |setup| is_paired(setup));
    let is_outdone = move |setup: &Setup| {
        paired().any(|other| {
            *other == Setup { inputs: other.inputs, max_vertices: other.max_vertices, ..*setup }
                && (other.inputs, setup.max_vertices) > (setup.inputs, other.max_vertices)
        })
    };
    paired().filter(move |setup| !is_outdone(setup)).filter_map(move |setup| {
        let (ratio, figures) = cases.compare(setup, &by(Method::Scan, setup))?;
        Some((ratio, format!("{}, {method} against scan: {figures}.", describe(setup))))
    })
}

/// Each declared size against the smallest, for the same output.
fn declared_cost(cases: &Cases) -> Vec<Trial> {
    let trial = |(setup, _): (&Setup, _)| {
        let alike = cases.iter().filter(|(other, _)| **other == Setup { max_vertices: other.max_vertices, ..*setup });
        let (smallest, _) = alike.min_by_key(|(other, _)| other.max_vertices).filter(|(other, _)| *other != setup)?;
        let (ratio, figures) = cases.compare(setup, smallest)?;
        let (declared, fewest) = (setup.max_vertices, smallest.max_vertices);
        Some((ratio.is_slower(), format!("{}, declaring {declared} against {fewest}: {figures}.", describe(setup))))
    };
    cases.iter().filter_map(trial).collect()
}
