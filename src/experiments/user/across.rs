//! What needs every case: checks that outputs agree, and warnings gathered with the cases that they are about.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::output::Output;
use super::study::Study;
use crate::measure::{CaseResult, Params, Record, Status, label_of, text_of};

const MOST_NAMED_CASES: usize = 4;

/// What a worker sends beside its check.
#[derive(Default, Serialize, Deserialize)]
pub struct Aside {
    pub warnings: Vec<String>,
    /// For each check across cases, its tolerance and what it compares.
    pub outputs: IndexMap<String, (f64, IndexMap<String, Output>)>,
}

/// Holds `passed`, or how the check failed.
pub fn outcome_metric(check: &str) -> String {
    format!("check_{check}")
}

/// Whether `name` is this axis, or one that a case has only for some of its values.
pub fn follows(name: &str, axis: &str) -> bool {
    name == axis || (name, axis) == ("primer_length", "primer")
}

/// The values on which this case differs from some other.
pub fn label(record: &Record, case: &CaseResult, without: &[&str]) -> String {
    let varies = |(axis, value): &(&String, &_)| {
        !without.iter().any(|left_out| follows(axis, left_out))
            && record.cases.iter().any(|other| record.value_of(other, axis) != Some(value))
    };
    label_of(case.params.iter().filter(varies))
}

pub fn conclude(study: &Study, record: &mut Record) {
    let asides: Vec<Aside> =
        record.cases.iter().map(|case| Aside::deserialize(&*case.aside).unwrap_or_default()).collect();
    record.cases.iter_mut().for_each(|case| case.aside = Default::default());
    let mut warned = IndexMap::<&String, Vec<String>>::new();
    for (case, aside) in record.cases.iter().zip(&asides) {
        let distinct: indexmap::IndexSet<&String> = aside.warnings.iter().collect();
        distinct.into_iter().for_each(|warning| warned.entry(warning).or_default().push(label(record, case, &[])));
    }
    for (warning, labels) in warned {
        record.warnings.push(match labels.len() {
            count if count == record.cases.len() => warning.clone(),
            count if count > MOST_NAMED_CASES => format!("In {count} cases: {warning}"),
            _ => format!("With {}: {warning}", labels.join("; ")),
        });
    }
    compare(study, record, &asides);
    let unverified = record.cases.iter().filter(|case| case.is_ranked() && !case.checked).count();
    if unverified > 0 {
        let cases =
            if unverified == record.cases.len() { "any case".into() } else { format!("{unverified} of the cases") };
        record
            .warnings
            .push(format!("No check verified the output of {cases}: the times are of whatever was computed."));
    }
}

/// Each case is compared with the first sound one that differs from it only along the check's axis.
fn compare(study: &Study, record: &mut Record, asides: &[Aside]) {
    let sound: Vec<usize> = (0..asides.len()).filter(|&index| record.cases[index].status == Status::Ok).collect();
    for &index in &sound {
        for (name, keys) in &study.keys_for(&record.cases[index].params).check.0 {
            let (name, Some(axis)) = (name.get_ref(), &keys.same_across) else { continue };
            let rest = |index: usize| -> Params {
                let mut params = record.cases[index].params.clone();
                params.retain(|name, _| !follows(name, axis.get_ref()));
                params
            };
            let first = sound
                .iter()
                .copied()
                .find(|&other| rest(other) == rest(index) && asides[other].outputs.contains_key(name));
            let (Some(first), Some((tolerance, own))) =
                (first.filter(|&first| first != index), asides[index].outputs.get(name))
            else {
                continue;
            };
            let reference = record.value_of(&record.cases[first], axis.get_ref()).map(text_of).unwrap_or_default();
            let theirs = &asides[first].outputs[name].1;
            if own.is_empty() && theirs.is_empty() {
                continue;
            }
            let fault = difference(own, theirs, *tolerance).map(|how| format!("against {axis}={reference}, {how}"));
            record.cases[index].metrics.insert(outcome_metric(name), fault.clone().unwrap_or("passed".into()).into());
            match fault {
                _ if keys.is_question => {}
                Some(fault) => record.cases[index].reject(format!("check `{name}`: {fault}")),
                None => [index, first].into_iter().for_each(|agreed| record.cases[agreed].checked = true),
            }
        }
    }
    record.cases.iter_mut().for_each(|case| case.unverified &= !case.checked);
}

fn difference(own: &IndexMap<String, Output>, theirs: &IndexMap<String, Output>, tolerance: f64) -> Option<String> {
    // Two shaders may each call their one output something else.
    let is_single = own.len() == 1 && theirs.len() == 1;
    if let Some(name) = theirs.keys().find(|name| !is_single && !own.contains_key(*name)) {
        return Some(format!("it does not write `{name}`"));
    }
    own.iter().find_map(|(name, output)| match if is_single { theirs.values().next() } else { theirs.get(name) } {
        Some(other) => Some(format!("in `{name}`, {}", output.difference_from(other, tolerance)?)),
        None => Some(format!("it also writes `{name}`")),
    })
}
