//! From a record's chart declarations to the values that each plot shows.

use super::{Dimension, Marks, Plot, bars, lines};
use crate::measure::{CaseResult, Chart, ChartKind, Finding, Metric, Record};
use crate::report::cells::metrics;
use crate::report::heading::machine_names;
use crate::report::space::{Space, canonical};
use crate::report::words::{byte_unit, cases, plain};
use crate::report::{by_experiment, distinct, grouped};

/// No measurement lies beyond this or its inverse, and within them a chart's arithmetic cannot overflow.
const LARGEST: f64 = 1e30;

/// A case and the machine that ran it, which has no name if it is the only one.
type Run<'a> = (&'a str, &'a CaseResult);

/// One value to draw.
pub(super) struct Reading<'a> {
    pub machine: &'a str,
    pub case: &'a CaseResult,
    /// `None` for the time.
    pub metric: Option<&'a Metric>,
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

/// The charts of these records. Those of one experiment are overlaid.
pub fn plots(records: &[&Record]) -> Vec<Plot> {
    by_experiment(records.iter().copied()).iter().flat_map(|records| plots_of_experiment(records)).collect()
}

/// A finding's own chart, if it has one.
pub fn plot_of_finding(record: &Record, finding: &Finding) -> Option<Plot> {
    let cases =
        Vec::from_iter(distinct(&finding.cases).into_iter().filter_map(|&place| record.cases.get(place)).cloned());
    let (axes, metrics, charts) = (record.axes.clone(), record.metrics.clone(), Vec::from_iter(finding.chart.clone()));
    let own = Record { cases, axes, metrics, charts, ..Record::default() };
    (own.cases.len() > 1).then(|| plots_of_experiment(&[&own]))?.into_iter().next()
}

fn plots_of_experiment(records: &[&Record]) -> Vec<Plot> {
    let space = Space::of(records);
    let machines = if records.len() > 1 { machine_names(records) } else { vec![String::new()] };
    let runs =
        records.iter().zip(&machines).flat_map(|(record, name)| record.cases.iter().map(|case| (name.as_str(), case)));
    let runs: Vec<Run> = runs.filter(|(_, case)| !case.is_outdone()).collect();
    let metrics: Vec<Metric> = records.iter().flat_map(|record| metrics(record)).collect();
    let declared = records.iter().map(|record| record.charts.clone()).find(|charts| !charts.is_empty());

    let mut plots = Vec::new();
    for chart in declared.unwrap_or_else(|| vec![default_chart(&space, &runs)]) {
        let wanted =
            |(_, case): &Run| chart.only.iter().all(|(axis, value)| space.text(case, axis) == Some(canonical(value)));
        let runs: Vec<Run> = runs.iter().copied().filter(wanted).collect();
        let varying = space.varying(runs.iter().map(|(_, case)| *case));
        if chart.if_varied.as_ref().is_some_and(|axis| !varying.contains(&axis.as_str())) {
            continue;
        }
        let split_by: Vec<&str> = chart.split_by.iter().map(String::as_str).collect();
        let key = |(_, case): &Run| Vec::from_iter(split_by.iter().map(|axis| space.text(case, axis)));
        for runs in grouped(runs, key).values() {
            let part = runs.iter().map(|(_, case)| space.label(case, &split_by)).max_by_key(String::len);
            let groups = quantities(&chart, &metrics);
            for group in &groups {
                let which = if groups.len() > 1 { names(group) } else { String::new() };
                let title = [plain(&chart.title), which, part.clone().unwrap_or_default()];
                let title = title.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
                plots.extend(plot(title, &chart, &space, runs, group));
            }
        }
    }
    plots
}

