//! The camera's mouse controls and buttons.

use egui::{Key, PointerButton, Response, Sense, Ui};
use glam::{DVec2, UVec2};

use super::Subject;
use crate::oit::View;
use crate::scene::Bounds;

const RADIANS_A_POINT: f64 = 0.007;
const ZOOM_A_POINT: f64 = 0.0025;
pub const STEERING_HINT: &str = "drag to orbit  ·  right-drag to pan  ·  scroll to zoom  ·  F to frame";

impl Subject {
    /// Takes all the room that is left for the picture, which gets its size from that.
    pub fn steerable_picture(&mut self, ui: &mut Ui) -> Response {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        let [left, top, right, bottom] =
            [rect.min.x, rect.min.y, rect.max.x, rect.max.y].map(|at| (at * ui.pixels_per_point()).round());
        self.picture_size = UVec2::new((right - left) as u32, (bottom - top) as u32).max(UVec2::ONE);
        if let (Some(view), Some(surfaces)) = (&mut self.selection.view, &self.surfaces) {
            steer(ui, &response, view, surfaces.bounds());
        }
        response
    }

    pub fn camera_buttons(&mut self, ui: &mut Ui) {
        let (fit, reset) = (ui.button("Frame"), ui.button("Reset camera"));
        if let (Some(view), Some(surfaces), Some(home)) = (&mut self.selection.view, &self.surfaces, &self.home) {
            if fit.on_hover_text("Fits the whole scene in the picture (F).").clicked() {
                frame(view, surfaces.bounds());
            }
            if reset.on_hover_text("Back to the camera that the scene opened with.").clicked() {
                view.camera = home.camera;
            }
        }
    }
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

fn frame(view: &mut View, bounds: Bounds) {
    view.camera = view.camera.framing(&bounds.corners(), f64::from(view.size.x) / f64::from(view.size.y));
}
