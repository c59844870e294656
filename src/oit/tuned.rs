//! The fastest exact method here: fragments stored side by side for each pixel, and sorted by whole workgroups.
//!
//! Walking a linked list costs one scattered read a fragment, which is most of a good resolve. So the scene is drawn
//! twice, as in the linearised layers of Knowles, Leach and Zambetta (2012): once to count, and once to store 8 bytes a
//! fragment in spans of exactly that length. `glsl/oit/tuned/resolve.comp` describes the sort. It has no local array,
//! so neither the driver's scratch pool nor the primer matters to it.

use anyhow::{Context, Result};
use glam::UVec2;

use super::census::count_program;
use super::pool::{Part, Pool};
use super::reference::Compositing;
use super::renderer::{Input, Technique};
use super::surfaces::surface_program;
use super::targets::{Target, Targets};
use super::{FrameReport, Method, ResolveStage, Setting, Settings};
use crate::gpu::{Blend, Buffer, Call, Compiler, Defines, Format, Frame, Gpu, Need, Pass, PassTimes, Program, State};

pub const TUNED: Method = Method {
    name: "tuned",
    about: "Exact at any depth: fragments stored side by side, and sorted in registers and shared memory",
    colour: [0x3c, 0xc4, 0x8c],
    needs: Need::Compute,
    stages: &[ResolveStage::Compute],
    settings: &[Setting::MemoryMib],
    build: Tuned::build,
};

const KEY_BYTES: u64 = 8;
const TILE: UVec2 = UVec2::new(16, 8);
/// How many keys a lane sorts in registers.
const RUN: u32 = 16;
/// No pixel with fewer fragments goes to the second resolve, even with a smaller tile or run in an edited shader.
const FEWEST_IN_DEEP_PIXEL: u64 = 256;

struct Tuned {
    gpu: Gpu,
    count: Program,
    allocate: Program,
    capture: Program,
    resolve: Program,
    resolve_deep: Program,
    pool: Pool,
    deep_pixels: Buffer,
    spans: Option<Spans>,
}

struct Spans {
    counts: Target,
    starts: Buffer,
    ends: Buffer,
}

impl Tuned {
    fn build(compiler: &mut Compiler, settings: &Settings) -> Result<Box<dyn Technique>> {
        let (gpu, plain) = (compiler.gpu().clone(), Defines::default());
        let tiled = plain.clone().with("TILE_WIDTH", TILE.x).with("TILE_HEIGHT", TILE.y);
        let pool = Pool::new(&gpu, settings, KEY_BYTES)?;
        Ok(Box::new(Self {
            count: count_program(compiler)?,
            allocate: compiler.compute("oit/tuned/allocate.comp", &tiled)?,
            capture: surface_program(compiler, "oit/tuned/capture.frag", &plain)?,
            resolve: compiler.compute("oit/tuned/resolve.comp", &tiled.with("RUN", RUN))?,
            resolve_deep: compiler.compute("oit/tuned/resolve_deep.comp", &plain)?,
            deep_pixels: deep_pixels_for(&gpu, &pool)?,
            spans: None,
            pool,
            gpu,
        }))
    }

    fn bind(&self, call: &mut Call, spans: &Spans, part: &Part) {
        self.pool.bind(call, part, part.area);
        call.storage("Keys", &self.pool.fragments)
            .storage("Starts", &spans.starts)
            .storage("Ends", &spans.ends)
            .storage("Deep", &self.deep_pixels)
            .texture("u_counts", &spans.counts.texture);
    }
}

/// Room for as many very deep pixels as the pool could hold, after a header of four words.
fn deep_pixels_for(gpu: &Gpu, pool: &Pool) -> Result<Buffer> {
    Buffer::storage(gpu, "the list of very deep pixels", 16 + 8 * pool.capacity().div_ceil(FEWEST_IN_DEEP_PIXEL))
}

impl Technique for Tuned {
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        let size = targets.depth.size();
        let word_a_pixel = |label| Buffer::storage(gpu, label, size.as_u64vec2().element_product() * 4);
        self.spans = Some(Spans {
            counts: Target::over(gpu, "the fragment counts", Format::R32f, &targets.depth)?,
            starts: word_a_pixel("the spans' starts")?,
            ends: word_a_pixel("the spans' ends")?,
        });
        self.pool.resize(size)
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let spans = self.spans.as_ref().context("the spans have no size yet")?;
        frame.pass("count", |pass| {
            pass.target(&spans.counts.framebuffer, State::default()).clear_colour([0.0; 4]);
            input.draw_transparent(pass, (&spans.counts.framebuffer, Blend::Add, None), &self.count, |_| {})
        })?;
        for part in &self.pool.parts {
            let compute = |pass: &mut Pass, program, launch: &dyn Fn(&mut Call) -> Result<()>| {
                let mut call = pass.program(program)?;
                self.bind(&mut call, spans, part);
                input.bind_resolve(&mut call);
                launch(&mut call)
            };
            frame.pass("allocate", |pass| {
                part.status.fill(0);
                compute(pass, &self.allocate, &|call| call.dispatch_over(part.area.size))
            })?;
            frame.pass("capture", |pass| {
                input.capture(pass, part.area, &self.capture, |call| self.bind(call, spans, part))
            })?;
            frame.pass("resolve", |pass| {
                compute(pass, &self.resolve, &|call| call.dispatch_over(part.area.size))?;
                pass.barrier();
                compute(pass, &self.resolve_deep, &|call| call.dispatch_indirect(&self.deep_pixels))
            })?;
        }
        Ok(())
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
        let spans = |spans: &Spans| spans.counts.texture.bytes() + spans.starts.bytes() + spans.ends.bytes();
        self.spans.as_ref().map_or(0, spans) + self.pool.fragments.bytes() + self.deep_pixels.bytes()
    }

    fn compositing(&self) -> Compositing {
        Compositing::Sorted { nearest: None }
    }
}
