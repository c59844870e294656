//! What scene files, experiment files and settings share: the format number, and errors that point at the place.

use std::fmt::Display;
use std::ops::Range;

use anyhow::{Error, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::text;

/// A mistake at some bytes of a file.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    span: Range<usize>,
    message: String,
}

impl Fault {
    pub fn new(span: Range<usize>, message: impl Display) -> Self {
        Self { span, message: format!("{message:#}") }
    }

    /// `line 3, column 9: …`
    pub fn in_words(&self, text: &str) -> Error {
        let (line, column) = position(text, self.span.start);
        anyhow!("line {line}, column {column}: {}{}", self.message, self.hint(text))
    }

    /// `file:3:9: …`, and then the line. Without text, as for what the command line describes, the message alone.
    pub fn quoting(&self, file: &str, text: &str) -> Error {
        if text.is_empty() {
            return anyhow!("{}", self.message);
        }
        let (line, column) = position(text, self.span.start);
        let quoted: String = text.lines().nth(line - 1).unwrap_or_default().trim().chars().take(160).collect();
        anyhow!("{file}:{line}:{column}: {}{}\n    {quoted}", self.message, self.hint(text))
    }

    /// For a Windows path in double quotes, and what a word processor puts in place of plain quotes and spaces.
    fn hint(&self, text: &str) -> String {
        let line = text.lines().nth(position(text, self.span.start).0 - 1).unwrap_or_default();
        if line.split_once('=').is_some_and(|(_, value)| value.trim_start().starts_with('"') && value.contains('\\')) {
            return " (in double quotes a backslash is an escape: write a path with / or in single quotes)".into();
        }
        // Within plain quotes or a comment they are only text.
        if let Some(cause) = line.split(['"', '\'', '#']).next().and_then(text::curly_quotes_in) {
            return format!(" ({cause})");
        }
        let found = text[text.floor_char_boundary(self.span.start)..].chars().next();
        let found = found.filter(|c| !c.is_ascii() && !c.is_alphanumeric());
        found.map_or(String::new(), |c| format!(" (found `{c}`, U+{:04X})", u32::from(c)))
    }
}

impl From<toml::de::Error> for Fault {
    /// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
    fn from(error: toml::de::Error) -> Self {
        let message = error.message();
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let message = match quoted.split_first() {
            Some((given, valid)) if message.starts_with("unknown field") => text::unknown("key", given, valid),
            _ => message.to_owned(),
        };
        Self::new(error.span().unwrap_or_default(), message)
    }
}

/// The line and column of a byte, both from 1.
pub fn position(text: &str, byte: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(byte)];
    (before.matches('\n').count() + 1, before.chars().rev().take_while(|&c| c != '\n').count() + 1)
}

/// Reads a whole file of this format.
pub fn parse<T: DeserializeOwned>(text: &str, format: u64) -> Result<T, Error> {
    check_format(text, format).and_then(|()| Ok(toml::from_str(text)?)).map_err(|fault| fault.in_words(text))
}

/// Comes before reading the other keys, which a later format may change.
pub fn check_format(text: &str, known: u64) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct Version {
        format: Option<Spanned<u64>>,
    }
    let Some(format) = toml::from_str::<Version>(text)?.format.filter(|format| *format.get_ref() != known) else {
        return Ok(());
    };
    let advice = if *format.get_ref() > known { "; it needs a newer vitro" } else { "" };
    let message = format!("it is format {}, and this vitro reads format {known}{advice}", format.get_ref());
    Err(Fault::new(format.span(), message))
}
