//! Colours and spacing.

use egui::{Color32, CornerRadius, FontId, TextStyle, Theme, Visuals, vec2};

pub const PANEL: Color32 = Color32::from_rgb(0x22, 0x25, 0x2c);
pub const WELL: Color32 = Color32::from_rgb(0x15, 0x17, 0x1c);
pub const CODE: Color32 = Color32::from_rgb(0x10, 0x12, 0x16);
pub const GRID: Color32 = Color32::from_rgb(0x2c, 0x30, 0x3a);
pub const ACCENT: Color32 = Color32::from_rgb(0x2f, 0x6f, 0xb8);
pub const TEXT: Color32 = Color32::from_rgb(0xd6, 0xda, 0xe2);
pub const QUIET: Color32 = Color32::from_rgb(0x96, 0x9d, 0xab);
pub const GOOD: Color32 = Color32::from_rgb(0x5a, 0xd0, 0x96);
pub const WARNING: Color32 = Color32::from_rgb(0xf2, 0xbe, 0x50);
pub const ERROR: Color32 = Color32::from_rgb(0xff, 0x7a, 0x70);

pub const SIDE_PANEL_WIDTH: f32 = 300.0;

pub fn colour([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn panel() -> egui::Frame {
    egui::Frame::new().fill(PANEL).inner_margin(egui::Margin::symmetric(12, 8))
}

pub fn context() -> egui::Context {
    let context = egui::Context::default();
    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        let mut visuals = Visuals { panel_fill: PANEL, window_fill: PANEL, extreme_bg_color: WELL, ..Visuals::dark() };
        visuals.weak_text_color = Some(QUIET);
        visuals.selection.bg_fill = ACCENT;
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = TEXT;
        widgets.noninteractive.bg_stroke.color = Color32::from_rgb(0x36, 0x3b, 0x46);
        widgets.inactive.fg_stroke.color = TEXT;
        widgets.inactive.bg_fill = Color32::from_rgb(0x3a, 0x40, 0x4c);
        widgets.inactive.weak_bg_fill = Color32::from_rgb(0x32, 0x37, 0x42);
        for widget in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active, &mut widgets.open] {
            widget.corner_radius = CornerRadius::same(4);
        }
        style.visuals = visuals;
        style.spacing.item_spacing = vec2(6.0, 5.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.tooltip_width = 340.0;
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.5));
    });
    context
}
