//! The Editor tab: a user's texts beside their picture and their findings. The texts run only in workers.

mod desk;
mod draft;
mod live;
mod menus;
mod sheets;
mod store;
mod sweeps;

use std::path::PathBuf;

use anyhow::Result;
use egui::{RichText, Ui, vec2};

use self::desk::Desk;
pub use self::draft::Draft;
use super::files::FileQuestion;
use super::page::{Ground, Page};
use super::{theme, widgets};
use crate::experiments::{Run, Site};

#[derive(Default)]
pub struct EditorTab {
    desks: Vec<Desk>,
    selected: usize,
    /// Where unsaved drafts are kept.
    folder: Option<PathBuf>,
    error: Option<String>,
    pub opening: FileQuestion,
    saving: sheets::Saving,
    /// The user is being asked whether to lose unsaved text.
    is_closing: bool,
}

impl EditorTab {
    /// Takes up the drafts that an earlier window left there.
    pub fn keep_drafts_in(&mut self, folder: PathBuf) {
        for (path, draft) in store::all(&folder) {
            match draft {
                Ok(draft) => self.desks.push(Desk::new(draft, Some(path), true)),
                Err(error) => self.error = Some(format!("A draft cannot be read, and is left as it is: {error:#}")),
            }
        }
        (self.folder, self.selected) = (Some(folder), self.desks.len().saturating_sub(1));
    }

    /// A file that is open already is only turned to.
    pub fn open(&mut self, draft: Result<Draft>, is_dormant: bool) {
        self.error = draft.as_ref().err().map(|error| format!("{error:#}"));
        let Ok(draft) = draft else { return };
        let file_of = |draft: &Draft| Some((draft.sheets.first()?.file.clone()?, draft.run.subjects.clone()));
        let is_it = |desk: &Desk| file_of(&draft).is_some() && file_of(&desk.draft) == file_of(&draft);
        self.selected = self.desks.iter().position(is_it).unwrap_or_else(|| {
            self.desks.push(Desk::new(draft, self.folder.as_deref().map(store::new_path), is_dormant));
            self.desks.len() - 1
        });
    }

    /// The runs of the files that are open, for a restarted window.
    pub fn open_files(&self) -> Vec<Run> {
        let is_on_disk = |desk: &&Desk| desk.draft.run.is_users() && desk.draft.run.subjects[0].is_absolute();
        self.desks.iter().filter(is_on_disk).map(|desk| desk.draft.run.clone()).collect()
    }

    pub fn empty_sheet(&mut self) -> Option<&mut String> {
        let desk = self.desks.get_mut(self.selected)?;
        Some(&mut desk.draft.sheets.get_mut(desk.sheet)?.text).filter(|text| text.is_empty())
    }

    /// Before the window goes.
    pub fn store(&mut self) -> Result<()> {
        self.desks.iter_mut().try_for_each(|desk| desk.store(true))
    }

    /// Why the draft on show does not run, if it does not.
    pub fn fault(&self) -> Option<&str> {
        self.error.as_deref().or_else(|| self.desks.get(self.selected)?.fault())
    }

    pub fn measuring(&self) -> Option<&Page> {
        self.desks.iter().map(|desk| &desk.page).find(|page| page.is_measuring())
    }

    pub fn is_drawing(&self) -> bool {
        self.desks.iter().any(|desk| desk.live.is_drawing())
    }

    pub fn is_busy(&self) -> bool {
        self.desks.get(self.selected).is_some_and(Desk::is_busy)
    }

    pub fn advance(&mut self, context: &egui::Context, ground: &Ground, is_shown: bool, is_free: bool) {
        for place in 0..self.desks.len() {
            let is_used =
                |(other, desk): (usize, &Desk)| other != place && (desk.page.is_measuring() || desk.live.is_drawing());
            let (is_shown, is_free) =
                (is_shown && place == self.selected, is_free && !self.desks.iter().enumerate().any(is_used));
            self.desks[place].advance(context, ground, is_shown, is_free && is_shown);
        }
    }

    /// `elsewhere` is a measurement of another tab.
    pub fn show(&mut self, ui: &mut Ui, site: &Site, elsewhere: Option<&Page>) {
        egui::Panel::top("editor tools").frame(theme::panel()).show(ui, |ui| self.toolbar(ui, site));
        let well = egui::Frame::new().fill(theme::WELL).inner_margin(10);
        let Some(desk) = self.desks.get_mut(self.selected) else {
            return drop(egui::CentralPanel::no_frame().frame(well).show(ui, |ui| self.welcome(ui)));
        };
        let (width, height) = (ui.available_width(), ui.available_height());
        let side = egui::Panel::right("editor results")
            .frame(well)
            .default_size(width * 0.47)
            .size_range(330.0..=(width - 330.0).max(330.0));
        side.show(ui, |ui| {
            let actions = egui::Panel::bottom("editor actions")
                .frame(egui::Frame::new().inner_margin(vec2(0.0, 4.0)))
                .resizable(false);
            actions.show(ui, |ui| match elsewhere {
                Some(page) => page.show_progress(ui, "Cancel"),
                None => desk.page.show_actions(ui),
            });
            if desk.page.run.has_pictures() {
                desk.live.show(ui, (height * 0.32).min(ui.available_width() * 9.0 / 16.0));
            }
            status(ui, desk);
            ui.push_id(desk.id, |ui| desk.page.show_results(ui, false));
        });
        egui::CentralPanel::no_frame().frame(well).show(ui, |ui| {
            widgets::dismissable(ui, theme::ERROR, &mut self.error);
            sheets::show(ui, desk);
        });
        self.saving.follow(ui.ctx(), desk);
    }

    fn welcome(&mut self, ui: &mut Ui) {
        widgets::dismissable(ui, theme::ERROR, &mut self.error);
        ui.vertical_centered(|ui| {
            ui.add_space(ui.available_height() * 0.3);
            ui.label(RichText::new("Paste with Ctrl+V").size(24.0).strong());
            ui.label("a shader, OpenGL calls, a forum post with its code, an experiment or technique file, or Shadertoy's JSON.");
            ui.add_space(6.0);
            ui.weak("It runs in a worker process, and again after each edit. Or start from one of the examples above.");
        });
    }
}

fn status(ui: &mut Ui, desk: &Desk) {
    let text = match () {
        () if desk.is_dormant => "This text is back from the last window. It runs once you edit it or press Run.",
        () if desk.draft.is_fixing() && desk.page.run.fix.is_empty() => {
            "A is kept. Edit B, and it is checked and timed against A."
        }
        () => return,
    };
    widgets::banner(ui, theme::ACCENT, |ui| ui.label(text));
}
