//! The Experiments tab. Everything in it is made from an experiment's declaration and its record.

mod bank_diagram;
mod chart;
mod controls;
mod file;
mod inspector;
mod job;
mod results;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use egui::{ProgressBar, RichText, Ui};

use self::file::UserFile;
use self::job::Job;
pub use self::results::{finding, table};
use super::files::FileQuestion;
use super::{theme, widgets};
use crate::experiments::{self, user};
use crate::files::{self, Reach};
use crate::measure::{self, Choices, Declaration, Experiment, Plan, Recipe, Record, Request, Scale, text_of};
use crate::report;

/// One experiment, what the user has chosen for it, and its latest result.
struct Page {
    declaration: Declaration,
    /// `None` for a result that cannot be run from here.
    experiment: Option<Box<dyn Experiment>>,
    recipe: Recipe,
    /// `Some` for a user's shader or experiment file.
    file: Option<UserFile>,
    choices: Choices,
    record: Option<Rc<Record>>,
    view: results::ResultView,
}

pub struct ExperimentsTab {
    pages: Vec<Page>,
    selected: usize,
    scale: Scale,
    glsl: Option<PathBuf>,
    reach: Reach,
    device: Option<usize>,
    /// The page being measured, and the work.
    job: Option<(usize, Job)>,
    notice: Option<String>,
    error: Option<String>,
    exporting: FileQuestion,
    opening: FileQuestion,
}

impl ExperimentsTab {
    pub fn new(session: &super::Session, software: bool) -> Result<Self> {
        let (glsl, reach, device) = (session.glsl.clone(), session.reach.clone(), session.device);
        let page = |name: &str| {
            let recipe = Recipe { experiment: name.into(), glsl: glsl.clone(), ..Recipe::default() };
            let experiment = experiments::catalogue(&recipe)?;
            Ok(Page { recipe, ..Page::new(experiment.declaration(), Some(experiment)) })
        };
        Ok(Self {
            pages: experiments::names().map(page).collect::<Result<_>>()?,
            selected: 0,
            scale: Scale { software, ..Scale::default() },
            glsl,
            reach,
            device,
            job: None,
            notice: None,
            error: None,
            exporting: FileQuestion::default(),
            opening: FileQuestion::default(),
        })
    }

    /// Shows stored results, each on its experiment's page.
    pub fn open(&mut self, path: &Path) -> Result<()> {
        for record in Record::read(path)? {
            self.selected = self.page_for(&record.experiment, &record.question);
            self.pages[self.selected].record = Some(record.into());
        }
        Ok(())
    }

    fn page_for(&mut self, name: &str, question: &str) -> usize {
        self.pages.iter().position(|page| page.declaration.name == name).unwrap_or_else(|| {
            let declaration = Declaration { name: name.into(), question: question.into(), ..Declaration::default() };
            self.pages.push(Page::new(declaration, None));
            self.pages.len() - 1
        })
    }

    /// Measures for the Compare tab. It goes through here so that only one measurement runs at a time.
    pub fn start_comparison(&mut self, request: Request) -> Result<()> {
        let Declaration { name, question, .. } = experiments::catalogue(&request.recipe)?.declaration();
        (self.job, self.error) = (Some((self.page_for(&name, &question), Job::start(request))), None);
        Ok(())
    }

    /// The last one that was concluded, here or in a file.
    pub fn comparison(&self) -> Option<&Rc<Record>> {
        self.pages.iter().filter_map(|page| page.record.as_ref()).find(|record| record.winner.is_some())
    }

    /// Whether that is the result on show.
    pub fn shows_comparison(&self) -> bool {
        self.pages[self.selected].record.as_ref().is_some_and(|record| !record.pictures.is_empty())
    }

    /// Why the last measurement did not run.
    pub fn take_error(&mut self) -> Option<String> {
        self.error.take()
    }

    /// The measurement under way, with the button that stops it.
    pub fn show_progress(&self, ui: &mut Ui, stop: &str) {
        let Some((_, job)) = &self.job else { return };
        ui.add(ProgressBar::new(job.progress.done).desired_height(6.0));
        ui.add(egui::Label::new(RichText::new(job.progress.to_string()).small()).truncate());
        if ui.button(stop).on_hover_text("Stops the worker, and keeps the cases finished so far.").clicked() {
            job.cancel();
        }
    }

    /// Gives a user's file a page, or goes to the one that it has.
    pub fn open_file(&mut self, options: user::Options, run: bool) {
        let is_it = |page: &Page| page.file.as_ref().is_some_and(|file| file.options.paths == options.paths);
        self.selected = self.pages.iter().position(is_it).unwrap_or_else(|| {
            let declaration = Declaration { name: options.name(), ..Declaration::default() };
            self.pages.push(Page { file: Some(UserFile::new(options)), ..Page::new(declaration, None) });
            self.pages.len() - 1
        });
        self.pages[self.selected].reload(run);
    }

    pub fn open_files(&self) -> Vec<user::Options> {
        self.pages.iter().filter_map(|page| Some(page.file.as_ref()?.options.clone())).collect()
    }

    /// Why the file on show does not run, if it does not.
    pub fn fault(&self) -> Option<&String> {
        self.pages[self.selected].file.as_ref()?.fault.as_ref()
    }

    pub fn open_or_complain(&mut self, path: &Path) {
        if user::has_known_extension(path) {
            let includes = self.reach.includes().to_vec();
            return self.open_file(user::Options { paths: vec![path.into()], includes, ..Default::default() }, true);
        }
        self.error = self.open(path).err().map(|error| format!("{error:#}"));
    }

