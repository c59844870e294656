//! Handing on what is on screen: to a scene file and back, and to the editor.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Selection, Subject};
use crate::app::compare::Comparing;
use crate::app::editor::Draft;
use crate::experiments::{Run, Site};
use crate::measure::text_of;
use crate::oit::{CONDITIONS, Settings, View};
use crate::scene::SetUp;

const DEEP_SCENE: &str = "spheres";

/// A scene file's `[window]`. Fields are only ever added.
#[derive(Serialize, Deserialize)]
struct Window {
    #[serde(default)]
    heat_map: bool,
    #[serde(default)]
    mark_truncated: bool,
    technique: Option<Settings>,
    compare: Option<Comparing>,
}

impl Subject {
    pub(super) fn save_set_up(&self, path: PathBuf) -> Result<PathBuf> {
        let Selection { scene: source, view, settings, comparing, heat_map, mark_truncated, .. } =
            self.selection.clone();
        let View { camera, background, opacity, faces, colour_by, parts, materials, conditions, .. } =
            view.context("there is no scene")?;
        let window = toml::Table::try_from(Window {
            heat_map,
            mark_truncated,
            technique: Some(settings),
            compare: Some(comparing),
        })?;
        let (source, reach, parts, materials) = (&*source, &self.reach, &parts, &materials);
        let set_up = SetUp {
            source,
            reach,
            camera,
            background,
            opacity,
            faces,
            colour_by,
            conditions,
            parts,
            materials,
            window,
        };
        let text = set_up.text(path.parent().unwrap_or(Path::new(".")))?;
        crate::files::write(&path, text.as_bytes()).map(|()| path)
    }

    /// A technique whose file is not here stays as it is.
    pub(super) fn take_set_up(&mut self, window: &toml::Table) -> Result<()> {
        if window.is_empty() {
            return Ok(());
        }
        let Window { heat_map, mark_truncated, technique, compare } =
            window.clone().try_into().context("its [window] is passed over")?;
        let (is_here, own) = (
            |settings: &Settings| !settings.method.is_users() || Path::new(&settings.method.name).exists(),
            &mut self.selection,
        );
        (own.heat_map, own.mark_truncated) = (heat_map, mark_truncated);
        own.settings = technique.filter(is_here).unwrap_or(own.settings.clone());
        own.comparing = compare
            .filter(|compare| is_here(&compare.against) && (0.0..=1.0).contains(&compare.wipe))
            .unwrap_or(own.comparing.clone());
        Ok(())
    }

    /// A draft that tries a fix on one of the technique's files, with its settings and on this scene.
    pub fn fixing(&self, shader: &str, site: &Site) -> Result<Draft> {
        let Selection { scene, settings, view, .. } = &self.selection;
        let (method, mut params) = (&settings.method, settings.params());
        params.retain(|axis, _| method.axis(axis).is_some() || axis == "method" && method.file.is_none());
        let opacity = view.as_ref().and_then(|view| view.opacity).map(|opacity| format!("opacity={opacity}"));
        let conditions =
            view.iter().flat_map(|view| view.conditions.texts()).filter(|(name, _)| CONDITIONS.contains(name));
        let scene = if crate::scene::is_built_in(scene) { scene.into() } else { std::path::absolute(scene)? };
        // On a few layers, most of a sort never runs.
        let deep = if scene == Path::new(DEEP_SCENE) { String::new() } else { format!(",{DEEP_SCENE}") };
        let fixed = [format!("scene={}{deep}", scene.display()), "primer=off".into(), "api=glsl".into()];
        let choices = params
            .iter()
            .map(|(axis, value)| format!("{axis}={}", text_of(value)))
            .chain(fixed)
            .chain(opacity)
            .chain(conditions.map(|(name, value)| format!("{name}={value}")))
            .collect();
        match method.file {
            Some(_) => Draft::fixing_technique(method, choices, site),
            None => Draft::fixing(Run { choices, ..Run::of("oit-sort") }, shader, site),
        }
    }
}