/// Lines along the numeric axis with the most values, if one has three. Otherwise bars.
fn default_chart(space: &Space, runs: &[Run]) -> Chart {
    let numbers = |axis: &str| -> Option<Vec<f64>> {
        let mut numbers: Vec<f64> =
            runs.iter().map(|(_, case)| space.value(case, axis)?.as_f64()).collect::<Option<_>>()?;
        numbers.sort_by(f64::total_cmp);
        numbers.dedup();
        Some(numbers).filter(|numbers| numbers.len() >= 3)
    };
    let is_wide = |values: &[f64]| {
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        values.iter().any(|high| *high >= least * 16.0)
    };
    match space.names.iter().filter_map(|axis| Some((axis, numbers(axis)?))).max_by_key(|(_, numbers)| numbers.len()) {
        Some((axis, numbers)) => Chart {
            title: format!("Time by {axis}"),
            x: axis.to_string(),
            log_x: is_wide(&numbers),
            log_y: is_wide(&Vec::from_iter(runs.iter().filter_map(|(_, case)| case.median_ms))),
            ..Chart::default()
        },
        None => Chart::bars(),
    }
}

/// What each plot of a chart measures. Lines share a plot if they share a unit, and bars never do.
fn quantities<'a>(chart: &Chart, metrics: &'a [Metric]) -> Vec<Vec<Option<&'a Metric>>> {
    if chart.y.is_empty() {
        return vec![vec![None]];
    }
    let wanted = distinct(&chart.y).into_iter().filter_map(|name| metrics.iter().find(|metric| metric.name == *name));
    let groups = grouped(wanted, |metric| if chart.kind == ChartKind::Lines { &metric.unit } else { &metric.name });
    groups.into_values().map(|group| group.into_iter().map(Some).collect()).collect()
}

pub(super) fn names(quantities: &[Option<&Metric>]) -> String {
    let names = quantities.iter().map(|metric| metric.map_or("time".into(), |metric| metric.name.replace('_', " ")));
    plain(&names.collect::<Vec<_>>().join(", "))
}

fn plot(title: String, chart: &Chart, space: &Space, runs: &[Run], quantities: &[Option<&Metric>]) -> Option<Plot> {
    let ranked = runs.iter().filter(|(_, case)| case.is_ranked());
    let left_out = runs.len() - ranked.clone().count();
    let mut readings: Vec<Reading> =
        quantities.iter().flat_map(|metric| ranked.clone().filter_map(|run| reading(*run, *metric))).collect();

    let mut unit = quantities.first()?.map_or("ms", |metric| &metric.unit);
    if unit == "bytes" {
        let (size, name) = byte_unit(readings.iter().map(|reading| reading.value.abs()).fold(0.0, f64::max));
        readings.iter_mut().for_each(|reading| reading.value /= size);
        unit = name;
    }
    let log = chart.log_y && readings.iter().all(|reading| suits_log(reading.value));
    for reading in &mut readings {
        reading.interval.take_if(|[low, _]| log && !suits_log(*low));
    }
    let (x, marks) = match chart.kind {
        ChartKind::Lines => lines::series(chart, space, &readings).map(|(x, series)| (x, Marks::Lines(series)))?,
        ChartKind::Bars => (Dimension::default(), Marks::Bars(bars::bars(space, &readings, log)?)),
    };
    let note = (left_out > 0).then(|| format!("{} left out: wrong, failed, unsupported or unranked.", cases(left_out)));
    Some(Plot { title, note, x, y: dimension(&names(quantities), unit, log), marks })
}

fn reading<'a>((machine, case): Run<'a>, metric: Option<&'a Metric>) -> Option<Reading<'a>> {
    let (value, interval) = match metric {
        Some(metric) => (case.metric(&metric.name)?, None),
        None => (case.median_ms?, case.interval_ms),
    };
    let interval = interval.filter(|&[low, high]| low <= high && is_drawable(low) && is_drawable(high));
    is_drawable(value).then_some(Reading { machine, case, metric, value, interval })
}

pub(super) fn dimension(name: &str, unit: &str, log: bool) -> Dimension {
    let label = if unit.is_empty() { plain(name) } else { plain(&format!("{name} ({unit})")) };
    Dimension { label, unit: plain(unit), log, categories: Vec::new() }
}

pub(super) fn is_drawable(value: f64) -> bool {
    value.abs() < LARGEST
}

pub(super) fn suits_log(value: f64) -> bool {
    value > LARGEST.recip()
}

/// The parts that are not empty.
pub(super) fn joined(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}
