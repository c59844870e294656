//! Time against error for every technique on this view. The best lie towards the bottom left.

use egui::{Align2, FontId, Pos2, Rect, Sense, Ui, Vec2, pos2, vec2};

use super::comparison::Comparison;
use crate::app::{theme, widgets};
use crate::report::picture::Scale;

/// Gives the place of a technique whose point was clicked.
pub fn show(ui: &mut Ui, comparison: &Comparison, is_live: bool) -> Option<usize> {
    let judged =
        comparison.entries.iter().filter(|entry| entry.fidelity().is_some() || entry.failure.is_some()).count();
    let progress =
        if comparison.is_busy() { format!(", {judged} of {} so far", comparison.entries.len()) } else { String::new() };
    let (kind, about) = match is_live {
        true => ("LIVE", "Medians of a few frames in this process, at default settings. For a verdict, press Measure."),
        false => ("MEASURED", "Each technique at its best setting."),
    };
    widgets::note(ui, &format!("FLIP ERROR BY {kind} TIME{progress}"), theme::QUIET)
        .on_hover_text(format!("{about} The error is that where there is transparency. Click a point to make it B."));
    let (whole, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
    let (well, painter) =
        (Rect::from_min_max(whole.min + vec2(34.0, 0.0), whole.max - vec2(0.0, 15.0)), ui.painter_at(whole));
    painter.rect_filled(well, 0.0, theme::WELL);
    let ranked = comparison.entries.iter().filter(|entry| !entry.is_wrong());
    let points = Vec::from_iter(ranked.filter_map(|entry| {
        Some((entry, entry.ms()?.clamp(1e-4, 1e9), entry.fidelity()?.flip_covered.clamp(0.0, 1.0)))
    }));
    if points.is_empty() {
        return None;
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
    let margins = [whole.with_max_x(well.left() - 2.0), whole.with_min_y(well.bottom())];
    let mut dots: Vec<Rect> =
        points.iter().map(|&(_, ms, flip)| Rect::from_center_size(at(ms, flip), Vec2::splat(7.0))).collect();
    dots.extend(margins);
    for (&(entry, ..), dot) in points.iter().zip(&dots) {
        let (centre, colour) = (dot.center(), theme::colour(entry.settings.method.colour));
        painter.circle_filled(centre, 3.5, colour);
        if comparison.pair.iter().any(|&place| std::ptr::eq(&comparison.entries[place], entry)) {
            painter.circle_stroke(centre, 5.5, (1.0, theme::TEXT));
        }
        // The nearest free place, with a line to it if it is not beside the point.
        let steps = (0..8).flat_map(|rows| [-1.0, 1.0].map(|sign| sign * rows as f32 * 6.0));
        let sides = [(7.0, Align2::LEFT_CENTER), (-7.0, Align2::RIGHT_CENTER), (0.0, Align2::CENTER_CENTER)];
        let around = steps.chain((8..20).map(|rows| rows as f32 * -6.0));
        let around =
            Vec::from_iter(around.flat_map(|down| sides.map(|(right, anchor)| (centre + vec2(right, down), anchor))));
        // Settings take too much room here, unless they are all that tells two points apart.
        let name = entry.settings.method.short_name();
        let is_alone =
            points.iter().filter(|other| other.0.settings.method.name == entry.settings.method.name).count() == 1;
        let label = write(&around, if is_alone { name.into() } else { entry.label.clone() }, colour, &dots);
        if let Some(label) = label.filter(|label| label.distance_to_pos(centre) > 8.0) {
            painter.line_segment([centre, label.clamp(centre)], (0.6, colour.gamma_multiply(0.6)));
        }
    }

    let pointer = response.hover_pos()?;
    let near = points.iter().zip(&dots).map(|(point, dot)| (point.0, dot.center().distance(pointer)));
    let (entry, _) = near.filter(|&(_, distance)| distance < 12.0).min_by(|a, b| a.1.total_cmp(&b.1))?;
    let is_clicked = response.on_hover_text_at_pointer(format!("{}\n{}", entry.details(), entry.figures())).clicked();
    comparison.entries.iter().position(|own| is_clicked && std::ptr::eq(own, entry))
}
