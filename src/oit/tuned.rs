//! The fastest exact method here: fragments streamed out, gathered by pixel in compute, and sorted by whole workgroups.
//!
//! Linked lists pay for one atomic a fragment while capturing, and for one scattered read a fragment while resolving.
//! Here the rasteriser only appends to a stream, which writes neighbouring memory. A counting sort then puts each
//! pixel's fragments side by side, like the linearised layers of Knowles, Leach and Zambetta (2012) but without drawing
//! the scene twice. `glsl/oit/tuned/resolve.comp` describes the sort by depth. It has no local array, so neither the
//! driver's scratch pool nor the primer matters to it.

use anyhow::Result;
use glam::{UVec2, UVec3};

use super::pool::{Array, Part, Pool};
use super::reference::Compositing;
use super::renderer::{Input, Technique};
use super::surfaces::surface_program;
use super::targets::Targets;
use super::{FrameReport, Method, ResolveStage, Setting, Settings};
use crate::gpu::{Buffer, Call, Compiler, Defines, Frame, Gpu, Need, Pass, PassTimes, Program};

pub const TUNED: Method = Method {
    name: "tuned",
    about: "Exact at any depth: fragments gathered by pixel, and sorted in registers and shared memory",
    colour: [0x3c, 0xc4, 0x8c],
    needs: Need::Compute,
    stages: &[ResolveStage::Compute],
    settings: &[Setting::MemoryMib],
    build: Tuned::build,
};

const ARRAYS: &[Array] = &[("StreamKeys", 8), ("StreamPixels", 4), ("Keys", 8)];
/// A frame is drawn in parts, to save memory, once each part has this many fragments, and this many for every triangle
/// that has to be set up again for it.
const PART_FRAGMENTS: u64 = 24 << 20;
const PART_FRAGMENTS_A_TRIANGLE: u64 = 200;
/// Each workgroup of the passes over the stream takes at least this many fragments.
const STREAM_GROUP: u64 = 1024;
/// No pixel with fewer fragments goes to the second resolve, even with a smaller tile or run in an edited shader.
const FEWEST_IN_DEEP_PIXEL: u64 = 256;

struct Tuned {
    gpu: Gpu,
    capture: Program,
    count: Program,
    allocate: Program,
    scatter: Program,
    resolve: Program,
    resolve_deep: Program,
    pool: Pool,
    deep_pixels: Buffer,
    /// By storage block.
    per_pixel: Vec<(&'static str, Buffer)>,
}

impl Tuned {
    fn build(compiler: &mut Compiler, settings: &Settings) -> Result<Box<dyn Technique>> {
        let (gpu, plain) = (compiler.gpu().clone(), Defines::default());
        let pool = Pool::new(&gpu, settings, ARRAYS)?;
        Ok(Box::new(Self {
            capture: surface_program(compiler, "oit/tuned/capture.frag", &plain)?,
            count: compiler.compute("oit/tuned/count.comp", &plain)?,
            allocate: compiler.compute("oit/tuned/allocate.comp", &plain)?,
            scatter: compiler.compute("oit/tuned/scatter.comp", &plain)?,
            resolve: compiler.compute("oit/tuned/resolve.comp", &plain)?,
            resolve_deep: compiler.compute("oit/tuned/resolve_deep.comp", &plain)?,
            deep_pixels: deep_pixels_for(&gpu, &pool)?,
            per_pixel: Vec::new(),
            pool,
            gpu,
        }))
    }

    fn bind(&self, call: &mut Call, part: &Part) {
        self.pool.bind(call, part, part.area);
        call.storage("Deep", &self.deep_pixels);
        for (block, buffer) in &self.per_pixel {
            call.storage(block, buffer);
        }
    }

    fn draw_part(&self, frame: &mut Frame, input: &Input, part: &Part) -> Result<()> {
        let stream = UVec2::new(self.pool.capacity().div_ceil(STREAM_GROUP).clamp(1, u16::MAX.into()) as u32, 1);
        let compute = |pass: &mut Pass, program, launch: &dyn Fn(&mut Call) -> Result<()>| {
            pass.barrier();
            let mut call = pass.program(program)?;
            self.bind(&mut call, part);
            input.bind_resolve(&mut call);
            launch(&mut call)
        };
        let over_stream = |call: &mut Call| call.dispatch(UVec3::from((stream, 1)));
        let over_pixels = |call: &mut Call| call.dispatch_over(part.area.size);
        frame.pass("capture", |pass| {
            part.status.fill(0);
            input.capture(pass, part.area, &self.capture, |call| self.bind(call, part))
        })?;
        frame.pass("gather", |pass| {
            compute(pass, &self.count, &over_stream)?;
            compute(pass, &self.allocate, &over_pixels)?;
            compute(pass, &self.scatter, &over_stream)
        })?;
        frame.pass("resolve", |pass| {
            compute(pass, &self.resolve, &over_pixels)?;
            compute(pass, &self.resolve_deep, &|call| call.dispatch_indirect(&self.deep_pixels))
        })
    }
}

/// Room for as many very deep pixels as the pool could hold, after a header of four words.
fn deep_pixels_for(gpu: &Gpu, pool: &Pool) -> Result<Buffer> {
    Buffer::storage(gpu, "the list of very deep pixels", 16 + 8 * pool.capacity().div_ceil(FEWEST_IN_DEEP_PIXEL))
}

impl Technique for Tuned {
    fn resize(&mut self, _gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.pool.resize(targets.depth.size())?;
        let zeroed = |block| Ok((block, self.pool.word_a_pixel(block).inspect(|buffer| buffer.fill(0))?));
        self.per_pixel = ["Counts", "Starts", "Ends"].into_iter().map(zeroed).collect::<Result<_>>()?;
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        self.pool.preferred_fragments = PART_FRAGMENTS.max(input.surfaces.triangle_count() * PART_FRAGMENTS_A_TRIANGLE);
        self.pool.parts.iter().try_for_each(|part| self.draw_part(frame, input, part))
    }

    fn collect(&mut self, _times: &PassTimes) -> Result<Option<FrameReport>> {
        let capacity = self.pool.capacity();
        let report = self.pool.collect()?;
        if self.pool.capacity() != capacity {
            self.deep_pixels = deep_pixels_for(&self.gpu, &self.pool)?;
        }
        Ok(report)
    }

    fn bytes(&self) -> u64 {
        let per_pixel: u64 = self.per_pixel.iter().map(|(_, buffer)| buffer.bytes()).sum();
        per_pixel + self.pool.bytes() + self.deep_pixels.bytes()
    }

    fn compositing(&self) -> Compositing {
        Compositing::Sorted { nearest: None }
    }

    fn paints_background(&self) -> bool {
        true
    }
}
