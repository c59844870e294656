//! Numbers in an experiment file: arithmetic over a case's axes, and patterns that give a value for every element.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use anyhow::{Result, anyhow, bail, ensure};
use exmex::{BinOp, Express, FlatEx, MakeOperators, MatchLiteral, Operator};
use indexmap::IndexMap;

use super::format::{Term, Terms, fault};

const LONGEST_EXPRESSION: usize = 250;
/// What a pattern can use beyond the axes.
const ELEMENT_NAMES: [&str; 5] = ["i", "x", "y", "z", "random"];

#[derive(Clone, Debug)]
struct Operators;

impl MakeOperators<f64> for Operators {
    fn make<'a>() -> Vec<Operator<'a, f64>> {
        // None is marked commutative, which would let exmex reorder those of one priority.
        let binary = |prio, apply| BinOp { apply, prio, is_commutative: false };
        vec![
            Operator::make_bin("<", binary(0, |a, b| f64::from(a < b))),
            Operator::make_bin(">", binary(0, |a, b| f64::from(a > b))),
            Operator::make_bin("+", binary(1, |a, b| a + b)),
            Operator::make_bin_unary("-", binary(1, |a, b| a - b), |a| -a),
            Operator::make_bin("*", binary(2, |a, b| a * b)),
            Operator::make_bin("/", binary(2, |a, b| a / b)),
            Operator::make_bin("%", binary(2, f64::rem_euclid)),
            Operator::make_bin("^", binary(3, f64::powf)),
            Operator::make_unary("floor", f64::floor),
            Operator::make_unary("ceil", f64::ceil),
            Operator::make_unary("abs", f64::abs),
            Operator::make_unary("sqrt", f64::sqrt),
            Operator::make_unary("log2", f64::log2),
            Operator::make_unary("sin", f64::sin),
            Operator::make_unary("cos", f64::cos),
        ]
    }
}

impl MatchLiteral for Operators {
    /// The longest start that is a number, so that `1e-3` is one.
    fn is_literal(text: &str) -> Option<&str> {
        let starts = (1..=text.len()).rev().filter_map(|length| text.get(..length));
        let is_numeric = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        starts.take_while(|_| is_numeric).find(|start| start.parse::<f64>().is_ok())
    }
}

/// The numbers that names stand for in one case. It notes which are used.
#[derive(Default)]
pub struct Scope {
    pub values: IndexMap<String, f64>,
    pub used: RefCell<HashSet<String>>,
}

/// A list of formulas that repeats over the elements of a buffer, texture or uniform.
#[derive(Clone)]
pub struct Pattern(Vec<Formula>);

#[derive(Clone)]
enum Formula {
    Constant(f64),
    Random,
    /// With a value for each of its variables, or that variable's place in [`ELEMENT_NAMES`].
    Varying(Box<FlatEx<f64, Operators, Operators>>, Vec<Result<f64, usize>>),
}

impl Scope {
    pub fn get(&self, name: &str) -> Option<f64> {
        self.used.borrow_mut().insert(name.to_owned());
        self.values.get(name).copied()
    }

    pub fn number(&self, term: &Term) -> Result<f64> {
        match self.formula(term, &[])? {
            Formula::Constant(value) => Ok(value),
            _ => bail!("`{term}` is not a number"),
        }
    }

    pub fn numbers(&self, terms: &Terms, count: RangeInclusive<usize>) -> Result<Vec<f64>> {
        let (all, (fewest, most)) = (terms.get_ref().all(), count.clone().into_inner());
        let wanted = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
        ensure!(count.contains(&all.len()), fault(terms, format!("this takes {wanted} values, not {}", all.len())));
        all.iter().map(|term| self.number(term).map_err(|error| fault(terms, error))).collect()
    }

    pub fn wholes(&self, terms: &Terms, count: RangeInclusive<usize>, range: RangeInclusive<u32>) -> Result<Vec<u32>> {
        let whole = |value: f64| {
            let (least, most) = (*range.start(), *range.end());
            let advice = if value.fract() == 0.0 { "" } else { "; floor() and ceil() round" };
            let fits = value.fract() == 0.0 && (least.into()..=most.into()).contains(&value);
            let message = || format!("this takes whole numbers from {least} to {most}, not {value}{advice}");
            if fits { Ok(value as u32) } else { Err(fault(terms, message())) }
        };
        self.numbers(terms, count)?.into_iter().map(whole).collect()
    }

    pub fn whole(&self, terms: &Option<Terms>, range: RangeInclusive<u32>) -> Result<Option<u32>> {
        terms.as_ref().map(|terms| Ok(self.wholes(terms, 1..=1, range)?[0])).transpose()
    }

    pub fn pattern(&self, terms: &Terms) -> Result<Pattern> {
        let all = terms.get_ref().all();
        ensure!(!all.is_empty(), fault(terms, "this takes at least one value"));
        let formulas = all.iter().map(|term| self.formula(term, &ELEMENT_NAMES).map_err(|error| fault(terms, error)));
        Ok(Pattern(formulas.collect::<Result<_>>()?))
    }

