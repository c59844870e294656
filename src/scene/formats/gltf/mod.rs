//! glTF 2.0 and GLB.
//!
//! The gltf crate parses the container and the JSON. Its validator and accessor readers are not used, since they panic
//! on bad indices and do not know quantised data; instead every reference is checked where it is followed.

mod accessor;
mod document;
mod draco;
mod materials;
mod meshopt;
mod nodes;
mod primitive;

use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use gltf::json;

use self::document::{Document, item};
use self::materials::Materials;
use self::nodes::Hierarchy;
use super::{folder, plain_material};
use crate::scene::assembly::{Assembly, Piece};
use crate::scene::limits;

pub fn read(bytes: Vec<u8>, path: &Path, model: &mut Assembly) -> Result<()> {
    let document = Document::open(&bytes, folder(path))?;
    let hierarchy = Hierarchy::walk(&document)?;
    check_size(&document, &hierarchy)?;
    model.camera = hierarchy.camera;

    let mut materials = Materials::new(&document);
    let mut shapes = HashMap::new();
    for (&(number, mesh_number), placements) in &hierarchy.placements {
        let node = &document.nodes[number];
        let mesh: &json::Mesh = item(&document.root.meshes, mesh_number, "mesh")?;
        let transforms = node.instances(&document, placements).with_context(|| format!("node {number}"))?;
        let name = node.name.clone().or(mesh.name.clone()).unwrap_or_else(|| format!("node {number}"));
        let weights = node.weights.as_ref().or(mesh.weights.as_ref()).map_or(&[][..], Vec::as_slice);
        for (place, primitive) in mesh.primitives.iter().enumerate() {
            let key = (mesh_number, place, node.weights.is_some().then_some(number));
            if let Entry::Vacant(slot) = shapes.entry(key) {
                let mut read = || {
                    let surface =
                        primitive.material.map(|index| materials.surface(index.value(), model)).transpose()?;
                    let mesh = primitive::read(&document, primitive, weights, surface.as_ref(), &mut model.skipped)?;
                    let material = surface.map_or_else(|| plain_material(&mesh), |surface| surface.material);
                    anyhow::Ok((model.repair(mesh), material))
                };
                slot.insert(read().with_context(|| format!("mesh {mesh_number}, primitive {place}"))?);
            }
            let (mesh, material) = shapes[&key].clone();
            if !mesh.indices.is_empty() {
                model.pieces.push(Piece { name: name.clone(), mesh, material, transforms: transforms.clone() });
            }
        }
    }
    Ok(())
}

/// Counts from the declared sizes, so that a small file cannot multiply itself into all of memory.
fn check_size(document: &Document, hierarchy: &Hierarchy) -> Result<()> {
    let (mut triangles, mut parts, mut all_copies, mut empty_vertices) = (0_u64, 0, 0_u64, 0_u64);
    for (&(number, mesh_number), placements) in &hierarchy.placements {
        let mesh = item(&document.root.meshes, mesh_number, "mesh").with_context(|| format!("node {number}"))?;
        parts += mesh.primitives.len() as u64;
        limits::PARTS.check(parts)?;
        let instances = document.nodes[number].instance_count(document).with_context(|| format!("node {number}"))?;
        let copies = instances.saturating_mul(placements.len() as u64);
        all_copies = all_copies.saturating_add(copies.saturating_mul(mesh.primitives.len().max(1) as u64));
        for (place, primitive) in mesh.primitives.iter().enumerate() {
            let each = primitive::declared_triangles(document, primitive);
            let each = each.with_context(|| format!("mesh {mesh_number}, primitive {place}"))?;
            triangles = triangles.saturating_add(each.saturating_mul(copies));
            empty_vertices = empty_vertices.saturating_add(primitive::empty_vertices(document, primitive));
        }
    }
    limits::TRIANGLES.check(triangles)?;
    limits::INSTANCES.check(all_copies)?;
    limits::EMPTY_ELEMENTS.check(empty_vertices)
}

#[cfg(test)]
mod tests;
