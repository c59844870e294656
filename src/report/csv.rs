//! Records as one sheet with a row for each case.

use anyhow::Result;
use serde_json::{Value, json};

use super::cells::{pass_names, why_unranked};
use super::distinct;
use super::heading::is_software;
use super::words::plain;
use crate::measure::{CaseResult, Record, text_of};

type Column = (&'static str, fn(&Record, &CaseResult) -> Value);

const BEFORE_AXES: [Column; 5] = [
    ("experiment", |record, _| json!(record.experiment)),
    ("renderer", |record, case| json!(case.device.as_ref().map_or(&record.device.renderer, |own| &own.name))),
    ("version", |record, case| json!(case.device.as_ref().map_or(&record.device.version, |own| &own.version))),
    ("software", |record, case| json!(case.device.as_ref().map_or(is_software(&record.device), |own| own.software))),
    ("date", |record, _| json!(record.date)),
];

const AFTER_AXES: [Column; 9] = [
    ("status", |_, case| json!(case.status)),
    ("checked", |_, case| json!(case.checked)),
    ("ranked", |_, case| json!(case.is_ranked())),
    ("reason", |_, case| json!(why_unranked(case))),
    ("clock", |_, case| json!(case.clock)),
    ("median_ms", |_, case| json!(case.median_ms)),
    ("low_ms", |_, case| json!(case.interval_ms.map(|[low, _]| low))),
    ("high_ms", |_, case| json!(case.interval_ms.map(|[_, high]| high))),
    ("processes", |_, case| json!(Some(case.samples_per_process.len()).filter(|count| *count > 0))),
];

pub(super) fn sheet(records: &[Record]) -> Result<String> {
    let cases = || records.iter().flat_map(|record| &record.cases);
    let axes = distinct(cases().flat_map(|case| case.params.keys()));
    let passes = pass_names(cases());
    let metrics = distinct(cases().flat_map(|case| case.metrics.keys()));

    // A user's axis or metric may have the name of another column.
    let mut taken = distinct(BEFORE_AXES.iter().chain(&AFTER_AXES).map(|(name, _)| name.to_string()));
    let mut unique = |kind: &str, mut name: String| {
        while !taken.insert(name.clone()) {
            name = format!("{kind}_{name}");
        }
        name
    };
    let mut header = Vec::from(BEFORE_AXES.map(|(name, _)| name.to_owned()));
    header.extend(axes.iter().map(|axis| unique("axis", axis.to_string())));
    header.extend(AFTER_AXES.map(|(name, _)| name.to_owned()));
    header.extend(passes.iter().map(|pass| unique("pass", format!("{pass}_ms"))));
    header.extend(metrics.iter().map(|metric| unique("metric", metric.to_string())));

    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(header.iter().map(|name| inert(name)))?;
    for record in records {
        for case in &record.cases {
            let mut row = Vec::from(BEFORE_AXES.map(|(_, value)| value(record, case)));
            row.extend(axes.iter().map(|axis| json!(record.value_of(case, axis))));
            row.extend(AFTER_AXES.map(|(_, value)| value(record, case)));
            row.extend(passes.iter().map(|pass| json!(case.passes.get(*pass))));
            row.extend(metrics.iter().map(|metric| json!(case.metrics.get(*metric))));
            sheet.write_record(row.iter().map(field))?;
        }
    }
    Ok(String::from_utf8(sheet.into_inner()?)?)
}

fn field(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Number(number) => number.to_string(),
        other => inert(&text_of(other)),
    }
}

/// Spreadsheets take a leading apostrophe to mean text.
fn inert(text: &str) -> String {
    let text = plain(text);
    if text.starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
