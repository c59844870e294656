//! From an experiment's default sweep and the user's choices to a list of cases.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use serde_json::Value;

use super::experiment::{Declaration, completed};
use super::{Apis, Axis, Device, Experiment, Finding, Params, Record, Scale, label_of};
use crate::description::same_name;

const MOST_CASES: usize = 2000;

/// The values that the user wants on some axes.
pub type Choices = IndexMap<String, Vec<Value>>;

/// Changes to a sweep. Each only adds cases or only takes them away.
#[derive(Clone, Debug, Default)]
pub struct Amendments {
    /// These join the main grid's values.
    pub added: Choices,
    /// No case has one of these.
    pub skipped: Choices,
    /// Words from some findings' claims. If there are any, only the cases that those are about run.
    pub questions: Vec<String>,
}

/// Every combination of some axes' values.
#[derive(Clone, Debug, Default)]
pub struct Grid(Choices);

impl Grid {
    pub fn with(mut self, axis: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.0.insert(axis.into(), values.into_iter().map(Into::into).collect());
        self
    }

    /// The values that it has on an axis.
    pub fn values_of(&self, axis: &Axis) -> Vec<Value> {
        let default = || Vec::from_iter(Some(axis.default.clone()).filter(|default| !default.is_null()));
        self.0.get(&axis.name).cloned().unwrap_or_else(default)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sweep {
    /// The user's choices replace these values.
    pub main: Grid,
    /// Side questions: each is the main grid with some axes pinned. The user's choices can only narrow a pinned axis,
    /// so a side question that they rule out is dropped.
    pub sides: Vec<Grid>,
}

/// Reads `AXIS=V1,V2` arguments. An axis named twice gets the values of both.
pub fn parse_choices(axes: &[Axis], arguments: &[String]) -> Result<Choices> {
    let mut choices = Choices::new();
    for argument in arguments {
        let (name, values) =
            argument.split_once('=').with_context(|| format!("--set takes AXIS=V1,V2, not `{argument}`"))?;
        let alike = axes.iter().filter(|axis| same_name(&axis.name, name.trim()));
        // In a shader, `N` and `n` are two names.
        let axis = alike.min_by_key(|axis| axis.name != name.trim()).ok_or_else(|| {
            anyhow!(crate::text::unknown("axis", name.trim(), &axes.iter().map(|axis| &axis.name).collect::<Vec<_>>()))
        })?;
        let is_one = axis.values.iter().any(|own| own == values.trim());
        for value in values.trim_end_matches(',').split(|letter| letter == ',' && !is_one) {
            choices.entry(axis.name.clone()).or_default().push(axis.parse(value)?);
        }
    }
    Ok(choices)
}

impl Amendments {
    pub fn cases(&self, experiment: &dyn Experiment, scale: Scale, choices: &Choices) -> Result<Vec<Params>> {
        let sweep = |scale| Sweep::cases(experiment, scale, choices, &self.added);
        let mut cases = if self.questions.is_empty() { sweep(scale)? } else { Vec::new() };
        let mut plans = Vec::new();
        // The smallest sweep that has cases for a question serves it.
        let scales =
            [scale, Scale { quick: false, ..scale }, Scale { apis: Apis { cuda: true, opencl: true }, ..scale }];
        for scale in scales.into_iter().filter(|_| !self.questions.is_empty()) {
            plans.push(questions(experiment, sweep(scale)?));
        }
        for words in &self.questions {
            let is_meant = |own: &&Finding| own.claim.to_lowercase().contains(&words.to_lowercase());
            let claims = || Vec::from_iter(plans[0].iter().map(|own| own.claim.as_str())).join(" ");
            ensure!(
                plans.iter().flatten().any(|own| is_meant(&own)),
                "no question has `{words}`. They are: {}",
                claims()
            );
            let lacking =
                |plan: &Vec<Finding>| Vec::from_iter(plan.iter().filter(is_meant).flat_map(|own| own.lacks.clone()));
            cases.extend(plans.iter().map(lacking).find(|own| !own.is_empty()).unwrap_or_default());
        }
        let is_skipped =
            |(axis, value): (&String, &Value)| self.skipped.get(axis).is_some_and(|own| own.contains(value));
        let mut seen = HashSet::new();
        cases.retain(|case| !case.iter().any(is_skipped) && seen.insert(label_of(case)));
        ensure!(!cases.is_empty(), "no case is left to run");
        Ok(cases)
    }
}

/// An experiment's findings before any of these cases has run, each with those that it lacks.
pub fn questions(experiment: &dyn Experiment, cases: Vec<Params>) -> Vec<Finding> {
    let unmeasured = Record::start(experiment.declaration(), Device::default(), String::new());
    experiment.findings(&Record { not_reached: cases, ..unmeasured })
}

impl Sweep {
    fn cases(experiment: &dyn Experiment, scale: Scale, choices: &Choices, added: &Choices) -> Result<Vec<Params>> {
        let (Declaration { name, axes, .. }, sweep) = (experiment.declaration(), experiment.sweep(scale));
        let (mut cases, mut seen, mut wider) = (Vec::new(), HashSet::new(), choices.clone());
        for axis in axes.iter().filter(|axis| added.contains_key(&axis.name)) {
            let values = wider.entry(axis.name.clone()).or_insert_with(|| sweep.main.values_of(axis));
            values.extend(added[&axis.name].iter().cloned());
        }
        let widened = (!added.is_empty()).then(|| sweep.clone().grids(&wider));
        for grid in sweep.grids(choices).into_iter().chain(widened.into_iter().flatten()) {
            for mut case in combinations(&axes, &grid).context(name.clone())? {
                experiment.simplify(&mut case)?;
                case.retain(|_, value| !value.is_null());
                if seen.insert(label_of(&case)) {
                    cases.push(case);
                }
            }
        }
        ensure!(cases.len() <= MOST_CASES, "{name}: the sweep has {} cases; the limit is {MOST_CASES}", cases.len());
        Ok(cases)
    }

    fn grids(self, choices: &Choices) -> Vec<Choices> {
        let mut main = self.main.0;
        main.extend(choices.clone());
        let side = |Grid(mut pins): Grid| {
            for (axis, values) in &mut pins {
                values.retain(|value| choices.get(axis).is_none_or(|chosen| chosen.contains(value)));
            }
            main.clone().into_iter().chain(pins).collect()
        };
        std::iter::once(main.clone()).chain(self.sides.into_iter().map(side)).collect()
    }
}

fn combinations(axes: &[Axis], grid: &Choices) -> Result<Vec<Params>> {
    // Simplifying may yet merge many of them.
    let count = grid.values().fold(1usize, |count, values| count.saturating_mul(values.len()));
    let counted = if count == usize::MAX { "countless".into() } else { count.to_string() };
    ensure!(count <= MOST_CASES * 20, "the sweep has {counted} cases; the limit is {MOST_CASES}");
    let mut cases = vec![completed(axes, &Params::new())];
    for (name, values) in axes.iter().filter_map(|axis| grid.get_key_value(&axis.name)) {
        let with =
            |case: &Params, value: &Value| case.clone().into_iter().chain([(name.clone(), value.clone())]).collect();
        cases = cases.iter().flat_map(|case| values.iter().map(move |value| with(case, value))).collect();
    }
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axes() -> Vec<Axis> {
        vec![Axis::choice("storage", "", &["local", "shared"]), Axis::integer("array_size", "", 4..=1024, &[4])]
    }

    fn labels(arguments: &[&str]) -> Result<Vec<String>> {
        let sweep = Sweep {
            main: Grid::default().with("array_size", [4, 1024]),
            sides: vec![Grid::default().with("storage", ["shared"]).with("array_size", [4, 32])],
        };
        let choices = parse_choices(&axes(), &arguments.iter().map(ToString::to_string).collect::<Vec<_>>())?;
        let cases = sweep.grids(&choices).into_iter().flat_map(|grid| combinations(&axes(), &grid).unwrap());
        Ok(cases.map(|case| case.values().map(super::super::text_of).collect::<Vec<_>>().join(" ")).collect())
    }

    #[test]
    fn choices_replace_the_main_grid_and_narrow_the_side_questions() {
        assert_eq!(labels(&[]).unwrap(), ["local 4", "local 1024", "shared 4", "shared 32"]);
        assert_eq!(labels(&["Array-Size = 2^5, 64,"]).unwrap(), ["local 32", "local 64", "shared 32"]);
        assert_eq!(labels(&["storage=LOCAL"]).unwrap(), ["local 4", "local 1024"]);
    }

    #[test]
    fn a_wrong_axis_or_value_gets_the_valid_ones_and_the_nearest() {
        for (argument, expected) in [
            ("storag=local", &["did you mean `storage`", "array_size"][..]),
            ("storage=shard", &["did you mean `shared`", "local"]),
            ("array_size=3", &["from 4 to 1024", "`3`"]),
            ("array_size=", &["from 4 to 1024"]),
            ("storage", &["AXIS=V1,V2"]),
        ] {
            let error = labels(&[argument]).unwrap_err().to_string();
            assert!(expected.iter().all(|part| error.contains(part)), "{error}");
        }
    }
}
