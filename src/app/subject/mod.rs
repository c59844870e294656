//! What the Transparency and Compare tabs both look at: one scene on the GPU, its camera and its parts.

mod camera;
mod conditions;
mod controls;
mod parts;
mod set_up;
mod technique;

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use egui::Ui;
use glam::UVec2;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

pub use self::camera::STEERING_HINT;
use self::parts::PartsList;
use self::technique::Techniques;
use super::compare::Comparing;
use super::files::FileQuestion;
use super::remote::Venue;
use super::task::Task;
use super::watcher::PolledFiles;
use super::{Session, theme, widgets};
use crate::experiments::PRIMER_LENGTH;
use crate::files::Reach;
use crate::gpu::Gpu;
use crate::oit::{Gathered, Settings, Surfaces, View, ViewOptions};
use crate::scene::{self, Conditions, Scene};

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
    pub draws_only_on_change: bool,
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
            draws_only_on_change: false,
            comparing: Comparing::default(),
        }
    }
}

/// All of a scene that can be worked out without the GPU.
struct Loaded {
    scene: Scene,
    gathered: Gathered,
    options: ViewOptions,
    home: View,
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
    /// The first scene waits for the picture's size, by which it is framed.
    is_unopened: bool,
    /// The source being loaded, and the work.
    loading: Option<(String, Task<Loaded>)>,
    /// The files that have been shown, for the list of scenes.
    opened: IndexSet<String>,
    /// The file on show.
    file: PolledFiles,
    /// Whether the first scene may bring its own techniques, since the user named none.
    takes_set_up: bool,
    /// Without its parts, which are on the GPU.
    scene: Option<Scene>,
    parts: PartsList,
    /// The view that the scene opened with.
    home: Option<View>,
    picture_size: UVec2,
    opening: FileQuestion,
    saving: FileQuestion,
}

impl Subject {
    pub fn new(gpu: &Gpu, session: &Session, takes_set_up: bool) -> Self {
        let Session { selection, reach, glsl, device, technique_memory, .. } = session.clone();
        Self {
            gpu: gpu.clone(),
            selection,
            surfaces: None,
            notice: None,
            error: None,
            techniques: Techniques::new(&reach, technique_memory),
            reach,
            glsl,
            device,
            is_unopened: true,
            loading: None,
            scene: None,
            parts: PartsList::default(),
            opened: IndexSet::new(),
            file: PolledFiles::default(),
            takes_set_up,
            home: None,
            picture_size: UVec2::ONE,
            opening: FileQuestion::default(),
            saving: FileQuestion::default(),
        }
    }

    /// Starts loading. The present scene stays until the new one is whole.
    pub fn open(&mut self, source: &str) {
        self.is_unopened = false;
        // A camera and an opacity belong to the scene that they were given for.
        let given = &self.selection.options;
        let options = if source == self.selection.scene {
            given.clone()
        } else {
            let conditions =
                Conditions { msaa: given.conditions.msaa, clear: given.conditions.clear, ..Conditions::default() };
            ViewOptions { background: given.background, conditions, ..ViewOptions::default() }
        };
        let (owned, reach, size) = (source.to_owned(), self.reach.clone(), self.picture_size);
        self.loading = Some((
            source.to_owned(),
            Task::start(move || {
                let scene = scene::load(&owned, &reach)?;
                let gathered = Gathered::of(&scene);
                Ok(Loaded { home: options.view_of(&scene, size)?, scene, gathered, options })
            }),
        ));
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some() || self.is_unopened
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
        if self.is_unopened || self.file.was_saved() {
            self.open(&self.selection.scene.clone());
        }
        if let Some((source, task)) = self.loading.take_if(|(_, task)| task.is_finished()) {
            self.error =
                task.outcome().and_then(|loaded| self.adopt(source, loaded)).err().map(|error| format!("{error:#}"));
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

    fn adopt(&mut self, source: String, Loaded { mut scene, gathered, options, home }: Loaded) -> Result<()> {
        let (surfaces, is_same) = (Surfaces::of_gathered(&self.gpu, &scene, gathered)?, source == self.selection.scene);
        self.notice = Some(options.notes_on(&scene).join("\n")).filter(|notes| !notes.is_empty());
        if !is_same || std::mem::take(&mut self.takes_set_up) {
            self.notice =
                self.take_set_up(&scene.window).err().map(|error| format!("{error:#}")).or(self.notice.take());
        }
        // After a save or a restart the view stays, but for what the file now says otherwise.
        let mut view = self.selection.view.take().filter(|_| is_same).unwrap_or(home.clone());
        if let Some(former) = self.home.as_ref().zip(self.scene.as_ref()).filter(|_| is_same) {
            view.camera = if former.1.camera == scene.camera { view.camera } else { home.camera };
            view.faces = if former.0.faces == home.faces { view.faces } else { home.faces };
            view.colour_by = if former.0.colour_by == home.colour_by { view.colour_by } else { home.colour_by };
            view.conditions = if former.1.conditions == scene.conditions { view.conditions } else { home.conditions };
            view.background = home.background;
        }
        self.parts = PartsList::of(&surfaces, std::mem::take(&mut self.parts), is_same);
        let file = Some(source.clone()).filter(|source| !scene::is_built_in(source));
        self.file = PolledFiles::new(file.iter().map(PathBuf::from).collect());
        self.opened.extend(file);
        self.selection = Selection { scene: source, options, view: Some(view), ..self.selection.clone() };
        scene.parts = Vec::new();
        (self.scene, self.home, self.surfaces) = (Some(scene), Some(home), Some(Rc::new(surfaces)));
        Ok(())
    }
}
