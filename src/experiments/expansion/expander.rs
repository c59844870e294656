//! Expands a list generation after generation, from one buffer to another, by any method.

use anyhow::{Result, ensure};
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::compute::Compute;
use super::cuda::CudaScan;
use super::feedback::GeometryFeedback;
use super::rule::Rule;
use crate::gpu::{Captured, Compiler, Frame, Gpu, Need};
use crate::kernel::Queue;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    Feedback,
    Scan,
    Atomic,
}

impl Method {
    pub fn needs(self) -> Need {
        if self == Self::Feedback { Need::Gl33 } else { Need::Compute }
    }

    pub fn colour(self) -> [u8; 3] {
        match self {
            Self::Feedback => [230, 159, 0],
            Self::Scan => [17, 125, 196],
            Self::Atomic => [0, 158, 115],
        }
    }
}

/// A method's programs and buffers: a seed, which is never written, and the lists that generations take turns at.
pub(super) trait Lists {
    fn load(&mut self, seed: &[u32]) -> Result<()>;

    /// Replaces the lists by empty ones of `capacity` items.
    fn allocate(&mut self, lists: usize, capacity: u32) -> Result<()>;

    /// `from` is `None` for the seed.
    fn expand(&self, frame: &mut Frame, from: Option<usize>, to: usize, spacing: u32) -> Result<()>;

    /// Waits for the list to be written.
    fn captured(&self, list: usize) -> Result<Captured>;

    fn read(&self, list: usize, words: usize) -> Result<Vec<u32>>;
}

pub struct Expander {
    gpu: Gpu,
    lists: Box<dyn Lists>,
    rule: Rule,
    /// Generations since the seed.
    done: usize,
}

/// What it took to find room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fit {
    pub regrown: u32,
    pub longest: u32,
}

impl Expander {
    pub fn new(compiler: &mut Compiler, method: Method, rule: Rule, max_vertices: u32) -> Result<Self> {
        let gpu = compiler.gpu().clone();
        gpu.capabilities().require(method.needs())?;
        let defines = rule.defines();
        let lists: Box<dyn Lists> = match method {
            Method::Feedback => Box::new(GeometryFeedback::new(compiler, defines, rule, max_vertices)?),
            Method::Scan => Box::new(Compute::scan(compiler, defines, rule)?),
            Method::Atomic => Box::new(Compute::atomic(compiler, defines, rule)?),
        };
        Ok(Self { gpu, lists, rule, done: 0 })
    }

    /// By `scan`, whose passes then go to `queue` instead of the frame.
    pub fn in_cuda(compiler: &mut Compiler, queue: Queue, rule: Rule) -> Result<Self> {
        let lists = Box::new(CudaScan::new(compiler, queue, rule)?);
        Ok(Self { gpu: compiler.gpu().clone(), lists, rule, done: 0 })
    }

    /// Loads a seed and makes room for a generation at each spacing. Room starts as the seed's length, and is regrown
    /// whenever a generation generates more than it could write.
    pub fn load(&mut self, seed: &[u32], spacings: &[u32]) -> Result<Fit> {
        self.lists.load(seed)?;
        let (mut capacity, mut regrown) = ((seed.len() / self.rule.words()).max(1) as u32, 0);
        'attempt: loop {
            self.lists.allocate(if self.rule == Rule::Curve { 2 } else { 1 }, capacity)?;
            self.rewind();
            let mut longest = 0;
            for &spacing in spacings {
                Frame::once(&self.gpu.clone(), |frame| self.step(frame, spacing))?;
                let Captured { generated, written } = self.lists.captured(self.latest()?)?;
                if generated > written {
                    ensure!(
                        generated > capacity,
                        "only {written} of {generated} outputs were written, with room for all"
                    );
                    (capacity, regrown) = (generated, regrown + 1);
                    continue 'attempt;
                }
                longest = longest.max(written);
            }
            self.rewind();
            return Ok(Fit { regrown, longest });
        }
    }

    /// Makes the next step start from the seed.
    pub fn rewind(&mut self) {
        self.done = 0;
    }

    pub fn step(&mut self, frame: &mut Frame, spacing: u32) -> Result<()> {
        self.lists.expand(frame, self.done.checked_sub(1).map(|last| last % 2), self.done % 2, spacing)?;
        self.done += 1;
        Ok(())
    }

    fn latest(&self) -> Result<usize> {
        ensure!(self.done > 0, "nothing has been expanded yet");
        Ok((self.done - 1) % 2)
    }

    /// Reads the latest generation back.
    pub fn output(&self) -> Result<Vec<u32>> {
        let Captured { generated, written } = self.lists.captured(self.latest()?)?;
        ensure!(generated == written, "the output buffer was full: {generated} outputs generated, {written} written");
        self.lists.read(self.latest()?, written as usize * self.rule.words())
    }
}

/// How a list differs from the CPU's.
pub fn difference(found: &[u32], expected: &[u32], words: usize) -> Option<String> {
    if found.len() != expected.len() {
        return Some(format!(
            "there are {} outputs, where the CPU has {}",
            found.len() / words,
            expected.len() / words
        ));
    }
    if found == expected {
        return None;
    }
    let pairs = found.chunks_exact(words).zip(expected.chunks_exact(words));
    let (index, (found, expected)) = pairs.enumerate().find(|(_, (found, expected))| found != expected)?;
    Some(format!("output {index} is {found:08x?}, where the CPU has {expected:08x?}"))
}
