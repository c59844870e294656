//! Readings as one bar each.

use super::resolve::{Reading, joined};
use super::{Bar, PALETTE, Segment};
use crate::report::cells::pass_names;
use crate::report::space::Space;
use crate::report::words::plain;
use crate::report::{distinct, grouped};

const PALEST_TINT: f64 = 0.7;

/// `None` without readings.
pub(super) fn bars(space: &Space, readings: &[Reading], log: bool) -> Option<Vec<Bar>> {
    let axes = space.varying(readings.iter().map(|reading| reading.case));
    let machines = distinct(readings.iter().map(|reading| reading.machine));
    let passes = pass_names(readings.iter().map(|reading| reading.case));
    // Lengths on a logarithmic axis do not add up.
    let divided = !log && readings.iter().any(|reading| reading.metric.is_none() && reading.case.passes.len() > 1);
    let bar = |reading: &Reading| {
        let technique = space.names.iter().find(|axis| space.colour(reading.case, axis).is_some());
        let machine = machines.get_index_of(reading.machine).unwrap_or(0);
        // A lone bar is still named after its technique.
        let named = if axes.is_empty() { Vec::from_iter(technique.copied()) } else { axes.clone() };
        Bar {
            label: joined(&[&space.label(reading.case, &named), reading.machine]),
            colour: technique
                .and_then(|axis| space.colour(reading.case, axis))
                .unwrap_or(PALETTE[machine % PALETTE.len()]),
            value: reading.value,
            interval: reading.interval,
            segments: if divided { segments(reading, &passes) } else { Vec::new() },
        }
    };
    // One case's bars from all machines lie together.
    let cases = grouped(readings, |reading| Vec::from_iter(axes.iter().map(|axis| space.text(reading.case, axis))));
    (!readings.is_empty()).then(|| cases.into_values().flatten().map(bar).collect())
}

/// The medians of the passes need not add up to the median of the frame, so each gets its share of it.
fn segments(reading: &Reading, passes: &[&str]) -> Vec<Segment> {
    let timed = || reading.case.passes.iter().filter(|(_, ms)| **ms > 0.0 && ms.is_finite());
    let total: f64 = timed().map(|(_, ms)| ms).sum();
    let segment = |(pass, ms): (&String, &f64)| {
        let later = passes.iter().rev().position(|known| known == pass).unwrap_or(0);
        let tint = PALEST_TINT * later as f64 / (passes.len().max(3) - 1) as f64;
        Segment { pass: plain(pass), value: reading.value * (ms / total), tint }
    };
    timed().map(segment).collect()
}
