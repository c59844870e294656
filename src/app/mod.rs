//! The window: one folder a tab. Panels draw state and change what is wanted; each tab's `advance` then does the work.

mod code;
mod compare;
mod editor;
mod expansion;
mod experiments;
mod files;
mod header;
mod job;
mod live_tab;
mod live_times;
mod memory;
mod offscreen;
mod page;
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
use self::editor::{Draft, EditorTab};
use self::expansion::ExpansionTab;
use self::experiments::ExperimentsTab;
use self::live_tab::Bench;
pub use self::memory::Memory;
pub use self::offscreen::{Screenshot, screenshot};
use self::page::Ground;
use self::ping_pong::PingPongTab;
pub use self::subject::Selection;
use self::subject::Subject;
use self::task::Task;
use self::transparency::TransparencyTab;
use self::watcher::ShaderWatcher;
pub use self::window::{NoDisplay, goes_through_xwayland, open};
use crate::description::{Kind, TechniqueFile};
use crate::experiments::{Run, Site};
use crate::files::Reach;
use crate::gpu::{Clock, Gpu, ShaderFiles};
use crate::measure::{self, Scale};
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
    Editor,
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
    pub files: Vec<Run>,
    /// In pixels.
    pub size: Option<glam::UVec2>,
    pub position: Option<glam::IVec2>,
    pub after_reset: bool,
}

pub fn is_result_file(path: &Path) -> bool {
    crate::files::extension(path) == "json" && !is_for_editor(path)
}

/// A technique opens where it draws.
pub fn is_for_editor(path: &Path) -> bool {
    Kind::of_file(path).is_some_and(|kind| kind != Kind::Technique)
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
    editor: EditorTab,
    ground: Ground,
    /// Of the `--glsl` folder.
    watcher: Option<ShaderWatcher>,
    /// Finds out what the workers' device has, once that matters. Then it holds nothing.
    probing: Option<Option<Task<Scale>>>,
    /// About the window as a whole.
    warning: Option<String>,
}

impl App {
    /// `drafts` is the folder in which unsaved text is kept.
    fn new(gpu: &Gpu, mut session: Session, drafts: Option<PathBuf>) -> Result<Self> {
        let takes_set_up = session.any_method;
        let method = &mut session.selection.settings.method;
        if std::mem::take(&mut session.any_method) && !gpu.capabilities().has(method.needs) {
            *method = Methods::built_in()
                .iter()
                .find(|method| gpu.capabilities().has(method.needs))
                .unwrap_or(method)
                .clone();
        }
        let (files, clock) = (ShaderFiles::new(session.glsl.as_deref(), &session.reach)?, Clock::choose(gpu)?);
        gpu.compile_in_background();
        let site = Site { glsl: session.glsl.clone(), reach: session.reach.clone(), device: session.device };
        let (mut experiments, mut editor) = (ExperimentsTab::new(), EditorTab::default());
        drafts.into_iter().for_each(|folder| editor.keep_drafts_in(folder));
        // After a restart nothing runs by itself: that file may be what reset the GPU.
        session.files.iter().for_each(|run| editor.open(Draft::opened(run.clone(), &site), session.after_reset));
        session.results.iter().try_for_each(|path| experiments.open(path))?;
        if std::mem::take(&mut session.any_tab) && experiments.shows_comparison() {
            session.tab = Tab::Compare;
        }
        let transparency = TransparencyTab::new(gpu, clock, files.clone())?;
        let (compare, subject) = (CompareTab::new(), Subject::new(gpu, &session, takes_set_up));
        let watcher = files.folder().map(ShaderWatcher::new).transpose()?;
        let ground =
            Ground { site, scale: Scale { software: gpu.capabilities().is_software(), ..Scale::default() }, saves: 0 };
        let bench = Bench { gpu: gpu.clone(), clock, files, measuring: false };
        let (expansion, ping_pong) = Default::default();
        let warning = session.after_reset.then(|| RESET_WARNING.into());
        Ok(Self {
            bench,
            session,
            subject,
            transparency,
            compare,
            expansion,
            ping_pong,
            experiments,
            editor,
            ground,
            watcher,
            probing: None,
            warning,
        })
    }

