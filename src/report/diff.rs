//! Two runs compared case by case.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::cells::{standing, why_unranked};
use super::heading::{device_name, is_software};
use super::space::{Space, canonical};
use super::terminal::{aligned, captioned, footnotes, paragraphs};
use super::words::{count, plain, time};
use super::{Cells, distinct, grouped, with_short_names};
use crate::measure::{CaseResult, Difference, MARGIN, Params, Ratio, Record, Status, label_of};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Diff {
    /// Times within this share of each other are the same.
    margin: f64,
    old_devices: Vec<String>,
    new_devices: Vec<String>,
    warnings: Vec<String>,
    cases: Vec<Change>,
    only_old: Vec<Unmatched>,
    only_new: Vec<Unmatched>,
}

#[derive(Clone, Debug, Serialize)]
struct Change {
    experiment: String,
    params: Params,
    verdict: Difference,
    old_status: Status,
    new_status: Status,
    old_median_ms: Option<f64>,
    new_median_ms: Option<f64>,
    /// New over old.
    ratio: Option<f64>,
    interval: Option<[f64; 2]>,
    /// The old and the new FLIP error, where both have one and they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    flip: Option<[f64; 2]>,
    /// Whether the two drew the same, and if not where they differ. Absent unless both have a digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    /// Why it is unclear.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
struct Unmatched {
    experiment: String,
    params: Params,
}

/// Several records of one experiment on a side are paired in their order.
pub fn diff(old: &[Record], new: &[Record]) -> Result<Diff> {
    let devices = |records: &[Record]| Vec::from_iter(distinct(records.iter().map(device_text)));
    let mut diff = Diff { margin: MARGIN, old_devices: devices(old), new_devices: devices(new), ..Diff::default() };
    let mut unpaired: Vec<&Record> = new.iter().collect();
    for record in old {
        match unpaired.iter().position(|other| other.experiment == record.experiment) {
            Some(place) => diff.add(record, unpaired.remove(place)),
            None => diff.only_old.extend(record.cases.iter().map(|case| Unmatched::of(record, case))),
        }
    }
    let names = |records: &[Record]| {
        Vec::from_iter(distinct(records.iter().map(|record| plain(&record.experiment)))).join(", ")
    };
    ensure!(
        unpaired.len() < new.len(),
        "the results have no experiment in common: the old has {}, the new has {}",
        names(old),
        names(new)
    );
    for record in unpaired {
        diff.only_new.extend(record.cases.iter().map(|case| Unmatched::of(record, case)));
    }
    Ok(diff)
}

fn device_text(record: &Record) -> String {
    format!("{}, OpenGL {}", device_name(&record.device), plain(&record.device.version))
}

impl Diff {
    pub fn has_slower(&self) -> bool {
        self.cases.iter().any(|change| change.verdict == Difference::Slower)
    }

    /// Whether a case that was ok is now wrong or failed.
    pub fn has_new_faults(&self) -> bool {
        self.cases.iter().any(Change::is_new_fault)
    }

    /// It ends in the counts and a newline.
    pub fn table(&self) -> String {
        let margin = format!("times within {}% of each other are the same", self.margin * 100.0);
        let mut heading = captioned("Old", &self.old_devices.join("; "));
        heading += &captioned("New", &self.new_devices.join("; "));
        heading += &captioned("Margin", &margin);
        heading.extend(self.warnings.iter().map(|warning| captioned("Warning", warning)));
        let mut blocks = vec![heading];
        for (experiment, changes) in grouped(&self.cases, |change| plain(&change.experiment)) {
            let cells = cells(&changes);
            blocks.push(format!("{experiment}\n{}{}", captioned("Fixed", &cells.fixed), aligned(&cells)));
            blocks.push(footnotes(&cells));
        }
        for (side, cases) in [("old", &self.only_old), ("new", &self.only_new)] {
            let line = |case: &Unmatched| plain(&format!("{} {}", case.experiment, label_of(&case.params)));
            blocks.push(cases.iter().map(|case| format!("Only in the {side}: {}\n", line(case))).collect());
        }
        blocks.push(self.counts() + "\n");
        paragraphs(blocks)
    }

