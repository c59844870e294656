//! A buffer with a fixed number of slots for each pixel. Mirrors `oit/slots.glsl`.

use anyhow::Result;
use glam::UVec2;

use crate::gpu::{Buffer, Call, Gpu};

pub(super) struct Slots {
    /// The name of its storage block.
    block: &'static str,
    bytes_a_pixel: u32,
    allocated: Option<(Buffer, UVec2)>,
}

impl Slots {
    pub fn new(block: &'static str, bytes_a_pixel: u32) -> Self {
        Self { block, bytes_a_pixel, allocated: None }
    }

    pub fn resize(&mut self, gpu: &Gpu, size: UVec2) -> Result<()> {
        self.allocated = None;
        let bytes = size.as_u64vec2().element_product() * u64::from(self.bytes_a_pixel);
        self.allocated = Some((Buffer::storage(gpu, "the pixels' layers", bytes)?, size));
        Ok(())
    }

    pub fn clear(&self) {
        self.allocated.iter().for_each(|(buffer, _)| buffer.fill(0));
    }

    pub fn bind(&self, call: &mut Call) {
        if let Some((buffer, size)) = &self.allocated {
            call.storage(self.block, buffer).uniform("u_size", size.as_ivec2());
        }
    }

    pub fn bytes(&self) -> u64 {
        self.allocated.as_ref().map_or(0, |(buffer, _)| buffer.bytes())
    }
}
