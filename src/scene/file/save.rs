//! Writes a scene file that shows a scene as the user has set it up.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

use super::FORMAT;
use crate::files::Reach;
use crate::scene::conditions::short;
use crate::scene::generators::Generator;
use crate::scene::{Camera, ColourBy, Conditions, Faces, PartStyle, PartStyles, Projection, formats, source};

pub struct SetUp<'a> {
    /// What the scene was loaded from.
    pub source: &'a str,
    pub reach: &'a Reach,
    pub camera: Camera,
    pub background: [u8; 3],
    /// Replaces every material's.
    pub opacity: Option<f32>,
    pub faces: Faces,
    pub colour_by: ColourBy,
    pub conditions: Conditions,
    pub parts: &'a PartStyles,
    pub materials: &'a PartStyles,
    pub window: Table,
}

impl SetUp<'_> {
    /// The text of a scene file that is to lie in `folder`.
    pub fn text(&self, folder: &Path) -> Result<String> {
        let (mut file, models_folder) = match source::scene_file(self.source)? {
            Some((text, folder)) => (text.parse::<Table>()?, folder),
            None => {
                let model = self.source;
                (toml::toml! { [[object]] model = model }, Path::new(""))
            }
        };
        let Camera { eye, target, up, projection } = self.camera;
        let mut camera =
            table([("eye", eye.to_array().to_vec().into()), ("target", target.to_array().to_vec().into())]);
        camera.extend(
            (![glam::DVec3::Y, glam::DVec3::Z].contains(&up)).then(|| ("up".into(), up.to_array().to_vec().into())),
        );
        match projection {
            Projection::Perspective { vertical_fov_degrees } => {
                camera.insert("fov".into(), vertical_fov_degrees.into())
            }
            Projection::Orthographic { half_height } => camera.insert("half_height".into(), half_height.into()),
        };
        file.extend(table([
            ("format", (FORMAT as i64).into()),
            ("up", if up.z.abs() > up.y.abs() { "z" } else { "y" }.into()),
            ("background", hexadecimal(self.background)),
            ("faces", self.faces.to_string().into()),
            ("colour_by", self.colour_by.to_string().into()),
            ("window", self.window.clone().into()),
            ("camera", camera.into()),
        ]));
        // The window can take these back, and no value says so.
        let [blend, emissive, _] = ["blend", "emissive", "msaa"].map(|key| file.remove(key));
        let (blend, emissive) = (blend.map(Value::try_into).transpose()?, emissive.map(Value::try_into).transpose()?);
        let replaced = [
            self.opacity.map(|_| "opacity"),
            self.conditions.blend.filter(|own| Some(*own) != blend).map(|_| "blend"),
            self.conditions.emissive.filter(|own| Some(*own) != emissive).map(|_| "emissive"),
        ];
        let replaced = Vec::from_iter(replaced.into_iter().flatten());
        file.extend(self.conditions.keys().map(|(key, value)| (key.into(), value)));
        file.extend(self.opacity.map(|opacity| ("opacity".into(), short(opacity))));
        drop_keys(file.get_mut("materials"), &replaced);
        let objects = file.get_mut("object").and_then(Value::as_array_mut).context("it has no objects")?;
        let mut shows_something = false;
        for object in objects.iter_mut().filter_map(Value::as_table_mut) {
            object.retain(|key, _| !replaced.contains(&key));
            ["parts", "materials"].into_iter().for_each(|key| drop_keys(object.get_mut(key), &replaced));
            shows_something |= self.restyle(object, models_folder, folder)?;
        }
        ensure!(shows_something, "every part is hidden, so there is nothing to save");
        Ok(toml::to_string(&file)?)
    }

    /// Gives whether any of the object's parts is left visible.
    fn restyle(&self, object: &mut Table, models_folder: &Path, folder: &Path) -> Result<bool> {
        let text_of = |key| object.get(key).and_then(Value::as_str).map(str::to_owned);
        let (name, model, generator) = (text_of("name"), text_of("model"), text_of("generator"));
        // Each part's name in the file and in the loaded scene, and its material's.
        let names: Vec<[String; 3]> = match model {
            Some(model) => {
                let path = Reach::locate_anywhere(models_folder, &model);
                let pieces = formats::read(&path, self.reach)?.pieces.into_iter();
                object.insert("model".into(), path_from(folder, &path)?.into());
                let prefix = name.map_or(String::new(), |name| name + "/");
                pieces
                    .map(|piece| [piece.name.clone(), format!("{prefix}{}", piece.name), piece.surface.name])
                    .collect()
            }
            None => {
                let own = Generator::named(&generator.unwrap_or_default())?.name;
                vec![[own.into(), name.unwrap_or(own.into()), String::new()]]
            }
        };
        let [parts, materials] = ["parts", "materials"].map(|key| object.remove(key).map(Value::try_into).transpose());
        let [mut parts, mut materials]: [BTreeMap<String, Table>; 2] =
            [parts?, materials?].map(Option::unwrap_or_default);
        let (had_parts, mut is_visible, mut material_of) = (!parts.is_empty(), false, BTreeMap::new());
        for [own, _, material] in &names {
            material_of.entry(own).or_insert(Some(material)).take_if(|known| *known != material);
        }
        for [own, loaded, material] in &names {
            let shared = self.materials.get(material).copied().unwrap_or_default();
            write_style(materials.entry(material.clone()).or_default(), shared);
            // On screen a material's style covers what the file says of its parts, and in a file it would not.
            let whole = PartStyle::of(loaded, material, [self.parts, self.materials]);
            let style = if had_parts && material_of[own].is_some() {
                whole
            } else {
                self.parts.get(loaded).copied().unwrap_or_default()
            };
            write_style(parts.entry(own.clone()).or_default(), style);
            is_visible |= !whole.hidden && parts[own].get("visible") != Some(&false.into());
        }
        for (key, mut styles) in [("parts", parts), ("materials", materials)] {
            styles.retain(|_, keys| !keys.is_empty());
            object.extend((!styles.is_empty()).then(|| (key.into(), styles.into())));
        }
        Ok(is_visible)
    }
}

