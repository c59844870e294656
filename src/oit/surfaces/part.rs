//! One part of a scene on the GPU, and how a view shows it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use glam::{Affine2, Vec3};

use super::gathered::Stretch;
use crate::gpu::{self, Format, Gpu, Sampling, Texture};
use crate::oit::record::ALPHA_STEPS;
use crate::oit::view::View;
use crate::scene::{self, AlphaMode, BlendMode, ColourBy, Emissive, Faces, PartStyle, Shape, Srgb};

/// Less than this rounds to nothing when stored.
pub(super) const FAINTEST_ALPHA: f32 = 0.5 / ALPHA_STEPS as f32;

#[derive(Clone)]
pub(super) struct Part {
    pub name: String,
    pub material: String,
    pub shape: Shape,
    pub indices: Range<u32>,
    /// Of the box around it.
    pub centre: Vec3,
    pub colour: Vec3,
    /// What it has in place of its own colours, to tell it from the other parts.
    pub marking: Vec3,
    pub opacity: f32,
    pub blend: BlendMode,
    pub emissive: Vec3,
    pub despite: (Option<BlendMode>, Option<Emissive>),
    pub cutoff: Option<f32>,
    /// Whether vertices or the texture carry alpha that counts.
    pub alpha_varies: bool,
    pub lit: bool,
    pub texture: Option<Rc<Texture>>,
    /// The same on the CPU, if it has alpha.
    pub cut_out: Option<scene::Texture>,
    pub mask: Option<Map>,
    pub glow: Option<Map>,
    pub one_sided: bool,
    /// Whether it overlaps something in one plane.
    pub is_coplanar: bool,
}

/// A texture with coordinates of its own.
#[derive(Clone)]
pub(super) struct Map {
    pub uploaded: Rc<Texture>,
    pub texture: scene::Texture,
    pub from_uv: Affine2,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::oit) enum Layer {
    Opaque,
    Transparent,
}

/// What a view makes of a visible part.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Look {
    pub layer: Layer,
    pub opacity: f32,
    pub blend: BlendMode,
    pub emissive: Vec3,
}

impl Part {
    pub fn upload(textures: &mut TextureCache, part: &scene::Part, own: Stretch, place: usize) -> Result<Self> {
        let material = &part.material;
        let mut upload = |(texture, from_uv): (scene::Texture, Affine2)| {
            textures
                .upload(&part.name, &texture)
                .map(|(uploaded, has_alpha)| (Map { uploaded, texture, from_uv }, has_alpha))
        };
        let texture = material.texture.clone().map(|texture| upload((texture, Affine2::IDENTITY))).transpose()?;
        let mask =
            material.mask.clone().filter(|_| material.alpha_mode != AlphaMode::Opaque).map(&mut upload).transpose()?;
        let [cut_out, mask] =
            [texture.clone(), mask].map(|own| own.filter(|(_, has_alpha)| *has_alpha).map(|(map, _)| map));
        let (opacity, cutoff, alpha_varies) = match material.alpha_mode {
            AlphaMode::Opaque => (1.0, None, false),
            AlphaMode::Mask { cutoff } => (material.colour[3], Some(cutoff.max(0.0)), true),
            AlphaMode::Blend => (material.colour[3], None, cut_out.is_some() || mask.is_some() || own.has_alpha),
        };
        Ok(Self {
            name: part.name.clone(),
            material: part.material_name.clone(),
            shape: part.shape,
            indices: own.indices,
            centre: own.centre,
            colour: Vec3::from_slice(&material.colour),
            marking: marking(place),
            opacity,
            blend: material.blend,
            emissive: material.emissive,
            despite: material.despite,
            cutoff,
            alpha_varies,
            lit: !material.unlit,
            texture: texture.map(|(map, _)| map.uploaded),
            cut_out: cut_out.filter(|_| alpha_varies).map(|map| map.texture),
            mask,
            glow: material.glow.clone().map(upload).transpose()?.map(|(map, _)| map),
            one_sided: material.one_sided,
            is_coplanar: own.is_coplanar,
        })
    }

    fn style(&self, view: &View) -> PartStyle {
        PartStyle::of(&self.name, &self.material, [&view.parts, &view.materials])
    }

    /// `None` if it is invisible.
    pub fn look(&self, view: &View) -> Option<Look> {
        let (style, conditions) = (self.style(view), view.conditions);
        let (opacity, blend) =
            (style.opacity.or(view.opacity).unwrap_or(self.opacity).min(1.0), style.blend.unwrap_or(self.blend));
        let covers = opacity == 1.0 && self.mask.is_none() && (self.cutoff.is_some() || !self.alpha_varies);
        let emissive = if view.colour_by == ColourBy::Part { Vec3::ZERO } else { self.emissive };
        let look = match covers && blend == BlendMode::Over {
            true => Look { layer: Layer::Opaque, opacity, blend, emissive },
            false => Look {
                layer: Layer::Transparent,
                opacity,
                blend: style.blend.or(conditions.blend.filter(|own| Some(*own) != self.despite.0)).unwrap_or(blend),
                emissive: conditions
                    .emissive
                    .filter(|own| Some(*own) != self.despite.1)
                    .map_or(emissive, |own| own.0.into()),
            },
        };
        (!style.hidden && opacity >= FAINTEST_ALPHA).then_some(look)
    }

    pub fn colour_of(&self, view: &View, vertex_colour: Vec3) -> Vec3 {
        let own = || self.style(view).colour.map_or(self.colour, |colour| Srgb(colour).to_linear());
        if view.colour_by == ColourBy::Part { self.marking } else { own() * vertex_colour }
    }

    pub fn is_culled(&self, view: &View) -> bool {
        self.shape == Shape::Triangles
            && (view.faces == Faces::Front || view.faces == Faces::Material && self.one_sided)
    }

    /// In pixels, of its points or lines.
    pub fn stroke(&self, view: &View) -> f32 {
        if self.shape == Shape::Points { view.conditions.point_pixels() } else { view.conditions.line_pixels() }
    }
}

/// Hues a golden angle apart, so that neighbours in a file differ most.
fn marking(place: usize) -> Vec3 {
    let hue = (place as f32 * 0.381_966).fract();
    Vec3::new(0.0, 1.0, 2.0).map(|third| (0.6 + 0.4 * ((hue - third / 3.0) * std::f32::consts::TAU).cos()).powi(2))
}

/// Each image's texture for one way of sampling it, and whether it has alpha.
pub(super) struct TextureCache(pub Gpu, pub HashMap<(*const image::RgbaImage, Sampling), (Rc<Texture>, bool)>);

impl TextureCache {
    fn upload(&mut self, part: &str, texture: &scene::Texture) -> Result<(Rc<Texture>, bool)> {
        let wrap = texture.wrap.map(|wrap| match wrap {
            scene::Wrap::Repeat => gpu::Wrap::Repeat,
            scene::Wrap::Mirror => gpu::Wrap::Mirror,
            scene::Wrap::Clamp => gpu::Wrap::Clamp,
        });
        let (image, sampling) = (&texture.image, Sampling { wrap, magnify_linearly: !texture.nearest, mipmaps: true });
        Ok(match self.1.entry((Arc::as_ptr(image), sampling)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let (label, size) = (format!("the texture of {part}"), image.dimensions().into());
                let uploaded = Texture::with_texels(&self.0, &label, Format::Srgba8, size, image.as_raw(), sampling)?;
                entry.insert((Rc::new(uploaded), image.pixels().any(|texel| texel[3] < u8::MAX))).clone()
            }
        })
    }
}
