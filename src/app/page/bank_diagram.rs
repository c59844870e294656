//! Which bank each thread lands in by the rule of thumb, beside what was measured for that stride.

use egui::{Align2, Color32, FontId, Rect, RichText, Sense, Slider, Ui, pos2, vec2};
use strum::VariantArray;

use crate::app::{theme, widgets};
use crate::experiments::banks::{Access, Element, LANES, Pattern, RULE_BANKS};
use crate::measure::{Ranked, Record, Switch};

const WIDEST_STRIDE: u32 = 128;
const HEIGHT: f32 = 92.0;
const CAPTION_WIDTH: f32 = 58.0;
const BOX_HEIGHT: f32 = 18.0;

pub struct BankDiagram {
    pattern: Pattern,
}

impl Default for BankDiagram {
    fn default() -> Self {
        Self { pattern: Pattern { stride: 2, ..Pattern::DEFAULT } }
    }
}

impl BankDiagram {
    pub fn show(&mut self, ui: &mut Ui, record: Option<&Record>) {
        let heading = egui::CollapsingHeader::new("Threads to banks, if there are 32 banks of 4 bytes");
        heading.default_open(true).show_unindented(ui, |ui| {
            egui::Frame::new().fill(theme::PANEL).corner_radius(5).inner_margin(8).show(ui, |ui| {
                ui.horizontal_wrapped(|ui| self.controls(ui));
                draw(ui, &self.pattern);
                ui.label(
                    RichText::new(caption(&self.pattern, record)).color(colour_of(self.pattern.conflict_degree())),
                );
            });
        });
    }

    fn controls(&mut self, ui: &mut Ui) {
        let Pattern { stride, element, padding, .. } = &mut self.pattern;
        ui.label("Stride");
        ui.spacing_mut().slider_width = 320.0;
        ui.add(Slider::new(stride, 0..=WIDEST_STRIDE).smart_aim(false).suffix(" elements"))
            .on_hover_text("The distance between neighbouring threads' addresses. The arrow keys step it.");
        ui.add_space(12.0);
        ui.scope(|ui| widgets::one_of(ui, element, Element::VARIANTS).on_hover_text("What one access moves."));
        ui.add_space(12.0);
        let mut padded = *padding == Switch::On;
        ui.checkbox(&mut padded, "Padding").on_hover_text("Adds an element to each thread's row; for bytes, a word.");
        *padding = if padded { Switch::On } else { Switch::Off };
    }
}

fn colour_of(degree: u32) -> Color32 {
    match degree {
        0 | 1 => theme::GOOD,
        2..=4 => theme::WARNING,
        _ => theme::ERROR,
    }
}

fn caption(pattern: &Pattern, record: Option<&Record>) -> String {
    let predicted = match pattern.conflict_degree() {
        _ if pattern.pitch() == 0 => "One address for all: the rule predicts a free broadcast.".into(),
        1 => "The rule predicts no conflicts.".into(),
        degree => format!("The rule predicts {degree}-way conflicts, and so {degree}x the time of stride 1."),
    };
    let Some(cases) = record.map(Ranked::<Pattern>::of) else { return predicted };
    let slowdown = |&access: &Access| {
        let wanted = |other: &Pattern| *other == Pattern { access, workgroups: other.workgroups, ..*pattern };
        let (_, case) = cases.iter().find(|(other, _)| wanted(other))?;
        Some(format!("{access}s {:.2}x", case.metric("slowdown")?))
    };
    match Access::VARIANTS.iter().filter_map(slowdown).collect::<Vec<_>>().join(", ") {
        measured if measured.is_empty() => format!("{predicted} This result has no such case."),
        measured => format!("{predicted} Measured: {measured}."),
    }
}

/// Threads along the top, banks along the bottom, and a line for each word that a thread touches.
fn draw(ui: &mut Ui, pattern: &Pattern) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    let (painter, banks) = (ui.painter_at(area), pattern.words_by_bank());
    let cell = |place: u32, count: u32, top: f32| {
        let width = (area.width() - CAPTION_WIDTH) / count as f32;
        let corner = pos2(area.left() + CAPTION_WIDTH + width * place as f32, top);
        Rect::from_min_size(corner, vec2(width, BOX_HEIGHT)).shrink2(vec2(1.5, 0.0))
    };
    let thread_box = |lane| cell(lane, LANES, area.top());
    let bank_box = |bank| cell(bank, RULE_BANKS, area.bottom() - BOX_HEIGHT);
    let bank_colour = |bank: u32| colour_of((banks[bank as usize].len() as u32).div_ceil(pattern.element.cell_words()));
    let labelled = |rect: Rect, number: u32, fill: Color32, ink: Color32| {
        painter.rect_filled(rect, 3.0, fill);
        painter.text(rect.center(), Align2::CENTER_CENTER, number, FontId::monospace(10.5), ink);
    };
    for (name, row) in [("thread", thread_box(0)), ("bank", bank_box(0))] {
        let font = FontId::proportional(12.0);
        painter.text(pos2(area.left(), row.center().y), Align2::LEFT_CENTER, name, font, theme::QUIET);
    }
    for lane in 0..LANES {
        labelled(thread_box(lane), lane, theme::ACCENT, Color32::WHITE);
        for bank in pattern.words_of(lane).map(|word| word % RULE_BANKS) {
            let ends = [thread_box(lane).center_bottom(), bank_box(bank).center_top()];
            painter.line_segment(ends, (1.0, bank_colour(bank).gamma_multiply(0.7)));
        }
    }
    for (bank, words) in (0..).zip(&banks) {
        let (fill, ink) = if words.is_empty() { (theme::WELL, theme::QUIET) } else { (bank_colour(bank), theme::WELL) };
        labelled(bank_box(bank), bank, fill, ink);
        if response.hover_pos().is_some_and(|pointer| bank_box(bank).contains(pointer)) {
            let text = format!("Words that bank {bank} serves, one a turn: {}", words.len());
            response.clone().on_hover_text_at_pointer(text);
        }
    }
}
