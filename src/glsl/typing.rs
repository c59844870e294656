//! Gives a value from `--set` the type of the definition that it replaces, so that `1 / N` stays a division of floats.

use super::preprocess::Preprocessed;
use super::tokens::{Token, bracketed, inside, word};

/// Each converts to those after it.
const SCALARS: [&str; 4] = ["int", "uint", "float", "double"];
/// These give the type of their arguments. Nearly every other built-in function gives floats.
const GENERIC: [&str; 6] = ["abs", "sign", "min", "max", "clamp", "mix"];
const WHOLE: [&str; 5] = ["bitCount", "findLSB", "findMSB", "floatBitsToInt", "textureSize"];

pub fn typed(value: &str, kind: &str) -> String {
    match (kind, value.parse::<i64>()) {
        ("uint", Ok(_)) => format!("{value}u"),
        ("float", Ok(_)) => format!("{value}.0"),
        ("" | "int" | "uint" | "float", _) => value.to_owned(),
        ("bool", _) if ["true", "false"].contains(&value) => value.to_owned(),
        _ => format!("{kind}({value})"),
    }
}

/// The scalar of a type, or `None` for any other word.
pub fn scalar_of(kind: &str) -> Option<&'static str> {
    let family = kind.trim_end_matches(['2', '3', '4', 'x']);
    Some(
        match if family.ends_with("vec") || family.ends_with("mat") { (family, family != kind) } else { (kind, false) }
        {
            ("int", false) | ("ivec", true) => "int",
            ("uint", false) | ("uvec", true) => "uint",
            ("float", false) | ("vec" | "mat", true) => "float",
            ("double", false) | ("dvec" | "dmat", true) => "double",
            ("bool", false) | ("bvec", true) => "bool",
            _ => return None,
        },
    )
}

impl Preprocessed {
    /// Of a macro's expanded value. Empty if nothing tells.
    pub fn type_of_expression(&self, mut tokens: &[Token]) -> String {
        while word(tokens, 0) == "(" && bracketed(tokens).len() == tokens.len() {
            tokens = inside(tokens);
        }
        let is_constructed = scalar_of(word(tokens, 0)).is_some() && bracketed(&tokens[1..]).len() + 1 == tokens.len();
        if is_constructed {
            return word(tokens, 0).to_owned();
        }
        // Only what follows a `?` can be the value.
        let mut at = tokens.iter().rposition(|token| &*token.text == "?").map_or(0, |question| question + 1);
        let mut widest = None;
        while let Some(token) = tokens.get(at) {
            let (text, is_call) = (&*token.text, token.is_name() && word(tokens, at + 1) == "(");
            let scalar = match text {
                "true" | "false" | "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" | "!" => return "bool".into(),
                _ if is_call && GENERIC.contains(&text) => None,
                _ if is_call && (WHOLE.contains(&text) || word(tokens, at.wrapping_sub(1)) == ".") => Some("int"),
                _ if token.is_name() => {
                    scalar_of(text).or_else(|| scalar_of(self.type_of(text)?)).or(is_call.then_some("float"))
                }
                _ => scalar_of_literal(&text.to_lowercase()),
            };
            widest = widest.max(SCALARS.iter().position(|known| Some(*known) == scalar));
            at += 1;
            if is_call && scalar.is_some() || word(tokens, at) == "[" {
                at += bracketed(&tokens[at..]).len();
            }
        }
        widest.map_or("", |widest| SCALARS[widest]).into()
    }
}

fn scalar_of_literal(text: &str) -> Option<&'static str> {
    text.trim_start_matches('.').starts_with(|first: char| first.is_ascii_digit()).then(|| match () {
        () if text.ends_with('u') => "uint",
        () if text.starts_with("0x") => "int",
        () if text.ends_with("lf") => "double",
        () if text.contains(['.', 'e', 'f']) => "float",
        () => "int",
    })
}
