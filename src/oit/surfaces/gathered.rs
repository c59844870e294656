//! A scene's shapes in one list of triangles. This is the slow half of an upload, and needs no GPU, so it can go to another thread.

use std::ops::Range;

use glam::{Vec3, Vec4};

use super::PLANES_A_ROW;
use crate::scene::{Bounds, Part, Scene, Shape, Vertex, coplanar};

pub struct Gathered {
    pub(super) vertices: Vec<Vertex>,
    pub(super) indices: Vec<u32>,
    /// In whole rows: for each triangle, the plane in which it overlaps others, or zero. Empty if none does.
    pub(super) planes: Vec<Vec4>,
    pub(super) bounds: Bounds,
    /// One for each part.
    pub(super) stretches: Vec<Stretch>,
}

pub(super) struct Stretch {
    pub indices: Range<u32>,
    pub centre: Vec3,
    /// Whether its vertices have any.
    pub has_alpha: bool,
    /// The step to which its file has rounded it.
    grid: f64,
    pub is_coplanar: bool,
}

impl Gathered {
    pub fn of(scene: &Scene) -> Self {
        let (vertices, indices, planes, stretches) = Default::default();
        let mut all = Self { vertices, indices, planes, stretches, bounds: scene.bounds() };
        for part in &scene.parts {
            let (first_index, positions) = (all.indices.len() as u32, part.vertices.iter().map(|own| own.position));
            let [least, most] = [Vec3::min, Vec3::max].map(|pick| positions.clone().reduce(pick).unwrap_or_default());
            all.add(part);
            all.stretches.push(Stretch {
                indices: first_index..all.indices.len() as u32,
                centre: least.midpoint(most),
                has_alpha: part.vertices.iter().any(|vertex| vertex.colour[3] < 1.0),
                grid: coplanar::grid_of(positions, scene.origin, all.bounds.radius()),
                is_coplanar: false,
            });
        }
        all.find_planes();
        all
    }

    /// A point or a line becomes four vertices with no area between them, which `oit/surface.vert` spreads by their numbers.
    fn add(&mut self, Part { vertices, shape, indices, .. }: &Part) {
        if *shape == Shape::Triangles {
            self.indices.extend(indices.iter().map(|index| self.vertices.len() as u32 + index));
            return self.vertices.extend(vertices);
        }
        self.vertices.resize(self.vertices.len().next_multiple_of(4), bytemuck::Zeroable::zeroed());
        for corners in indices.chunks(*shape as usize) {
            let mut ends = [corners[0], corners[corners.len() - 1]].map(|index| vertices[index as usize]);
            if *shape == Shape::Lines {
                let normal = ends[1].position - ends[0].position;
                ends = ends.map(|end| Vertex { normal, ..end });
            }
            self.indices.extend([0, 1, 3, 0, 3, 2].map(|corner| self.vertices.len() as u32 + corner));
            self.vertices.extend([ends, ends].as_flattened());
        }
    }

    /// Also undoes what their files' rounding did to the corners, which would let a wall hide its decal.
    fn find_planes(&mut self) {
        let Self { vertices, indices, planes, stretches, .. } = self;
        let triangles = indices.as_chunks::<3>().0;
        let place_of =
            |parts: &[Stretch], triangle: u32| parts.partition_point(|part| part.indices.end <= triangle * 3);
        let corners_of = |triangle: u32| {
            let corners = triangles[triangle as usize].map(|index| vertices[index as usize].position);
            (corners, stretches[place_of(stretches, triangle)].grid)
        };
        for overlap in coplanar::overlaps(triangles.len() as u32, corners_of) {
            let plane = overlap.plane.unwrap_or_default();
            planes.resize(triangles.len().next_multiple_of(PLANES_A_ROW as usize), Vec4::ZERO);
            for triangle in overlap.triangles {
                let place = place_of(stretches, triangle);
                (planes[triangle as usize], stretches[place].is_coplanar) = (plane.as_vec4(), true);
                for index in triangles[triangle as usize].into_iter().filter(|_| stretches[place].grid > 0.0) {
                    let position = &mut vertices[index as usize].position;
                    *position -= (plane.truncate() * plane.dot(position.as_dvec3().extend(1.0))).as_vec3();
                }
            }
        }
    }
}
