//! The axes of an experiment, and the values that a case has on them.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, anyhow, ensure};
use glam::UVec2;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const LONGEST_SIDE: u32 = 16_384;
const MOST_PIXELS: u64 = 1 << 26;

/// A value for each axis that matters to a case. An absent axis has its default.
pub type Params = IndexMap<String, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Axis {
    pub name: String,
    pub about: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub unit: String,
    pub default: Value,
    /// All that it takes if the domain is [`Domain::Choice`], and otherwise those worth offering.
    pub values: Vec<Value>,
    pub domain: Domain,
    /// sRGB colours that some values keep in every chart.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub colours: IndexMap<String, [u8; 3]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    Choice,
    Integer {
        min: u32,
        max: u32,
    },
    Number {
        min: f64,
        max: f64,
    },
    /// `WIDTHxHEIGHT`.
    Size,
    #[default]
    Text,
}

impl Axis {
    /// The first value is the default.
    fn new(name: &str, about: &str, domain: Domain, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let values: Vec<Value> = values.into_iter().map(Into::into).collect();
        let default = values.first().cloned().unwrap_or_default();
        Self { name: name.into(), about: about.into(), default, values, domain, ..Self::default() }
    }

    pub fn choice(name: &str, about: &str, values: &[impl ToString]) -> Self {
        Self::new(name, about, Domain::Choice, values.iter().map(ToString::to_string))
    }

    pub fn integer(name: &str, about: &str, range: RangeInclusive<u32>, offered: &[u32]) -> Self {
        Self::new(name, about, Domain::Integer { min: *range.start(), max: *range.end() }, offered.iter().copied())
    }

    pub fn number(name: &str, about: &str, range: RangeInclusive<f64>, offered: &[f64]) -> Self {
        Self::new(name, about, Domain::Number { min: *range.start(), max: *range.end() }, offered.iter().copied())
    }

    pub fn size(name: &str, about: &str, offered: &[&str]) -> Self {
        Self::new(name, about, Domain::Size, offered.iter().copied())
    }

    pub fn text(name: &str, about: &str, offered: &[impl ToString]) -> Self {
        Self::new(name, about, Domain::Text, offered.iter().map(ToString::to_string))
    }

    pub fn with_default(self, default: impl Into<Value>) -> Self {
        Self { default: default.into(), ..self }
    }

    pub fn with_unit(self, unit: &str) -> Self {
        Self { unit: unit.into(), ..self }
    }

    /// What it takes, in words.
    pub fn accepted(&self) -> String {
        let values = self.values.iter().map(text_of).collect::<Vec<_>>().join(", ");
        match self.domain {
            Domain::Choice => values,
            Domain::Integer { min, max } => format!("whole numbers from {min} to {max}"),
            Domain::Number { min, max } => format!("numbers from {min} to {max}"),
            Domain::Size => "WIDTHxHEIGHT".into(),
            Domain::Text => format!("{values}, or a path"),
        }
    }

    pub fn parse(&self, text: &str) -> Result<Value> {
        let text = text.trim();
        let alike = self.values.iter().filter(|value| {
            same_name(&text_of(value), text) || text.parse().is_ok_and(|number| value.as_f64() == Some(number))
        });
        let offered = alike.min_by_key(|value| text_of(value) != text).cloned();
        let parsed = match self.domain {
            Domain::Choice => {
                let valid: Vec<String> = self.values.iter().map(text_of).collect();
                return offered.ok_or_else(|| anyhow!(crate::text::unknown(&self.name, text, &valid)));
            }
            Domain::Integer { min, max } => whole_number(text).filter(|n| (min..=max).contains(n)).map(Value::from),
            Domain::Number { min, max } => text.parse().ok().filter(|n| (min..=max).contains(n)).map(Value::from),
            Domain::Size => parse_size(text).map(|size| Some(format!("{}x{}", size.x, size.y).into()))?,
            Domain::Text => offered.or_else(|| (!text.is_empty()).then(|| text.into())),
        };
        parsed.with_context(|| format!("`{}` takes {}, not `{text}`", self.name, self.accepted()))
    }
}

/// Names match whatever their case, and whether written with `-` or `_`.
pub fn same_name(a: &str, b: &str) -> bool {
    a.replace('_', "-").eq_ignore_ascii_case(&b.replace('_', "-"))
}

/// Digits, or a power such as `2^20`.
fn whole_number(text: &str) -> Option<u32> {
    match text.split_once('^') {
        Some((base, exponent)) => base.parse::<u32>().ok()?.checked_pow(exponent.parse().ok()?),
        None => text.parse().ok(),
    }
}

pub fn parse_size(text: &str) -> Result<UVec2> {
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(x, y)| Some((x.trim().parse().ok()?, y.trim().parse().ok()?)));
    let size = UVec2::from(sides.with_context(|| format!("a size is WIDTHxHEIGHT, such as 1920x1080, not `{text}`"))?);
    ensure!(
        size.min_element() > 0
            && size.max_element() <= LONGEST_SIDE
            && size.as_u64vec2().element_product() <= MOST_PIXELS,
        "a size has sides from 1 to {LONGEST_SIDE} and at most {MOST_PIXELS} pixels, which `{text}` does not"
    );
    Ok(size)
}

/// A value as the user would type it.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// `stage=fragment length=256`
pub fn label_of<'a>(params: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    params.into_iter().map(|(name, value)| format!("{name}={}", text_of(value))).collect::<Vec<_>>().join(" ")
}

pub fn typed<T: DeserializeOwned>(params: &Params) -> Result<T> {
    serde_json::from_value(params.clone().into_iter().collect()).context("the case's values do not fit its experiment")
}
