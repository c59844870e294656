//! Each pass's time, as figures and as a rolling plot.

use egui::{Align, Align2, Color32, Layout, RichText, Ui, vec2};
use egui_plot::{Line, LineStyle, Plot, PlotPoint, Text, VLine};

use super::live::Live;
use super::timeline::{KEPT_FRAMES, Mark, Sample, Timeline};
use crate::app::{theme, widgets};
use crate::measure::milliseconds;
use crate::report::picture::Scale;

const FIGURES_WIDTH: f32 = 150.0;
/// A plot of fewer frames than this is not stretched any further.
const FEWEST_FRAMES_SHOWN: usize = 20;

fn pass_colour(name: &str) -> Color32 {
    theme::colour(match name {
        "opaque" => [0x78, 0x80, 0x90],
        "gather" | "sort" | "bin" => [0x88, 0xb8, 0xc0],
        "capture" | "peel" | "setup" => [0xe0, 0x88, 0x98],
        "blend" => [0xc8, 0xb8, 0x78],
        _ => [0xe8, 0xec, 0xf4],
    })
}

/// The times before and after a change are set side by side only if the picture `is_sound`.
pub fn show(ui: &mut Ui, live: &Live, is_sound: bool) {
    ui.set_min_size(ui.available_size());
    ui.horizontal(|ui| {
        let primer = if live.last.as_ref().is_some_and(|shown| shown.primer_length.is_some()) { "primer on" } else { "primer off" };
        let samples = live.last.as_ref().map(|shown| shown.view.conditions.samples()).filter(|&samples| samples > 1);
        let samples = samples.map_or(String::new(), |samples| format!(", {samples} samples a pixel"));
        widgets::note(ui, &format!("LIVE TIMES, {primer}{samples}"), theme::QUIET).on_hover_text(
            "Medians of recent frames in the process that draws, which shares the GPU with the desktop and keeps whatever earlier \
             shaders did to the driver. For figures to quote, use the Experiments tab.",
        );
        if let Some(Mark { label, before_ms: Some(before), after_ms: Some(after), .. }) = live.timeline.marks.back().filter(|_| is_sound) {
            let (ratio, before, after) = (after / before, milliseconds(*before), milliseconds(*after));
            let text = RichText::new(format!("{label}: {before} before, {after} after ({ratio:.2}x)")).small();
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(egui::Label::new(text).truncate()));
        }
    });
    let Some(latest) = live.timeline.samples.back() else { return };
    ui.horizontal_top(|ui| {
        let size = vec2(FIGURES_WIDTH, ui.available_height());
        ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), |ui| figures(ui, &live.timeline, latest));
        plot(ui, &live.timeline, latest);
    });
}

fn figures(ui: &mut Ui, timeline: &Timeline, latest: &Sample) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let figure = |ui: &mut Ui, name: &str, colour, of: &dyn Fn(&Sample) -> f64| {
        let ms = timeline.steady_median(of).unwrap_or_else(|| of(latest));
        ui.horizontal(|ui| {
            widgets::swatch(ui, colour);
            ui.label(name);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.monospace(milliseconds(ms)));
        });
    };
    for name in latest.passes.keys() {
        figure(ui, name, pass_colour(name), &|sample| sample.passes.get(name).copied().unwrap_or(0.0));
    }
    ui.separator();
    figure(ui, "frame", theme::colour(latest.colour), &Sample::total);
}

fn plot(ui: &mut Ui, timeline: &Timeline, latest: &Sample) {
    let mut totals: Vec<f64> = timeline.samples.iter().map(Sample::total).collect();
    totals.sort_by(f64::total_cmp);
    // A few slow frames must not flatten the rest.
    let top = totals[(totals.len() - 1) * 98 / 100].max(1e-3) * 1.3;
    let first = timeline.next_frame.saturating_sub(KEPT_FRAMES);
    let last = (timeline.next_frame - 1).max(FEWEST_FRAMES_SHOWN);
    let samples: Vec<&Sample> = timeline.samples.iter().collect();

    let plot = Plot::new("pass times").show_axes([false, true]).show_grid([false, true]).y_axis_min_width(44.0);
    let plot =
        plot.y_axis_formatter(|mark, _| format!("{} ms", (mark.value * 1e6).round() / 1e6)).grid_spacing(14.0..=200.0);
    // The usual steps are powers of ten, which may all be too near or too far apart to get a label.
    let ticks = Scale::rounded([top].into_iter(), false).ticks;
    let mark = move |(value, _): &(f64, String)| egui_plot::GridMark { value: *value, step_size: top / 3.0 };
    let plot = plot.y_grid_spacer(move |_| ticks.iter().filter(|tick| tick.0 <= top).map(mark).collect());
    plot.sense(egui::Sense::hover()).allow_zoom(false).allow_scroll(false).show_x(false).show_y(false).show(
        ui,
        |plot| {
            plot.set_plot_bounds_x(first as f64..=last as f64);
            plot.set_plot_bounds_y(0.0..=top);
            for run in samples.chunk_by(|a, b| a.colour == b.colour) {
                let points = |of: &dyn Fn(&Sample) -> f64| {
                    run.iter().map(|sample| [sample.frame as f64, of(sample)]).collect::<Vec<_>>()
                };
                for name in run[0].passes.keys() {
                    let pass = points(&|sample| sample.passes.get(name).copied().unwrap_or(0.0));
                    plot.line(Line::new(name, pass).color(pass_colour(name)).width(1.0));
                }
                let colour = theme::colour(run[0].colour);
                plot.line(
                    Line::new("frame", points(&Sample::total)).color(colour).width(2.0).fill(0.0).fill_alpha(0.08),
                );
            }
            for mark in timeline.marks.iter().filter(|mark| mark.frame >= first) {
                let at = mark.frame.min(latest.frame) as f64;
                plot.vline(VLine::new(&mark.label, at).color(theme::WARNING).style(LineStyle::dashed_dense()));
                let label = RichText::new(format!(" {} ", mark.label)).small().color(theme::WARNING);
                let anchor = if at > (first + last) as f64 / 2.0 { Align2::RIGHT_TOP } else { Align2::LEFT_TOP };
                plot.text(Text::new(&mark.label, PlotPoint::new(at, top * 0.98), label).anchor(anchor));
            }
        },
    );
}
