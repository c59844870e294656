//! A glTF file's JSON and the bytes that it refers to.

use std::cell::{Cell, OnceCell};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf::json;
use serde::Deserialize;
use serde_json::Value;

use super::nodes::Node;
use super::{draco, meshopt};
use crate::scene::formats::{excerpt, locate};
use crate::scene::limits;
use crate::text;

/// Besides these, extensions of materials, textures and lights are safe to ignore: they change no shape.
const UNDERSTOOD: [&str; 5] =
    [draco::NAME, meshopt::NAMES[0], meshopt::NAMES[1], "KHR_mesh_quantization", "EXT_mesh_gpu_instancing"];
const IGNORABLE: [&str; 6] =
    ["KHR_materials_", "KHR_texture_", "EXT_texture_", "MSFT_texture_", "KHR_lights_", "KHR_animation_"];

pub struct Document<'a> {
    pub root: json::Root,
    pub nodes: Vec<Node>,
    folder: &'a Path,
    binary_chunk: Option<std::borrow::Cow<'a, [u8]>>,
    /// Read when first needed, so that a buffer of animation data may be missing.
    buffers: Vec<OnceCell<Vec<u8>>>,
    decompressed_views: Vec<OnceCell<Vec<u8>>>,
    decompressed_bytes: Cell<u64>,
}

pub fn item<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).with_context(|| format!("{kind} {index} is out of range, as the file has {}", list.len()))
}

impl<'a> Document<'a> {
    pub fn open(bytes: &'a [u8], folder: &'a Path) -> Result<Self> {
        let (json, binary_chunk) = if bytes.starts_with(b"glTF") {
            let glb = split_glb(bytes)?;
            (glb.json, glb.bin)
        } else {
            (bytes.into(), None)
        };
        let json = text::decode(&json);
        let mut value: Value = serde_json::from_str(json.trim_end_matches('\0')).context("its JSON is not valid")?;
        check_support(&value)?;
        let nodes = take_nodes(&mut value)?;
        let root = json::Root::deserialize(&value).map_err(|error| {
            // Only a parse of the text can give the line.
            serde_json::from_str::<json::Root>(&json).err().unwrap_or(error)
        });
        let root = root.context("it is not valid glTF")?;
        Ok(Self {
            buffers: vec![OnceCell::new(); root.buffers.len()],
            decompressed_views: vec![OnceCell::new(); root.buffer_views.len()],
            decompressed_bytes: Cell::new(0),
            root,
            nodes,
            folder,
            binary_chunk,
        })
    }

    /// A buffer view's bytes, and its stride if it has one.
    pub fn view(&self, index: usize) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let bytes = match meshopt::extension(view) {
            Some(extension) => self.decompressed(index, extension),
            None => self.range(view.buffer.value(), view.byte_offset.map_or(0, |at| at.0), view.byte_length.0),
        };
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0);
        Ok((bytes.with_context(|| format!("buffer view {index}"))?, stride))
    }

    fn decompressed(&self, view: usize, extension: &Value) -> Result<&[u8]> {
        if let Some(bytes) = self.decompressed_views[view].get() {
            return Ok(bytes);
        }
        let stream = meshopt::Stream::deserialize(extension)?;
        self.decompressed_bytes.update(|bytes| bytes.saturating_add(stream.decompressed_bytes()));
        limits::DECOMPRESSED_BYTES.check(self.decompressed_bytes.get())?;
        let bytes = stream.decompress(self.range(stream.buffer, stream.byte_offset, stream.byte_length)?)?;
        Ok(self.decompressed_views[view].get_or_init(|| bytes))
    }

    fn range(&self, index: usize, start: u64, length: u64) -> Result<&[u8]> {
        let (buffer, end) = (self.buffer(index)?, start.saturating_add(length));
        let bytes = buffer.get(start as usize..end as usize);
        bytes.with_context(|| format!("it ends at byte {end}, but buffer {index} is truncated at {}", buffer.len()))
    }

    fn buffer(&self, index: usize) -> Result<&[u8]> {
        let Some(uri) = &item(&self.root.buffers, index, "buffer")?.uri else {
            let chunk = self.binary_chunk.as_deref().filter(|_| index == 0);
            return chunk.with_context(|| format!("buffer {index} has no data"));
        };
        if let Some(bytes) = self.buffers[index].get() {
            return Ok(bytes);
        }
        let bytes = self.fetch(uri).with_context(|| format!("buffer {index}"))?;
        Ok(self.buffers[index].get_or_init(|| bytes))
    }

    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        let decoded = |text| percent_encoding::percent_decode_str(text);
        if let Some(data) = uri.strip_prefix("data:") {
            return match data.split_once(',').context("its data URI has no comma")? {
                (kind, data) if kind.ends_with(";base64") => {
                    STANDARD_NO_PAD.decode(data.trim_end_matches('=')).context("its base64 data is not valid")
                }
                (_, data) => Ok(decoded(data).collect()),
            };
        }
        let uri = uri.strip_prefix("file://").unwrap_or(uri);
        ensure!(!uri.contains("://"), "vitro reads only local files, not `{}`", excerpt(uri));
        // Some exporters do not encode a `%` in a name.
        let as_written = Some(self.folder.join(uri)).filter(|path| path.is_file());
        text::read_bytes(&as_written.unwrap_or_else(|| locate(self.folder, &decoded(uri).decode_utf8_lossy())))
    }
}

fn split_glb(bytes: &[u8]) -> Result<gltf::Glb<'_>> {
    let &[.., a, b, c, d] = bytes.first_chunk::<12>().context("it is truncated within its header")?;
    let declared = u32::from_le_bytes([a, b, c, d]) as usize;
    let present = bytes.len();
    ensure!(declared <= present, "it is truncated: the header declares {declared} bytes, but there are {present}");
    ensure!(declared >= 20, "its header declares only {declared} bytes");
    gltf::Glb::from_slice(&bytes[..declared]).context("its GLB container is not valid")
}

fn check_support(value: &Value) -> Result<()> {
    let version = value["asset"]["version"].as_str().context("it is not glTF: `asset.version` is missing")?;
    ensure!(
        version.starts_with('2'),
        "it is glTF {version}; convert it to 2.0 with `gltf-pipeline -i FILE -o new.glb`"
    );
    for name in value["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        ensure!(
            UNDERSTOOD.contains(&name) || IGNORABLE.iter().any(|prefix| name.starts_with(prefix)),
            "it needs the extension {name}, which vitro does not read; export it again without that extension"
        );
    }
    Ok(())
}

/// Takes out what the gltf crate would read too coarsely (nodes, as `f32`) or too strictly.
fn take_nodes(value: &mut Value) -> Result<Vec<Node>> {
    let root = value.as_object_mut().context("it is not glTF")?;
    root.remove("animations");
    root.remove("skins");
    let scenes = root.get_mut("scenes").and_then(Value::as_array_mut);
    for scene in scenes.into_iter().flatten().filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    let nodes = Vec::<Value>::deserialize(root.remove("nodes").unwrap_or(Value::Array(Vec::new()))).context("nodes")?;
    let parse = |(number, node)| Node::deserialize(node).with_context(|| format!("node {number}"));
    nodes.into_iter().enumerate().map(parse).collect()
}
