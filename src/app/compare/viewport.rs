//! The pictures, with their labels, the wipe and the magnifier.

use egui::{
    Align, Align2, Color32, CursorIcon, FontId, Label, Layout, Pos2, Rect, RichText, Sense, Stroke, StrokeKind,
};
use egui::{Ui, UiBuilder, Vec2, pos2, vec2};
use glam::UVec2;

use super::comparison::Comparison;
use super::entry::Entry;
use super::{Arrangement, Comparing, Rendition};
use crate::app::subject::{STEERING_HINT, Subject};
use crate::app::{theme, widgets};
use crate::oit::flip_colour;

const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
/// A name, and figures on one line or, in a cell that is narrower than they are, on two.
const CAPTION_HEIGHTS: [f32; 2] = [32.0, 45.0];
const FIGURES_WIDTH: f32 = 190.0;
const FLICKER_SECONDS: f64 = 0.6;
const LENS_SIDE: f32 = 105.0;
const LENS_PIXELS: f32 = 15.0;

/// Where one entry is shown.
struct Cell {
    place: usize,
    visible: Rect,
    /// Where the whole of its picture would lie.
    picture: Rect,
    caption: Rect,
    caption_side: Align,
}

/// Stored pictures keep their own shape, and have no camera.
pub fn show(ui: &mut Ui, comparison: &mut Comparison, subject: &mut Subject, (is_live, measuring): (bool, bool)) {
    let response =
        if is_live { subject.steerable_picture(ui) } else { ui.allocate_response(ui.available_size(), Sense::hover()) };
    let (mut area, comparing) = (response.rect, &mut subject.selection.comparing);
    let size = match comparison.entries.iter().find_map(|entry| entry.shot.as_ref()).filter(|_| !is_live) {
        Some(shot) => shot.picture.dimensions().into(),
        None => subject.selection.view.as_ref().map_or(UVec2::ONE, |view| view.size),
    };
    let (shape, is_grid) = (vec2(size.x as f32, size.y as f32), comparing.arrangement == Arrangement::Grid);
    if !is_live && !is_grid {
        area = Rect::from_center_size(area.center(), shape * (area.size() / shape).min_elem());
    }
    let cells = cells(ui, (area, shape), comparison, comparing);
    ui.painter().rect_filled(response.rect, 0.0, theme::WELL);
    for cell in &cells {
        paint_picture(ui, cell, comparison, comparing.rendition, size);
    }
    if comparing.arrangement == Arrangement::Wipe {
        wipe_handle(ui, area, &mut comparing.wipe);
    }
    for cell in &cells {
        caption(ui, cell, comparison, is_grid);
    }

    let pixel_at = |at: Pos2| {
        let picture = cells.iter().find(|cell| cell.visible.contains(at))?.picture;
        let share = (at - picture.min) / picture.size();
        Some((glam::vec2(share.x, share.y) * size.as_vec2()).as_uvec2().min(size - 1))
    };
    if let Some(pixel) = response.interact_pointer_pos().filter(|_| response.clicked()).and_then(pixel_at) {
        comparison.inspect(pixel);
    }
    let pointed = response.hover_pos().and_then(pixel_at);
    let inspected = comparison.inspected.as_ref().map(|(pixel, _)| *pixel);
    if let Some(pixel) = pointed.or(inspected).filter(|_| comparing.magnifier) {
        magnifier(ui, area, comparison, comparing.rendition, pixel);
    }
    if !is_grid {
        let (hint, font) = (format!("{STEERING_HINT}  ·  click to inspect"), FontId::proportional(11.5));
        let hint = if is_live { hint } else { String::new() };
        ui.painter().text(area.left_bottom() + vec2(10.0, -7.0), Align2::LEFT_BOTTOM, hint, font, theme::QUIET);
        if comparing.rendition == Rendition::Flip {
            let corner = area.left_bottom() + vec2(22.0, -62.0);
            widgets::colour_scale(ui, corner, flip_colour, "FLIP error", "1");
        }
    }

    let messages =
        Rect::from_min_size(area.min + vec2(10.0, 64.0), area.size().min(vec2(640.0, f32::MAX)) - vec2(20.0, 74.0));
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(messages));
    subject.show_status(ui, measuring, comparison.activity());
    if let Some(fault) = subject.technique_fault(true).or(comparison.users_fault()) {
        widgets::file_fault(ui, fault, None);
    }
    if let Some(Err(reason)) = &comparison.exact {
        widgets::banner(ui, theme::WARNING, |ui| {
            widgets::note(ui, &format!("No errors can be given: {reason}"), theme::WARNING)
        });
    }
    widgets::dismissable(ui, theme::QUIET, &mut subject.notice);
}

