//! The settings that the window remembers between launches. `docs/window.md` describes the file.
//!
//! Stored files must stay readable: add fields with defaults, and never change or remove one.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::compare::Comparing;
use super::{Selection, Session, Tab};
use crate::oit::{Faces, Method, Settings, ViewOptions};
use crate::scene::Conditions;
use crate::{files, scene, toml_file};

const FORMAT: u64 = 1;
/// A drag changes the settings at every frame.
const WRITE_INTERVAL: Duration = Duration::from_secs(1);
const LARGEST_SIDE: u32 = 8192;

/// The primer is left out, since it would change every time shown without having been asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Remembered {
    format: u64,
    /// In points, and from before it was maximised.
    pub size: UVec2,
    pub maximised: bool,
    tab: Tab,
    scene: String,
    opacity: Option<f32>,
    /// Only read: the first release had this in place of `faces`.
    #[serde(skip_serializing)]
    cull: bool,
    faces: Faces,
    msaa: Option<u32>,
    heat_map: bool,
    mark_truncated: bool,
    technique: Settings,
    compare: Comparing,
}

impl Default for Remembered {
    fn default() -> Self {
        let Selection { scene, settings: technique, comparing: compare, .. } = Selection::default();
        let (maximised, tab, opacity, cull, faces, msaa, heat_map, mark_truncated) = Default::default();
        let (format, size) = (FORMAT, super::USUAL_WINDOW);
        Self {
            format,
            size,
            maximised,
            tab,
            scene,
            opacity,
            cull,
            faces,
            msaa,
            heat_map,
            mark_truncated,
            technique,
            compare,
        }
    }
}

impl Remembered {
    fn parse(text: &str) -> Result<Self> {
        let mut remembered: Self = toml_file::parse(text, FORMAT)?;
        if std::mem::take(&mut remembered.cull) {
            remembered.faces = Faces::Front;
        }
        let Self { size, opacity, compare, .. } = &remembered;
        ensure!(
            size.min_element() > 0 && size.max_element() <= LARGEST_SIDE,
            "`size` has sides of 1 to {LARGEST_SIDE}"
        );
        ensure!(opacity.is_none_or(|opacity| (0.0..=1.0).contains(&opacity)), "`opacity` is from 0 to 1");
        remembered.conditions().check()?;
        ensure!((0.0..=1.0).contains(&compare.wipe), "`wipe` is from 0 to 1");
        Ok(remembered)
    }

    fn conditions(&self) -> Conditions {
        Conditions { msaa: self.msaa, ..Conditions::default() }
    }

    /// A scene or technique whose file is gone gives way to the default one.
    pub fn session(&self) -> Session {
        let Self { tab, opacity, faces, heat_map, mark_truncated, technique: settings, compare, .. } = self.clone();
        let mut selection =
            Selection { settings, heat_map, mark_truncated, comparing: compare, ..Selection::default() };
        let is_gone = |settings: &Settings| settings.method.is_users() && !Path::new(&settings.method.name).exists();
        if is_gone(&selection.settings) {
            selection.settings = Settings::default();
        }
        if is_gone(&selection.comparing.against) {
            selection.comparing.against = Comparing::default().against;
        }
        if scene::check_exists(&self.scene).is_ok() {
            selection.scene = self.scene.clone();
            selection.options = ViewOptions {
                opacity,
                faces: Some(faces).filter(|own| *own != Faces::default()),
                ..ViewOptions::default()
            };
        }
        selection.options.conditions = self.conditions();
        Session { tab, selection, ..Session::default() }
    }

    pub fn note_window(&mut self, points: UVec2, maximised: bool) {
        self.maximised = maximised;
        if !maximised && points.min_element() > 0 {
            self.size = points.min(UVec2::splat(LARGEST_SIDE));
        }
    }

    /// `own_opacity` is the one that the scene opens at by itself. A scene that has not loaded is not noted.
    pub fn note(&mut self, tab: Tab, selection: &Selection, own_opacity: Option<f32>) {
        (self.tab, self.technique, self.compare) = (tab, selection.settings.clone(), selection.comparing.clone());
        for settings in [&mut self.technique, &mut self.compare.against].into_iter().filter(|own| own.method.is_users())
        {
            let path = std::path::absolute(&settings.method.name);
            path.into_iter().for_each(|path| settings.method = Method::of_path(&path.to_string_lossy()));
        }
        (self.heat_map, self.mark_truncated) = (selection.heat_map, selection.mark_truncated);
        self.msaa = selection.options.conditions.msaa;
        let Some(view) = &selection.view else { return };
        (self.opacity, self.faces) = (view.opacity.filter(|_| view.opacity != own_opacity), view.faces);
        let file = Path::new(&selection.scene).extension().and_then(|_| std::path::absolute(&selection.scene).ok());
        self.scene = file.map_or(selection.scene.clone(), |file| file.to_string_lossy().into_owned());
    }
}

