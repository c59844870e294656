//! Wavefront OBJ, with the materials of its MTL files.

mod statements;

use std::path::Path;

use anyhow::Result;
use glam::{Vec2, Vec3};

use self::statements::{Faces, Statements};
use super::mtl::Library;
use super::{folder, plain_material, stem};
use crate::scene::assembly::Assembly;
use crate::scene::mesh::Mesh;
use crate::scene::{colour, polygon};
use crate::text;

const NO_VERTEX: u32 = u32::MAX;
/// How many of a position's vertices a corner is compared with. It keeps the hub of a vast fan from taking quadratic time.
const MOST_VERTICES_SEARCHED: usize = 32;

pub fn read(bytes: Vec<u8>, path: &Path, model: &mut Assembly) -> Result<()> {
    let mut file = statements::read(&text::with_plain_spaces(text::decode(&bytes)))?;
    drop(bytes);
    model.skipped = file.skipped;
    // Some scanners write colours from 0 to 255.
    let full_scale = if file.colours.iter().any(|rgb| rgb.max_element() > 2.0) { 255.0 } else { 1.0 };
    for rgb in &mut file.colours {
        *rgb = Vec3::from((*rgb / full_scale).to_array().map(colour::linear));
    }

    let mut library = Library::read(folder(path), &file.libraries, model);
    let mut latest_vertices = vec![NO_VERTEX; file.positions.len()];
    for (group, faces) in std::mem::take(&mut file.groups) {
        let mut mesh = mesh_of(&file, faces, &mut latest_vertices)?;
        let material = library.dress(&group.material, &mut mesh, model)?.unwrap_or_else(|| plain_material(&mesh));
        for uv in &mut mesh.uvs {
            *uv = Vec2::new(uv.x, 1.0 - uv.y);
        }
        let name = [group.name, group.material].into_iter().find(|name| !name.is_empty());
        model.add(&name.unwrap_or_else(|| stem(path)), mesh, material);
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

fn mesh_of(file: &Statements, faces: Faces, latest_vertices: &mut [u32]) -> Result<Mesh> {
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
        colours: pick(&file.colours, positions, &corners).into_iter().map(|rgb| rgb.extend(1.0)).collect(),
        indices: Vec::new(),
    };
    if vertices.len() == 3 * faces.sizes.len() {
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