fn cells(ui: &Ui, (area, shape): (Rect, Vec2), comparison: &Comparison, comparing: &Comparing) -> Vec<Cell> {
    // Smaller cells show the middle of the picture at their own height, and lose its sides.
    let filling = |visible: Rect| Rect::from_center_size(visible.center(), shape * (visible.size() / shape).max_elem());
    let (left, right) = area.split_left_right_at_fraction(0.5);
    let side = |which: usize, visible, picture| Cell {
        place: comparison.pair[which],
        visible,
        picture,
        caption: [left, right][which].shrink(10.0),
        caption_side: [Align::Min, Align::Max][which],
    };
    match comparing.arrangement {
        Arrangement::Wipe => {
            let (left, right) = area.split_left_right_at_fraction(comparing.wipe);
            vec![side(0, left, area), side(1, right, area)]
        }
        Arrangement::Pair => [left, right]
            .into_iter()
            .enumerate()
            .map(|(which, half)| side(which, half.shrink2(vec2(1.0, 0.0)), filling(half)))
            .collect(),
        Arrangement::Flicker => {
            let turns = ui.input(|input| input.time) / FLICKER_SECONDS;
            ui.request_repaint_after_secs(((1.0 - turns.fract()) * FLICKER_SECONDS) as f32);
            vec![side(turns as usize % 2, area, area)]
        }
        Arrangement::Grid => {
            // The magnifier takes the corner that is left over.
            let count = comparison.entries.len() + 1;
            let size_with = |columns: usize| area.size() / vec2(columns as f32, count.div_ceil(columns) as f32);
            let caption_with = |columns| CAPTION_HEIGHTS[usize::from(size_with(columns).x < FIGURES_WIDTH)];
            let room = |&columns: &usize| {
                (size_with(columns).x / 1.5).min(size_with(columns).y - caption_with(columns)) as i32
            };
            let columns = (1..=count).max_by_key(room).unwrap_or(1);
            let cell = |place: usize| {
                let corner = area.min + size_with(columns) * vec2((place % columns) as f32, (place / columns) as f32);
                let whole = Rect::from_min_size(corner, size_with(columns)).shrink(1.5);
                let (visible, caption) =
                    whole.split_top_bottom_at_y((whole.bottom() - caption_with(columns)).max(whole.top()));
                // Why it has no picture takes the picture's place.
                let caption = if comparison.entries[place].shot.is_none() { whole } else { caption };
                Cell {
                    place,
                    visible,
                    picture: filling(visible),
                    caption: caption.shrink2(vec2(3.0, 1.0)),
                    caption_side: Align::Min,
                }
            };
            (0..comparison.entries.len()).map(cell).collect()
        }
    }
}

fn paint_picture(ui: &Ui, cell: &Cell, comparison: &Comparison, rendition: Rendition, size: UVec2) {
    let (painter, Some(shot)) = (ui.painter_at(cell.visible), &comparison.entries[cell.place].shot) else { return };
    // A or B is out of date only until its next frame, so dimming it would flicker.
    let is_current = shot.is_current || comparison.pair.contains(&cell.place);
    let is_final = is_current && (rendition == Rendition::Picture || shot.errors.is_some());
    let tint = if is_final { Color32::WHITE } else { Color32::from_gray(110) };
    painter.image(shot.texture(ui.ctx(), rendition), cell.picture, WHOLE, tint);
    if let Some((pixel, _)) = comparison.inspected {
        let share = (pixel.as_vec2() + 0.5) / size.as_vec2();
        let centre = cell.picture.lerp_inside(vec2(share.x, share.y));
        let radius = (cell.visible.height() / 40.0).clamp(2.5, 5.0);
        painter.circle_stroke(centre, radius, (2.5, Color32::BLACK));
        painter.circle_stroke(centre, radius, (1.0, Color32::WHITE));
    }
}

