//! Standard output for results, and standard error for everything else.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::text::{harmless, harmless_json};

/// A reader that has closed the pipe has seen all that it wants, so that is no error.
pub fn print(text: &str) -> Result<()> {
    let mut output = std::io::stdout().lock();
    match writeln!(output, "{}", harmless_lines(text.trim_end())).and_then(|()| output.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output could not be written"),
    }
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    print(&harmless_json(&serde_json::to_string_pretty(document)?))
}

/// Prints `kind: message`.
pub fn tell(kind: &str, message: &str) {
    let _ = writeln!(std::io::stderr(), "{}: {}", harmless(kind), harmless_lines(message));
}

pub fn tell_written(path: impl AsRef<Path>) {
    tell("wrote", &path.as_ref().display().to_string());
}

/// Nothing from a file or a driver steers the terminal.
fn harmless_lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(harmless)).join("\n")
}
