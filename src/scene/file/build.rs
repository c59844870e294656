//! From a scene file's keys to a scene.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DQuat, DVec3, EulerRot};
use toml::Spanned;

use super::{CameraKeys, Object, Opacity, PartKeys, Scale, SceneFile, fault, styles};
use crate::files::Reach;
use crate::scene::assembly::Assembly;
use crate::scene::generators::{Generator, Settings};
use crate::scene::{AlphaMode, Camera, Material, Projection, Scene, Up, formats, limits};
use crate::text;

enum Source<'a> {
    Model(&'a Spanned<String>),
    Generated(&'static Generator, Settings),
}

/// How models are read.
pub struct Models<'a> {
    pub reach: &'a Reach,
    /// Whether a scene file's may lie outside `reach`.
    pub anywhere: bool,
    /// Whether their images are wanted.
    pub decoded: bool,
    /// What a budget of memory allows.
    pub most_triangles: u64,
}

impl Models<'_> {
    fn read(&self, folder: &Path, written: &str) -> Result<Assembly> {
        let path = Reach::locate_anywhere(folder, written);
        if !self.anywhere {
            self.reach.check(&path)?;
        }
        formats::read(&path, self.reach)
    }

    pub fn decode(&self, model: &mut Assembly) -> Result<()> {
        if self.decoded { model.decode_maps() } else { Ok(()) }
    }
}

impl SceneFile {
    /// Adds the camera and the rest to its baked objects. `text` is what the file was parsed from.
    pub fn frame(self, mut scene: Scene, text: &str) -> Result<Scene> {
        let parse_up = |up: &Spanned<String>| {
            let unknown = |_| fault(text, up.span(), text::unknown("up axis", up.get_ref(), &["y", "z"]));
            up.get_ref().parse::<Up>().map_err(unknown)
        };
        let up = self.up.as_ref().map(parse_up).transpose()?.unwrap_or_default();
        if let Some(keys) = &self.camera {
            let camera = keys.get_ref().camera(scene.bounds().centre(), up);
            scene.camera = Some(camera.map_err(|error| fault(text, keys.span(), error))?);
        }
        let (conditions, Self { about, background, faces, colour_by, window, .. }) = (self.conditions(text)?, self);
        Ok(Scene {
            about,
            up,
            background: background.and_then(|own| own.0),
            conditions,
            faces,
            colour_by,
            window,
            ..scene
        })
    }

    /// `folder` is where its models are.
    pub fn assemble(&self, text: &str, folder: &Path, reading: &Models) -> Result<Assembly> {
        ensure!(!self.objects.is_empty(), "it has no objects; add an [[object]] with a `model` or a `generator`");
        let sources: Vec<Source> = self.objects.iter().map(|object| source(object, text)).collect::<Result<_>>()?;
        // Everything is counted before anything is generated or copied.
        let mut models = HashMap::new();
        let (mut triangles, mut parts, mut pixels) = (0, 0, 0);
        for source in &sources {
            match source {
                Source::Generated(generator, settings) => triangles += generator.triangle_count(settings),
                Source::Model(path) => {
                    if !models.contains_key(path.get_ref()) {
                        let model =
                            reading.read(folder, path.get_ref()).map_err(|error| fault(text, path.span(), error))?;
                        pixels += model.texture_pixels();
                        models.insert(path.get_ref(), model);
                    }
                    triangles += models[path.get_ref()].triangle_count();
                    parts += models[path.get_ref()].pieces.len() as u64;
                }
            }
            limits::TRIANGLES.check(triangles)?;
            limits::PARTS.check(parts)?;
            limits::ALL_TEXTURE_PIXELS.check(pixels)?;
            ensure!(
                triangles <= reading.most_triangles,
                "its {triangles} triangles are over the budget; --memory MIB raises it"
            );
        }
        models.values_mut().try_for_each(|model| reading.decode(model))?;

        let names = models.values().flat_map(|model| &model.pieces).map(|piece| &piece.surface.name);
        let shared = styles::by_name(("material", &self.materials), names, text)?;
        let mut whole = Assembly::default();
        for (object, source) in self.objects.iter().map(Spanned::get_ref).zip(sources) {
            let (label, mut made) = match source {
                Source::Model(path) => (formats::short_name(path.get_ref()), models[path.get_ref()].clone()),
                Source::Generated(generator, settings) => (generator.name, generator.generate(&settings)),
            };
            object.restyle(&mut made, (self, &shared), text)?;
            object.place(&mut made);
            made.warnings.iter().for_each(|warning| whole.warn(format!("{label}: {warning}")));
            whole.camera = whole.camera.or(made.camera);
            whole.pieces.extend(made.pieces);
        }
        // What hides everything behind it need not be sorted.
        let transparent: Vec<bool> = whole.transparent_pieces().collect();
        for (piece, transparent) in whole.pieces.iter_mut().zip(transparent) {
            if piece.surface.material.alpha_mode == AlphaMode::Blend && !transparent {
                piece.surface.material.alpha_mode = AlphaMode::Opaque;
            }
        }
        Ok(whole)
    }
}

