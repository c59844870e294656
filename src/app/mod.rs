//! The window: one folder a tab. Panels draw state and change what is wanted; each tab's `advance` then does the work.

mod compare;
mod expansion;
mod experiments;
mod files;
mod header;
mod live_tab;
mod live_times;
mod offscreen;
mod ping_pong;
mod subject;
mod task;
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
pub use self::offscreen::{Screenshot, screenshot};
use self::ping_pong::PingPongTab;
use self::subject::Subject;
pub use self::subject::Wishes;
use self::transparency::TransparencyTab;
pub use self::window::{NoDisplay, open};
use crate::experiments::user;
use crate::gpu::{Clock, Gpu, ShaderFiles};

/// In points.
const SMALLEST_WINDOW: glam::Vec2 = glam::Vec2::new(720.0, 480.0);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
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
    pub wishes: Wishes,
    /// The user named no method, so an old context may start with one that it can run.
    pub any_method: bool,
    pub glsl: Option<PathBuf>,
    /// For measurements. The window itself is on whichever GPU the system gives it.
    pub device: Option<usize>,
    /// Result files to show.
    pub results: Vec<PathBuf>,
    /// Users' shaders and experiment files.
    pub files: Vec<user::Options>,
    /// In pixels.
    pub size: Option<glam::UVec2>,
    pub position: Option<glam::IVec2>,
    pub resumed: bool,
}

pub fn is_result_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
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
}

impl App {
    fn new(gpu: &Gpu, mut session: Session) -> Result<Self> {
        let method = &mut session.wishes.settings.method;
        if std::mem::take(&mut session.any_method) {
            *method = crate::oit::METHODS.iter().find(|method| gpu.capabilities().has(method.needs)).unwrap_or(method);
        }
        let (files, clock) = (ShaderFiles::new(session.glsl.as_deref())?, Clock::choose(gpu)?);
        let mut experiments =
            ExperimentsTab::new(session.glsl.clone(), session.device, gpu.capabilities().is_software())?;
        // After a restart nothing runs by itself: that file may be what reset the GPU.
        session.files.iter().for_each(|file| experiments.open_file(file.clone(), !session.resumed));
        session.results.iter().try_for_each(|path| experiments.open(path))?;
        let transparency = TransparencyTab::new(gpu, clock, files.clone())?;
        let (compare, subject) =
            (CompareTab::new(gpu, clock, files.clone())?, Subject::new(gpu, session.wishes.clone()));
        let bench = Bench { gpu: gpu.clone(), clock, files, measuring: false, primed: false };
        let (expansion, ping_pong) = Default::default();
        Ok(Self { bench, session, subject, transparency, compare, expansion, ping_pong, experiments })
    }

    fn show(&mut self, ui: &mut egui::Ui) {
        for dropped in ui.input(|input| input.raw.dropped_files.clone()) {
            self.open(dropped.path());
        }
        header::show(ui, &mut self.session.tab, self.bench.gpu.capabilities(), self.bench.clock);
        self.experiments.advance();
        (self.bench.measuring, self.bench.primed) = (self.experiments.is_measuring(), self.transparency.is_primed());
        match self.session.tab {
            Tab::Expansion => self.expansion.show(ui, &self.bench),
            Tab::PingPong => self.ping_pong.show(ui, &self.bench),
            Tab::Transparency => self.transparency.show(ui, &mut self.subject, self.experiments.is_measuring()),
            Tab::Compare => {
                self.compare.show(ui, &mut self.subject, self.experiments.is_measuring());
                self.compare.drawn().for_each(|settings| self.transparency.note_array_of(settings));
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
            self.session.tab = Tab::Experiments;
            self.experiments.open_or_complain(path);
        } else {
            if self.session.tab != Tab::Compare {
                self.session.tab = Tab::Transparency;
            }
            self.subject.open(&path.to_string_lossy());
        }
    }

    /// Whether the tab does not yet show what is wanted.
    fn is_busy(&self) -> bool {
        match self.session.tab {
            Tab::Transparency => self.subject.is_loading() || self.transparency.is_behind(&self.subject.wishes),
            Tab::Compare => self.subject.is_loading() || self.compare.is_busy(),
            _ => false,
        }
    }

    /// The session to go on with in a new process, once the user has asked for that or a reset has taken the context.
    fn restart_request(&self) -> Option<Session> {
        let wishes = &self.subject.wishes;
        let wishes = (self.transparency.needs_restart(wishes) || self.bench.gpu.was_reset()).then(|| wishes.clone())?;
        let (results, files) = (self.experiments.keep_results(), self.experiments.open_files());
        Some(Session { wishes, results, files, resumed: true, ..self.session.clone() })
    }
}
