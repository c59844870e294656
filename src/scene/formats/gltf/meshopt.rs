//! `EXT_meshopt_compression`, and its successor from Khronos.

use anyhow::{Context, Result, bail, ensure};
use meshoptimizer_rs::{Workspace, codec};
use serde::Deserialize;
use serde_json::Value;

pub const NAMES: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// The codecs spend at least a bit on every 128 bytes or so.
const BEST_RATIO: u64 = 2048;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stream {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: u64,
    pub byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

pub fn extension(view: &gltf::json::buffer::View) -> Option<&Value> {
    NAMES.iter().find_map(|&name| view.extensions.as_ref()?.others.get(name))
}

impl Stream {
    pub fn decompressed_bytes(&self) -> u64 {
        self.count.saturating_mul(self.byte_stride) as u64
    }

    pub fn decompress(&self, source: &[u8]) -> Result<Vec<u8>> {
        const INVALID: &str = "its meshopt data is not valid";
        let Self { count, byte_stride: stride, .. } = *self;
        let is_possible = self.decompressed_bytes() <= source.len() as u64 * BEST_RATIO;
        ensure!(is_possible, "it declares {count} elements, more than {} compressed bytes can hold", source.len());
        let workspace = &mut Workspace::default();
        let decoded = match self.mode.as_str() {
            "ATTRIBUTES" => codec::decode_vertex_buffer(count, stride, source, workspace),
            "TRIANGLES" => codec::decode_index_buffer(count, stride, source, workspace),
            "INDICES" => codec::decode_index_sequence(count, stride, source, workspace),
            other => bail!("its meshopt mode `{other}` is not valid"),
        };
        let mut bytes = decoded.context(INVALID)?;
        let filtered = match self.filter.as_deref().unwrap_or("NONE") {
            "NONE" => Ok(()),
            "OCTAHEDRAL" => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
            "QUATERNION" => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
            "EXPONENTIAL" => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
            "COLOR" => codec::decode_filter_color(&mut bytes, count, stride, workspace),
            other => bail!("its meshopt filter `{other}` is not valid"),
        };
        filtered.context(INVALID).map(|()| bytes)
    }
}
