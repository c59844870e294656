//! Meshes placed in the world, and baking them into a [`Scene`].

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DAffine3, DMat3, DVec3};

use super::mesh::Mesh;
use super::{AlphaMode, Bounds, Camera, Material, Part, Scene, Vertex, limits};

/// A model whose centre is more than this many radii from the origin gets an origin of its own.
const FAR_RADII: f64 = 4.0;
/// Vertices are stored as `f32`.
const LARGEST_COORDINATE: f64 = 1e37;

pub const NEEDS_OPACITY: &str = "its materials make it wholly invisible; set an opacity (--opacity) to see it";
const CLEAR_AT_ANY_OPACITY: &str = "the alpha of its textures or vertices makes it wholly invisible, at any opacity";

#[derive(Clone, Default)]
pub struct Assembly {
    pub pieces: Vec<Piece>,
    /// Its target gives only the direction of view.
    pub camera: Option<Camera>,
    pub warnings: Vec<String>,
    pub skipped: Skipped,
}

/// What becomes one [`Part`]: a repaired mesh, drawn once for each transform.
#[derive(Clone)]
pub struct Piece {
    pub name: String,
    pub mesh: Rc<Mesh>,
    pub material: Material,
    pub transforms: Vec<DAffine3>,
}

#[derive(Clone, Copy, Default)]
pub struct Skipped {
    pub points: u64,
    pub lines: u64,
    pub non_finite_triangles: u64,
}

impl Skipped {
    fn describe(self) -> Option<String> {
        let counts = [
            (self.points, "point", ""),
            (self.lines, "line", ""),
            (self.non_finite_triangles, "triangle", " with a non-finite vertex"),
        ];
        let phrase = |(count, noun, rest)| format!("{count} {noun}{}{rest}", if count == 1 { "" } else { "s" });
        let phrases: Vec<String> = counts.into_iter().filter(|(count, ..)| *count > 0).map(phrase).collect();
        (!phrases.is_empty()).then(|| format!("skipped {}", phrases.join(", ")))
    }
}

impl Assembly {
    /// Adds a mesh that is already in world coordinates.
    pub fn add(&mut self, name: &str, mesh: Mesh, material: Material) {
        let mesh = self.repair(mesh);
        self.pieces.push(Piece { name: name.to_owned(), mesh, material, transforms: vec![DAffine3::IDENTITY] });
    }

    pub fn repair(&mut self, mut mesh: Mesh) -> Rc<Mesh> {
        self.skipped.non_finite_triangles += mesh.repair();
        Rc::new(mesh)
    }

    pub fn warn(&mut self, warning: String) {
        const MOST: usize = 20;
        if self.warnings.len() <= MOST && !self.warnings.contains(&warning) {
            self.warnings.push(if self.warnings.len() < MOST { warning } else { "and more warnings".to_owned() });
        }
    }

