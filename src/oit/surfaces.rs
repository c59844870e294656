//! A scene on the GPU, and drawing its opaque or transparent parts.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem::offset_of;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, UVec2, Vec3};

use super::View;
use super::view::Transforms;
use crate::gpu::{
    self, Attribute, Call, Compiler, Defines, Format, Gpu, Mesh, Need, Program, Sampling, Stage, Texture,
};
use crate::scene::{self, AlphaMode, Bounds, Scene, Vertex};

/// Less than this rounds to nothing when stored.
const FAINTEST_ALPHA: f32 = 0.5 / super::reference::ALPHA_STEPS as f32;

pub struct Surfaces {
    mesh: Mesh,
    parts: Vec<Part>,
    white: Texture,
    bounds: Bounds,
    origin: DVec3,
    clip_control: bool,
}

struct Part {
    indices: Range<u32>,
    colour: Vec3,
    opacity: f32,
    cutoff: Option<f32>,
    /// Whether vertices or the texture carry alpha that counts.
    alpha_varies: bool,
    lit: bool,
    texture: Option<Rc<Texture>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    Opaque,
    Transparent,
}

impl Part {
    fn opacity(&self, view: &View) -> f32 {
        view.opacity.unwrap_or(self.opacity).min(1.0)
    }

    /// `None` if it is invisible.
    fn layer(&self, view: &View) -> Option<Layer> {
        let is_opaque = self.opacity(view) == 1.0 && (self.cutoff.is_some() || !self.alpha_varies);
        (self.opacity(view) >= FAINTEST_ALPHA).then_some(if is_opaque { Layer::Opaque } else { Layer::Transparent })
    }
}

/// A program that draws surfaces with this fragment shader.
pub(super) fn surface_program(compiler: &mut Compiler, fragment: &str, defines: &Defines) -> Result<Program> {
    compiler.program(&[(Stage::Vertex, "oit/surface.vert"), (Stage::Fragment, fragment)], defines)
}

impl Surfaces {
    pub fn upload(gpu: &Gpu, scene: &Scene) -> Result<Self> {
        gpu.capabilities().require(Need::Gl33)?;
        let (mut vertices, mut indices, mut parts) = (Vec::<Vertex>::new(), Vec::new(), Vec::new());
        let mut textures = TextureCache::default();
        for part in &scene.parts {
            let (first_vertex, first_index, material) = (vertices.len() as u32, indices.len() as u32, &part.material);
            vertices.extend(&part.vertices);
            indices.extend(part.indices.iter().map(|index| first_vertex + index));
            let texture =
                material.texture.as_ref().map(|texture| textures.upload(gpu, &part.name, texture)).transpose()?;
            let carries_alpha = texture.as_ref().is_some_and(|(_, has_alpha)| *has_alpha)
                || part.vertices.iter().any(|vertex| vertex.colour[3] < 1.0);
            let (opacity, cutoff, alpha_varies) = match material.alpha_mode {
                AlphaMode::Opaque => (1.0, None, false),
                AlphaMode::Mask { cutoff } => (material.colour[3], Some(cutoff.max(0.0)), true),
                AlphaMode::Blend => (material.colour[3], None, carries_alpha),
            };
            parts.push(Part {
                indices: first_index..indices.len() as u32,
                colour: Vec3::from_slice(&material.colour),
                opacity,
                cutoff,
                alpha_varies,
                lit: !material.unlit,
                texture: texture.map(|(texture, _)| texture),
            });
        }
        let attributes = [
            Attribute { offset_bytes: offset_of!(Vertex, position), floats: 3 },
            Attribute { offset_bytes: offset_of!(Vertex, normal), floats: 3 },
            Attribute { offset_bytes: offset_of!(Vertex, uv), floats: 2 },
            Attribute { offset_bytes: offset_of!(Vertex, colour), floats: 4 },
        ];
        Ok(Self {
            mesh: Mesh::new(gpu, &scene.name, &vertices, &attributes, &indices)?,
            parts,
            white: Texture::with_texels(gpu, "white", Format::Rgba8, UVec2::ONE, &[u32::MAX], Sampling::TEXELS)?,
            bounds: scene.bounds(),
            origin: scene.origin,
            clip_control: gpu.capabilities().has(Need::ClipControl),
        })
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub(super) fn triangle_count(&self) -> u64 {
        self.parts.last().map_or(0, |part| u64::from(part.indices.end / 3))
    }

    pub(super) fn has_opaque(&self, view: &View) -> bool {
        self.parts.iter().any(|part| part.layer(view) == Some(Layer::Opaque))
    }

    /// Draws a layer's parts in the scene's order, with a program from [`surface_program`].
    pub(super) fn draw(&self, call: &mut Call, view: &View, layer: Layer) -> Result<()> {
        let transforms = Transforms::new(view, self.bounds, self.origin, self.clip_control);
        call.uniform("u_clip_from_scene", transforms.clip_from_scene)
            .uniform("u_view_rotation", transforms.view_rotation)
            .uniform("u_depth_plane", transforms.depth_plane)
            .uniform("u_slope_from_clip", transforms.slope_from_clip)
            .uniform("u_far_bits", transforms.far.to_bits() as i32);
        for part in &self.parts {
            if part.layer(view) == Some(layer) {
                call.uniform("u_colour", part.colour.extend(1.0))
                    .uniform("u_opacity", part.opacity(view))
                    .uniform("u_cutoff", part.cutoff.unwrap_or(-1.0))
                    .uniform("u_alpha_varies", part.alpha_varies)
                    .uniform("u_lit", part.lit)
                    .uniform("u_textured", part.texture.is_some())
                    .uniform("u_first_triangle", (part.indices.start / 3) as i32)
                    .texture("u_texture", part.texture.as_deref().unwrap_or(&self.white))
                    .draw(&self.mesh, part.indices.clone())?;
            }
        }
        Ok(())
    }
}

/// Each image's texture for one way of sampling it, and whether it has alpha.
#[derive(Default)]
struct TextureCache(HashMap<(*const image::RgbaImage, Sampling), (Rc<Texture>, bool)>);

impl TextureCache {
    fn upload(&mut self, gpu: &Gpu, part: &str, texture: &scene::Texture) -> Result<(Rc<Texture>, bool)> {
        let wrap = texture.wrap.map(|wrap| match wrap {
            scene::Wrap::Repeat => gpu::Wrap::Repeat,
            scene::Wrap::Mirror => gpu::Wrap::Mirror,
            scene::Wrap::Clamp => gpu::Wrap::Clamp,
        });
        let (image, sampling) = (&texture.image, Sampling { wrap, magnify_linearly: !texture.nearest, mipmaps: true });
        Ok(match self.0.entry((Arc::as_ptr(image), sampling)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let (label, size) = (format!("the texture of {part}"), image.dimensions().into());
                let uploaded = Texture::with_texels(gpu, &label, Format::Srgba8, size, image.as_raw(), sampling)?;
                entry.insert((Rc::new(uploaded), image.pixels().any(|texel| texel[3] < u8::MAX))).clone()
            }
        })
    }
}
