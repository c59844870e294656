//! The value of an `#if`, which may hang on names that are not known yet.

use super::tokens::{Token, word};

const DEEPEST: usize = 200;
/// From the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// `None` if it cannot be told. A condition that is malformed is left for the driver to complain of.
/// `name` gives the value of a name that expanding has left, or with `true` whether it is defined.
pub fn evaluate(tokens: &[Token], name: &dyn Fn(&str, bool) -> Option<i64>) -> Option<bool> {
    let mut reader = Reader { tokens, name, is_malformed: false };
    let value = reader.binary(0, 0);
    value.filter(|_| reader.tokens.is_empty() && !reader.is_malformed).map(|value| value != 0)
}

struct Reader<'a> {
    tokens: &'a [Token],
    name: &'a dyn Fn(&str, bool) -> Option<i64>,
    is_malformed: bool,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> &'a str {
        self.is_malformed |= self.tokens.is_empty();
        self.tokens.split_off_first().map_or("", |token| &token.text)
    }

    fn binary(&mut self, loosest: usize, depth: usize) -> Option<i64> {
        let mut left = self.operand(depth);
        while let Some(level) = (loosest..LEVELS.len()).find(|&level| LEVELS[level].contains(&word(self.tokens, 0))) {
            let (operator, right) = (self.next(), self.binary(level + 1, depth));
            left = apply(operator, left, right);
        }
        left
    }

    fn operand(&mut self, depth: usize) -> Option<i64> {
        if depth > DEEPEST {
            (self.tokens, self.is_malformed) = (&[], true);
            return None;
        }
        let closed = |reader: &mut Self, value| {
            reader.is_malformed |= reader.next() != ")";
            value
        };
        match self.next() {
            "(" => {
                let value = self.binary(0, depth + 1);
                closed(self, value)
            }
            "defined" => match self.next() {
                "(" => {
                    let value = (self.name)(self.next(), true);
                    closed(self, value)
                }
                name => (self.name)(name, true),
            },
            "+" => self.operand(depth + 1),
            "-" => self.operand(depth + 1).map(i64::wrapping_neg),
            "~" => self.operand(depth + 1).map(|value| !value),
            "!" => self.operand(depth + 1).map(|value| i64::from(value == 0)),
            name if name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') => {
                (self.name)(name, false)
            }
            number => whole_number(number),
        }
    }
}

pub fn whole_number(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U']).to_lowercase();
    match digits.strip_prefix("0x") {
        Some(hexadecimal) => i64::from_str_radix(hexadecimal, 16).ok(),
        None => i64::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn apply(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    let is_any = |truth: bool| [left, right].into_iter().flatten().any(|value| (value != 0) == truth);
    Some(match (operator, left.zip(right)) {
        ("||", _) if is_any(true) => 1,
        ("&&", _) if is_any(false) => 0,
        (_, None) => return None,
        ("||", _) => 0,
        ("&&", _) => 1,
        ("|", Some((a, b))) => a | b,
        ("^", Some((a, b))) => a ^ b,
        ("&", Some((a, b))) => a & b,
        ("==", Some((a, b))) => (a == b).into(),
        ("!=", Some((a, b))) => (a != b).into(),
        ("<", Some((a, b))) => (a < b).into(),
        (">", Some((a, b))) => (a > b).into(),
        ("<=", Some((a, b))) => (a <= b).into(),
        (">=", Some((a, b))) => (a >= b).into(),
        ("<<", Some((a, b))) => a.checked_shl(b.try_into().ok()?)?,
        (">>", Some((a, b))) => a.checked_shr(b.try_into().ok()?)?,
        ("+", Some((a, b))) => a.wrapping_add(b),
        ("-", Some((a, b))) => a.wrapping_sub(b),
        ("*", Some((a, b))) => a.wrapping_mul(b),
        ("/", Some((a, b))) => a.checked_div(b)?,
        (_, Some((a, b))) => a.checked_rem(b)?,
    })
}
