//! The layout of a line chart, with its legend below.

use plotters::style::text_anchor::HPos;

use super::scale::Scale;
use super::sheet::{FAINT, GRID, LEFT, LINE_HEIGHT, Shape, Sheet, Spot, TEXT_SIZE, fitted, text_width};
use crate::report::words::quantity;
use crate::report::{Dash, Dimension, Marker, Plot, Series};

const HEIGHT: f64 = 270.0;
const LINE_WIDTH: f64 = 2.0;

pub fn draw(sheet: &mut Sheet, plot: &Plot, all: &[Series]) {
    let points = || all.iter().flat_map(|series| &series.points);
    let heights = points().flat_map(|point| point.interval.into_iter().flatten().chain([point.y]));
    let y_scale = Scale::rounded(heights, plot.y.log);
    let x_scale = match plot.x.categories.as_slice() {
        [] => Scale::at_values(points().map(|point| point.x), plot.x.log),
        names => Scale::of_categories(names),
    };

    sheet.paragraph(&caption(&plot.y), TEXT_SIZE, FAINT);
    let left = LEFT + 8.0 + y_scale.ticks.iter().map(|(_, label)| text_width(label, TEXT_SIZE)).fold(0.0, f64::max);
    let (across, up) = ([left + 16.0, sheet.right() - 24.0], [sheet.y + 14.0 + HEIGHT, sheet.y + 14.0]);
    for (tick, label) in &y_scale.ticks {
        let y = y_scale.place(*tick, up);
        sheet.rule([left, y], [sheet.right(), y], GRID);
        sheet.text(label, [left - 8.0, y], HPos::Right, FAINT);
    }
    x_axis(sheet, &plot.x, &x_scale, across, up);
    sheet.rule([left, up[0]], [sheet.right(), up[0]], FAINT);

    for series in all {
        let spot = |x: f64, y: f64| [x_scale.place(x, across), y_scale.place(y, up)];
        line(sheet, series, series.points.iter().map(|point| spot(point.x, point.y)).collect());
        for point in &series.points {
            if let Some(ends) = point.interval.map(|ends| ends.map(|end| spot(point.x, end))) {
                sheet.rule(ends[0], ends[1], series.colour);
                for [x, y] in ends {
                    sheet.rule([x - 5.0, y], [x + 5.0, y], series.colour);
                }
            }
            let [x, y] = spot(point.x, point.y);
            sheet.add(marker(series.marker, [x, y]), series.colour);
            let place =
                plot.x.categories.get(point.x as usize).cloned().unwrap_or_else(|| quantity(point.x, &plot.x.unit));
            let hint = format!("{}\n{place}: {}", series.label, quantity(point.y, &plot.y.unit));
            sheet.hints.push(([[x - 8.0, y - 8.0], [x + 8.0, y + 8.0]], hint.trim().into()));
        }
    }
    if all.iter().any(|series| !series.label.is_empty()) {
        let labels: Vec<&str> = all.iter().map(|series| series.label.as_str()).collect();
        sheet.legend(&labels, 46.0, |sheet, place, [x, y]| {
            line(sheet, &all[place], vec![[x, y], [x + 38.0, y]]);
            sheet.add(marker(all[place].marker, [x + 19.0, y]), all[place].colour);
        });
    }
}

pub fn caption(dimension: &Dimension) -> String {
    if dimension.log { format!("{}, logarithmic", dimension.label) } else { dimension.label.clone() }
}

/// A label that would touch the one before it is left out.
pub fn x_axis(sheet: &mut Sheet, dimension: &Dimension, scale: &Scale, across: [f64; 2], [bottom, top]: [f64; 2]) {
    let room = ((across[1] - across[0]) / scale.ticks.len() as f64 - 8.0).max(70.0);
    let (mut free_from, mut most_lines) = (0.0, 1);
    for (tick, label) in &scale.ticks {
        let x = scale.place(*tick, across);
        let lines = fitted(label, TEXT_SIZE, room, 3);
        let reach = lines.iter().map(|line| text_width(line, TEXT_SIZE)).fold(0.0, f64::max) / 2.0;
        if x - reach >= free_from {
            sheet.rule([x, top], [x, bottom + 4.0], GRID);
            for (place, line) in lines.iter().enumerate() {
                sheet.text(line, [x, bottom + 14.0 + place as f64 * LINE_HEIGHT], HPos::Center, FAINT);
            }
            (free_from, most_lines) = (x + reach + 6.0, most_lines.max(lines.len()));
        }
    }
    sheet.y = bottom + 16.0 + most_lines as f64 * LINE_HEIGHT;
    for line in fitted(&caption(dimension), TEXT_SIZE, across[1] - across[0], 1) {
        sheet.text(&line, [across[0].midpoint(across[1]), sheet.y], HPos::Center, FAINT);
    }
    sheet.y += LINE_HEIGHT;
}

fn line(sheet: &mut Sheet, series: &Series, spots: Vec<Spot>) {
    let (drawn, period) = match series.dash {
        Dash::Solid => (f64::INFINITY, f64::INFINITY),
        Dash::Dashed => (7.0, 11.0),
        Dash::Dotted => (2.0, 5.5),
    };
    for pair in spots.windows(2) {
        let ([x, y], [next_x, next_y]) = (pair[0], pair[1]);
        let length = (next_x - x).hypot(next_y - y);
        let along = |way: f64| [x + (next_x - x) * way / length, y + (next_y - y) * way / length];
        let mut start = 0.0;
        while start < length - 1.0 {
            sheet.add(Shape::Line(vec![along(start), along(length.min(start + drawn))], LINE_WIDTH), series.colour);
            start += period;
        }
    }
}

fn marker(marker: Marker, [x, y]: Spot) -> Shape {
    let corners: &[Spot] = match marker {
        Marker::Circle => return Shape::Disc([x, y], 3.5),
        Marker::Square => return Shape::Rectangle([x - 3.25, y - 3.25], [x + 3.25, y + 3.25]),
        Marker::Up => &[[0.0, -5.0], [4.5, 3.5], [-4.5, 3.5]],
        Marker::Down => &[[0.0, 5.0], [4.5, -3.5], [-4.5, -3.5]],
        Marker::Diamond => &[[0.0, -5.0], [5.0, 0.0], [0.0, 5.0], [-5.0, 0.0]],
    };
    Shape::Polygon(corners.iter().map(|[right, down]| [x + right, y + down]).collect())
}
