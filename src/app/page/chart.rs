//! A [`Plot`] in the window, painted from the same layout as in a report.

use std::sync::Arc;

use egui::{Align2, FontId, Rect, RichText, Sense, Ui, vec2};
use plotters::style::text_anchor::HPos;

use crate::app::theme;
use crate::report::Plot;
use crate::report::picture::{FAINT, GRID, INK, Shape, Sheet, lay_out};

/// The layout gives the height of a line of text, and egui takes that of its letters.
const LETTERS_A_LINE: f32 = 0.8;

pub fn show(ui: &mut Ui, plot: &Plot) {
    ui.label(RichText::new(&plot.title).strong());
    let (id, width) = (ui.next_auto_id(), f64::from(ui.available_width().floor()));
    let known = ui.data(|data| data.get_temp::<Arc<(Plot, Sheet)>>(id));
    let laid_out = known.filter(|known| known.0 == *plot && known.1.width == width).unwrap_or_else(|| {
        let bare = Plot { title: String::new(), note: None, ..plot.clone() };
        Arc::new((plot.clone(), lay_out(&bare, width)))
    });
    ui.data_mut(|data| data.insert_temp(id, Arc::clone(&laid_out)));

    let (_, sheet) = &*laid_out;
    let (area, response) = ui.allocate_exact_size(vec2(width as f32, sheet.height() as f32), Sense::hover());
    let (painter, at) = (ui.painter_at(area), |&[x, y]: &[f64; 2]| area.min + vec2(x as f32, y as f32));
    painter.rect_filled(area, 4.0, theme::WELL);
    for (shape, srgb) in &sheet.shapes {
        let colour = match *srgb {
            INK => theme::TEXT,
            FAINT => theme::QUIET,
            GRID => theme::GRID,
            own => theme::colour(own),
        };
        match shape {
            Shape::Line(spots, width) => _ = painter.line(spots.iter().map(at).collect(), (*width as f32, colour)),
            Shape::Polygon(spots) => {
                _ = painter.add(egui::Shape::convex_polygon(spots.iter().map(at).collect(), colour, (0.0, colour)))
            }
            Shape::Rectangle(from, to) => _ = painter.rect_filled(Rect::from_two_pos(at(from), at(to)), 0.0, colour),
            Shape::Disc(centre, radius) => _ = painter.circle_filled(at(centre), *radius as f32, colour),
            Shape::Text { text, at: spot, size, align } => {
                let anchor = match align {
                    HPos::Left => Align2::LEFT_CENTER,
                    HPos::Center => Align2::CENTER_CENTER,
                    HPos::Right => Align2::RIGHT_CENTER,
                };
                painter.text(at(spot), anchor, text, FontId::proportional(*size as f32 * LETTERS_A_LINE), colour);
            }
        }
    }
    let is_under = |[from, to]: &[[f64; 2]; 2]| {
        response.hover_pos().is_some_and(|own| Rect::from_two_pos(at(from), at(to)).contains(own))
    };
    let hints =
        Vec::from_iter(sheet.hints.iter().filter(|(corners, _)| is_under(corners)).map(|(_, hint)| hint.as_str()));
    if !hints.is_empty() {
        response.on_hover_text_at_pointer(hints.join("\n"));
    }
}
