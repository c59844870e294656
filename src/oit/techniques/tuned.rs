//! The default exact method: fragments streamed out, indexed in compute, and sorted by whole workgroups.
//!
//! Linked lists pay for one atomic a fragment while capturing, and for one dependent read a fragment while resolving.
//! Here the rasteriser only appends to a stream, and fragments stay where it put them. It emits them in [`Stamps`]:
//! neighbours in the stream that lie in one block of 32 pixels, and so need only a start and a mask. The `gather` pass
//! is a counting sort of the stamps by block.

use anyhow::Result;
use glam::UVec3;

use super::pool::{Part, Pool};
use super::stamps::Stamps;
use crate::gpu::{Compiler, Frame, Gpu, Need, PassTimes, Program};
use crate::oit::input::Input;
use crate::oit::layout::Layout;
use crate::oit::method::{Method, Settings};
use crate::oit::reference::Twin;
use crate::oit::surfaces::surface_program;
use crate::oit::targets::Targets;
use crate::oit::technique::{FrameReport, Technique};

pub fn method() -> Method {
    let about =
        "Exact at any depth: one stream of fragments, indexed in compute and sorted in registers and shared memory";
    Method {
        axes: vec![Pool::axis()],
        stage: "compute",
        ..Method::new("tuned", about, [0x3c, 0xc4, 0x8c], Need::Compute, Tuned::build)
    }
}

/// A frame is drawn in parts, to save memory, once each part has this many fragments, and this many for every primitive
/// that has to be set up again for it.
const PART_FRAGMENTS: u64 = 24 << 20;
const PART_FRAGMENTS_A_PRIMITIVE: u64 = 200;
/// Each workgroup of the passes over the stream takes about this many fragments, or more of a very long one.
const STREAM_GROUP: u64 = 1024;

struct Tuned {
    capture: Program,
    count: Program,
    scatter: Program,
    stamps: Stamps,
}

impl Tuned {
    fn build(compiler: &mut Compiler, settings: &Settings, layout: Layout) -> Result<Box<dyn Technique>> {
        let (plain, stream) = (layout.defines(), [("StreamKeys", layout.bytes()), ("StreamPixels", 4)]);
        Ok(Box::new(Self {
            capture: surface_program(compiler, "oit/tuned/capture.frag", &plain)?,
            count: compiler.compute("oit/tuned/count.comp", &plain)?,
            scatter: compiler.compute("oit/tuned/scatter.comp", &plain)?,
            stamps: Stamps::new(compiler, settings, &plain, &stream, 1)?,
        }))
    }

    fn draw_part(&self, frame: &mut Frame, input: &Input, part: &Part) -> Result<()> {
        let stamps = &self.stamps;
        let over_stream = UVec3::new(stamps.pool.capacity().div_ceil(STREAM_GROUP).min(u16::MAX.into()) as u32, 1, 1);
        frame.pass("capture", |pass| {
            part.status.fill(0);
            input.capture(pass, part.area, &self.capture, |call| stamps.bind(call, part))
        })?;
        frame.pass("gather", |pass| {
            stamps.call(pass, &self.count, input, part)?.dispatch(over_stream)?;
            stamps.allocate(pass, input, part)?;
            stamps.call(pass, &self.scatter, input, part)?.dispatch(over_stream)
        })?;
        stamps.resolve(frame, input, part, |_| {})
    }
}

impl Technique for Tuned {
    fn resize(&mut self, _gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.stamps.resize(targets.size())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        self.stamps.start_frame(PART_FRAGMENTS.max(input.surfaces.primitive_count() * PART_FRAGMENTS_A_PRIMITIVE))?;
        self.stamps.pool.parts.iter().try_for_each(|part| self.draw_part(frame, input, part))
    }

    fn collect(&mut self, _times: &PassTimes) -> Result<Option<FrameReport>> {
        self.stamps.pool.collect()
    }

    fn bytes(&self) -> u64 {
        self.stamps.bytes()
    }

    fn twin(&self) -> Result<Option<Twin>> {
        Ok(Some(Twin::exact(None)))
    }

    fn paints_background(&self) -> bool {
        true
    }
}
