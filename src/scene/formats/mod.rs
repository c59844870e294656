//! Model files: one module a format, and what they share.

mod gltf;
mod mtl;
mod obj;
mod ply;
mod stl;

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::assembly::Assembly;
use super::mesh::Mesh;
use super::{AlphaMode, Material, colour};
use crate::text;

pub fn read(path: &Path) -> Result<Assembly> {
    let read_format = match extension(path).as_str() {
        "gltf" | "glb" => gltf::read,
        "obj" => obj::read,
        "ply" => ply::read,
        "stl" => stl::read,
        _ if path.is_dir() => bail!("{}: it is a folder", cannot_load(path)),
        other => bail!("{}: {}", cannot_load(path), advice(other)),
    };
    let bytes = text::read_bytes(path)?;
    let mut model = Assembly::default();
    read_format(bytes, path, &mut model).and_then(|()| model.finish_model()).with_context(|| cannot_load(path))?;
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

/// In lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// Finds a file that another file names. The name may come from another machine: with backslashes, in the wrong
/// letter case, or under a folder that is not here. A file that is not found gives the path as written.
pub fn locate(folder: &Path, written: &str) -> PathBuf {
    let written = PathBuf::from(written.trim_matches('"').replace('\\', "/"));
    let literal = folder.join(&written);
    if literal.is_file() {
        return literal;
    }
    let step = |at: PathBuf, name: &Component| {
        let name = name.as_os_str();
        if at.join(name).exists() {
            return Some(at.join(name));
        }
        let entries = Path::new(".").join(&at).read_dir().ok()?;
        let lower = |name: &OsStr| name.to_string_lossy().to_lowercase();
        let wanted = lower(name);
        entries.flatten().find(|entry| lower(&entry.file_name()) == wanted).map(|entry| entry.path())
    };
    let names: Vec<Component> = written.components().collect();
    let mut endings = (0..names.len()).map(|first| &names[first..]);
    let follow = |names: &[Component]| names.iter().try_fold(folder.to_owned(), step).filter(|path| path.is_file());
    endings.find_map(follow).unwrap_or(literal)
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

fn number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| is_foreign_non_finite(word).then_some(f64::NAN))
}

/// A name may hold a `#`, as `Material #25` does, so only one that stands alone starts a comment.
fn without_comment(name: &str) -> &str {
    name.split_once(" # ").map_or(name, |(name, _)| name).trim()
}

/// The start of some text from a damaged file, fit to print.
fn excerpt(text: &str) -> String {
    text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
