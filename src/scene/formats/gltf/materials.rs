//! glTF materials, reduced to a colour, an opacity, an emission and their maps.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use glam::{Affine2, Vec2, Vec3};
use gltf::json;
use gltf::json::material::AlphaMode as FileMode;
use gltf::json::texture::{Info, MagFilter, WrappingMode};
use gltf::json::validation::Checked::{Invalid, Valid};

use super::document::{Document, item};
use crate::scene::assembly::{Assembly, Surface};
use crate::scene::conditions::MOST_EMISSIVE;
use crate::scene::formats::short_name;
use crate::scene::maps::{Channel, Factor, Line, Lookup, Maps, Mask};
use crate::scene::picture::Encoded;
use crate::scene::{AlphaMode, Material, Picture, Wrap};

/// Without reflections or refraction, wholly clear glass would not show at all.
const CLEAR_GLASS_OPACITY: f32 = 0.25;

/// A material, with what it asks of the meshes that use it.
pub struct Declared {
    pub surface: Surface,
    /// The set of texture coordinates, and their transform.
    pub mapping: Option<(u32, Affine2)>,
}

struct Map {
    picture: Rc<Picture>,
    set: u32,
    lookup: Lookup,
}

pub struct Materials<'a> {
    document: &'a Document<'a>,
    pictures: HashMap<usize, Option<Rc<Picture>>>,
}

