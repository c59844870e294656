//! `scan` in CUDA: the three passes of `compute`, with nothing read back between generations.

use anyhow::{Context, Result};
use glam::UVec2;

use super::compute::{SCAN_THREADS, THREADS, TILE_WORDS};
use super::expander::Lists;
use super::rule::Rule;
use crate::gpu::{Captured, Compiler, Frame};
use crate::kernel::{Argument, Kernel, Memory, Queue, Shape};

const PASSES: [&str; 3] = ["count", "scan", "scatter"];

struct List {
    /// Its written and generated lengths.
    header: Memory,
    items: Memory,
    capacity: u32,
    /// A word for each tile.
    tiles: Memory,
}

pub struct CudaScan {
    queue: Queue,
    /// One for each of [`PASSES`].
    kernels: Vec<Kernel>,
    tile_items: u32,
    seed: Option<List>,
    lists: Vec<List>,
}

impl CudaScan {
    pub fn new(compiler: &mut Compiler, queue: Queue, rule: Rule) -> Result<Self> {
        let tile_items = TILE_WORDS / rule.words() as u32;
        let build = |pass: &&str| {
            let defines = rule.defines().with("TILE_ITEMS", tile_items).one_of(&PASSES, pass);
            let shape = Shape::row(if *pass == "scan" { SCAN_THREADS } else { THREADS }, 0);
            queue.kernel(compiler, "experiments/expansion/scan.cu", &defines, shape)
        };
        let kernels = PASSES.iter().map(build).collect::<Result<_>>()?;
        Ok(Self { queue, kernels, tile_items, seed: None, lists: Vec::new() })
    }

    fn tiles(&self, capacity: u32) -> u32 {
        capacity.div_ceil(self.tile_items).max(1)
    }

    fn list(&self, label: &str, content: &[u32], capacity: u32) -> Result<List> {
        let (tiles, length) = (self.tiles(capacity), content.len() as u32 / (TILE_WORDS / self.tile_items));
        let words = u64::from(tiles) * u64::from(TILE_WORDS);
        Ok(List {
            header: self.queue.upload(label, &[length, length])?,
            items: self.queue.padded(label, content, words, 0)?,
            capacity,
            tiles: self.queue.filled(label, tiles.into(), 0)?,
        })
    }
}

impl Lists for CudaScan {
    fn load(&mut self, seed: &[u32]) -> Result<()> {
        self.seed = Some(self.list("the inputs", seed, seed.len() as u32 / (TILE_WORDS / self.tile_items))?);
        Ok(())
    }

    fn allocate(&mut self, lists: usize, capacity: u32) -> Result<()> {
        self.lists.clear();
        self.lists = (0..lists).map(|_| self.list("the outputs", &[], capacity)).collect::<Result<_>>()?;
        Ok(())
    }

    fn expand(&self, _frame: &mut Frame, from: Option<usize>, to: usize, spacing: u32) -> Result<()> {
        let source = from.map(|from| &self.lists[from]).or(self.seed.as_ref()).context("there is no seed")?;
        let result = &self.lists[to];
        let buffers = [&source.header, &source.items, &source.tiles, &result.header, &result.items];
        let (arguments, tiles) = (Argument::list(&buffers, &[result.capacity, spacing]), self.tiles(source.capacity));
        for ((pass, kernel), workgroups) in PASSES.into_iter().zip(&self.kernels).zip([tiles, 1, tiles]) {
            self.queue.launch(pass, kernel, UVec2::new(workgroups, 1), &arguments);
        }
        Ok(())
    }

    fn captured(&self, list: usize) -> Result<Captured> {
        let [written, generated] = self.queue.read::<[u32; 2]>(&self.lists[list].header, 1)?[0];
        Ok(Captured { generated, written })
    }

    fn read(&self, list: usize, words: usize) -> Result<Vec<u32>> {
        self.queue.read(&self.lists[list].items, words)
    }
}
