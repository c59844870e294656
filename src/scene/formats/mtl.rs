//! The materials of an OBJ file.

mod statements;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use glam::Vec3;
use indexmap::IndexSet;

use self::statements::{Definition, Map};
use super::{Origin, short_name};
use crate::files::{self, folder_of};
use crate::scene::assembly::{Assembly, Surface, TAKEN_AS_OPAQUE};
use crate::scene::maps::{Channel, Factor, Line, Maps, Mask};
use crate::scene::mesh::Mesh;
use crate::scene::picture::Encoded;
use crate::scene::{AlphaMode, Material, Picture, colour};

pub struct Library<'a> {
    origin: &'a Origin<'a>,
    /// Each with its file. Nothing of one is told unless the model uses it, since that file may be no library at all.
    definitions: HashMap<String, (Rc<Path>, Definition)>,
    /// Once a whole file is reported missing, its materials need no report each.
    incomplete: bool,
    /// By the library that names it, and its name there.
    named: HashMap<(Rc<Path>, String), Option<Rc<Picture>>>,
    pictures: HashMap<PathBuf, Option<Rc<Picture>>>,
}

impl<'a> Library<'a> {
    pub fn read(origin: &'a Origin, statements: &IndexSet<String>, model: &mut Assembly) -> Self {
        let (mut definitions, mut incomplete, folder) = (HashMap::new(), false, folder_of(origin.path));
        for name in statements.iter().flat_map(|statement| file_names(origin, statement)) {
            match origin
                .wider
                .locate(folder, &name)
                .and_then(|path| Ok((files::read_text(&path)?, Rc::<Path>::from(path))))
            {
                Ok((text, path)) => {
                    let (own, images) = statements::read(&text);
                    for folder in [folder_of(&path), folder] {
                        images.iter().for_each(|image| origin.wider.note_named(folder, image));
                    }
                    definitions.extend(own.into_iter().map(|(name, own)| (name, (Rc::clone(&path), own))));
                }
                Err(error) => {
                    incomplete = true;
                    model.warn(format!("material library `{}` is left out: {}", short_name(&name), error.root_cause()));
                }
            }
        }
        // That is so even if some faces have no material, and are seen.
        if !definitions.is_empty() && definitions.values().all(|(_, own)| own.alpha() == 0.0) {
            model.warn(TAKEN_AS_OPAQUE.into());
            definitions.values_mut().for_each(|(_, own)| own.dissolve = Some(1.0));
        }
        Self { origin, definitions, incomplete, named: HashMap::new(), pictures: HashMap::new() }
    }

    /// The named material for this mesh, if there is one.
    pub fn surface(&mut self, name: &str, mesh: &Mesh, model: &mut Assembly) -> Result<Option<Surface>> {
        let Some((library, definition)) = self.definitions.get(name).cloned() else {
            if !name.is_empty() && !self.incomplete {
                model.warn(format!("material `{name}` is not defined"));
            }
            return Ok(None);
        };
        let file = library.file_name().unwrap_or_default().display();
        if let Some(doubt) = definition.doubt {
            bail!("{file}: {doubt}");
        }
        definition.unread.iter().for_each(|line| model.warn(format!("{file}: {line} is ignored")));
        let alpha = definition.alpha();
        model.ignored.extend(definition.ignored);
        // Exporters write a grey filter beside `d` to say the same, and black or white for none.
        let tints = |rgb: Vec3| rgb != Vec3::splat(rgb.x) || alpha == 1.0 && rgb.x.fract() != 0.0;
        model.ignored.extend(definition.filter.is_some_and(tints).then(|| "transmission filter (Tf)".into()));

        let mut maps = Maps::default();
        if let Some(map) = &definition.diffuse_map {
            maps.colour = self.picture(&library, map, mesh, model)?.map(|picture| (picture, map.lookup));
            let is_changed = map.line != Line::SAME || map.channel != Channel::AlphaIfUsed;
            model.ignored.extend(is_changed.then(|| "`-mm` and `-imfchan` on `map_Kd`".into()));
        }
        if let Some(map @ Map { channel, line, lookup, .. }) = &definition.dissolve_map {
            let factor = |picture| vec![Factor { picture, channel: *channel, line: *line }];
            let factors = self.picture(&library, map, mesh, model)?.map(factor);
            maps.mask = factors.map(|factors| (Mask { factors, line: Line::SAME, sets_opacity: false }, *lookup));
        }
        let mut emissive = definition.emissive;
        if let Some(map) = &definition.emissive_map {
            maps.glow = self.picture(&library, map, mesh, model)?.map(|picture| (picture, map.lookup));
            // As with `Kd`, black beside a map means that the map gives it.
            emissive = if emissive == Vec3::ZERO { Vec3::ONE } else { emissive } * f32::from(maps.glow.is_some());
        }
        let has_colours = !mesh.colours.is_empty() || maps.colour.is_some();
        // Exporters write a black `Kd` to mean that the map gives the colour.
        let diffuse = definition.diffuse.filter(|&diffuse| diffuse != Vec3::ZERO || definition.diffuse_map.is_none());
        let diffuse = diffuse.unwrap_or(if has_colours { Vec3::ONE } else { Vec3::from_slice(&colour::PLAIN) });
        let blends = alpha < 1.0 || maps.mask.is_some() || mesh.has_alpha();
        let alpha_mode = if blends { AlphaMode::Blend } else { AlphaMode::Opaque };
        let material = Material { colour: diffuse.extend(alpha).into(), emissive, alpha_mode, ..Material::default() };
        Ok(Some(Surface { name: name.to_owned(), material, maps }))
    }

    fn picture(
        &mut self,
        library: &Rc<Path>,
        map: &Map,
        mesh: &Mesh,
        model: &mut Assembly,
    ) -> Result<Option<Rc<Picture>>> {
        let (key, name) = ((Rc::clone(library), map.name.clone()), short_name(&map.name));
        if !self.named.contains_key(&key) {
            let picture = match locate(self.origin, library, &map.name) {
                Ok(path) if self.pictures.contains_key(&path) => self.pictures[&path].clone(),
                Ok(path) => {
                    let picture = model.picture(name, Ok(Encoded::File(path.clone())))?;
                    self.pictures.entry(path).or_insert(picture).clone()
                }
                Err(error) => model.picture(name, Err(error))?,
            };
            self.named.insert(key.clone(), picture);
        }
        if self.named[&key].is_some() && mesh.uvs.is_empty() {
            model.warn(format!("texture `{name}` is left out of faces that have no texture coordinates"));
            return Ok(None);
        }
        Ok(self.named[&key].clone())
    }
}

/// Beside its library, or else beside the model.
fn locate(origin: &Origin, library: &Path, name: &str) -> Result<PathBuf> {
    let [first, second] = [library, origin.path].map(|file| move || origin.wider.locate(folder_of(file), name));
    let found = |path: Result<PathBuf>| path.ok().filter(|path| path.is_file());
    found(first()).or_else(|| found(second())).map_or_else(first, Ok)
}

/// `mtllib` may name several files, and each may have spaces in its name.
fn file_names(origin: &Origin, statement: &str) -> Vec<String> {
    let words: Vec<&str> = statement.split_whitespace().collect();
    let ends_name = |word: &&str| word.trim_end_matches('"').to_ascii_lowercase().ends_with(".mtl");
    match origin.wider.locate(folder_of(origin.path), statement) {
        Ok(path) if path.is_file() => vec![statement.to_owned()],
        _ => words.split_inclusive(ends_name).map(|words| words.join(" ")).collect(),
    }
}
