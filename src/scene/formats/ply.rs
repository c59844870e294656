//! PLY in its three encodings, with properties in any order and of any type.

mod rows;

use anyhow::{Context, Result, bail, ensure};
use glam::{Affine2, DVec3, Vec2, Vec4};
use indexmap::IndexMap;

use self::rows::{Ply, Row};
use super::{Origin, plain_material, short_name, stem};
use crate::files::folder_of;
use crate::scene::assembly::{Assembly, Surface};
use crate::scene::maps::Lookup;
use crate::scene::mesh::Mesh;
use crate::scene::picture::Encoded;
use crate::scene::{Shape, Wrap, colour, limits, polygon};

pub fn read(bytes: Vec<u8>, origin: &Origin, model: &mut Assembly) -> Result<()> {
    let bytes = rows::cleaned(bytes);
    let (ply, mut mesh, mut faces) = (Ply::open(&bytes)?, Mesh::default(), Faces::default());
    ensure!(!ply.holds_splats(), super::SPLATS);
    ply.for_each_row(|element, row| {
        match element {
            "vertex" => push_vertex(&mut mesh, &row)?,
            "face" | "edge" if let Some(ends) = all(row.ends) => faces.push_stroke(&ends, &row)?,
            "face" if (1..3).contains(&row.corners.len()) => faces.push_stroke(&row.corners, &row)?,
            "edge" => row.corners.windows(2).try_for_each(|ends| faces.push_stroke(ends, &row))?,
            "face" => faces.push(&row)?,
            "tristrips" => faces.push_strips(&row)?,
            "material" => _ = model.ignored.insert("PLY materials".into()),
            _ => {}
        }
        Ok(())
    })?;
    [&mut mesh.colours, &mut faces.colours].into_iter().for_each(|colours| colour::make_linear(colours));
    let strokes = faces.take_strokes(&mesh)?;
    let textures = faces.triangulate_into(&mut mesh)?;

    let names = ply.texture_names();
    names.iter().for_each(|name| origin.wider.note_named(folder_of(origin.path), name));
    for (number, mesh) in by_texture(mesh, &textures).into_iter().chain(strokes.into_iter().map(|own| (0, own))) {
        if mesh.indices.is_empty() {
            continue;
        }
        let mut surface = Surface::from(plain_material(&mesh));
        if mesh.colours.iter().all(|colour| colour.x.is_nan()) {
            surface.material.colour = colour::PLAIN;
        }
        match usize::try_from(number).map(|number| names.get(number)) {
            Ok(Some(name)) if !mesh.uvs.is_empty() => {
                let path = origin.wider.locate(folder_of(origin.path), name).map(Encoded::File);
                let lookup = Lookup { transform: Affine2::IDENTITY, wrap: [Wrap::Repeat; 2], nearest: false };
                surface.maps.colour = model.picture(short_name(name), path)?.map(|picture| (picture, lookup));
                surface.material.colour = surface.maps.colour.as_ref().map_or(surface.material.colour, |_| [1.0; 4]);
            }
            Ok(Some(name)) => {
                model.warn(format!("texture `{}` is left out: no face has coordinates", short_name(name)))
            }
            Ok(None) if number > 0 => model.warn(format!("texture {number} is left out: no `TextureFile` names it")),
            _ => {}
        }
        model.add(&stem(origin.path), mesh, surface);
    }
    Ok(())
}

/// `textures` has each triangle's number, or is empty. With several, no vertex is shared.
fn by_texture(mesh: Mesh, textures: &[i32]) -> Vec<(i32, Mesh)> {
    if textures.windows(2).all(|pair| pair[0] == pair[1]) {
        return vec![(textures.first().copied().unwrap_or(0), mesh)];
    }
    let mut corners = IndexMap::<i32, Vec<u32>>::new();
    for (number, own) in textures.iter().zip(mesh.indices.chunks(3)) {
        corners.entry(*number).or_default().extend(own);
    }
    corners.into_iter().map(|(number, own)| (number, mesh.of_corners(&own))).collect()
}

fn push_vertex(mesh: &mut Mesh, row: &Row) -> Result<()> {
    mesh.positions.push(all(row.position).context("it has no x, y and z")?.into());
    mesh.normals.extend(all(row.normal).map(|normal| DVec3::from(normal).as_vec3()));
    mesh.uvs.extend(all(row.uv).map(|[u, v]| top_down(u, v)));
    mesh.colours.extend(colour_of(row));
    Ok(())
}

fn all<const N: usize>(values: [Option<f64>; N]) -> Option<[f64; N]> {
    values.iter().all(Option::is_some).then(|| values.map(Option::unwrap_or_default))
}

fn top_down(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, 1.0 - v as f32)
}

/// NaN stands for what the row lacks, and `Mesh::repair` makes that 1.
fn colour_of(row: &Row) -> Option<Vec4> {
    let [red, green, blue] = row.colour.map(|level| level.unwrap_or(f64::NAN) as f32);
    let alpha = row.alpha.unwrap_or(f64::NAN) as f32;
    (all(row.colour).is_some() || row.alpha.is_some()).then(|| Vec4::new(red, green, blue, alpha))
}

