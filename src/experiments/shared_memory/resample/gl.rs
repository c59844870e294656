//! The kernel of `resample` in OpenGL.

use std::ops::Range;

use anyhow::{Context, Result};
use glam::{UVec2, UVec3};

use super::super::assembly::Expected;
use super::super::floats::Floats;
use super::super::outputs::UNWRITTEN;
use super::probes::{self, Counts, Resampler};
use super::work::{Batch, Method, Resampling};
use crate::gpu::{Buffer, Call, Compiler, Frame, Gpu, Pass, Program, Sampling};
use crate::measure::{Case, Check};

const SHADER: &str = "experiments/shared_memory/resample.comp";

/// A batch on the device, with room for its results.
struct Uploaded {
    source: Floats,
    coordinates: Buffer,
    results: Buffer,
}

impl Uploaded {
    fn new(gpu: &Gpu, method: Method, batch: &Batch) -> Result<Self> {
        let sampling = Sampling { magnify_linearly: method == Method::Texture, ..Sampling::TEXELS };
        let sampling = matches!(method, Method::Texture | Method::Fetch).then_some(sampling);
        let source = Floats::upload(gpu, "the arrays", batch.size, &batch.source, sampling)?;
        let coordinates = Buffer::storage_of(gpu, "the coordinates", &batch.coordinates)?;
        let results = Buffer::storage(gpu, "the results", coordinates.bytes())?;
        results.fill(UNWRITTEN);
        Ok(Self { source, coordinates, results })
    }

    fn dispatch(&self, call: &mut Call, batch: &Batch) -> Result<()> {
        match &self.source {
            Floats::Buffer(buffer) => call.storage("Source", buffer).storage("SourceQuads", buffer),
            Floats::Texture(texture) => call.texture("u_source", texture),
        };
        call.uniform("u_source_size", batch.size)
            .uniform("u_samples", batch.samples_a_row())
            .uniform("u_run", batch.run)
            .storage("Coordinates", &self.coordinates)
            .storage("Results", &self.results)
            .dispatch(UVec3::new(batch.samples_a_row().div_ceil(batch.run), batch.size.y, 1))
    }
}

pub struct Kernel {
    gpu: Gpu,
    resampling: Resampling,
    program: Program,
    /// The cache with counters, which is never timed.
    counting_program: Option<Program>,
    batch: Batch,
    uploaded: Uploaded,
}

impl Kernel {
    pub fn new(compiler: &mut Compiler, resampling: Resampling) -> Result<Self> {
        let gpu = compiler.gpu().clone();
        gpu.capabilities().require_workgroup(resampling.workgroup, resampling.shared_bytes())?;
        let defines = resampling.defines().with("WORKGROUP", resampling.workgroup);
        let mut compile = |counting| compiler.compute(SHADER, &defines.clone().flag("COUNTING", counting));
        let counting_program = (resampling.method == Method::Cache).then(|| compile(true)).transpose()?;
        let (program, batch) = (compile(false)?, resampling.batch());
        let uploaded = Uploaded::new(&gpu, resampling.method, &batch)?;
        Ok(Self { gpu, resampling, program, counting_program, batch, uploaded })
    }

    fn run_once(&self, program: &Program, batch: &Batch, bind: impl Fn(&mut Call)) -> Result<Vec<f32>> {
        let uploaded = Uploaded::new(&self.gpu, self.resampling.method, batch)?;
        let dispatch = |pass: &mut Pass| {
            let mut call = pass.program(program)?;
            bind(&mut call);
            uploaded.dispatch(&mut call, batch)
        };
        Frame::once(&self.gpu, |frame| frame.pass("probe", dispatch))?;
        uploaded.results.read(batch.coordinates.len())
    }

