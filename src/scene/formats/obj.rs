//! Wavefront OBJ, with the materials of its MTL files.

mod statements;

use anyhow::Result;
use glam::{Affine2, Vec2};

use self::statements::{Faces, Statements};
use super::mtl::Library;
use super::{Origin, plain_material, stem};
use crate::scene::assembly::{Assembly, Surface};
use crate::scene::mesh::Mesh;
use crate::scene::{Shape, colour, polygon};
use crate::text;

const NO_VERTEX: u32 = u32::MAX;
/// How many of a position's vertices a corner is compared with. It keeps the hub of a vast fan from taking quadratic time.
const MOST_VERTICES_SEARCHED: usize = 32;

/// From texture coordinates that start at an image's bottom left to those that start at its top left.
pub const TOP_DOWN: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

pub fn read(bytes: Vec<u8>, origin: &Origin, model: &mut Assembly) -> Result<()> {
    let mut file = statements::read(&text::of(&bytes))?;
    drop(bytes);
    model.ignored.extend(file.ignored.iter().map(ToString::to_string));
    model.warnings.extend(file.is_cloud.then(|| "it has no faces, so its vertices are drawn as points".into()));
    colour::make_linear(&mut file.colours);

    let mut library = Library::read(origin, &file.libraries, model);
    let mut latest_vertices = vec![NO_VERTEX; file.positions.len()];
    for (group, faces) in std::mem::take(&mut file.groups) {
        let mut mesh = mesh_of(&file, (group.shape, faces), &mut latest_vertices)?;
        let plain = || Surface { name: group.material.clone(), ..plain_material(&mesh).into() };
        let surface = library.surface(&group.material, &mesh, model)?.unwrap_or_else(plain);
        let transform = surface.maps.lookup().map_or(TOP_DOWN, |lookup| lookup.transform);
        mesh.uvs.iter_mut().for_each(|uv| *uv = transform.transform_point2(*uv));
        let name = [group.name, group.material].into_iter().find(|name| !name.is_empty());
        model.add(&name.unwrap_or_else(|| stem(origin.path)), mesh, surface);
    }
    Ok(())
}

/// Gives each corner's vertex, and each vertex's first corner. Corners with the same indices share one.
/// `latest_vertices` has an entry for each position, and is left as it was found: all `NO_VERTEX`.
fn weld(faces: &Faces, latest_vertices: &mut [u32]) -> (Vec<u32>, Vec<u32>) {
    let [positions, uvs, normals] = &faces.indices;
    let attributes = |corner: u32| [uvs, normals].map(|indices| indices.get(corner as usize));
    let (mut first_corners, mut earlier_vertices) = (Vec::new(), Vec::new());
    let mut vertex_of = |corner: u32, latest: &mut u32| {
        let known = |vertex: u32| (vertex != NO_VERTEX).then_some(vertex);
        let same_position = std::iter::successors(known(*latest), |&vertex| known(earlier_vertices[vertex as usize]));
        let agrees = |&vertex: &u32| attributes(first_corners[vertex as usize]) == attributes(corner);
        if let Some(vertex) = same_position.take(MOST_VERTICES_SEARCHED).find(agrees) {
            return vertex;
        }
        earlier_vertices.push(std::mem::replace(latest, first_corners.len() as u32));
        first_corners.push(corner);
        *latest
    };
    let vertices =
        positions.iter().zip(0..).map(|(&at, corner)| vertex_of(corner, &mut latest_vertices[at as usize])).collect();
    positions.iter().for_each(|&at| latest_vertices[at as usize] = NO_VERTEX);
    (vertices, first_corners)
}

fn mesh_of(file: &Statements, (shape, faces): (Shape, Faces), latest_vertices: &mut [u32]) -> Result<Mesh> {
    fn pick<T: Copy>(values: &[T], indices: &[u32], corners: &[u32]) -> Vec<T> {
        let corners = if values.is_empty() || indices.is_empty() { &[] } else { corners };
        corners.iter().map(|&corner| values[indices[corner as usize] as usize]).collect()
    }
    let ((vertices, corners), [positions, uvs, normals]) = (weld(&faces, latest_vertices), &faces.indices);
    let mut mesh = Mesh {
        positions: pick(&file.positions, positions, &corners),
        normals: pick(&file.normals, normals, &corners),
        uvs: pick(&file.uvs, uvs, &corners),
        // `Mesh::repair` makes the NaN of a vertex without colour white.
        colours: pick(&file.colours, positions, &corners),
        shape,
        indices: Vec::new(),
    };
    if vertices.len() == shape as usize * faces.sizes.len() {
        return Ok(Mesh { indices: vertices, ..mesh });
    }
    let mut rest = vertices.as_slice();
    for size in faces.sizes {
        let corners;
        (corners, rest) = rest.split_at(size as usize);
        polygon::triangulate(corners, &mesh.positions, |places| mesh.indices.extend(places.map(|i| corners[i])))?;
    }
    Ok(mesh)
}

#[cfg(test)]
mod tests;
