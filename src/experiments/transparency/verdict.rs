//! The end of a comparison: the technique to choose.

use indexmap::{IndexMap, IndexSet};

use super::TURN;
use crate::measure::{CaseResult, Difference, Finding, Gap, Holds, MARGIN, Record, Status, Trial};
use crate::measure::{Verdict, label_of, milliseconds, text_of};
use crate::oit::{Method, STAGE, Settings};

/// Merges each technique's viewpoints into their worst, and names the fastest within `max_flip`.
pub fn conclude(mut record: Record, max_flip: f64) -> Record {
    let turns: IndexSet<String> = record.cases.iter().filter_map(|case| case.params.get(TURN)).map(text_of).collect();
    let turns = Vec::from_iter(turns).join(",");
    let mut by_technique = IndexMap::<String, Vec<CaseResult>>::new();
    for mut case in std::mem::take(&mut record.cases) {
        if let Some(work) = case.work.as_mut().filter(|_| !turns.is_empty()) {
            work.insert("viewpoints".into(), turns.clone());
        }
        case.metrics.extend(case.params.shift_remove(TURN).map(|turn| ("worst_turn".into(), turn)));
        by_technique.entry(label_of(&case.params)).or_default().push(case);
    }
    record.cases = by_technique.into_values().map(worst_of).collect();
    let methods = IndexSet::<_>::from_iter(record.cases.iter().map(|case| case.params.get("method").cloned()));
    record.cases.sort_by_key(|case| methods.get_index_of(&case.params.get("method").cloned()));
    record.findings = vec![fastest_within(&record, max_flip)];
    record
}

/// The time is that of the slowest viewpoint, each metric is its own worst, and the pictures are those with most error.
fn worst_of(mut views: Vec<CaseResult>) -> CaseResult {
    let flip = |case: &CaseResult| case.metric("flip").unwrap_or(0.0);
    views.sort_by(|a, b| flip(b).total_cmp(&flip(a)));
    let (mut metrics, picture, attachments) = {
        let CaseResult { metrics, picture, attachments, .. } = &views[0];
        (metrics.clone(), picture.clone(), attachments.clone())
    };
    for (name, value) in views.iter().flat_map(|view| &view.metrics).filter(|(name, _)| *name != "worst_turn") {
        let worst = metrics.entry(name.clone()).or_insert(value.clone());
        let less_is_worse = matches!(name.as_str(), "psnr" | "checked_pixels");
        if (value.as_f64() > worst.as_f64()) != less_is_worse {
            *worst = value.clone();
        }
    }
    let badness = |case: &CaseResult| (case.has_fault(), !case.is_ranked(), case.median_ms.unwrap_or(0.0).to_bits());
    CaseResult { metrics, picture, attachments, ..views.into_iter().max_by_key(badness).unwrap_or_default() }
}

/// A case's technique, with the settings that are not the defaults.
pub fn technique_of(record: &Record, case: &CaseResult) -> String {
    let method = case.params.get("method").map(text_of).unwrap_or_default();
    // The techniques' own axes follow `method`.
    let axes =
        record.axes.iter().skip_while(|axis| axis.name != "method").skip(1).take_while(|axis| axis.name != "primer");
    let is_fixed =
        |name: &str| name == STAGE && Method::named(&method).is_ok_and(|method| method.axis(STAGE).is_none());
    let values =
        axes.filter(|axis| !is_fixed(&axis.name)).filter_map(|axis| Some((axis, case.params.get(&axis.name)?)));
    let changed = values.filter(|(axis, value)| axis.default != **value);
    Settings::label_from(&method, changed.map(|(axis, value)| (axis.name.as_str(), value.clone())))
}

fn fastest_within(record: &Record, max_flip: f64) -> Finding {
    let claim = format!("The fastest technique within a FLIP error of {max_flip}");
    // One that cuts pixels short has run, and is no candidate.
    let gaps: Vec<Gap> = record.gaps().filter(|gap| gap.ended_as(Status::Ok).is_none()).collect();
    let trials = Vec::from_iter(fastest_of(record, max_flip));
    record.finding(Holds::InAny, (&claim, "a technique within it that is checked, whole and timed"), trials, &gaps)
}