impl<'a> Materials<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, pictures: HashMap::new() }
    }

    pub fn read(&mut self, number: usize, model: &mut Assembly) -> Result<Declared> {
        let declared = item(&self.document.root.materials, number, "material")?;
        let mut own = self.reduce(declared, model).with_context(|| format!("material {number}"))?;
        own.surface.name = declared.name.clone().unwrap_or_else(|| format!("material {number}"));
        Ok(own)
    }

    fn reduce(&mut self, declared: &json::Material, model: &mut Assembly) -> Result<Declared> {
        let (extensions, metallic) = (declared.extensions.as_ref(), &declared.pbr_metallic_roughness);
        let (factor, info) = match extensions.and_then(|all| all.pbr_specular_glossiness.as_ref()) {
            Some(glossy) => (glossy.diffuse_factor.0, &glossy.diffuse_texture),
            None => (metallic.base_color_factor.0, &metallic.base_color_texture),
        };
        let [red, green, blue, alpha] = factor.map(|level| level.clamp(0.0, 1.0));
        let (mut alpha_mode, mut alpha) = match declared.alpha_mode {
            Valid(FileMode::Blend) => (AlphaMode::Blend, alpha),
            // The factor moves into the cutoff, which leaves the material's alpha free to be an opacity.
            Valid(FileMode::Mask) => {
                let cutoff = declared.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0) / alpha.max(f32::MIN_POSITIVE);
                (AlphaMode::Mask { cutoff: cutoff.clamp(0.0, 2.0) }, 1.0)
            }
            Valid(FileMode::Opaque) => (AlphaMode::Opaque, 1.0),
            Invalid => bail!("its `alphaMode` is none of OPAQUE, MASK and BLEND"),
        };
        let (colour, keeps_alpha) = (self.map(info, model)?, alpha_mode != AlphaMode::Opaque);
        let (mask, place) = self.transmission(declared, colour.as_ref().map(|colour| colour.set), model)?;
        if place.is_none() {
            alpha *= mask.line.of(1.0);
        }
        if mask.line.gain != 0.0 && !keeps_alpha {
            alpha_mode = AlphaMode::Blend;
        }
        let lost = [
            (declared.normal_texture.is_some(), "normal maps"),
            (declared.occlusion_texture.is_some(), "occlusion maps"),
            (metallic.metallic_roughness_texture.is_some(), "roughness maps"),
        ];
        model.ignored.extend(lost.into_iter().filter(|(has, _)| *has).map(|(_, name)| name.to_owned()));

        let main = colour.as_ref().map(|colour| (colour.set, colour.lookup)).or(place);
        let strength =
            extensions.and_then(|all| all.emissive_strength.as_ref()).map_or(1.0, |own| own.emissive_strength.0);
        // An unlit material's emission is only a fallback for readers without that extension.
        let unlit = extensions.is_some_and(|all| all.unlit.is_some());
        let emissive = (Vec3::from(declared.emissive_factor.0) * strength * f32::from(!unlit))
            .max(Vec3::ZERO)
            .min(Vec3::splat(MOST_EMISSIVE));
        let mut glow = if emissive == Vec3::ZERO { None } else { self.map(&declared.emissive_texture, model)? };
        if glow.take_if(|own| main.is_some_and(|(set, _)| set != own.set)).is_some() {
            model.ignored.insert("emission maps that have coordinates of their own".into());
        }
        let main = main.or(glow.as_ref().map(|own| (own.set, own.lookup)));
        let [colour, glow] = [colour, glow].map(|map| map.map(|own| (own.picture, own.lookup)));
        let material = Material {
            colour: [red, green, blue, alpha],
            // A map that is lost says nothing of where it glows.
            emissive: emissive * f32::from(glow.is_some() == declared.emissive_texture.is_some()),
            alpha_mode,
            unlit,
            one_sided: !declared.double_sided,
            ..Material::default()
        };
        let maps = Maps { colour, keeps_alpha, mask: place.map(|(_, lookup)| (mask, lookup)), glow };
        Ok(Declared {
            surface: Surface { maps, ..material.into() },
            mapping: main.map(|(set, own)| (set, own.transform)),
        })
    }

    /// The opacity that transmission leaves, and how its maps are looked up, if it has any. A metal transmits nothing.
    fn transmission(
        &mut self,
        declared: &json::Material,
        colour_set: Option<u32>,
        model: &mut Assembly,
    ) -> Result<(Mask, Option<(u32, Lookup)>)> {
        let (mut mask, mut place) =
            (Mask { factors: Vec::new(), line: Line { base: 1.0, gain: 0.0 }, sets_opacity: true }, None);
        let glass = declared.extensions.as_ref().and_then(|all| all.transmission.as_ref());
        let Some(glass) = glass.filter(|glass| glass.transmission_factor.0 > 0.0) else { return Ok((mask, None)) };
        let metal = &declared.pbr_metallic_roughness;
        let not_metal = Line { base: 1.0, gain: -metal.metallic_factor.0.clamp(0.0, 1.0) };
        mask.line.gain = (CLEAR_GLASS_OPACITY - 1.0) * glass.transmission_factor.0.min(1.0);
        for (name, info, channel, line) in [
            ("transmission maps", &glass.transmission_texture, Channel::Red, Line::SAME),
            ("metal maps", &metal.metallic_roughness_texture, Channel::Blue, not_metal),
        ] {
            match if line.gain == 0.0 { None } else { self.map(info, model)? } {
                Some(Map { set, lookup, picture })
                    if colour_set.is_none_or(|own| own == set)
                        && *place.get_or_insert((set, lookup)) == (set, lookup) =>
                {
                    mask.factors.push(Factor { picture, channel, line });
                }
                Some(_) => _ = model.ignored.insert(format!("{name} that have coordinates of their own")),
                // A map that is lost says nothing of where the metal is.
                None if info.is_some() => {}
                None => mask.line.gain *= line.of(1.0),
            }
        }
        if mask.line.gain == 0.0 {
            model
                .warn("a material is wholly metal (`metallicFactor` is 1 by default), so it transmits no light".into());
        }
        Ok((mask, place))
    }

    fn map(&mut self, info: &Option<Info>, model: &mut Assembly) -> Result<Option<Map>> {
        let (root, Some(info)) = (&self.document.root, info) else { return Ok(None) };
        let texture = item(&root.textures, info.index.value(), "texture")?;
        // The gltf crate's mark for a texture whose only source is in an extension.
        if texture.source.value() == u32::MAX as usize {
            model.ignored.insert("textures that have no PNG, JPEG or WebP image".into());
            return Ok(None);
        }
        let default = json::texture::Sampler::default();
        let sampler = texture.sampler.map_or(Ok(&default), |index| item(&root.samplers, index.value(), "sampler"))?;
        let wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
            Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
            Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        let by = info.extensions.as_ref().and_then(|all| all.texture_transform.as_ref());
        // The angle runs anticlockwise on an image whose v points down.
        let transform = by.map_or(Affine2::IDENTITY, |by| {
            Affine2::from_scale_angle_translation(by.scale.0.into(), -by.rotation.0, Vec2::from(by.offset.0))
        });
        let lookup = Lookup { transform, wrap, nearest: sampler.mag_filter == Some(Valid(MagFilter::Nearest)) };
        let set = by.and_then(|by| by.tex_coord).unwrap_or(info.tex_coord);
        Ok(self.picture(texture.source.value(), model)?.map(|picture| Map { picture, set, lookup }))
    }

    fn picture(&mut self, number: usize, model: &mut Assembly) -> Result<Option<Rc<Picture>>> {
        if let Some(known) = self.pictures.get(&number) {
            return Ok(known.clone());
        }
        let declared = item(&self.document.root.images, number, "image")?;
        let encoded = match (&declared.uri, declared.buffer_view) {
            (_, Some(view)) => Ok(Encoded::Bytes(self.document.view(view.value())?.0.to_vec())),
            (uri, None) => uri.as_ref().context("it has no data").and_then(|uri| self.document.image(uri)),
        };
        let file_name = declared.uri.as_deref().filter(|uri| !uri.starts_with("data:")).map(short_name);
        let picture = model.picture(&file_name.map_or_else(|| format!("image {number}"), str::to_owned), encoded)?;
        Ok(self.pictures.entry(number).or_insert(picture).clone())
    }
}
