//! Model files: one module a format, and what they share.

mod gltf;
mod mtl;
mod obj;
mod ply;
mod stl;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use super::assembly::Assembly;
use super::mesh::Mesh;
use super::{AlphaMode, Material, colour};
use crate::files::{self, Reach, extension, folder_of};

/// A model's file, and where what it names may lie.
pub struct Origin<'a> {
    path: &'a Path,
    own: Reach,
    /// For images and material libraries.
    wider: Reach,
}

/// The model's images are yet to be decoded.
pub fn read(path: &Path, reach: &Reach) -> Result<Assembly> {
    let read_format = match extension(path).as_str() {
        "gltf" | "glb" => gltf::read,
        "obj" => obj::read,
        "ply" => ply::read,
        "stl" => stl::read,
        _ if path.is_dir() => bail!("{}: it is a folder", cannot_load(path)),
        other => bail!("{}: {}", cannot_load(path), advice(other)),
    };
    let (bytes, own, mut model) = (files::read_bytes(path)?, reach.and(folder_of(path)), Assembly::default());
    let origin = Origin { path, wider: own.and_neighbours_of(path), own };
    // An error may quote the file, which a link has given a model's name.
    let is_renamed = extension(&files::real_path(path)) != extension(path);
    let outcome = read_format(bytes, &origin, &mut model).and_then(|()| model.finish_model());
    let discreet = |error| if is_renamed { anyhow!("it is a link to a file that is no such model") } else { error };
    outcome.map_err(discreet).with_context(|| cannot_load(path))?;
    Ok(model)
}

/// What to do with a file in a format that is not read.
fn advice(extension: &str) -> String {
    let how = match extension {
        "toml" => return "a scene file cannot be used as a model".to_owned(),
        "mtl" => return "this is a material library; open the .obj file that uses it".to_owned(),
        "zip" | "gz" | "7z" | "rar" | "tar" => return "this is an archive; unpack it first".to_owned(),
        "step" | "stp" | "iges" | "igs" | "brep" | "fcstd" | "sldprt" | "sldasm" => {
            "export it as glTF or STL from FreeCAD or the CAD program that made it"
        }
        "blend" | "usd" | "usda" | "usdc" | "usdz" | "abc" => "export it as glTF from Blender",
        _ => "export it as glTF from Blender, or run `assimp export FILE model.glb`",
    };
    let what = if extension.is_empty() { "without an extension".to_owned() } else { format!("ending in .{extension}") };
    format!("vitro reads glTF, GLB, OBJ, PLY and STL, but not files {what}. To convert it, {how}")
}

pub fn cannot_load(path: &Path) -> String {
    format!("cannot load {}", path.display())
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// A file's name for a message. Another machine's folders would tell of its user.
pub fn short_name(written: &str) -> &str {
    let written = written.trim_matches('"');
    let is_absolute = written.starts_with(['/', '\\', '~']) || written.contains(':') || written.contains("..");
    written.rsplit(['/', '\\']).next().filter(|_| is_absolute).unwrap_or(written)
}

/// For a mesh whose file gives it no material.
fn plain_material(mesh: &Mesh) -> Material {
    Material {
        colour: if mesh.colours.is_empty() { colour::PLAIN } else { [1.0; 4] },
        alpha_mode: if mesh.has_alpha() { AlphaMode::Blend } else { AlphaMode::Opaque },
        ..Material::default()
    }
}

/// Microsoft's C library writes `-1.#IND00`, `1.#INF` and `-nan(ind)`.
fn is_foreign_non_finite(word: &str) -> bool {
    ["1.#IN", "1.#QNAN", "1.#SNAN", "nan("].iter().any(|start| word.trim_start_matches(['-', '+']).starts_with(start))
}

/// Also with a decimal comma, as programs write in many locales, and with a comma after it, as people type.
fn number(word: &str) -> Option<f64> {
    let with_commas = || word.strip_suffix(',').unwrap_or(word).replacen(',', ".", 1).parse().ok();
    word.parse().ok().or_else(with_commas).or_else(|| is_foreign_non_finite(word).then_some(f64::NAN))
}

/// A name may hold a `#`, as `Material #25` does, so only one that stands alone starts a comment.
fn without_comment(name: &str) -> &str {
    name.split_once(" # ").map_or(name, |(name, _)| name).trim()
}

/// The start of some text from a damaged file, fit to print.
fn excerpt(text: &str) -> String {
    text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
