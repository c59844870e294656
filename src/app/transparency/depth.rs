//! Depth complexity: the frame's counts, and a histogram that is also the heat map's legend.

use egui::{Align2, FontId, Rect, Sense, Ui, pos2, vec2};

use super::live::Live;
use crate::app::{theme, widgets};
use crate::oit::{DepthCounts, MARK_COLOUR, heat_colour};
use crate::report;

const MOST_BARS: usize = 64;

pub fn show(ui: &mut Ui, live: &Live) {
    widgets::note(ui, "DEPTH COMPLEXITY", theme::QUIET);
    let (Some(counts), Some(shown)) = (&live.counts, &live.last) else { return };
    let parts = if shown.figures.report.parts > 1 {
        format!(" The frame is drawn in {} parts to fit.", shown.figures.report.parts)
    } else {
        String::new()
    };
    let figures = [
        (
            report::count(counts.fragments() as f64),
            "fragments",
            "Transparent fragments that no opaque surface hides.".into(),
        ),
        (counts.deepest().to_string(), "deepest", "The most fragments in one pixel.".into()),
        (
            report::bytes(shown.figures.gpu_bytes as f64),
            "memory",
            format!("Video memory for the frame, without the scene itself.{parts}"),
        ),
    ];
    ui.columns(figures.len(), |columns| {
        for (ui, (figure, name, tooltip)) in columns.iter_mut().zip(figures) {
            ui.spacing_mut().item_spacing.y = 0.0;
            let tooltip: String = tooltip;
            ui.add(egui::Label::new(egui::RichText::new(figure).size(14.0).strong()).extend()).on_hover_text(&tooltip);
            widgets::note(ui, name, theme::QUIET).on_hover_text(tooltip);
        }
    });
    histogram(ui, counts, shown.settings.array_length());
}

fn histogram(ui: &mut Ui, counts: &DepthCounts, limit: Option<u32>) {
    let (whole, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let (bars, rest) = whole.split_top_bottom_at_y(whole.bottom() - 24.0);
    let (ramp, labels) = rest.split_top_bottom_at_y(rest.top() + 9.0);
    let (painter, deepest) = (ui.painter_at(whole), counts.deepest().max(1) as f32);
    painter.rect_filled(bars, 0.0, theme::WELL);

    let width = counts.pixels_by_depth.len().div_ceil(MOST_BARS);
    let bins: Vec<u64> = counts.pixels_by_depth.chunks(width).map(|bin| bin.iter().sum()).collect();
    let tallest = (bins.iter().copied().max().unwrap_or(0) as f32).ln_1p();
    let step = whole.width() / bins.len() as f32;
    for (index, &pixels) in bins.iter().enumerate() {
        let (left, first) = (whole.left() + step * index as f32, index * width);
        let colour = theme::colour(heat_colour(first as f32 / deepest));
        let top = bars.bottom() - (bars.height() - 3.0) * (pixels as f32).ln_1p() / tallest;
        let bar = Rect::from_min_max(pos2(left, top), pos2(left + step - 1.0, bars.bottom()));
        painter.rect_filled(bar, 0.0, colour.lerp_to_gamma(theme::QUIET, 0.3));
        painter.rect_filled(Rect::from_min_size(pos2(left, ramp.top() + 2.0), vec2(step + 0.5, 7.0)), 0.0, colour);
        if response.hover_pos().is_some_and(|pointer| (left..left + step).contains(&pointer.x)) {
            let layers = if width == 1 { first.to_string() } else { format!("{first} to {}", first + width - 1) };
            response.clone().on_hover_text_at_pointer(format!("{pixels} pixels have {layers} layers"));
        }
    }
    if let Some(limit) = limit.filter(|&limit| limit < counts.deepest()) {
        let x = whole.left() + step * (limit + 1) as f32 / width as f32;
        painter.vline(x, bars.y_range(), (1.5, theme::colour(MARK_COLOUR)));
    }
    let label = |at, anchor, text: String| painter.text(at, anchor, text, FontId::proportional(11.0), theme::QUIET);
    label(labels.left_bottom(), Align2::LEFT_BOTTOM, "0".into());
    label(labels.center_bottom(), Align2::CENTER_BOTTOM, "pixels (log) by layers".into());
    label(labels.right_bottom(), Align2::RIGHT_BOTTOM, counts.deepest().to_string());
}
