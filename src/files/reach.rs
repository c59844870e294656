//! Which files a file may name. People run strangers' files and post the result, so that is not every file.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::folder_of;
use super::reading::{note_input, read_text};
use crate::text;

const OUTSIDE: &str = "it is not in the folder of the file that names it; --include DIR allows another";
/// Where exporters and model sites put what belongs to a model, beside the model's own folder.
const NEIGHBOURS: [&str; 4] = ["textures", "tex", "maps", "materials"];

/// Files that are held in memory, as in a post or the editor.
pub type Texts = IndexMap<PathBuf, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// From `--include`, as they were given.
    includes: Vec<PathBuf>,
    /// Where a model's files are looked for besides.
    neighbours: Vec<PathBuf>,
    /// Canonical, so that no symbolic link leads out of them.
    folders: Vec<PathBuf>,
    /// They take the place of the files of those names, whether or not there are any.
    texts: Texts,
}

impl Reach {
    pub fn of_includes(includes: &[PathBuf]) -> Result<Self> {
        let real = |folder: &PathBuf| {
            let real = folder.canonicalize().ok().filter(|real| real.is_dir());
            real.with_context(|| format!("--include: there is no folder {}", folder.display()))
        };
        Ok(Self {
            folders: includes.iter().map(real).collect::<Result<_>>()?,
            includes: includes.to_vec(),
            ..Self::default()
        })
    }

    pub fn includes(&self) -> &[PathBuf] {
        &self.includes
    }

    /// Also looks for files in this folder.
    pub fn including(&self, folder: &Path) -> Self {
        Self { includes: self.includes.iter().cloned().chain([folder.to_owned()]).collect(), ..self.and(folder) }
    }

    pub fn holding(&self, texts: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        let more = texts.into_iter().map(|(path, text)| (direct(&path), text));
        Self { texts: self.texts.clone().into_iter().chain(more).collect(), ..self.clone() }
    }

    pub fn held(&self, path: &Path) -> Option<&String> {
        self.texts.get(&direct(path))
    }

    /// A post's files have lost the folders that they were found in.
    pub fn held_anywhere(&self, written: &str) -> Option<&PathBuf> {
        let names = direct(written.as_ref());
        let names = PathBuf::from_iter(names.components().filter(|part| matches!(part, Component::Normal(_))));
        self.texts.keys().filter(|path| path.ends_with(&names)).min_by_key(|path| path.as_os_str().len())
    }

    /// Whether it is held, or there and within reach.
    pub fn has(&self, path: &Path) -> bool {
        self.held(path).is_some() || self.takes_in(path)
    }

    pub fn read_text(&self, path: &Path) -> Result<String> {
        self.held(path).cloned().map_or_else(|| self.check(path).and_then(|()| read_text(path)), Ok)
    }

    /// Also this folder or file, and all below it.
    pub fn and(&self, place: &Path) -> Self {
        self.with(Path::new(".").join(place).canonicalize())
    }

    /// Also the folders beside a model's own that hold images and materials. One that is a link stays out of reach.
    pub fn and_neighbours_of(&self, model: &Path) -> Self {
        let own = Path::new(".").join(folder_of(model)).canonicalize();
        let entries = own.ok().and_then(|own| own.parent()?.read_dir().ok()).into_iter().flatten().flatten();
        let is_neighbour = |name: &OsStr| NEIGHBOURS.iter().any(|known| name.eq_ignore_ascii_case(known));
        let neighbours =
            Vec::from_iter(entries.filter(|entry| is_neighbour(&entry.file_name())).map(|entry| entry.path()));
        Self { neighbours: neighbours.clone(), ..self.with(neighbours) }
    }

    fn with(&self, more: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { folders: self.folders.iter().cloned().chain(more).collect(), ..self.clone() }
    }

    fn takes_in(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.folders.iter().any(|folder| real.starts_with(folder)))
    }

    /// A missing file passes only if its folder does, so the answer does not tell what exists elsewhere.
    pub fn check(&self, path: &Path) -> Result<()> {
        let whole = Path::new(".").join(path);
        let present = whole.ancestors().find(|part| part.symlink_metadata().is_ok());
        let climbs =
            |present: &Path| whole.strip_prefix(present).is_ok_and(|rest| rest.iter().any(|name| name == ".."));
        let is_within = present.is_some_and(|present| self.takes_in(present) && !climbs(present));
        ensure!(is_within, "cannot read {}: {OUTSIDE}", path.display());
        Ok(())
    }

    /// Finds what a file in `folder` names. The name may come from another machine: with backslashes, in another letter
    /// case, or under folders that are not here. One that is missing within reach gives the path as written.
    pub fn locate(&self, folder: &Path, written: &str) -> Result<PathBuf> {
        let folders =
            || std::iter::once(folder).chain(self.includes.iter().chain(&self.neighbours).map(PathBuf::as_path));
        let mut candidates = folders().flat_map(|folder| candidates(folder, written));
        if let Some(found) = candidates.find(|path| self.takes_in(path)) {
            return Ok(found);
        }
        let literal = folder.join(portable(written));
        if is_remote(written) || portable(written).get(1..3) == Some(":/") || self.check(&literal).is_err() {
            bail!(OUTSIDE);
        }
        Ok(literal)
    }

    /// Protects what a file names from being an output, whether or not it is read or may be.
    pub fn note_named(&self, folder: &Path, written: &str) {
        let paths = candidates(folder, written).take(1).chain(self.locate(folder, written));
        paths.for_each(|path| note_input(&path));
    }

    /// Like [`Self::locate`], for what may lie in any folder.
    pub fn locate_anywhere(folder: &Path, written: &str) -> PathBuf {
        candidates(folder, written).next().unwrap_or_else(|| folder.join(portable(written)))
    }
}

/// Without `.`, and without the `..` that follow a name.
fn direct(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.into_iter().collect()
}

fn portable(written: &str) -> String {
    written.trim_matches('"').replace('\\', "/")
}

/// Merely looking at such a path makes Windows log in to that host.
fn is_remote(written: &str) -> bool {
    portable(written).starts_with("//")
}

/// The files that the name may mean: as it is written, then without ever more of its leading folders.
fn candidates<'a>(folder: &'a Path, written: &str) -> impl Iterator<Item = PathBuf> + use<'a> {
    let path = PathBuf::from(portable(written));
    let literal = (!is_remote(written)).then(|| folder.join(&path));
    let names = path.components().filter(|name| matches!(name, Component::Normal(_) | Component::ParentDir));
    let names: Vec<OsString> = names.map(|name| name.as_os_str().to_owned()).collect();
    let follow = move |names: &[OsString]| names.iter().try_fold(folder.to_owned(), |at, name| entry(&at, name));
    let endings = (0..names.len()).filter_map(move |first| follow(&names[first..]));
    literal.into_iter().chain(endings).filter(|path| path.is_file())
}

/// The name came through [`text::of`], so the folder's names do too.
fn entry(folder: &Path, name: &OsStr) -> Option<PathBuf> {
    let plain = |name: &OsStr| text::of(name.as_encoded_bytes()).to_lowercase();
    let (exact, wanted) = (folder.join(name), plain(name));
    let alike = || Path::new(".").join(folder).read_dir().ok()?.flatten().find(|own| plain(&own.file_name()) == wanted);
    if exact.exists() { Some(exact) } else { alike().map(|own| folder.join(own.file_name())) }
}
