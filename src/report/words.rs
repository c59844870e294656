//! Numbers and foreign strings as short, harmless text.

use serde_json::Value;

use crate::gpu::StageFigures;
use crate::measure::{Metric, milliseconds, text_of};
use crate::text::harmless;

/// `512 B`, `1.50 KiB`, `132 MiB`
pub fn bytes(bytes: f64) -> String {
    let (size, unit) = byte_unit(bytes);
    if size == 1.0 { format!("{} B", number(bytes)) } else { format!("{} {unit}", three_digits(bytes / size)) }
}

/// The size and name of the unit that suits this many bytes.
pub(super) fn byte_unit(bytes: f64) -> (f64, &'static str) {
    let units = [(1024f64.powi(3), "GiB"), (1024f64.powi(2), "MiB"), (1024.0, "KiB")];
    units.into_iter().find(|(size, _)| bytes.abs() >= *size).unwrap_or((1.0, "B"))
}

/// `231`, `65.5 k`, `12.1 M`
pub fn count(count: f64) -> String {
    // Each prefix starts where the one below would round to 1000.
    let prefixes = [(999.5e9, 1e12, "T"), (999.5e6, 1e9, "G"), (999.5e3, 1e6, "M"), (1e4, 1e3, "k")];
    match prefixes.into_iter().find(|(from, ..)| (*from..1e15).contains(&count.abs())) {
        Some((_, size, prefix)) => format!("{} {prefix}", three_digits(count / size)),
        None => number(count),
    }
}

/// A metric's value with its unit.
pub fn metric_text(metric: &Metric, value: &Value) -> String {
    match (value, value.as_f64(), metric.unit.as_str()) {
        (Value::Null, ..) => String::new(),
        (Value::Bool(yes), ..) => if *yes { "yes" } else { "no" }.into(),
        (_, None, _) => plain(&text_of(value)),
        (_, Some(number), unit) => quantity(number, unit),
    }
}

pub(super) fn quantity(number: f64, unit: &str) -> String {
    match unit {
        "bytes" => bytes(number),
        "ms" => time(number),
        "" => count(number),
        "%" | "x" => format!("{}{unit}", count(number)),
        unit => format!("{} {}", count(number), plain(unit)),
    }
}

/// Like [`milliseconds`], but a nonsensical time stays short and keeps its digits.
pub(super) fn time(ms: f64) -> String {
    if (1e-6..1e9).contains(&ms) { milliseconds(ms) } else { format!("{} ms", number(ms)) }
}

/// Whole numbers in full, and others with three significant digits.
fn number(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < 1e9 { format!("{}", number + 0.0) } else { three_digits(number) }
}

fn three_digits(number: f64) -> String {
    if !(1e-4..1e9).contains(&number.abs()) {
        return format!("{number:.2e}");
    }
    // 9.996 rounds up to one more whole digit.
    let decimals = (2.0 - (number.abs() / 0.9995).log10().floor()).max(0.0) as usize;
    format!("{number:.decimals$}")
}

/// `fragment: registers 20, scratch bytes 4096`
pub fn stage_text(stage: &StageFigures) -> String {
    let figures = stage.figures.iter().map(|(name, value)| format!("{} {value}", name.replace('_', " ")));
    plain(&format!("{}: {}", stage.stage, Vec::from_iter(figures).join(", ")))
}

/// Whether a line of NVIDIA's assembly declares or uses local memory, such as `TEMP lmem0[256];`.
pub fn is_lmem_line(line: &str) -> bool {
    let mut words = line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    // PTX has `.local`.
    line.contains(".local")
        || words
            .any(|word| word.strip_prefix("lmem").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit())))
}

/// One line, with nothing that steers a terminal or reorders the text around it.
pub(super) fn plain(text: &str) -> String {
    harmless(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Like [`plain`], but keeping lines and indentation.
pub(super) fn plain_lines(text: &str) -> String {
    let line = |line: &str| harmless(&line.replace('\t', "    "));
    text.trim_end().lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Breaks between words, and inside a word only if it is longer than a line.
pub(super) fn wrap(text: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in plain(text).split(' ') {
        for piece in word.chars().collect::<Vec<_>>().chunks(columns.max(1)) {
            match lines.last_mut() {
                Some(line) if line.chars().count() + 1 + piece.len() <= columns => {
                    line.extend([' '].iter().chain(piece))
                }
                _ => lines.push(piece.iter().collect()),
            }
        }
    }
    lines
}

/// `1 case`, `2 cases`
pub(super) fn cases(count: usize) -> String {
    format!("{count} case{}", if count == 1 { "" } else { "s" })
}
