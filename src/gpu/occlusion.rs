//! Occlusion queries.

use anyhow::{Error, Result};
use glow::HasContext;

use super::Gpu;

/// Counts the fragments that draws write.
pub struct Occlusion {
    gpu: Gpu,
    name: glow::Query,
}

impl Occlusion {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        // SAFETY: no client memory is involved.
        Ok(Self { gpu: gpu.clone(), name: unsafe { gpu.gl().create_query() }.map_err(Error::msg)? })
    }

    pub fn count(&self, draw: impl FnOnce() -> Result<()>) -> Result<()> {
        // SAFETY: the name is alive.
        unsafe { self.gpu.gl().begin_query(glow::SAMPLES_PASSED, self.name) };
        let outcome = draw();
        // SAFETY: the query was begun above.
        unsafe { self.gpu.gl().end_query(glow::SAMPLES_PASSED) };
        outcome
    }

    /// The last count. Waits for its draws.
    pub fn fragments(&self) -> Result<u64> {
        self.gpu.answer_to(self.name, "occlusion")
    }
}

impl Drop for Occlusion {
    fn drop(&mut self) {
        // SAFETY: this is the name's only owner.
        unsafe { self.gpu.gl().delete_query(self.name) }
    }
}
