//! The Transparency tab: a scene drawn live by one technique.

mod controls;
mod depth;
mod live;
mod timeline;
mod timing;
mod viewport;
mod watcher;

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result};
use egui::Ui;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use self::live::Live;
use super::files::FileQuestion;
use super::task::Task;
use super::theme;
use crate::experiments::PRIMER_LENGTH;
use crate::gpu::{Clock, Gpu, ShaderFiles};
use crate::oit::{Settings, View, ViewOptions};
use crate::scene::{self, Scene};

/// Everything that the user has chosen here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wishes {
    pub scene: String,
    /// How a scene is first seen.
    pub options: ViewOptions,
    /// How it is seen now, once it is loaded.
    pub view: Option<View>,
    pub settings: Settings,
    pub primer: bool,
    pub primer_length: u32,
    pub heat_map: bool,
    pub mark_truncated: bool,
}

impl Default for Wishes {
    fn default() -> Self {
        Self {
            scene: scene::DEFAULT.into(),
            options: ViewOptions::default(),
            view: None,
            settings: Settings::default(),
            primer: false,
            primer_length: PRIMER_LENGTH,
            heat_map: false,
            mark_truncated: false,
        }
    }
}

pub struct TransparencyTab {
    wishes: Wishes,
    live: Live,
    /// The source being loaded, and the work.
    loading: Option<(String, Task<Scene>)>,
    /// Without its parts, which are on the GPU.
    scene: Option<Scene>,
    /// The view that the scene opened with.
    home: Option<View>,
    viewport_size: UVec2,
    paused: bool,
    notice: Option<String>,
    error: Option<String>,
    opening: FileQuestion,
    saving: FileQuestion,
}

impl TransparencyTab {
    pub fn new(gpu: &Gpu, clock: Clock, files: ShaderFiles, wishes: Wishes) -> Result<Self> {
        let source = wishes.scene.clone();
        let mut tab = Self {
            live: Live::new(gpu, clock, files)?,
            wishes,
            loading: None,
            scene: None,
            home: None,
            viewport_size: UVec2::ONE,
            paused: false,
            notice: None,
            error: None,
            opening: FileQuestion::default(),
            saving: FileQuestion::default(),
        };
        tab.open(&source);
        Ok(tab)
    }

    /// Starts loading. The present scene stays until the new one is whole.
    pub fn open(&mut self, source: &str) {
        let owned = source.to_owned();
        self.loading = Some((source.to_owned(), Task::start(move || scene::load(&owned))));
    }

    /// While a measurement runs, nothing is drawn but the last picture.
    pub fn show(&mut self, ui: &mut Ui, measuring: bool) {
        egui::Panel::left("transparency controls")
            .frame(theme::panel())
            .resizable(false)
            .exact_size(theme::SIDE_PANEL_WIDTH)
            .show(ui, |ui| egui::ScrollArea::vertical().show(ui, |ui| controls::show(ui, self, measuring)));
        egui::Panel::bottom("transparency figures").frame(theme::panel()).resizable(false).exact_size(176.0).show(
            ui,
            |ui| {
                ui.horizontal_top(|ui| {
                    let (layout, height) = (egui::Layout::top_down(egui::Align::Min), ui.available_height());
                    let depth_width = (ui.available_width() * 0.3).min(270.0);
                    let timing_size = egui::vec2(ui.available_width() - depth_width - 18.0, height);
                    ui.allocate_ui_with_layout(timing_size, layout, |ui| timing::show(ui, &self.live));
                    ui.separator();
                    ui.allocate_ui_with_layout(ui.available_size(), layout, |ui| depth::show(ui, &self.live));
                });
            },
        );
        egui::CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, self, measuring));
        if !measuring {
            self.advance(ui.ctx());
        }
    }

    fn advance(&mut self, context: &egui::Context) {
        if let Some(path) = self.opening.answer(context) {
            self.open(&path.to_string_lossy());
        }
        if let Some(path) = self.saving.answer(context) {
            let saved = self.save_picture(&path);
            self.complain(saved);
        }
        if let Some((source, task)) = self.loading.take_if(|(_, task)| task.is_finished()) {
            let adopted = task.outcome().and_then(|scene| self.adopt(source, scene));
            self.complain(adopted);
        }
        if let Some(view) = &mut self.wishes.view {
            view.size = self.viewport_size;
        }
        if let Some(delay) = self.live.advance(&mut self.wishes, self.paused) {
            context.request_repaint_after(delay);
        }
    }

    fn complain(&mut self, outcome: Result<()>) {
        self.error = outcome.err().map(|error| format!("{error:#}"));
    }

    fn adopt(&mut self, source: String, mut scene: Scene) -> Result<()> {
        let is_first = self.scene.is_none() && source == self.wishes.scene;
        let mut options = self.wishes.options.clone();
        if !is_first {
            // A camera and an opacity belong to the scene that they were given for.
            options = ViewOptions { background: options.background, ..ViewOptions::default() };
        }
        let home = options.view_of(&scene, self.viewport_size)?;
        self.live.set_scene(&scene)?;
        self.notice = Some(options.notes_on(&scene).join("\n")).filter(|notes| !notes.is_empty());
        let resumed = self.wishes.view.take().filter(|_| is_first);
        self.wishes = Wishes { scene: source, options, view: resumed.or(Some(home.clone())), ..self.wishes.clone() };
        scene.parts = Vec::new();
        (self.scene, self.home) = (Some(scene), Some(home));
        Ok(())
    }

    fn save_picture(&mut self, path: &Path) -> Result<()> {
        let (texture, _) = self.live.shown().context("there is no picture yet")?;
        let is_png = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        let (path, mut png) = (if is_png { path.to_owned() } else { path.with_added_extension("png") }, Vec::new());
        texture.read_image()?.write_to(&mut Cursor::new(&mut png), image::ImageFormat::Png)?;
        crate::system::write_atomically(&path, &png)?;
        self.notice = Some(format!("Saved {}", path.display()));
        Ok(())
    }

    /// Whether what is shown is not yet what is wanted.
    pub fn is_busy(&self) -> bool {
        self.loading.is_some() || self.live.is_behind(&self.wishes)
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_deref().or(self.live.error.as_deref())
    }

    /// The primer cannot be undone, so wishing it off takes a new process.
    pub fn restart_request(&self) -> Option<Wishes> {
        (self.live.primed && !self.wishes.primer).then(|| self.wishes.clone())
    }

    pub fn wishes(&self) -> Wishes {
        self.wishes.clone()
    }
}
