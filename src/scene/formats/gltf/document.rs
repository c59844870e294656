//! A glTF file's JSON and the bytes that it refers to.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf::json;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::nodes::Node;
use super::skin::Skin;
use super::{draco, meshopt};
use crate::files::{self, Reach, folder_of};
use crate::scene::assembly::Assembly;
use crate::scene::formats::{Origin, excerpt, short_name};
use crate::scene::limits;
use crate::scene::picture::Encoded;
use crate::text;

/// Besides these, extensions of materials, textures and lights can be left out: they change no shape.
const UNDERSTOOD: [&str; 12] = [
    draco::NAME,
    meshopt::NAMES[0],
    meshopt::NAMES[1],
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_node_visibility",
    "KHR_materials_unlit",
    "KHR_materials_emissive_strength",
    "KHR_materials_transmission",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_texture_transform",
    "EXT_texture_webp",
];
const IGNORABLE: [&str; 6] =
    ["KHR_materials_", "KHR_texture_", "EXT_texture_", "MSFT_texture_", "KHR_lights_", "KHR_animation_"];

pub struct Document<'a> {
    pub root: json::Root,
    pub nodes: Vec<Node>,
    pub skins: Vec<Skin>,
    origin: &'a Origin<'a>,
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
    pub fn open(bytes: &'a [u8], origin: &'a Origin, model: &mut Assembly) -> Result<Self> {
        let (json, binary_chunk) = if bytes.starts_with(b"glTF") {
            let glb = split_glb(bytes)?;
            (glb.json, glb.bin)
        } else {
            (bytes.into(), None)
        };
        let json = text::of(&json);
        let mut value: Value = serde_json::from_str(json.trim_end_matches('\0')).context("its JSON is not valid")?;
        check_support(&value)?;
        model.ignored.extend(ignored(&value));
        let (nodes, skins) = (take(&mut value, "node")?, take(&mut value, "skin")?);
        relax(&mut value);
        let root = json::Root::deserialize(&value).map_err(|error| {
            // Only a parse of the text can give the line.
            serde_json::from_str::<json::Root>(&json).err().unwrap_or(error)
        });
        let root = root.context("it is not valid glTF")?;
        let uris = root.images.iter().map(|image| &image.uri).chain(root.buffers.iter().map(|buffer| &buffer.uri));
        let named = uris.flatten().filter(|uri| !uri.starts_with("data:"));
        for name in named.flat_map(|uri| [uri.clone(), unescaped(uri)]) {
            origin.wider.note_named(folder_of(origin.path), name.trim_start_matches("file://"));
        }
        Ok(Self {
            buffers: vec![OnceCell::new(); root.buffers.len()],
            decompressed_views: vec![OnceCell::new(); root.buffer_views.len()],
            decompressed_bytes: Cell::new(0),
            root,
            nodes,
            skins,
            origin,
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
        let bytes = self.fetch(uri, &self.origin.own).and_then(|encoded| match encoded {
            Encoded::File(path) => files::read_bytes(&path),
            Encoded::Bytes(bytes) => Ok(bytes),
        });
        let bytes = bytes.with_context(|| format!("buffer {index}"))?;
        Ok(self.buffers[index].get_or_init(|| bytes))
    }

    pub fn image(&self, uri: &str) -> Result<Encoded> {
        self.fetch(uri, &self.origin.wider)
    }

    fn fetch(&self, uri: &str, reach: &Reach) -> Result<Encoded> {
        let Some(data) = uri.strip_prefix("data:") else {
            let path = locate(self.origin, reach, uri).with_context(|| format!("`{}`", excerpt(short_name(uri))));
            return path.map(Encoded::File);
        };
        Ok(Encoded::Bytes(match data.split_once(',').context("its data URI has no comma")? {
            (kind, data) if kind.ends_with(";base64") => {
                STANDARD_NO_PAD.decode(data.trim_end_matches('=')).context("its base64 data is not valid")?
            }
            (_, data) => percent_encoding::percent_decode_str(data).collect(),
        }))
    }
}

fn locate(origin: &Origin, reach: &Reach, uri: &str) -> Result<PathBuf> {
    let (uri, folder) = (uri.strip_prefix("file://").unwrap_or(uri), folder_of(origin.path));
    ensure!(!uri.contains("://"), "vitro reads only local files");
    // Some exporters do not encode a `%` in a name.
    let as_written = reach.locate(folder, uri).ok().filter(|path| path.is_file());
    as_written.map_or_else(|| reach.locate(folder, &unescaped(uri)), Ok)
}

fn unescaped(uri: &str) -> String {
    text::of(&Vec::from_iter(percent_encoding::percent_decode_str(uri))).into()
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

/// What the file as a whole has that would change its picture.
fn ignored(value: &Value) -> impl Iterator<Item = String> {
    let has_animations = value["animations"].as_array().is_some_and(|all| !all.is_empty());
    let used = value["extensionsUsed"].as_array().into_iter().flatten().filter_map(Value::as_str);
    // A texture that has only such a source gets a warning of its own, and metadata changes nothing.
    let is_lost = |name: &&str| !UNDERSTOOD.contains(name) && !name.contains("_texture_") && !name.contains("xmp");
    has_animations.then_some("animations").into_iter().chain(used.filter(is_lost)).map(excerpt)
}

/// Takes out a list that the gltf crate would read too coarsely (nodes, as `f32`) or too strictly.
fn take<T: DeserializeOwned>(value: &mut Value, kind: &str) -> Result<Vec<T>> {
    let list = value.as_object_mut().context("it is not glTF")?.remove(&format!("{kind}s"));
    let items = Option::<Vec<Value>>::deserialize(list.unwrap_or_default()).with_context(|| format!("{kind}s"))?;
    let parse = |(number, item)| T::deserialize(item).with_context(|| format!("{kind} {number}"));
    items.into_iter().flatten().enumerate().map(parse).collect()
}

/// Mends what the gltf crate would refuse or pass over.
fn relax(value: &mut Value) {
    value["animations"] = Value::Array(Vec::new());
    for (list, key) in [("scenes", "nodes"), ("materials", "alphaMode"), ("textures", "source")] {
        for item in value.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let mended = match (list, &item[key]) {
                ("scenes", Value::Null) => Value::Array(Vec::new()),
                ("materials", Value::String(mode)) => mode.trim().to_uppercase().into(),
                ("textures", Value::Null) => item["extensions"]["EXT_texture_webp"]["source"].clone(),
                _ => continue,
            };
            item.as_object_mut().filter(|_| !mended.is_null()).map(|keys| keys.insert(key.into(), mended));
        }
    }
}
