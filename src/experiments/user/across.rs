//! What needs every case: checks that outputs agree, and warnings gathered with the cases that they are about.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::output::Output;
use super::run::{Inputs, is_further_target, why_unlike};
use crate::description::Description;
use crate::description::plan::WHOLE_OUTPUT;
use crate::measure::{CaseResult, Record, Status, Trial, Verdict, label_of, text_of};

const MOST_NAMED_CASES: usize = 4;

/// What a worker sends beside its check.
#[derive(Default, Serialize, Deserialize)]
pub struct Aside {
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    pub inputs: Inputs,
    /// Cases that wrote nothing have nothing to agree on.
    pub wrote_something: bool,
    /// Its output is constant while a uniform is unset.
    pub is_idle: bool,
    /// The first such uniform.
    pub unset: Option<String>,
    /// For each check across cases, its tolerance and what it compares.
    pub outputs: IndexMap<String, (f64, IndexMap<String, Output>)>,
}

pub const PASSED: &str = "passed";
pub const UNCLEAR: &str = "unclear: ";
pub const REFERENCE: &str = "reference";

/// Holds [`PASSED`], [`REFERENCE`] for the case that others are compared with, [`UNCLEAR`] and why, or how the check failed.
pub fn outcome_metric(check: &str) -> String {
    format!("check_{check}")
}

/// Whether `name` is this axis, or one that a case has only for some of its values.
pub fn follows(name: &str, axis: &str) -> bool {
    name == axis || (name, axis) == ("primer_length", "primer")
}

