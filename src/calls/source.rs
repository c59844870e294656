//! From C as it was pasted to a syntax tree. Macros are those of GLSL's preprocessor, from which what only C has is hidden.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use indexmap::IndexSet;
use lang_c::ast::{ExternalDeclaration, Statement};
use lang_c::driver::{Config, Flavor, parse_preprocessed};
use lang_c::span::{Node, Span};

use super::{Inputs, REGISTRY};
use crate::glsl::{Given, Includes, Outside, Preprocessed, SPELT, Text, Token, tokens_by_line};
use crate::text::nearest;

const PIECE: &str = "vitro_piece_";
const OPERATORS: [&str; 13] = ["<<=", ">>=", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "->"];
const KEYWORDS: [&str; 7] = ["if", "else", "for", "while", "do", "switch", "return"];
/// The parser recurses for each level.
const DEEPEST: usize = 500;
/// C's own names for numbers, each with a word that `Scalar::named` takes.
pub const TYPES: &str = "bool=bool size_t=uint64 ssize_t=int64 ptrdiff_t=int64 intptr_t=int64 uintptr_t=uint64 int8_t=int8 \
    uint8_t=uint8 int16_t=int16 uint16_t=uint16 int32_t=int32 uint32_t=uint32 int64_t=int64 uint64_t=uint64";

/// One pass, preprocessed.
#[derive(Default)]
pub struct Source {
    /// Each with its line.
    words: Vec<(String, u32)>,
    /// The offset at which each word starts in the text.
    starts: Vec<usize>,
    text: String,
}

struct NoHeaders;

impl Includes for NoHeaders {
    fn include(&mut self, _: &[PathBuf], written: &str) -> Result<Text> {
        Ok(Text::of_file(written.as_ref(), String::new()))
    }
}

/// Gives each text, and each line's file and number. Macros last from one text to the next.
pub fn preprocess(
    &Inputs { passes: ref texts, defines, is_embedded, .. }: &Inputs,
) -> Result<(Vec<Source>, Vec<String>)> {
    let mut pieces = IndexSet::new();
    let hide = |own: &&Text| Text { text: hidden(&own.text, &mut pieces) + "\n", path: own.path.clone(), ..**own };
    let texts = Vec::from_iter(texts.iter().map(hide));
    let set = defines.iter().map(|(name, value)| (name.clone(), Given::Value(hidden(value, &mut pieces)))).collect();
    let read = Preprocessed::of_c(
        &texts,
        &mut NoHeaders,
        &Outside { set: &set, driver: &|name| in_headers(name, is_embedded) },
    )?;
    let lines = Vec::from_iter(read.lines.iter().map(|line| format!("{}:{}", line.file, line.number)));

    let shown = |word: &str| {
        let piece = word.strip_prefix(PIECE).and_then(|place| pieces.get_index(place.parse().ok()?));
        piece.map_or(word, String::as_str).to_owned()
    };
    // An axis takes the place of a constant of its name.
    let is_declared_over = |words: &&[Token]| {
        let is_declarator = words[0].is_name() || ["*", ","].contains(&&*words[0].text);
        is_declarator && defines.contains_key(&*words[1].text) && &*words[2].text == "="
    };
    let replaced =
        HashSet::<_>::from_iter(read.written.windows(3).filter(is_declared_over).map(|words| words[1].start));

    let (mut sources, mut end, mut tokens) = (Vec::new(), 0, &read.code[..]);
    for text in &texts {
        end += text.text.lines().count();
        let own = tokens.split_off(..tokens.partition_point(|token| token.start.0 < end)).unwrap_or_default();
        let mut source = Source::default();
        for same in own.chunk_by(|one, next| one.start == next.start && replaced.contains(&one.start)) {
            let Token { text, start: start @ (line, column), .. } = &same[0];
            let word = match text.strip_prefix(SPELT) {
                _ if replaced.contains(start) => format!("replaced_on_line_{line}_{column}"),
                Some(words) => literal(&Vec::from_iter(words.split(' ').map(shown)).join(" ")),
                None => shown(text),
            };
            source.push(word, *line as u32, &read.lines[*line].text);
        }
        sources.push(source);
    }
    Ok((sources, lines))
}

/// OpenGL's headers define every constant, version and extension, whatever the driver has.
fn in_headers(name: &str, is_embedded: bool) -> Given {
    let is_version = name.starts_with(if is_embedded { "GL_ES_VERSION_" } else { "GL_VERSION_" });
    let is_extension = name.starts_with("GL_") && name.contains(|own: char| own.is_ascii_lowercase());
    let value = REGISTRY.constants.get(name).copied().or((is_version || is_extension).then_some(1));
    value.map_or(Given::Undefined, |value| Given::Value(value.cast_signed().to_string()))
}

