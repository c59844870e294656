//! Where cases lie on their axes: which axes there are, which vary, and what tells one case from the others.

use serde_json::Value;

use super::distinct;
use super::words::plain;
use crate::measure::{Axis, CaseResult, Record, text_of};

/// The axes of one experiment, from one or several of its records.
pub(super) struct Space<'a> {
    declared: Vec<&'a Axis>,
    /// Those that any case names, in the order of their declaration.
    pub names: Vec<&'a str>,
}

impl<'a> Space<'a> {
    /// Where records disagree about an axis, the first one holds.
    pub fn of(records: &[&'a Record]) -> Self {
        let declared: Vec<&Axis> = records.iter().flat_map(|record| &record.axes).collect();
        let cases = records.iter().flat_map(|record| &record.cases);
        let mut names = Vec::from_iter(distinct(cases.flat_map(|case| case.params.keys()).map(String::as_str)));
        names.sort_by_key(|name| declared.iter().position(|axis| axis.name == *name).unwrap_or(usize::MAX));
        Self { declared, names }
    }

    pub fn axis(&self, name: &str) -> Option<&'a Axis> {
        self.declared.iter().copied().find(|axis| axis.name == name)
    }

    /// The case's own value, or else the default.
    pub fn value(&self, case: &'a CaseResult, axis: &str) -> Option<&'a Value> {
        case.params.get(axis).or_else(|| Some(&self.axis(axis)?.default)).filter(|value| !value.is_null())
    }

    pub fn text(&self, case: &'a CaseResult, axis: &str) -> Option<String> {
        self.value(case, axis).map(canonical)
    }

    pub fn varying(&self, cases: impl Iterator<Item = &'a CaseResult> + Clone) -> Vec<&'a str> {
        let varies = |name: &&str| distinct(cases.clone().map(|case| self.text(case, name))).len() > 1;
        self.names.iter().copied().filter(varies).collect()
    }

    /// The colour that a value on this axis keeps everywhere.
    pub fn colour(&self, case: &'a CaseResult, axis: &str) -> Option<[u8; 3]> {
        let value = self.text(case, axis)?;
        self.declared.iter().filter(|known| known.name == axis).find_map(|known| known.colours.get(&value)).copied()
    }

    /// `rbs primer=on`. A technique needs no axis name, and an axis that does not matter to the case is left out.
    pub fn label(&self, case: &'a CaseResult, axes: &[&str]) -> String {
        let part = |name: &&str| {
            let value = canonical(case.params.get(*name)?);
            Some(if self.colour(case, name).is_some() { value } else { format!("{name}={value}") })
        };
        plain(&axes.iter().filter_map(part).collect::<Vec<_>>().join(" "))
    }
}

/// A value as text, in which 4 and 4.0 are alike.
pub(super) fn canonical(value: &Value) -> String {
    match value.as_f64() {
        Some(number) if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).to_string(),
        _ => text_of(value),
    }
}
