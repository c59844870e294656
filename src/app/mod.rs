//! The window: one folder a tab. Panels draw state and change what is wanted; each tab's `advance` then does the work.

mod compare;
mod expansion;
mod experiments;
mod files;
mod header;
mod live_tab;
mod live_times;
mod memory;
mod offscreen;
mod ping_pong;
mod remote;
mod subject;
mod task;
#[cfg(test)]
mod tests;
mod theme;
mod transparency;
mod watcher;
mod widgets;
mod window;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::compare::CompareTab;
pub use self::compare::{Arrangement, Rendition};
use self::expansion::ExpansionTab;
use self::experiments::ExperimentsTab;
use self::live_tab::Bench;
pub use self::memory::Memory;
pub use self::offscreen::{Screenshot, screenshot};
use self::ping_pong::PingPongTab;
pub use self::subject::Selection;
use self::subject::Subject;
use self::transparency::TransparencyTab;
pub use self::window::{NoDisplay, open};
use crate::description::TechniqueFile;
use crate::experiments::user;
use crate::files::Reach;
use crate::gpu::{Clock, Gpu, ShaderFiles};
use crate::oit::{Method, Methods, Settings};

/// In points.
const SMALLEST_WINDOW: glam::Vec2 = glam::Vec2::new(720.0, 480.0);
const USUAL_WINDOW: glam::UVec2 = glam::UVec2::new(1280, 800);
const RESET_WARNING: &str = "The driver reset the GPU, so the window has started again. Finished results are kept.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Tab {
    #[default]
    Transparency,
    Compare,
    Expansion,
    #[strum(serialize = "Ping-pong")]
    PingPong,
    Experiments,
}

/// What the window starts from. It survives a restart of the process.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Session {
    pub tab: Tab,
    /// The user named no tab, so a stored comparison may open in its own.
    #[serde(skip)]
    pub any_tab: bool,
    pub selection: Selection,
    /// The user named no method, so an old context may start with one that it can run.
    pub any_method: bool,
    pub glsl: Option<PathBuf>,
    pub reach: Reach,
    /// For measurements and users' techniques. The window itself is on whichever GPU the system gives it.
    pub device: Option<usize>,
    /// In MiB, for a user's technique.
    pub technique_memory: Option<u32>,
    /// Result files to show.
    pub results: Vec<PathBuf>,
    /// Users' shaders and experiment files.
    pub files: Vec<user::Options>,
    /// In pixels.
    pub size: Option<glam::UVec2>,
    pub position: Option<glam::IVec2>,
    pub resumed: bool,
    pub after_reset: bool,
}

pub fn is_result_file(path: &Path) -> bool {
    crate::files::extension(path) == "json"
}

struct App {
    bench: Bench,
    /// As it started, except for the tab.
    session: Session,
    subject: Subject,
    transparency: TransparencyTab,
    expansion: ExpansionTab,
    ping_pong: PingPongTab,
    compare: CompareTab,
    experiments: ExperimentsTab,
    /// About the window as a whole.
    warning: Option<String>,
}

impl App {
    fn new(gpu: &Gpu, mut session: Session) -> Result<Self> {
        let method = &mut session.selection.settings.method;
        if std::mem::take(&mut session.any_method) && !gpu.capabilities().has(method.needs) {
            *method = Methods::built_in()
                .iter()
                .find(|method| gpu.capabilities().has(method.needs))
                .unwrap_or(method)
                .clone();
        }
        let (files, clock) = (ShaderFiles::new(session.glsl.as_deref(), &session.reach)?, Clock::choose(gpu)?);
        let mut experiments = ExperimentsTab::new(&session, gpu.capabilities().is_software())?;
        // After a restart nothing runs by itself: that file may be what reset the GPU.
        session.files.iter().for_each(|file| experiments.open_file(file.clone(), !session.resumed));
        session.results.iter().try_for_each(|path| experiments.open(path))?;
        if std::mem::take(&mut session.any_tab) && experiments.shows_comparison() {
            session.tab = Tab::Compare;
        }
        let transparency = TransparencyTab::new(gpu, clock, files.clone())?;
        let (compare, subject) = (CompareTab::new(gpu, clock, files.clone())?, Subject::new(gpu, &session));
        let bench = Bench { gpu: gpu.clone(), clock, files, measuring: false, primed: false };
        let (expansion, ping_pong) = Default::default();
        let warning = session.after_reset.then(|| RESET_WARNING.into());
        Ok(Self { bench, session, subject, transparency, compare, expansion, ping_pong, experiments, warning })
    }

