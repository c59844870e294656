//! `oit-sort`: what sorting in local arrays costs the exact techniques.

use anyhow::Result;
use strum::VariantArray;

use super::case::{Extras, FrameCase};
use super::frames::Frames;
use super::{cuda, sort_findings};
use crate::gpu::Compiler;
use crate::kernel::Api;
use crate::measure::{Axis, Case, Declaration, Experiment, Finding, Grid, Params, Recipe, Record, Review, Scale};
use crate::measure::{CaseResult, Sweep, Trial, api_axis, typed, usage_metrics};
use crate::oit::Storage;

pub const NAME: &str = "oit-sort";
/// In FLIP.
const UNSEEN_ERROR: f64 = 0.001;

struct Sort(Frames);

pub fn make(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(Sort(Frames::new(recipe)?)))
}

impl Experiment for Sort {
    fn declaration(&self) -> Declaration {
        let (mut axes, mut metrics) = (self.0.axes(), self.0.metrics(false));
        axes.extend([api_axis(&[Api::Cuda]), Axis::choice("storage", "Where CUDA keeps the array", Storage::VARIANTS)]);
        metrics.extend(usage_metrics());
        let question = "Do local arrays slow real work? What does sorting per-pixel linked lists cost, what does an oversized \
                        array add, and how much of that do better methods win back?";
        let charts = vec![Frames::chart(&["scene", "stage"]), cuda::chart()];
        Declaration { name: NAME.into(), question: question.into(), axes, metrics, charts }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let stages: &[&str] = if scale.quick { &["fragment"] } else { &["fragment", "compute"] };
        let scenes: &[&str] = if scale.quick { &["spheres"] } else { &["spheres", "hair"] };
        let main = self
            .0
            .grid()
            .with("scene", scenes.iter().copied())
            .with("method", ["lists", "bma", "rbs", "tuned"])
            .with("stage", stages.iter().copied())
            .with("size", [if scale.software { "160x90" } else { "1920x1080" }]);
        let lists = || Grid::default().with("method", ["lists"]).with("stage", ["fragment"]);
        let fitting = lists().with("stage", stages.iter().copied()).with("scene", ["spheres"]).with("array_size", [64]);
        let primed = lists().with("scene", ["spheres"]).with("primer", ["on"]);
        let deep = lists().with("method", ["lists", "rbs"]).with("scene", ["hair"]);
        let sides = vec![fitting, primed, deep];
        Sweep { main, sides: [sides, cuda::side_questions(scale)].concat() }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        match typed::<cuda::Placement>(params)?.api {
            Api::Glsl => drop(params.shift_remove("storage")),
            // It has one stage, and the primer is a shader.
            _ => params.extend([("stage".into(), "compute".into()), ("primer".into(), "off".into())]),
        }
        self.0.simplify(params)
    }

    fn review(&self, cases: &[Params]) -> Result<Review> {
        self.0.review(cases)
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let frame = |compiler: &mut Compiler| {
            FrameCase::new(
                compiler,
                &self.0,
                params,
                Extras { matches_built_in: true, keeps_picture: self.0.keeps_pictures, ..Extras::default() },
            )
        };
        match typed::<cuda::Placement>(params)?.api {
            Api::Cuda => Ok(Box::new(cuda::CudaCase::new(compiler, params, frame)?)),
            _ => Ok(Box::new(frame(compiler)?)),
        }
    }

    /// A user's technique has no twin on the CPU, so it is right as long as it comes no further from the exact picture.
    fn against(&self, before: &CaseResult, after: &CaseResult) -> Option<Trial> {
        let (before, after) = (before.metric("flip_covered")?, after.metric("flip_covered")?);
        let says = format!("its error against the exact picture is {after:.4}, where that of A is {before:.4}");
        Some(Trial::new(after <= before + UNSEEN_ERROR, says))
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        sort_findings::of(record)
    }
}
