//! From what the user names to a scene: a built-in name, a scene file or a model file.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::assembly::Assembly;
use super::file::{Models, SceneFile};
use super::{AlphaMode, BlendMode, Part, Scene, Shape, Vertex, formats};
use crate::files::{self, Reach, extension, folder_of};
use crate::text;

pub const DEFAULT: &str = "panes";

/// Of the files that [`load`] reads, in lower case.
pub const EXTENSIONS: &[&str] = &["toml", "gltf", "glb", "obj", "ply", "stl"];

/// In teaching order, with the hard cases and then the conditions last.
const BUILT_IN: [(&str, &str); 18] = [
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
    ("edges", include_str!("../../scenes/edges.toml")),
    ("embers", include_str!("../../scenes/embers.toml")),
    ("filters", include_str!("../../scenes/filters.toml")),
    ("lamps", include_str!("../../scenes/lamps.toml")),
    ("cut-out", include_str!("../../scenes/cut-out.toml")),
    ("streamlines", include_str!("../../scenes/streamlines.toml")),
];

/// For a vertex shader to draw. It has nothing transparent, so it is not listed.
const KNOT: (&str, &str) = ("knot", "[[object]]\ngenerator = \"knot\"");

const OPAQUE_MODEL_OPACITY: f32 = 0.35;

/// The name of each built-in scene, and what it teaches.
pub fn built_in() -> Vec<(String, String)> {
    let about = |text| SceneFile::parse(text).map(|file| file.about).unwrap_or_default();
    BUILT_IN.iter().map(|(name, text)| (name.to_string(), about(text))).collect()
}

/// Catches a mistyped name or path without the wait for a load.
pub fn check_exists(source: &str) -> Result<()> {
    let (path, names) = (Path::new(source), BUILT_IN.map(|(name, _)| name));
    if built_in_named(source).is_some() {
        return Ok(());
    }
    if path.extension().is_none() && path.components().count() <= 1 && !path.exists() {
        bail!("{}, or the path of a scene or model file", text::unknown("scene", source, &names));
    }
    path.metadata().map(drop).with_context(|| format!("cannot read {source}"))
}

/// `reach` is what `--include` allows.
pub fn load(source: &str, reach: &Reach) -> Result<Scene> {
    load_with(source, &Models { reach, anywhere: true, decoded: true, most_triangles: u64::MAX })
}

/// For an experiment's mesh: its triangles without its images, and with a scene file's models within `reach` too.
pub fn load_geometry(source: &str, reach: &Reach) -> Result<Scene> {
    let mut scene = load_with(source, &Models { reach, anywhere: false, decoded: false, most_triangles: u64::MAX })?;
    scene.parts.retain(|part| part.shape == Shape::Triangles);
    ensure!(!scene.parts.is_empty(), "{}: it has no triangles", formats::cannot_load(source.as_ref()));
    Ok(scene)
}

/// What the vertices and indices of [`load_geometry`] would take. Far past `most` it fails instead, and quickly.
pub fn mesh_bytes(source: &str, reach: &Reach, most: u64) -> Result<u64> {
    let most_triangles = most / size_of::<[u32; 3]>() as u64;
    Ok(assemble(source, &Models { reach, anywhere: false, decoded: false, most_triangles })?.0.baked_bytes())
}

fn load_with(source: &str, models: &Models) -> Result<Scene> {
    let (path, (assembly, file)) = (Path::new(source), assemble(source, models)?);
    let is_opaque_model = file.is_none() && assembly.transparent_pieces().all(|transparent| !transparent);
    let scene = assembly.bake().and_then(|scene| match file {
        Some((file, text)) => file.frame(scene, &text),
        None => Ok(scene),
    });
    let name = built_in_named(source).map_or_else(|| formats::stem(path), |(name, _)| name.to_owned());
    let default_opacity = is_opaque_model.then_some(OPAQUE_MODEL_OPACITY);
    Ok(Scene { name, default_opacity, ..scene.with_context(|| formats::cannot_load(path))? })
}

/// Also gives the scene file and its text, if it is one.
fn assemble(source: &str, models: &Models) -> Result<(Assembly, Option<(SceneFile, String)>)> {
    check_exists(source)?;
    let cannot_load = || formats::cannot_load(source.as_ref());
    let Some((text, folder)) = scene_file(source)? else {
        let mut model = formats::read(source.as_ref(), models.reach)?;
        models.decode(&mut model).with_context(cannot_load)?;
        return Ok((model, None));
    };
    let file = SceneFile::parse(&text).with_context(cannot_load)?;
    Ok((file.assemble(&text, folder, models).with_context(cannot_load)?, Some((file, text))))
}

pub fn is_built_in(source: &str) -> bool {
    built_in_named(source).is_some()
}

fn built_in_named(source: &str) -> Option<(&'static str, &'static str)> {
    BUILT_IN.into_iter().chain([KNOT]).find(|(name, _)| name.eq_ignore_ascii_case(source))
}

/// The same for the same scene, under whatever name and in whatever folder: a built-in's name, or a checksum.
pub fn identity(source: &str, scene: &Scene) -> String {
    if built_in_named(source).is_some() {
        return source.to_lowercase();
    }
    let (mut sum, mut images) = (crc32fast::Hasher::new(), std::collections::HashSet::new());
    for Part { vertices, shape, indices, material, .. } in &scene.parts {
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
        let flags = [material.unlit, material.one_sided, material.texture.is_some(), material.mask.is_some()];
        sum.update(bytemuck::bytes_of(&[mode, alpha]));
        sum.update(&flags.map(u8::from));
        let further = [
            *shape as u8,
            material.blend as u8,
            (material.emissive.max_element() > 0.0).into(),
            material.glow.is_some().into(),
        ];
        // Stored results have the checksums of plain triangles without these.
        if further != [Shape::Triangles as u8, BlendMode::Over as u8, 0, 0] {
            sum.update(&further);
        }
        material.images().filter(|own| images.insert(Arc::as_ptr(own))).for_each(|image| sum.update(image.as_raw()));
    }
    format!("checksum {:08x}", sum.finalize())
}

/// The text of a source that is a scene file, and the folder that its paths start from.
pub(super) fn scene_file(source: &str) -> Result<Option<(String, &Path)>> {
    let path = Path::new(source);
    Ok(match built_in_named(source) {
        Some((_, text)) => Some((text.to_string(), Path::new(""))),
        None if extension(path) == "toml" => Some((files::read_text(path)?, folder_of(path))),
        None => None,
    })
}

#[cfg(test)]
mod tests;
