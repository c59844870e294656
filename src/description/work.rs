//! What decides the work of a user's case besides its axes and its shaders' text, in the words of the file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use strum::VariantArray;
use toml::de::{DeTable, DeValue};

use super::format::{Keys, Terms};
use super::{Description, Params, VARIANT, text_of};
use crate::files::real_path;
use crate::gpu::Stage;
use crate::scene;

const LONGEST_VALUE: usize = 60;

/// What decides a case's work besides its axes and its shaders' text, such as uniforms or the camera. An entry with an
/// axis's name says what that axis's value stands for, so that a file may be named in several ways.
pub type Work = IndexMap<String, String>;

pub fn of(description: &Description, cases: &[Params]) -> Vec<Work> {
    let mut by_variant = HashMap::new();
    let work = |params: &Params| {
        let variant = params.get(VARIANT).map(text_of);
        let place = description.variants.iter().position(|(name, _)| Some(name) == variant.as_ref());
        by_variant.entry(place).or_insert_with(|| of_variant(description, description.keys_for(params), place)).clone()
    };
    cases.iter().map(work).collect()
}

fn of_variant(description: &Description, keys: &Keys, place: Option<usize>) -> Work {
    let mut work = keys.work.clone();
    work.extend(place.filter(|_| description.is_bare()).map(|_| (VARIANT.into(), shader_identity(description, keys))));
    // Otherwise a run without an axis would be taken to have the other run's first value.
    let mut axes = Vec::from_iter(description.own_axes.iter().map(|axis| axis.name.as_str()));
    axes.sort_unstable();
    work.retain(|name, _| name.strip_prefix("define.").is_none_or(|define| !axes.contains(&define)));
    work.extend((!axes.is_empty()).then(|| ("the list of axes".into(), axes.join(","))));
    let listed = |terms: &Terms| shortened(terms.get_ref().all().iter().map(ToString::to_string));
    work.extend(description.uniforms.iter().map(|(name, terms)| (format!("uniform.{name}"), listed(terms))));
    for (name, groups) in keys.pass.0.iter().filter_map(|(name, pass)| Some((name, pass.groups.as_ref()?))) {
        work.insert(format!("pass.{name}.groups"), listed(groups));
    }
    // A file that cannot be read keeps its name here, and fails its cases.
    for (name, image) in keys.texture.0.iter().filter_map(|(name, keys)| Some((name, keys.image.as_ref()?))) {
        let bytes = crate::files::read_bytes(&description.image(image).0);
        work.extend(bytes.map(|bytes| (format!("texture.{name}.image"), checksum(&bytes))));
    }
    for (name, (model, _)) in
        keys.mesh.0.iter().filter_map(|(name, keys)| Some((name, description.model(keys.model.as_ref()?))))
    {
        let loaded = scene::load_geometry(model, &description.files.reach);
        work.extend(loaded.map(|loaded| (format!("mesh.{name}.model"), scene::identity(model, &loaded))));
    }
    work
}

/// The same under any spelling of its files' paths.
fn shader_identity(description: &Description, keys: &Keys) -> String {
    let paths = &description.options.paths;
    let is_own = |path: &&PathBuf| keys.pass.0[0].1.stages().any(|(_, file)| Path::new(file.get_ref()) == *path);
    let (all, own) = (Vec::from_iter(paths.iter().map(|path| real_path(path))), paths.iter().filter(is_own));
    // What is left of a path after the folders that all the shaders of that name share.
    let distinct = |real: PathBuf| {
        let alike = || all.iter().filter(|other| other.file_name() == real.file_name());
        let shared = real.ancestors().skip(1).find(|folder| alike().all(|other| other.starts_with(folder)));
        shared.and_then(|folder| real.strip_prefix(folder).ok()).unwrap_or(&real).to_string_lossy().replace('\\', "/")
    };
    checksum(Vec::from_iter(own.map(|path| distinct(real_path(path)))).join("+").as_bytes())
}

/// Each key of a file that bears on its work, with its value.
pub fn stated_in(file: &DeTable) -> Work {
    let mut work = Work::new();
    for key in ["repeat", "define", "buffer", "texture", "mesh", "pass"] {
        file.get(key).into_iter().for_each(|value| flatten(key, value.get_ref(), &mut work));
    }
    let is_shader = |name: &str| match Vec::from_iter(name.split('.'))[..] {
        ["pass", _, "calls"] => true,
        ["pass", _, key] => Stage::VARIANTS.iter().any(|stage| stage.to_string() == key),
        _ => false,
    };
    work.retain(|name, _| !is_shader(name));
    let mut passes =
        Vec::from_iter(file.get("pass").and_then(|passes| passes.get_ref().as_table()).into_iter().flatten());
    passes.sort_by_key(|(name, _)| name.span().start);
    work.insert("the list of passes".into(), shortened(passes.iter().map(|(name, _)| name.to_string())));
    work
}

fn flatten(name: &str, value: &DeValue, work: &mut Work) {
    let text = |value: &DeValue| match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => number.to_string(),
        DeValue::Float(number) => number.to_string(),
        other => other.as_bool().unwrap_or_default().to_string(),
    };
    let values = match value {
        DeValue::Table(table) => {
            return table.iter().for_each(|(key, value)| flatten(&format!("{name}.{key}"), value.get_ref(), work));
        }
        DeValue::Array(values) => values.iter().map(|value| text(value.get_ref())).collect(),
        single => vec![text(single)],
    };
    work.insert(name.into(), shortened(values.into_iter()));
}

/// `1.0` is `1`, spaces do not count, and a long list is its checksum.
fn shortened(values: impl Iterator<Item = String>) -> String {
    let plain =
        |text: String| text.trim().parse::<f64>().map_or_else(|_| text.replace(' ', ""), |number| number.to_string());
    let text = Vec::from_iter(values.map(plain)).join(",");
    if text.len() > LONGEST_VALUE { checksum(text.as_bytes()) } else { text }
}

fn checksum(bytes: &[u8]) -> String {
    format!("checksum {:08x}", crc32fast::hash(bytes))
}
