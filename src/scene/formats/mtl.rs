//! The materials of an OBJ file. tobj's reader panics on `Kd 0.5`, and one bad line costs it the file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use glam::{Vec2, Vec3};
use image::{Pixel, Rgba, RgbaImage, imageops};
use indexmap::IndexSet;

use super::{excerpt, folder, locate, without_comment};
use crate::scene::assembly::Assembly;
use crate::scene::mesh::Mesh;
use crate::scene::textures::{TextureDecoder, without_alpha};
use crate::scene::{AlphaMode, Material, Texture, Wrap, colour};
use crate::text;

#[derive(Clone, Default)]
struct Definition {
    diffuse: Option<Vec3>,
    dissolve: Option<f32>,
    transparency: Option<f32>,
    diffuse_map: Option<Map>,
    dissolve_map: Option<Map>,
}

#[derive(Clone)]
struct Map {
    path: PathBuf,
    scale: Vec2,
    offset: Vec2,
    wrap: Wrap,
}

#[derive(Clone)]
struct Picture {
    image: Arc<RgbaImage>,
    has_alpha: bool,
}

#[derive(Default)]
pub struct Library {
    definitions: HashMap<String, Definition>,
    /// Once a whole file is reported missing, its materials need no report each.
    incomplete: bool,
    decoder: TextureDecoder,
    /// By the paths of the diffuse and dissolve maps.
    images: HashMap<[Option<PathBuf>; 2], Option<Picture>>,
}

impl Library {
    pub fn read(obj_folder: &Path, statements: &IndexSet<String>, model: &mut Assembly) -> Self {
        let mut library = Self::default();
        for name in statements.iter().flat_map(|statement| file_names(obj_folder, statement)) {
            let path = locate(obj_folder, &name);
            match text::read(&path) {
                Ok(text) => library.parse(&text::with_plain_spaces(text.into()), &path, model),
                Err(error) => {
                    library.incomplete = true;
                    if name.contains('\u{fffd}') {
                        model.warn(not_utf8("the OBJ file"));
                    }
                    model.warn(format!("material library `{name}` is left out: {}", error.root_cause()));
                }
            }
        }
        library
    }

    fn parse(&mut self, text: &str, path: &Path, model: &mut Assembly) {
        let mut before_any = Definition::default();
        let mut definition = &mut before_any;
        for (number, line) in (1..).zip(text::lines(text).map(str::trim)) {
            let statement = without_comment(line);
            if !statement.starts_with('#') && statement.contains('\u{fffd}') {
                model.warn(not_utf8(&path.display().to_string()));
            }
            let (keyword, rest) = first_word(statement);
            let numbers = rest.split(['#', ' ', '\t']).filter_map(|word| word.parse::<f32>().ok());
            let levels: Vec<f32> =
                numbers.filter(|level| level.is_finite()).map(|level| level.clamp(0.0, 1.0)).collect();
            match (keyword.to_ascii_lowercase().as_str(), levels.as_slice()) {
                ("newmtl", _) => definition = self.definitions.entry(rest.to_owned()).or_default(),
                ("kd", &[red, green, blue, ..]) => definition.diffuse = Some(Vec3::new(red, green, blue)),
                ("kd", &[grey, ..]) => definition.diffuse = Some(Vec3::splat(grey)),
                ("d", &[level, ..]) => definition.dissolve = Some(level),
                ("tr", &[level, ..]) => definition.transparency = Some(level),
                ("map_kd", _) if !rest.is_empty() => definition.diffuse_map = Some(Map::parse(folder(path), rest)),
                ("map_d", _) if !rest.is_empty() => definition.dissolve_map = Some(Map::parse(folder(path), rest)),
                ("kd" | "d" | "tr", _) => {
                    model.warn(format!("{}: line {number}: `{}` is ignored", path.display(), excerpt(line)));
                }
                _ => {}
            }
        }
    }

    /// Gives the named material, if there is one, and fits the mesh's texture coordinates to it.
    pub fn dress(&mut self, name: &str, mesh: &mut Mesh, model: &mut Assembly) -> Result<Option<Material>> {
        let Some(definition) = self.definitions.get(name).cloned() else {
            if !name.is_empty() && !self.incomplete {
                model.warn(format!("material `{name}` is not defined"));
            }
            return Ok(None);
        };
        let mut material = Material::default();
        let mut has_alpha = false;
        if let Some(map) = definition.diffuse_map.as_ref().or(definition.dissolve_map.as_ref())
            && let Some(found) = self.image(&definition, model)?
            && !mesh.uvs.is_empty()
        {
            mesh.uvs.iter_mut().for_each(|uv| *uv = *uv * map.scale + map.offset);
            material.texture = Some(Texture { image: found.image, wrap: [map.wrap; 2], nearest: false });
            has_alpha = found.has_alpha;
        }
        let has_colours = !mesh.colours.is_empty() || (material.texture.is_some() && definition.diffuse_map.is_some());
        // Exporters write a black `Kd` to mean that the map gives the colour.
        let diffuse = definition.diffuse.filter(|&diffuse| diffuse != Vec3::ZERO || definition.diffuse_map.is_none());
        let diffuse = diffuse.unwrap_or(if has_colours { Vec3::ONE } else { Vec3::from_slice(&colour::PLAIN) });
        // Exporters disagree on which way `Tr` runs, so `d` wins.
        let alpha = definition.dissolve.or(definition.transparency.map(|level| 1.0 - level)).unwrap_or(1.0);
        material.colour = diffuse.extend(alpha).into();
        material.alpha_mode = if alpha < 1.0 || has_alpha { AlphaMode::Blend } else { AlphaMode::Opaque };
        Ok(Some(material))
    }

