//! Colours as files give them, and as linear light.

use anyhow::{Error, anyhow};
use glam::{Vec3, Vec4};
use serde::Deserialize;

/// For surfaces that have no colour of their own: a light blue that shows on dark and on white.
pub const PLAIN: [f32; 4] = [0.42, 0.58, 0.78, 1.0];

/// Decodes one sRGB channel, given from 0 to 1.
pub fn linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// What stands for 1 among these levels. Some exporters write floats from 0 to 255, and bytes in 16 bits. Others overshoot 1.
pub fn full_scale(levels: impl Iterator<Item = f32> + Clone) -> f32 {
    let are_whole = |times: f32| {
        levels.clone().all(|level| level.is_nan() || (level * times - (level * times).round()).abs() < 1e-3)
    };
    match levels.clone().fold(0.0, f32::max) {
        most if most > 16.0 || most > 2.0 && are_whole(1.0) => 255.0,
        most if most > 0.0 && most < 255.5 / 65535.0 && are_whole(65535.0) => 255.0 / 65535.0,
        _ => 1.0,
    }
}

/// From sRGB and straight alpha, each on the scale that it uses.
pub fn make_linear(colours: &mut [Vec4]) {
    let rgb = full_scale(colours.iter().map(|colour| colour.truncate().max_element()));
    let alphas = colours.iter().map(|colour| colour.w);
    let alpha = if alphas.clone().fold(0.0, f32::max) == 100.0 && rgb == 1.0 { 100.0 } else { full_scale(alphas) };
    for colour in colours {
        *colour = (colour.truncate() / rgb).map(linear).extend(colour.w / alpha);
    }
}

/// An sRGB colour, written `RRGGBB` or `#RRGGBB`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Srgb(pub [u8; 3]);

impl Srgb {
    pub const fn from_hex(hex: u32) -> Self {
        let [_, red, green, blue] = hex.to_be_bytes();
        Self([red, green, blue])
    }

    pub fn to_linear(self) -> Vec3 {
        self.0.map(|level| linear(f32::from(level) / 255.0)).into()
    }
}

impl TryFrom<String> for Srgb {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let digits = text.strip_prefix('#').unwrap_or(&text);
        match u32::from_str_radix(digits, 16) {
            Ok(hex) if digits.len() == 6 && !digits.starts_with('+') => Ok(Self::from_hex(hex)),
            _ => Err(anyhow!("`{text}` is not a colour; write six hexadecimal digits, such as \"ff8800\"")),
        }
    }
}

/// A colour, or `none`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Background(pub Option<[u8; 3]>);

impl TryFrom<String> for Background {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self(None));
        }
        Srgb::try_from(text).map(|colour| Self(Some(colour.0))).map_err(|error| anyhow!("{error}, or \"none\""))
    }
}
