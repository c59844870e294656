//! `oit-sort` in CUDA: the resolve alone, with its array in local or in shared memory.

use anyhow::{Result, bail};

use super::case::FrameCase;
use crate::gpu::{Compiler, Frame, Unsupported};
use crate::kernel::{Api, Queue};
use crate::measure::{Case, Chart, Check, Grid, Params, Scale, open_queue, typed};
use crate::oit::{CudaResolve, Storage};

const METHOD: &str = "lists";

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default)]
pub struct Placement {
    pub api: Api,
    pub storage: Storage,
}

pub struct CudaCase {
    /// Captures the lists, and has the picture that is checked against the CPU.
    frame: FrameCase,
    resolve: CudaResolve,
}

impl CudaCase {
    pub fn new(
        compiler: &mut Compiler,
        params: &Params,
        frame: impl Fn(&mut Compiler) -> Result<FrameCase>,
    ) -> Result<Self> {
        if params["method"] != METHOD {
            bail!(Unsupported(format!("only `{METHOD}` has a resolve in CUDA")));
        }
        let queue = open_queue(Api::Cuda, compiler.gpu())?;
        let mut frame = frame(compiler)?;
        let FrameCase { renderer, surfaces, subject, .. } = &mut frame;
        let resolve = CudaResolve::new(
            (compiler, queue),
            typed::<Placement>(params)?.storage,
            renderer,
            surfaces,
            &subject.view,
        )?;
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