    /// Writes the results to a temporary file, for a restarted window to open.
    pub fn keep_results(&self) -> Vec<PathBuf> {
        let records: Vec<Record> = self.pages.iter().filter_map(|page| page.record.as_deref().cloned()).collect();
        let keep = || files::write_temporary("vitro-window-", "json", report::json(&records, true).as_bytes()).ok();
        Vec::from_iter((!records.is_empty()).then(keep).flatten())
    }

    pub fn is_measuring(&self) -> bool {
        self.job.is_some()
    }

    pub fn advance(&mut self) {
        for (index, page) in self.pages.iter_mut().enumerate() {
            if page.file.as_mut().is_some_and(|file| file.files.was_saved()) {
                self.job.take_if(|(running, _)| *running == index);
                page.reload(true);
            }
        }
        let waiting = self.pages.iter().position(|page| page.file.as_ref().is_some_and(|file| file.wants_run));
        if let Some(index) = waiting.filter(|_| self.job.is_none()) {
            self.start(index, self.pages[index].file.as_ref().is_some_and(|file| file.quick));
        }
        let Some((page, job)) = &mut self.job else { return };
        let page = &mut self.pages[*page];
        if let Some(so_far) = job.take_news() {
            page.take(so_far);
        }
        match job.outcome() {
            None => return,
            Some(Ok(finished)) => page.take(finished),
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
            let Page { declaration, record, view, file, .. } = &mut self.pages[self.selected];
            file.iter().for_each(|file| file.show_fault(ui, record.is_some()));
            results::show(ui, declaration, record.as_deref(), view);
        });
        if let Some(path) = self.opening.answer(ui.ctx()) {
            self.open_or_complain(&path);
        }
        if let Some(path) = self.exporting.answer(ui.ctx()) {
            match export(self.pages[self.selected].record.as_deref(), &path) {
                Ok(notice) => self.notice = Some(notice),
                Err(error) => self.error = Some(format!("{error:#}")),
            }
        }
    }

    fn start(&mut self, index: usize, quick: bool) {
        let Page { declaration, choices, recipe, file, .. } = &mut self.pages[index];
        let mut arguments = vec!["run".to_owned()];
        arguments.extend(file.as_ref().map_or(vec![declaration.name.clone()], UserFile::arguments));
        if let Some(file) = file {
            (file.quick, file.wants_run, file.fault) = (quick, false, None);
        }
        for (axis, values) in &*choices {
            arguments.extend([
                "--set".into(),
                format!("{axis}={}", values.iter().map(text_of).collect::<Vec<_>>().join(",")),
            ]);
        }
        arguments.extend(quick.then(|| "--quick".into()));
        arguments.extend(self.glsl.iter().flat_map(|folder| ["--glsl".into(), folder.display().to_string()]));
        arguments.extend(self.reach.includes().iter().flat_map(|own| ["--include".into(), own.display().to_string()]));
        arguments.extend(self.device.iter().flat_map(|number| ["--device".into(), number.to_string()]));
        let request = Request {
            recipe: Recipe { glsl: self.glsl.clone(), reach: self.reach.clone(), ..recipe.clone() },
            choices: choices.clone(),
            plan: if quick { Plan::QUICK } else { Plan::THOROUGH },
            device: self.device,
            command: measure::command_line(arguments),
        };
        (self.job, self.error) = (Some((index, Job::start(request))), None);
    }
}

pub const REPORT_FORMATS: [(&str, &[&str]); 4] =
    [("Web page", &["html"]), ("Forum post", &["md"]), ("JSON", &["json"]), ("CSV", &["csv"])];

/// Gives what to tell the user.
pub fn export(record: Option<&Record>, path: &Path) -> Result<String> {
    let paths = report::write(std::slice::from_ref(record.context("there is no result to export")?), path, false)?;
    Ok(format!("Saved {}", Vec::from_iter(paths.iter().rev().map(|path| path.display().to_string())).join(", ")))
}

impl Page {
    fn new(declaration: Declaration, experiment: Option<Box<dyn Experiment>>) -> Self {
        let (recipe, file, choices, record, view) = Default::default();
        Self { declaration, experiment, recipe, file, choices, record, view }
    }

    fn reload(&mut self, run: bool) {
        let Some(file) = &mut self.file else { return };
        let loaded = file.read().and_then(|recipe| Ok((experiments::catalogue(&recipe)?, recipe)));
        (file.wants_run, file.fault) = (run && loaded.is_ok(), loaded.as_ref().err().map(|error| format!("{error:#}")));
        let Ok((experiment, recipe)) = loaded else {
            self.experiment = None;
            return;
        };
        let declaration = experiment.declaration();
        let is_unchanged = |name: &String| {
            declaration.axes.iter().any(|axis| axis.name == *name && self.declaration.axes.contains(axis))
        };
        self.choices.retain(|name, _| is_unchanged(name));
        (self.declaration, self.experiment, self.recipe) = (declaration, Some(experiment), recipe);
    }

    /// A broken edit leaves the last good result where it is.
    fn take(&mut self, record: Record) {
        let is_broken = record.cases.iter().all(|case| case.status == measure::Status::Failed);
        if let Some(file) = &mut self.file {
            file.fault = record.cases.first().filter(|_| is_broken).and_then(|case| case.reason.clone());
        }
        // Nor does a comparison that is under way take the place of one that is concluded.
        let is_unfinished = record.winner.is_none() && self.record.as_ref().is_some_and(|own| own.winner.is_some());
        if !record.cases.is_empty() && !is_unfinished && (self.file.is_none() || !is_broken) {
            self.record = Some(record.into());
        }
    }
}