fn fastest_of(record: &Record, max_flip: f64) -> Option<Trial> {
    let qualifying = record.cases.iter().filter(|case| case.is_ranked());
    let mut within: Vec<(&CaseResult, f64, f64)> = qualifying
        .filter_map(|case| Some((case, case.median_ms?, case.metric("flip").filter(|&flip| flip <= max_flip)?)))
        .collect();
    within.sort_by(|a, b| a.1.total_cmp(&b.1));
    let describe = |&(case, ms, flip): &(&CaseResult, f64, f64)| {
        format!("{} ({}, FLIP {flip:.4})", technique_of(record, case), milliseconds(ms))
    };
    let (fastest, others) = within.split_first()?;
    let is_slower = |other: &CaseResult| {
        other.ratio_to(fastest.0).is_some_and(|ratio| ratio.difference(MARGIN) == Difference::Slower)
    };
    let close: Vec<String> = others.iter().filter(|(other, ..)| !is_slower(other)).map(describe).collect();
    let (verdict, rest) = match others.first() {
        None => (Verdict::Measured, "No other is within it.".into()),
        Some(next) if close.is_empty() => (Verdict::Measured, format!("Next is {}.", describe(next))),
        Some(_) => (Verdict::Unclear, format!("This run cannot tell its time from that of {}.", close.join(" or "))),
    };
    Some((verdict, format!("{}. {rest}", describe(fastest))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn case(method: &str, turn: u32, ms: f64, flip: f64) -> CaseResult {
        let case = json!({
            "params": { "method": method, TURN: turn }, "status": "ok", "checked": true, "median_ms": ms,
            "samples_ms": [ms * 0.999, ms, ms * 1.001], "metrics": { "flip": flip, "psnr": 50.0 - flip },
        });
        serde_json::from_value(case).unwrap()
    }

    fn concluded(cases: Vec<CaseResult>, max_flip: f64) -> (Record, Verdict, String) {
        let record = conclude(Record { cases, ..Record::default() }, max_flip);
        let Finding { verdict, evidence, .. } = record.findings[0].clone();
        (record, verdict, evidence)
    }

    #[test]
    fn the_worst_viewpoint_decides() {
        let cases = vec![
            case("weighted", 0, 2.0, 0.001),
            case("weighted", 180, 1.0, 0.5),
            case("tuned", 0, 3.0, 0.0),
            case("tuned", 180, 4.0, 0.0),
        ];
        let (record, verdict, evidence) = concluded(cases.clone(), 0.01);
        let weighted = &record.cases[0];
        let metrics = ["flip", "psnr", "worst_turn"].map(|name| weighted.metric(name).unwrap());
        assert_eq!((record.cases.len(), weighted.median_ms, metrics), (2, Some(2.0), [0.5, 49.5, 180.0]));
        assert!(verdict == Verdict::Measured && evidence.starts_with("tuned (4.00 ms"), "{evidence}");
        assert!(concluded(cases, 0.5).2.starts_with("weighted (2.00 ms"));
    }

    #[test]
    fn a_wrong_truncated_or_unchecked_technique_is_never_named_and_a_close_one_is_unclear() {
        let mut cases = vec![
            CaseResult { status: Status::Wrong, ..case("sorted", 90, 1.0, 0.0) },
            case("sorted", 0, 2.0, 0.0),
            CaseResult { unranked: Some("truncated".into()), ..case("lists", 0, 1.0, 0.0) },
            CaseResult { checked: false, ..case("weighted", 0, 1.0, 0.0) },
        ];
        assert_eq!(concluded(cases.clone(), 1.0).1, Verdict::Untested);
        cases.extend([case("rbs", 0, 9.01, 0.0), case("tuned", 0, 9.0, 0.0)]);
        let (_, verdict, evidence) = concluded(cases, 1.0);
        assert!(verdict == Verdict::Unclear && evidence.starts_with("tuned") && evidence.contains("rbs"), "{evidence}");
    }
}
