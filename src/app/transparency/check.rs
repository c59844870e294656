//! Whether the shaders of a `--glsl` folder still draw the right picture. A worker checks that after each save.

use std::rc::{Rc, Weak};

use egui::Ui;

use crate::app::job::Job;
use crate::app::remote::Venue;
use crate::app::{theme, widgets};
use crate::measure::{CaseResult, Plan, Request, Status};
use crate::oit::{Settings, Surfaces, View};

#[derive(Default)]
pub struct Check {
    /// The saves, the technique and the scene that it is of.
    of: Option<(u32, Settings, Weak<Surfaces>)>,
    job: Option<Job>,
    outcome: Option<CaseResult>,
}

impl Check {
    pub fn is_running(&self) -> bool {
        self.job.is_some()
    }

    pub fn is_wrong(&self) -> bool {
        self.outcome.as_ref().is_some_and(CaseResult::has_fault)
    }

    /// It starts again when it is next asked for.
    pub fn stop(&mut self) {
        self.job.iter().for_each(Job::cancel);
        self.of.take_if(|_| self.job.is_some());
        self.job.take_if(|job| job.outcome().is_some());
    }

    pub fn advance(&mut self, saves: u32, venue: &Venue, settings: &Settings, view: &View) {
        let is_current = |own: &(u32, Settings, Weak<_>)| {
            (own.0, &own.1) == (saves, settings) && own.2.as_ptr() == Rc::as_ptr(&venue.surfaces)
        };
        if self.of.as_ref().is_some_and(is_current) {
            let Some(outcome) = self.job.as_mut().and_then(Job::outcome) else { return };
            return (self.job, self.outcome) = (None, outcome.ok().and_then(|record| record.cases.into_iter().next()));
        }
        self.outcome = None;
        self.stop();
        if self.job.is_none() {
            let (recipe, params) = venue.case(settings, view);
            let (choices, amendments, command) = (
                params.into_iter().map(|(axis, value)| (axis, vec![value])).collect(),
                Default::default(),
                String::new(),
            );
            self.job = Some(Job::start(Request {
                recipe,
                choices,
                amendments,
                plan: Plan::CHECK,
                device: venue.device,
                command,
            }));
            self.of = Some((saves, settings.clone(), Rc::downgrade(&venue.surfaces)));
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        let (colour, text) = match &self.outcome {
            _ if self.is_running() => (theme::ACCENT, "Checking the edited shaders against the CPU".into()),
            Some(CaseResult { status: Status::Wrong, reason: Some(why), .. }) => {
                (theme::ERROR, format!("The edited shaders are wrong: {why}."))
            }
            Some(CaseResult { status: Status::Ok, checked: true, .. }) => {
                (theme::GOOD, "The edited shaders pass the check against the CPU.".into())
            }
            Some(CaseResult { cause: None, .. }) => (theme::WARNING, "The edited shaders could not be checked.".into()),
            _ => return,
        };
        widgets::banner(ui, colour, |ui| ui.colored_label(if self.is_running() { theme::TEXT } else { colour }, text));
    }
}
