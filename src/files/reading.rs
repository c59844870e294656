//! Reading a file, and remembering that it is an input.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

use crate::text;

const MOST_BYTES: u64 = 2 << 30;

/// Canonical. It is kept here so that no reader can forget to protect its file from an output.
static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub(super) fn note_input(path: &Path) {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner).extend(path.canonicalize());
}

pub(super) fn is_input(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| INPUTS.lock().unwrap_or_else(PoisonError::into_inner).contains(&real))
}

/// Devices and pipes are refused, since they may never end.
pub fn open(path: &Path) -> Result<File> {
    let open = || {
        let metadata = fs::metadata(path)?;
        ensure!(!metadata.is_dir(), "it is a folder");
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() <= MOST_BYTES, "it is larger than the limit of {} GiB", MOST_BYTES >> 30);
        note_input(path);
        Ok(File::open(path)?)
    };
    open().with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(text::with_plain_lines(&read_bytes(path)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_name_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("vast.obj");
        assert!(read_text(&path).unwrap_err().to_string().contains("vast.obj"));
        File::create(&path).unwrap().set_len(MOST_BYTES + 1).unwrap();
        let error = format!("{:#}", read_text(&path).unwrap_err());
        assert!(error.ends_with("vast.obj: it is larger than the limit of 2 GiB"));
    }
}