fn wipe_handle(ui: &Ui, area: Rect, share: &mut f32) {
    let centre = area.lerp_inside(vec2(*share, 0.75));
    let strip = Rect::from_x_y_ranges(centre.x - 9.0..=centre.x + 9.0, area.y_range());
    let response =
        ui.interact(strip, egui::Id::unique("wipe"), Sense::drag()).on_hover_cursor(CursorIcon::ResizeHorizontal);
    if let Some(pointer) = response.interact_pointer_pos() {
        *share = ((pointer.x - area.left()) / area.width()).clamp(0.01, 0.99);
    }
    let painter = ui.painter_at(area);
    painter.vline(centre.x, area.y_range(), (1.5, Color32::WHITE));
    painter.circle(centre, 11.0, theme::PANEL, (1.5, Color32::WHITE));
    for side in [-1.0, 1.0] {
        let corners = [vec2(2.5, -4.0), vec2(6.5, 0.0), vec2(2.5, 4.0)].map(|corner| centre + corner * side);
        painter.line(corners.into(), Stroke::new(1.5, Color32::WHITE));
    }
}

fn caption(ui: &mut Ui, cell: &Cell, comparison: &Comparison, is_small: bool) {
    let entry = &comparison.entries[cell.place];
    let letters = ["A", "B"].into_iter().zip(comparison.pair).filter(|&(_, place)| place == cell.place);
    let name = letters.fold(entry.label.clone(), |name, (letter, _)| format!("{name}  ({letter})"));
    let lines = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.style_mut().interaction.selectable_labels = false;
        let colour = theme::colour(entry.settings.method.colour);
        let name = RichText::new(name).color(colour).size(if is_small { 12.5 } else { 15.0 });
        let figures = match entry.caution() {
            // A cap is a technique like any other, and the tooltip tells of it.
            Some(_) if is_small && entry.shot.is_some() && !entry.is_wrong() => {
                RichText::new(entry.figures()).color(theme::WARNING)
            }
            Some(caution) if entry.shot.is_none() || is_small => RichText::new(caution).color(theme::WARNING),
            Some(caution) => RichText::new(format!("{}\n{caution}", entry.figures())).color(theme::WARNING),
            None if cell.caption.width() < FIGURES_WIDTH - 9.0 => {
                RichText::new(entry.figures().replace(" · FLIP", "\nFLIP"))
            }
            None => RichText::new(entry.figures()),
        };
        let figures = Label::new(if is_small { figures.size(11.0) } else { figures }).wrap();
        (ui.add(Label::new(name).truncate()) | ui.add(figures.show_tooltip_when_elided(false)))
            .on_hover_text(entry.details());
    };
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(cell.caption).layout(Layout::top_down(cell.caption_side)));
    if is_small {
        ui.set_clip_rect(cell.caption.expand(1.0));
    }
    if is_small { lines(ui) } else { widgets::banner(ui, theme::QUIET, lines) }
}

fn magnifier(ui: &Ui, area: Rect, comparison: &Comparison, rendition: Rendition, pixel: UVec2) {
    let side = LENS_SIDE.min(area.width() / 10.0 - 8.0);
    for (which, letter) in ["A", "B"].into_iter().enumerate() {
        let Entry { shot: Some(shot), settings, .. } = &comparison.entries[comparison.pair[which]] else { continue };
        let corner = area.right_bottom() - vec2((side + 6.0) * (2 - which) as f32, side + 6.0);
        let (lens, painter) = (Rect::from_min_size(corner, Vec2::splat(side)), ui.painter_at(area));
        let size = vec2(shot.picture.width() as f32, shot.picture.height() as f32);
        let centre = (vec2(pixel.x as f32, pixel.y as f32) + Vec2::splat(0.5)) / size;
        let source = Rect::from_center_size(centre.to_pos2(), Vec2::splat(LENS_PIXELS) / size);
        painter.image(shot.texture(ui.ctx(), rendition), lens, source, Color32::WHITE);
        painter.rect_stroke(lens, 0.0, (1.5, theme::colour(settings.method.colour)), StrokeKind::Outside);
        let middle = Rect::from_center_size(lens.center(), Vec2::splat(side / LENS_PIXELS));
        painter.rect_stroke(middle, 0.0, (1.0, Color32::WHITE), StrokeKind::Outside);
        let tag = Rect::from_min_size(corner, Vec2::splat(15.0));
        painter.rect_filled(tag, 0.0, theme::WELL);
        painter.text(tag.center(), Align2::CENTER_CENTER, letter, FontId::proportional(11.5), theme::TEXT);
    }
}
