//! What is drawn: a scene's triangles on the GPU. Techniques meet them only through [`Surfaces::draw`] and
//! `oit/surface.glsl`.

mod batches;
mod gathered;
mod rays;

use std::cell::Cell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem::offset_of;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use glam::{Affine2, DVec3, Mat3, UVec2, Vec2, Vec3, Vec4};

pub(super) use self::batches::Batches;
pub use self::gathered::Gathered;
pub(super) use self::rays::{Certainty, Ray};
use super::record::{ALPHA_STEPS, Layout, srgb_from_linear};
use super::view::{Transforms, View};
use crate::gpu::{
    self, Attribute, Call, Compiler, Defines, Format, Gpu, Mesh, Need, Program, Sampling, Stage, Texture,
};
use crate::runtime::{PartDraw, SceneDraws};
use crate::scene::{self, AlphaMode, Bounds, ColourBy, Faces, PartStyle, Scene, Srgb, Vertex};

/// Less than this rounds to nothing when stored.
const FAINTEST_ALPHA: f32 = 0.5 / ALPHA_STEPS as f32;

/// Mirrors `oit/surface.glsl`.
const PLANES_A_ROW: u32 = 8192;

static UPLOADS: AtomicU64 = AtomicU64::new(0);

/// Vertices and indices.
type Geometry = (Vec<Vertex>, Vec<u32>);

pub struct Surfaces {
    mesh: Mesh,
    /// Kept for sorting. Reading the mesh back would make a driver move it to slower memory.
    geometry: Rc<Geometry>,
    parts: Vec<Part>,
    white: Texture,
    textures_show: Cell<ColourBy>,
    /// For each triangle, the plane in which it overlaps others, or zero.
    planes: Option<Texture>,
    bounds: Bounds,
    /// Tells it from any other upload.
    pub(super) serial: u64,
    origin: DVec3,
    clip_control: bool,
    subpixel_bits: i32,
}

#[derive(Clone)]
struct Part {
    name: String,
    material: String,
    indices: Range<u32>,
    colour: Vec3,
    /// What it has in place of its own colours, to tell it from the other parts.
    marking: Vec3,
    opacity: f32,
    cutoff: Option<f32>,
    /// Whether vertices or the texture carry alpha that counts.
    alpha_varies: bool,
    lit: bool,
    texture: Option<Rc<Texture>>,
    /// The same on the CPU, if it has alpha.
    cut_out: Option<scene::Texture>,
    mask: Option<Mask>,
    one_sided: bool,
    /// Whether it overlaps something in one plane.
    is_coplanar: bool,
}

#[derive(Clone)]
struct Mask {
    uploaded: Rc<Texture>,
    texture: scene::Texture,
    from_uv: Affine2,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    Opaque,
    Transparent,
}

impl Part {
    fn style(&self, view: &View) -> PartStyle {
        PartStyle::of(&self.name, &self.material, [&view.parts, &view.materials])
    }

    fn opacity(&self, view: &View) -> f32 {
        let style = self.style(view);
        if style.hidden { 0.0 } else { style.opacity.or(view.opacity).unwrap_or(self.opacity).min(1.0) }
    }

    fn colour_of(&self, view: &View, vertex_colour: Vec3) -> Vec3 {
        let own = || self.style(view).colour.map_or(self.colour, |colour| Srgb(colour).to_linear());
        if view.colour_by == ColourBy::Part { self.marking } else { own() * vertex_colour }
    }

    fn is_culled(&self, view: &View) -> bool {
        view.faces == Faces::Front || view.faces == Faces::Material && self.one_sided
    }

    /// `None` if it is invisible.
    fn layer(&self, view: &View) -> Option<Layer> {
        let is_opaque =
            self.opacity(view) == 1.0 && self.mask.is_none() && (self.cutoff.is_some() || !self.alpha_varies);
        (self.opacity(view) >= FAINTEST_ALPHA).then_some(if is_opaque { Layer::Opaque } else { Layer::Transparent })
    }
}