    pub fn triangle_count(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.mesh.triangle_count() * piece.transforms.len() as u64).sum()
    }

    /// Ends the reading of a model: reports what was left out, and refuses a model with nothing to draw.
    pub fn finish_model(&mut self) -> Result<()> {
        self.pieces.retain(|piece| !piece.mesh.indices.is_empty() && !piece.transforms.is_empty());
        let skipped = std::mem::take(&mut self.skipped).describe();
        ensure!(!self.pieces.is_empty(), "it has no triangles{}", skipped.map_or(String::new(), |s| format!(" ({s})")));
        self.warnings.extend(skipped);
        Ok(())
    }

    /// For each piece, whether any of it lets light through.
    pub fn transparent_pieces(&self) -> impl Iterator<Item = bool> {
        // Many pieces may share one large image.
        let mut image_has_alpha = HashMap::new();
        self.pieces.iter().map(move |Piece { material, mesh, .. }| match material.alpha_mode {
            AlphaMode::Opaque => false,
            AlphaMode::Mask { .. } => material.colour[3] < 1.0,
            AlphaMode::Blend if material.colour[3] < 1.0 || mesh.has_alpha() => true,
            AlphaMode::Blend => material.texture.as_ref().is_some_and(|texture| {
                let scan = || texture.image.pixels().any(|pixel| pixel[3] < u8::MAX);
                *image_has_alpha.entry(Arc::as_ptr(&texture.image)).or_insert_with(scan)
            }),
        })
    }

    pub fn bake(mut self) -> Result<Scene> {
        ensure!(!self.pieces.is_empty(), "it has nothing to draw");
        limits::TRIANGLES.check(self.triangle_count())?;
        limits::PARTS.check(self.pieces.len() as u64)?;
        let bounds = self.bounds()?;
        // Nearby models keep their coordinates to the last bit.
        let is_far = bounds.centre().length() > FAR_RADII * bounds.radius();
        let origin = if is_far { bounds.centre() } else { DVec3::ZERO };
        if self.pieces.iter().all(Piece::is_invisible) {
            let is_curable = !self.pieces.iter().all(Piece::is_clear);
            self.warnings.push(if is_curable { NEEDS_OPACITY } else { CLEAR_AT_ANY_OPACITY }.into());
        }
        let mut scene = Scene {
            parts: self.pieces.into_iter().map(|piece| piece.bake(origin)).collect(),
            origin,
            camera: self.camera.map(|camera| focused_on(bounds, camera)),
            warnings: self.warnings,
            ..Scene::default()
        };
        if scene.triangle_areas().all(|area| area == 0.0) {
            scene.warnings.push("none of its triangles has any area, so nothing is drawn".into());
        }
        Ok(scene)
    }

    fn bounds(&self) -> Result<Bounds> {
        let mut bounds = Bounds { min: DVec3::MAX, max: DVec3::MIN };
        for piece in &self.pieces {
            for transform in &piece.transforms {
                for position in piece.mesh.positions.iter().map(|&position| transform.transform_point3(position)) {
                    let in_range = position.abs().cmple(DVec3::splat(LARGEST_COORDINATE)).all();
                    ensure!(in_range, "part `{}` has coordinates over the limit of {LARGEST_COORDINATE:e}", piece.name);
                    bounds = Bounds { min: bounds.min.min(position), max: bounds.max.max(position) };
                }
            }
        }
        Ok(bounds)
    }
}

/// Moves the target along the view axis to the depth of the model's centre, so that orbiting turns about the model.
fn focused_on(bounds: Bounds, camera: Camera) -> Camera {
    let forward = (camera.target - camera.eye).normalize_or(DVec3::NEG_Z);
    let depths = [(bounds.centre() - camera.eye).dot(forward), bounds.radius()];
    let depth = depths.into_iter().find(|&depth| depth > bounds.radius() * 1e-3).unwrap_or(1.0);
    Camera { target: camera.eye + forward * depth, ..camera }
}

impl Piece {
    fn is_clear(&self) -> bool {
        (!self.mesh.colours.is_empty() && self.mesh.colours.iter().all(|colour| colour.w == 0.0))
            || self.material.texture.as_ref().is_some_and(|texture| texture.image.pixels().all(|pixel| pixel[3] == 0))
    }

    fn is_invisible(&self) -> bool {
        let Material { colour, alpha_mode, .. } = &self.material;
        match *alpha_mode {
            AlphaMode::Opaque => false,
            AlphaMode::Mask { cutoff } => colour[3] == 0.0 || cutoff > 1.0 || (cutoff > 0.0 && self.is_clear()),
            AlphaMode::Blend => colour[3] == 0.0 || self.is_clear(),
        }
    }

    fn bake(self, origin: DVec3) -> Part {
        let mesh = &*self.mesh;
        let mut vertices = Vec::with_capacity(mesh.positions.len() * self.transforms.len());
        let mut indices = Vec::with_capacity(mesh.indices.len() * self.transforms.len());
        for transform in &self.transforms {
            let mirrored = transform.matrix3.determinant() < 0.0;
            // Cofactors do what the inverse transpose does, and also exist for a transform that flattens.
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
            let for_normals = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if mirrored { -1.0 } else { 1.0 };
            let first = vertices.len() as u32;
            for &[a, b, c] in mesh.indices.as_chunks::<3>().0 {
                indices.extend(if mirrored { [a, c, b] } else { [a, b, c] }.map(|index| first + index));
            }
            vertices.extend(mesh.positions.iter().enumerate().map(|(i, &position)| Vertex {
                position: (transform.transform_point3(position) - origin).as_vec3(),
                normal: (for_normals * mesh.normals[i].as_dvec3()).normalize_or(DVec3::Z).as_vec3(),
                uv: mesh.uvs.get(i).copied().unwrap_or_default(),
                colour: mesh.colours.get(i).map_or([1.0; 4], |colour| colour.to_array()),
            }));
        }
        Part { name: self.name, vertices, indices, material: self.material }
    }
}
