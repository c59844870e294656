//! Meshes placed in the world, and baking them into a [`Scene`].

mod opacity;

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat3, DVec3};
use indexmap::IndexSet;

pub use self::opacity::TAKEN_AS_OPAQUE;
use super::maps::{self, Maps};
use super::mesh::Mesh;
use super::picture::Encoded;
use super::{Bounds, Camera, Material, Part, Picture, Scene, Shape, Vertex, limits};

/// A model whose centre is more than this many radii from the origin gets an origin of its own.
const FAR_RADII: f64 = 4.0;
/// Vertices are stored as `f32`.
const LARGEST_COORDINATE: f64 = 1e37;
const CLEAR_AT_ANY_OPACITY: &str = "the alpha of its textures or vertices makes it wholly invisible, at any opacity";

#[derive(Clone, Default)]
pub struct Assembly {
    pub pieces: Vec<Piece>,
    /// Its target gives only the direction of view.
    pub camera: Option<Camera>,
    pub warnings: Vec<String>,
    /// The points, lines and triangles that were dropped for a corner that is not finite.
    non_finite: [u64; 3],
    /// What the file has that would change its picture, and vitro does not draw.
    pub ignored: IndexSet<String>,
    embedded_bytes: u64,
}

/// What becomes one [`Part`]: a repaired mesh, drawn once for each transform.
#[derive(Clone)]
pub struct Piece {
    pub name: String,
    pub mesh: Rc<Mesh>,
    pub surface: Surface,
    pub transforms: Vec<DAffine3>,
}

/// A material with its name in the file, and the images that are yet to be decoded into it.
#[derive(Clone, Default)]
pub struct Surface {
    pub name: String,
    pub material: Material,
    pub maps: Maps,
}

impl From<Material> for Surface {
    fn from(material: Material) -> Self {
        Self { material, ..Self::default() }
    }
}

impl Assembly {
    /// Adds a mesh that is already in world coordinates.
    pub fn add(&mut self, name: &str, mesh: Mesh, surface: impl Into<Surface>) {
        let (mesh, surface) = (self.repair(mesh), surface.into());
        self.pieces.push(Piece { name: name.to_owned(), mesh, surface, transforms: vec![DAffine3::IDENTITY] });
    }

    pub fn repair(&mut self, mut mesh: Mesh) -> Rc<Mesh> {
        self.non_finite[mesh.shape as usize - 1] += mesh.repair();
        Rc::new(mesh)
    }

    pub fn warn(&mut self, warning: String) {
        const MOST: usize = 20;
        if self.warnings.len() <= MOST && !self.warnings.contains(&warning) {
            self.warnings.push(if self.warnings.len() < MOST { warning } else { "and more warnings".to_owned() });
        }
    }

    /// An image that is missing or damaged gives a warning and `None`. Only one past a limit is an error.
    pub fn picture(&mut self, name: &str, encoded: Result<Encoded>) -> Result<Option<Rc<Picture>>> {
        let picture = encoded.and_then(|encoded| Picture::open(name, encoded));
        let Ok(picture) = picture.map_err(|error| self.warn(maps::left_out(name, &error))) else { return Ok(None) };
        self.embedded_bytes += picture.held_bytes();
        limits::EMBEDDED_BYTES.check(self.embedded_bytes)?;
        picture.check_size().with_context(|| format!("texture `{name}`"))?;
        Ok(Some(picture.into()))
    }

    /// From their headers.
    pub fn texture_pixels(&self) -> u64 {
        let mut pixels = HashMap::new();
        self.pieces.iter().for_each(|Piece { surface, .. }| surface.maps.count(&surface.material, &mut pixels));
        pixels.values().sum()
    }

    /// What the vertices and indices will take.
    pub fn baked_bytes(&self) -> u64 {
        let bytes = |mesh: &Mesh| (mesh.positions.len() * size_of::<Vertex>() + mesh.indices.len() * 4) as u64;
        self.pieces.iter().map(|piece| bytes(&piece.mesh) * piece.transforms.len() as u64).sum()
    }

