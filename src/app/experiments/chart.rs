//! A [`Plot`] drawn in the window, with error bars.

use egui::{Align2, FontId, Rect, RichText, Sense, Ui, pos2, vec2};
use egui_plot::{GridInput, GridMark, HoverPosition, Line, LineStyle, MarkerShape, Points};

use crate::app::{theme, widgets};
use crate::report::{Bar, Dash, Dimension, Marker, Marks, Plot, Series};

const LINES_HEIGHT: f32 = 270.0;
const BAR_HEIGHT: f32 = 20.0;

pub fn show(ui: &mut Ui, plot: &Plot) {
    ui.label(RichText::new(&plot.title).strong());
    match &plot.marks {
        Marks::Lines(series) => {
            lines(ui, plot, series);
            legend(ui, series);
        }
        Marks::Bars(all) => bars(ui, &plot.y, all),
    }
}

/// egui_plot has only linear axes, so a logarithmic one gets the logarithms.
fn placed(dimension: &Dimension, value: f64) -> f64 {
    if dimension.log { value.log10() } else { value }
}

fn text_at(dimension: &Dimension, place: f64) -> String {
    if !dimension.categories.is_empty() {
        return dimension.categories.get(place.round() as usize).cloned().unwrap_or_default();
    }
    significant(if dimension.log { 10f64.powf(place) } else { place })
}

fn significant(value: f64) -> String {
    let scale = 10f64.powf((2.0 - value.abs().max(1e-12).log10().floor()).max(0.0));
    ((value * scale).round() / scale).to_string()
}

/// 1, 2 and 5 times each power of ten, or only the powers where that would be crowded.
fn logarithmic_marks(input: GridInput) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    let factors: &[f64] = if high - low > 4.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let powers = low.floor().max(-300.0) as i32..=high.ceil().min(300.0) as i32;
    let places = powers.flat_map(|power| factors.iter().map(move |factor| f64::from(power) + factor.log10()));
    // egui_plot would label a mark beyond the bounds too, on top of whatever lies there.
    let places = places.filter(|place| (low..=high).contains(place));
    places.map(|value| GridMark { value, step_size: (high - low) / 3.0 }).collect()
}

fn lines(ui: &mut Ui, plot: &Plot, all: &[Series]) {
    let Plot { x, y, .. } = plot;
    let mut measured: Vec<f64> = all.iter().flat_map(|series| &series.points).map(|point| placed(x, point.x)).collect();
    measured.sort_by(f64::total_cmp);
    measured.dedup();
    let at_measured = move |input: GridInput| {
        let step_size = (input.bounds.1 - input.bounds.0) / 3.0;
        measured.iter().step_by(measured.len().div_ceil(10)).map(|&value| GridMark { value, step_size }).collect()
    };
    let hover = |position: &HoverPosition| match position {
        HoverPosition::NearDataPoint { plot_name, position, .. } => {
            Some(format!("{plot_name}\n{}: {} {}", text_at(x, position.x), text_at(y, position.y), y.unit))
        }
        HoverPosition::Elsewhere { .. } => None,
    };
    let mut widget = egui_plot::Plot::new(&plot.title)
        .height(LINES_HEIGHT)
        .x_axis_label(&x.label)
        .y_axis_label(&y.label)
        .x_axis_formatter(|mark, _| text_at(x, mark.value))
        .y_axis_formatter(|mark, _| text_at(y, mark.value))
        .x_grid_spacer(at_measured)
        .label_formatter(hover)
        .grid_color(theme::PANEL.lerp_to_gamma(theme::QUIET, 0.2))
        .set_margin_fraction(vec2(0.06, 0.12))
        .allow_scroll(false);
    widget = if y.log { widget.y_grid_spacer(logarithmic_marks) } else { widget.include_y(0.0) };
    widget.show(ui, |canvas| {
        for Series { label, colour, dash, marker, points } in all {
            let (colour, at) = (theme::colour(*colour), |along, up| [placed(x, along), placed(y, up)]);
            let centres: Vec<[f64; 2]> = points.iter().map(|point| at(point.x, point.y)).collect();
            canvas.line(Line::new(label, centres.clone()).color(colour).width(1.8).style(line_style(*dash)));
            canvas.points(Points::new(label, centres).color(colour).radius(3.5).shape(marker_shape(*marker)));
            for (along, interval) in points.iter().filter_map(|point| Some((point.x, point.interval?))) {
                let ends = interval.map(|end| at(along, end)).to_vec();
                canvas.line(Line::new(label, ends).color(colour).width(1.2).allow_hover(false));
            }
        }
    });
}

