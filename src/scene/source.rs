//! From what the user names to a scene: a built-in name, a scene file or a model file.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::file::SceneFile;
use super::{AlphaMode, Part, Scene, Vertex, formats};
use crate::text;

pub const DEFAULT: &str = "panes";

/// Of the files that [`load`] reads, in lower case.
pub const EXTENSIONS: &[&str] = &["toml", "gltf", "glb", "obj", "ply", "stl"];

/// In teaching order, with the hard cases last.
const BUILT_IN: [(&str, &str); 12] = [
    ("panes", include_str!("../../scenes/panes.toml")),
    ("spheres", include_str!("../../scenes/spheres.toml")),
    ("shells", include_str!("../../scenes/shells.toml")),
    ("hair", include_str!("../../scenes/hair.toml")),
    ("smoke", include_str!("../../scenes/smoke.toml")),
    ("twice", include_str!("../../scenes/twice.toml")),
    ("sandwich", include_str!("../../scenes/sandwich.toml")),
    ("close-sheets", include_str!("../../scenes/close-sheets.toml")),
    ("stack", include_str!("../../scenes/stack.toml")),
    ("crossing", include_str!("../../scenes/crossing.toml")),
    ("tiles", include_str!("../../scenes/tiles.toml")),
    ("near-and-far", include_str!("../../scenes/near-and-far.toml")),
];

const OPAQUE_MODEL_OPACITY: f32 = 0.35;

/// The name of each built-in scene, and what it teaches.
pub fn built_in() -> Vec<(String, String)> {
    let about = |text| SceneFile::parse(text).map(|file| file.about).unwrap_or_default();
    BUILT_IN.iter().map(|(name, text)| (name.to_string(), about(text))).collect()
}

/// Catches a mistyped name or path without the wait for a load.
pub fn check_exists(source: &str) -> Result<()> {
    let (path, names) = (Path::new(source), BUILT_IN.map(|(name, _)| name));
    if names.iter().any(|name| name.eq_ignore_ascii_case(source)) {
        return Ok(());
    }
    if path.extension().is_none() && path.components().count() <= 1 && !path.exists() {
        bail!("{}, or the path of a scene or model file", text::unknown("scene", source, &names));
    }
    path.metadata().map(drop).with_context(|| format!("cannot read {source}"))
}

pub fn load(source: &str) -> Result<Scene> {
    if let Some((name, text)) = BUILT_IN.iter().find(|(name, _)| name.eq_ignore_ascii_case(source)) {
        return Ok(Scene { name: name.to_string(), ..from_scene_file(text, Path::new(""))? });
    }
    let path = Path::new(source);
    check_exists(source)?;
    let scene = if formats::extension(path) == "toml" {
        from_scene_file(&text::read(path)?, formats::folder(path)).with_context(|| formats::cannot_load(path))?
    } else {
        let model = formats::read(path)?;
        let default_opacity =
            model.transparent_pieces().all(|transparent| !transparent).then_some(OPAQUE_MODEL_OPACITY);
        Scene { default_opacity, ..model.bake().with_context(|| formats::cannot_load(path))? }
    };
    Ok(Scene { name: formats::stem(path), ..scene })
}

/// The same for the same scene, under whatever name and in whatever folder: a built-in's name, or a checksum.
pub fn identity(source: &str, scene: &Scene) -> String {
    if BUILT_IN.iter().any(|(name, _)| name.eq_ignore_ascii_case(source)) {
        return source.to_lowercase();
    }
    let (mut sum, mut images) = (crc32fast::Hasher::new(), std::collections::HashSet::new());
    for Part { vertices, indices, material, .. } in &scene.parts {
        // Generated normals may differ in their last bits between systems, and change no work.
        for Vertex { position, uv, colour, .. } in vertices {
            sum.update(bytemuck::bytes_of(&[position.x, position.y, position.z, uv.x, uv.y, colour[3]]));
        }
        sum.update(bytemuck::cast_slice(indices));
        let (mode, alpha) = match material.alpha_mode {
            AlphaMode::Opaque => (0.0, 1.0),
            AlphaMode::Blend => (-1.0, material.colour[3]),
            AlphaMode::Mask { cutoff } => (1.0 + cutoff, material.colour[3]),
        };
        sum.update(bytemuck::bytes_of(&[mode, alpha, material.unlit.into(), material.texture.is_some().into()]));
        if let Some(texture) = material.texture.as_ref().filter(|own| images.insert(Arc::as_ptr(&own.image))) {
            sum.update(texture.image.as_raw());
        }
    }
    format!("checksum {:08x}", sum.finalize())
}

/// The text of a source that is a scene file, and the folder that its paths start from.
pub(super) fn scene_file(source: &str) -> Result<Option<(String, &Path)>> {
    let path = Path::new(source);
    Ok(match BUILT_IN.iter().find(|(name, _)| name.eq_ignore_ascii_case(source)) {
        Some((_, text)) => Some((text.to_string(), Path::new(""))),
        None if formats::extension(path) == "toml" => Some((text::read(path)?, formats::folder(path))),
        None => None,
    })
}

fn from_scene_file(text: &str, folder: &Path) -> Result<Scene> {
    SceneFile::parse(text)?.build(text, folder)
}

#[cfg(test)]
mod tests;
