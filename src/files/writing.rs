//! Writing a file. It appears whole or not at all, and only one that the user named is ever replaced or written through.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::folder_of;
use super::reading::is_input;

/// The chunk that ends every PNG file.
const PNG_END_BYTES: usize = 12;
const MOST_LINKS: usize = 40;

/// For failing before long work, and before any other output is written.
pub fn check_output(path: &Path) -> Result<()> {
    let check = || {
        ensure!(!is_input(path), "it is one of the inputs, and is left as it is");
        draft_beside(&followed(path), &[]).map(drop)
    };
    check().with_context(|| format!("{} cannot be written", path.display()))
}

/// For a path that the user named. It goes through a symbolic link, and a replaced file keeps its permissions.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(&followed(path), bytes).with_context(|| could_not(path))
}

/// Fails if anything has that name, even a broken link.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    ensure!(path.symlink_metadata().is_err(), "{} is already there, and is left as it is", path.display());
    let create = || anyhow::Ok(draft_beside(path, bytes)?.persist_noclobber(path).map_err(|error| error.error)?);
    create().map(drop).with_context(|| could_not(path))
}

/// Under a name that nobody can foresee, and readable by the user alone.
pub fn write_temporary(prefix: &str, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix(prefix).suffix(&format!(".{extension}")).tempfile()?;
    file.write_all(bytes)?;
    Ok(file.keep()?.1)
}

/// For a picture whose name vitro chose. It replaces only an unchanged one that vitro wrote for the same `output`, and
/// otherwise takes the next free name: `STEM.png`, `STEM-2.png` and so on.
pub fn write_own_picture(stem: &Path, output: &str, png: &[u8]) -> Result<PathBuf> {
    let (signed_png, mut path) = (signed(png, output), stem.with_added_extension("png"));
    let signature_bytes = signed_png.len() - png.len();
    let is_own = |path: &Path| {
        let is_plain = path.symlink_metadata().ok()?.is_file() && !is_input(path);
        let bytes = is_plain.then(|| fs::read(path).ok())??;
        let body = &bytes[..bytes.len().checked_sub(signature_bytes + PNG_END_BYTES)?];
        Some(signed(&[body, &bytes[bytes.len() - PNG_END_BYTES..]].concat(), output) == bytes)
    };
    for number in 2_u64.. {
        if path.symlink_metadata().is_err() {
            write_new(&path, &signed_png)?;
            break;
        } else if is_own(&path) == Some(true) {
            replace(&path, &signed_png).with_context(|| could_not(&path))?;
            break;
        }
        path = [stem.as_os_str(), format!("-{number}.png").as_ref()].into_iter().collect::<std::ffi::OsString>().into();
    }
    Ok(path)
}

/// With a text chunk that holds a checksum of the picture and of its output's name.
fn signed(png: &[u8], output: &str) -> Vec<u8> {
    let (body, end) = png.split_at(png.len() - PNG_END_BYTES);
    let chunk = format!("tEXtSoftware\0vitro {:08x}", crc32fast::hash(&[png, output.as_bytes()].concat())).into_bytes();
    [body, &(chunk.len() as u32 - 4).to_be_bytes(), &chunk, &crc32fast::hash(&chunk).to_be_bytes(), end].concat()
}

fn could_not(path: &Path) -> String {
    format!("{} could not be written", path.display())
}

/// Unlike `canonicalize`, it also follows a link to a file that is yet to be made.
fn followed(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(folder_of(path).join(path.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}

fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(draft_beside(path, bytes)?.persist(path).map(drop).map_err(|error| error.error)?)
}

fn draft_beside(path: &Path, bytes: &[u8]) -> Result<NamedTempFile> {
    ensure!(!path.exists() || path.is_file(), "it is a folder or a device");
    let folder = Some(folder_of(path)).filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    // Opened like any new file, since a temporary one would be private to its owner.
    let mut draft = tempfile::Builder::new().prefix(".vitro").make_in(folder, |draft| File::create_new(draft))?;
    if let Ok(earlier) = path.metadata() {
        // Not every user may give a file away, and not every file system has permissions.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(draft.as_file(), None, Some(earlier.gid()));
            let _ = fchown(draft.as_file(), Some(earlier.uid()), None);
        }
        let _ = draft.as_file().set_permissions(earlier.permissions());
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
