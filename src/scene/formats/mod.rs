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

const SPLATS: &str = "it holds Gaussian splats, which vitro does not draw. To convert it, make a mesh of them with a tool such as \
                      SuGaR, or save their centres as a plain PLY point cloud from MeshLab or CloudCompare";
const BY_BLENDER: &str = "export it as glTF from Blender";
const BY_ASSIMP: &str = "export it as glTF from Blender, or run `assimp export FILE model.glb`";
const BY_CAD: &str = "export it as glTF or STL from FreeCAD or the CAD program that made it";
/// Extensions, what such a file is, and how to convert it.
const FOREIGN: [(&str, &str, &str); 8] = [
    ("fbx", "Autodesk's FBX", BY_ASSIMP),
    (
        "3mf",
        "3MF, a format for 3D printing",
        "run `assimp export FILE model.glb`, or export it as STL or OBJ from a slicer",
    ),
    (
        "vtk vtp vtu vti vtr vts vtm vtkhdf pvd",
        "VTK data",
        "open it in ParaView, apply Extract Surface, and export the scene as glTF, which keeps lines",
    ),
    ("step stp stpz", "STEP, whose CAD surfaces are no triangles yet", BY_CAD),
    ("iges igs brep fcstd sldprt sldasm", "a CAD model, whose surfaces are no triangles yet", BY_CAD),
    ("usd usda usdc usdz", "a USD scene", BY_BLENDER),
    ("blend", "a Blender file", BY_BLENDER),
    ("abc", "an Alembic cache", BY_BLENDER),
];

/// What to do with a file in a format that is not read.
fn advice(extension: &str) -> String {
    const READ: &str = "vitro reads glTF, GLB, OBJ, PLY and STL";
    match (extension, FOREIGN.iter().find(|(all, ..)| all.split(' ').any(|own| own == extension))) {
        (_, Some((_, what, how))) => format!("this is {what}, and {READ}. To convert it, {how}"),
        ("toml", _) => "a scene file cannot be used as a model".into(),
        ("mtl", _) => "this is a material library; open the .obj file that uses it".into(),
        ("zip" | "gz" | "7z" | "rar" | "tar", _) => "this is an archive; unpack it first".into(),
        ("splat" | "ksplat" | "spz" | "sog", _) => SPLATS.into(),
        ("", _) => format!("{READ}, but not files without an extension. To convert it, {BY_ASSIMP}"),
        _ => format!("{READ}, but not files ending in .{extension}. To convert it, {BY_ASSIMP}"),
    }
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