fn write_style(keys: &mut Table, style: PartStyle) {
    keys.extend(style.hidden.then(|| ("visible".into(), false.into())));
    keys.extend(style.opacity.map(|opacity| ("opacity".into(), short(opacity))));
    keys.extend(style.colour.map(|colour| ("colour".into(), hexadecimal(colour))));
    keys.extend(style.blend.map(|blend| ("blend".into(), blend.to_string().into())));
}

fn drop_keys(styles: Option<&mut Value>, names: &[&str]) {
    let all = styles.and_then(Value::as_table_mut).into_iter().flatten();
    all.filter_map(|(_, keys)| keys.as_table_mut()).for_each(|keys| keys.retain(|key, _| !names.contains(&key)));
}

fn hexadecimal([red, green, blue]: [u8; 3]) -> Value {
    format!("{red:02x}{green:02x}{blue:02x}").into()
}

fn table<const N: usize>(keys: [(&str, Value); N]) -> Table {
    keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Relative if the model lies within the folder, so that the two can move together.
fn path_from(folder: &Path, model: &Path) -> Result<String> {
    let (folder, model) = (std::path::absolute(folder.join("."))?, std::path::absolute(model)?);
    let path = model.strip_prefix(folder).unwrap_or(&model);
    Ok(path
        .to_str()
        .with_context(|| format!("{}: a scene file's paths have to be Unicode", path.display()))?
        .to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Scene;
    use crate::scene::testing::load;

    fn saved(source: &str, opacity: Option<f32>, styles: &[(&str, PartStyle)], path: &Path) -> Result<Scene> {
        let parts = styles.iter().map(|(name, style)| (name.to_string(), *style)).collect();
        let set_up = SetUp {
            source,
            reach: &Reach::default(),
            camera: load("hair")?.camera.unwrap(),
            background: [1, 2, 3],
            opacity,
            faces: Faces::Front,
            colour_by: ColourBy::Part,
            conditions: Conditions {
                msaa: Some(4),
                exposure: Some(0.35),
                emissive: Some(crate::scene::Emissive([8.0, 0.1, 0.0])),
                clear: Some(false),
                ..Conditions::default()
            },
            parts: &parts,
            materials: &PartStyles::new(),
            window: Table::new(),
        };
        std::fs::write(path, set_up.text(path.parent().unwrap())?)?;
        let scene = load(path.to_str().unwrap())?;
        assert_eq!((scene.camera, scene.background), (Some(set_up.camera), Some([1, 2, 3])));
        assert_eq!((scene.faces, scene.colour_by, scene.conditions), (Faces::Front, ColourBy::Part, set_up.conditions));
        Ok(scene)
    }

    fn opacities(scene: &Scene) -> Vec<(&str, f32)> {
        scene.parts.iter().map(|part| (part.name.as_str(), part.material.colour[3])).collect()
    }

    const HIDDEN: PartStyle = PartStyle { hidden: true, opacity: None, colour: None, blend: None };
    const FAINT: PartStyle = PartStyle { hidden: false, opacity: Some(0.1), colour: None, blend: None };

    #[test]
    fn a_built_in_scene_comes_back_as_it_was_set_up() {
        let folder = tempfile::tempdir().unwrap();
        let (path, styles) = (folder.path().join("saved.toml"), [("red", HIDDEN), ("blue", FAINT)]);
        let own = saved("panes", None, &styles, &path).unwrap();
        assert_eq!(opacities(&own), [("blue", 0.1), ("yellow", 0.55), ("knot", 1.0)]);
        let replaced = saved("panes", Some(0.35), &styles, &path).unwrap();
        assert_eq!(opacities(&replaced), [("blue", 0.1), ("yellow", 0.35), ("knot", 0.35)]);
        assert!(saved("stack", None, &[("stack", HIDDEN)], &path).unwrap_err().to_string().contains("every part"));
    }

    #[test]
    fn a_model_is_found_again_from_wherever_its_set_up_is_saved() {
        let (home, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (model, beside) = (home.path().join("two.obj"), home.path().join("two.toml"));
        std::fs::write(&model, "v 0 0 0\nv 1 0 0\nv 0 1 0\no left \"a\".b\nf 1 2 3\no right\nf 1 3 2\n").unwrap();
        let scene = saved(model.to_str().unwrap(), Some(0.35), &[("left \"a\".b", FAINT)], &beside).unwrap();
        assert_eq!(opacities(&scene), [("left \"a\".b", 0.1), ("right", 0.35)]);
        assert!(std::fs::read_to_string(&beside).unwrap().contains("model = \"two.obj\""));
        let again = saved(beside.to_str().unwrap(), None, &[("right", HIDDEN)], &elsewhere.path().join("x.toml"));
        assert_eq!(opacities(&again.unwrap()), [("left \"a\".b", 0.1)]);
    }
}
