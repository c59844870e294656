//! How large a scene may be. Each limit is checked before the memory that it guards is taken.

use anyhow::{Result, ensure};

pub struct Limit {
    pub most: u64,
    counts: &'static str,
}

pub const TRIANGLES: Limit = Limit { most: 50_000_000, counts: "triangles" };
pub const PARTS: Limit = Limit { most: 1_000_000, counts: "parts" };
pub const INSTANCES: Limit = Limit { most: 2_000_000, counts: "instances" };
pub const EMPTY_ELEMENTS: Limit = Limit { most: 1 << 22, counts: "elements with no data" };
pub const POLYGON_CORNERS: Limit = Limit { most: 65_536, counts: "corners in one polygon" };
pub const NODES: Limit = Limit { most: 1_000_000, counts: "nodes" };
pub const NODE_DEPTH: Limit = Limit { most: 1024, counts: "levels of nested nodes" };
pub const DECOMPRESSED_BYTES: Limit = Limit { most: 2 << 30, counts: "bytes of decompressed data" };
pub const EMBEDDED_BYTES: Limit = Limit { most: 2 << 30, counts: "bytes of embedded images" };
pub const TEXTURE_SIDE: Limit = Limit { most: 16_384, counts: "pixels along a side" };
pub const TEXTURE_PIXELS: Limit = Limit { most: 8192 * 8192, counts: "pixels" };
pub const ALL_TEXTURE_PIXELS: Limit = Limit { most: 1 << 30, counts: "pixels in all textures together" };

impl Limit {
    pub fn check(&self, count: u64) -> Result<()> {
        ensure!(count <= self.most, "{count} {} is over the limit of {}", self.counts, self.most);
        Ok(())
    }
}
