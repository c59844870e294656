//! `KHR_draco_mesh_compression`.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};
use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use gltf::json::mesh::{Primitive, Semantic};
use serde::Deserialize;
use serde_json::Value;

use super::accessor::Accessor;
use super::document::Document;
use crate::scene::limits;

pub const NAME: &str = "KHR_draco_mesh_compression";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension {
    buffer_view: usize,
    attributes: HashMap<String, u32>,
}

pub struct Draco {
    mesh: draco_core::Mesh,
    attribute_ids: HashMap<String, u32>,
}

impl Draco {
    pub fn extension(primitive: &Primitive) -> Option<&Value> {
        primitive.extensions.as_ref()?.others.get(NAME)
    }

    /// `declared_triangles` has passed the limits, so it bounds what the stream may claim.
    pub fn decode(document: &Document, extension: &Value, declared_triangles: u64) -> Result<Self> {
        let Extension { buffer_view, attributes } = Extension::deserialize(extension).context(NAME)?;
        // Encoders add and drop degenerate faces, so the two counts may differ somewhat.
        let faces = (2 * declared_triangles + 1024).min(limits::TRIANGLES.most);
        let limits = DecodeLimits::default().with_max_faces(faces).with_max_decoded_bytes(1024 * faces);
        let mut buffer =
            DecoderBuffer::new(document.view(buffer_view)?.0).with_limits(limits.with_max_points(3 * faces));
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut buffer, &mut mesh)
            .map_err(|error| anyhow!("its Draco data is not valid: {error}"))?;
        Ok(Self { mesh, attribute_ids: attributes })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// `None` for an attribute that is stored uncompressed.
    pub fn attribute(
        &self,
        document: &Document,
        semantic: &Semantic,
        index: usize,
    ) -> Result<Option<Accessor<'static>>> {
        let name = semantic.to_string();
        let Some(&id) = self.attribute_ids.get(&name) else { return Ok(None) };
        let attribute =
            self.mesh.attribute_by_unique_id(id).with_context(|| format!("its Draco data has no {name}"))?;
        let count = self.mesh.num_points();
        Accessor::decompressed(document, index, count, |width| attribute.read_f32s(count, width)).map(Some)
    }
}
