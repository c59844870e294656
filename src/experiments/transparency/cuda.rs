//! `oit-sort` in CUDA: the resolve alone, with its array in local or in shared memory.

use anyhow::{Result, bail};

use super::case::FrameCase;
use super::{Purpose, Setup};
use crate::gpu::{Compiler, Frame, Unsupported};
use crate::kernel::{Api, Queue};
use crate::measure::{Case, Chart, Check, Finding, Grid, Holds, Ranked, Record, Scale, open_queue};
use crate::oit::{CudaResolve, Storage, ViewOptions};

const METHOD: &str = "lists";
/// The least that anyone would call several times.
const SEVERAL_TIMES: f64 = 2.0;

pub struct CudaCase {
    /// Captures the lists, and has the picture that is checked against the CPU.
    frame: FrameCase,
    resolve: CudaResolve,
}

impl CudaCase {
    pub fn new(compiler: &mut Compiler, setup: &Setup, options: &ViewOptions) -> Result<Self> {
        if setup.settings.method.name != METHOD {
            bail!(Unsupported(format!("only `{METHOD}` has a resolve in CUDA")));
        }
        let queue = open_queue(Api::Cuda, compiler.gpu())?;
        let mut frame = FrameCase::new(compiler, setup, options, Purpose::Sort)?;
        let FrameCase { renderer, surfaces, view, .. } = &mut frame;
        let resolve = CudaResolve::new((compiler, queue), setup.storage, renderer, surfaces, view)?;
        Ok(Self { frame, resolve })
    }
}

impl Case for CudaCase {
    fn run(&mut self, _frame: &mut Frame) -> Result<()> {
        self.resolve.launch(false);
        Ok(())
    }

    fn check(&mut self) -> Result<Check> {
        let mut check = self.frame.check()?.usage(self.resolve.kernel.usage);
        check.fault = check.fault.or(self.resolve.fault()?);
        check.metrics.shift_remove("gpu_bytes");
        Ok(check)
    }

    fn queue(&self) -> Option<&Queue> {
        Some(&self.resolve.queue)
    }
}

/// At sizes whose shared arrays fit on every GPU since 2017.
pub fn side_questions(scale: Scale) -> Vec<Grid> {
    let both = scale.apis.side(&[Api::Cuda]).with("method", [METHOD]).with("stage", ["compute"]);
    let at = |scene: &str, sizes: &[u32]| {
        both.clone().with("storage", ["local", "shared"]).with("scene", [scene]).with("array_size", sizes.to_vec())
    };
    if scale.quick { vec![at("spheres", &[64])] } else { vec![at("spheres", &[64, 128, 256]), at("hair", &[256])] }
}

pub fn chart() -> Chart {
    Chart {
        title: "The resolve in CUDA".into(),
        x: "array_size".into(),
        log_x: true,
        log_y: true,
        only: [("api".into(), "cuda".into())].into(),
        if_varied: Some("array_size".into()),
        ..Chart::default()
    }
}

pub fn finding(record: &Record) -> Finding {
    let trials = |cases: &Ranked<Setup>| {
        let trial = |(shared, _): (&Setup, _)| {
            let (ratio, figures) = cases.compare(shared, &Setup { storage: Storage::Local, ..shared.clone() })?;
            let (scene, sort, size) = (&shared.scene, shared.settings.sort, shared.settings.array_size);
            let evidence = format!("{scene} by {sort} sort, array of {size}, shared against local: {figures}.");
            Some((ratio.exceeds(SEVERAL_TIMES), evidence))
        };
        Vec::from_iter(cases.iter().filter(|(setup, _)| setup.storage == Storage::Shared).filter_map(trial))
    };
    Ranked::<Setup>::of(record).finding(
        Holds::InAny,
        "In CUDA, shared memory is several times slower than local memory for this sort.",
        "CUDA, and the same untruncated `lists` case with local and shared storage",
        |setup| setup.api == Api::Cuda,
        trials,
    )
}
