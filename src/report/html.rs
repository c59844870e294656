//! Records as one self-contained page. The template escapes every string but the charts and the style sheet.

use anyhow::Result;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};

use super::cells::{metrics, standing};
use super::heading::{cautions, facts, machine_names};
use super::words::{plain, plain_lines};
use super::{Answer, Cells, by_experiment, distinct, inspector, picture, plot_of_finding, plots};
use crate::measure::Record;

const TEMPLATE: &str = include_str!("../../assets/report.html");
const STYLE: &str = include_str!("../../assets/report.css");

pub(super) fn page(records: &[Record]) -> Result<String> {
    let experiments = by_experiment(records);
    let sections = experiments.iter().map(|records| section(records)).collect::<Result<Vec<_>>>()?;
    render(TEMPLATE, json!({ "sections": sections }))
}

/// Fills a template, which also gets the style sheet.
pub(super) fn render(template: &str, mut values: Value) -> Result<String> {
    values["style"] = STYLE.into();
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    Ok(environment.render_str(template, values)? + "\n")
}

fn section(records: &[&Record]) -> Result<Value> {
    let charts = plots(records).into_iter().map(|plot| Ok(json!({ "svg": picture::svg(&plot)?, "title": plot.title })));
    let machines = records.iter().zip(machine_names(records)).map(|(record, name)| machine(record, &name));
    Ok(json!({
        "experiment": plain(&records[0].experiment),
        "question": records.iter().map(|record| plain(&record.question)).find(|question| !question.is_empty()),
        "machines": machines.collect::<Vec<_>>(),
        "claims": claims(records)?,
        "charts": charts.collect::<Result<Vec<_>>>()?,
        "glossary": glossary(records[0]),
    }))
}

fn machine(record: &Record, name: &str) -> Value {
    json!({
        "name": name,
        "facts": facts(record),
        "cautions": cautions(record),
        "command": plain_lines(&record.command),
        "cells": Cells::with_metrics(record, metrics(record)),
        "standings": record.cases.iter().map(standing).collect::<Vec<_>>(),
        "inspector": inspector::of(record),
    })
}

/// Each claim with what every machine found, so that they can stand side by side.
fn claims(records: &[&Record]) -> Result<Vec<Value>> {
    let claims = distinct(records.iter().flat_map(|record| &record.findings).map(|finding| &finding.claim));
    let answers = |record: &Record, claim: &String| {
        let answer = |finding| {
            let chart = plot_of_finding(record, finding).as_ref().map(picture::svg).transpose()?;
            Ok(json!({ "told": Answer::of(finding), "chart": chart }))
        };
        record.findings.iter().filter(|finding| finding.claim == *claim).map(answer).collect::<Result<Vec<_>>>()
    };
    let row = |claim: &String| {
        let answers = records.iter().map(|record| answers(record, claim)).collect::<Result<Vec<_>>>()?;
        Ok(json!({ "text": plain(claim), "answers": answers }))
    };
    claims.into_iter().map(row).collect()
}

/// What the axes and metrics mean.
pub(super) fn glossary(record: &Record) -> Vec<[String; 2]> {
    let axes = record.axes.iter().map(|axis| [plain(&axis.name), plain(&axis.about)]);
    let metrics = record.metrics.iter().map(|metric| [plain(&metric.name.replace('_', " ")), plain(&metric.about)]);
    axes.chain(metrics).filter(|[_, about]| !about.is_empty()).collect()
}