/// Those in its code and its directives, but for the one that a `#define` defines.
pub fn names_in(text: &str) -> HashSet<String> {
    let own = |line: Vec<Token>| {
        let skipped = if line.get(1).is_some_and(|own| &*own.text == "define") { 3 } else { 0 };
        line.into_iter().skip(skipped).filter(Token::is_name).map(|token| token.text.to_string())
    };
    tokens_by_line(&hidden(text, &mut IndexSet::new())).flat_map(own).collect()
}

/// A string of C that holds these bytes.
pub fn literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'\n' => "\\n".into(),
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// Puts a name in place of each string, character and operator that the preprocessor would take apart.
fn hidden(mut rest: &str, pieces: &mut IndexSet<String>) -> String {
    let mut text = String::new();
    while let Some(first) = rest.chars().next() {
        let up_to = |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let raw = rest.strip_prefix("R\"").and_then(|own| own.get(..own.bytes().take(17).position(|own| own == b'(')?));
        let (length, piece) = match first {
            '/' if rest.starts_with("//") => (up_to("\n", 0), None),
            '/' if rest.starts_with("/*") => (up_to("*/", 2), None),
            '#' if rest[1..].trim_start_matches([' ', '\t']).starts_with("include") => (up_to("\n", 0), None),
            _ if let Some(mark) = raw => {
                let (start, end) = (mark.len() + 3, format!("){mark}\""));
                let length = up_to(&end, start);
                (length, Some(rest[start..length].strip_suffix(&end).map_or("\"".into(), literal)))
            }
            '"' | '\'' => {
                let mut is_escaped = false;
                let end = rest[1..].find(|own| {
                    let was_escaped = is_escaped;
                    is_escaped = !was_escaped && own == '\\';
                    !was_escaped && [first, '\n'].contains(&own)
                });
                let length = end.map_or(rest.len(), |at| at + 1 + usize::from(rest[at + 1..].starts_with(first)));
                (length, Some(rest[..length].replace("\\\n", "")))
            }
            _ if first.is_ascii_alphanumeric() || first == '_' => {
                (rest.find(|own: char| !own.is_ascii_alphanumeric() && own != '_').unwrap_or(rest.len()), None)
            }
            _ => match OPERATORS.into_iter().find(|own| rest.starts_with(own)) {
                Some(operator) => (operator.len(), Some(operator.into())),
                None => (first.len_utf8(), None),
            },
        };
        let (taken, left) = rest.split_at(length);
        match piece {
            Some(piece) => {
                let lines = "\\\n".repeat(taken.matches('\n').count());
                _ = write!(text, " {PIECE}{} {lines}", pieces.insert_full(piece).0);
            }
            None => text += taken,
        }
        rest = left;
    }
    text
}

impl Source {
    /// The text is spaced as people space C, since an export shows it.
    fn push(&mut self, word: String, line: u32, written: &str) {
        let back = |steps: usize| self.words.iter().nth_back(steps).map_or(";", |(own, _)| own);
        let is_operand = |own: &str| {
            own.ends_with(|last: char| last.is_alphanumeric() || "_)]\"'".contains(last)) && !KEYWORDS.contains(&own)
        };
        let is_prefix = ["-", "&", "*", "!", "~", "++", "--"].contains(&back(0)) && !is_operand(back(1));
        let is_joined = ["(", "["].contains(&back(0))
            || [",", ";", ")", "]"].contains(&&*word)
            || ["(", "[", "++", "--"].contains(&&*word) && is_operand(back(0))
            || is_prefix && is_operand(&word);
        match self.words.last() {
            Some((_, last)) if *last == line => self.text += if is_joined { "" } else { " " },
            last => {
                self.text += &"\n".repeat(last.map_or(0, |(_, last)| (line - last).min(2) as usize));
                self.text += &" ".repeat((written.len() - written.trim_start().len()).min(40));
            }
        }
        self.starts.push(self.text.len());
        self.text += &word;
        self.words.push((word, line));
    }

    /// Its text with these stretches of the tree replaced. None lies within another.
    pub fn edited(&self, mut edits: Vec<(Range<usize>, String)>) -> String {
        edits.sort_by_key(|(stretch, _)| (stretch.start, stretch.end));
        let (mut text, mut done) = (String::new(), 0);
        for (stretch, new) in edits {
            let [start, end] = [stretch.start, stretch.end].map(|at| (at - head().len()).clamp(done, self.text.len()));
            text.extend([&self.text[done..start], &new]);
            done = end;
        }
        text + &self.text[done..]
    }

