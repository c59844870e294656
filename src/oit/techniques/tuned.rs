//! The fastest exact method here: fragments streamed out, indexed in compute, and sorted by whole workgroups.
//!
//! Linked lists pay for one atomic a fragment while capturing, and for one dependent read a fragment while resolving.
//! Here the rasteriser only appends to a stream, and fragments stay where it put them. It emits them in *stamps*:
//! neighbours in the stream that lie in one block of 32 pixels, and so need only a start and a mask. The `gather` pass
//! is a counting sort of the stamps by block. The `resolve` pass reads each pixel's fragments through them, and sorts by
//! one of three shaders according to depth. None indexes a local array at run time, so neither the driver's scratch pool
//! nor the primer matters to them.

use anyhow::Result;
use glam::UVec3;

use super::pool::{Part, Pool, tiles_over};
use crate::gpu::{Buffer, Call, Compiler, Frame, Gpu, Need, Pass, PassTimes, Program};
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

#[derive(serde::Deserialize)]
struct Choices {
    memory_mib: u32,
}

/// A frame is drawn in parts, to save memory, once each part has this many fragments, and this many for every primitive
/// that has to be set up again for it.
const PART_FRAGMENTS: u64 = 24 << 20;
const PART_FRAGMENTS_A_PRIMITIVE: u64 = 200;
/// Each workgroup of the passes over the stream takes about this many fragments, or more of a very long one.
const STREAM_GROUP: u64 = 1024;
const BLOCKS_A_TILE: u64 = 4;

struct Tuned {
    gpu: Gpu,
    capture: Program,
    count: Program,
    allocate: Program,
    scatter: Program,
    resolve_tile: Program,
    resolve_batch: Program,
    resolve_deep: Program,
    pool: Pool,
    queues: Queues,
    /// What has a word for each pixel or each block of pixels, by storage block.
    tables: Vec<(&'static str, Buffer)>,
}

impl Tuned {
    fn build(compiler: &mut Compiler, settings: &Settings, layout: Layout) -> Result<Box<dyn Technique>> {
        let (gpu, plain) = (compiler.gpu().clone(), layout.defines());
        let arrays = vec![("StreamKeys", layout.bytes()), ("StreamPixels", 4), ("Stamps", 8)];
        let pool = Pool::new(&gpu, settings.typed::<Choices>()?.memory_mib, arrays)?;
        Ok(Box::new(Self {
            capture: surface_program(compiler, "oit/tuned/capture.frag", &plain)?,
            count: compiler.compute("oit/tuned/count.comp", &plain)?,
            allocate: compiler.compute("oit/tuned/allocate.comp", &plain)?,
            scatter: compiler.compute("oit/tuned/scatter.comp", &plain)?,
            resolve_tile: compiler.compute("oit/tuned/resolve_tile.comp", &plain)?,
            resolve_batch: compiler.compute("oit/tuned/resolve_batch.comp", &plain)?,
            resolve_deep: compiler.compute("oit/tuned/resolve_deep.comp", &plain)?,
            queues: Queues::new(&gpu, &pool)?,
            tables: Vec::new(),
            pool,
            gpu,
        }))
    }

    fn bind(&self, call: &mut Call, part: &Part) {
        self.pool.bind(call, part, part.area);
        call.storage("Batches", &self.queues.batches).storage("Deep", &self.queues.deep_pixels);
        for (block, buffer) in &self.tables {
            call.storage(block, buffer);
        }
    }