    fn show(&mut self, ui: &mut egui::Ui) {
        // A tiling window manager may give less than the smallest size. Then the edges are cut off, not the layout.
        let size = ui.max_rect().size().max(SMALLEST_WINDOW.to_array().into());
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(egui::Rect::from_min_size(ui.max_rect().min, size)));
        let dropped =
            ui.input(|input| Vec::from_iter(input.raw.dropped_files.iter().map(|file| file.path().to_owned())));
        match dropped.len() > 1 && dropped.iter().all(|path| Kind::of_name(path) == Some(Kind::Shader)) {
            true => self.edit(Draft::opened(Run { subjects: dropped, ..Run::default() }, &self.ground.site)),
            false => dropped.iter().for_each(|path| self.open(path)),
        }
        self.take_paste(ui);
        header::show(ui, &mut self.session.tab, &self.bench);
        if self.warning.is_some() {
            let warning = |ui: &mut egui::Ui| widgets::dismissable(ui, theme::WARNING, &mut self.warning);
            egui::Panel::top("warning").frame(theme::panel()).show(ui, warning);
        }
        self.advance(ui.ctx());
        let measuring = self.is_measuring();
        self.bench.measuring = measuring;
        match self.session.tab {
            Tab::Expansion => self.expansion.show(ui, &self.bench),
            Tab::PingPong => self.ping_pong.show(ui, &self.bench),
            Tab::Transparency => self.transparency.show(ui, &mut self.subject, &self.ground, measuring),
            Tab::Compare => {
                self.compare.show(
                    ui,
                    &mut self.subject,
                    (&mut self.experiments, self.editor.measuring()),
                    &self.ground,
                );
            }
            Tab::Experiments => self.experiments.show(ui),
            Tab::Editor => self.editor.show(ui, &self.ground.site, self.experiments.measuring()),
        }
        self.follow_requests(ui.ctx());
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            widgets::drop_hint(ui);
        }
        // Threads and the shader watcher are polled, so there is a frame now and then even at rest.
        ui.request_repaint_after_secs(if self.session.tab == Tab::Experiments && self.is_busy() { 0.02 } else { 0.25 });
    }

    fn is_measuring(&self) -> bool {
        self.experiments.measuring().or(self.editor.measuring()).is_some()
    }

    /// Only one measurement runs at a time, and nothing else draws beside it.
    fn advance(&mut self, context: &egui::Context) {
        self.ground.saves += u32::from(self.watcher.as_mut().is_some_and(ShaderWatcher::has_changed));
        let (tab, device) = (self.session.tab, self.session.device);
        if self.probing.is_none() && [Tab::Experiments, Tab::Editor].contains(&tab) && !self.is_measuring() {
            self.probing = Some(Some(Task::start(move || measure::scale_of(device, |_| true, &Default::default()))));
        }
        if let Some(task) = self.probing.as_mut().and_then(|task| task.take_if(|task| task.is_finished())) {
            self.ground.scale = task.outcome().unwrap_or(self.ground.scale);
        }
        if tab != Tab::Transparency || self.is_measuring() {
            self.transparency.rest();
        }
        if tab != Tab::Compare || self.is_measuring() {
            self.compare.rest();
        }
        let is_free = !self.transparency.is_checking();
        let editor_is_idle = self.editor.measuring().is_none() && !self.editor.is_drawing();
        self.experiments.advance(&self.ground, tab == Tab::Experiments, is_free && editor_is_idle);
        self.editor.advance(
            context,
            &self.ground,
            tab == Tab::Editor,
            is_free && self.experiments.measuring().is_none(),
        );
    }

    /// A paste that no text field takes is a new draft, unless an empty file is waiting for it.
    fn take_paste(&mut self, ui: &egui::Ui) {
        let text = |event: &egui::Event| if let egui::Event::Paste(text) = event { Some(text.clone()) } else { None };
        if let Some(text) = ui.input(|input| input.events.iter().find_map(text)).filter(|_| !ui.text_edit_focused()) {
            match self.editor.empty_sheet().filter(|_| self.session.tab == Tab::Editor) {
                Some(sheet) => *sheet = crate::text::with_plain_lines(text.as_bytes()),
                None => self.edit(Draft::pasted(&text, &self.ground.site)),
            }
        }
    }

    fn edit(&mut self, draft: Result<Draft>) {
        self.editor.open(draft, false);
        self.session.tab = Tab::Editor;
    }

    /// What one tab asks of another.
    fn follow_requests(&mut self, context: &egui::Context) {
        let (site, page) = (&self.ground.site, self.experiments.page());
        let of_page = page.wants_fix.take().map(|shader| Draft::fixing(page.run.clone(), &shader, site));
        let of_technique = self.transparency.wants_fix.take().map(|shader| self.subject.fixing(&shader, site));
        of_page.into_iter().chain(of_technique).for_each(|draft| self.edit(draft));
        if let Some(path) = self.experiments.opening.answer(context).or_else(|| self.editor.opening.answer(context)) {
            match is_result_file(&path) {
                true => self.open(&path),
                false => self.edit(Draft::opened(Run::of(path), &self.ground.site)),
            }
        }
    }

    fn open(&mut self, path: &Path) {
        if is_for_editor(path) || self.session.tab == Tab::Editor && TechniqueFile::is_at(path) {
            self.edit(Draft::opened(Run::of(path), &self.ground.site));
        } else if is_result_file(path) {
            self.experiments.page().error = self.experiments.open(path).err().map(|error| format!("{error:#}"));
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
            Tab::Transparency => {
                self.subject.is_loading()
                    || self.transparency.is_behind(&self.subject.selection)
                    || self.transparency.is_checking()
            }
            Tab::Compare => self.compare.is_busy(&self.subject),
            Tab::Experiments => self.experiments.is_busy(),
            Tab::Editor => self.editor.is_busy(),
            _ => false,
        }
    }

    /// Whether the tab shows a picture, perhaps still without its figures.
    fn has_picture(&self) -> bool {
        !self.is_busy() || self.session.tab == Tab::Compare && self.compare.has_pictures()
    }

    /// The session to go on with in a new process, once a reset has taken the context.
    fn restart_request(&self) -> Option<Session> {
        let mut selection = self.bench.gpu.was_reset().then(|| self.subject.selection.clone())?;
        // If the window's own drawing is the cause, drawing the same again would never end.
        if self.session.after_reset && !self.is_measuring() {
            selection = Selection::default();
        }
        // A user's technique may be what reset the GPU, so it does not run again by itself.
        for settings in [&mut selection.settings, &mut selection.comparing.against] {
            if settings.method.is_users() {
                *settings = Settings::default();
            }
        }
        let (results, files) = (self.experiments.keep_results(), self.editor.open_files());
        Some(Session { selection, results, files, after_reset: true, ..self.session.clone() })
    }
}