    pub fn text_of(&self, span: Span) -> &str {
        self.text.get(span.start - head().len()..span.end - head().len()).unwrap_or_default()
    }

    /// The names that follow an `&`. Only their variables need memory.
    pub fn addressed(&self) -> impl Iterator<Item = &str> {
        let mut words = self.words.iter().map(|(word, _)| word.as_str()).filter(|word| *word != "(");
        let mut last = words.next();
        words.filter(move |word| last.replace(word) == Some("&"))
    }

    /// The word at an offset of the tree, and its line.
    pub fn word_at(&self, offset: usize) -> (&str, u32) {
        let place = self.starts.partition_point(|start| start + head().len() <= offset).saturating_sub(1);
        self.words.get(place).map_or(("", 0), |(word, line)| (word, *line))
    }

    pub fn parse(&self, lines: &[String]) -> Result<Node<Statement>> {
        self.check_nesting(lines)?;
        let config = Config { flavor: Flavor::StdC11, ..Config::with_gcc() };
        let parsed = parse_preprocessed(&config, format!("{}{}\n}}", head(), self.text)).map_err(|error| {
            let (word, line) = self.word_at(error.offset);
            let before = self.starts.partition_point(|start| start + head().len() < error.offset).checked_sub(1);
            let before = before.map_or("", |place| &self.words[place].0);
            let hint = match crate::text::curly_quotes_in(word) {
                Some(cause) => cause,
                None if word == "{" && before == ")" => {
                    "calls are statements, so leave out any function around them".into()
                }
                None if word == "{" => "C writes `= {...}`".into(),
                None if let Some(near) =
                    nearest(before, REGISTRY.types.keys().copied()).filter(|own| *own != before) =>
                {
                    format!("did you mean `{near}` before it?")
                }
                None if error.expected.contains(";") => "is a `;` missing, or a type unknown?".into(),
                None => "C has no place for it here".into(),
            };
            anyhow!("{}: `{word:.40}` cannot be read: {hint}", lines[line as usize])
        })?;
        match parsed.unit.0.into_iter().next_back().map(|own| own.node) {
            Some(ExternalDeclaration::FunctionDefinition(function)) => Ok(function.node.statement),
            _ => bail!("its braces do not match"),
        }
    }

    /// Each bracket is a level, and so is each operator or keyword of a chain.
    fn check_nesting(&self, lines: &[String]) -> Result<()> {
        // The keywords of the statement so far, and the operators of its last expression.
        let (mut outer, mut own, mut below) = (Vec::new(), [0, 0], 0);
        for (at, (word, line)) in self.words.iter().enumerate() {
            let line = &lines[*line as usize];
            match word.as_str() {
                "(" | "[" | "{" => {
                    own[1] += 1;
                    below += own[0] + own[1];
                    outer.push((std::mem::take(&mut own), word, line));
                }
                ")" | "]" | "}" => {
                    (own, ..) = outer.pop().ok_or_else(|| anyhow!("{line}: this `{word}` closes nothing"))?;
                    below -= own[0] + own[1];
                }
                "," | ";" => own[1] = 0,
                word if KEYWORDS.contains(&word) || ["?", ":"].contains(&word) => own[0] += 1,
                word => own[1] += usize::from(word == "sizeof" || !word.starts_with(is_in_operand)),
            }
            if [";", "}"].contains(&word.as_str()) {
                let next = self.words.get(at + 1).map_or("", |(next, _)| next);
                let (goes_on, is_in_expression) =
                    (next == "else", !next.starts_with(|own| is_in_operand(own) || own == '{'));
                own = [if goes_on { own[0] } else { 0 }, if word == "}" && is_in_expression { own[1] } else { 0 }];
            }
            ensure!(below + own[0] + own[1] <= DEEPEST, "{line}: C is limited to {DEEPEST} levels of nesting");
        }
        outer.pop().map_or(Ok(()), |(_, word, line)| bail!("{line}: this `{word}` is never closed"))
    }
}

fn is_in_operand(letter: char) -> bool {
    letter.is_alphanumeric() || "_\"'".contains(letter)
}

/// The parser has to know which names are types.
fn head() -> &'static str {
    static HEAD: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let own = TYPES.split_whitespace().filter_map(|own| Some(own.split_once('=')?.0));
        format!(
            "typedef int {}; void pass(void) {{\n",
            Vec::from_iter(own.chain(REGISTRY.types.keys().copied())).join(",")
        )
    });
    &HEAD
}
