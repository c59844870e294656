//! Readings joined into series along one axis.

use super::resolve::{Reading, dimension, is_drawable, joined, names, suits_log};
use super::{Dash, Dimension, Marker, PALETTE, Point, Series};
use crate::measure::{Chart, knees};
use crate::report::space::Space;
use crate::report::words::plain;
use crate::report::{distinct, grouped};

const KNEE_COLOUR: [u8; 3] = [230, 50, 50];
// Their lengths are coprime, so fifteen series of one colour all differ.
const DASHES: [Dash; 3] = [Dash::Solid, Dash::Dashed, Dash::Dotted];
const MARKERS: [Marker; 5] = [Marker::Circle, Marker::Square, Marker::Up, Marker::Diamond, Marker::Down];

/// `None` if no reading has a place on the chart's x axis.
pub(super) fn series(chart: &Chart, space: &Space, readings: &[Reading]) -> Option<(Dimension, Vec<Series>)> {
    let (x, placed) = place(chart, space, readings);
    let mut axes = space.varying(placed.iter().map(|(_, reading)| reading.case));
    axes.retain(|axis| *axis != chart.x);
    let several_metrics = distinct(readings.iter().map(|reading| names(&[reading.metric]))).len() > 1;
    let metric_name = |reading: &Reading| if several_metrics { names(&[reading.metric]) } else { String::new() };

    let groups = grouped(placed, |(_, reading)| {
        let metric = Some(metric_name(reading)).filter(|name| !name.is_empty());
        let values = axes.iter().map(|axis| space.text(reading.case, axis).unwrap_or_default());
        let machine = Some(reading.machine.to_owned()).filter(|name| !name.is_empty());
        metric.into_iter().chain(values).chain(machine).collect::<Vec<String>>()
    });
    // Where colours run short or machines are overlaid, series that differ only in their last trait share one.
    let is_crowded = groups.len() > PALETTE.len() || readings.iter().any(|reading| !reading.machine.is_empty());
    let few_endings = is_crowded && distinct(groups.keys().map(|traits| traits.last())).len() <= DASHES.len();
    let (mut families, mut counts) = (indexmap::IndexSet::new(), std::collections::HashMap::new());

    let mut all: Vec<Series> = Vec::new();
    for (traits, members) in &groups {
        let (_, first) = members[0];
        let family = if few_endings && traits.len() > 1 { &traits[..traits.len() - 1] } else { traits };
        let own = space.names.iter().filter(|axis| **axis != chart.x).find_map(|axis| space.colour(first.case, axis));
        let colour = own.unwrap_or_else(|| PALETTE[families.insert_full(family).0 % PALETTE.len()]);
        let variant = *counts.entry(colour).and_modify(|count| *count += 1).or_insert(0);
        let point = |&(x, reading): &(f64, &Reading)| Point { x, y: reading.value, interval: reading.interval };
        let mut points: Vec<Point> = members.iter().map(point).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        all.push(Series {
            label: joined(&[&metric_name(first), &space.label(first.case, &axes), first.machine]),
            colour,
            dash: DASHES[variant % DASHES.len()],
            marker: MARKERS[variant % MARKERS.len()],
            points,
        });
    }
    if chart.mark_knees {
        all.iter_mut().filter(|series| series.label.is_empty()).for_each(|series| series.label = "time".into());
        all.extend(groups.into_values().flat_map(|members| knee_marks(&x, members)));
    }
    (!all.is_empty()).then_some((x, all))
}

/// A series of one point for each knee.
fn knee_marks(x: &Dimension, mut line: Vec<(f64, &Reading)>) -> Vec<Series> {
    line.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let mark = |&(at, reading): &(f64, &Reading)| Series {
        label: joined(&[format!("knee at {at} {}", x.unit).trim(), reading.machine]),
        colour: KNEE_COLOUR,
        dash: Dash::Solid,
        marker: Marker::Diamond,
        points: vec![Point { x: at, y: reading.value, interval: None }],
    };
    let cases: Vec<_> = line.iter().map(|(_, reading)| reading.case).collect();
    knees(&cases).into_iter().map(|climb| mark(&line[*climb.start()])).collect()
}

/// The x axis, and where on it each reading lies.
fn place<'a>(chart: &Chart, space: &Space, readings: &'a [Reading]) -> (Dimension, Vec<(f64, &'a Reading<'a>)>) {
    let unit = space.axis(&chart.x).map_or("", |axis| &axis.unit);
    let readings = readings.iter().filter(|reading| space.value(reading.case, &chart.x).is_some());
    let number = |reading: &Reading| space.value(reading.case, &chart.x)?.as_f64().filter(|x| is_drawable(*x));
    let mut in_order: Vec<&Reading> = readings.clone().collect();
    if let Some(mut placed) = readings.map(|reading| Some((number(reading)?, reading))).collect::<Option<Vec<_>>>() {
        if !chart.log_x || placed.iter().all(|(x, _)| suits_log(*x)) {
            return (dimension(&chart.x, unit, chart.log_x), placed);
        }
        // Zero has no logarithm, and a linear axis would crowd the small values, so they are evenly spaced.
        placed.sort_by(|a, b| a.0.total_cmp(&b.0));
        in_order = placed.into_iter().map(|(_, reading)| reading).collect();
    }
    let mut categories = indexmap::IndexSet::new();
    let name = |reading: &Reading| plain(&space.text(reading.case, &chart.x).unwrap_or_default());
    let placed =
        in_order.into_iter().map(|reading| (categories.insert_full(name(reading)).0 as f64, reading)).collect();
    (Dimension { categories: Vec::from_iter(categories), ..dimension(&chart.x, unit, false) }, placed)
}
