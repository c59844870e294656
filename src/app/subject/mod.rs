//! What the Transparency and Compare tabs both look at: one scene on the GPU, its camera and its parts.

mod camera;
mod controls;
mod parts;
mod technique;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use egui::Ui;
use glam::UVec2;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::camera::STEERING_HINT;
use self::technique::Techniques;
use super::compare::Comparing;
use super::files::FileQuestion;
use super::remote::Venue;
use super::task::Task;
use super::{Session, theme, widgets};
use crate::experiments::PRIMER_LENGTH;
use crate::files::Reach;
use crate::gpu::Gpu;
use crate::oit::{Settings, Surfaces, View, ViewOptions};
use crate::scene::{self, Scene, SetUp};

/// Everything that the user has chosen in the two tabs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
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
    pub comparing: Comparing,
}

impl Default for Selection {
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
            comparing: Comparing::default(),
        }
    }
}

pub struct Subject {
    pub gpu: Gpu,
    pub selection: Selection,
    pub surfaces: Option<Rc<Surfaces>>,
    pub notice: Option<String>,
    pub error: Option<String>,
    pub techniques: Techniques,
    reach: Reach,
    glsl: Option<PathBuf>,
    device: Option<usize>,
    /// The source being loaded, and the work.
    loading: Option<(String, Task<Scene>)>,
    /// Without its parts, which are on the GPU.
    scene: Option<Scene>,
    /// Each name's own opacity. Parts that share a name are listed, and changed, as one.
    parts: IndexMap<String, f32>,
    part_filter: String,
    /// The view that the scene opened with.
    home: Option<View>,
    picture_size: UVec2,
    opening: FileQuestion,
    saving: FileQuestion,
}

impl Subject {
    pub fn new(gpu: &Gpu, session: &Session) -> Self {
        let Session { selection, reach, glsl, device, technique_memory, .. } = session.clone();
        let source = selection.scene.clone();
        let mut subject = Self {
            gpu: gpu.clone(),
            selection,
            surfaces: None,
            notice: None,
            error: None,
            techniques: Techniques::new(reach.includes(), technique_memory),
            reach,
            glsl,
            device,
            loading: None,
            scene: None,
            parts: IndexMap::new(),
            part_filter: String::new(),
            home: None,
            picture_size: UVec2::ONE,
            opening: FileQuestion::default(),
            saving: FileQuestion::default(),
        };
        subject.open(&source);
        subject
    }

    /// Starts loading. The present scene stays until the new one is whole.
    pub fn open(&mut self, source: &str) {
        let (owned, reach) = (source.to_owned(), self.reach.clone());
        self.loading = Some((source.to_owned(), Task::start(move || scene::load(&owned, &reach))));
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    /// The opacity that the scene opens at by itself.
    pub fn own_opacity(&self) -> Option<f32> {
        self.scene.as_ref()?.default_opacity
    }

    /// `None` until a scene has loaded.
    pub fn venue(&self) -> Option<Venue> {
        let (Selection { scene, primer, primer_length, .. }, surfaces) = (&self.selection, self.surfaces.clone()?);
        let (glsl, reach, device) = (self.glsl.clone(), self.reach.clone(), self.device);
        Some(Venue {
            surfaces,
            scene: scene.clone(),
            primer_length: primer.then_some(*primer_length),
            glsl,
            reach,
            device,
        })
    }

    /// Why a chosen technique's file cannot be read.
    pub fn technique_fault(&self, with_second: bool) -> Option<&str> {
        let second = self.techniques.fault(&self.selection.comparing.against).filter(|_| with_second);
        self.techniques.fault(&self.selection.settings).or(second)
    }

    pub fn advance(&mut self, context: &egui::Context) {
        self.techniques.refresh(&mut self.selection.settings);
        self.techniques.refresh(&mut self.selection.comparing.against);
        if let Some(path) = self.opening.answer(context) {
            self.open(&path.to_string_lossy());
        }
        if let Some(path) = self.saving.answer(context) {
            let saved = self.save_set_up(path);
            self.announce(saved);
        }
        if let Some((source, task)) = self.loading.take_if(|(_, task)| task.is_finished()) {
            self.error =
                task.outcome().and_then(|scene| self.adopt(source, scene)).err().map(|error| format!("{error:#}"));
        }
        if let Some(view) = &mut self.selection.view {
            view.size = self.picture_size;
        }
    }

    /// Says where a file went, or why it did not.
    pub fn announce(&mut self, saved: Result<PathBuf>) {
        match saved {
            Ok(path) => (self.notice, self.error) = (Some(format!("Saved {}", path.display())), None),
            Err(error) => self.error = Some(format!("{error:#}")),
        }
    }

    /// What the user is waiting for, and any error. `activity` is the tab's own.
    pub fn show_status(&mut self, ui: &mut Ui, measuring: bool, activity: Option<String>) {
        let loading =
            self.loading.as_ref().map(|(source, task)| format!("Loading {source} ({} s)", task.elapsed().as_secs()));
        if measuring {
            widgets::banner(ui, theme::WARNING, |ui| ui.label("Drawing is paused while a measurement runs."));
        } else if let Some(activity) = loading.or(activity) {
            widgets::banner(ui, theme::ACCENT, |ui| ui.horizontal(|ui| (ui.spinner(), ui.label(activity))));
        }
        widgets::dismissable(ui, theme::ERROR, &mut self.error);
    }

    fn adopt(&mut self, source: String, mut scene: Scene) -> Result<()> {
        let is_first = self.scene.is_none() && source == self.selection.scene;
        let mut options = self.selection.options.clone();
        if !is_first {
            // A camera and an opacity belong to the scene that they were given for.
            options = ViewOptions { background: options.background, ..ViewOptions::default() };
        }
        let (home, surfaces) = (options.view_of(&scene, self.picture_size)?, Surfaces::upload(&self.gpu, &scene)?);
        self.parts = surfaces.parts().map(|(name, opacity)| (name.to_owned(), opacity)).collect();
        self.notice = Some(options.notes_on(&scene).join("\n")).filter(|notes| !notes.is_empty());
        let resumed = self.selection.view.take().filter(|_| is_first);
        self.selection =
            Selection { scene: source, options, view: resumed.or(Some(home.clone())), ..self.selection.clone() };
        scene.parts = Vec::new();
        (self.scene, self.home, self.surfaces) = (Some(scene), Some(home), Some(Rc::new(surfaces)));
        self.part_filter.clear();
        Ok(())
    }

    fn save_set_up(&self, path: PathBuf) -> Result<PathBuf> {
        let View { camera, background, opacity, ref parts, .. } =
            *self.selection.view.as_ref().context("there is no scene")?;
        let set_up = SetUp { source: &self.selection.scene, reach: &self.reach, camera, background, opacity, parts };
        let text = set_up.text(path.parent().unwrap_or(Path::new(".")))?;
        crate::files::write(&path, text.as_bytes()).map(|()| path)
    }
}
