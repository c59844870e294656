//! Shapes in double precision, as a format or a generator makes them.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::{Shape, normals};

/// Each attribute is either empty or as long as `positions`.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub positions: Vec<DVec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Linear light, with straight alpha.
    pub colours: Vec<Vec4>,
    pub shape: Shape,
    /// Each shape's corners, all within `positions`.
    pub indices: Vec<u32>,
}

impl Mesh {
    /// As they are drawn.
    pub fn triangle_count(&self) -> u64 {
        self.shape.triangles_for(self.indices.len() as u64)
    }

    pub fn has_alpha(&self) -> bool {
        self.colours.iter().any(|colour| colour.w < 1.0)
    }

    pub fn is_clear(&self) -> bool {
        !self.colours.is_empty() && self.colours.iter().all(|colour| colour.w == 0.0)
    }

    /// Makes the mesh fit to draw. Returns how many shapes were dropped for a non-finite corner.
    pub fn repair(&mut self) -> u64 {
        let (before, corners) = (self.indices.len(), self.shape as usize);
        if !self.positions.iter().all(|position| position.is_finite()) {
            let is_finite = |corners: &&[u32]| corners.iter().all(|&i| self.positions[i as usize].is_finite());
            self.indices = self.indices.chunks(corners).filter(is_finite).flatten().copied().collect();
        }
        self.drop_unused_vertices();
        if self.shape == Shape::Triangles {
            normals::fill_missing(self);
        }
        for uv in self.uvs.iter_mut().filter(|uv| !uv.is_finite()) {
            *uv = Vec2::ZERO;
        }
        for colour in &mut self.colours {
            *colour = Vec4::select(colour.is_nan_mask(), Vec4::ONE, *colour).clamp(Vec4::ZERO, Vec4::ONE);
        }
        ((before - self.indices.len()) / corners) as u64
    }

    /// Gives each corner a vertex of its own. Normals come first, while neighbours are still known.
    pub fn unshare_vertices(&mut self) {
        normals::fill_missing(self);
        *self = self.of_corners(&self.indices);
    }

    /// A mesh with a vertex for each of these corners.
    pub fn of_corners(&self, corners: &[u32]) -> Self {
        fn select<T: Copy>(values: &[T], sources: &[u32]) -> Vec<T> {
            let sources = if values.is_empty() { &[] } else { sources };
            sources.iter().map(|&source| values[source as usize]).collect()
        }
        Self {
            positions: select(&self.positions, corners),
            normals: select(&self.normals, corners),
            uvs: select(&self.uvs, corners),
            colours: select(&self.colours, corners),
            shape: self.shape,
            indices: (0..corners.len() as u32).collect(),
        }
    }

    /// Replaces the vertices by copies of those named. The caller renumbers `indices`.
    pub fn select_vertices(&mut self, sources: &[u32]) {
        *self = Self { indices: std::mem::take(&mut self.indices), ..self.of_corners(sources) };
    }

    /// Adds a mesh that has the same attributes.
    pub fn append(&mut self, other: Mesh) {
        if self.positions.is_empty() {
            *self = other;
            return;
        }
        let first = self.positions.len() as u32;
        self.indices.extend(other.indices.iter().map(|index| first + index));
        self.positions.extend(other.positions);
        self.normals.extend(other.normals);
        self.uvs.extend(other.uvs);
        self.colours.extend(other.colours);
    }

    fn drop_unused_vertices(&mut self) {
        let mut used = vec![false; self.positions.len()];
        for &index in &self.indices {
            used[index as usize] = true;
        }
        if !used.contains(&false) {
            return;
        }
        let kept: Vec<u32> = (0..).zip(&used).filter_map(|(index, used)| used.then_some(index)).collect();
        let mut renumbered = vec![0; used.len()];
        for (new, &old) in (0..).zip(&kept) {
            renumbered[old as usize] = new;
        }
        for index in &mut self.indices {
            *index = renumbered[*index as usize];
        }
        self.select_vertices(&kept);
    }
}
