//! The Compare tab: two techniques or all of them under one camera, each with its time, memory and error.

mod comparison;
mod entry;
mod inspector;
mod plot;
mod viewport;

use anyhow::Result;
use egui::{Align, Layout, Ui, vec2};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use self::comparison::Comparison;
use super::subject::Subject;
use super::theme;
use super::widgets::{note, one_of, row, section, side_panel};
use crate::gpu::{Clock, Gpu, Need, ShaderFiles};
use crate::oit::{Method, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, VariantArray, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Arrangement {
    Wipe,
    Pair,
    Flicker,
    Grid,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, VariantArray, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Rendition {
    Picture,
    Difference,
    #[strum(serialize = "FLIP")]
    Flip,
}

/// What the user has chosen here. Technique A is that of the Transparency tab.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comparing {
    pub against: Settings,
    pub arrangement: Arrangement,
    pub rendition: Rendition,
    /// Where the wipe divides, from 0 to 1.
    pub(super) wipe: f32,
    magnifier: bool,
}

impl Default for Comparing {
    fn default() -> Self {
        Self {
            against: Settings::of(&Method::named("weighted").expect("it is built in")),
            arrangement: Arrangement::Wipe,
            rendition: Rendition::Picture,
            wipe: 0.5,
            magnifier: true,
        }
    }
}

pub struct CompareTab {
    comparison: Comparison,
}

impl CompareTab {
    pub fn new(gpu: &Gpu, clock: Clock, files: ShaderFiles) -> Result<Self> {
        Ok(Self { comparison: Comparison::new(gpu, clock, files)? })
    }

    pub fn show(&mut self, ui: &mut Ui, subject: &mut Subject, measuring: bool) {
        side_panel(ui, "compare controls", |ui| controls(ui, subject, measuring));
        self.comparison.enter([&subject.selection.settings, &subject.selection.comparing.against]);
        let figures = egui::Panel::bottom("compare figures").frame(theme::panel()).resizable(false).exact_size(196.0);
        figures.show(ui, |ui| {
            ui.horizontal_top(|ui| {
                let (layout, room) = (Layout::top_down(Align::Min), ui.available_size());
                ui.allocate_ui_with_layout(vec2(room.x * 0.38, room.y), layout, |ui| {
                    plot::show(ui, &self.comparison, &mut subject.selection.comparing.against);
                });
                ui.separator();
                ui.allocate_ui_with_layout(ui.available_size(), layout, |ui| inspector::show(ui, &self.comparison));
            });
        });
        egui::CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, &mut self.comparison, subject, measuring));
        if measuring {
            return;
        }
        subject.advance(ui.ctx());
        if let (Some(venue), Some(view)) = (subject.venue(), &subject.selection.view) {
            self.comparison.enter([&subject.selection.settings, &subject.selection.comparing.against]);
            self.comparison.advance(&venue, view);
        }
        if self.comparison.is_busy() {
            ui.request_repaint();
        }
    }

    pub fn is_busy(&self) -> bool {
        self.comparison.is_busy()
    }

    pub fn error(&self) -> Option<&str> {
        self.comparison.users_fault()
    }

    /// The techniques that have run.
    pub fn drawn(&self) -> impl Iterator<Item = &Settings> {
        self.comparison.entries.iter().filter(|entry| entry.shot.is_some()).map(|entry| &entry.settings)
    }
}

fn controls(ui: &mut Ui, subject: &mut Subject, measuring: bool) {
    let capabilities = subject.gpu.capabilities().clone();
    if let Err(lack) = capabilities.require(Need::Gl33) {
        note(ui, &format!("Comparing {lack}."), theme::WARNING);
    }
    ui.add_enabled_ui(capabilities.has(Need::Gl33) && !measuring, |ui| {
        subject.controls(ui);
        section(ui, "Techniques");
        let comparing = &mut subject.selection.comparing;
        subject.techniques.controls(ui, "A", &mut subject.selection.settings, &capabilities);
        ui.separator();
        subject.techniques.controls(ui, "B", &mut comparing.against, &capabilities);
        note(ui, &comparing.against.method.about, theme::QUIET);

        section(ui, "View");
        let tooltip = "A and B divided by a line that you drag, side by side, or in turn; or every technique. All are \
                       drawn at the full size, whichever is shown.";
        row(ui, "Layout", tooltip, true, |ui| one_of(ui, &mut comparing.arrangement, Arrangement::VARIANTS));
        let tooltip = "The pictures, their difference from the exact one times 4, or how visible FLIP judges that to \
                       be. Errors are worked out on the CPU once the camera rests.";
        row(ui, "Show", tooltip, true, |ui| one_of(ui, &mut comparing.rendition, Rendition::VARIANTS));
        ui.checkbox(&mut comparing.magnifier, "Magnifier")
            .on_hover_text("Enlarges A and B under the pointer, or else around the chosen pixel.");
        ui.horizontal(|ui| subject.camera_buttons(ui));
    });
}
