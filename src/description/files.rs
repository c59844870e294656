//! The files of a user's experiment: read once, and only from the folders allowed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::files::{Reach, Texts, folder_of};
use crate::glsl::{Includes, Text, is_foreign};
use crate::gpu::ShaderFiles;
use crate::scene;

const MOST_TEXT_BYTES: u64 = 16 << 20;

/// Workers get the text that the runner read, so that a save during a run cannot mix two versions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Files {
    pub reach: Reach,
    /// The named files' folders and the included ones, as they were given.
    roots: Vec<PathBuf>,
    /// As they were read.
    texts: Texts,
    /// What each model takes as a mesh.
    mesh_bytes: IndexMap<PathBuf, u64>,
    /// For a technique: vitro's own shaders, which it includes from their root.
    #[serde(skip)]
    pub library: Option<ShaderFiles>,
    /// Every file that was looked for, found or not.
    #[serde(skip)]
    pub sought: IndexSet<PathBuf>,
    /// The whole paths that texts name, each with what a post has in its place.
    #[serde(default)]
    respelt: IndexMap<String, String>,
}

impl Files {
    pub fn holding(path: &Path, text: &str) -> Self {
        Self { texts: [(path.to_owned(), text.to_owned())].into(), ..Self::default() }
    }

    /// `named` are the files that the user asked for. Each brings its folder within reach, unless it is held.
    pub fn allow(&mut self, named: &[PathBuf], reach: &Reach) -> Result<()> {
        self.sought.extend(named.iter().cloned());
        self.reach = reach.clone();
        self.roots =
            named.iter().map(|file| folder_of(file).to_owned()).chain(reach.includes().iter().cloned()).collect();
        for file in named.iter().filter(|file| reach.held(file).is_none()) {
            file.metadata().with_context(|| format!("cannot read {}", file.display()))?;
            self.reach = self.reach.and(file).and(folder_of(file));
        }
        Ok(())
    }

    /// Those that a post may show.
    pub fn quotable(&self, named: &[PathBuf]) -> Texts {
        let is_made = |path: &Path| named.iter().any(|file| folder_of(path) == file);
        let shown = self.texts.iter().filter(|(path, _)| named.contains(path) || !is_foreign(path) && !is_made(path));
        let respelt = |text: &String| self.respelt.iter().fold(text.clone(), |text, (old, new)| text.replace(old, new));
        shown.map(|(path, text)| (path.clone(), respelt(text))).collect()
    }

    /// The file that `from` names: beside it, or else in an included folder.
    pub fn find(&mut self, from: &Path, written: &str) -> PathBuf {
        let (typed, written) = (written.trim(), written.trim().replace('\\', "/"));
        let beside = folder_of(from).join(&written);
        let places =
            || [beside.clone()].into_iter().chain(self.reach.includes().iter().map(|folder| folder.join(&written)));
        let found = places().find(|path| self.exists(path)).or_else(|| self.reach.held_anywhere(&written).cloned());
        let found = found.or_else(|| places().find(|path| path.exists())).unwrap_or(beside.clone());
        // Reports name it, and would tell the folders that it leads through.
        let is_roundabout = Path::new(&written).has_root() || written.contains("..");
        let direct = |root: &PathBuf| {
            let (real, within) = (found.canonicalize().ok()?, Path::new(".").join(root).canonicalize().ok()?);
            Some(root.join(real.strip_prefix(within).ok()?))
        };
        let found = self.roots.iter().filter(|_| is_roundabout).find_map(direct).unwrap_or(found.clone());
        if Path::new(&written).has_root() {
            let short = found.strip_prefix(folder_of(from)).unwrap_or(&found);
            self.respelt.insert(typed.into(), short.to_string_lossy().replace('\\', "/"));
        }
        self.sought.insert(found.clone());
        found
    }

    /// `open` is the shader and the includes that lead here. As in shader packs, a leading `/` stands for an included
    /// folder, or else for the shader's own.
    fn find_include(&mut self, open: &[PathBuf], written: &str) -> PathBuf {
        let [shader, from] = [open.first(), open.last()].map(|path| path.map_or(Path::new(""), PathBuf::as_path));
        let rooted = written.replace('\\', "/").strip_prefix('/').and_then(|rest| {
            let roots = self.reach.includes().iter().map(PathBuf::as_path).chain([folder_of(shader)]);
            roots.map(|root| root.join(rest)).find(|path| self.exists(path))
        });
        self.sought.extend(rooted.clone());
        rooted.unwrap_or_else(|| self.find(from, written))
    }

    fn exists(&self, path: &Path) -> bool {
        self.texts.contains_key(path) || self.reach.has(path)
    }

    pub fn text(&mut self, path: &Path) -> Result<String> {
        if let Some(text) = self.texts.get(path) {
            return Ok(text.clone());
        }
        let on_disk = || self.reach.check(path).map(|()| path.metadata().map_or(0, |metadata| metadata.len()));
        let bytes = self.reach.held(path).map_or_else(on_disk, |text| Ok(text.len() as u64))?;
        ensure!(
            self.texts.values().map(String::len).sum::<usize>() as u64 + bytes <= MOST_TEXT_BYTES,
            "{}: an experiment's text is limited to {} MiB in all",
            path.display(),
            MOST_TEXT_BYTES >> 20
        );
        let text = super::forum::restored(path, self.reach.read_text(path)?)?;
        self.texts.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    /// `most` only shortens the wait for a model that is far too large.
    pub fn mesh_bytes(&mut self, model: &Path, most: u64) -> Result<u64> {
        if let Some(&known) = self.mesh_bytes.get(model) {
            return Ok(known);
        }
        let bytes = scene::mesh_bytes(&model.display().to_string(), &self.reach, most)?;
        self.mesh_bytes.insert(model.to_owned(), bytes);
        Ok(bytes)
    }
}

impl Includes for Files {
    fn include(&mut self, open: &[PathBuf], written: &str) -> Result<Text> {
        if let Some(library) = self.library.as_ref().filter(|_| ShaderFiles::is_built_in(written)) {
            return library.read(written);
        }
        let path = self.find_include(open, written);
        let advice = if written.starts_with('/') { "; --include DIR names the folder that `/` stands for" } else { "" };
        Ok(Text::of_file(&path, self.text(&path).map_err(|error| anyhow!("{error:#}{advice}"))?))
    }
}
