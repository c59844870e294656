//! The Experiments tab: a page for each built-in experiment, and for each other result that has been opened.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use egui::{RichText, Ui};

use super::files::FileQuestion;
use super::page::{Ground, Page};
use super::{live_tab, theme, widgets};
use crate::experiments::{self, Run};
use crate::measure::{Record, Request};
use crate::{files, report};

pub struct ExperimentsTab {
    pages: Vec<Page>,
    selected: usize,
    pub opening: FileQuestion,
}

impl ExperimentsTab {
    pub fn new() -> Self {
        Self {
            pages: experiments::names().map(Run::of).map(Page::of).collect(),
            selected: 0,
            opening: FileQuestion::default(),
        }
    }

    pub fn page(&mut self) -> &mut Page {
        &mut self.pages[self.selected]
    }

    /// Shows stored results, each on its experiment's page.
    pub fn open(&mut self, path: &Path) -> Result<()> {
        for record in Record::read(path)? {
            self.selected = self.page_for(&record.experiment);
            self.page().show_stored(record);
        }
        Ok(())
    }

    fn page_for(&mut self, name: &str) -> usize {
        self.pages.iter().position(|page| page.name == name).unwrap_or_else(|| {
            self.pages.push(Page::showing(name));
            self.pages.len() - 1
        })
    }

    /// Measures for the Compare tab, so that its result has a page too.
    pub fn start_comparison(&mut self, request: Request, ground: &Ground) {
        let place = self.page_for(experiments::COMPARE);
        self.pages[place].advance(ground, false);
        self.pages[place].start(request);
    }

    /// The page of the last one that was started, here or in a file.
    pub fn comparing(&mut self) -> Option<&mut Page> {
        self.pages.iter_mut().find(|page| page.name == experiments::COMPARE)
    }

    pub fn comparison(&self) -> Option<&Rc<Record>> {
        self.pages.iter().filter_map(|page| page.record.as_ref()).find(|record| record.winner.is_some())
    }

    /// Whether that is the result on show.
    pub fn shows_comparison(&self) -> bool {
        self.pages[self.selected].record.as_ref().is_some_and(|record| !record.pictures.is_empty())
    }

    /// Writes the results to a temporary file, for a restarted window to open.
    pub fn keep_results(&self) -> Vec<PathBuf> {
        let records: Vec<Record> = self.pages.iter().filter_map(|page| page.record.as_deref().cloned()).collect();
        let keep = || files::write_temporary("vitro-window-", "json", report::json(&records, true).as_bytes()).ok();
        Vec::from_iter((!records.is_empty()).then(keep).flatten())
    }

    pub fn measuring(&self) -> Option<&Page> {
        self.pages.iter().find(|page| page.is_measuring())
    }

    pub fn is_busy(&self) -> bool {
        !self.pages[self.selected].is_planned()
    }

    /// A page is planned only once it is looked at.
    pub fn advance(&mut self, ground: &Ground, is_shown: bool, is_free: bool) {
        for place in 0..self.pages.len() {
            let (is_free, page) = (is_free && self.measuring().is_none(), &mut self.pages[place]);
            if is_shown && place == self.selected || page.plan.is_some() || page.run.subjects.is_empty() {
                page.advance(ground, is_free);
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let side = egui::Panel::left("experiment controls").frame(theme::panel()).resizable(false);
        side.exact_size(theme::SIDE_PANEL_WIDTH + 30.0).show(ui, |ui| self.controls(ui));
        live_tab::stage(ui, |ui| {
            let page = self.page();
            let asked = page.plan.as_ref().map(|plan| &plan.declaration.question);
            let question = asked.or(page.record.as_ref().map(|record| &record.question));
            ui.label(RichText::new(question.map_or("", String::as_str)).size(16.0).strong());
            page.fault.iter().for_each(|fault| widgets::file_fault(ui, fault, None));
            page.show_results(ui, true);
        });
    }

    fn controls(&mut self, ui: &mut Ui) {
        widgets::section(ui, "Experiment");
        ui.horizontal_wrapped(|ui| {
            self.pages
                .iter()
                .enumerate()
                .for_each(|(place, page)| drop(ui.selectable_value(&mut self.selected, place, &page.name)));
            if ui
                .button("Open file…")
                .on_hover_text("A result to show, or a shader or experiment file for the editor.")
                .clicked()
            {
                self.opening.ask_for_runnable();
            }
        });
        egui::Panel::bottom("run controls").frame(egui::Frame::new().inner_margin(egui::vec2(0.0, 6.0))).show(
            ui,
            |ui| match self.measuring() {
                Some(page) => page.show_progress(ui, "Cancel"),
                None => self.page().show_actions(ui),
            },
        );
        if self.page().plan.is_some() {
            widgets::section(ui, "What will run");
            let is_idle = !self.page().is_measuring();
            egui::ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, |ui| ui.add_enabled_ui(is_idle, |ui| self.page().show_axes(ui)));
        }
    }
}
