//! The files of a user's experiment: read once, and only from the folders allowed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::text;

const MOST_TEXT_BYTES: u64 = 16 << 20;

/// Workers get the text that the runner read, so that a save during a run cannot mix two versions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Files {
    /// Canonical.
    readable: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    texts: IndexMap<PathBuf, String>,
    /// Every file that was looked for, found or not.
    #[serde(skip)]
    pub sought: IndexSet<PathBuf>,
}

impl Files {
    /// `named` are the files that the user asked for, and `includes` the further folders that they allow.
    pub fn allow(&mut self, named: &[PathBuf], includes: &[PathBuf]) -> Result<()> {
        self.sought.extend(named.iter().cloned());
        for file in named {
            let real = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
            self.readable.extend([real, Path::new(".").join(folder_of(file)).canonicalize()?]);
        }
        for folder in includes {
            let real = folder.canonicalize().ok().filter(|real| real.is_dir());
            self.readable.push(real.with_context(|| format!("--include: there is no folder {}", folder.display()))?);
        }
        self.includes = includes.to_vec();
        Ok(())
    }

    /// The file that `from` names: beside it, or else in an included folder.
    pub fn find(&mut self, from: &Path, written: &str) -> PathBuf {
        let written = written.trim().replace('\\', "/");
        let beside = folder_of(from).join(&written);
        let mut places = [beside.clone()].into_iter().chain(self.includes.iter().map(|folder| folder.join(&written)));
        let found = places.find(|path| self.exists(path)).unwrap_or(beside);
        self.sought.insert(found.clone());
        found
    }

    /// `open` is the shader and the includes that lead here. As in shader packs, a leading `/` stands for an included
    /// folder, or else for the shader's own.
    pub fn find_include(&mut self, open: &[PathBuf], written: &str) -> PathBuf {
        let [shader, from] = [open.first(), open.last()].map(|path| path.map_or(Path::new(""), PathBuf::as_path));
        let rooted = written.replace('\\', "/").strip_prefix('/').and_then(|rest| {
            let roots = self.includes.iter().map(PathBuf::as_path).chain([folder_of(shader)]);
            roots.map(|root| root.join(rest)).find(|path| self.exists(path))
        });
        self.sought.extend(rooted.clone());
        rooted.unwrap_or_else(|| self.find(from, written))
    }

    fn exists(&self, path: &Path) -> bool {
        self.texts.contains_key(path) || path.exists()
    }

    /// As it was before it went through a forum post: with plain line ends and spaces, and no code fence.
    pub fn text(&mut self, path: &Path) -> Result<String> {
        if let Some(text) = self.texts.get(path) {
            return Ok(text.clone());
        }
        let held: usize = self.texts.values().map(String::len).sum();
        ensure!(
            held as u64 + path.metadata().map_or(0, |metadata| metadata.len()) <= MOST_TEXT_BYTES,
            "{}: an experiment's text is limited to {} MiB in all",
            path.display(),
            MOST_TEXT_BYTES >> 20
        );
        let text = self.confined(|| text::read(path))?.replace("\r\n", "\n").replace('\r', "\n");
        let text = unfenced(&text::with_plain_spaces(text.into()));
        self.texts.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    pub fn confined<T>(&self, read: impl FnOnce() -> T) -> T {
        text::confined(&self.readable, read)
    }
}

/// Keeps every line's number.
fn unfenced(text: &str) -> String {
    let fenced = text.split_once("```").filter(|(before, _)| before.trim().is_empty());
    let inside =
        fenced.and_then(|(before, rest)| Some((before, rest.trim_end().strip_suffix("```")?.split_once('\n')?.1)));
    inside.map_or(text.to_owned(), |(before, code)| format!("{before}\n{code}"))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}