    fn expected_assembly(&self) -> Expected {
        let instructions = match self.resampling.method {
            Method::Cache => vec![("LDS", 1), ("STS", 1), ("ATOMS", 0), ("ATOMB", 0)],
            Method::Texture => vec![("TXL", 1)],
            Method::Fetch => vec![("TXF", 2)],
            // The third reads the coordinate.
            Method::Direct => vec![("LDB", 3)],
        };
        Expected { instructions, shared_bytes: self.resampling.shared_bytes() }
    }
}

impl Resampler for Kernel {
    fn resample(&self, batch: &Batch) -> Result<Vec<f32>> {
        self.run_once(&self.program, batch, |_| {})
    }

    fn count(&self, batch: &Batch, asking: Range<u32>) -> Result<(Vec<f32>, Counts)> {
        let program = self.counting_program.as_ref().context("only the cache has counters")?;
        let counts = Buffer::storage_of(&self.gpu, "the counts", &[Counts::default()])?;
        let results = self.run_once(program, batch, |call| {
            call.uniform("u_asking_threads", UVec2::new(asking.start, asking.end)).storage("Counts", &counts);
        })?;
        Ok((results, counts.read_first()?))
    }
}

impl Case for Kernel {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        frame.pass("dispatch", |pass| self.uploaded.dispatch(&mut pass.program(&self.program)?, &self.batch))
    }

    fn check(&mut self) -> Result<Check> {
        let results = self.uploaded.results.read(self.batch.coordinates.len())?;
        let check = probes::check(&self.resampling, &self.batch, &results, self)?;
        Ok(self.expected_assembly().confirm(self.program.assembly().as_deref(), check))
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::super::super::testing::compiler;
    use super::super::work::Coordinates;
    use super::*;

    /// Rows that are no multiple of a page, a round or a run.
    const RAGGED: Resampling = Resampling { length: 4999, rows: 3, workgroup: 64, ..Resampling::DEFAULT };

    #[test]
    fn every_method_and_even_a_cache_of_one_slot_matches_the_cpu() {
        let mut compiler = compiler();
        let random = Resampling { coordinates: Coordinates::Random, magnification: 0.25, ..RAGGED };
        let mut all: Vec<Resampling> = Method::VARIANTS.iter().map(|&method| random.by(method)).collect();
        all.push(Resampling { slots: 1, page_bytes: 16, coordinates: Coordinates::Jittered, ..RAGGED });
        all.push(Resampling { slots: 7, page_bytes: 256, length: 2, magnification: 4.0, ..RAGGED });
        for resampling in all {
            let mut kernel = Kernel::new(&mut compiler, resampling).unwrap();
            assert!(kernel.check().unwrap().fault.is_some(), "{resampling:?} passes without running");
            Frame::once(compiler.gpu(), |frame| kernel.run(frame)).unwrap();
            let check = kernel.check().unwrap();
            assert_eq!((check.fault, check.unranked), (None, None), "{resampling:?}");
        }
    }

    #[test]
    fn the_counters_give_what_the_design_dictates() {
        let kernel = Kernel::new(&mut compiler(), Resampling { slots: 2, ..RAGGED }).unwrap();
        // Each coordinate is that of a whole round of 64 threads. Pages have 16 floats.
        let count = |rounds: &[f32], asking| {
            let batch = Batch::new(UVec2::new(64, 1), rounds.iter().flat_map(|&x| [x; 64]).collect(), 4096);
            let (results, Counts { hits, fills, fallbacks }) = kernel.count(&batch, asking).unwrap();
            assert_eq!(batch.errors(Method::Cache, &results).1, None);
            [hits, fills, fallbacks].map(|count| count / 64)
        };
        assert_eq!(count(&[1.5, 2.5, 3.5], 0..64), [2, 1, 0], "a page stays");
        assert_eq!(count(&[1.5, 33.5, 1.5], 0..64), [0, 3, 0], "page 2 evicts page 0");
        assert_eq!(count(&[15.5, 20.5, 1.5], 0..64), [2, 1, 0], "a straddling sample loads both pages");
        assert_eq!(count(&[1.5, 2.5], 0..0), [0, 0, 2], "with no requests, everything falls back");
    }
}