/// Where the window keeps what it remembers.
pub fn folder() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()?.config_dir().join("vitro"))
}

pub struct Memory {
    path: PathBuf,
    pub stored: Remembered,
    written_at: Instant,
}

impl Memory {
    /// A file that cannot be read gives no `Memory`, and so is never written over.
    pub fn open() -> Result<Self> {
        let path = folder()?.join("window.toml");
        let read = || Remembered::parse(&files::read_text(&path)?).with_context(|| path.display().to_string());
        let stored = if path.exists() { read()? } else { Remembered::default() };
        Ok(Self { path, stored, written_at: Instant::now() })
    }

    pub fn is_due(&self) -> bool {
        self.written_at.elapsed() >= WRITE_INTERVAL
    }

    pub fn store(&mut self, settings: Remembered) -> Result<()> {
        self.written_at = Instant::now();
        let text = toml::to_string(&settings)?;
        if text != toml::to_string(&self.stored)? {
            let folder = self.path.parent().context("the settings have no folder")?;
            std::fs::create_dir_all(folder).with_context(|| format!("{} cannot be made", folder.display()))?;
            files::write(&self.path, text.as_bytes())?;
            self.stored = settings;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::{Arrangement, Rendition};

    const FIXTURE: &str = include_str!("../../tests/fixtures/format-1/window.toml");

    #[test]
    fn the_format_1_fixture_keeps_its_meaning() {
        let remembered = Remembered::parse(FIXTURE).unwrap();
        assert_eq!((remembered.size, remembered.maximised), (UVec2::new(900, 640), true));
        let Session { tab, selection, .. } = remembered.session();
        let Selection { scene, options, settings, heat_map, mark_truncated, comparing, .. } = selection;
        assert_eq!(
            (tab, scene.as_str(), options.opacity, options.faces),
            (Tab::PingPong, "shells", Some(0.25), Some(Faces::Front))
        );
        assert_eq!(settings.label(), "bma stage=compute sort=heap array_size=24");
        assert_eq!((heat_map, mark_truncated), (true, true));
        assert_eq!((comparing.arrangement, comparing.rendition), (Arrangement::Flicker, Rendition::Flip));
        assert_eq!(comparing.against.label(), "weighted weight=eq7");
        let mut by_another = comparing.against;
        by_another.method = Method::named("moments").unwrap();
        assert_eq!(by_another.label(), "moments=6");
        assert_eq!(Remembered::parse(&toml::to_string(&remembered).unwrap()).unwrap(), remembered);
    }

    #[test]
    fn values_that_no_control_could_give_are_refused() {
        for (from, to, cause) in [
            ("array_size = 24", "array_size = 0", "`array_size` takes"),
            ("moments = 6", "moments = 5", "unknown moments `5`"),
            ("opacity = 0.25", "opacity = nan", "`opacity` is from"),
            ("[900, 640]", "[0, 640]", "`size` has"),
            ("cull", "cul", "line 7, column 1: unknown key `cul`; did you mean `cull`?"),
            ("format = 1", "format = 2", "a newer vitro"),
        ] {
            let error = Remembered::parse(&FIXTURE.replace(from, to)).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn any_window_gives_a_file_that_can_be_read() {
        for points in [UVec2::ZERO, UVec2::new(16_384, 500)] {
            let mut remembered = Remembered::default();
            remembered.note_window(points, false);
            assert_eq!(Remembered::parse(&toml::to_string(&remembered).unwrap()).unwrap(), remembered);
        }
    }

    #[test]
    fn a_scene_that_is_gone_takes_its_opacity_with_it() {
        let selection = Remembered::parse(&FIXTURE.replace("shells", "/gone/model.obj")).unwrap().session().selection;
        assert_eq!((selection.scene.as_str(), selection.options.opacity), (scene::DEFAULT, None));
    }
}
