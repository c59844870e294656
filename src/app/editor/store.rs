//! Keeps unsaved drafts on disk, each in a file of its own, so that they outlive a restart or a crash.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use crate::files;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    #[serde(flatten)]
    draft: Draft,
}

/// The oldest first. One that cannot be read is left as it is.
pub fn all(folder: &Path) -> Vec<(PathBuf, Result<Draft>)> {
    let mut paths = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.retain(|path| files::extension(path) == "json");
    paths.sort();
    let read = |path: &Path| {
        let Stored { format, draft } = serde_json::from_slice(&files::read_bytes(path)?)?;
        ensure!(format <= FORMAT, "it needs a newer vitro");
        ensure!(!draft.run.subjects.is_empty(), "it names nothing to run");
        Ok(draft)
    };
    paths.into_iter().map(|path| (path.clone(), read(&path).with_context(|| path.display().to_string()))).collect()
}

pub fn new_path(folder: &Path) -> PathBuf {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    folder.join(format!("{now}-{:04x}.json", fastrand::u16(..)))
}

/// `None` removes it.
pub fn write(path: &Path, draft: Option<&Draft>) -> Result<()> {
    let Some(draft) = draft else { return if path.exists() { Ok(std::fs::remove_file(path)?) } else { Ok(()) } };
    let folder = files::folder_of(path);
    std::fs::create_dir_all(folder).with_context(|| format!("{} cannot be made", folder.display()))?;
    files::write(path, &serde_json::to_vec_pretty(&Stored { format: FORMAT, draft: draft.clone() })?)
}