    fn image(&mut self, definition: &Definition, model: &mut Assembly) -> Result<Option<Picture>> {
        let paths = [&definition.diffuse_map, &definition.dissolve_map].map(|map| Some(map.as_ref()?.path.clone()));
        if !self.images.contains_key(&paths) {
            let [diffuse, dissolve] = paths.each_ref().map(|path| match path {
                Some(path) => self.decoder.decode(&path.display().to_string(), text::read_bytes(path), model),
                None => Ok(None),
            });
            let image = match (diffuse?, dissolve?) {
                (diffuse, Some(dissolve)) => {
                    Some(Picture { image: combine(diffuse, dissolve).into(), has_alpha: true })
                }
                (diffuse, None) => {
                    diffuse.map(|diffuse| Picture { image: without_alpha(diffuse).into(), has_alpha: false })
                }
            };
            self.images.insert(paths.clone(), image);
        }
        Ok(self.images[&paths].clone())
    }
}

fn not_utf8(file: &str) -> String {
    format!("{file} has names that are not UTF-8, so files may be missed and materials confused; save it as UTF-8")
}

/// Takes alpha from the dissolve map's alpha channel if it uses one, and otherwise from its brightness.
fn combine(diffuse: Option<RgbaImage>, dissolve: RgbaImage) -> RgbaImage {
    let diffuse = diffuse.unwrap_or_else(|| RgbaImage::from_pixel(1, 1, Rgba([u8::MAX; 4])));
    let (width, height) = if diffuse.len() > dissolve.len() { diffuse.dimensions() } else { dissolve.dimensions() };
    // `imageops::resize` works in floats, which for a large map takes gigabytes.
    let fit = |image: RgbaImage| {
        let sample = |x, y| {
            let [u, v] = [(x, width), (y, height)].map(|(at, side)| (at as f32 + 0.5) / side as f32);
            imageops::sample_bilinear(&image, u, v).unwrap_or(Rgba([u8::MAX; 4]))
        };
        if image.dimensions() == (width, height) { image } else { RgbaImage::from_fn(width, height, sample) }
    };
    let uses_alpha = dissolve.pixels().any(|pixel| pixel[3] < u8::MAX);
    let mut image = fit(diffuse);
    for (pixel, level) in image.pixels_mut().zip(fit(dissolve).pixels()) {
        pixel[3] = if uses_alpha { level[3] } else { level.to_luma()[0] };
    }
    image
}

impl Map {
    /// Options come first; the rest is the file's name, spaces and all.
    fn parse(folder: &Path, mut rest: &str) -> Self {
        let (mut scale, mut offset, mut wrap) = (Vec2::ONE, Vec2::ZERO, Wrap::Repeat);
        while let (option, after) = first_word(rest)
            && option.starts_with('-')
            && !after.is_empty()
        {
            let first;
            (first, rest) = first_word(after);
            let mut numbers: Vec<f32> = first.parse().into_iter().collect();
            while let (word, after) = first_word(rest)
                && let Ok(number) = word.parse()
            {
                numbers.push(number);
                rest = after;
            }
            let or = |absent| Vec2::from([0, 1].map(|axis| numbers.get(axis).copied().unwrap_or(absent)));
            match option {
                "-s" => scale = or(1.0),
                "-o" => offset = or(0.0),
                "-clamp" if first == "on" => wrap = Wrap::Clamp,
                _ => {}
            }
        }
        Self { path: locate(folder, rest), scale, offset, wrap }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// `mtllib` may name several files, and each may have spaces in its name.
fn file_names(folder: &Path, statement: &str) -> Vec<String> {
    if locate(folder, statement).is_file() {
        return vec![statement.to_owned()];
    }
    let words: Vec<&str> = statement.split_whitespace().collect();
    let ends_name = |word: &&str| word.trim_end_matches('"').to_ascii_lowercase().ends_with(".mtl");
    words.split_inclusive(ends_name).map(|words| words.join(" ")).collect()
}
