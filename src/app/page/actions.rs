//! Running, stopping, copying and exporting.

use std::path::Path;

use anyhow::{Context, Result};
use egui::{Button, ProgressBar, RichText, Ui};

use super::Page;
use crate::app::theme;
use crate::app::widgets::note;
use crate::experiments::Run;
use crate::measure::Record;
use crate::report;

pub const REPORT_FORMATS: [(&str, &[&str]); 4] =
    [("Web page", &["html"]), ("Forum post", &["md"]), ("JSON", &["json"]), ("CSV", &["csv"])];

/// Gives what to tell the user.
pub fn export(record: Option<&Record>, path: &Path) -> Result<String> {
    let paths = report::write(std::slice::from_ref(record.context("there is no result to export")?), path, false)?;
    Ok(format!("Saved {}", Vec::from_iter(paths.iter().rev().map(|path| path.display().to_string())).join(", ")))
}

impl Page {
    /// The measurement under way, with the button that stops it.
    pub fn show_progress(&self, ui: &mut Ui, stop: &str) {
        let Some((job, _)) = &self.job else { return };
        ui.add(ProgressBar::new(job.progress.done).desired_height(6.0));
        ui.horizontal(|ui| {
            if ui.button(stop).on_hover_text("Stops the worker, and keeps the cases finished so far.").clicked() {
                job.cancel();
            }
            ui.add(egui::Label::new(RichText::new(job.progress.to_string()).small()).truncate());
        });
    }

    pub fn show_actions(&mut self, ui: &mut Ui) {
        if self.is_measuring() {
            return self.show_progress(ui, "Cancel");
        }
        let cases = self.plan.as_ref().filter(|_| self.fault.is_none()).map(|plan| &plan.cases);
        let can_run = matches!(cases, Some(Ok(_))) && !self.wants_run;
        match cases {
            _ if self.wants_run => note(ui, "It runs as soon as the GPU is free.", theme::QUIET),
            Some(Ok(cases)) if cases.len() == 1 => note(ui, "1 case, in at least three processes", theme::QUIET),
            Some(Ok(cases)) => {
                note(ui, &format!("{} cases, each in at least three processes", cases.len()), theme::QUIET)
            }
            Some(Err(error)) => note(ui, error, theme::ERROR),
            None if self.run.subjects.is_empty() => {
                note(ui, "This result cannot be run again from here.", theme::QUIET)
            }
            None => note(ui, if self.fault.is_some() { "It has a mistake in it." } else { "Reading" }, theme::QUIET),
        };
        ui.horizontal(|ui| {
            let run = Button::new(RichText::new("Run").strong()).fill(theme::ACCENT).min_size(egui::vec2(64.0, 24.0));
            let tooltip = "Measures in worker processes, one at a time. The window stops its own drawing meanwhile.";
            self.wants_run |= ui.add_enabled(can_run, run).on_hover_text(tooltip).clicked();
            ui.checkbox(&mut self.run.quick, "Quick").on_hover_text("A small sweep with few samples.");
            let tooltip =
                "Markdown for a forum, with the findings and your own files. `vitro run` and a paste here repeat it.";
            let copy = ui
                .add_enabled(self.record.is_some() && !self.is_stale(), Button::new("Copy post"))
                .on_hover_text(tooltip);
            if copy.on_disabled_hover_text("A post needs a result of the text as it is now.").clicked() {
                let copied = self
                    .record
                    .as_deref()
                    .map(report::post)
                    .transpose()
                    .map(|post| ui.copy_text(post.unwrap_or_default()));
                self.tell(copied.map(|()| "The post is on the clipboard.".into()));
            }
            let tooltip = "HTML, Markdown with its charts, JSON or CSV, by the file's extension.";
            if ui.add_enabled(self.record.is_some(), Button::new("Export…")).on_hover_text(tooltip).clicked() {
                let name = self.record.as_ref().map(|record| format!("{}.html", record.experiment));
                self.exporting.ask("Export the result", &REPORT_FORMATS, name);
            }
        });
        if let Some(path) = self.exporting.answer(ui.ctx()) {
            self.tell(export(self.record.as_deref(), &path));
        }
    }

    pub fn tell(&mut self, outcome: Result<String>) {
        match outcome {
            Ok(notice) => self.notice = Some(notice),
            Err(error) => self.error = Some(format!("{error:#}")),
        }
    }

    /// Runs what a claim needs, and with it what the answers so far rest on, since times are compared only within a run.
    pub(super) fn test(&mut self, claim: &str) {
        let findings = self.record.iter().flat_map(|record| &record.findings);
        let answered =
            findings.filter(|own| own.verdict != crate::measure::Verdict::Untested).map(|own| own.claim.as_str());
        let all = Vec::from_iter(self.plan.iter().flat_map(|plan| &plan.questions).map(|own| own.claim.to_lowercase()));
        let telling_start = |claim: &str| {
            let starts = claim.match_indices(' ').skip(2).map(|(end, _)| &claim[..end]);
            let is_telling =
                |start: &&str| all.iter().filter(|other| other.contains(&start.to_lowercase())).count() <= 1;
            starts.into_iter().find(is_telling).unwrap_or(claim).to_owned()
        };
        let questions = answered.chain([claim]).map(telling_start).collect();
        (self.run, self.wants_run) = (Run { questions, skipped: Vec::new(), ..self.run.clone() }, true);
    }
}
