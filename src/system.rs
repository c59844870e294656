//! What differs between operating systems: writing a file atomically, and starting this program again.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// The file appears whole or not at all, and an earlier one survives a failure.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        // Through a symbolic link, not over it.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut draft = draft_beside(&path)?;
        draft.as_file_mut().write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(path).map_err(|error| error.error)?;
        Ok(())
    };
    write().with_context(|| format!("{} could not be written", path.display()))
}

/// For failing before long work instead of after it.
pub fn check_writable(path: &Path) -> Result<()> {
    draft_beside(path).map(drop).with_context(|| format!("{} cannot be written", path.display()))
}

fn draft_beside(path: &Path) -> Result<NamedTempFile> {
    ensure!(!path.exists() || path.is_file(), "it is a folder or a device");
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    // Opened like any new file, since a temporary one would be private to its owner.
    Ok(tempfile::Builder::new().prefix(".vitro").make_in(folder, |draft| std::fs::File::create_new(draft))?)
}

pub fn own_executable() -> Result<PathBuf> {
    let path = std::env::current_exe().context("vitro cannot find its own program file")?;
    // On Linux the running program stays reachable after a rebuild has replaced its file.
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}

/// Continues as a new process with these arguments. Returns only on failure.
pub fn restart(arguments: &[OsString]) -> Result<std::convert::Infallible> {
    let mut command = Command::new(own_executable()?);
    command.args(arguments);
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.spawn() {
        Ok(_) => std::process::exit(0),
        Err(error) => error,
    };
    Err(error).context("vitro could not restart itself")
}
