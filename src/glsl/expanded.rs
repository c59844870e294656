//! A shader's whole text, and the way back from a driver's line numbers.

use std::fmt::Write;

use super::foreign::WITHHELD;
use super::tokens::{Line, tokenise};

/// Later errors mostly follow from the first.
const MOST_QUOTED: usize = 3;

/// Text for the driver, with each line's origin: Mesa ignores the file number of `#line`.
#[derive(Clone, Default)]
pub struct Expanded {
    lines: Vec<Line>,
}

impl FromIterator<Line> for Expanded {
    fn from_iter<I: IntoIterator<Item = Line>>(lines: I) -> Self {
        Self { lines: lines.into_iter().map(|line| Line { text: line.text.trim_end().to_owned(), ..line }).collect() }
    }
}

impl Expanded {
    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect()
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.lines.chunk_by(|line, next| line.file == next.file).map(|lines| &*lines[0].file)
    }

    /// For a report, once it has compiled. That shows the first file to be a shader, but not that an include was used.
    pub fn listing(&self) -> String {
        let shown = |lines: &[Line]| match &lines[0] {
            Line { file, is_foreign: true, .. } if *file != self.lines[0].file => format!("// {file}: {WITHHELD}\n"),
            _ => lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect(),
        };
        self.lines.chunk_by(|line, next| line.file == next.file).map(shown).collect()
    }

    /// Whether a uniform of this name is declared with a value.
    pub fn initialises(&self, name: &str) -> bool {
        self.lines.iter().filter(|line| line.text.contains("uniform") && line.text.contains(name)).any(|line| {
            let tokens = tokenise(&line.text, 0);
            let rest = tokens.iter().map(|token| &*token.text).skip_while(|word| *word != name);
            rest.take_while(|word| ![";", ","].contains(word)).any(|word| word == "=")
        })
    }

    /// Without the words that only foreign files have.
    fn censored(&self, message: &str) -> String {
        let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let has = |word: &str, is_foreign: bool| {
            self.lines
                .iter()
                .any(|line| line.is_foreign == is_foreign && line.text.split(is_gap).any(|own| own == word))
        };
        let censor = |piece: &str| match piece.trim_end_matches(is_gap) {
            word if !word.is_empty() && has(word, true) && !has(word, false) => piece.replace(word, "…"),
            _ => piece.to_owned(),
        };
        message.split_inclusive(is_gap).map(censor).collect()
    }

    /// The start of a driver's log with its positions turned into the author's files and lines, each line quoted.
    pub fn explain(&self, log: &str) -> String {
        let mut explained = String::new();
        let entries = worth_quoting(log);
        for entry in entries.iter().take(MOST_QUOTED) {
            let located = position(entry)
                .and_then(|(line, column, message)| Some((self.lines.get(line.checked_sub(1)?)?, column, message)));
            let Some((line, column, message)) = located else {
                let _ = writeln!(explained, "{}", self.censored(entry));
                continue;
            };
            let (file, code) = (&line.file, line.text.trim());
            if line.is_foreign {
                let _ = writeln!(explained, "{file}:{}: the compiler objects, but {WITHHELD}", line.number);
                continue;
            }
            let (column, message) = (true_column(&line.text, column, message), self.censored(message));
            let _ = writeln!(explained, "{file}:{}:{column}: {message}\n    {code}", line.number);
            let before_comment = line.text.split("//").next().unwrap_or_default();
            if let Some(cause) = crate::text::curly_quotes_in(before_comment) {
                let _ = writeln!(explained, "    {cause}");
            } else if let Some((index, odd)) =
                before_comment.chars().enumerate().find(|(_, character)| !character.is_ascii())
            {
                let (column, code_point) = (index + 1, u32::from(odd));
                let cause = match odd {
                    char::REPLACEMENT_CHARACTER => "a byte that is not UTF-8".into(),
                    _ => format!("`{odd}` (U+{code_point:04X})"),
                };
                let _ = writeln!(explained, "    column {column} has {cause}, which GLSL does not allow");
            }
        }
        if entries.len() > MOST_QUOTED {
            let _ = write!(explained, "and {} more", entries.len() - MOST_QUOTED);
        }
        explained.trim_end().to_owned()
    }
}

/// The errors if there are any, and otherwise the warnings. Mesa and NVIDIA go on to list every overload of a function.
fn worth_quoting(log: &str) -> Vec<&str> {
    let is_overload =
        |entry: &str| entry.contains("error:    ") || entry.starts_with("    ") || entry.contains(" :     ");
    let entries = log.lines().filter(|entry| !entry.trim().is_empty() && !is_overload(entry));
    let entries = entries.map(|entry| entry.trim_end().trim_end_matches("; candidates are:"));
    let (warnings, errors): (Vec<&str>, Vec<&str>) = entries.partition(|entry| {
        entry.starts_with("WARNING") || position(entry).is_some_and(|(.., message)| message.starts_with("warning"))
    });
    if errors.is_empty() { warnings } else { errors }
}

/// Mesa counts a run of spaces as one, and other drivers give no column. Most messages quote a word, which is better.
fn true_column(line: &str, reported: Option<usize>, message: &str) -> usize {
    let characters: Vec<char> = line.chars().collect();
    let is_counted = |&at: &usize| at == 0 || !(characters[at].is_whitespace() && characters[at - 1].is_whitespace());
    let counted = reported.and_then(|column| (0..characters.len()).filter(is_counted).nth(column.checked_sub(1)?));
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let quoted = message.rsplit(['`', '\'', '"']).skip(1).step_by(2).filter(|word| word.starts_with(is_word));
    let places = quoted.flat_map(|word| line.match_indices(word));
    let whole =
        places.filter(|(at, word)| !line[..*at].ends_with(is_word) && !line[at + word.len()..].starts_with(is_word));
    let named = whole.map(|(at, _)| line[..at].chars().count()).min_by_key(|at| at.abs_diff(counted.unwrap_or(0)));
    let start = named.or(counted).unwrap_or(0);
    start + characters[start..].iter().take_while(|character| character.is_whitespace()).count() + 1
}

/// Line, column and message from `0:12(5): …` (Mesa), `0(12) : …` (NVIDIA) or `ERROR: 0:12: …` (AMD, Intel).
fn position(entry: &str) -> Option<(usize, Option<usize>, &str)> {
    let entry = entry.trim_start_matches("ERROR: ").trim_start_matches("WARNING: ");
    let (place, message) = entry.split_at(entry.find(|character: char| !"0123456789:() ".contains(character))?);
    let mut numbers =
        place.split(|character: char| !character.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    Some((numbers.nth(1)?, numbers.next(), message))
}