/// Hues a golden angle apart, so that neighbours in a file differ most.
fn marking(place: usize) -> Vec3 {
    let hue = (place as f32 * 0.381_966).fract();
    Vec3::new(0.0, 1.0, 2.0).map(|third| (0.6 + 0.4 * ((hue - third / 3.0) * std::f32::consts::TAU).cos()).powi(2))
}

/// The stage that every program which draws surfaces starts with.
pub(super) const GEOMETRY_STAGE: (Stage, &str) = (Stage::Vertex, "oit/surface.vert");

/// A program that draws surfaces with this fragment shader. `defines` start from those of a [`Layout`].
pub(super) fn surface_program(compiler: &mut Compiler, fragment: &str, defines: &Defines) -> Result<Program> {
    compiler.program(&[GEOMETRY_STAGE, (Stage::Fragment, fragment)], defines)
}

impl Surfaces {
    pub fn upload(gpu: &Gpu, scene: &Scene) -> Result<Self> {
        Self::of_gathered(gpu, scene, Gathered::of(scene))
    }

    pub fn of_gathered(gpu: &Gpu, scene: &Scene, gathered: Gathered) -> Result<Self> {
        gpu.capabilities().require(Need::Gl33)?;
        let (Gathered { vertices, indices, planes, bounds, stretches }, mut parts) = (gathered, Vec::new());
        let mut textures = TextureCache::default();
        for (part, own) in scene.parts.iter().zip(stretches) {
            let material = &part.material;
            let texture =
                material.texture.as_ref().map(|texture| textures.upload(gpu, &part.name, texture)).transpose()?;
            let cut_out =
                material.texture.clone().filter(|_| texture.as_ref().is_some_and(|(_, has_alpha)| *has_alpha));
            let mut mask = None;
            if let Some((texture, from_uv)) = material.mask.clone().filter(|_| material.alpha_mode != AlphaMode::Opaque)
            {
                let (uploaded, has_alpha) = textures.upload(gpu, &part.name, &texture)?;
                mask = has_alpha.then_some(Mask { uploaded, texture, from_uv });
            }
            let carries_alpha = cut_out.is_some() || mask.is_some() || own.has_alpha;
            let (opacity, cutoff, alpha_varies) = match material.alpha_mode {
                AlphaMode::Opaque => (1.0, None, false),
                AlphaMode::Mask { cutoff } => (material.colour[3], Some(cutoff.max(0.0)), true),
                AlphaMode::Blend => (material.colour[3], None, carries_alpha),
            };
            parts.push(Part {
                name: part.name.clone(),
                material: part.material_name.clone(),
                indices: own.indices,
                colour: Vec3::from_slice(&material.colour),
                marking: marking(parts.len()),
                opacity,
                cutoff,
                alpha_varies,
                lit: !material.unlit,
                texture: texture.map(|(texture, _)| texture),
                cut_out: cut_out.filter(|_| alpha_varies),
                mask,
                one_sided: material.one_sided,
                is_coplanar: own.is_coplanar,
            });
        }
        let size = UVec2::new(PLANES_A_ROW, planes.len() as u32 / PLANES_A_ROW);
        let texture =
            || Texture::with_texels(gpu, "the shared planes", Format::Rgba32f, size, &planes, Sampling::TEXELS);
        Ok(Self {
            planes: (!planes.is_empty()).then(texture).transpose()?,
            mesh: mesh_of(gpu, &scene.name, &vertices, &indices)?,
            geometry: Rc::new((vertices, indices)),
            parts,
            white: Texture::with_texels(gpu, "white", Format::Rgba8, UVec2::ONE, &[u32::MAX], Sampling::TEXELS)?,
            textures_show: Cell::default(),
            bounds,
            serial: UPLOADS.fetch_add(1, Ordering::Relaxed),
            origin: scene.origin,
            clip_control: gpu.capabilities().has(Need::ClipControl),
            subpixel_bits: gpu.capabilities().subpixel_bits,
        })
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The fields that this view's stored fragments need.
    pub fn layout(&self, view: &View) -> Layout {
        Layout {
            has_order: self.planes.is_some() && self.shown(view, Layer::Transparent).any(|(part, _)| part.is_coplanar),
        }
    }

    pub(super) fn primitive_count(&self) -> u64 {
        self.parts.last().map_or(0, |part| u64::from(part.indices.end / 3))
    }

    pub(super) fn has_opaque(&self, view: &View) -> bool {
        self.parts.iter().any(|part| part.layer(view) == Some(Layer::Opaque))
    }

    /// Gives a position's depth, as the vertex shader has it.
    pub(super) fn depth_plane(&self, view: &View) -> Vec4 {
        Transforms::new(view, self.bounds, self.origin, self.clip_control).depth_plane
    }

    /// How much the colours of the transparent surfaces differ: their standard deviation by area, in sRGB steps. A texture
    /// may hold any colours, and gives `None`.
    pub fn colour_spread(&self, view: &View) -> Option<f64> {
        let ((vertices, indices), mut sums) = (&*self.geometry, (0.0, DVec3::ZERO, DVec3::ZERO));
        for (part, _) in self.shown(view, Layer::Transparent) {
            if part.texture.is_some() && view.colour_by == ColourBy::Material {
                return None;
            }
            for corners in indices[part.indices.start as usize..part.indices.end as usize].as_chunks::<3>().0 {
                let [a, b, c] = corners.map(|index| vertices[index as usize].position.as_dvec3());
                let area = (b - a).cross(c - a).length();
                for &index in corners {
                    let own = part.colour_of(view, Vec3::from_slice(&vertices[index as usize].colour));
                    let levels = own.as_dvec3().map(srgb_from_linear);
                    sums = (sums.0 + area, sums.1 + levels * area, sums.2 + levels * levels * area);
                }
            }
        }
        let (mean, mean_square) = (sums.1 / sums.0, sums.2 / sums.0);
        (sums.0 > 0.0).then(|| (mean_square - mean * mean).max_element().max(0.0).sqrt())
    }

    /// From a depth of the vertex shader to a distance along the view in the model's units.
    pub(super) fn distance_of(&self, view: &View, depth: f32) -> f64 {
        let plane = self.depth_plane(view).as_dvec4();
        let at_eye = plane.dot((view.camera.eye - self.origin).extend(1.0));
        (f64::from(depth) - at_eye) / plane.truncate().length()
    }

    /// Each part's name, its material's, and its own opacity and sRGB colour.
    pub fn parts(&self) -> impl Iterator<Item = ([&str; 2], f32, [u8; 3])> {
        let levels = |colour: Vec3| colour.as_dvec3().map(srgb_from_linear).round().as_u8vec3().into();
        self.parts.iter().map(move |part| ([&*part.name, &part.material], part.opacity, levels(part.colour)))
    }

    pub(super) fn part_of(&self, triangle: u32) -> &str {
        self.parts.iter().find(|part| part.indices.contains(&(triangle * 3))).map_or("", |part| &part.name)
    }

    /// A layer's parts in the scene's order, with their opacities in this view.
    fn shown(&self, view: &View, layer: Layer) -> impl Iterator<Item = (&Part, f32)> {
        self.parts.iter().filter(move |part| part.layer(view) == Some(layer)).map(|part| (part, part.opacity(view)))
    }

    /// Draws a layer's parts in the scene's order, with a program from [`surface_program`].
    pub(super) fn draw(&self, call: &mut Call, view: &View, layer: Layer) -> Result<()> {
        self.bind_view(call, view);
        self.shown(view, layer).try_for_each(|(part, opacity)| {
            self.bind_part(call, view, part, part.colour_of(view, Vec3::ONE).extend(opacity));
            call.draw(&self.mesh, part.indices.clone())
        })
    }

    /// With no part yet.
    pub(super) fn scene_draws(&self) -> SceneDraws<'_> {
        SceneDraws { vertices: bytemuck::cast_slice(&self.geometry.0), indices: &self.geometry.1, parts: Vec::new() }
    }

