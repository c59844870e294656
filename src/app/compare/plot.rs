//! Time against error for every technique on this view. The best lie towards the bottom left.

use egui::{Align2, FontId, Pos2, Rect, Sense, Ui, Vec2, pos2, vec2};

use super::comparison::Comparison;
use crate::app::{theme, widgets};
use crate::oit::Settings;
use crate::report::picture::Scale;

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
    let points =
        Vec::from_iter(ranked.filter_map(|entry| Some((entry, entry.ms()?.max(1e-4), entry.fidelity()?.flip))));
    if points.is_empty() {
        return;
    }
    let times = Scale::rounded(points.iter().map(|point| point.1), true);
    let errors = Scale::rounded(points.iter().map(|point| point.2.max(0.002)), false);
    let inner = well.shrink2(vec2(16.0, 14.0));
    // The square root keeps small errors apart, and still has a place for none.
    let at = |ms: f64, flip: f64| {
        let shares = vec2(times.place(ms, [0.0, 1.0]) as f32, 1.0 - errors.place(flip, [0.0, 1.0]).sqrt() as f32);
        inner.lerp_inside(shares)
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
    for (ms, label) in &times.ticks {
        let x = at(*ms, 0.0).x;
        if write(&[(pos2(x, well.bottom() + 2.0), Align2::CENTER_TOP)], format!(" {label} ms "), theme::QUIET, &[])
            .is_some()
        {
            painter.vline(x, well.y_range(), (1.0, theme::GRID));
        }
    }
    for (flip, label) in &errors.ticks {
        let y = at(1.0, *flip).y;
        if write(&[(pos2(well.left() - 3.0, y), Align2::RIGHT_CENTER)], label.clone(), theme::QUIET, &[]).is_some() {
            painter.hline(well.x_range(), y, (1.0, theme::GRID));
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
        *against = entry.settings.clone();
    }
}
