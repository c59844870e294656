//! Transform feedback: a buffer that the vertex stages write, and the counts of what went into it.

use anyhow::{Error, Result};
use glow::HasContext;

use super::{Buffer, Gpu, Need, Primitive};

pub struct Feedback {
    gpu: Gpu,
    /// Remembers how much was written. `None` without [`Need::FeedbackDraws`].
    pub(super) name: Option<glow::TransformFeedback>,
    queries: [glow::Query; 2],
    buffer: Buffer,
}

/// Primitives of the last capture. Fewer written than generated means that the buffer was full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Captured {
    pub generated: u32,
    pub written: u32,
}

const QUERY_TARGETS: [u32; 2] = [glow::PRIMITIVES_GENERATED, glow::TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN];

impl Feedback {
    pub fn new(gpu: &Gpu, buffer: Buffer) -> Result<Self> {
        gpu.capabilities().require(Need::Gl33)?;
        let gl = gpu.gl();
        // SAFETY: feedback objects are made only where they exist.
        unsafe {
            let name = gpu.capabilities().has(Need::FeedbackDraws).then(|| gl.create_transform_feedback());
            let queries = [gl.create_query().map_err(Error::msg)?, gl.create_query().map_err(Error::msg)?];
            Ok(Self { gpu: gpu.clone(), name: name.transpose().map_err(Error::msg)?, queries, buffer })
        }
    }

    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Captures what `draw` emits, from the buffer's start.
    pub(super) fn around(&self, emitted: Primitive, draw: impl FnOnce() -> Result<()>) -> Result<()> {
        let gl = self.gpu.gl();
        // SAFETY: the names are alive, and OpenGL stops writing at the buffer's end.
        unsafe {
            if self.name.is_some() {
                gl.bind_transform_feedback(glow::TRANSFORM_FEEDBACK, self.name);
            }
            gl.bind_buffer_base(glow::TRANSFORM_FEEDBACK_BUFFER, 0, Some(self.buffer.name));
            QUERY_TARGETS.into_iter().zip(self.queries).for_each(|(target, query)| gl.begin_query(target, query));
            gl.begin_transform_feedback(emitted as u32);
            let outcome = draw();
            gl.end_transform_feedback();
            QUERY_TARGETS.into_iter().for_each(|target| gl.end_query(target));
            if self.name.is_some() {
                gl.bind_transform_feedback(glow::TRANSFORM_FEEDBACK, None);
            }
            outcome
        }
    }

    /// Waits for the last capture.
    pub fn captured(&self) -> Result<Captured> {
        let [generated, written] = self.queries.map(|query| self.gpu.answer_to(query, "primitive"));
        Ok(Captured { generated: generated? as u32, written: written? as u32 })
    }
}

impl Drop for Feedback {
    fn drop(&mut self) {
        let gl = self.gpu.gl();
        // SAFETY: this is the names' only owner.
        unsafe {
            self.queries.into_iter().for_each(|query| gl.delete_query(query));
            self.name.into_iter().for_each(|name| gl.delete_transform_feedback(name));
        }
    }
}
