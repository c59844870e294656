//! Wavefront OBJ, with the materials of its MTL files.

mod statements;

use std::io::{self, BufRead, BufReader, BufWriter};
use std::path::Path;

use anyhow::{Result, anyhow};
use glam::{DVec2, DVec3, Vec2, Vec3};

use self::statements::Statements;
use super::mtl::Library;
use super::{folder, plain_material, stem};
use crate::scene::assembly::Assembly;
use crate::scene::mesh::Mesh;
use crate::scene::{colour, polygon};
use crate::text;

pub fn read(bytes: Vec<u8>, path: &Path, model: &mut Assembly) -> Result<()> {
    let text = text::with_plain_spaces(text::decode(&bytes));
    let (mut statements, mut runs) = parse(&text, false);
    if statements.colours_began_late {
        (statements, runs) = parse(&text, true);
    }
    let runs = runs?;
    // Some scanners write colours from 0 to 255.
    let full_scale =
        if runs.iter().flat_map(|run| &run.mesh.vertex_color).any(|&level| level > 2.0) { 255.0 } else { 1.0 };
    let mut meshes: Vec<Mesh> = statements.groups.iter().map(|_| Mesh::default()).collect();
    for run in runs {
        if let Ok(group) = run.name.parse::<usize>() {
            let mut mesh = convert(run.mesh, full_scale)?;
            statements.groups[group].drop_absent_attributes(&mut mesh);
            meshes[group].append(mesh);
        }
    }
    model.skipped = statements.skipped;

    let mut library = Library::read(folder(path), &statements.libraries, model);
    for (group, mut mesh) in statements.groups.iter().zip(meshes) {
        let material = library.dress(&group.material, &mut mesh, model)?.unwrap_or_else(|| plain_material(&mesh));
        for uv in &mut mesh.uvs {
            *uv = Vec2::new(uv.x, 1.0 - uv.y);
        }
        let name = [&group.name, &group.material].into_iter().find(|name| !name.is_empty());
        model.add(&name.cloned().unwrap_or_else(|| stem(path)), mesh, material);
    }
    Ok(())
}

/// Gives each run of faces, named by the number of its group.
fn parse(text: &str, coloured: bool) -> (Statements<'_>, Result<Vec<tobj::Model>>) {
    let mut statements = Statements::new(text, coloured);
    // A second thread reads ahead of tobj, so the line of a fault is found by reading again in step with it.
    let runs = load_on_two_threads(&mut statements).or_else(|_| {
        statements = Statements::new(text, coloured);
        load(&mut statements).map_err(|error| anyhow!(statements.explain(error)))
    });
    let runs = runs.and_then(|runs| statements.check_indices().map(|()| runs));
    (statements, runs)
}

fn load(statements: &mut impl BufRead) -> Result<Vec<tobj::Model>, tobj::LoadError> {
    let options = tobj::LoadOptions { single_index: true, ..Default::default() };
    Ok(tobj::load_obj_buf(statements, &options, |_| Ok(Default::default()))?.0)
}

/// Tidying the statements takes about as long as tobj does to parse them.
fn load_on_two_threads(statements: &mut Statements) -> Result<Vec<tobj::Model>> {
    const CHUNK_BYTES: usize = 1 << 16;
    let (reader, writer) = io::pipe()?;
    std::thread::scope(|scope| {
        let loading = scope.spawn(|| load(&mut BufReader::with_capacity(CHUNK_BYTES, reader)));
        let mut writer = BufWriter::with_capacity(CHUNK_BYTES, writer);
        io::copy(statements, &mut writer)?;
        drop(writer.into_inner()?);
        Ok(loading.join().map_err(|_| anyhow!("the parser stopped"))??)
    })
}

fn convert(run: tobj::Mesh, full_scale: f64) -> Result<Mesh> {
    let vectors = |values: Vec<f64>| values.as_chunks::<3>().0.iter().map(|&xyz| DVec3::from(xyz)).collect::<Vec<_>>();
    let decode = |rgb: DVec3| Vec3::from((rgb / full_scale).as_vec3().to_array().map(colour::linear)).extend(1.0);
    let mut mesh = Mesh {
        positions: vectors(run.positions),
        normals: vectors(run.normals).into_iter().map(|normal| normal.as_vec3()).collect(),
        uvs: run.texcoords.as_chunks::<2>().0.iter().map(|&uv| DVec2::from(uv).as_vec2()).collect(),
        colours: vectors(run.vertex_color).into_iter().map(decode).collect(),
        indices: Vec::new(),
    };
    if run.face_arities.is_empty() {
        return Ok(Mesh { indices: run.indices, ..mesh });
    }
    let mut rest = run.indices.as_slice();
    for size in run.face_arities {
        let corners;
        (corners, rest) = rest.split_at(size as usize);
        polygon::triangulate(corners, &mesh.positions, |places| mesh.indices.extend(places.map(|i| corners[i])))?;
    }
    Ok(mesh)
}

#[cfg(test)]
mod tests;