    pub fn triangle_count(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.mesh.triangle_count() * piece.transforms.len() as u64).sum()
    }

    /// Ends the reading of a model: reports what was left out, and refuses a model with nothing to draw.
    pub fn finish_model(&mut self) -> Result<()> {
        self.pieces.retain(|piece| !piece.mesh.indices.is_empty() && !piece.transforms.is_empty());
        let counts = std::mem::take(&mut self.non_finite)
            .into_iter()
            .zip(["point", "line", "triangle"])
            .filter(|(count, _)| *count > 0);
        let counts =
            Vec::from_iter(counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" })));
        let skipped =
            (!counts.is_empty()).then(|| format!("skipped {} with a non-finite vertex", counts.join(" and ")));
        ensure!(
            !self.pieces.is_empty(),
            "it has no triangles, lines or points{}",
            skipped.map_or(String::new(), |s| format!(" ({s})"))
        );
        // As glTF advises.
        self.pieces.iter_mut().for_each(|piece| piece.surface.material.unlit |= piece.mesh.normals.is_empty());
        self.warnings.extend(skipped);
        let ignored = Vec::from_iter(std::mem::take(&mut self.ignored).into_iter().take(30)).join(", ");
        self.warnings.extend((!ignored.is_empty()).then(|| format!("it is drawn without its {ignored}")));
        limits::ALL_TEXTURE_PIXELS.check(self.texture_pixels())
    }

    pub fn bake(mut self) -> Result<Scene> {
        ensure!(!self.pieces.is_empty(), "it has nothing to draw");
        limits::TRIANGLES.check(self.triangle_count())?;
        limits::PARTS.check(self.pieces.len() as u64)?;
        let bounds = self.bounds()?;
        // Nearby models keep their coordinates to the last bit.
        let is_far = bounds.centre().length() > FAR_RADII * bounds.radius();
        let origin = if is_far { bounds.centre() } else { DVec3::ZERO };
        let is_invisible = self.is_invisible();
        let needs_opacity = is_invisible && self.pieces.iter().any(|piece| piece.surface.material.colour[3] == 0.0);
        self.warnings.extend((is_invisible && !needs_opacity).then(|| CLEAR_AT_ANY_OPACITY.into()));
        let mut scene = Scene {
            parts: self.pieces.into_iter().map(|piece| piece.bake(origin)).collect(),
            origin,
            needs_opacity,
            camera: self.camera.map(|camera| focused_on(bounds, camera)),
            warnings: self.warnings,
            ..Scene::default()
        };
        if scene.parts.iter().all(|part| part.shape == Shape::Triangles)
            && scene.triangle_areas().all(|area| area == 0.0)
        {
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

/// Cofactors do what the inverse transpose does, and also exist for a transform that flattens.
pub fn for_normals(matrix: DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix;
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if matrix.determinant() < 0.0 { -1.0 } else { 1.0 }
}

impl Piece {
    fn bake(self, origin: DVec3) -> Part {
        let mesh = &*self.mesh;
        let mut vertices = Vec::with_capacity(mesh.positions.len() * self.transforms.len());
        let mut indices = Vec::with_capacity(mesh.indices.len() * self.transforms.len());
        for transform in &self.transforms {
            let mirrored = transform.matrix3.determinant() < 0.0;
            let for_normals = for_normals(transform.matrix3);
            let first = vertices.len() as u32;
            for corners in mesh.indices.chunks(mesh.shape as usize) {
                match *corners {
                    [a, b, c] if mirrored => indices.extend([a, c, b].map(|index| first + index)),
                    _ => indices.extend(corners.iter().map(|index| first + index)),
                }
            }
            vertices.extend(mesh.positions.iter().enumerate().map(|(i, &position)| {
                Vertex {
                    position: (transform.transform_point3(position) - origin).as_vec3(),
                    normal: (for_normals * mesh.normals.get(i).map_or(DVec3::ZERO, |own| own.as_dvec3()))
                        .normalize_or(DVec3::Z)
                        .as_vec3(),
                    uv: mesh.uvs.get(i).copied().unwrap_or_default(),
                    colour: mesh.colours.get(i).map_or([1.0; 4], |colour| colour.to_array()),
                }
            }));
        }
        let Surface { name: material_name, material, .. } = self.surface;
        Part { name: self.name, vertices, shape: mesh.shape, indices, material, material_name }
    }
}
