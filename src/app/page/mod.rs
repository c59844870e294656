//! One run with its choices, its measurement and its latest result. The Experiments tab and the editor are made of these.

mod actions;
mod axes;
mod bank_diagram;
mod chart;
mod inspector;
mod manual;
mod results;

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

pub use self::actions::{REPORT_FORMATS, export};
pub use self::results::{answer, table};
use super::files::FileQuestion;
use super::job::Job;
use super::task::Task;
use crate::experiments::{self, Run, Site};
use crate::measure::{self, Amendments, Declaration, Finding, Params, Record, Request, Scale, Status};

/// What a run's result depends on besides its choices.
#[derive(Clone, Default, PartialEq)]
pub struct Ground {
    pub site: Site,
    pub scale: Scale,
    /// Counts the saves of files that the site reads from disk.
    pub saves: u32,
}

/// A run that has been read, and what it would measure.
pub struct Plan {
    pub request: Request,
    pub declaration: Declaration,
    pub cases: Result<Vec<Params>, String>,
    /// Its findings before anything has run.
    questions: Vec<Finding>,
}

#[derive(Default)]
pub struct Page {
    pub name: String,
    /// It has no subject if the page only shows a result.
    pub run: Run,
    /// The last that could be made.
    pub plan: Option<Rc<Plan>>,
    /// Why the run as it is now has none, or why none of its cases ran.
    pub fault: Option<String>,
    /// Every file that the plan looked for.
    pub sought: Vec<PathBuf>,
    pub record: Option<Rc<Record>>,
    /// It starts once it is planned and the GPU is free.
    pub wants_run: bool,
    pub notice: Option<String>,
    pub error: Option<String>,
    /// A built-in shader on which the user wants to try a fix.
    pub wants_fix: Option<String>,
    /// What the plan is, or is being, made from.
    planned: (Run, Ground),
    planning: Option<Task<(Result<Plan>, Vec<PathBuf>)>>,
    /// With what it measures.
    job: Option<(Job, Ground)>,
    /// Of the record, unless that came from a file.
    measured: Option<Ground>,
    view: results::ResultView,
    exporting: FileQuestion,
}

impl Plan {
    /// This compiles nothing: a stranger's shader runs only in workers.
    fn of(run: &Run, Ground { site, scale, .. }: &Ground, sought: &mut Vec<PathBuf>) -> Result<Self> {
        let (request, scale) = (run.request(site, sought)?, Scale { quick: run.quick, ..*scale });
        let experiment = experiments::catalogue(&request.recipe)?;
        let cases = |amendments: &Amendments| amendments.cases(experiment.as_ref(), scale, &request.choices);
        let questions = measure::questions(experiment.as_ref(), cases(&Amendments::default()).unwrap_or_default());
        let cases = cases(&request.amendments).map_err(|error| format!("{error:#}"));
        Ok(Self { declaration: experiment.declaration(), cases, questions, request })
    }
}

impl Page {
    pub fn of(run: Run) -> Self {
        Self { name: run.subjects[0].display().to_string(), run, ..Self::default() }
    }

    pub fn showing(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn is_measuring(&self) -> bool {
        self.job.is_some()
    }

    /// Whether its plan, or its fault, is that of the run as it is now.
    pub fn is_planned(&self) -> bool {
        self.planning.is_none() && self.planned.0 == self.run
    }

    /// Whether a shader or file has changed since the result was measured.
    pub fn is_stale(&self) -> bool {
        let now = &self.planned.1;
        self.measured.as_ref().is_some_and(|then| then.site != now.site || then.saves != now.saves)
    }

    pub fn show_stored(&mut self, record: Record) {
        (self.record, self.measured) = (Some(record.into()), None);
    }

    pub fn start(&mut self, request: Request) {
        (self.job, self.error, self.wants_run) = (Some((Job::start(request), self.planned.1.clone())), None, false);
    }

    pub fn stop(&self) {
        self.job.iter().for_each(|(job, _)| job.cancel());
    }

    /// `is_free` tells that nothing else uses the GPU.
    pub fn advance(&mut self, ground: &Ground, is_free: bool) {
        if let Some(task) = self.planning.take_if(|task| task.is_finished()) {
            let plan;
            (plan, self.sought) = task.outcome().unwrap_or_else(|error| (Err(error), Vec::new()));
            self.fault = plan.as_ref().err().map(|error| format!("{error:#}"));
            self.plan = plan.ok().map(Rc::new).or(self.plan.take());
        }
        if self.planning.is_none() && (&self.planned.0, &self.planned.1) != (&self.run, ground) {
            self.planned = (self.run.clone(), ground.clone());
            let ((run, ground), mut sought) = (self.planned.clone(), Vec::new());
            let has_subject = !run.subjects.is_empty();
            self.planning =
                has_subject.then(|| Task::start(move || Ok((Plan::of(&run, &ground, &mut sought), sought))));
        }
        self.follow_job();
        if self.wants_run && self.is_planned() && self.job.is_none() && (is_free || self.fault.is_some()) {
            self.wants_run = false;
            self.plan
                .clone()
                .filter(|_| self.fault.is_none())
                .into_iter()
                .for_each(|plan| self.start(plan.request.clone()));
        }
    }

    fn follow_job(&mut self) {
        let Some((job, ground)) = &mut self.job else { return };
        let is_outdated = ground.site != self.planned.1.site || ground.saves != self.planned.1.saves;
        if is_outdated {
            job.cancel();
        }
        let (ground, so_far, outcome) = (ground.clone(), job.take_news(), job.outcome());
        self.job.take_if(|_| outcome.is_some());
        let (record, is_final) = match outcome {
            Some(Err(error)) => return self.error = (!error.is::<measure::Cancelled>()).then(|| format!("{error:#}")),
            Some(Ok(record)) => (Some(record), true),
            None => (so_far, false),
        };
        let is_outdated = is_outdated || self.wants_run;
        let Some(record) = record.filter(|record| !is_outdated && !record.cases.is_empty()) else { return };
        // A broken edit leaves the last good result where it is, and so does a verdict that needs every case.
        let is_broken = record.cases.iter().all(|case| case.status == Status::Failed)
            && (self.record.is_some() || self.run.is_users());
        let needs_all = self.run.subjects.is_empty() || !self.run.fix.is_empty() || self.run.is_users();
        if is_broken && is_final {
            self.error = record.cases[0].reason.clone().filter(|_| !record.cases[0].is_bad_input());
        } else if !is_broken && (is_final || !needs_all) {
            (self.record, self.measured) = (Some(record.into()), Some(ground));
        }
    }
}
