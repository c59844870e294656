//! glTF materials, reduced to a colour, a texture and an alpha mode.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{Affine2, Vec2};
use gltf::json;
use gltf::json::material::AlphaMode as FileMode;
use gltf::json::texture::{Info, MagFilter, WrappingMode};
use gltf::json::validation::Checked::Valid;
use image::RgbaImage;

use super::document::{Document, item};
use crate::scene::assembly::Assembly;
use crate::scene::textures::{TextureDecoder, without_alpha};
use crate::scene::{AlphaMode, Material, Texture, Wrap};

/// Without reflections or refraction, wholly clear glass would not show at all.
const CLEAR_GLASS_OPACITY: f32 = 0.25;

/// A material, with what it asks of the meshes that use it.
pub struct Surface {
    pub material: Material,
    pub mapping: Option<Mapping>,
    /// False if the alpha of vertices and texture is to be ignored, even when the part is made transparent.
    pub uses_alpha: bool,
}

#[derive(Clone, Copy)]
pub struct Mapping {
    pub set: u32,
    pub transform: Affine2,
}

pub struct Materials<'a> {
    document: &'a Document<'a>,
    decoder: TextureDecoder,
    /// By image number and whether alpha is kept.
    images: HashMap<(usize, bool), Option<Arc<RgbaImage>>>,
}

impl<'a> Materials<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, decoder: TextureDecoder::default(), images: HashMap::new() }
    }

    pub fn surface(&mut self, number: usize, model: &mut Assembly) -> Result<Surface> {
        let declared = item(&self.document.root.materials, number, "material")?;
        let extensions = declared.extensions.as_ref();
        let metallic = &declared.pbr_metallic_roughness;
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
            _ => (AlphaMode::Opaque, 1.0),
        };
        let uses_alpha = alpha_mode != AlphaMode::Opaque;
        if let Some(transmission) = extensions.and_then(|all| all.transmission.as_ref()) {
            alpha *= 1.0 - (1.0 - CLEAR_GLASS_OPACITY) * transmission.transmission_factor.0.clamp(0.0, 1.0);
            if alpha < 1.0 && !uses_alpha {
                alpha_mode = AlphaMode::Blend;
            }
        }
        let texture = info.as_ref().map(|info| self.texture(info.index.value(), uses_alpha, model)).transpose();
        let texture = texture.with_context(|| format!("material {number}"))?.flatten();
        let unlit = extensions.is_some_and(|all| all.unlit.is_some());
        let material = Material { colour: [red, green, blue, alpha], texture, alpha_mode, unlit };
        Ok(Surface { material, mapping: info.as_ref().map(mapping), uses_alpha })
    }

    fn texture(&mut self, number: usize, uses_alpha: bool, model: &mut Assembly) -> Result<Option<Texture>> {
        let root = &self.document.root;
        let texture = item(&root.textures, number, "texture")?;
        // The gltf crate's mark for a texture whose only source is in an extension.
        if texture.source.value() == u32::MAX as usize {
            model.warn("textures that have no PNG or JPEG image are left out".to_owned());
            return Ok(None);
        }
        let default = json::texture::Sampler::default();
        let sampler = texture.sampler.map_or(Ok(&default), |index| item(&root.samplers, index.value(), "sampler"))?;
        let wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
            Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
            Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        let nearest = sampler.mag_filter == Some(Valid(MagFilter::Nearest));
        Ok(self.image(texture.source.value(), uses_alpha, model)?.map(|image| Texture { image, wrap, nearest }))
    }

    fn image(&mut self, number: usize, uses_alpha: bool, model: &mut Assembly) -> Result<Option<Arc<RgbaImage>>> {
        if let Some(known) = self.images.get(&(number, uses_alpha)) {
            return Ok(known.clone());
        }
        let declared = item(&self.document.root.images, number, "image")?;
        let bytes = match (&declared.uri, declared.buffer_view) {
            (_, Some(view)) => Ok(self.document.view(view.value())?.0.to_vec()),
            (uri, None) => uri.as_ref().context("it has no data").and_then(|uri| self.document.fetch(uri)),
        };
        let file_name = declared.uri.clone().filter(|uri| !uri.starts_with("data:"));
        let image = self.decoder.decode(&file_name.unwrap_or_else(|| format!("image {number}")), bytes, model)?;
        let image = image.map(|image| Arc::new(if uses_alpha { image } else { without_alpha(image) }));
        self.images.insert((number, uses_alpha), image.clone());
        Ok(image)
    }
}

fn mapping(info: &Info) -> Mapping {
    match info.extensions.as_ref().and_then(|all| all.texture_transform.as_ref()) {
        Some(by) => Mapping {
            set: by.tex_coord.unwrap_or(info.tex_coord),
            // The angle runs anticlockwise on an image whose v points down.
            transform: Affine2::from_scale_angle_translation(
                by.scale.0.into(),
                -by.rotation.0,
                Vec2::from(by.offset.0),
            ),
        },
        None => Mapping { set: info.tex_coord, transform: Affine2::IDENTITY },
    }
}
