//! Standard output for results, and standard error for everything else.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

/// A reader that has closed the pipe has seen all that it wants, so that is no error.
pub fn print(text: &str) -> Result<()> {
    let mut output = std::io::stdout().lock();
    match writeln!(output, "{}", text.trim_end()).and_then(|()| output.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output could not be written"),
    }
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(document)?)
}

/// Prints `kind: message`. Control characters from files and drivers do not reach the terminal.
pub fn tell(kind: &str, message: &str) {
    let message = message.replace(|character: char| character.is_control() && character != '\n', " ");
    let _ = writeln!(std::io::stderr(), "{kind}: {message}");
}
