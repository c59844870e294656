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
mod skin;

use std::collections::hash_map::{Entry, HashMap};

use anyhow::{Context, Result, ensure};
use glam::DAffine3;
use gltf::json;

use self::document::{Document, item};
use self::materials::Materials;
use self::nodes::{Hierarchy, Node};
use self::skin::Skins;
use super::{Origin, plain_material};
use crate::scene::assembly::{Assembly, Piece};
use crate::scene::limits;

pub fn read(bytes: Vec<u8>, origin: &Origin, model: &mut Assembly) -> Result<()> {
    let document = Document::open(&bytes, origin, model)?;
    let hierarchy = Hierarchy::walk(&document)?;
    check_size(&document, &hierarchy)?;
    ensure!(
        !hierarchy.placements.is_empty() || !document.nodes.iter().any(Node::is_hidden),
        "KHR_node_visibility hides all of it"
    );
    model.camera = hierarchy.camera;

    let mut materials = Materials::new(&document);
    let (mut shapes, mut skins) = (HashMap::new(), Skins::new(&document));
    for (&(number, mesh_number), placements) in &hierarchy.placements {
        let node = &document.nodes[number];
        let mesh: &json::Mesh = item(&document.root.meshes, mesh_number, "mesh")?;
        let joints = node.skin.map(|skin| skins.joints(skin).with_context(|| format!("skin {skin}"))).transpose()?;
        // Joints place a skinned mesh, so its node's transform does not count.
        let transforms =
            [&placements[..], &[DAffine3::IDENTITY]].map(|placements| node.instances(&document, placements));
        let [placed, skinned] = transforms.map(|own| own.with_context(|| format!("node {number}")));
        let transforms = [placed?, skinned?];
        let name = node.name.clone().or(mesh.name.clone()).unwrap_or_else(|| format!("node {number}"));
        let weights = node.weights.as_ref().or(mesh.weights.as_ref()).map_or(&[][..], Vec::as_slice);
        for (place, primitive) in mesh.primitives.iter().enumerate() {
            let joints = joints.as_deref().filter(|_| skin::is_skinned(primitive));
            let key = (mesh_number, place, node.weights.is_some().then_some(number), node.skin);
            if let Entry::Vacant(slot) = shapes.entry(key) {
                let mut read = || {
                    let own = primitive.material.map(|index| materials.read(index.value(), model)).transpose()?;
                    let mesh = primitive::read(&document, primitive, (weights, joints), own.as_ref())?;
                    let surface = own.map_or_else(|| plain_material(&mesh).into(), |own| own.surface);
                    anyhow::Ok((model.repair(mesh), surface))
                };
                slot.insert(read().with_context(|| format!("mesh {mesh_number}, primitive {place}"))?);
            }
            let (mesh, surface) = shapes[&key].clone();
            if !mesh.indices.is_empty() {
                let transforms = transforms[usize::from(joints.is_some())].clone();
                model.pieces.push(Piece { name: name.clone(), mesh, surface, transforms });
            }
        }
    }
    let has_splats = document.root.meshes.iter().flat_map(|mesh| &mesh.primitives).any(primitive::holds_splats);
    model.ignored.extend(has_splats.then(|| "Gaussian splats".into()));
    ensure!(!has_splats || !model.pieces.is_empty(), super::SPLATS);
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
