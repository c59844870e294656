//! Follows a shader's directives as its compiler will, and puts its includes in place.
//!
//! The driver still gets the conditions and macros as they were written, so that its messages fit the author's lines.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexMap;

use super::condition::evaluate;
use super::foreign::{WITHHELD, is_foreign};
use super::macros::{Macro, Macros};
use super::tokens::{Comment, Line, Token, blank_tokens, cleaned, joined, tokenise, word};
use super::typing::scalar_of;
use crate::files::real_path;
use crate::text::curly_quotes_in;

const DEEPEST_INCLUDE: usize = 32;
const MOST_LINES: usize = 500_000;

/// A macro that comes from outside the shader.
#[derive(Clone, PartialEq)]
pub enum Given {
    Undefined,
    Value(String),
    /// It depends on the case or on the device, so both sides of a condition on it are read.
    Unknown,
}

pub struct Outside<'a> {
    /// These take the place of the shader's own definitions.
    pub set: &'a IndexMap<String, Given>,
    /// Asked of any other name that the shader does not define.
    pub driver: &'a dyn Fn(&str) -> Given,
}

/// Text that lies in `path`, on the lines `first` to `last`.
pub struct Text {
    pub path: PathBuf,
    pub text: String,
    pub lines: [usize; 2],
    /// See [`is_foreign`].
    pub is_foreign: bool,
    /// As if it said `#pragma once`.
    pub is_taken_once: bool,
}

impl Text {
    pub fn of_file(path: &Path, text: String) -> Self {
        Self { text, lines: [1, usize::MAX], is_foreign: is_foreign(path), is_taken_once: false, path: path.to_owned() }
    }
}

/// Where `#include` leads: from the root of vitro's own shaders, or from the folder of a user's.
pub trait Includes {
    /// `open` is the shader and the includes that lead here.
    fn include(&mut self, open: &[PathBuf], written: &str) -> Result<Text>;
}

#[derive(Default)]
pub struct Preprocessed {
    /// Without the directives that include.
    pub lines: Vec<Line>,
    /// Those that are not skipped. Each starts with its `#`.
    pub directives: Vec<Vec<Token>>,
    pub skipped_directives: Vec<Vec<Token>>,
    /// The code that is not skipped, as written and with its macros expanded.
    pub written: Vec<Token>,
    pub code: Vec<Token>,
    pub macros: Macros,
    /// The line after the last `#extension`, before which nothing may be declared.
    pub after_extensions: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Read {
    No,
    Perhaps,
    Yes,
}

struct Condition {
    branch: Read,
    /// Whether no branch so far was taken.
    remaining: Read,
}

struct Reader<'a> {
    includes: &'a mut dyn Includes,
    outside: &'a Outside<'a>,
    shader: Preprocessed,
    /// How much of the written code is expanded. `None` if nobody wants that.
    expanded: Option<usize>,
    conditions: Vec<Condition>,
    /// Macros that were changed where it is not known whether that is read.
    doubtful: HashSet<Rc<str>>,
    open: Vec<PathBuf>,
    only_once: Vec<PathBuf>,
    perhaps_included: HashSet<PathBuf>,
}

impl Given {
    /// For a name that nothing defines, before any device is known.
    pub fn by_any_driver(name: &str) -> Self {
        let is_drivers = name.starts_with("GL_") || ["__VERSION__", "__LINE__", "__FILE__"].contains(&name);
        if is_drivers { Self::Unknown } else { Self::Undefined }
    }
}

impl Preprocessed {
    /// The texts follow each other, as the strings of `glShaderSource` do.
    pub fn of(sources: &[Text], includes: &mut dyn Includes, outside: &Outside) -> Result<Self> {
        Self::read(sources, includes, outside, Some(0), true)
    }

    /// No other compiler follows, so the macros from outside are expanded too.
    pub fn of_c(sources: &[Text], includes: &mut dyn Includes, outside: &Outside) -> Result<Self> {
        Self::read(sources, includes, outside, Some(0), false)
    }

    /// Leaves `code` empty, which is much quicker where macros write out a sort.
    pub fn unexpanded(source: &Text, includes: &mut dyn Includes, outside: &Outside) -> Result<Self> {
        Self::read(std::slice::from_ref(source), includes, outside, None, true)
    }

    /// The `#version` directive.
    pub fn version(&self) -> Option<&[Token]> {
        self.directives.iter().find(|tokens| word(tokens, 1) == "version").map(Vec::as_slice)
    }

