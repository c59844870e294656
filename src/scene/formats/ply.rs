//! PLY in its three encodings, with properties in any order and of any type.

mod rows;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use glam::{DVec3, Vec2, Vec4};

use self::rows::{Ply, Row};
use super::{folder, locate, plain_material, stem};
use crate::scene::assembly::Assembly;
use crate::scene::mesh::Mesh;
use crate::scene::textures::{TextureDecoder, without_alpha};
use crate::scene::{Texture, Wrap, colour, limits, polygon};
use crate::text;

pub fn read(bytes: Vec<u8>, path: &Path, model: &mut Assembly) -> Result<()> {
    let ply = Ply::open(&bytes)?;
    let mut mesh = Mesh::default();
    let mut faces = Faces::default();
    ply.for_each_row(|element, row| match element {
        "vertex" => push_vertex(&mut mesh, &row),
        "face" => faces.push(&row),
        "tristrips" => faces.push_strips(&row),
        "edge" => {
            model.skipped.lines += 1;
            Ok(())
        }
        _ => Ok(()),
    })?;
    if faces.sizes.is_empty() {
        model.skipped.points += mesh.positions.len() as u64;
    }
    faces.triangulate_into(&mut mesh, model)?;

    let mut material = plain_material(&mesh);
    if let Some(name) = ply.texture_name().filter(|_| !mesh.uvs.is_empty())
        && let Some(image) =
            TextureDecoder::default().decode(name, text::read_bytes(&locate(folder(path), name)), model)?
    {
        material.colour = [1.0; 4];
        material.texture =
            Some(Texture { image: Arc::new(without_alpha(image)), wrap: [Wrap::Repeat; 2], nearest: false });
    }
    model.add(&stem(path), mesh, material);
    Ok(())
}

fn push_vertex(mesh: &mut Mesh, row: &Row) -> Result<()> {
    mesh.positions.push(all(row.position).context("it has no x, y and z")?.into());
    mesh.normals.extend(all(row.normal).map(|normal| DVec3::from(normal).as_vec3()));
    mesh.uvs.extend(all(row.uv).map(|[u, v]| top_down(u, v)));
    mesh.colours.extend(linear_colour(row));
    Ok(())
}

fn all<const N: usize>(values: [Option<f64>; N]) -> Option<[f64; N]> {
    values.iter().all(Option::is_some).then(|| values.map(Option::unwrap_or_default))
}

fn top_down(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, 1.0 - v as f32)
}

fn linear_colour(row: &Row) -> Option<Vec4> {
    let [red, green, blue] = all(row.colour)?.map(|level| colour::linear(level as f32));
    Some(Vec4::new(red, green, blue, row.alpha.unwrap_or(1.0) as f32))
}

/// Polygons wait here, since a file may list them before its vertices.
#[derive(Default)]
struct Faces {
    sizes: Vec<usize>,
    corners: Vec<u32>,
    colours: Vec<Vec4>,
    corner_uvs: Vec<Vec2>,
}

impl Faces {
    fn push(&mut self, row: &Row) -> Result<()> {
        self.push_corners(&row.corners)?;
        self.colours.extend(linear_colour(row));
        if !row.corner_uvs.is_empty() {
            self.corner_uvs.resize(self.corners.len() - row.corners.len(), Vec2::ZERO);
            self.corner_uvs.extend(row.corner_uvs.as_chunks::<2>().0.iter().map(|&[u, v]| top_down(u, v)));
        }
        Ok(())
    }

    /// An index of -1 starts a new strip.
    fn push_strips(&mut self, row: &Row) -> Result<()> {
        for (place, three) in row.corners.split(|&index| index == -1.0).flat_map(|strip| strip.windows(3).enumerate()) {
            self.push_corners(&[three[place % 2], three[1 - place % 2], three[2]])?;
        }
        Ok(())
    }

    fn push_corners(&mut self, corners: &[f64]) -> Result<()> {
        if let Some(index) = corners.iter().find(|&&index| f64::from(index as u32) != index) {
            bail!("vertex index {index} is out of range");
        }
        self.sizes.push(corners.len());
        self.corners.extend(corners.iter().map(|&index| index as u32));
        Ok(())
    }

    fn triangulate_into(mut self, mesh: &mut Mesh, model: &mut Assembly) -> Result<()> {
        limits::TRIANGLES.check(self.sizes.iter().map(|size| size.saturating_sub(2) as u64).sum())?;
        // Exporters that colour faces often write one placeholder colour for all vertices too.
        let by_face = self.colours.len() == self.sizes.len() && mesh.colours.windows(2).all(|pair| pair[0] == pair[1]);
        let by_corner = !self.corner_uvs.is_empty();
        if by_corner {
            self.corner_uvs.resize(self.corners.len(), Vec2::ZERO);
        }
        let (mut colours, mut uvs, mut first) = (Vec::new(), Vec::new(), 0);
        for (face, &size) in self.sizes.iter().enumerate() {
            let corners = &self.corners[first..first + size];
            let count = mesh.positions.len();
            if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
                bail!("face {face}: vertex index {index} is out of range, as there are {count} vertices");
            }
            model.skipped.points += u64::from(size == 1);
            model.skipped.lines += u64::from(size == 2);
            polygon::triangulate(corners, &mesh.positions, |places| {
                mesh.indices.extend(places.map(|place| corners[place]));
                if by_face {
                    colours.extend([self.colours[face]; 3]);
                }
                if by_corner {
                    uvs.extend(places.map(|place| self.corner_uvs[first + place]));
                }
            })?;
            first += size;
        }
        if by_face || by_corner {
            unshare_vertices(mesh);
        }
        if by_face {
            mesh.colours = colours;
        }
        if by_corner {
            mesh.uvs = uvs;
        }
        Ok(())
    }
}

/// Gives each corner a vertex of its own. Normals come first, while neighbours are still known.
fn unshare_vertices(mesh: &mut Mesh) {
    crate::scene::normals::fill_missing(mesh);
    let own = (0..mesh.indices.len() as u32).collect();
    let shared = std::mem::replace(&mut mesh.indices, own);
    mesh.select_vertices(&shared);
}

#[cfg(test)]
mod tests;
