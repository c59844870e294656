//! The defines, constants and uniforms of a text that can be swept, each with values to begin with.

use indexmap::IndexMap;

use crate::glsl::{Token, tokens_by_line, whole_number, word};

/// vitro sets these itself.
const CLOCKS: [&str; 5] = ["iTime", "iFrame", "time", "u_time", "uTime"];

/// By name, as `--set` takes them.
pub fn offered<'a>(texts: impl Iterator<Item = &'a str>) -> IndexMap<String, String> {
    let lines = Vec::from_iter(texts.flat_map(tokens_by_line));
    let mut uses = IndexMap::<&str, usize>::new();
    lines.iter().flatten().for_each(|token| *uses.entry(&token.text).or_default() += 1);
    let is_set_by_file = |name: &str| {
        lines
            .iter()
            .flat_map(|line| line.windows(3))
            .any(|own| [0, 1, 2].map(|at| word(own, at)) == ["uniform", ".", name])
    };
    // Calls set the uniforms of their programs themselves.
    let has_calls = lines.iter().any(|line| word(line, 0) == "calls" && word(line, 1) == "=");
    let statements = lines.iter().flat_map(|line| line.split(|token| &*token.text == ";"));
    let mut all =
        IndexMap::from_iter(statements.filter(|own| !has_calls || word(own, 0) != "uniform").filter_map(sweep_of));
    all.retain(|name: &String, _| uses[name.as_str()] > 1 && !CLOCKS.contains(&name.as_str()) && !is_set_by_file(name));
    all
}

fn sweep_of(statement: &[Token]) -> Option<(String, String)> {
    let words =
        statement.iter().map(|token| &*token.text).filter(|own| !["highp", "mediump", "lowp", "(", ")"].contains(own));
    let (name, values) = match Vec::from_iter(words)[..] {
        ["#", "define", name] | ["uniform", "bool", name] => (name, "0,1".into()),
        ["#", "define", name, value] | ["const" | "uniform", "int" | "uint" | "float", name, "=", value] => {
            (name, around(value)?)
        }
        ["uniform", "int" | "uint", name] => (name, "1,16,256".into()),
        ["uniform", "float", name] => (name, "0.25,1.0,4.0".into()),
        _ => return None,
    };
    Some((name.into(), values))
}

fn around(value: &str) -> Option<String> {
    Some(match (whole_number(value), value.trim_end_matches(['f', 'F']).parse::<f64>()) {
        (Some(0 | 1), _) => "0,1".into(),
        (Some(whole), _) => format!("{},{whole},{}", whole / 2, whole.checked_mul(2)?),
        (None, Ok(0.0)) => "0.0,0.5,1.0".into(),
        (None, real) => real.map(|real| format!("{:?},{real:?},{:?}", real / 2.0, real * 2.0)).ok()?,
    })
}

#[test]
fn numbers_that_are_used_are_offered_around_their_own_values() {
    let text = "#define N (64)\n#define FAST\n#define UNUSED 3\nconst float K = 1.5f; uniform highp int count; uniform float time;\n\
                uniform int given;\nuniform.given = 2\n// #define GONE 2\n#ifdef FAST\nvoid main() { N; K; count; time; given; GONE; }";
    let found =
        Vec::from_iter(offered([text].into_iter()).into_iter().map(|(name, values)| format!("{name}={values}")));
    assert_eq!(found, ["N=32,64,128", "FAST=0,1", "K=0.75,1.5,3.0", "count=1,16,256"]);
}