pub fn conclude(description: &Description, record: &mut Record) {
    let asides: Vec<Aside> =
        record.cases.iter().map(|case| Aside::deserialize(&*case.aside).unwrap_or_default()).collect();
    record.cases.iter_mut().for_each(|case| case.aside = Default::default());
    let (mut warned, axes) = (IndexMap::<&String, Vec<String>>::new(), record.varying_axes());
    for (case, aside) in record.cases.iter().zip(&asides) {
        let distinct: IndexSet<&String> = aside.warnings.iter().collect();
        distinct.into_iter().for_each(|warning| warned.entry(warning).or_default().push(axes.label(&case.params)));
    }
    for (warning, labels) in warned {
        record.warnings.push(match labels.len() {
            count if count == record.cases.len() => warning.clone(),
            count if count > MOST_NAMED_CASES => format!("In {count} cases: {warning}"),
            _ => format!("With {}: {warning}", labels.join("; ")),
        });
    }
    record.notes.extend(asides.iter().flat_map(|aside| &aside.notes).collect::<IndexSet<_>>().into_iter().cloned());
    compare(description, record, &asides);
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
fn compare(description: &Description, record: &mut Record, asides: &[Aside]) {
    let is_sound = Vec::from_iter(record.cases.iter().map(|case| case.status == Status::Ok));
    let mut firsts = HashMap::new();
    for (index, aside) in asides.iter().enumerate().filter(|(index, _)| is_sound[*index]) {
        for (name, keys) in &description.keys_for(&record.cases[index].params).check.0 {
            let name = name.get_ref();
            let Some(axis) = keys.same_across.as_ref().filter(|_| aside.outputs.contains_key(name)) else {
                continue;
            };
            let rest = label_of(record.cases[index].params.iter().filter(|(name, _)| !follows(name, axis.get_ref())));
            let first = *firsts.entry((name, rest)).or_insert(index);
            if first == index {
                record.cases[index].metrics.insert(outcome_metric(name), REFERENCE.into());
                continue;
            }
            let reference = record.value_of(&record.cases[first], axis.get_ref()).map(text_of).unwrap_or_default();
            let Some(Agreement { fault, doubt }) = agreement(name, aside, &asides[first]) else { continue };
            let fault = fault.map(|how| format!("against {axis}={reference}, {how}"));
            let doubt = doubt.filter(|_| keys.is_question);
            let doubt = doubt.map(|why| fault.as_ref().map_or(why.clone(), |fault| format!("{fault}, but {why}")));
            let outcome = doubt.map(|doubt| format!("{UNCLEAR}{doubt}")).or(fault.clone()).unwrap_or(PASSED.into());
            record.cases[index].metrics.insert(outcome_metric(name), outcome.into());
            match fault {
                _ if keys.is_question => {}
                Some(fault) => record.cases[index].reject(format!("check `{name}`: {fault}")),
                None => [index, first].into_iter().for_each(|agreed| record.cases[agreed].checked = true),
            }
        }
    }
    record.cases.iter_mut().for_each(|case| case.unverified &= !case.checked);
}

struct Agreement {
    /// How the outputs differ.
    fault: Option<String>,
    /// Why that, or their agreeing, may mean nothing.
    doubt: Option<String>,
}

/// `None` if there is nothing to compare.
fn agreement(check: &str, aside: &Aside, other: &Aside) -> Option<Agreement> {
    let ((tolerance, own), (_, theirs)) = (aside.outputs.get(check)?, other.outputs.get(check)?);
    if own.is_empty() && theirs.is_empty() || !aside.wrote_something && !other.wrote_something {
        return None;
    }
    let are_two = |name: &String| aside.inputs.contains_key(name) && other.inputs.contains_key(name);
    let fault = difference(own, theirs, *tolerance, are_two);
    let doubt = match &fault {
        Some(_) => why_unlike(&aside.inputs, &other.inputs),
        None => (aside.is_idle || other.is_idle).then(|| "both are constant while a uniform is unset".into()),
    };
    Some(Agreement { fault, doubt })
}

/// Whether an edit has left a case's output as it was.
pub fn against(before: &CaseResult, after: &CaseResult) -> Option<Trial> {
    let [before, after] = [before, after].map(|case| Aside::deserialize(&*case.aside).unwrap_or_default());
    let Agreement { fault, doubt } = agreement(WHOLE_OUTPUT, &after, &before)?;
    let [own, theirs] = [&after, &before].map(|aside| &aside.outputs[WHOLE_OUTPUT].1);
    let values: usize = own.values().map(Output::count).sum();
    let is_rounded =
        |(name, output): (&String, &Output)| theirs.get(name).is_some_and(|own| output.is_rounding_of(own));
    let is_right = fault.is_none() || own.len() == theirs.len() && own.iter().all(is_rounded);
    let says = match fault {
        None => format!("all {values} values are those of A"),
        Some(_) if is_right => format!("all {values} values are those of A up to rounding"),
        Some(how) => format!("it differs from A: {how}"),
    };
    let unset = after.unset.as_ref().or(before.unset.as_ref()).filter(|_| is_right);
    Some(match doubt.or(unset.map(|name| format!("`{name}` is not set, and its 0 may hide a change"))) {
        Some(why) => Trial::new(Verdict::Unclear, format!("{says}, but {why}")),
        None => Trial::new(is_right, says),
    })
}

/// `both_have` tells the seeded data that both cases declare.
fn difference(
    own: &IndexMap<String, Output>,
    theirs: &IndexMap<String, Output>,
    tolerance: f64,
    both_have: impl Fn(&String) -> bool,
) -> Option<String> {
    // Two shaders may each call their one output something else.
    let is_itself = |name: &String| is_further_target(name) || both_have(name);
    let is_single = own.len() == 1 && theirs.len() == 1 && !own.keys().chain(theirs.keys()).any(is_itself);
    if let Some(name) = theirs.keys().find(|name| !is_single && !own.contains_key(*name)) {
        return Some(format!("it does not write `{name}`"));
    }
    own.iter().find_map(|(name, output)| match if is_single { theirs.values().next() } else { theirs.get(name) } {
        Some(other) => Some(format!("in `{name}`, {}", output.difference_from(other, tolerance)?)),
        None => Some(format!("it also writes `{name}`")),
    })
}
