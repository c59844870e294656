//! GLSL's text as lines and tokens, each of which knows where its author wrote it.

use std::rc::Rc;

const OPERATORS: [&str; 10] = ["##", "&&", "||", "^^", "==", "!=", "<=", ">=", "<<", ">>"];

#[derive(Clone)]
pub struct Token {
    pub text: Rc<str>,
    /// The line, and the byte in it. What a macro gives lies where the macro was used.
    pub start: (usize, usize),
    pub is_from_macro: bool,
}

impl Token {
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    pub fn end(&self) -> (usize, usize) {
        (self.start.0, self.start.1 + self.text.len())
    }
}

#[derive(Clone)]
pub struct Line {
    pub file: Rc<str>,
    pub number: usize,
    pub text: String,
    /// See [`super::foreign::is_foreign`].
    pub is_foreign: bool,
}

/// Those of each line, without comments. Nothing is preprocessed.
pub fn tokens_by_line(text: &str) -> impl Iterator<Item = Vec<Token>> {
    let mut comment = Comment::None;
    text.lines().enumerate().map(move |(line, written)| tokenise(&cleaned(written, &mut comment).1, line))
}

/// Empty past the end.
pub fn word(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

pub fn joined(tokens: &[Token], between: &str) -> String {
    Vec::from_iter(tokens.iter().map(|token| &*token.text)).join(between)
}

/// The tokens outside all brackets, with their places. An opening bracket counts as outside, and a closing one not.
pub fn outermost(tokens: &[Token]) -> impl Iterator<Item = (usize, &str)> {
    let mut depth = 0usize;
    tokens.iter().enumerate().filter_map(move |(at, token)| {
        let is_outside = depth == 0;
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside.then_some((at, &*token.text))
    })
}

/// From the opening bracket that `tokens` starts with, up to and with its partner.
pub fn bracketed(tokens: &[Token]) -> &[Token] {
    &tokens[..outermost(tokens).nth(1).map_or(tokens.len(), |(after, _)| after)]
}

/// What lies between those brackets.
pub fn inside(tokens: &[Token]) -> &[Token] {
    let whole = bracketed(tokens);
    whole.get(1..whole.len().saturating_sub(1)).unwrap_or_default()
}

/// The parts between commas that are outside all brackets.
pub fn items(tokens: &[Token]) -> Vec<&[Token]> {
    let ends = outermost(tokens).filter(|(_, text)| *text == ",").map(|(at, _)| at).chain([tokens.len()]);
    ends.scan(0, |start, end| Some(&tokens[std::mem::replace(start, end + 1)..end])).collect()
}

/// `code` has no comments.
pub fn tokenise(code: &str, line: usize) -> Vec<Token> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = code[start..].chars().next() {
        let rest = &code[start..];
        let is_number = rest.strip_prefix('.').unwrap_or(rest).starts_with(|digit: char| digit.is_ascii_digit());
        let belongs = |&(at, character): &(usize, char)| match character {
            '.' => is_number,
            '+' | '-' => is_number && rest[..at].ends_with(['e', 'E']) && !rest.starts_with("0x"),
            _ => character.is_ascii_alphanumeric() || character == '_',
        };
        let length = match rest.char_indices().find(|character| !belongs(character)).map_or(rest.len(), |(at, _)| at) {
            0 if OPERATORS.iter().any(|operator| rest.starts_with(operator)) => 2,
            0 => first.len_utf8(),
            length => length,
        };
        if !first.is_whitespace() {
            tokens.push(Token { text: rest[..length].into(), start: (line, start), is_from_macro: false });
        }
        start += length;
    }
    tokens
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Comment {
    #[default]
    None,
    ToLineEnd,
    Block,
}

/// A line as the driver gets it, and with its comments blanked. A web page's odd spaces become plain ones, and comments
/// become ASCII, since some drivers refuse anything else even there.
pub fn cleaned(line: &str, comment: &mut Comment) -> (String, String) {
    let (mut text, mut code) = (String::new(), String::new());
    let mut characters =
        line.chars().filter(|c| !matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')).peekable();
    while let Some(character) = characters.next() {
        let after = match (*comment, character, characters.peek()) {
            (Comment::None, '/', Some('*')) => Comment::Block,
            (Comment::None, '/', Some('/')) => Comment::ToLineEnd,
            (Comment::Block, '*', Some('/')) => Comment::None,
            (unchanged, ..) => unchanged,
        };
        if std::mem::replace(comment, after) != after {
            text.extend([character].into_iter().chain(characters.next()));
            code.push_str("  ");
            continue;
        }
        let character = match character {
            _ if character.is_whitespace() || character.is_control() => ' ',
            _ if after != Comment::None && !character.is_ascii() => '?',
            _ => character,
        };
        text.push(character);
        code.push(if after == Comment::None { character } else { ' ' });
    }
    if *comment == Comment::ToLineEnd && !text.trim_end().ends_with('\\') {
        *comment = Comment::None;
    }
    (text, code)
}

/// Takes text out, and leaves every other line and column where it is.
pub fn blank(lines: &mut [Line], (first, from): (usize, usize), (last, to): (usize, usize)) {
    for (index, Line { text, .. }) in lines.iter_mut().enumerate().take(last + 1).skip(first) {
        let bytes = if index == first { from } else { 0 }..if index == last { to } else { text.len() };
        if text.get(bytes.clone()).is_some() {
            text.replace_range(bytes.clone(), &" ".repeat(bytes.len()));
        }
    }
}

pub fn blank_tokens(lines: &mut [Line], tokens: &[Token]) {
    if let Some((first, last)) = tokens.first().zip(tokens.last()) {
        blank(lines, first.start, last.end());
    }
}
