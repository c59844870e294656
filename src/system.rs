//! Starting this program again, which differs between operating systems.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

pub fn own_executable() -> Result<PathBuf> {
    let path = std::env::current_exe().context("vitro cannot find its own program file")?;
    // On Linux the running program stays reachable after a rebuild has replaced its file.
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}

/// Continues as a new process with these arguments, and without that variable. Returns only on failure.
pub fn restart(arguments: &[OsString], without: Option<&str>) -> Result<std::convert::Infallible> {
    let mut command = Command::new(own_executable()?);
    command.args(arguments);
    without.into_iter().for_each(|variable| _ = command.env_remove(variable));
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.spawn() {
        Ok(_) => std::process::exit(0),
        Err(error) => error,
    };
    Err(error).context("vitro could not restart itself")
}
