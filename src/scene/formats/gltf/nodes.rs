//! The node hierarchy of a glTF scene, in double precision.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Vec4Swizzles};
use indexmap::IndexMap;
use serde::Deserialize;

use super::accessor::Accessor;
use super::document::{Document, item};
use crate::scene::{Camera, Projection, limits};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Option<String>,
    pub weights: Option<Vec<f32>>,
    pub skin: Option<usize>,
    pub children: Vec<usize>,
    mesh: Option<usize>,
    camera: Option<usize>,
    matrix: Option<[f64; 16]>,
    translation: Option<DVec3>,
    rotation: Option<DVec4>,
    scale: Option<DVec3>,
    extensions: Extensions,
}

#[derive(Default, Deserialize)]
struct Extensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: Option<Instancing>,
    #[serde(rename = "KHR_node_visibility")]
    visibility: Option<Visibility>,
}

#[derive(Deserialize)]
struct Visibility {
    visible: Option<bool>,
}

#[derive(Deserialize)]
struct Instancing {
    attributes: HashMap<String, usize>,
}

fn compose(translation: Option<DVec3>, rotation: Option<DVec4>, scale: Option<DVec3>) -> DAffine3 {
    let rotation = rotation.and_then(DVec4::try_normalize).map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(scale.unwrap_or(DVec3::ONE), rotation, translation.unwrap_or_default())
}

impl Node {
    pub fn is_hidden(&self) -> bool {
        self.extensions.visibility.as_ref().is_some_and(|own| own.visible == Some(false))
    }

    pub fn transform(&self) -> DAffine3 {
        match &self.matrix {
            Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(matrix)),
            None => compose(self.translation, self.rotation, self.scale),
        }
    }

    fn instance_attributes<'a>(&self, document: &'a Document) -> Result<[Option<Accessor<'a>>; 3]> {
        let open = |name: &str| {
            let index = self.extensions.instancing.as_ref().and_then(|instancing| instancing.attributes.get(name));
            index.map(|&index| Accessor::open(document, index)).transpose()
        };
        Ok([open("TRANSLATION")?, open("ROTATION")?, open("SCALE")?])
    }

    pub fn instance_count(&self, document: &Document) -> Result<u64> {
        Ok(self.instance_attributes(document)?.iter().flatten().map(|values| values.count as u64).min().unwrap_or(1))
    }

    /// The world transform of every copy of the node's mesh, given those of the node.
    pub fn instances(&self, document: &Document, placements: &[DAffine3]) -> Result<Vec<DAffine3>> {
        let attributes = self.instance_attributes(document)?;
        let local = (0..self.instance_count(document)? as usize).map(|i| {
            let [translation, rotation, scale] = attributes.each_ref().map(|values| Some(values.as_ref()?.get(i)));
            compose(translation.map(DVec4::xyz), rotation, scale.map(DVec4::xyz))
        });
        Ok(local.flat_map(|local| placements.iter().map(move |&placement| placement * local)).collect())
    }
}

#[derive(Default)]
pub struct Hierarchy {
    /// World transforms by node and its mesh. A node has several if it has several parents.
    pub placements: IndexMap<(usize, usize), Vec<DAffine3>>,
    pub camera: Option<Camera>,
    camera_number: Option<usize>,
    ancestors: HashSet<usize>,
    /// How many of the ancestors hide what is below them.
    hiding: usize,
    visits: u64,
}

impl Hierarchy {
    /// Walks the default scene, or else the first, or else all nodes that have no parent.
    pub fn walk(document: &Document) -> Result<Self> {
        let roots: Vec<usize> = if document.root.scenes.is_empty() {
            let children: HashSet<usize> = document.nodes.iter().flat_map(|node| &node.children).copied().collect();
            let roots = Vec::from_iter((0..document.nodes.len()).filter(|number| !children.contains(number)));
            ensure!(!roots.is_empty() || children.is_empty(), "the nodes form a cycle: each has a parent");
            roots
        } else {
            let scene = item(&document.root.scenes, document.root.scene.map_or(0, |index| index.value()), "scene")?;
            scene.nodes.iter().map(|index| index.value()).collect()
        };
        let mut hierarchy = Self::default();
        for root in roots {
            hierarchy.visit(document, root, &DAffine3::IDENTITY)?;
        }
        Ok(hierarchy)
    }

    fn visit(&mut self, document: &Document, number: usize, parent: &DAffine3) -> Result<()> {
        let transform = self.enter(document, number, parent)?;
        for &child in &document.nodes[number].children {
            self.visit(document, child, &transform)?;
        }
        self.ancestors.remove(&number);
        self.hiding -= usize::from(document.nodes[number].is_hidden());
        Ok(())
    }

    /// Kept out of `visit` so that deep hierarchies need little stack.
    #[inline(never)]
    fn enter(&mut self, document: &Document, number: usize, parent: &DAffine3) -> Result<DAffine3> {
        let node = item(&document.nodes, number, "node")?;
        ensure!(self.ancestors.insert(number), "the nodes form a cycle: node {number} is its own ancestor");
        self.visits += 1;
        limits::NODES.check(self.visits)?;
        limits::NODE_DEPTH.check(self.ancestors.len() as u64)?;
        let transform = *parent * node.transform();
        self.hiding += usize::from(node.is_hidden());
        if let Some(mesh) = node.mesh.filter(|_| self.hiding == 0) {
            self.placements.entry((number, mesh)).or_default().push(transform);
        }
        if let Some(index) = node.camera.filter(|&index| self.camera_number.is_none_or(|first| index < first)) {
            let lens = item(&document.root.cameras, index, "camera").with_context(|| format!("node {number}"))?;
            if let Some(camera) = camera(lens, &transform) {
                (self.camera, self.camera_number) = (Some(camera), Some(index));
            }
        }
        Ok(transform)
    }
}

/// `None` for a camera that could show nothing.
fn camera(lens: &gltf::json::Camera, transform: &DAffine3) -> Option<Camera> {
    let projection = match (&lens.perspective, &lens.orthographic) {
        (Some(lens), _) if lens.yfov > 0.0 && lens.yfov < std::f32::consts::PI => {
            Projection::Perspective { vertical_fov_degrees: f64::from(lens.yfov).to_degrees() }
        }
        (_, Some(lens)) if lens.ymag.is_normal() => Projection::Orthographic { half_height: lens.ymag.abs().into() },
        _ => return None,
    };
    let eye = Some(transform.translation).filter(|eye| eye.is_finite())?;
    let forward = transform.transform_vector3(DVec3::NEG_Z).try_normalize()?;
    let up = transform.transform_vector3(DVec3::Y).reject_from_normalized(forward).try_normalize()?;
    Some(Camera { eye, target: eye + forward * eye.length().max(1.0), up, projection })
}
