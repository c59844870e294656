//! A user's GLSL: read with its includes, scanned for names, and dressed for the driver.

mod dress;
mod scan;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

pub use self::dress::{Dressing, screen_shader};
use self::scan::Tokens;
pub use self::scan::{Global, Use};
use super::files::Files;

const DEEPEST_INCLUDE: usize = 32;
const MOST_LINES: usize = 500_000;

pub struct Source {
    /// The file, or the experiment file for inline text.
    pub name: String,
    lines: Vec<Line>,
    pub tokens: Tokens,
}

struct Line {
    file: String,
    number: usize,
    text: String,
    /// The text with its comments blanked.
    code: String,
}

impl Source {
    /// `text` lies in `path`, on the lines `first` to `last`.
    pub fn load(files: &mut Files, path: &Path, text: &str, [first, last]: [usize; 2]) -> Result<Self> {
        let mut loader = Loader { files, lines: Vec::new(), open: Vec::new(), only_once: Vec::new(), read: 0 };
        loader.append(path, text, [first, last])?;
        let tokens = Tokens::of(loader.lines.iter().map(|line| line.code.as_str()));
        Ok(Self { name: path.display().to_string(), lines: loader.lines, tokens })
    }
}

struct Loader<'a> {
    files: &'a mut Files,
    lines: Vec<Line>,
    open: Vec<PathBuf>,
    only_once: Vec<PathBuf>,
    read: usize,
}

impl Loader<'_> {
    fn append(&mut self, path: &Path, text: &str, [first, last]: [usize; 2]) -> Result<()> {
        let (file, mut in_comment) = (path.display().to_string(), false);
        self.open.push(identity(path));
        for (number, written) in (first..).zip(text.lines()) {
            let (text, code) = cleaned(written, &mut in_comment);
            let line = Line { file: file.clone(), number: number.min(last), text, code };
            let column = line.code.chars().take_while(|c| c.is_whitespace()).count() + 1;
            let placed = |error| anyhow!("{file}:{}:{column}: {error:#}\n    {}", line.number, written.trim());
            self.read += 1;
            if self.read > MOST_LINES {
                return Err(placed(anyhow!("a shader is limited to {MOST_LINES} lines with its includes")));
            }
            let directive = line.code.trim_start().strip_prefix('#').unwrap_or_default().trim();
            if let Some(argument) = directive.strip_prefix("include") {
                if let Some((included, text)) = self.include(path, argument).map_err(placed)? {
                    self.append(&included, &text, [1, usize::MAX])?;
                }
            } else if directive.split_whitespace().eq(["pragma", "once"]) {
                self.only_once.push(identity(path));
            } else {
                self.lines.push(line);
            }
        }
        self.open.pop();
        Ok(())
    }

    fn include(&mut self, from: &Path, argument: &str) -> Result<Option<(PathBuf, String)>> {
        let quoted = argument.trim().strip_prefix(['"', '<', '“']).and_then(|rest| rest.strip_suffix(['"', '>', '”']));
        let Some(written) = quoted else { bail!("#include takes a path in double quotes") };
        let path = self.files.find(from, written);
        match identity(&path) {
            real if self.only_once.contains(&real) => Ok(None),
            real if self.open.contains(&real) => bail!("`{written}` includes itself"),
            _ if self.open.len() > DEEPEST_INCLUDE => bail!("includes are limited to {DEEPEST_INCLUDE} levels"),
            _ => Ok(Some((path.clone(), self.files.text(&path)?))),
        }
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A line as the driver gets it, and without its comments. A web page's odd spaces become plain ones, and comments
/// become ASCII, since some drivers refuse anything else even there.
fn cleaned(line: &str, in_comment: &mut bool) -> (String, String) {
    let (mut text, mut code, mut to_the_end) = (String::new(), String::new(), false);
    let mut characters =
        line.chars().filter(|c| !matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')).peekable();
    while let Some(character) = characters.next() {
        let pair = (character, characters.peek().copied().unwrap_or(' '));
        if !to_the_end && pair == if *in_comment { ('*', '/') } else { ('/', '*') } {
            *in_comment = !*in_comment;
            text.extend([character].into_iter().chain(characters.next()));
            code.push_str("  ");
            continue;
        }
        to_the_end |= !*in_comment && pair == ('/', '/');
        let is_comment = *in_comment || to_the_end;
        let character = match character {
            _ if character.is_whitespace() || character.is_control() => ' ',
            _ if is_comment && !character.is_ascii() => '?',
            _ => character,
        };
        text.push(character);
        code.push(if is_comment { ' ' } else { character });
    }
    (text, code)
}

#[cfg(test)]
mod tests;
