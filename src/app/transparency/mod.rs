//! The Transparency tab: a scene drawn live by one technique.

mod antialiasing;
mod check;
mod controls;
mod depth;
mod live;
mod timeline;
mod timing;
mod viewport;

use std::path::PathBuf;

use anyhow::Result;
use egui::Ui;

use self::check::Check;
use self::live::Live;
use super::files::FileQuestion;
use super::page::Ground;
use super::subject::{Selection, Subject};
use super::{theme, widgets};
use crate::gpu::{Clock, Gpu, ShaderFiles};

pub struct TransparencyTab {
    live: Live,
    check: Check,
    /// A shader of the technique's, or its file, on which the user wants to try a fix.
    pub wants_fix: Option<String>,
    saving: FileQuestion,
}

impl TransparencyTab {
    pub fn new(gpu: &Gpu, clock: Clock, files: ShaderFiles) -> Result<Self> {
        Ok(Self {
            live: Live::new(gpu, clock, files)?,
            check: Check::default(),
            wants_fix: None,
            saving: FileQuestion::default(),
        })
    }

    /// While a measurement runs, nothing is drawn but the last picture.
    pub fn show(&mut self, ui: &mut Ui, subject: &mut Subject, ground: &Ground, measuring: bool) {
        widgets::side_panel(ui, "transparency controls", |ui| controls::show(ui, self, subject, measuring));
        egui::Panel::bottom("transparency figures").frame(theme::panel()).resizable(false).exact_size(176.0).show(
            ui,
            |ui| {
                ui.horizontal_top(|ui| {
                    let (layout, height) = (egui::Layout::top_down(egui::Align::Min), ui.available_height());
                    let depth_width = (ui.available_width() * 0.36).min(270.0);
                    let timing_size =
                        egui::vec2(ui.available_width() - depth_width - 18.0, height).max(egui::Vec2::ZERO);
                    ui.allocate_ui_with_layout(timing_size, layout, |ui| {
                        timing::show(ui, &self.live, !self.check.is_wrong() && !self.check.is_running())
                    });
                    ui.separator();
                    ui.allocate_ui_with_layout(ui.available_size().max(egui::Vec2::ZERO), layout, |ui| {
                        depth::show(ui, &self.live)
                    });
                });
            },
        );
        egui::CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, self, subject, measuring));
        if !measuring {
            self.advance(ui.ctx(), subject, ground.saves);
        }
    }

    fn advance(&mut self, context: &egui::Context, subject: &mut Subject, saves: u32) {
        subject.advance(context);
        if let Some(path) = self.saving.answer(context) {
            subject.announce(self.save_picture(path));
        }
        subject.venue().into_iter().for_each(|venue| self.live.set_venue(venue));
        // Frames that share the GPU with the check would spoil the times after a reload.
        let paused = subject.selection.draws_only_on_change || self.check.is_running();
        if let Some(delay) = self.live.advance(&subject.selection, paused, saves) {
            context.request_repaint_after(delay);
        }
        let Selection { settings, view, .. } = &subject.selection;
        if let Some((venue, view)) = subject.venue().filter(|venue| venue.glsl.is_some()).zip(view.as_ref()) {
            self.check.advance(saves, &venue, settings, view);
        }
    }

    pub fn is_checking(&self) -> bool {
        self.check.is_running()
    }

    /// Leaves the GPU to others.
    pub fn rest(&mut self) {
        self.check.stop();
        self.live.rest();
    }

    fn save_picture(&self, path: PathBuf) -> Result<PathBuf> {
        crate::files::write(&path, &self.live.png()?).map(|()| path)
    }

    /// Whether what is shown is not yet what is wanted.
    pub fn is_behind(&self, selection: &Selection) -> bool {
        self.live.is_behind(selection)
    }

    pub fn error(&self) -> Option<&str> {
        self.live.error.as_deref()
    }
}
