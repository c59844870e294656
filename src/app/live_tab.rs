//! What the live tabs of experiments share: the device, the layout, and pausing and stepping.

use egui::{Button, Ui};

use super::{theme, widgets};
use crate::gpu::{Clock, Compiler, Gpu, Need, ShaderFiles};

pub struct Bench {
    pub gpu: Gpu,
    pub clock: Clock,
    pub files: ShaderFiles,
    /// A measurement is running, so the GPU must be left alone.
    pub measuring: bool,
}

impl Bench {
    pub fn compiler(&self) -> Compiler {
        Compiler::new(&self.gpu, self.files.clone())
    }

    /// Draws the side panel, greyed out and explained where the tab cannot run. Gives whether it can.
    pub fn controls(&self, ui: &mut Ui, need: Need, controls: impl FnOnce(&mut Ui)) -> bool {
        let lack = self.gpu.capabilities().require(need).err().map(|lack| format!("This tab {lack}."));
        let why_not = lack.or_else(|| self.measuring.then(|| "Paused while a measurement runs.".into()));
        let panel = egui::Panel::left("live controls").frame(theme::panel()).resizable(false);
        panel.exact_size(theme::SIDE_PANEL_WIDTH).show(ui, |ui| {
            if let Some(why_not) = &why_not {
                widgets::note(ui, why_not, theme::WARNING);
            }
            egui::ScrollArea::vertical().show(ui, |ui| ui.add_enabled_ui(why_not.is_none(), controls));
        });
        why_not.is_none()
    }
}

pub fn stage(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    egui::CentralPanel::no_frame().frame(egui::Frame::new().fill(theme::WELL).inner_margin(14)).show(ui, content);
}

#[derive(Default)]
pub struct Transport {
    pub paused: bool,
    /// Requests, which the tab takes.
    pub step: bool,
    pub restart: bool,
}

impl Transport {
    pub fn show(&mut self, ui: &mut Ui, a_step: &str) {
        ui.horizontal(|ui| {
            let pause = Button::selectable(self.paused, "Pause").frame_when_inactive(true);
            self.paused ^= ui.add(pause).on_hover_text("Stops sending work to the GPU.").clicked();
            if ui.button("Step").on_hover_text(format!("Pauses, and runs one {a_step}.")).clicked() {
                (self.paused, self.step) = (true, true);
            }
            self.restart |= ui.button("Restart").on_hover_text("Uploads the starting state again.").clicked();
        });
    }
}
