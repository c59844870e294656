//! What a technique does. It composites whatever [`Input`] draws for it, and knows nothing of the geometry.

use std::any::Any;

use anyhow::Result;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::input::Input;
use super::reference::Twin;
use super::targets::Targets;
use crate::gpu::{Frame, Gpu, Need, PassTimes};
use crate::runtime::Exported;

pub(super) trait Technique: Any {
    /// Fewer than all means that it draws each of [`Input::bands`] as a picture of its own.
    fn rows_at_once(&self, _gpu: &Gpu, size: UVec2) -> Result<u32> {
        Ok(size.y)
    }

    /// Allocates for new targets. Called before the first draw.
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()>;

    /// Fills the picture. The opaque colour and depth are ready.
    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()>;

    /// Called once the frame is done. `None` means that it ran out of room and has to be drawn again.
    fn collect(&mut self, _times: &PassTimes) -> Result<Option<FrameReport>> {
        Ok(Some(FrameReport::default()))
    }

    /// Makes the next draw add to the last picture, if the technique gains by that.
    fn accumulate(&mut self) {}

    fn accumulated_frames(&self) -> Option<u32> {
        None
    }

    /// The memory that it holds, beyond the targets.
    fn bytes(&self) -> u64;

    /// What the CPU has to do to get the last frame's picture. A user's technique has none.
    fn twin(&self) -> Result<Option<Twin>>;

    /// Its passes as a C program. The last frame was of this input.
    fn export(&self, _gpu: &Gpu, _input: &Input) -> Result<Exported> {
        anyhow::bail!("this technique is written in Rust; only one that is a file can be exported")
    }

    /// Where its settings may ask more of the API than its method does.
    fn needs(&self) -> Option<Need> {
        None
    }

    /// Whether it finishes through `oit/layers.glsl`, which needs no opaque picture or depth where nothing is opaque.
    fn paints_background(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FrameReport {
    /// How many fragments the technique stored, if it stores any.
    pub stored_fragments: Option<u64>,
    /// How many it blended, if it can tell and may lose some.
    pub blended_fragments: Option<u64>,
    pub truncated_pixels: u64,
    /// Into how many parts the frame was split to fit in memory. Zero for a technique that never splits.
    pub parts: usize,
    /// Why the picture is wrong, if the GPU found that it is.
    pub fault: Option<String>,
}