fn extend_indices(indices: &mut Vec<u32>, corners: &[f64]) -> Result<()> {
    if let Some(index) = corners.iter().find(|&&index| f64::from(index as u32) != index) {
        bail!("vertex index {index} is out of range");
    }
    indices.extend(corners.iter().map(|&index| index as u32));
    Ok(())
}

/// Polygons wait here, since a file may list them before its vertices.
#[derive(Default)]
struct Faces {
    sizes: Vec<usize>,
    corners: Vec<u32>,
    colours: Vec<Vec4>,
    corner_uvs: Vec<Vec2>,
    textures: Vec<i32>,
    /// The corners of points and of lines, and any colours that their rows give them.
    strokes: [(Vec<u32>, Vec<Vec4>); 2],
}

impl Faces {
    fn push(&mut self, row: &Row) -> Result<()> {
        self.push_corners(&row.corners)?;
        self.colours.extend(colour_of(row));
        self.textures.extend(row.texture.map(|number| number as i32));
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
        self.sizes.push(corners.len());
        extend_indices(&mut self.corners, corners)
    }

    fn push_stroke(&mut self, corners: &[f64], row: &Row) -> Result<()> {
        let (indices, colours) = &mut self.strokes[corners.len() - 1];
        colours.extend(colour_of(row).into_iter().flat_map(|colour| std::iter::repeat_n(colour, corners.len())));
        extend_indices(indices, corners)
    }

    /// A file that joins none of its vertices is a cloud of points.
    fn take_strokes(&mut self, mesh: &Mesh) -> Result<Vec<Mesh>> {
        let ([points, lines], count) = (&mut self.strokes, mesh.positions.len());
        if self.corners.is_empty() && points.0.is_empty() && lines.0.is_empty() {
            points.0.extend(0..count as u32);
        }
        limits::TRIANGLES.check(2 * points.0.len() as u64 + lines.0.len() as u64)?;
        let mesh_of = |((corners, mut colours), shape): ((Vec<u32>, Vec<Vec4>), _)| {
            if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
                bail!("vertex index {index} is out of range, as there are {count} vertices");
            }
            let own = Mesh { shape, ..mesh.of_corners(&corners) };
            colour::make_linear(&mut colours);
            Ok(if colours.len() == corners.len() { Mesh { colours, ..own } } else { own })
        };
        std::mem::take(&mut self.strokes).into_iter().zip([Shape::Points, Shape::Lines]).map(mesh_of).collect()
    }

    /// Gives each triangle's texture, if the faces state one.
    fn triangulate_into(mut self, mesh: &mut Mesh) -> Result<Vec<i32>> {
        limits::TRIANGLES.check(self.sizes.iter().map(|size| size.saturating_sub(2) as u64).sum())?;
        let by_face = self.colours.len() == self.sizes.len();
        let by_corner = !self.corner_uvs.is_empty();
        if by_corner {
            self.corner_uvs.resize(self.corners.len(), Vec2::ZERO);
        }
        let (mut colours, mut uvs, mut textures, mut first) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (face, &size) in self.sizes.iter().enumerate() {
            let corners = &self.corners[first..first + size];
            let count = mesh.positions.len();
            if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
                bail!("face {face}: vertex index {index} is out of range, as there are {count} vertices");
            }
            polygon::triangulate(corners, &mesh.positions, |places| {
                mesh.indices.extend(places.map(|place| corners[place]));
                textures.extend(self.textures.get(face).filter(|_| self.textures.len() == self.sizes.len()));
                if by_face {
                    colours.extend([self.colours[face]; 3]);
                }
                if by_corner {
                    uvs.extend(places.map(|place| self.corner_uvs[first + place]));
                }
            })?;
            first += size;
        }
        // Exporters that colour faces often write one placeholder for all vertices too, and the other way round.
        let varies = |axis: usize| mesh.colours.windows(2).any(|pair| (pair[0][axis] - pair[1][axis]).abs() > 0.0);
        let is_stated = |axis: usize| colours.first().is_some_and(|colour: &Vec4| !colour[axis].is_nan());
        let (rgb, alpha) = (is_stated(0) && !(0..3).any(varies), is_stated(3) && !varies(3));
        let alpha = alpha && colours.iter().any(|colour| colour.w < 1.0) && colours.iter().any(|colour| colour.w > 0.0);
        if rgb || alpha || by_corner || !textures.is_empty() {
            mesh.unshare_vertices();
        }
        if rgb || alpha {
            mesh.colours.resize(colours.len(), Vec4::NAN);
            for (own, faces) in mesh.colours.iter_mut().zip(colours) {
                // A placeholder's alpha of 0 goes with its colour.
                let takes_alpha = alpha || rgb && own.w == 0.0;
                *own = if rgb { faces } else { *own }.with_w(if takes_alpha { faces.w } else { own.w });
            }
        }
        if by_corner {
            mesh.uvs = uvs;
        }
        Ok(textures)
    }
}

#[cfg(test)]
mod tests;
