//! Scene files: their keys, and errors that point at the place.

mod build;
mod save;
mod styles;

use std::ops::Range;

use anyhow::{Error, Result, anyhow, ensure};
use glam::DVec3;
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

pub use self::build::Models;
pub use self::save::SetUp;
pub use self::styles::fits;
use super::{Background, BlendMode, ColourBy, Conditions, Emissive, Faces, Srgb, ToneMap};
use crate::toml_file::{self, Fault};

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
    background: Option<Background>,
    opacity: Option<Opacity>,
    msaa: Option<Spanned<u32>>,
    shading: Option<Spanned<u32>>,
    exposure: Option<Spanned<f32>>,
    tone_map: Option<ToneMap>,
    point_size: Option<Spanned<f32>>,
    line_width: Option<Spanned<f32>>,
    blend: Option<BlendMode>,
    emissive: Option<Emissive>,
    #[serde(default)]
    faces: Faces,
    #[serde(default)]
    colour_by: ColourBy,
    /// For every object's materials of these names.
    #[serde(default)]
    materials: Styles,
    #[serde(default)]
    window: toml::Table,
    camera: Option<Spanned<CameraKeys>>,
    #[serde(default, rename = "object")]
    objects: Vec<Spanned<Object>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CameraKeys {
    eye: Triple,
    target: Option<Triple>,
    up: Option<Triple>,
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
    blend: Option<BlendMode>,
    emissive: Option<Emissive>,
    unlit: Option<bool>,
    #[serde(default)]
    parts: Styles,
    #[serde(default)]
    materials: Styles,
    count: Option<Spanned<u32>>,
    size: Option<Spanned<f64>>,
    seed: Option<Spanned<u64>>,
    palette: Option<Spanned<Vec<Srgb>>>,
}

/// By a name, in which `*` stands for any text.
type Styles = IndexMap<Spanned<String>, PartKeys>;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct PartKeys {
    visible: Option<bool>,
    colour: Option<Srgb>,
    opacity: Option<Opacity>,
    blend: Option<BlendMode>,
    emissive: Option<Emissive>,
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
        let is_technique = text.lines().any(|line| line.trim() == "[technique]");
        anyhow::ensure!(!is_technique, "this is a technique and no scene: give it to --method");
        toml_file::parse(text, FORMAT)
    }

    fn conditions(&self, text: &str) -> Result<Conditions> {
        fn stated<T: Copy>(
            key: &Option<Spanned<T>>,
            slot: fn(&mut Conditions) -> &mut Option<T>,
            text: &str,
        ) -> Result<Conditions> {
            let mut own = Conditions::default();
            *slot(&mut own) = key.as_ref().map(|key| *key.get_ref());
            key.iter().try_for_each(|key| own.check().map_err(|error| fault(text, key.span(), error))).map(|()| own)
        }
        let numbers = [
            stated(&self.msaa, |own| &mut own.msaa, text)?,
            stated(&self.shading, |own| &mut own.shading, text)?,
            stated(&self.exposure, |own| &mut own.exposure, text)?,
            stated(&self.point_size, |own| &mut own.point_size, text)?,
            stated(&self.line_width, |own| &mut own.line_width, text)?,
        ];
        let (&Self { tone_map, blend, emissive, .. }, clear) = (self, self.background.map(|own| own.0.is_none()));
        Ok(numbers
            .into_iter()
            .fold(Conditions { tone_map, blend, emissive, clear, ..Conditions::default() }, Conditions::over))
    }
}

fn fault(text: &str, span: Range<usize>, message: impl std::fmt::Display) -> Error {
    Fault::new(span, message).in_words(text)
}

#[cfg(test)]
mod tests;
