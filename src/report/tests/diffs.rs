use super::*;
use crate::report::diff;
use crate::report::diff::Diff;

fn between(old: Vec<CaseResult>, new: Vec<CaseResult>) -> Diff {
    diff(&[record("test", old)], &[record("test", new)]).unwrap()
}

fn column(diff: &Diff, list: &str, field: &str) -> Value {
    json!(diff)[list].as_array().unwrap().iter().map(|case| case[field].clone()).collect()
}

#[test]
fn verdicts_follow_the_ratio_and_the_margin() {
    let cases = |times: [f64; 4]| Vec::from_iter((0..4).map(|n| timed(json!({ "n": n }), times[n])));
    let diff = between(cases([1.0; 4]), cases([1.0, 0.5, 2.0, 1.025]));
    assert_eq!(column(&diff, "cases", "verdict"), json!(["same", "faster", "slower", "unclear"]));
    assert_eq!(column(&diff, "cases", "ratio"), json!([1.0, 0.5, 2.0, 1.025]));
    assert!(diff.has_slower() && !diff.has_new_faults());
    assert!(diff.table().ends_with("\n1 same, 1 faster, 1 slower, 1 unclear\n"));
}

#[test]
fn cases_match_by_value_and_default_in_any_order() {
    let old = record("test", vec![timed(json!({ "a": 4, "b": "x" }), 1.0), timed(json!({ "a": 8, "b": "x" }), 1.0)]);
    let cases = ["on", "off"].map(|primer| timed(json!({ "primer": primer, "b": "x", "a": 4.0 }), 1.0));
    let new = Record { axes: vec![Axis::choice("primer", "", &["off", "on"])], ..record("test", cases.into()) };
    let (old, new) = ([old], [minimal(), new]);
    let forwards = diff(&old, &new).unwrap();
    assert_eq!(column(&forwards, "cases", "params"), json!([{ "a": 4.0, "b": "x", "primer": "off" }]));
    assert_eq!(column(&forwards, "only_old", "params"), json!([{ "a": 8, "b": "x" }]));
    assert_eq!(column(&forwards, "only_new", "experiment"), json!(["test", "local-arrays"]));
    let backwards = diff(&new, &old).unwrap().table();
    assert!(backwards.ends_with("1 same, 0 faster, 0 slower, 0 unclear; 2 only in the old; 1 only in the new\n"));
}

#[test]
fn a_changed_default_is_a_different_case() {
    let with_default = |default: &str| {
        let cases = vec![timed(json!({}), 1.0)];
        [Record { axes: vec![Axis::choice("primer", "", &[default])], ..record("test", cases) }]
    };
    let diff = diff(&with_default("off"), &with_default("on")).unwrap();
    assert!(diff.table().ends_with("1 only in the old; 1 only in the new\n"));
}

#[test]
fn what_cannot_be_compared_is_unclear_and_says_why() {
    let slow = || timed(json!({}), 2.0);
    for (new, reason) in [
        (CaseResult { unranked: Some("cut short".into()), ..slow() }, "unranked in the new run: cut short"),
        (ended(json!({}), Status::Failed, "it hung"), "failed in the new run: it hung"),
        (CaseResult { samples_ms: Vec::new(), ..slow() }, "not timed in the new run"),
        (CaseResult { samples_per_process: vec![3], ..slow() }, "a time from a single process has no interval"),
        (CaseResult { clock: Some(Clock::Wall), ..slow() }, "the clocks differ: gpu in the old run, wall in the new"),
        (timed(json!({}), -1.0), "a time is zero or negative"),
    ] {
        let failed = new.status == Status::Failed;
        let diff = between(vec![timed(json!({}), 1.0)], vec![new]);
        assert_eq!(column(&diff, "cases", "reason"), json!([reason]));
        assert_eq!(column(&diff, "cases", "verdict"), json!(["unclear"]));
        assert_eq!((diff.has_slower(), diff.has_new_faults()), (false, failed));
    }
}

#[test]
fn other_devices_are_named_and_other_experiments_refused() {
    let text = diff(&[local_arrays()], &[minimal()]).unwrap().table();
    assert!(text.contains("different devices") && text.contains("(software renderer)"));
    let error = diff(&[oit_sort()], &[minimal()]).unwrap_err().to_string();
    assert!(error.ends_with("the old has oit-sort, the new has local-arrays"));
}
