//! Just enough reading of GLSL to find where a name is defined, declared and used. No `#if` is evaluated.

use std::ops::Range;

#[derive(Clone)]
pub struct Token {
    pub text: String,
    pub line: usize,
    pub bytes: Range<usize>,
}

#[derive(Default)]
pub struct Tokens {
    code: Vec<Token>,
    /// Each starts with its `#`.
    pub(super) directives: Vec<Vec<Token>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Never,
    /// Only whether it is defined is asked.
    Presence,
    Value,
}

/// A `#define` or `const` of the shader's own.
pub(super) struct Definition<'a> {
    /// What has to go for another to take its place.
    pub tokens: &'a [Token],
    /// Stated, or guessed from a literal. Otherwise empty.
    pub kind: &'a str,
}

/// A variable outside all functions and blocks.
pub struct Global<'a> {
    /// From `layout` to the type.
    pub head: &'a [Token],
    pub name: &'a str,
    /// An array's size, or an initialiser.
    pub tail: &'a [Token],
}

impl Global<'_> {
    pub fn has(&self, word: &str) -> bool {
        self.head.iter().chain(self.tail).any(|token| token.text == word)
    }

    pub fn kind(&self) -> &str {
        self.head.last().map_or("", |token| &token.text)
    }
}

pub(super) fn word(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl Tokens {
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut all, mut continues) = (Self::default(), false);
        for (line, code) in lines.into_iter().enumerate() {
            let (mut tokens, mut start) = (Vec::new(), 0);
            while let Some(first) = code[start..].chars().next() {
                let rest = &code[start..];
                let belongs = |c: char| is_word(c) || c == '.' && first.is_ascii_digit();
                let length = rest.find(|c| !belongs(c)).unwrap_or(rest.len()).max(first.len_utf8());
                if !first.is_whitespace() {
                    tokens.push(Token { text: rest[..length].to_owned(), line, bytes: start..start + length });
                }
                start += length;
            }
            let (is_directive, is_open) = (continues || word(&tokens, 0) == "#", code.trim_end().ends_with('\\'));
            match all.directives.last_mut() {
                Some(directive) if continues => directive.extend(tokens),
                _ if is_directive => all.directives.push(tokens),
                _ => all.code.extend(tokens),
            }
            continues = is_directive && is_open;
        }
        all
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let all = self.code.iter().chain(self.directives.iter().flat_map(|directive| directive.iter().skip(2)));
        all.map(|token| token.text.as_str()).filter(|text| text.starts_with(|c: char| c.is_alphabetic() || c == '_'))
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    /// Defining a name does not use it, and nor does the `#ifndef` that guards that.
    pub fn use_of(&self, name: &str) -> Use {
        let in_code = self.code.iter().filter(|token| token.text == name).count() > self.constants(name).count();
        let defines_it = |directive: &[Token]| word(directive, 1) == "define" && word(directive, 2) == name;
        let in_directive = |(index, directive): (usize, &Vec<Token>)| {
            let is_guard = self.directives.get(index + 1).is_some_and(|next| defines_it(next));
            let use_at = |at: usize| match (word(directive, 1), word(directive, at - 1), word(directive, at - 2)) {
                ("define" | "undef", ..) if at == 2 => Use::Never,
                ("ifndef", ..) if is_guard => Use::Never,
                ("ifdef" | "ifndef", ..) | (_, "defined", _) | (_, "(", "defined") => Use::Presence,
                _ => Use::Value,
            };
            (2..directive.len()).filter(|&at| directive[at].text == name).map(use_at).max()
        };
        let in_directives = self.directives.iter().enumerate().filter_map(in_directive).max();
        if in_code { Use::Value } else { in_directives.unwrap_or(Use::Never) }
    }

    pub(super) fn definitions(&self, name: &str) -> Vec<Definition<'_>> {
        let macros = self.directives.iter().filter(|tokens| word(tokens, 1) == "define" && word(tokens, 2) == name);
        let macros = macros.map(|tokens| {
            let value: String = tokens[3..].iter().map(|token| token.text.as_str()).collect();
            let value = value.trim_matches(['(', ')']).to_lowercase();
            let kind = match () {
                () if value.parse::<i64>().is_ok() => "",
                () if value.trim_end_matches('u').parse::<u32>().is_ok() => "uint",
                () if value.trim_end_matches('f').parse::<f64>().is_ok() => "float",
                () => "",
            };
            Definition { tokens, kind }
        });
        macros.chain(self.constants(name)).collect()
    }

    fn constants(&self, name: &str) -> impl Iterator<Item = Definition<'_>> {
        let code = &self.code;
        let assigned =
            move |&at: &usize| code[at].text == name && word(code, at + 1) == "=" && word(code, at + 2) != "=";
        (1..code.len()).filter(assigned).filter_map(move |at| {
            let start =
                code[..at].iter().rposition(|token| [";", "{", "}"].contains(&&*token.text)).map_or(0, |end| end + 1);
            let after_first = start + code[start..].iter().position(|token| ["=", "["].contains(&&*token.text))?;
            let end = at + length_of_item(&code[at..]);
            let tokens = match (word(code, at - 1), word(code, end)) {
                (_, ",") => at..end + 1,
                (",", _) => at - 1..end,
                _ => start..end + 1,
            };
            let kind = word(code, after_first.checked_sub(2)?);
            (code[start].text == "const").then_some(Definition { tokens: code.get(tokens)?, kind })
        })
    }

    pub fn globals(&self) -> Vec<Global<'_>> {
        let (mut globals, mut start, mut depth) = (Vec::new(), 0, 0);
        for (at, token) in self.code.iter().enumerate() {
            match &*token.text {
                "{" => depth += 1,
                "}" => (depth, start) = (depth - 1, at + 1),
                ";" if depth == 0 => {
                    globals.extend(declared_in(&self.code[start..at]));
                    start = at + 1;
                }
                _ => {}
            }
        }
        globals
    }

    pub fn uniform(&self, name: &str) -> Option<Global<'_>> {
        self.globals().into_iter().find(|global| global.name == name && global.has("uniform"))
    }
}

/// Up to the next `,` or `;` that is not in brackets.
fn length_of_item(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let ends = |token: &Token| {
        depth += i32::from("([{".contains(&token.text)) - i32::from(")]}".contains(&token.text));
        depth == 0 && ",;".contains(&token.text)
    };
    tokens.iter().position(ends).unwrap_or(tokens.len())
}

fn declared_in(statement: &[Token]) -> Vec<Global<'_>> {
    let first = &statement[..length_of_item(statement)];
    let layout = if word(first, 0) == "layout" { first.iter().position(|token| token.text == ")") } else { None };
    let from = layout.map_or(0, |end| end + 1);
    let words = first[from..].iter().take_while(|token| token.text.starts_with(is_word)).count();
    let (head, mut rest) = statement.split_at((from + words).saturating_sub(1));
    let mut globals = Vec::new();
    while let Some((name, tail)) = rest[..length_of_item(rest)].split_first() {
        globals.push(Global { head, name: &name.text, tail });
        rest = rest.get(tail.len() + 2..).unwrap_or_default();
    }
    globals
}