/// Below the plot, where it hides no data, and with each line's dashes, which egui_plot's own leaves out.
fn legend(ui: &mut Ui, all: &[Series]) {
    ui.with_layout(egui::Layout::left_to_right(egui::Align::Min).with_main_wrap(true), |ui| {
        for Series { label, colour, dash, .. } in all.iter().filter(|series| !series.label.is_empty()) {
            let text = ui.painter().layout_no_wrap(label.clone(), FontId::proportional(11.5), theme::TEXT);
            let (entry, _) = ui.allocate_exact_size(text.size() + vec2(38.0, 0.0), Sense::hover());
            let sample = [entry.left_center(), entry.left_center() + vec2(26.0, 0.0)];
            let length = match dash {
                Dash::Solid => 26.0,
                Dash::Dashed => 7.0,
                Dash::Dotted => 2.0,
            };
            ui.painter().extend(egui::Shape::dashed_line(&sample, (2.0, theme::colour(*colour)), length, 3.0));
            ui.painter().galley(entry.min + vec2(30.0, 0.0), text, theme::TEXT);
        }
    });
}

fn line_style(dash: Dash) -> LineStyle {
    match dash {
        Dash::Solid => LineStyle::Solid,
        Dash::Dashed => LineStyle::dashed_loose(),
        Dash::Dotted => LineStyle::dotted_dense(),
    }
}

fn marker_shape(marker: Marker) -> MarkerShape {
    match marker {
        Marker::Circle => MarkerShape::Circle,
        Marker::Square => MarkerShape::Square,
        Marker::Up => MarkerShape::Up,
        Marker::Diamond => MarkerShape::Diamond,
        Marker::Down => MarkerShape::Down,
    }
}

fn bars(ui: &mut Ui, dimension: &Dimension, all: &[Bar]) {
    let longest = all
        .iter()
        .map(|bar| bar.interval.map_or(bar.value, |[_, high]| high.min(bar.value * 1.5)))
        .fold(f64::MIN_POSITIVE, f64::max);
    let with_unit = |value| format!("{} {}", significant(value), dimension.unit);
    ui.spacing_mut().item_spacing.y = 1.0;
    for bar in all {
        widgets::note(ui, &bar.label, theme::TEXT);
        let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), BAR_HEIGHT), Sense::hover());
        let (painter, track) = (ui.painter_at(row), row.with_max_y(row.max.y - 5.0));
        let x_of = |value: f64| track.left() + (track.width() - 84.0) * (value / longest).clamp(0.0, 1.0) as f32;
        let span = |from, to| Rect::from_x_y_ranges(x_of(from)..=x_of(to), track.y_range());
        painter.rect_filled(span(0.0, bar.value), 0.0, theme::colour(bar.colour));
        let mut start = 0.0;
        for segment in &bar.segments {
            let area = span(start, start + segment.value);
            painter.rect_filled(area, 0.0, theme::colour(segment.colour(bar.colour)));
            let name = painter.layout_no_wrap(segment.pass.clone(), FontId::proportional(11.0), theme::WELL);
            if name.size().x + 6.0 < area.width() {
                painter.galley(area.center() - name.size() / 2.0, name, theme::WELL);
            }
            start += segment.value;
        }
        let [low, high] = bar.interval.unwrap_or([bar.value; 2]).map(x_of);
        if bar.interval.is_some() {
            painter.hline(low..=high, track.center().y, (1.0, theme::TEXT));
            for x in [low, high] {
                painter.vline(x, track.y_range().shrink(3.0), (1.0, theme::TEXT));
            }
        }
        painter.text(
            pos2(high + 6.0, track.center().y),
            Align2::LEFT_CENTER,
            with_unit(bar.value),
            FontId::monospace(11.5),
            theme::TEXT,
        );
        let passes: Vec<String> =
            bar.segments.iter().map(|segment| format!("{}: {}", segment.pass, with_unit(segment.value))).collect();
        if !passes.is_empty() {
            response.on_hover_text_at_pointer(passes.join("\n"));
        }
    }
}