    fn formula(&self, term: &Term, element_names: &[&str]) -> Result<Formula> {
        let text = term.to_string().replace(char::is_whitespace, " ");
        let value = match text.parse::<f64>() {
            // Only a pattern can be NaN or infinite, and only by saying so.
            Ok(value) if !element_names.is_empty() && !text.contains(|c: char| c.is_ascii_digit()) => {
                return Ok(Formula::Constant(value));
            }
            Ok(value) => value,
            Err(_) if text == "random" && !element_names.is_empty() => return Ok(Formula::Random),
            Err(_) => {
                let expression = parse(&text)?;
                let resolve = |name: &String| match element_names.iter().position(|known| known == name) {
                    Some(place) if !self.values.contains_key(name) => Ok(Err(place)),
                    _ => self.get(name).map(Ok).ok_or_else(|| {
                        let known = self.values.keys().map(String::as_str).chain(element_names.iter().copied());
                        anyhow!(crate::text::unknown("number", name, &known.collect::<Vec<_>>()))
                    }),
                };
                let arguments = expression.var_names().iter().map(resolve).collect::<Result<Vec<_>>>()?;
                match arguments.iter().copied().collect::<Result<Vec<f64>, usize>>() {
                    Ok(values) => expression.eval(&values)?,
                    Err(_) => return Ok(Formula::Varying(Box::new(expression), arguments)),
                }
            }
        };
        ensure!(value.is_finite(), "`{text}` comes to {value}");
        Ok(Formula::Constant(value))
    }
}

fn parse(text: &str) -> Result<FlatEx<f64, Operators, Operators>> {
    ensure!(text.len() <= LONGEST_EXPRESSION, "arithmetic is limited to {LONGEST_EXPRESSION} characters");
    if let Some(odd) = text.chars().find(|&c| !c.is_ascii_alphanumeric() && !" _.()<>+-*/%^".contains(c)) {
        bail!("`{text}` has `{odd}` (U+{:04X}), which is no part of arithmetic", u32::from(odd));
    }
    FlatEx::parse(text).map_err(|_| anyhow!("`{text}` is not a number or whole arithmetic, such as \"N * 2 + 1\""))
}

/// How elements lie: so many values a texel, so many texels a row, and so many rows a layer.
pub type Shape = [usize; 3];

impl Pattern {
    pub fn constant(values: &[f64]) -> Self {
        Self(values.iter().copied().map(Formula::Constant).collect())
    }

    pub fn random() -> Self {
        Self(vec![Formula::Random])
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_constant(&self) -> bool {
        self.0.iter().all(|formula| matches!(formula, Formula::Constant(_)))
    }

    /// Whether it says `nan` or `inf`.
    pub fn has_special_values(&self) -> bool {
        self.0.iter().any(|formula| matches!(formula, Formula::Constant(value) if !value.is_finite()))
    }

    /// The values of `places`, with the list starting at the first of them. `name` seeds `random`.
    pub fn values(&self, name: &str, shape: Shape, places: std::ops::Range<usize>) -> impl Iterator<Item = f64> {
        let (seed, [channels, width, height]) = (seed_of(name), shape);
        let mut values = Vec::new();
        places.zip(self.0.iter().cycle()).map(move |(place, formula)| match formula {
            Formula::Constant(value) => *value,
            Formula::Random => random(seed, place),
            Formula::Varying(expression, arguments) => {
                let texel = place / channels;
                let [i, x, y, z] = [place, texel % width, texel / width % height, texel / width / height];
                let own = [i as f64, x as f64, y as f64, z as f64, random(seed, place)];
                values.clear();
                values.extend(arguments.iter().map(|argument| argument.unwrap_or_else(|which| own[which])));
                expression.eval(&values).unwrap_or(f64::NAN)
            }
        })
    }
}

/// FNV-1a. This and [`random`] are written out because a posted file has to get the same data from every version.
pub fn seed_of(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// From 0 to under 1, and exact as a float: Steele, Lea and Flood's SplitMix64 at any place in its sequence.
pub fn random(seed: u64, place: usize) -> f64 {
    let mut bits = seed.wrapping_add((place as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits >> 40) as f64 / f64::from(1 << 24)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::description::format::{OneOrMore, unplaced};

    fn scope() -> Scope {
        Scope { values: [("N".into(), 10.0), ("cost".into(), 3.0)].into(), ..Scope::default() }
    }

    #[test]
    fn arithmetic_has_the_usual_order() {
        for (text, expected) in [
            ("N - 2 - 3 + 1", 6.0),
            ("N * 3 % 4 * 2", 4.0),
            ("100 / N / 2 * 3", 15.0),
            ("2 * 2^N + 1e-1", 2048.1),
            ("ceil(N / 4) * cost", 9.0),
            ("(N > 4) - -1", 2.0),
        ] {
            assert_eq!(scope().number(&Term::Text(text.into())).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn no_text_makes_it_panic() {
        let (mut random, pieces) =
            (fastrand::Rng::with_seed(1), ["N", "(", ")", "-", "^", "1", ".", "e", "cos", " ", "é"]);
        let texts = (0..4000).map(|_| (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect());
        let outcomes: HashSet<bool> = texts.map(|text| scope().number(&Term::Text(text)).is_ok()).collect();
        assert_eq!(outcomes.len(), 2);
    }

    #[test]
    fn a_pattern_repeats_and_knows_its_place() {
        let terms = unplaced(OneOrMore::More(vec![Term::Text("x + N * y".into()), Term::Text("i".into())]));
        let values: Vec<f64> = scope().pattern(&terms).unwrap().values("", [2, 2, 2], 0..8).collect();
        assert_eq!(values, [0.0, 1.0, 1.0, 3.0, 10.0, 5.0, 11.0, 7.0]);
        // The first output of SplitMix64 from zero is 0xe220a8397b1dcdaf.
        assert_eq!(random(0, 0), f64::from(0xe2_20a8) / f64::from(1 << 24));
    }
}