    fn show(&mut self, ui: &mut egui::Ui) {
        // A tiling window manager may give less than the smallest size. Then the edges are cut off, not the layout.
        let size = ui.max_rect().size().max(SMALLEST_WINDOW.to_array().into());
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(egui::Rect::from_min_size(ui.max_rect().min, size)));
        for dropped in ui.input(|input| input.raw.dropped_files.clone()) {
            self.open(dropped.path());
        }
        header::show(ui, &mut self.session.tab, self.bench.gpu.capabilities(), self.bench.clock);
        if self.warning.is_some() {
            let warning = |ui: &mut egui::Ui| widgets::dismissable(ui, theme::WARNING, &mut self.warning);
            egui::Panel::top("warning").frame(theme::panel()).show(ui, warning);
        }
        self.experiments.advance();
        (self.bench.measuring, self.bench.primed) = (self.experiments.is_measuring(), self.transparency.is_primed());
        match self.session.tab {
            Tab::Expansion => self.expansion.show(ui, &self.bench),
            Tab::PingPong => self.ping_pong.show(ui, &self.bench),
            Tab::Transparency => self.transparency.show(ui, &mut self.subject, self.experiments.is_measuring()),
            Tab::Compare => {
                self.compare.show(ui, &mut self.subject, &mut self.experiments);
                self.compare.drawn().for_each(|settings| self.transparency.note_array_of(settings, &self.subject));
            }
            Tab::Experiments => self.experiments.show(ui),
        }
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            widgets::drop_hint(ui);
        }
        // Threads and the shader watcher are polled, so there is a frame now and then even at rest.
        ui.request_repaint_after_secs(0.25);
    }

    fn open(&mut self, path: &Path) {
        if is_result_file(path) || user::is_experiment_file(path) {
            self.experiments.open_or_complain(path);
            self.session.tab = if self.experiments.shows_comparison() { Tab::Compare } else { Tab::Experiments };
        } else {
            if self.session.tab != Tab::Compare {
                self.session.tab = Tab::Transparency;
            }
            let (name, selection) = (path.to_string_lossy(), &mut self.subject.selection);
            match self.session.tab {
                _ if !TechniqueFile::is_at(path) => self.subject.open(&name),
                Tab::Compare => selection.comparing.against.method = Method::of_path(&name),
                _ => selection.settings.method = Method::of_path(&name),
            }
        }
    }

    /// Whether the tab does not yet show what is wanted.
    fn is_busy(&self) -> bool {
        match self.session.tab {
            Tab::Transparency => self.subject.is_loading() || self.transparency.is_behind(&self.subject.selection),
            Tab::Compare => self.compare.is_busy(&self.subject),
            _ => false,
        }
    }

    /// Whether the tab shows a picture, perhaps still without its figures.
    fn has_picture(&self) -> bool {
        !self.is_busy() || self.session.tab == Tab::Compare && self.compare.has_pictures()
    }

    /// The session to go on with in a new process, once the user has asked for that or a reset has taken the context.
    fn restart_request(&self) -> Option<Session> {
        let (selection, after_reset) = (&self.subject.selection, self.bench.gpu.was_reset());
        let mut selection = (after_reset || self.transparency.needs_restart(selection)).then(|| selection.clone())?;
        // If the window's own drawing is the cause, drawing the same again would never end.
        if after_reset && self.session.after_reset && !self.experiments.is_measuring() {
            selection = Selection::default();
        }
        // A user's technique may be what reset the GPU, so it does not run again by itself.
        for settings in [&mut selection.settings, &mut selection.comparing.against] {
            if after_reset && settings.method.is_users() {
                *settings = Settings::default();
            }
        }
        let (results, files) = (self.experiments.keep_results(), self.experiments.open_files());
        Some(Session { selection, results, files, resumed: true, after_reset, ..self.session.clone() })
    }
}