    fn draw_part(&self, frame: &mut Frame, input: &Input, part: &Part) -> Result<()> {
        let stream_groups = self.pool.capacity().div_ceil(STREAM_GROUP).min(u16::MAX.into()) as u32;
        let tiles = tiles_over(part.area);
        let compute = |pass: &mut Pass, program, launch: &dyn Fn(&mut Call) -> Result<()>| {
            pass.barrier();
            let mut call = pass.program(program)?;
            self.bind(&mut call, part);
            input.bind_resolve(&mut call);
            launch(&mut call)
        };
        let over_stream = |call: &mut Call| call.dispatch(UVec3::new(stream_groups, 1, 1));
        frame.pass("capture", |pass| {
            part.status.fill(0);
            input.capture(pass, part.area, &self.capture, |call| self.bind(call, part))
        })?;
        frame.pass("gather", |pass| {
            compute(pass, &self.count, &over_stream)?;
            compute(pass, &self.allocate, &|call| call.dispatch_over(tiles))?;
            compute(pass, &self.scatter, &over_stream)
        })?;
        frame.pass("resolve", |pass| {
            compute(pass, &self.resolve_tile, &|call| call.dispatch(tiles.extend(1)))?;
            compute(pass, &self.resolve_batch, &|call| call.dispatch_indirect(&self.queues.batches))?;
            compute(pass, &self.resolve_deep, &|call| call.dispatch_indirect(&self.queues.deep_pixels))
        })
    }
}

/// The buffers of `oit/tuned/queues.glsl`, each with room for the most that a full pool can queue.
struct Queues {
    batches: Buffer,
    deep_pixels: Buffer,
    /// The pool's capacity and tiles.
    sized_for: (u64, u64),
}

impl Queues {
    /// Those of a whole batch. A deep pixel has more.
    const BATCH_FRAGMENTS: u64 = 1024;
    /// The header, and the rest of the last row that is dispatched.
    const SPARE_ENTRIES: u64 = 1 + 64;

    fn new(gpu: &Gpu, pool: &Pool) -> Result<Self> {
        let queue = |label, entries| Buffer::storage(gpu, label, 16 * (entries + Self::SPARE_ENTRIES));
        let whole_batches = pool.capacity().div_ceil(Self::BATCH_FRAGMENTS);
        // Two batches in a row hold more lanes than one can. Rounding pixels up to whole lanes adds less than a batch
        // to each tile, and a tile's last batch may have no partner.
        let batches = 2 * (whole_batches + pool.tile_count()) + pool.tile_count();
        Ok(Self {
            batches: queue("the queue of batches", batches)?,
            deep_pixels: queue("the queue of deep pixels", whole_batches)?,
            sized_for: (pool.capacity(), pool.tile_count()),
        })
    }

    fn follow(&mut self, gpu: &Gpu, pool: &Pool) -> Result<()> {
        if self.sized_for != (pool.capacity(), pool.tile_count()) {
            *self = Self::new(gpu, pool)?;
        }
        Ok(())
    }
}

impl Technique for Tuned {
    fn resize(&mut self, _gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.pool.resize(targets.size())?;
        let word_a_block = |label| Buffer::storage(&self.gpu, label, self.pool.tile_count() * BLOCKS_A_TILE * 4);
        self.tables = vec![
            ("Counts", word_a_block("the blocks' counts of stamps").inspect(|counts| counts.fill(0))?),
            ("Starts", word_a_block("the starts of the blocks' stamps")?),
            ("Ends", word_a_block("the ends of the blocks' stamps")?),
            ("Plans", self.pool.word_a_pixel("the pixels' places in batches")?),
        ];
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        self.queues.follow(&self.gpu, &self.pool)?;
        self.pool.preferred_fragments =
            PART_FRAGMENTS.max(input.surfaces.primitive_count() * PART_FRAGMENTS_A_PRIMITIVE);
        self.pool.parts.iter().try_for_each(|part| self.draw_part(frame, input, part))
    }

    fn collect(&mut self, _times: &PassTimes) -> Result<Option<FrameReport>> {
        self.pool.collect()
    }

    fn bytes(&self) -> u64 {
        let tables = self.tables.iter().map(|(_, buffer)| buffer);
        tables.chain([&self.queues.batches, &self.queues.deep_pixels]).map(Buffer::bytes).sum::<u64>()
            + self.pool.bytes()
    }

    fn twin(&self) -> Result<Option<Twin>> {
        Ok(Some(Twin::exact(None)))
    }

    fn paints_background(&self) -> bool {
        true
    }
}