    fn read(
        sources: &[Text],
        includes: &mut dyn Includes,
        outside: &Outside,
        expanded: Option<usize>,
        keeps_set: bool,
    ) -> Result<Self> {
        let (shader, conditions, doubtful, open, only_once, perhaps_included) = Default::default();
        let mut reader =
            Reader { includes, outside, shader, expanded, conditions, doubtful, open, only_once, perhaps_included };
        for (name, given) in outside.set {
            if let Given::Value(value) = given {
                reader
                    .shader
                    .macros
                    .table
                    .insert(name.as_str().into(), Macro::of_value(tokenise(value, 0), keeps_set).into());
            }
        }
        for source in sources {
            reader.append(source)?;
            reader.expand_code().with_context(|| source.path.display().to_string())?;
        }
        Ok(reader.shader)
    }
}

impl Reader<'_> {
    fn append(&mut self, Text { path, text, lines: [first, last], is_foreign, is_taken_once }: &Text) -> Result<()> {
        let (file, mut comment, mut tokens) = (Rc::from(path.display().to_string()), Comment::None, Vec::new());
        self.open.push(path.clone());
        self.only_once.extend(is_taken_once.then(|| real_path(path)));
        let mut lines = (*first..).zip(text.lines()).peekable();
        while let Some((number, written)) = lines.next() {
            let (text, code) = cleaned(written, &mut comment);
            let continued = code.trim_end().strip_suffix('\\');
            tokens.extend(tokenise(continued.unwrap_or(&code), self.shader.lines.len()));
            self.shader.lines.push(Line {
                file: Rc::clone(&file),
                number: number.min(*last),
                text,
                is_foreign: *is_foreign,
            });
            let is_directive = word(&tokens, 0) == "#";
            if (continued.is_some() || is_directive && comment == Comment::Block) && lines.peek().is_some() {
                continue;
            }
            let (tokens, (at, byte)) = (std::mem::take(&mut tokens), (self.shader.lines.len() - 1, 0));
            let (at, byte) = tokens.first().map_or((at, byte), |token| token.start);
            let (number, column) = (self.shader.lines[at].number, byte + 1);
            let placed = |error| match is_foreign {
                true => anyhow!("{file}:{number}: it cannot be preprocessed, but {WITHHELD}"),
                false => {
                    let cause = curly_quotes_in(&code).map_or(String::new(), |cause| format!("\n    {cause}"));
                    anyhow!("{file}:{number}:{column}: {error:#}\n    {}{cause}", written.trim())
                }
            };
            if self.shader.lines.len() > MOST_LINES {
                return Err(placed(anyhow!("a shader is limited to {MOST_LINES} lines with its includes")));
            }
            if !is_directive {
                if self.read() != Read::No {
                    self.shader.written.extend(tokens);
                }
            } else if let Some(included) = self.directive(tokens).map_err(placed)? {
                let start = self.shader.written.len();
                self.append(&included)?;
                if included.is_foreign && !stands_alone(&self.shader.written[start..]) {
                    let why = "is neither whole declarations nor a list of numbers, so it needs a shader's extension";
                    return Err(placed(anyhow!("{} {why}", included.path.display())));
                }
            }
        }
        self.open.pop();
        Ok(())
    }

    fn read(&self) -> Read {
        self.conditions.last().map_or(Read::Yes, |condition| condition.branch)
    }

    fn expand_code(&mut self) -> Result<()> {
        let Preprocessed { written, code, macros, .. } = &mut self.shader;
        if let Some(expanded) = &mut self.expanded {
            code.extend(macros.expand(&written[std::mem::replace(expanded, written.len())..], false)?);
        }
        Ok(())
    }

    /// Gives the text that takes its place, if any.
    fn directive(&mut self, tokens: Vec<Token>) -> Result<Option<Text>> {
        let (mut read, name) = (self.read(), word(&tokens, 1));
        match (name, word(&tokens, 2)) {
            ("include", _) | ("pragma", "include") => {
                let included = match (read, self.include(&tokens[if name == "include" { 2 } else { 3 }..])) {
                    (Read::Yes, included) => included?,
                    // A case that does reach it gets the error.
                    (_, included) => included.ok().flatten(),
                };
                blank_tokens(&mut self.shader.lines, &tokens);
                return Ok(included);
            }
            ("pragma", "once") => {
                self.only_once.extend(self.open.last().filter(|_| read != Read::No).map(|path| real_path(path)));
                blank_tokens(&mut self.shader.lines, &tokens);
                return Ok(None);
            }
            ("if" | "ifdef" | "ifndef" | "elif" | "else", _) => {
                if name.starts_with("if") {
                    self.conditions.push(Condition { branch: Read::No, remaining: read });
                }
                read = self.conditions.last().map_or(Read::No, |condition| condition.remaining);
                let holds = if read == Read::No { Some(false) } else { self.holds(&tokens)? };
                let is =
                    |wanted| holds.map_or(Read::Perhaps, |holds| if holds == wanted { Read::Yes } else { Read::No });
                if let Some(condition) = self.conditions.last_mut() {
                    *condition = Condition { branch: read.min(is(true)), remaining: read.min(is(false)) };
                }
            }
            ("endif", _) => drop(self.conditions.pop()),
            _ if read == Read::No => {}
            ("define" | "undef", subject) if !subject.is_empty() && !self.outside.set.contains_key(subject) => {
                self.expand_code()?;
                let table = &mut self.shader.macros.table;
                match Macro::defined_by(&tokens[2..]).filter(|_| name == "define") {
                    Some(defined) => table.insert(subject.into(), defined.into()),
                    None => table.remove(subject),
                };
                if read == Read::Yes {
                    self.doubtful.remove(subject)
                } else {
                    self.doubtful.insert(subject.into())
                };
            }
            ("extension", _) => self.shader.after_extensions = self.shader.lines.len(),
            _ => {}
        }
        if read == Read::No { &mut self.shader.skipped_directives } else { &mut self.shader.directives }.push(tokens);
        Ok(None)
    }

    /// `None` if that is not known.
    fn holds(&mut self, directive: &[Token]) -> Result<Option<bool>> {
        // Out of the table, a doubtful macro stays a name however deep in others it is used.
        let table = &mut self.shader.macros.table;
        let hidden = Vec::from_iter(self.doubtful.iter().filter_map(|name| table.remove_entry(name)));
        let is_expression = matches!(word(directive, 1), "if" | "elif");
        let expression = self.shader.macros.expand(if is_expression { &directive[2..] } else { &[] }, true);
        self.shader.macros.table.extend(hidden);

        let name = |name: &str, asks_presence: bool| match self.outside.set.get(name).cloned() {
            _ if self.doubtful.contains(name) => None,
            _ if self.shader.macros.table.contains_key(name) => Some(asks_presence.into()),
            given => match given.unwrap_or_else(|| (self.outside.driver)(name)) {
                Given::Undefined => Some(0),
                Given::Value(_) if asks_presence => Some(1),
                Given::Value(value) => value.parse().ok(),
                Given::Unknown => None,
            },
        };
        Ok(match word(directive, 1) {
            "else" => Some(true),
            "if" | "elif" => evaluate(&expression?, &name),
            kind => name(word(directive, 2), true).map(|defined| (defined == 1) == (kind == "ifdef")),
        })
    }

    fn include(&mut self, argument: &[Token]) -> Result<Option<Text>> {
        let (Some(first), Some(last), true) = (argument.first(), argument.last(), self.read() != Read::No) else {
            bail!("#include takes a path in double quotes")
        };
        let as_written = self.shader.lines[first.start.0].text.get(first.start.1..last.end().1).unwrap_or_default();
        let argument = if first.is_name() {
            joined(&self.shader.macros.expand(argument, true)?, "")
        } else {
            as_written.to_owned()
        };
        let quoted = argument.trim_matches(['(', ')', ' ', ';']).strip_prefix(['"', '<', '“']);
        let written = quoted.and_then(|rest| rest.strip_suffix(['"', '>', '”']));
        let written = written.context("#include takes a path in double quotes")?;

        let text = self.includes.include(&self.open, written)?;
        let real = real_path(&text.path);
        if self.only_once.contains(&real) || self.read() == Read::Perhaps && !self.perhaps_included.insert(real.clone())
        {
            return Ok(None);
        }
        // A file may well be entered again, and be stopped by its own guard.
        if self.open.len() > DEEPEST_INCLUDE {
            ensure!(self.open.iter().all(|open| real_path(open) != real), "`{written}` includes itself");
            bail!("includes are limited to {DEEPEST_INCLUDE} levels");
        }
        Ok(Some(text))
    }
}

/// A few words from any file could serve as a name, which messages then tell.
fn stands_alone(code: &[Token]) -> bool {
    let is_table = code.iter().any(|token| &*token.text == ",")
        && code.iter().all(|token| !token.is_name() || scalar_of(&token.text).is_some());
    is_table || code.last().is_none_or(|last| [";", "}"].contains(&&*last.text))
}
