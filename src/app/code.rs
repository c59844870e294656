//! Source text with colours and line numbers, to read and copy or to edit. egui does the editing.

use std::sync::Arc;

use egui::text::{LayoutJob, LayoutSection};
use egui::{
    Align, Align2, Color32, Galley, Id, Layout, Rect, ScrollArea, TextBuffer, TextEdit, TextStyle, Ui, pos2, vec2,
};
use egui_extras::syntax_highlighting::{CodeTheme, highlight};

use super::theme;
use crate::glsl::scalar_of;
use crate::report::is_lmem_line;

const GUTTER: f32 = 38.0;
/// Colouring more than this at every keystroke would hold the window up.
const MOST_COLOURED_BYTES: usize = 200_000;
const QUALIFIERS: &str = "uniform in out inout layout buffer shared varying attribute flat precision highp mediump lowp \
                          readonly writeonly coherent restrict discard";
const TYPE: Color32 = Color32::from_rgb(0x6c, 0xc7, 0xd8);
const KEYWORD: Color32 = Color32::from_rgb(0xc7, 0x9b, 0xf2);

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Language {
    Glsl,
    /// With GLSL in its long strings.
    Toml,
    Assembly,
}

/// A message about a line, which counts from 1.
pub type Mark = (usize, String);

/// With a title and a button that copies it. It takes all the room that is left.
pub fn view(ui: &mut Ui, title: impl FnOnce(&mut Ui), mut text: &str, language: Language) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.button("Copy").on_hover_text("Puts all of this text on the clipboard.").clicked() {
                ui.copy_text(text.into());
            }
            ui.with_layout(Layout::left_to_right(Align::Center), title);
        });
    });
    let id = ui.scope_id().with(("code", text));
    show(ui, id, &mut text, language, &[], None);
}

/// Gives whether the text has changed. `wanted_line` is scrolled to.
pub fn show(
    ui: &mut Ui,
    id: Id,
    text: &mut dyn TextBuffer,
    language: Language,
    marks: &[Mark],
    wanted_line: Option<usize>,
) -> bool {
    let frame = egui::Frame::new().fill(theme::CODE).corner_radius(4);
    let area = ScrollArea::both().id_salt(id).auto_shrink(false);
    let edit = |ui: &mut Ui| {
        let (below, mut layouter) = (ui.painter().add(egui::Shape::Noop), |ui: &Ui, text: &dyn TextBuffer, _| {
            galley(ui, text.as_str(), language)
        });
        let margin = egui::Margin { left: GUTTER as i8 + 8, ..egui::Margin::same(6) };
        let field = TextEdit::multiline(text).id(id).code_editor().frame(egui::Frame::new().inner_margin(margin));
        let output = field.desired_width(f32::INFINITY).min_size(ui.available_size()).layouter(&mut layouter).show(ui);
        let (clip, font, mut tints) = (ui.clip_rect(), TextStyle::Monospace.resolve(ui.style()), Vec::new());
        for (number, row) in (1..).zip(&output.galley.rows) {
            let row = row.rect().translate(output.galley_pos.to_vec2());
            let whole = Rect::from_x_y_ranges(clip.x_range(), row.y_range());
            if wanted_line == Some(number) {
                ui.scroll_to_rect(whole.expand2(vec2(0.0, 60.0)), None);
            }
            if !clip.intersects(whole) {
                continue;
            }
            let mark = marks.iter().find(|(line, _)| *line == number);
            let colour = if mark.is_some() { theme::ERROR } else { theme::QUIET.gamma_multiply(0.6) };
            ui.painter().text(
                pos2(output.galley_pos.x - 12.0, row.top()),
                Align2::RIGHT_TOP,
                number,
                font.clone(),
                colour,
            );
            if let Some((_, message)) = mark {
                tints.push(egui::Shape::rect_filled(whole, 0.0, theme::ERROR.gamma_multiply(0.16)));
                ui.painter().text(
                    row.right_center() + vec2(24.0, 0.0),
                    Align2::LEFT_CENTER,
                    message,
                    TextStyle::Small.resolve(ui.style()),
                    theme::ERROR,
                );
            }
        }
        ui.painter().set(below, tints);
        output.response.changed()
    };
    frame.show(ui, |ui| area.show(ui, edit).inner).inner
}

fn galley(ui: &Ui, text: &str, language: Language) -> Arc<Galley> {
    let known = ui
        .data(|data| data.get_temp::<Arc<LayoutJob>>(Id::unique(("coloured", language))))
        .filter(|job| job.text == text);
    let job = known.unwrap_or_else(|| Arc::new(coloured(ui, text, language)));
    ui.data_mut(|data| data.insert_temp(Id::unique(("coloured", language)), Arc::clone(&job)));
    ui.fonts_mut(|fonts| fonts.layout_job((*job).clone()))
}

fn coloured(ui: &Ui, text: &str, language: Language) -> LayoutJob {
    let (font, mut job) = (TextStyle::Monospace.resolve(ui.style()), LayoutJob::default());
    let mut append = |piece: &str, colour| job.append(piece, 0.0, egui::TextFormat::simple(font.clone(), colour));
    if language == Language::Assembly || text.len() > MOST_COLOURED_BYTES {
        text.split_inclusive('\n')
            .for_each(|line| append(line, if is_lmem_line(line) { theme::WARNING } else { theme::TEXT }));
    } else {
        let quotes = if text.contains("'''") { "'''" } else { "\"\"\"" };
        let pieces = if language == Language::Toml { text.split_inclusive(quotes).collect() } else { vec![text] };
        for (place, piece) in pieces.into_iter().enumerate() {
            let is_glsl = language == Language::Glsl || place % 2 == 1;
            let own = highlight(
                ui.ctx(),
                ui.style(),
                &CodeTheme::dark(font.size),
                piece,
                if is_glsl { "cpp" } else { "toml" },
            );
            for LayoutSection { byte_range, format, .. } in &own.sections {
                let word = &piece[byte_range.start.0..byte_range.end.0];
                append(word, colour_of(word, is_glsl).unwrap_or(format.color));
            }
        }
    }
    append("", theme::TEXT);
    job
}

/// Where GLSL differs from C++, and comments, which that theme makes too faint.
fn colour_of(word: &str, is_glsl: bool) -> Option<Color32> {
    let is_opaque = (word.contains("sampler") || word.contains("image"))
        && ["1D", "2D", "3D", "Cube", "Buffer"].iter().any(|own| word.contains(own));
    match word {
        _ if word.starts_with("//") || word.starts_with("/*") || !is_glsl && word.starts_with('#') => {
            Some(theme::QUIET)
        }
        _ if word.starts_with(|first: char| first.is_ascii_digit()) => Some(theme::GOOD),
        _ if !is_glsl => None,
        _ if scalar_of(word).is_some() || word == "void" || is_opaque => Some(TYPE),
        _ if word.starts_with("gl_") => Some(theme::WARNING),
        _ => QUALIFIERS.split(' ').any(|own| own == word).then_some(KEYWORD),
    }
}
