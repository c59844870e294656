//! The picture, and the messages over it.

use std::sync::Arc;

use egui::{Align2, FontId, Ui, UiBuilder, vec2};

use super::TransparencyTab;
use crate::app::subject::{STEERING_HINT, Subject};
use crate::app::{theme, widgets};
use crate::gpu::Need;
use crate::oit::heat_colour;
use crate::report;

pub fn show(ui: &mut Ui, tab: &TransparencyTab, subject: &mut Subject, measuring: bool) {
    let rect = subject.steerable_picture(ui).rect;
    if let Some((_, framebuffer)) = tab.live.shown() {
        let blit = framebuffer.blitter();
        let callback = Arc::new(egui_glow::CallbackFn::new(move |info, painter| {
            let area = info.viewport_in_pixels();
            blit(painter, [area.left_px, area.from_bottom_px, area.width_px, area.height_px]);
        }));
        ui.painter().add(egui::PaintCallback { rect, callback });
        ui.painter().text(
            rect.left_bottom() + vec2(10.0, -7.0),
            Align2::LEFT_BOTTOM,
            STEERING_HINT,
            FontId::proportional(11.5),
            theme::QUIET,
        );
    }
    if let Some(counts) = tab.live.counts.as_ref().filter(|_| subject.selection.heat_map) {
        let corner = rect.right_bottom() - vec2(216.0, 40.0);
        widgets::colour_scale(ui, corner, heat_colour, "layers a pixel", &counts.deepest().to_string());
    }
    let area = rect.shrink(10.0);
    let area = area.with_max_x(area.max.x.min(area.min.x + 640.0));
    messages(&mut ui.new_child(UiBuilder::new().max_rect(area)), tab, subject, measuring);
}

fn messages(ui: &mut Ui, tab: &TransparencyTab, subject: &mut Subject, measuring: bool) {
    if let Err(lack) = subject.gpu.capabilities().require(Need::Gl33) {
        widgets::banner(ui, theme::WARNING, |ui| ui.label(format!("Drawing a scene {lack}. Try the Ping-pong tab.")));
        return;
    }
    subject.show_status(ui, measuring, tab.live.activity());
    tab.check.show(ui);
    if let Some(error) = subject.technique_fault(false).or(tab.live.error.as_deref()) {
        let last = tab.live.last.as_ref().map(|shown| shown.settings.method.short_name());
        widgets::file_fault(ui, error, last.map(|name| format!("Showing the last that worked: {name}.")));
    }
    if let Some(shown) = &tab.live.last {
        if let Some(fault) = &shown.figures.report.fault {
            widgets::banner(ui, theme::ERROR, |ui| {
                ui.colored_label(theme::ERROR, format!("This picture is wrong: {fault}."))
            });
        }
        if let Some(frames) = shown.figures.frames {
            widgets::banner(ui, theme::QUIET, |ui| ui.label(format!("Frames accumulated: {frames}"))).on_hover_text(
                "While the camera rests, each frame adds new samples to the picture. The times below are for one addition.",
            );
        }
        if shown.figures.report.truncated_pixels > 0 {
            let pixels = report::count(shown.figures.report.truncated_pixels as f64);
            widgets::banner(ui, theme::WARNING, |ui| {
                ui.colored_label(
                    theme::WARNING,
                    format!("{pixels} pixels are truncated {}.", shown.settings.truncation()),
                );
                if shown.settings.array_length().is_some() {
                    ui.checkbox(&mut subject.selection.mark_truncated, "Highlight them");
                }
            });
        }
    }
    widgets::dismissable(ui, theme::QUIET, &mut subject.notice);
}