    fn counts(&self) -> String {
        let verdicts = [Difference::Same, Difference::Faster, Difference::Slower, Difference::Unclear].map(|verdict| {
            format!("{} {verdict}", self.cases.iter().filter(|change| change.verdict == verdict).count())
        });
        let others = [
            (self.cases.iter().filter(|change| change.is_new_fault()).count(), "newly wrong or failed"),
            (
                self.cases.iter().flat_map(|change| &change.output).filter(|own| own.starts_with("differs")).count(),
                "drawn differently",
            ),
            (self.only_old.len(), "only in the old"),
            (self.only_new.len(), "only in the new"),
        ];
        let others = others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("; {count} {what}"));
        verdicts.join(", ") + &others.collect::<String>()
    }

    fn add(&mut self, old: &Record, new: &Record) {
        let tells = |record: &Record| record.cases.iter().any(|case| case.work.is_some());
        let labels = distinct(old.cases.iter().map(|case| label_of(&case.params)));
        // Where neither tells its work, only their whole paths keep two models of one name apart.
        let may_shorten =
            tells(old) || tells(new) || new.cases.iter().any(|case| labels.contains(&label_of(&case.params)));
        let [old, new] = &[old, new].map(|record| if may_shorten { with_short_names(record) } else { record.clone() });
        let warnings = [
            (old.device.renderer != new.device.renderer, "These results come from different devices."),
            (
                old.device.renderer == new.device.renderer && old.device.version != new.device.version,
                "These results come from different driver versions.",
            ),
            (old.interrupted, "The old run was interrupted."),
            (new.interrupted, "The new run was interrupted."),
        ];
        warnings.into_iter().filter(|(applies, _)| *applies).for_each(|(_, warning)| self.warn(warning));
        // A default may have changed between the runs, so each side's own comes first.
        let (old_space, new_space) = (Space::of(&[old, new]), Space::of(&[new, old]));
        let declared = old.axes.iter().chain(&new.axes).map(|axis| axis.name.as_str());
        let axes = distinct(declared.chain(old_space.names.iter().copied()));
        // A file counts by what it holds, where both sides tell. What is left then goes by its name.
        let both_tell = tells(old) && tells(new);
        let mut pairs: Vec<(&CaseResult, Option<&CaseResult>)> = old.cases.iter().map(|case| (case, None)).collect();
        let mut left: Vec<Option<&CaseResult>> = new.cases.iter().map(Some).collect();
        for (by_name, by_content) in [(true, both_tell), (!both_tell, both_tell), (true, false)] {
            let key = |space: &Space, case: &CaseResult| {
                let value = |axis: &&str| {
                    let content = case.work.as_ref().and_then(|work| work.get(*axis)).filter(|_| by_content).cloned();
                    (space.text(case, axis).filter(|_| by_name || content.is_none()), content)
                };
                Vec::from_iter(axes.iter().map(value))
            };
            let mut waiting = grouped(left.iter_mut().rev(), |case| case.map(|case| key(&new_space, case)));
            for (case, twin) in pairs.iter_mut().filter(|(_, twin)| twin.is_none()) {
                *twin = waiting.get_mut(&Some(key(&old_space, case))).and_then(|twins| twins.pop()?.take());
            }
        }
        for (case, twin) in pairs {
            let Some(twin) = twin else {
                self.only_old.push(Unmatched::of(old, case));
                continue;
            };
            let [before, after] = [(old, case), (new, twin)].map(|(record, case)| sources(record, case));
            if !before.is_empty() && !after.is_empty() && before != after && case.work_against(twin).is_empty() {
                self.warn("The shaders' text differs between the runs.");
            }
            self.cases.push(Change::between(new, case, twin));
        }
        self.only_new.extend(left.into_iter().flatten().map(|case| Unmatched::of(new, case)));
    }

    fn warn(&mut self, warning: &str) {
        if self.warnings.iter().all(|known| known != warning) {
            self.warnings.push(warning.into());
        }
    }
}

fn sources<'a>(record: &'a Record, case: &CaseResult) -> Vec<&'a str> {
    let listings = case.shaders.iter().filter_map(|&place| record.shaders.get(place));
    listings.flat_map(|listing| &listing.sources).map(|source| source.text.as_str()).collect()
}

impl Unmatched {
    fn of(record: &Record, case: &CaseResult) -> Self {
        Self { experiment: record.experiment.clone(), params: case.params.clone() }
    }
}