    /// What [`Self::draw`] does for the transparent layer, for an export.
    pub(super) fn part_draws(&self, call: &mut Call, program: &Program, view: &View) -> Result<Vec<PartDraw<'_>>> {
        self.bind_view(call, view);
        let described = self.shown(view, Layer::Transparent).map(|(part, opacity)| {
            self.bind_part(call, view, part, part.colour_of(view, Vec3::ONE).extend(opacity));
            PartDraw::new(program, part.indices.clone(), part.is_culled(view), self.textures_of(part).into())
        });
        described.collect()
    }

    fn textures_of<'a>(&'a self, part: &'a Part) -> [(&'static str, &'a Texture); 3] {
        let own = [
            ("u_planes", self.planes.as_ref()),
            ("u_mask", part.mask.as_ref().map(|own| &*own.uploaded)),
            ("u_texture", part.texture.as_deref()),
        ];
        own.map(|(name, texture)| (name, texture.unwrap_or(&self.white)))
    }

    fn bind_view(&self, call: &mut Call, view: &View) {
        // In the shader this would cost every fragment of every scene.
        if self.textures_show.replace(view.colour_by) != view.colour_by {
            let textures = self.parts.iter().filter_map(|part| part.texture.as_ref());
            textures.for_each(|texture| texture.read_as_white(view.colour_by == ColourBy::Part));
        }
        let transforms = Transforms::new(view, self.bounds, self.origin, self.clip_control);
        call.uniform("u_clip_from_scene", transforms.clip_from_scene)
            .uniform("u_view_rotation", transforms.view_rotation)
            .uniform("u_depth_plane", transforms.depth_plane)
            .uniform("u_slope_from_clip", transforms.slope_from_clip)
            .uniform("u_scene_from_depth", transforms.scene_from_depth)
            .uniform("u_clip_a_pixel", 2.0 / view.size.as_vec2())
            .uniform("u_rays_diverge", transforms.slope_from_clip != Vec2::ZERO)
            .uniform("u_is_marked", view.colour_by == ColourBy::Part)
            .uniform("u_far_bits", transforms.far.to_bits() as i32);
    }

    fn bind_part(&self, call: &mut Call, view: &View, part: &Part, colour: Vec4) {
        call.cull_back_faces(part.is_culled(view))
            .uniform("u_masked", part.mask.is_some())
            .uniform("u_mask_from_uv", part.mask.as_ref().map_or(Mat3::IDENTITY, |mask| mask.from_uv.into()))
            .uniform("u_colour", colour.with_w(1.0))
            .uniform("u_opacity", colour.w)
            .uniform("u_cutoff", part.cutoff.unwrap_or(-1.0))
            .uniform("u_alpha_varies", part.alpha_varies)
            .uniform("u_lit", part.lit)
            .uniform("u_textured", part.texture.is_some())
            .uniform("u_first_triangle", (part.indices.start / 3) as i32);
        self.textures_of(part).into_iter().for_each(|(name, texture)| _ = call.texture(name, texture));
    }
}

fn mesh_of(gpu: &Gpu, label: &str, vertices: &[Vertex], indices: &[u32]) -> Result<Mesh> {
    let attributes = [
        Attribute { offset_bytes: offset_of!(Vertex, position), floats: 3 },
        Attribute { offset_bytes: offset_of!(Vertex, normal), floats: 3 },
        Attribute { offset_bytes: offset_of!(Vertex, uv), floats: 2 },
        Attribute { offset_bytes: offset_of!(Vertex, colour), floats: 4 },
    ];
    Mesh::new(gpu, label, vertices, &attributes, indices)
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