fn source<'a>(object: &'a Spanned<Object>, text: &str) -> Result<Source<'a>> {
    let keys = object.get_ref();
    let refuse_settings = |owner: &str| {
        let spans = [
            keys.count.as_ref().map(Spanned::span),
            keys.size.as_ref().map(Spanned::span),
            keys.seed.as_ref().map(Spanned::span),
            keys.palette.as_ref().map(Spanned::span),
        ];
        let message = format!("{owner} takes no `count`, `size`, `seed` or `palette`");
        spans.into_iter().flatten().next().map_or(Ok(()), |span| Err(fault(text, span, message)))
    };
    let name = match (&keys.model, &keys.generator) {
        (Some(path), None) => return refuse_settings("a model").map(|()| Source::Model(path)),
        (None, Some(name)) => name,
        _ => return Err(fault(text, object.span(), "an object needs either a `model` or a `generator`")),
    };
    let generator = Generator::named(name.get_ref()).map_err(|error| fault(text, name.span(), error))?;
    let Some(defaults) = generator.defaults() else {
        refuse_settings(&format!("`{}`", generator.name))?;
        return Ok(Source::Generated(generator, Settings::default()));
    };
    let palette = checked(&keys.palette, |colours| !colours.is_empty(), "a palette needs a colour", text)?;
    let settings = Settings {
        count: checked(&keys.count, |&count| count > 0, "a count is at least 1", text)?.unwrap_or(defaults.count),
        size: checked(&keys.size, |&size| size > 0.0 && size <= 10.0, "a size is above 0 and at most 10", text)?
            .unwrap_or(defaults.size),
        seed: keys.seed.as_ref().map_or(defaults.seed, |seed| *seed.get_ref()),
        palette: palette.unwrap_or(defaults.palette),
    };
    Ok(Source::Generated(generator, settings))
}

fn checked<T: Clone>(key: &Option<Spanned<T>>, is_valid: fn(&T) -> bool, rule: &str, text: &str) -> Result<Option<T>> {
    match key {
        Some(key) if !is_valid(key.get_ref()) => Err(fault(text, key.span(), rule)),
        _ => Ok(key.as_ref().map(|key| key.get_ref().clone())),
    }
}

impl Object {
    fn restyle(
        &self,
        made: &mut Assembly,
        (scene, shared): (&SceneFile, &HashMap<String, PartKeys>),
        text: &str,
    ) -> Result<()> {
        let parts = styles::by_name(("part", &self.parts), made.pieces.iter().map(|piece| &piece.name), text)?;
        let names = made.pieces.iter().map(|piece| &piece.surface.name);
        let materials = styles::by_name(("material", &self.materials), names, text)?;
        let Self { colour, blend, emissive, .. } = *self;
        let whole = PartKeys { visible: None, colour, opacity: self.opacity.or(scene.opacity), blend, emissive };
        made.pieces.retain_mut(|piece| {
            let own = [shared.get(&piece.surface.name), materials.get(&piece.surface.name), parts.get(&piece.name)];
            let keys = own.into_iter().flatten().fold(whole, |keys, own| own.over(keys));
            piece.surface.material.unlit = self.unlit.unwrap_or(piece.surface.material.unlit);
            piece.surface.material.despite = (keys.blend.and(scene.blend), keys.emissive.and(scene.emissive));
            paint(&mut piece.surface.material, keys);
            if let Some(name) = &self.name {
                piece.name = if self.model.is_some() { format!("{name}/{}", piece.name) } else { name.clone() };
            }
            keys.visible.unwrap_or(true)
        });
        Ok(())
    }

