//! The ways of showing a scene that a scene file can state.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::BlendMode;

/// Which sides of triangles are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Faces {
    /// Both sides of everything
    Both,
    /// Only the front of everything
    Front,
    /// Only the front of what a glTF file makes transparent and not `doubleSided`, as an engine would
    #[default]
    Material,
}

/// Where surfaces get their colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ColourBy {
    /// The model's own
    #[default]
    Material,
    /// A hue for each part, which shows errors of order that one colour hides
    Part,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartStyle {
    pub hidden: bool,
    pub opacity: Option<f32>,
    /// In sRGB. It takes the place of the material's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub colour: Option<[u8; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blend: Option<BlendMode>,
}

/// By the names of parts, or of materials.
pub type PartStyles = BTreeMap<String, PartStyle>;

impl PartStyle {
    /// A part's style over its material's. Either can hide it.
    pub fn of(part: &str, material: &str, [parts, materials]: [&PartStyles; 2]) -> Self {
        let [own, shared] = [parts.get(part), materials.get(material)].map(|style| style.copied().unwrap_or_default());
        Self {
            hidden: own.hidden || shared.hidden,
            opacity: own.opacity.or(shared.opacity),
            colour: own.colour.or(shared.colour),
            blend: own.blend.or(shared.blend),
        }
    }
}
