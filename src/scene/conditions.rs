//! What a real renderer has besides its triangles. A scene file, the command line and the window state them alike.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};
use toml::Value;

pub const SAMPLE_COUNTS: [u32; 4] = [1, 2, 4, 8];
pub const MOST_LIGHTS: u32 = 1024;
pub const MOST_STOPS: f32 = 16.0;
/// In pixels.
pub const STROKES: std::ops::RangeInclusive<f32> = 0.1..=256.0;
/// The opaque picture is in half floats.
pub const MOST_EMISSIVE: f32 = 30_000.0;

/// What a surface does to the light from behind it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum, Display, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum BlendMode {
    /// Covers it
    #[default]
    Over,
    /// Adds its colour times its opacity
    Add,
    /// Filters it
    Multiply,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ToneMap {
    /// Light beyond white is white
    #[default]
    None,
    /// Reinhard's x / (1 + x)
    Reinhard,
    /// Narkowicz's fit of the ACES curve
    Aces,
}

/// Linear red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f32>")]
pub struct Emissive(pub [f32; 3]);

impl TryFrom<Vec<f32>> for Emissive {
    type Error = anyhow::Error;

    fn try_from(levels: Vec<f32>) -> Result<Self> {
        let own =
            <[f32; 3]>::try_from(levels).ok().filter(|all| all.iter().all(|own| (0.0..=MOST_EMISSIVE).contains(own)));
        own.map(Self).ok_or_else(|| {
            anyhow::anyhow!("`emissive` is red, green and blue in linear light, each from 0 to {MOST_EMISSIVE}")
        })
    }
}

/// Each is `None` until somebody states it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    pub msaa: Option<u32>,
    pub shading: Option<u32>,
    pub exposure: Option<f32>,
    pub tone_map: Option<ToneMap>,
    pub point_size: Option<f32>,
    pub line_width: Option<f32>,
    /// These two replace those of every transparent material.
    pub blend: Option<BlendMode>,
    pub emissive: Option<Emissive>,
    /// Whether the background is `none`.
    pub clear: Option<bool>,
}

impl Conditions {
    /// The other's stand where these state nothing.
    pub fn over(self, other: Self) -> Self {
        Self {
            msaa: self.msaa.or(other.msaa),
            shading: self.shading.or(other.shading),
            exposure: self.exposure.or(other.exposure),
            tone_map: self.tone_map.or(other.tone_map),
            point_size: self.point_size.or(other.point_size),
            line_width: self.line_width.or(other.line_width),
            blend: self.blend.or(other.blend),
            emissive: self.emissive.or(other.emissive),
            clear: self.clear.or(other.clear),
        }
    }

    pub fn samples(self) -> u32 {
        self.msaa.unwrap_or(1)
    }

    pub fn lights(self) -> u32 {
        self.shading.unwrap_or(0)
    }

    pub fn stops(self) -> f32 {
        self.exposure.unwrap_or(0.0)
    }

    pub fn point_pixels(self) -> f32 {
        self.point_size.unwrap_or(3.0)
    }

    pub fn line_pixels(self) -> f32 {
        self.line_width.unwrap_or(1.0)
    }

    pub fn is_clear(self) -> bool {
        self.clear == Some(true)
    }

    pub fn check(self) -> Result<()> {
        ensure!(SAMPLE_COUNTS.contains(&self.samples()), "`msaa` is 1, 2, 4 or 8, not {}", self.samples());
        ensure!(self.lights() <= MOST_LIGHTS, "`shading` is from 0 to {MOST_LIGHTS} lights, not {}", self.lights());
        ensure!(
            self.stops().abs() <= MOST_STOPS,
            "`exposure` is from -{MOST_STOPS} to {MOST_STOPS} stops, not {}",
            self.stops()
        );
        for (name, pixels) in [("a point's size", self.point_pixels()), ("a line's width", self.line_pixels())] {
            ensure!(
                STROKES.contains(&pixels),
                "{name} is from {} to {} pixels, not {pixels}",
                STROKES.start(),
                STROKES.end()
            );
        }
        Ok(())
    }

    /// Those that are stated, as keys of a scene file.
    pub fn keys(self) -> impl Iterator<Item = (&'static str, Value)> {
        let (whole, word) = (|own: u32| Value::from(own), |own: &dyn ToString| Value::from(own.to_string()));
        let all = [
            ("msaa", self.msaa.map(whole)),
            ("shading", self.shading.map(whole)),
            ("exposure", self.exposure.map(short)),
            ("tone_map", self.tone_map.map(|own| word(&own))),
            ("point_size", self.point_size.map(short)),
            ("line_width", self.line_width.map(short)),
            ("blend", self.blend.map(|own| word(&own))),
            ("emissive", self.emissive.map(Value::from)),
            ("background", self.is_clear().then(|| word(&"none"))),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    /// The same as the command line has their values.
    pub fn texts(self) -> impl Iterator<Item = (&'static str, String)> {
        self.keys().map(|(name, value)| (name, value.to_string().replace(['"', '[', ']', ' '], "")))
    }
}

impl From<Emissive> for Value {
    fn from(Emissive(levels): Emissive) -> Self {
        levels.map(short).to_vec().into()
    }
}

/// 0.35, not 0.3499999940395355.
pub(super) fn short(number: f32) -> Value {
    number.to_string().parse().unwrap_or(f64::from(number)).into()
}
