//! The kernel of `resample` in CUDA.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use glam::UVec2;

use super::super::outputs::UNWRITTEN;
use super::probes::{self, Counts, Resampler};
use super::work::{Batch, Method, Resampling};
use crate::gpu::{Compiler, Frame, Unsupported};
use crate::kernel::{Api, Argument, Kernel, Memory, Queue, Shape};
use crate::measure::{Case, Check, open_queue};

/// A batch on the device, with room for its results.
struct Uploaded {
    source: Memory,
    coordinates: Memory,
    results: Memory,
    counts: Memory,
}

impl Uploaded {
    fn new(queue: &Queue, batch: &Batch) -> Result<Self> {
        Ok(Self {
            source: queue.upload("the arrays", &batch.source)?,
            coordinates: queue.upload("the coordinates", &batch.coordinates)?,
            results: queue.filled("the results", batch.coordinates.len() as u64, UNWRITTEN)?,
            counts: queue.upload("the counts", &[Counts::default()])?,
        })
    }

    fn launch(&self, queue: &Queue, kernel: &Kernel, batch: &Batch, asking: Range<u32>) {
        let words = [batch.size.x, batch.samples_a_row(), batch.run, asking.start, asking.end];
        let arguments = Argument::list(&[&self.source, &self.coordinates, &self.results, &self.counts], &words);
        let workgroups = UVec2::new(batch.samples_a_row().div_ceil(batch.run), batch.size.y);
        queue.launch("dispatch", kernel, workgroups, &arguments);
    }
}

pub struct CudaCase {
    queue: Queue,
    resampling: Resampling,
    kernel: Kernel,
    /// The cache with counters, which is never timed.
    counting_kernel: Option<Kernel>,
    batch: Batch,
    uploaded: Uploaded,
}

impl CudaCase {
    pub fn new(compiler: &mut Compiler, resampling: Resampling) -> Result<Self> {
        if !matches!(resampling.method, Method::Cache | Method::Direct) {
            bail!(Unsupported("only the GLSL kernel reads a texture".into()));
        }
        let queue = open_queue(Api::Cuda, compiler.gpu())?;
        let shape = Shape::row(resampling.workgroup, resampling.shared_bytes());
        let mut build = |counting| {
            let defines = resampling.defines().flag("COUNTING", counting);
            queue.kernel(compiler, "experiments/shared_memory/resample.cu", &defines, shape)
        };
        let counting_kernel = (resampling.method == Method::Cache).then(|| build(true)).transpose()?;
        let (kernel, batch) = (build(false)?, resampling.batch());
        Ok(Self { uploaded: Uploaded::new(&queue, &batch)?, queue, resampling, kernel, counting_kernel, batch })
    }

    fn run_once(&self, kernel: &Kernel, batch: &Batch, asking: Range<u32>) -> Result<(Vec<f32>, Counts)> {
        let uploaded = Uploaded::new(&self.queue, batch)?;
        uploaded.launch(&self.queue, kernel, batch, asking);
        Ok((self.queue.read(&uploaded.results, batch.coordinates.len())?, self.queue.read(&uploaded.counts, 1)?[0]))
    }
}

impl Resampler for CudaCase {
    fn resample(&self, batch: &Batch) -> Result<Vec<f32>> {
        Ok(self.run_once(&self.kernel, batch, 0..0)?.0)
    }

    fn count(&self, batch: &Batch, asking: Range<u32>) -> Result<(Vec<f32>, Counts)> {
        self.run_once(self.counting_kernel.as_ref().context("only the cache has counters")?, batch, asking)
    }
}

impl Case for CudaCase {
    fn run(&mut self, _frame: &mut Frame) -> Result<()> {
        self.uploaded.launch(&self.queue, &self.kernel, &self.batch, 0..0);
        Ok(())
    }

    fn check(&mut self) -> Result<Check> {
        let results = self.queue.read(&self.uploaded.results, self.batch.coordinates.len())?;
        probes::check(&self.resampling, &self.batch, &results, self)
    }

    fn queue(&self) -> Option<&Queue> {
        Some(&self.queue)
    }
}
