//! Expansion in compute shaders. Each list carries the indirect dispatch that covers it, so nothing is read back.
//!
//! `scan` is reduce-then-scan: count each workgroup's outputs, scan those counts, then scan within each tile and scatter.
//! It reads the inputs twice, where a single-pass scan with look-back (Merrill and Garland, 2016) reads them once, but
//! no workgroup waits for another, which OpenGL does not promise to work.

use anyhow::{Result, bail};
use bytemuck::{Pod, Zeroable};
use glam::UVec3;

use super::expander::Lists;
use super::rule::Rule;
use crate::gpu::{Buffer, Call, Captured, Compiler, Defines, Frame, Gpu, Program, Unsupported};

pub const THREADS: u32 = 256;
pub const TILE_WORDS: u32 = 2048;
/// The most that every device allows.
pub const SCAN_THREADS: u32 = 1024;
pub const MOST_GROUPS: u32 = 4 * SCAN_THREADS;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    groups: [u32; 3],
    written: u32,
    generated: u32,
}

struct List {
    header: Buffer,
    items: Buffer,
    capacity: u32,
}

enum Programs {
    Scan { count: Program, scan: Program, scatter: Program },
    Atomic(Program),
}

pub struct Compute {
    gpu: Gpu,
    programs: Programs,
    tile_items: u32,
    /// For each workgroup, its number of outputs and the place of its first.
    totals: Buffer,
    starts: Buffer,
    seed: List,
    lists: Vec<List>,
}

type Allocate = fn(&Gpu, &str, u64) -> Result<Buffer>;

impl List {
    fn new(gpu: &Gpu, label: &str, capacity: u32, tile_items: u32, allocate: Allocate) -> Result<Self> {
        let tiles = u64::from(capacity.div_ceil(tile_items));
        Ok(Self {
            header: Buffer::status::<Header>(gpu, &format!("{label}' header"))?,
            items: allocate(gpu, label, tiles * u64::from(TILE_WORDS) * 4)?,
            capacity,
        })
    }
}

fn program(compiler: &mut Compiler, name: &str, defines: &Defines, rule: Rule, threads: u32) -> Result<Program> {
    let defines = defines.clone().with("THREADS", threads).with("TILE_ITEMS", TILE_WORDS / rule.words() as u32);
    compiler.compute(&format!("experiments/expansion/{name}.comp"), &defines.with("MOST_GROUPS", MOST_GROUPS))
}

impl Compute {
    pub fn scan(compiler: &mut Compiler, defines: Defines, rule: Rule) -> Result<Self> {
        let programs = Programs::Scan {
            count: program(compiler, "count", &defines, rule, THREADS)?,
            scan: program(compiler, "scan", &defines, rule, SCAN_THREADS)?,
            scatter: program(compiler, "scatter", &defines, rule, THREADS)?,
        };
        Self::new(compiler.gpu(), programs, rule)
    }

    pub fn atomic(compiler: &mut Compiler, defines: Defines, rule: Rule) -> Result<Self> {
        if rule == Rule::Curve {
            bail!(Unsupported("a curve's points must stay in order, which appending does not keep".into()));
        }
        let append = program(compiler, "atomic", &defines, rule, THREADS)?;
        Self::new(compiler.gpu(), Programs::Atomic(append), rule)
    }

    fn new(gpu: &Gpu, programs: Programs, rule: Rule) -> Result<Self> {
        let tile_items = TILE_WORDS / rule.words() as u32;
        let seed = List::new(gpu, "the inputs", 0, tile_items, Buffer::storage)?;
        let a_word_a_group = |label| Buffer::storage(gpu, label, u64::from(MOST_GROUPS) * 4);
        let (totals, starts) = (a_word_a_group("the workgroups' totals")?, a_word_a_group("the workgroups' starts")?);
        Ok(Self { gpu: gpu.clone(), programs, tile_items, totals, starts, seed, lists: Vec::new() })
    }
}

impl Lists for Compute {
    fn load(&mut self, seed: &[u32]) -> Result<()> {
        let items = seed.len() as u32 / (TILE_WORDS / self.tile_items);
        let tiles = items.div_ceil(self.tile_items);
        let groups = [tiles.div_ceil(tiles.div_ceil(MOST_GROUPS).max(1)), 1, 1];
        self.seed = List::new(&self.gpu, "the inputs", items.max(1), self.tile_items, Buffer::storage)?;
        self.seed.items.write(seed);
        self.seed.header.write(&[Header { groups, written: items, generated: items }]);
        Ok(())
    }

    fn allocate(&mut self, lists: usize, capacity: u32) -> Result<()> {
        self.lists.clear();
        for _ in 0..lists {
            self.lists.push(List::new(&self.gpu, "the outputs", capacity, self.tile_items, Buffer::bulk_storage)?);
        }
        Ok(())
    }

    fn expand(&self, frame: &mut Frame, from: Option<usize>, to: usize, spacing: u32) -> Result<()> {
        let (source, result) = (from.map_or(&self.seed, |from| &self.lists[from]), &self.lists[to]);
        let bind = |call: &mut Call| {
            call.uniform("u_spacing", spacing)
                .uniform("u_capacity", result.capacity)
                .storage("SourceHeader", &source.header)
                .storage("SourceQuads", &source.items)
                .storage("Source", &source.items)
                .storage("Totals", &self.totals)
                .storage("Starts", &self.starts)
                .storage("ResultHeader", &result.header)
                .storage("Result", &result.items);
        };
        let over_tiles = |mut call: Call| {
            bind(&mut call);
            call.dispatch_indirect(&source.header)
        };
        match &self.programs {
            Programs::Scan { count, scan, scatter } => {
                frame.pass("count", |pass| over_tiles(pass.program(count)?))?;
                frame.pass("scan", |pass| {
                    let mut call = pass.program(scan)?;
                    bind(&mut call);
                    call.dispatch(UVec3::ONE)
                })?;
                frame.pass("scatter", |pass| over_tiles(pass.program(scatter)?))
            }
            Programs::Atomic(append) => frame.pass("append", |pass| {
                result.header.fill(0);
                over_tiles(pass.program(append)?)
            }),
        }
    }

    fn captured(&self, list: usize) -> Result<Captured> {
        let List { header, capacity, .. } = &self.lists[list];
        let Header { generated, .. } = header.copy()?.read_first()?;
        Ok(Captured { generated, written: generated.min(*capacity) })
    }

    fn read(&self, list: usize, words: usize) -> Result<Vec<u32>> {
        self.lists[list].items.read(words)
    }
}
