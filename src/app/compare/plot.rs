//! Time against error for every technique on this view. The best lie towards the bottom left.

use egui::{Align2, FontId, Pos2, Rect, Sense, Ui, Vec2, pos2, remap, vec2};

use super::comparison::Comparison;
use super::entry::Entry;
use crate::app::{theme, widgets};
use crate::oit::Settings;

const GRID: egui::Color32 = egui::Color32::from_rgb(0x2c, 0x30, 0x3a);

/// A click on a point makes its technique B.
pub fn show(ui: &mut Ui, comparison: &Comparison, against: &mut Settings) {
    let judged =
        comparison.entries.iter().filter(|entry| entry.fidelity().is_some() || entry.failure.is_some()).count();
    let progress =
        if comparison.is_busy() { format!(", {judged} of {} so far", comparison.entries.len()) } else { String::new() };
    widgets::note(ui, &format!("FLIP ERROR BY LIVE TIME{progress}"), theme::QUIET).on_hover_text(
        "Medians of a few frames in this process, not checked against the CPU. Truncated pictures are left out. For \
         figures to quote, save the set-up and run `vitro compare`. Click a point to make it B.",
    );
    let (whole, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
    let (well, painter) =
        (Rect::from_min_max(whole.min + vec2(34.0, 0.0), whole.max - vec2(0.0, 15.0)), ui.painter_at(whole));
    painter.rect_filled(well, 0.0, theme::WELL);
    let ranked = comparison.entries.iter().filter(|entry| entry.caution().is_none());
    let points: Vec<(&Entry, f32, f32)> =
        ranked.filter_map(|entry| Some((entry, entry.ms()?.max(1e-4) as f32, entry.fidelity()?.flip as f32))).collect();
    let Some(fastest) = points.iter().map(|point| point.1).reduce(f32::min) else { return };
    let slowest = points.iter().map(|point| point.1).fold(fastest, f32::max);
    let (times, worst) =
        ((fastest / 1.4).ln()..=(slowest * 1.6).ln(), points.iter().map(|point| point.2).fold(0.002, f32::max));
    // The square root keeps small errors apart, and still has a place for none.
    let at = |ms: f32, flip: f32| {
        pos2(
            remap(ms.ln(), times.clone(), well.x_range()),
            remap((flip / worst).sqrt(), -0.16..=1.12, well.bottom()..=well.top()),
        )
    };

    let font = FontId::proportional(10.5);
    let mut taken: Vec<Rect> = Vec::new();
    let mut write = |places: &[(Pos2, Align2)], text: String, colour, others: &[Rect]| {
        let galley = painter.layout_no_wrap(text, font.clone(), colour);
        let mut rects = places.iter().map(|(at, anchor)| anchor.anchor_size(*at, galley.size()));
        let is_free = |rect: &Rect| {
            whole.contains_rect(*rect)
                && !taken.iter().chain(others).any(|other| other.intersects(rect.expand2(vec2(2.0, -1.0))))
        };
        let rect = rects.find(is_free)?;
        painter.galley(rect.min, galley, colour);
        taken.push(rect);
        Some(rect)
    };
    let round_numbers =
        [1.0, 5.0, 2.0].into_iter().flat_map(|digit| (-3..6).map(move |power| (digit * 10f64.powi(power)) as f32));
    for value in std::iter::once(0.0).chain(round_numbers) {
        let Pos2 { x, y } = at(value.max(1e-9), value);
        if well.x_range().contains(x)
            && write(&[(pos2(x, well.bottom() + 2.0), Align2::CENTER_TOP)], format!(" {value} ms "), theme::QUIET, &[])
                .is_some()
        {
            painter.vline(x, well.y_range(), (1.0, GRID));
        }
        if well.y_range().contains(y)
            && write(&[(pos2(well.left() - 3.0, y), Align2::RIGHT_CENTER)], value.to_string(), theme::QUIET, &[])
                .is_some()
        {
            painter.hline(well.x_range(), y, (1.0, GRID));
        }
    }
    let dots: Vec<Rect> =
        points.iter().map(|&(_, ms, flip)| Rect::from_center_size(at(ms, flip), Vec2::splat(7.0))).collect();
    for (&(entry, ..), dot) in points.iter().zip(&dots) {
        let (centre, colour) = (dot.center(), theme::colour(entry.settings.method.colour));
        painter.circle_filled(centre, 3.5, colour);
        if comparison.pair.iter().any(|&place| comparison.entries[place].settings == entry.settings) {
            painter.circle_stroke(centre, 5.5, (1.0, theme::TEXT));
        }
        let around = [
            (vec2(7.0, 0.0), Align2::LEFT_CENTER),
            (vec2(0.0, -5.0), Align2::CENTER_BOTTOM),
            (vec2(0.0, 5.0), Align2::CENTER_TOP),
            (vec2(-7.0, 0.0), Align2::RIGHT_CENTER),
            (vec2(0.0, -16.0), Align2::CENTER_BOTTOM),
            (vec2(0.0, -27.0), Align2::CENTER_BOTTOM),
        ];
        write(&around.map(|(offset, anchor)| (centre + offset, anchor)), entry.settings.label(), colour, &dots);
    }

    let Some(pointer) = response.hover_pos() else { return };
    let near = points.iter().zip(&dots).map(|(point, dot)| (point.0, dot.center().distance(pointer)));
    if let Some((entry, _)) = near.filter(|&(_, distance)| distance < 12.0).min_by(|a, b| a.1.total_cmp(&b.1))
        && response.on_hover_text_at_pointer(format!("{}\n{}", entry.details(), entry.figures())).clicked()
    {
        *against = entry.settings;
    }
}
