//! The picture: the camera's mouse controls, and the messages over it.

use std::sync::Arc;

use egui::{Align2, FontId, Key, PointerButton, Rect, Response, RichText, Sense, Ui, UiBuilder, vec2};
use glam::{DVec2, UVec2};

use super::TransparencyTab;
use crate::app::{theme, widgets};
use crate::oit::{View, heat_colour};
use crate::report;
use crate::scene::Bounds;

const RADIANS_A_POINT: f64 = 0.007;
const ZOOM_A_POINT: f64 = 0.0025;
const HINT: &str = "drag to orbit  ·  right-drag to pan  ·  scroll to zoom  ·  F to frame";

pub fn show(ui: &mut Ui, tab: &mut TransparencyTab, measuring: bool) {
    let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
    let [left, top, right, bottom] =
        [rect.min.x, rect.min.y, rect.max.x, rect.max.y].map(|at| (at * ui.pixels_per_point()).round());
    tab.viewport_size = UVec2::new((right - left) as u32, (bottom - top) as u32).max(UVec2::ONE);
    if let (Some(view), Some(bounds)) = (&mut tab.wishes.view, tab.live.bounds()) {
        steer(ui, &response, view, bounds);
    }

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
            HINT,
            FontId::proportional(11.5),
            theme::QUIET,
        );
    }
    if let Some(counts) = tab.live.counts.as_ref().filter(|_| tab.wishes.heat_map) {
        legend(ui, rect, counts.deepest());
    }
    let area = rect.shrink(10.0);
    let area = area.with_max_x(area.max.x.min(area.min.x + 640.0));
    messages(&mut ui.new_child(UiBuilder::new().max_rect(area)), tab, measuring);
}

fn steer(ui: &Ui, response: &Response, view: &mut View, bounds: Bounds) {
    let moved = DVec2::new(response.drag_delta().x.into(), response.drag_delta().y.into());
    if moved != DVec2::ZERO {
        match response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift) {
            true => view.camera.orbit(moved * RADIANS_A_POINT),
            false => view.camera.pan(moved / f64::from(response.rect.height())),
        }
    }
    let zoom =
        ui.input(|input| (f64::from(input.smooth_scroll_delta.y) * ZOOM_A_POINT).exp() * f64::from(input.zoom_delta()));
    if response.hovered() && zoom != 1.0 {
        view.camera.zoom(zoom, bounds);
    }
    let typing = ui.memory(|memory| memory.focused().is_some_and(|focused| focused != response.id));
    if response.double_clicked() || !typing && ui.input(|input| input.key_pressed(Key::F)) {
        frame(view, bounds);
    }
}

pub fn frame(view: &mut View, bounds: Bounds) {
    view.camera = view.camera.framing(&bounds.corners(), f64::from(view.size.x) / f64::from(view.size.y));
}

fn legend(ui: &Ui, picture: Rect, deepest: u32) {
    const STEPS: u8 = 64;
    let ramp = Rect::from_min_size(picture.right_bottom() - vec2(216.0, 40.0), vec2(192.0, 10.0));
    let painter = ui.painter();
    painter.rect_filled(ramp.expand2(vec2(12.0, 9.0)).with_max_y(ramp.max.y + 20.0), 5.0, theme::PANEL);
    for step in (0..STEPS).map(f32::from) {
        let colour = theme::colour(heat_colour(step / f32::from(STEPS - 1)));
        painter.rect_filled(ramp.with_min_x(ramp.min.x + ramp.width() * step / f32::from(STEPS)), 0.0, colour);
    }
    let label = |at, anchor, text: String| {
        painter.text(at + vec2(0.0, 3.0), anchor, text, FontId::proportional(11.5), theme::TEXT)
    };
    label(ramp.left_bottom(), Align2::LEFT_TOP, "0".into());
    label(ramp.center_bottom(), Align2::CENTER_TOP, "layers a pixel".into());
    label(ramp.right_bottom(), Align2::RIGHT_TOP, deepest.to_string());
}

fn messages(ui: &mut Ui, tab: &mut TransparencyTab, measuring: bool) {
    let loading =
        tab.loading.as_ref().map(|(source, task)| format!("Loading {source} ({} s)", task.elapsed().as_secs()));
    if measuring {
        widgets::banner(ui, theme::WARNING, |ui| ui.label("Drawing is paused while a measurement runs."));
    } else if let Some(activity) = loading.or_else(|| tab.live.activity()) {
        widgets::banner(ui, theme::ACCENT, |ui| ui.horizontal(|ui| (ui.spinner(), ui.label(activity))));
    }
    widgets::dismissable(ui, theme::ERROR, &mut tab.error);
    if let Some(error) = &tab.live.error {
        widgets::banner(ui, theme::ERROR, |ui| {
            let text = error.lines().take(16).collect::<Vec<_>>().join("\n");
            ui.label(RichText::new(text).monospace().color(theme::ERROR));
            if let Some(shown) = &tab.live.last {
                ui.weak(format!("Showing the last that worked: {}.", shown.settings.method.name));
            }
        });
    }
    if let Some(shown) = &tab.live.last {
        if let Some(fault) = &shown.report.fault {
            widgets::banner(ui, theme::ERROR, |ui| {
                ui.colored_label(theme::ERROR, format!("This picture is wrong: {fault}."))
            });
        }
        if shown.report.truncated_pixels > 0 {
            let pixels = report::count(shown.report.truncated_pixels as f64);
            widgets::banner(ui, theme::WARNING, |ui| {
                ui.colored_label(
                    theme::WARNING,
                    format!("{pixels} pixels are truncated {}.", shown.settings.truncation()),
                );
                if shown.settings.depth_limit().is_some() {
 ui.checkbox(&mut tab.wishes.mark_truncated, "Highlight them");
}
            });
        }
    }
    widgets::dismissable(ui, theme::QUIET, &mut tab.notice);
}
