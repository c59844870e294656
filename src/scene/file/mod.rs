//! Scene files: their keys, and errors that point at the place.

mod build;
mod save;

use std::ops::Range;

use anyhow::{Error, Result, anyhow, ensure};
use glam::DVec3;
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

pub use self::save::{PartStyles, SetUp};
use super::colour::Srgb;
use crate::text;

const FORMAT: u64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneFile {
    /// Checked before the other keys, which a later format may change.
    #[serde(rename = "format")]
    _format: Option<u64>,
    #[serde(default)]
    pub about: String,
    up: Option<Spanned<String>>,
    background: Option<Srgb>,
    opacity: Option<Opacity>,
    camera: Option<Spanned<CameraKeys>>,
    #[serde(default, rename = "object")]
    objects: Vec<Spanned<Object>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CameraKeys {
    eye: Triple,
    target: Option<Triple>,
    fov: Option<f64>,
    half_height: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Object {
    model: Option<Spanned<String>>,
    generator: Option<Spanned<String>>,
    name: Option<String>,
    translate: Option<Triple>,
    rotate: Option<Triple>,
    scale: Option<Scale>,
    colour: Option<Srgb>,
    opacity: Option<Opacity>,
    unlit: Option<bool>,
    #[serde(default)]
    parts: IndexMap<Spanned<String>, PartKeys>,
    count: Option<Spanned<u32>>,
    size: Option<Spanned<f64>>,
    seed: Option<Spanned<u64>>,
    palette: Option<Spanned<Vec<Srgb>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PartKeys {
    visible: Option<bool>,
    colour: Option<Srgb>,
    opacity: Option<Opacity>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Opacity(f32);

impl TryFrom<f64> for Opacity {
    type Error = Error;

    fn try_from(value: f64) -> Result<Self> {
        ensure!((0.0..=1.0).contains(&value), "an opacity is from 0 to 1, not {value}");
        Ok(Self(value as f32))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<f64>")]
struct Triple(DVec3);

impl TryFrom<Vec<f64>> for Triple {
    type Error = Error;

    fn try_from(values: Vec<f64>) -> Result<Self> {
        let vector = <[f64; 3]>::try_from(values).ok().map(DVec3::from).filter(|vector| vector.is_finite());
        vector.map(Self).ok_or_else(|| anyhow!("expected three finite numbers, such as [0, 1.5, 0]"))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "a scale is one number, or three such as [1, 2, 1]")]
enum Scale {
    Uniform(f64),
    ByAxis(Triple),
}

impl SceneFile {
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: Option<Spanned<u64>>,
        }
        let explain = |error: toml::de::Error| fault(text, error.span().unwrap_or_default(), reword(error.message()));
        if let Some(format) = toml::from_str::<Version>(text).map_err(explain)?.format
            && *format.get_ref() != FORMAT
        {
            let advice = if *format.get_ref() > FORMAT { "; it needs a newer vitro" } else { "" };
            let message = format!("it is format {}, and this vitro reads format {FORMAT}{advice}", format.get_ref());
            return Err(fault(text, format.span(), message));
        }
        toml::from_str(text).map_err(explain)
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
fn reword(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((given, valid)) if message.starts_with("unknown field") => text::unknown("key", given, valid),
        _ => message.to_owned(),
    }
}

fn fault(text: &str, span: Range<usize>, message: impl std::fmt::Display) -> Error {
    let before = &text[..text.floor_char_boundary(span.start)];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    // What a word processor or a web page puts in place of plain quotes and spaces.
    let lookalike = text[before.len()..].chars().next().filter(|c| !c.is_ascii() && !c.is_alphanumeric());
    let found = lookalike.map_or(String::new(), |c| format!(" (found `{c}`, U+{:04X})", u32::from(c)));
    anyhow!("line {line}, column {column}: {message:#}{found}")
}

#[cfg(test)]
mod tests;
