//! The second half of `tuned` and of `binned`: stamps listed by block, and the resolve that reads fragments through them.
//!
//! A *stamp* says which of a block's 32 pixels have a fragment of one source. The resolve sorts by one of three shaders
//! according to depth. None indexes a local array at run time, so neither the driver's scratch pool nor the primer matters.

use anyhow::Result;
use glam::UVec2;

use super::pool::{Array, Part, Pool, tiles_over};
use crate::gpu::{Buffer, Call, Compiler, Defines, Frame, Gpu, Pass, Program};
use crate::oit::input::Input;
use crate::oit::method::Settings;

const BLOCKS_A_TILE: u64 = 4;

#[derive(serde::Deserialize)]
struct Choices {
    memory_mib: u32,
}

pub(super) struct Stamps {
    gpu: Gpu,
    allocate: Program,
    resolve_tile: Program,
    resolve_batch: Program,
    resolve_deep: Program,
    pub pool: Pool,
    /// The most that one of the pool's entries stands for.
    fragments_an_entry: u64,
    queues: Queues,
    /// What has a word for each pixel or each block of pixels, by storage block.
    tables: Vec<(&'static str, Buffer)>,
}

impl Stamps {
    /// The pool has these arrays beside that of the stamps.
    pub fn new(
        compiler: &mut Compiler,
        settings: &Settings,
        defines: &Defines,
        arrays: &[Array],
        fragments_an_entry: u64,
    ) -> Result<Self> {
        let gpu = compiler.gpu().clone();
        let pool = Pool::new(&gpu, settings.typed::<Choices>()?.memory_mib, [arrays, &[("Stamps", 8)]].concat())?;
        Ok(Self {
            allocate: compiler.compute("oit/tuned/allocate.comp", defines)?,
            resolve_tile: compiler.compute("oit/tuned/resolve_tile.comp", defines)?,
            resolve_batch: compiler.compute("oit/tuned/resolve_batch.comp", defines)?,
            resolve_deep: compiler.compute("oit/tuned/resolve_deep.comp", defines)?,
            queues: Queues::new(&gpu, &pool, fragments_an_entry)?,
            tables: Vec::new(),
            fragments_an_entry,
            pool,
            gpu,
        })
    }

    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        self.pool.resize(size)?;
        let word_a_block = |label| Buffer::storage(&self.gpu, label, self.pool.tile_count() * BLOCKS_A_TILE * 4);
        self.tables = vec![
            ("Counts", word_a_block("the blocks' counts of stamps").inspect(|counts| counts.fill(0))?),
            ("Starts", word_a_block("the starts of the blocks' stamps")?),
            ("Ends", word_a_block("the ends of the blocks' stamps")?),
            ("Plans", self.pool.word_a_pixel("the pixels' places in batches")?),
        ];
        Ok(())
    }

    /// From the next frame on, one with more entries than this is drawn in parts.
    pub fn start_frame(&mut self, preferred_entries: u64) -> Result<()> {
        self.pool.preferred_fragments = preferred_entries;
        if self.queues.sized_for != (self.pool.capacity(), self.pool.tile_count()) {
            self.queues = Queues::new(&self.gpu, &self.pool, self.fragments_an_entry)?;
        }
        Ok(())
    }

    pub fn bind(&self, call: &mut Call, part: &Part) {
        self.pool.bind(call, part, part.area);
        call.storage("Batches", &self.queues.batches).storage("Deep", &self.queues.deep_pixels);
        for (block, buffer) in &self.tables {
            call.storage(block, buffer);
        }
    }

    /// A compute shader that waits for those before it.
    pub fn call<'p>(&self, pass: &'p mut Pass, program: &'p Program, input: &Input, part: &Part) -> Result<Call<'p>> {
        pass.barrier();
        self.call_at_once(pass, program, input, part)
    }

    fn call_at_once<'p>(
        &self,
        pass: &'p mut Pass,
        program: &'p Program,
        input: &Input,
        part: &Part,
    ) -> Result<Call<'p>> {
        let mut call = pass.program(program)?;
        self.bind(&mut call, part);
        input.bind_resolve(&mut call);
        Ok(call)
    }

    /// Between counting the blocks' stamps and writing them.
    pub fn allocate(&self, pass: &mut Pass, input: &Input, part: &Part) -> Result<()> {
        self.call(pass, &self.allocate, input, part)?.dispatch_over(tiles_over(part.area))
    }

    pub fn resolve(&self, frame: &mut Frame, input: &Input, part: &Part, bind: impl Fn(&mut Call)) -> Result<()> {
        frame.pass("resolve", |pass| {
            let mut call = self.call(pass, &self.resolve_tile, input, part)?;
            bind(&mut call);
            call.dispatch(tiles_over(part.area).extend(1))?;
            pass.barrier();
            // These two have different pixels.
            let queued = [(&self.resolve_batch, &self.queues.batches), (&self.resolve_deep, &self.queues.deep_pixels)];
            queued.into_iter().try_for_each(|(program, queue)| {
                let mut call = self.call_at_once(pass, program, input, part)?;
                bind(&mut call);
                call.dispatch_indirect(queue)
            })
        })
    }

    pub fn bytes(&self) -> u64 {
        let tables = self.tables.iter().map(|(_, buffer)| buffer);
        tables.chain([&self.queues.batches, &self.queues.deep_pixels]).map(Buffer::bytes).sum::<u64>()
            + self.pool.bytes()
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

    fn new(gpu: &Gpu, pool: &Pool, fragments_an_entry: u64) -> Result<Self> {
        let queue = |label, entries| Buffer::storage(gpu, label, 16 * (entries + Self::SPARE_ENTRIES));
        let whole_batches = (pool.capacity() * fragments_an_entry).div_ceil(Self::BATCH_FRAGMENTS);
        // Two batches in a row hold more lanes than one can. Rounding pixels up to whole lanes adds less than a batch
        // to each tile, and a tile's last batch may have no partner.
        let batches = 2 * (whole_batches + pool.tile_count()) + pool.tile_count();
        Ok(Self {
            batches: queue("the queue of batches", batches)?,
            deep_pixels: queue("the queue of deep pixels", whole_batches)?,
            sized_for: (pool.capacity(), pool.tile_count()),
        })
    }
}
