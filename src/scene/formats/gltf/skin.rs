//! Skinned meshes in their default pose: where the joints' own nodes put them.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use serde::Deserialize;

use super::accessor::Accessor;
use super::document::{Document, item};
use crate::scene::assembly::for_normals;
use crate::scene::limits;
use crate::scene::mesh::Mesh;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    joints: Vec<usize>,
    inverse_bind_matrices: Option<usize>,
}

pub struct Skins<'a> {
    document: &'a Document<'a>,
    parents: HashMap<usize, usize>,
    /// By node.
    in_world: HashMap<usize, DAffine3>,
    posed: HashMap<usize, Rc<[DAffine3]>>,
}

impl<'a> Skins<'a> {
    pub fn new(document: &'a Document) -> Self {
        let nodes = document.nodes.iter().enumerate().filter(|_| !document.skins.is_empty());
        let parents = nodes.flat_map(|(parent, node)| node.children.iter().map(move |&child| (child, parent)));
        Self { document, parents: parents.collect(), in_world: HashMap::new(), posed: HashMap::new() }
    }

    /// For each joint, from the mesh's space to the world.
    pub fn joints(&mut self, number: usize) -> Result<Rc<[DAffine3]>> {
        if let Some(known) = self.posed.get(&number) {
            return Ok(Rc::clone(known));
        }
        let skin = item(&self.document.skins, number, "skin")?;
        let binds = skin.inverse_bind_matrices.map(|index| Accessor::open(self.document, index)).transpose()?;
        let are_enough = binds.as_ref().is_none_or(|own| own.width == 16 && own.count >= skin.joints.len());
        ensure!(are_enough, "it needs an inverse bind matrix for each of its {} joints", skin.joints.len());
        let bind = |joint| binds.as_ref().map_or(DMat4::IDENTITY, |own| DMat4::from_cols_array(&own.components(joint)));
        let joint = |(joint, &node)| Ok(self.in_world(node)? * DAffine3::from_mat4(bind(joint)));
        let joints: Rc<[DAffine3]> = skin.joints.iter().enumerate().map(joint).collect::<Result<_>>()?;
        Ok(Rc::clone(self.posed.entry(number).or_insert(joints)))
    }

    fn in_world(&mut self, node: usize) -> Result<DAffine3> {
        let (mut unknown, mut next) = (Vec::new(), Some(node));
        while let Some(node) = next.filter(|node| !self.in_world.contains_key(node)) {
            unknown.push(node);
            limits::NODE_DEPTH.check(unknown.len() as u64)?;
            next = self.parents.get(&node).copied();
        }
        let mut transform = next.map_or(DAffine3::IDENTITY, |known| self.in_world[&known]);
        for node in unknown.into_iter().rev() {
            transform *= item(&self.document.nodes, node, "node")?.transform();
            self.in_world.insert(node, transform);
        }
        Ok(transform)
    }
}

pub fn is_skinned(primitive: &Primitive) -> bool {
    [Semantic::Joints(0), Semantic::Weights(0)].into_iter().all(|name| primitive.attributes.contains_key(&Valid(name)))
}

/// Each set has every vertex's four joints, and their weights.
pub fn pose(mesh: &mut Mesh, joints: &[DAffine3], sets: &[[Vec<DVec4>; 2]]) -> Result<()> {
    let mut mirrored = 0;
    for vertex in 0..mesh.positions.len() {
        let pairs =
            sets.iter().flat_map(|[numbers, weights]| (0..4).map(|at| (numbers[vertex][at], weights[vertex][at])));
        let (mut matrix, mut shift, mut total) = (DMat3::ZERO, DVec3::ZERO, 0.0);
        for (number, weight) in pairs.filter(|(_, weight)| *weight > 0.0) {
            let joint = item(joints, number as usize, "joint").with_context(|| format!("vertex {vertex}"))?;
            (matrix, shift, total) =
                (matrix + joint.matrix3 * weight, shift + joint.translation * weight, total + weight);
        }
        if total > 0.0 {
            mesh.positions[vertex] = (matrix * mesh.positions[vertex] + shift) / total;
            mirrored += usize::from(matrix.determinant() < 0.0);
            if let Some(normal) = mesh.normals.get_mut(vertex) {
                *normal = (for_normals(matrix) * normal.as_dvec3()).normalize_or_zero().as_vec3();
            }
        }
    }
    if 2 * mirrored > mesh.positions.len() {
        mesh.indices.chunks_mut(3).for_each(<[u32]>::reverse);
    }
    Ok(())
}