impl Change {
    fn between(record: &Record, old: &CaseResult, new: &CaseResult) -> Self {
        let compared = compare(old, new, is_software(&record.device));
        let ratio = compared.as_ref().ok();
        let verdict = ratio.map_or(Difference::Unclear, |ratio| ratio.difference(MARGIN));
        let reason = match &compared {
            Err(reason) => Some(reason.as_str()),
            Ok(Ratio { interval: None, .. }) => Some("a time from a single process has no interval"),
            Ok(_) if verdict != Difference::Unclear => None,
            Ok(ratio) if (Ratio { may_be_chance: false, ..*ratio }).difference(MARGIN) != verdict => {
                Some("times this noisy can lie so far apart by chance")
            }
            Ok(_) => Some("the interval lies partly inside the margin"),
        };
        Self {
            experiment: record.experiment.clone(),
            params: old.params.clone().into_iter().chain(new.params.clone()).collect(),
            verdict,
            old_status: old.status,
            new_status: new.status,
            old_median_ms: old.median_ms,
            new_median_ms: new.median_ms,
            ratio: ratio.map(|ratio| ratio.value),
            interval: ratio.and_then(|ratio| ratio.interval),
            flip: old.metric("flip").zip(new.metric("flip")).filter(|(old, new)| old != new).map(Into::into),
            output: old.digest.as_ref().zip(new.digest.as_ref()).map(|(old, new)| old.against(new)),
            reason: reason.map(str::to_owned),
        }
    }

    fn is_new_fault(&self) -> bool {
        self.old_status == Status::Ok && matches!(self.new_status, Status::Wrong | Status::Failed)
    }
}

/// New over old, or why there is no such ratio.
fn compare(old: &CaseResult, new: &CaseResult, is_software: bool) -> Result<Ratio, String> {
    let differences = Vec::from_iter(old.work_against(new).into_iter().map(|(name, values)| {
        let [old, new] = values.map(|value| value.unwrap_or("not set"));
        plain(&format!("{name} is {old} in the old run, {new} in the new"))
    }));
    if !differences.is_empty() {
        return Err(format!("the work differs: {}", differences.join("; ")));
    }
    let sides = [("new", new), ("old", old)];
    if let Some((side, case, reason)) = sides.iter().find_map(|(side, case)| Some((side, case, why_unranked(case)?))) {
        return Err(format!("{} in the {side} run: {reason}", standing(case)));
    }
    if let Some((side, _)) = sides.iter().find(|(_, case)| case.samples_ms.is_empty()) {
        return Err(format!("not timed in the {side} run"));
    }
    if !old.shares_device_with(new) {
        let name = |case: &CaseResult| case.device.as_ref().map_or("OpenGL's".into(), |device| plain(&device.name));
        return Err(format!("the devices differ: {} in the old run, {} in the new", name(old), name(new)));
    }
    match (old.clock, new.clock) {
        (Some(old), Some(new)) if old != new => {
            Err(format!("the clocks differ: {old} in the old run, {new} in the new"))
        }
        _ => new.ratio_to_another_run(old, is_software).ok_or_else(|| "a time is zero or negative".into()),
    }
}

fn cells(changes: &[&Change]) -> Cells {
    let mut cells = Cells { rows: vec![Vec::new(); changes.len()], ..Cells::default() };
    let mut fixed = Vec::new();
    for axis in distinct(changes.iter().flat_map(|change| change.params.keys())) {
        let values = changes.iter().map(|change| change.params.get(axis).map(canonical));
        match Vec::from_iter(distinct(values.clone())).as_slice() {
            [Some(value)] => fixed.push(format!("{axis}={value}")),
            _ => cells.add(axis, false, values),
        }
    }
    cells.fixed = fixed.join(" ");
    cells.add("old", true, changes.iter().map(|change| change.old_median_ms.map(time)));
    cells.add("new", true, changes.iter().map(|change| change.new_median_ms.map(time)));
    let ratio = |change: &&Change| {
        Some(Ratio { value: change.ratio?, interval: change.interval, may_be_chance: false }.to_string())
    };
    cells.add("new / old", true, changes.iter().map(ratio));
    let errors = |change: &&Change| Some(change.flip?.map(count).join(" to "));
    cells.add("flip", true, changes.iter().map(errors));
    cells.add("output", false, changes.iter().map(|change| change.output.clone()));
    cells.add_noted("verdict", changes.iter().map(|change| (change.verdict.to_string(), change.reason.clone())));
    cells
}