    /// Scales, then turns about x, y and z, then moves.
    fn place(&self, made: &mut Assembly) {
        let scale = match self.scale {
            Some(Scale::Uniform(scale)) => DVec3::splat(scale),
            Some(Scale::ByAxis(scale)) => scale.0,
            None => DVec3::ONE,
        };
        let angles = self.rotate.map_or(DVec3::ZERO, |degrees| degrees.0.map(f64::to_radians));
        let rotation = DQuat::from_euler(EulerRot::ZYX, angles.z, angles.y, angles.x);
        let translation = self.translate.map_or(DVec3::ZERO, |by| by.0);
        let placement = DAffine3::from_scale_rotation_translation(scale, rotation, translation);
        for transform in made.pieces.iter_mut().flat_map(|piece| &mut piece.transforms) {
            *transform = placement * *transform;
        }
        made.camera = made.camera.and_then(|camera| {
            let up = placement.transform_vector3(camera.up);
            let projection = match camera.projection {
                Projection::Orthographic { half_height: h } => {
                    Projection::Orthographic { half_height: h * up.length() }
                }
                perspective => perspective,
            };
            let [eye, target] = [camera.eye, camera.target].map(|point| placement.transform_point3(point));
            Some(Camera { eye, target, up: up.try_normalize()?, projection })
        });
    }
}

fn paint(material: &mut Material, PartKeys { colour, opacity, blend, emissive, .. }: PartKeys) {
    material.blend = blend.unwrap_or(material.blend);
    material.emissive = emissive.map_or(material.emissive, |own| own.0.into());
    if let Some(colour) = colour {
        material.colour = colour.to_linear().extend(material.colour[3]).into();
    }
    if let Some(Opacity(opacity)) = opacity {
        material.colour[3] = opacity;
        if material.alpha_mode == AlphaMode::Opaque {
            material.alpha_mode = AlphaMode::Blend;
        }
    }
}

impl CameraKeys {
    fn camera(&self, centre: DVec3, up: Up) -> Result<Camera> {
        let projection = match (self.fov, self.half_height) {
            (Some(_), Some(_)) => bail!("a camera has a `fov` or a `half_height`, not both"),
            (None, Some(half_height)) => {
                ensure!(half_height > 0.0 && half_height.is_finite(), "`half_height` is above 0, not {half_height}");
                Projection::Orthographic { half_height }
            }
            (fov, None) => {
                let fov = fov.unwrap_or(crate::scene::DEFAULT_FOV_DEGREES);
                ensure!(fov > 0.0 && fov < 180.0, "`fov` is between 0 and 180 degrees, not {fov}");
                Projection::Perspective { vertical_fov_degrees: fov }
            }
        };
        let (eye, target) = (self.eye.0, self.target.map_or(centre, |target| target.0));
        let forward = (target - eye).try_normalize().context("the camera's `eye` is at its `target`")?;
        let (axis, from_above) = match up {
            Up::Y => (DVec3::Y, DVec3::NEG_Z),
            Up::Z => (DVec3::Z, DVec3::Y),
        };
        let axis =
            self.up.map_or(Some(axis), |own| own.0.try_normalize()).context("the camera's `up` has no direction")?;
        Ok(Camera { eye, target, up: if forward.cross(axis).length() > 1e-6 { axis } else { from_above }, projection })
    }
}
