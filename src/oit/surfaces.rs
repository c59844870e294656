//! What is drawn: a scene's triangles, lines and points on the GPU. Techniques meet them only through [`Surfaces::draw`] or
//! [`Listed`], and `oit/surface.glsl`.

mod batches;
mod gathered;
mod listed;
mod part;
mod rays;

use std::cell::Cell;
use std::mem::offset_of;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use glam::{DVec3, Mat3, UVec2, Vec2, Vec3, Vec4};

pub(super) use self::batches::Batches;
pub use self::gathered::Gathered;
pub(super) use self::listed::Listed;
use self::listed::Maps;
pub(super) use self::part::Layer;
use self::part::{Look, Map, Part, TextureCache};
pub(super) use self::rays::{Certainty, Ray};
use super::layout::Layout;
use super::record::srgb_from_linear;
use super::view::{Transforms, View};
use crate::gpu::{Attribute, Call, Compiler, Defines, Format, Gpu, Mesh, Need, Program, Sampling, Stage, Texture};
use crate::runtime::{PartDraw, SceneDraws};
use crate::scene::{BlendMode, Bounds, ColourBy, Scene, Shape, ToneMap, Vertex};

/// In pixels of depth for each pixel across. A steeper triangle's depth is not taken from beyond its edges.
const STEEPEST: f32 = 8.0;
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
        let Gathered { vertices, indices, planes, bounds, stretches } = gathered;
        let (mut textures, parts) =
            (TextureCache(gpu.clone(), Default::default()), scene.parts.iter().zip(stretches).enumerate());
        let parts =
            parts.map(|(place, (part, own))| Part::upload(&mut textures, part, own, place)).collect::<Result<_>>()?;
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

    pub fn layout(&self, view: &View) -> Layout {
        let conditions = view.conditions;
        let mut layout = Layout {
            samples: conditions.samples(),
            is_bright: conditions.stops() > 0.0,
            has_lights: conditions.lights() > 0,
            has_tone: conditions.stops() != 0.0 || conditions.tone_map.is_some_and(|own| own != ToneMap::None),
            is_clear: conditions.is_clear(),
            ..Layout::default()
        };
        let mut maps = Maps::default();
        for (part, look) in self.parts.iter().filter_map(|part| Some((part, part.look(view)?))) {
            let (glows, is_transparent) = (look.emissive != Vec3::ZERO, look.layer == Layer::Transparent);
            layout.has_order |= is_transparent && (part.is_coplanar || part.shape != Shape::Triangles);
            layout.is_bright |= is_transparent && glows;
            layout.has_modes |= look.blend != BlendMode::Over;
            layout.has_glow |= glows;
            layout.has_strokes |= part.shape != Shape::Triangles;
            if is_transparent {
                maps.take(part, look);
            }
        }
        Layout { maps: maps.counts(), ..layout }
    }

    pub fn has_any(&self, shape: Shape) -> bool {
        self.parts.iter().any(|part| part.shape == shape)
    }

    pub(super) fn primitive_count(&self) -> u64 {
        self.parts.last().map_or(0, |part| u64::from(part.indices.end / 3))
    }

    pub(super) fn has_opaque(&self, view: &View) -> bool {
        self.shown(view, Layer::Opaque).next().is_some()
    }

    /// Gives a position's depth, as the vertex shader has it.
    pub(super) fn depth_plane(&self, view: &View) -> Vec4 {
        Transforms::new(view, self.bounds, self.origin, self.clip_control).depth_plane
    }

    /// How much the colours of the transparent surfaces differ: their standard deviation by area, in sRGB steps. What may
    /// have any colours, such as a texture, or has no area gives `None`.
    pub fn colour_spread(&self, view: &View) -> Option<f64> {
        let ((vertices, indices), mut sums) = (&*self.geometry, (0.0, DVec3::ZERO, DVec3::ZERO));
        for (part, look) in self.shown(view, Layer::Transparent) {
            let is_plain =
                part.shape == Shape::Triangles && look.emissive == Vec3::ZERO && look.blend == BlendMode::Over;
            if !is_plain || part.texture.is_some() && view.colour_by == ColourBy::Material {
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

    /// Each part's name, its material's, and its own opacity, sRGB colour and blend mode.
    pub fn parts(&self) -> impl Iterator<Item = ([&str; 2], f32, [u8; 3], BlendMode)> {
        let levels = |colour: Vec3| colour.as_dvec3().map(srgb_from_linear).round().as_u8vec3().into();
        self.parts
            .iter()
            .map(move |part| ([&*part.name, &part.material], part.opacity, levels(part.colour), part.blend))
    }

    pub(super) fn part_of(&self, triangle: u32) -> &str {
        self.parts.iter().find(|part| part.indices.contains(&(triangle * 3))).map_or("", |part| &part.name)
    }

    /// A layer's parts in the scene's order.
    fn shown(&self, view: &View, layer: Layer) -> impl Iterator<Item = (&Part, Look)> {
        self.parts.iter().filter_map(move |part| Some((part, part.look(view).filter(|look| look.layer == layer)?)))
    }

    /// Draws a layer's parts in the scene's order, with a program from [`surface_program`].
    pub(super) fn draw(&self, call: &mut Call, view: &View, layer: Layer) -> Result<()> {
        self.draw_parts(call, view, self.shown(view, layer))
    }

    /// The transparent ones, by a key of their centres.
    pub(super) fn draw_sorted(&self, call: &mut Call, view: &View, key: impl Fn(Vec3) -> f32) -> Result<()> {
        let mut parts = Vec::from_iter(self.shown(view, Layer::Transparent));
        parts.sort_by(|(a, _), (b, _)| key(a.centre).total_cmp(&key(b.centre)));
        self.draw_parts(call, view, parts.into_iter())
    }

    /// Where each part's triangles end, and its centre.
    pub(super) fn centres(&self) -> impl Iterator<Item = (u32, Vec3)> {
        self.parts.iter().map(|part| (part.indices.end / 3, part.centre))
    }

    fn draw_parts<'a>(
        &self,
        call: &mut Call,
        view: &View,
        mut parts: impl Iterator<Item = (&'a Part, Look)>,
    ) -> Result<()> {
        self.bind_view(call, view);
        parts.try_for_each(|(part, look)| {
            self.bind_part(call, view, (part, look), part.colour_of(view, Vec3::ONE));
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
        let described = self.shown(view, Layer::Transparent).map(|(part, look)| {
            self.bind_part(call, view, (part, look), part.colour_of(view, Vec3::ONE));
            PartDraw::new(program, part.indices.clone(), part.is_culled(view), self.textures_of(part).into())
        });
        described.collect()
    }

    fn textures_of<'a>(&'a self, part: &'a Part) -> [(&'static str, &'a Texture); 4] {
        let own = [
            ("u_planes", self.planes.as_ref()),
            ("u_mask", part.mask.as_ref().map(|own| &*own.uploaded)),
            ("u_glow", part.glow.as_ref().map(|own| &*own.uploaded)),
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
            .uniform("u_window_from_depth", transforms.window_from_depth)
            .uniform("u_steepest", transforms.pixel_height * STEEPEST)
            .uniform("u_lights", view.conditions.lights() as i32)
            .uniform("u_far_bits", transforms.far.to_bits() as i32);
    }

    fn bind_part(&self, call: &mut Call, view: &View, (part, look): (&Part, Look), colour: Vec3) {
        let from_uv = |map: &Option<Map>| map.as_ref().map_or(Mat3::IDENTITY, |own| own.from_uv.into());
        call.cull_back_faces(part.is_culled(view))
            .uniform("u_masked", part.mask.is_some())
            .uniform("u_mask_from_uv", from_uv(&part.mask))
            .uniform("u_glow_from_uv", from_uv(&part.glow))
            .uniform("u_colour", colour.extend(1.0))
            .uniform("u_opacity", look.opacity)
            .uniform("u_emissive", look.emissive)
            .uniform("u_blend", look.blend as u32)
            .uniform("u_is_coplanar", part.is_coplanar)
            .uniform("u_corners", part.shape as i32)
            .uniform("u_half_stroke", part.stroke(view) / view.size.as_vec2())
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
