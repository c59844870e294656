//! A scene as the renderer takes it: triangles, lines and points in one space, with their materials.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, DVec3, Vec2, Vec3};

use super::{BlendMode, Camera, ColourBy, Conditions, Emissive, Faces, Up};

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub name: String,
    /// What the scene teaches. Empty for a plain model.
    pub about: String,
    pub parts: Vec<Part>,
    /// Where vertex position zero lies in the world, so that a model far from the origin keeps its precision.
    pub origin: DVec3,
    /// The file's own camera, in world coordinates.
    pub camera: Option<Camera>,
    pub up: Up,
    /// In sRGB.
    pub background: Option<[u8; 3]>,
    pub faces: Faces,
    pub colour_by: ColourBy,
    pub conditions: Conditions,
    /// What a saved set-up has for the window alone.
    pub window: toml::Table,
    /// The opacity to open at, for a plain model that has nothing transparent in it.
    pub default_opacity: Option<f32>,
    /// Whether only an opacity of the user's own would show anything.
    pub needs_opacity: bool,
    /// What the user should hear about the load: a missing texture, skipped lines.
    pub warnings: Vec<String>,
}

/// With the number of its corners.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shape {
    Points = 1,
    Lines = 2,
    #[default]
    Triangles = 3,
}

impl Shape {
    /// Of a polygon with so many corners.
    pub fn with_corners(corners: usize) -> Self {
        [Self::Points, Self::Lines].into_iter().find(|own| *own as usize == corners).unwrap_or_default()
    }

    /// How many triangles are drawn for so many indices. A line or a point takes two.
    pub fn triangles_for(self, indices: u64) -> u64 {
        indices / self as u64 * if self == Self::Triangles { 1 } else { 2 }
    }
}

/// Shapes that share a material. Node transforms are applied, and front faces wind anticlockwise.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub name: String,
    pub vertices: Vec<Vertex>,
    pub shape: Shape,
    /// Each shape's corners, all within `vertices`.
    pub indices: Vec<u32>,
    pub material: Material,
    pub material_name: String,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    /// Relative to [`Scene::origin`].
    pub position: Vec3,
    /// Of unit length.
    pub normal: Vec3,
    /// (0, 0) is the top left corner of the texture's image.
    pub uv: Vec2,
    /// Linear light, with straight alpha.
    pub colour: [f32; 4],
}

#[derive(Clone, Debug)]
pub struct Material {
    /// Linear light, with straight alpha. Multiplies the vertex colour and the texture.
    pub colour: [f32; 4],
    pub texture: Option<Texture>,
    /// Its alpha multiplies the opacity, after any cutoff. The transform takes a vertex's `uv` to the mask's.
    pub mask: Option<(Texture, Affine2)>,
    /// Linear light, added to the colour after lighting.
    pub emissive: Vec3,
    /// Multiplies that. Its transform is like the mask's.
    pub glow: Option<(Texture, Affine2)>,
    pub blend: BlendMode,
    /// Those of its scene file's top-level keys that it has its own for.
    pub despite: (Option<BlendMode>, Option<Emissive>),
    pub alpha_mode: AlphaMode,
    pub unlit: bool,
    /// Its back faces are not drawn, unless the view says otherwise.
    pub one_sided: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            colour: [1.0; 4],
            texture: None,
            mask: None,
            emissive: Vec3::ZERO,
            glow: None,
            blend: BlendMode::Over,
            despite: (None, None),
            alpha_mode: AlphaMode::Opaque,
            unlit: false,
            one_sided: false,
        }
    }
}

impl Material {
    /// Those whose alpha counts.
    pub fn images(&self) -> impl Iterator<Item = &Arc<image::RgbaImage>> {
        self.texture.iter().chain(self.mask.iter().map(|(mask, _)| mask)).map(|texture| &texture.image)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// Opaque where alpha reaches the cutoff, absent elsewhere.
    Mask {
        cutoff: f32,
    },
    Blend,
}

#[derive(Clone, Debug)]
pub struct Texture {
    /// sRGB with linear alpha. Parts that use one image share one allocation.
    pub image: Arc<image::RgbaImage>,
    pub wrap: [Wrap; 2],
    /// Magnify without interpolating.
    pub nearest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

/// An axis-aligned box in world coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub fn centre(&self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    pub fn radius(&self) -> f64 {
        self.min.distance(self.max) / 2.0
    }

    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|i| DVec3::select(glam::BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min))
    }
}

impl Part {
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let indices = if self.shape == Shape::Triangles { &self.indices[..] } else { &[] };
        indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|i| self.vertices[i as usize].position))
    }
}

impl Scene {
    /// With what holds only while the materials keep their own opacity.
    pub fn warnings_at(&self, opacity: Option<f32>) -> Vec<String> {
        let advice = "its materials make it wholly invisible; set an opacity (--opacity) to see it";
        self.warnings.iter().cloned().chain((self.needs_opacity && opacity.is_none()).then(|| advice.into())).collect()
    }

    pub fn triangle_count(&self) -> usize {
        self.count(Shape::Triangles)
    }

    pub fn count(&self, shape: Shape) -> usize {
        self.parts.iter().filter(|part| part.shape == shape).map(|part| part.indices.len() / shape as usize).sum()
    }

    fn positions(&self) -> impl Iterator<Item = Vec3> {
        self.parts.iter().flat_map(|part| part.indices.iter().map(|&index| part.vertices[index as usize].position))
    }

    /// The box around the shapes. A loaded scene has at least one.
    pub fn bounds(&self) -> Bounds {
        let corners = self.positions();
        let (min, max) = corners.fold((Vec3::MAX, Vec3::MIN), |(min, max), corner| (min.min(corner), max.max(corner)));
        Bounds { min: self.origin + min.as_dvec3(), max: self.origin + max.as_dvec3() }
    }

    /// Every shape's corners, in the world.
    pub fn corners(&self) -> Vec<DVec3> {
        self.positions().map(|corner| self.origin + corner.as_dvec3()).collect()
    }

    pub fn area(&self) -> f64 {
        self.triangle_areas().fold(0.0, |sum, area| sum + area)
    }

    pub(super) fn triangle_areas(&self) -> impl Iterator<Item = f64> {
        let triangles =
            self.parts.iter().flat_map(Part::triangles).map(|corners| corners.map(|corner| corner.as_dvec3()));
        triangles.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
    }
}
