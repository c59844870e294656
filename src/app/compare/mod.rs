//! The Compare tab: two techniques or all of them under one camera, each with its time, memory and error.

mod comparison;
mod entry;
mod inspector;
mod measured;
mod plot;
mod viewport;

use std::path::PathBuf;
use std::rc::{Rc, Weak};

use anyhow::{Context, Result};
use egui::{Align, Button, Layout, ScrollArea, Ui, vec2};
use image::{RgbImage, imageops};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use self::comparison::Comparison;
use self::measured::Measured;
use super::experiments::ExperimentsTab;
use super::files::FileQuestion;
use super::page::{self, Ground, Page};
use super::subject::Subject;
use super::theme;
use super::widgets::{note, one_of, row, section};
use crate::experiments::Criteria;
use crate::gpu::Need;
use crate::measure::Record;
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
    pub wipe: f32,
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
    live: Comparison,
    criteria: Criteria,
    /// The latest record that was offered, which may have proved unreadable.
    offered: Weak<Record>,
    measured: Option<Measured>,
    shows_measured: bool,
    saving_report: FileQuestion,
    saving_picture: FileQuestion,
}

impl CompareTab {
    pub fn new() -> Self {
        let live = Comparison::new();
        let (criteria, offered, measured, shows_measured, saving_report, saving_picture) = Default::default();
        Self { live, criteria, offered, measured, shows_measured, saving_report, saving_picture }
    }

    /// `elsewhere` is a measurement of the editor's.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        subject: &mut Subject,
        (engine, elsewhere): (&mut ExperimentsTab, Option<&Page>),
        ground: &Ground,
    ) {
        self.follow(subject, engine);
        let (measuring, is_stale) =
            (engine.measuring().or(elsewhere).is_some(), engine.comparing().is_some_and(|page| page.is_stale()));
        let side = egui::Panel::left("compare controls").frame(theme::panel()).resizable(false);
        side.exact_size(theme::SIDE_PANEL_WIDTH).show(ui, |ui| {
            let actions = egui::Panel::bottom("compare actions").frame(egui::Frame::new().inner_margin(vec2(0.0, 5.0)));
            actions.resizable(false).show(ui, |ui| match engine.measuring().or(elsewhere) {
                Some(page) => page.show_progress(ui, "Stop"),
                None => self.actions(ui, subject, engine, ground),
            });
            ScrollArea::vertical().show(ui, |ui| match self.measured.as_mut().filter(|_| self.shows_measured) {
                Some(measured) => {
                    measured.pair_controls(ui);
                    view_controls(ui, &mut subject.selection.comparing);
                    measured.verdict(ui, is_stale);
                }
                None => live_controls(ui, subject, measuring),
            });
        });
        self.live.enter([&subject.selection.settings, &subject.selection.comparing.against]);
        let (shown, standings) = match self.measured.as_mut().filter(|_| self.shows_measured) {
            Some(Measured { pictures, standings, .. }) => (pictures, Some(&*standings)),
            None => (&mut self.live, None),
        };
        let figures = egui::Panel::bottom("compare figures").frame(theme::panel()).resizable(false).exact_size(196.0);
        figures.show(ui, |ui| {
            ui.horizontal_top(|ui| {
                let (layout, room) = (Layout::top_down(Align::Min), ui.available_size());
                let plot = |ui: &mut Ui| plot::show(ui, shown, standings.is_none());
                match (
                    ui.allocate_ui_with_layout(
                        vec2(room.x * if standings.is_some() { 0.3 } else { 0.38 }, room.y),
                        layout,
                        plot,
                    )
                    .inner,
                    standings,
                ) {
                    (Some(place), Some(_)) => shown.pair[1] = place,
                    (Some(place), None) => subject.selection.comparing.against = shown.entries[place].settings.clone(),
                    (None, _) => {}
                }
                ui.separator();
                ui.allocate_ui_with_layout(ui.available_size(), layout, |ui| match standings {
                    Some(cells) => {
                        _ = ScrollArea::both().auto_shrink(false).show(ui, |ui| page::table(ui, cells, true))
                    }
                    None => inspector::show(ui, shown),
                });
            });
        });
        egui::CentralPanel::no_frame()
            .show(ui, |ui| viewport::show(ui, shown, subject, (standings.is_none(), measuring)));
        self.save_as_asked(ui.ctx(), subject);
        if measuring {
            return;
        }
        subject.advance(ui.ctx());
        if let (Some(venue), Some(view), false) = (subject.venue(), &subject.selection.view, self.shows_measured) {
            self.live.enter([&subject.selection.settings, &subject.selection.comparing.against]);
            self.live.advance(&venue, view, ground.saves);
        }
        if self.is_busy(subject) {
            ui.request_repaint_after(self.live.patience());
        }
    }

    /// Turns to a comparison that has just been concluded or opened.
    fn follow(&mut self, subject: &mut Subject, engine: &mut ExperimentsTab) {
        subject.error = engine.comparing().and_then(|page| page.error.take()).or(subject.error.take());
        let Some(record) = engine.comparison().filter(|record| self.offered.as_ptr() != Rc::as_ptr(record)) else {
            return;
        };
        self.offered = Rc::downgrade(record);
        match Measured::new(record, Comparison::new()) {
            Ok(measured) => (self.measured, self.shows_measured, subject.notice) = (Some(measured), true, None),
            Err(error) => subject.error = Some(format!("The comparison cannot be shown: {error:#}")),
        }
    }

    fn actions(&mut self, ui: &mut Ui, subject: &mut Subject, engine: &mut ExperimentsTab, ground: &Ground) {
        if !self.shows_measured && measured::criteria_controls(ui, &mut self.criteria) {
            let started =
                measured::request(subject, self.criteria).map(|request| engine.start_comparison(request, ground));
            subject.error = started.err().map(|error| format!("{error:#}"));
        }
        ui.horizontal(|ui| {
            let report = ui.add_enabled(self.measured.is_some(), Button::new("Save report…"));
            if report
                .on_hover_text("The last measurement as a page, a post, CSV, or JSON that opens here again.")
                .clicked()
            {
                self.saving_report.ask("Save the report", &page::REPORT_FORMATS, Some("compare.html".into()));
            }
            if ui
                .button("Save picture…")
                .on_hover_text("A and B as PNG: wiped as shown, or else side by side.")
                .clicked()
            {
                self.saving_picture.ask("Save the picture", &[("PNG", &["png"])], Some("compare.png".into()));
            }
            if self.measured.is_some() && ui.button(if self.shows_measured { "Go live" } else { "Verdict" }).clicked() {
                self.shows_measured ^= true;
            }
        });
    }

    fn save_as_asked(&mut self, context: &egui::Context, subject: &mut Subject) {
        if let Some(path) = self.saving_report.answer(context) {
            match page::export(self.measured.as_ref().map(|own| &*own.record), &path) {
                Ok(notice) => subject.notice = Some(notice),
                Err(error) => subject.error = Some(format!("{error:#}")),
            }
        }
        if let Some(path) = self.saving_picture.answer(context) {
            subject.announce(self.save_picture(path, &subject.selection.comparing));
        }
    }

    fn save_picture(&self, path: PathBuf, comparing: &Comparing) -> Result<PathBuf> {
        let shown = self.measured.as_ref().filter(|_| self.shows_measured).map_or(&self.live, |own| &own.pictures);
        let [left, right] =
            shown.pair.map(|place| Some(shown.entries[place].shot.as_ref()?.image(comparing.rendition).1));
        let (left, right) = left.zip(right).context("there is no picture yet")?;
        let (width, height) = left.dimensions();
        let (divide, right_starts) = match comparing.arrangement {
            Arrangement::Wipe => ((comparing.wipe * width as f32) as u32, 0),
            _ => (width, width),
        };
        let mut both = RgbImage::new(width + right_starts, height);
        imageops::replace(&mut both, right, right_starts.into(), 0);
        imageops::replace(&mut both, &*imageops::crop_imm(left, 0, 0, divide, height), 0, 0);
        crate::files::write(&path, &crate::files::png(&both)?).map(|()| path)
    }

    pub fn is_busy(&self, subject: &Subject) -> bool {
        !self.shows_measured && (subject.is_loading() || self.live.is_busy())
    }

    pub fn has_pictures(&self) -> bool {
        self.live.pair.iter().any(|&place| self.live.entries[place].shot.is_some())
    }

    pub fn error(&self) -> Option<&str> {
        self.live.users_fault()
    }

    /// Leaves the GPU to others.
    pub fn rest(&mut self) {
        self.live.rest();
    }
}

