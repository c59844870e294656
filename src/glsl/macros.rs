//! Macros and their expansion, by the rules that GLSL takes from C.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::tokens::{Token, bracketed, inside, word};

/// What a token starts with that C's `#` has made of an argument. Its words follow, with spaces between them.
pub const SPELT: &str = "#spelt ";
const REST: &str = "__VA_ARGS__";
const MOST_TOKENS: usize = 4_000_000;
const DEEPEST_ARGUMENT: usize = 100;

pub struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<Token>,
    /// Expanded only in conditions, so that the code still shows where it is declared.
    pub stays_in_code: bool,
}

impl Macro {
    pub fn of_value(body: Vec<Token>, stays_in_code: bool) -> Self {
        Self { parameters: None, body, stays_in_code }
    }

    /// From its name on.
    pub fn defined_by(tokens: &[Token]) -> Option<Self> {
        let (name, rest) = tokens.split_first()?;
        let has_parameters = word(rest, 0) == "(" && rest[0].start == name.end();
        let names = || {
            let named = inside(rest).iter().filter(|token| token.is_name()).map(|token| Rc::clone(&token.text));
            named.chain(inside(rest).last().filter(|last| &*last.text == ".").map(|_| REST.into())).collect()
        };
        let body = rest[if has_parameters { bracketed(rest).len() } else { 0 }..].to_vec();
        Some(Self { parameters: has_parameters.then(names), body, stays_in_code: false })
    }
}

#[derive(Default)]
pub struct Macros {
    pub table: HashMap<Rc<str>, Rc<Macro>>,
    /// Tokens made so far.
    made: std::cell::Cell<usize>,
}

/// What is still to be read, last first.
enum Pending {
    /// With whether it can no longer be expanded, having been met inside its own macro.
    Token(Token, bool),
    EndOf(Rc<str>),
}

struct Expansion<'a> {
    macros: &'a Macros,
    is_condition: bool,
    open: HashSet<Rc<str>>,
}

type Marked = Vec<(Token, bool)>;

impl Macros {
    pub fn expand(&self, tokens: &[Token], is_condition: bool) -> Result<Vec<Token>> {
        let mut expansion = Expansion { macros: self, is_condition, open: HashSet::new() };
        let expanded = expansion.run(tokens.iter().map(|token| (token.clone(), false)).collect(), 0)?;
        Ok(expanded.into_iter().map(|(token, _)| token).collect())
    }
}

impl Expansion<'_> {
    fn run(&mut self, tokens: Marked, depth: usize) -> Result<Marked> {
        ensure!(depth < DEEPEST_ARGUMENT, "macros are limited to {DEEPEST_ARGUMENT} levels of arguments");
        let pending = |(token, is_spent)| Pending::Token(token, is_spent);
        let (mut rest, mut done): (Vec<Pending>, Marked) =
            (tokens.into_iter().rev().map(pending).collect(), Vec::new());
        while let Some((token, is_spent)) = self.next(&mut rest) {
            let is_spent = is_spent || self.open.contains(&token.text);
            let asks_presence = || {
                let before = done.iter().rev().map(|(token, _)| &*token.text).take(2).find(|text| *text != "(");
                before == Some("defined")
            };
            let is_called = || {
                let following = rest.iter().rev().find(|pending| matches!(pending, Pending::Token(..)));
                matches!(following, Some(Pending::Token(token, _)) if &*token.text == "(")
            };
            let found = self.macros.table.get(&token.text).filter(|found| {
                let applies = if self.is_condition { !asks_presence() } else { !found.stays_in_code };
                !is_spent && applies && (found.parameters.is_none() || is_called())
            });
            let Some(found) = found else {
                done.push((token, is_spent));
                continue;
            };
            let arguments = found.parameters.as_ref().map_or(Vec::new(), |names| self.arguments(&mut rest, names));
            let mut body = self.substituted(found, &arguments, depth)?;
            body.iter_mut().for_each(|(made, _)| (made.start, made.is_from_macro) = (token.start, true));
            self.open.insert(Rc::clone(&token.text));
            rest.push(Pending::EndOf(token.text));
            rest.extend(body.into_iter().rev().map(pending));
        }
        Ok(done)
    }

    fn next(&mut self, rest: &mut Vec<Pending>) -> Option<(Token, bool)> {
        loop {
            match rest.pop()? {
                Pending::Token(token, is_spent) => return Some((token, is_spent)),
                Pending::EndOf(name) => drop(self.open.remove(&name)),
            }
        }
    }

    /// Only round brackets shield a comma here.
    fn arguments(&mut self, rest: &mut Vec<Pending>, names: &[Rc<str>]) -> Vec<Marked> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 1);
        self.next(rest);
        while let Some((token, is_spent)) = self.next(rest) {
            depth += i32::from(&*token.text == "(") - i32::from(&*token.text == ")");
            match (depth, &*token.text) {
                (0, _) => break,
                (1, ",") if names.get(arguments.len()).is_none_or(|name| &**name != REST) => {
                    arguments.push(std::mem::take(&mut current))
                }
                _ => current.push((token, is_spent)),
            }
        }
        arguments.push(current);
        arguments
    }

    fn substituted(
        &mut self,
        Macro { parameters, body, .. }: &Macro,
        arguments: &[Marked],
        depth: usize,
    ) -> Result<Marked> {
        let (mut made, mut left_is_empty) = (Marked::new(), false);
        for (at, token) in body.iter().enumerate().filter(|(_, token)| !["#", "##"].contains(&&*token.text)) {
            let (joins_left, joins_right) = (word(body, at.wrapping_sub(1)) == "##", word(body, at + 1) == "##");
            let parameter = parameters.iter().flatten().position(|name| *name == token.text);
            let mut piece = match parameter.map(|index| arguments.get(index).cloned().unwrap_or_default()) {
                None => vec![(token.clone(), false)],
                Some(argument) if word(body, at.wrapping_sub(1)) == "#" => {
                    let words = Vec::from_iter(argument.iter().map(|(own, _)| &*own.text)).join(" ");
                    self.macros.made.set(self.macros.made.get() + words.len());
                    vec![(Token { text: format!("{SPELT}{words}").into(), ..token.clone() }, false)]
                }
                Some(argument) if joins_left || joins_right => argument,
                Some(argument) => self.run(argument, depth + 1)?,
            };
            let is_empty = piece.is_empty() && (!joins_left || left_is_empty);
            let mut cost = piece.len() + 1;
            if let Some((left, is_spent)) =
                made.last_mut().filter(|_| joins_left && !left_is_empty && !piece.is_empty())
            {
                (left.text, *is_spent) = (format!("{}{}", left.text, piece.remove(0).0.text).into(), false);
                cost += left.text.len();
            }
            left_is_empty = is_empty;
            self.macros.made.set(self.macros.made.get() + cost);
            ensure!(
                self.macros.made.get() <= MOST_TOKENS,
                "a shader's macros are limited to {MOST_TOKENS} tokens in all"
            );
            made.extend(piece);
        }
        Ok(made)
    }
}
