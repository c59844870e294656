//! The Experiments tab. Everything in it is made from an experiment's declaration and its record.

mod bank_diagram;
mod chart;
mod controls;
mod inspector;
mod job;
mod results;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use egui::Ui;

use self::job::Job;
use super::files::FileQuestion;
use super::{theme, widgets};
use crate::experiments;
use crate::measure::{self, Choices, Declaration, Experiment, Plan, Recipe, Record, Request, Scale, text_of};
use crate::report;

/// One experiment, what the user has chosen for it, and its latest result.
struct Page {
    declaration: Declaration,
    /// `None` for a result that cannot be run from here.
    experiment: Option<Box<dyn Experiment>>,
    choices: Choices,
    record: Option<Record>,
    view: results::ResultView,
}

pub struct ExperimentsTab {
    pages: Vec<Page>,
    selected: usize,
    scale: Scale,
    glsl: Option<PathBuf>,
    device: Option<usize>,
    /// The page being measured, and the work.
    job: Option<(usize, Job)>,
    notice: Option<String>,
    error: Option<String>,
    exporting: FileQuestion,
}

impl ExperimentsTab {
    pub fn new(glsl: Option<PathBuf>, device: Option<usize>, software: bool) -> Result<Self> {
        let page = |name: &str| {
            let experiment =
                experiments::catalogue(&Recipe { experiment: name.into(), glsl: glsl.clone(), ..Recipe::default() })?;
            Ok(Page::new(experiment.declaration(), Some(experiment)))
        };
        Ok(Self {
            pages: experiments::names().map(page).collect::<Result<_>>()?,
            selected: 0,
            scale: Scale { software, ..Scale::default() },
            glsl,
            device,
            job: None,
            notice: None,
            error: None,
            exporting: FileQuestion::default(),
        })
    }

    /// Shows stored results, each on its experiment's page.
    pub fn open(&mut self, path: &Path) -> Result<()> {
        for record in Record::read(path)? {
            self.selected =
                self.pages.iter().position(|page| page.declaration.name == record.experiment).unwrap_or_else(|| {
                    let declaration = Declaration {
                        name: record.experiment.clone(),
                        question: record.question.clone(),
                        ..Declaration::default()
                    };
                    self.pages.push(Page::new(declaration, None));
                    self.pages.len() - 1
                });
            self.pages[self.selected].record = Some(record);
        }
        Ok(())
    }

    pub fn open_or_complain(&mut self, path: &Path) {
        self.error = self.open(path).err().map(|error| format!("{error:#}"));
    }

    /// Writes the results to a temporary file, for a restarted window to open.
    pub fn keep_results(&self) -> Vec<PathBuf> {
        let records: Vec<Record> = self.pages.iter().filter_map(|page| page.record.clone()).collect();
        let path = std::env::temp_dir().join(format!("vitro-window-{}.json", std::process::id()));
        Vec::from_iter((!records.is_empty() && report::write(&records, &path, true).is_ok()).then_some(path))
    }

    pub fn is_measuring(&self) -> bool {
        self.job.is_some()
    }

    pub fn advance(&mut self) {
        let Some((page, job)) = &mut self.job else { return };
        let record = &mut self.pages[*page].record;
        if let Some(so_far) = job.take_news().filter(|so_far| !so_far.cases.is_empty()) {
            *record = Some(so_far);
        }
        match job.outcome() {
            None => return,
            Some(Ok(finished)) if !finished.cases.is_empty() => *record = Some(finished),
            Some(Err(error)) if !error.is::<measure::Cancelled>() => self.error = Some(format!("{error:#}")),
            Some(_) => {}
        }
        self.job = None;
    }

    pub fn show(&mut self, ui: &mut Ui) {
        egui::Panel::left("experiment controls")
            .frame(theme::panel())
            .resizable(false)
            .exact_size(theme::SIDE_PANEL_WIDTH + 30.0)
            .show(ui, |ui| controls::show(ui, self));
        egui::CentralPanel::no_frame().frame(egui::Frame::new().fill(theme::WELL).inner_margin(14)).show(ui, |ui| {
            widgets::dismissable(ui, theme::ERROR, &mut self.error);
            widgets::dismissable(ui, theme::QUIET, &mut self.notice);
            let Page { declaration, record, view, .. } = &mut self.pages[self.selected];
            results::show(ui, declaration, record.as_ref(), view);
        });
        if let Some(path) = self.exporting.answer(ui.ctx()) {
            let record = self.pages[self.selected].record.as_ref().context("there is no result to export");
            match record.and_then(|record| report::write(std::slice::from_ref(record), &path, false)) {
                Ok(()) => self.notice = Some(format!("Saved {}", path.display())),
                Err(error) => self.error = Some(format!("{error:#}")),
            }
        }
    }

    fn start(&mut self) {
        let Page { declaration, choices, .. } = &self.pages[self.selected];
        let mut arguments = vec!["run".to_owned(), declaration.name.clone()];
        for (axis, values) in choices {
            arguments.extend([
                "--set".into(),
                format!("{axis}={}", values.iter().map(text_of).collect::<Vec<_>>().join(",")),
            ]);
        }
        arguments.extend(self.scale.quick.then(|| "--quick".into()));
        arguments.extend(self.glsl.iter().flat_map(|folder| ["--glsl".into(), folder.display().to_string()]));
        arguments.extend(self.device.iter().flat_map(|number| ["--device".into(), number.to_string()]));
        let request = Request {
            recipe: Recipe { experiment: declaration.name.clone(), glsl: self.glsl.clone(), ..Recipe::default() },
            choices: choices.clone(),
            plan: if self.scale.quick { Plan::QUICK } else { Plan::THOROUGH },
            device: self.device,
            command: measure::command_line(arguments),
        };
        (self.job, self.error) = (Some((self.selected, Job::start(request))), None);
    }
}

impl Page {
    fn new(declaration: Declaration, experiment: Option<Box<dyn Experiment>>) -> Self {
        Self { declaration, experiment, choices: Choices::new(), record: None, view: results::ResultView::default() }
    }
}