fn live_controls(ui: &mut Ui, subject: &mut Subject, measuring: bool) {
    let capabilities = subject.gpu.capabilities().clone();
    if let Err(lack) = capabilities.require(Need::Gl33) {
        note(ui, &format!("Comparing {lack}."), theme::WARNING);
    }
    ui.add_enabled_ui(capabilities.has(Need::Gl33) && !measuring, |ui| {
        subject.controls(ui);
        section(ui, "View");
        view_controls(ui, &mut subject.selection.comparing);
        ui.horizontal(|ui| subject.camera_buttons(ui));
        section(ui, "Techniques");
        let comparing = &mut subject.selection.comparing;
        subject.techniques.controls(ui, "A", &mut subject.selection.settings, &capabilities);
        ui.separator();
        subject.techniques.controls(ui, "B", &mut comparing.against, &capabilities);
        note(ui, &comparing.against.method.about, theme::QUIET);
    });
}

fn view_controls(ui: &mut Ui, comparing: &mut Comparing) {
    let tooltip = "A and B divided by a line that you drag, side by side, or in turn; or every technique. All are \
                   drawn at the full size, whichever is shown.";
    row(ui, "Layout", tooltip, true, |ui| one_of(ui, &mut comparing.arrangement, Arrangement::VARIANTS));
    let tooltip = "The pictures, their difference from the exact one times 4, or how visible FLIP judges that to \
                   be. Errors are worked out on the CPU once the camera rests.";
    row(ui, "Show", tooltip, true, |ui| one_of(ui, &mut comparing.rendition, Rendition::VARIANTS));
    ui.checkbox(&mut comparing.magnifier, "Magnifier")
        .on_hover_text("Enlarges A and B under the pointer, or else around the chosen pixel.");
}
