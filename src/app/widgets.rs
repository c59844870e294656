//! Small pieces that the tabs share.

use egui::{Align2, Color32, FontId, Pos2, Rect, Response, RichText, Sense, Ui, vec2};

use super::theme;

pub fn side_panel(ui: &mut Ui, name: &'static str, content: impl FnOnce(&mut Ui)) {
    let panel = egui::Panel::left(name).frame(theme::panel()).resizable(false).exact_size(theme::SIDE_PANEL_WIDTH);
    panel.show(ui, |ui| egui::ScrollArea::vertical().show(ui, content));
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(7.0);
    ui.label(RichText::new(title.to_uppercase()).small().strong().color(theme::QUIET).extra_letter_spacing(0.8));
}

/// A paragraph in small print.
pub fn note(ui: &mut Ui, text: &str, colour: Color32) -> Response {
    ui.add(egui::Label::new(RichText::new(text).small().color(colour)).wrap())
}

/// A labelled control. The tooltip is on both.
pub fn row(ui: &mut Ui, label: &str, tooltip: &str, enabled: bool, control: impl FnOnce(&mut Ui) -> Response) {
    const LABEL_WIDTH: f32 = 66.0;
    ui.horizontal(|ui| {
        ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, 18.0), egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.set_min_width(LABEL_WIDTH);
            ui.label(RichText::new(label).color(if enabled { theme::TEXT } else { theme::QUIET }))
                .on_hover_text(tooltip);
        });
        ui.spacing_mut().slider_width = ui.available_width() - 62.0;
        ui.spacing_mut().combo_width = ui.available_width();
        ui.add_enabled_ui(enabled, control).inner.on_hover_text(tooltip).on_disabled_hover_text(tooltip);
    });
}

/// A row of buttons, of which one is chosen.
pub fn one_of<T: Copy + PartialEq + ToString>(ui: &mut Ui, chosen: &mut T, all: &[T]) -> Response {
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.spacing_mut().button_padding.x = 5.0;
    let buttons = all.iter().map(|&value| ui.selectable_value(chosen, value, value.to_string()));
    buttons.reduce(|all, next| all | next).expect("there is something to choose")
}

pub fn swatch(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
    ui.painter().rect_filled(rect, 2.0, colour);
}

/// A box over the picture or above a result.
pub fn banner<R>(ui: &mut Ui, colour: Color32, content: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = egui::Frame::new().fill(theme::WELL.gamma_multiply(0.94)).stroke((1.0, colour.gamma_multiply(0.6)));
    frame.corner_radius(5).inner_margin(egui::Margin::symmetric(9, 5)).show(ui, content).inner
}

pub fn fault(ui: &mut Ui, error: &anyhow::Error) {
    let text = RichText::new(format!("{error:#}")).color(theme::ERROR);
    banner(ui, theme::ERROR, |ui| ui.add(egui::Label::new(text).wrap()));
}

/// A compiler's or a reader's message, which has to keep its lines and columns.
pub fn file_fault(ui: &mut Ui, message: &str, below: Option<String>) {
    banner(ui, theme::ERROR, |ui| {
        ui.label(RichText::new(Vec::from_iter(message.lines().take(16)).join("\n")).monospace().color(theme::ERROR));
        below.into_iter().for_each(|below| _ = ui.weak(below));
    });
}

/// Shows the message, if any, until the user dismisses it.
pub fn dismissable(ui: &mut Ui, colour: Color32, message: &mut Option<String>) {
    let Some(text) = message else { return };
    let dismissed = banner(ui, colour, |ui| {
        ui.add(egui::Label::new(RichText::new(text.as_str()).color(colour)).wrap());
        ui.small_button("Dismiss").clicked()
    });
    if dismissed {
        *message = None;
    }
}

/// The legend of a false-colour picture, from zero to `top`.
pub fn colour_scale(ui: &Ui, corner: Pos2, colour_at: fn(f32) -> [u8; 3], name: &str, top: &str) {
    const STEPS: u8 = 64;
    let ramp = Rect::from_min_size(corner, vec2(192.0, 10.0));
    let painter = ui.painter();
    painter.rect_filled(ramp.expand2(vec2(12.0, 9.0)).with_max_y(ramp.max.y + 20.0), 5.0, theme::PANEL);
    for step in (0..STEPS).map(f32::from) {
        let colour = theme::colour(colour_at(step / f32::from(STEPS - 1)));
        painter.rect_filled(ramp.with_min_x(ramp.min.x + ramp.width() * step / f32::from(STEPS)), 0.0, colour);
    }
    let label = |at, anchor, text: &str| {
        painter.text(at + vec2(0.0, 3.0), anchor, text, FontId::proportional(11.5), theme::TEXT)
    };
    label(ramp.left_bottom(), Align2::LEFT_TOP, "0");
    label(ramp.center_bottom(), Align2::CENTER_TOP, name);
    label(ramp.right_bottom(), Align2::RIGHT_TOP, top);
}

pub fn drop_hint(ui: &Ui) {
    let painter = ui.ctx().layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop hint")));
    let screen = ui.ctx().content_rect();
    painter.rect_filled(screen, 0.0, Color32::from_black_alpha(170));
    let text = "Drop a model, a scene, a technique, a shader, an experiment or a result";
    painter.text(screen.center(), Align2::CENTER_CENTER, text, FontId::proportional(24.0), Color32::WHITE);
}

/// Gives the file that the user picks.
pub fn fix_menu(ui: &mut Ui, files: &[String]) -> Option<String> {
    let entries = |ui: &mut Ui| files.iter().find(|file| ui.button(*file).clicked()).cloned();
    let menu = ui.menu_button("Try a fix", |ui| egui::ScrollArea::vertical().max_height(420.0).show(ui, entries).inner);
    menu.response
        .on_hover_text("Opens a shader in the editor, where each edit is checked and timed against the original.");
    menu.inner.flatten()
}
