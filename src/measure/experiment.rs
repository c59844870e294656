//! What an experiment declares and does. Controls, `--set` names, tables and charts all derive from this.

use std::path::PathBuf;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Apis, Axis, CaseResult, Chart, Digest, Finding, Metric, Params, Record, Sweep, Trial, Work};
use crate::description::TechniqueFile;
use crate::files::{Reach, Texts};
use crate::gpu::{Clock, Compiler, Frame, PassTimes};
use crate::kernel::Queue;
use crate::runtime::Exported;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Declaration {
    pub name: String,
    /// In plain words.
    pub question: String,
    pub axes: Vec<Axis>,
    pub metrics: Vec<Metric>,
    pub charts: Vec<Chart>,
}

/// What a default sweep has to be sized for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scale {
    pub quick: bool,
    pub software: bool,
    pub apis: Apis,
}

#[derive(Default)]
pub struct Review {
    pub warnings: Vec<String>,
    /// One for each case, or none where the axes say it all.
    pub work: Vec<Work>,
    /// The user's own texts that the cases read.
    pub files: Texts,
}

/// Every `Params` handed to these has a value for each axis. [`super::typed`] turns it into the experiment's own struct.
pub trait Experiment {
    fn declaration(&self) -> Declaration;

    fn sweep(&self, scale: Scale) -> Sweep;

    /// Removes the axes that make no difference to this case, which merges it with its duplicates.
    fn simplify(&self, _params: &mut Params) -> Result<()> {
        Ok(())
    }

    /// Refuses bad input before anything runs.
    fn review(&self, _cases: &[Params]) -> Result<Review> {
        Ok(Review::default())
    }

    /// Cases with the same key may share a process. `None` is for any that can change the driver's state, as a large
    /// local array does.
    fn sharing_key(&self, _params: &Params) -> Option<String> {
        None
    }

    /// Whether the processor does part of the timed work, as in a transfer or compiling, which the GPU's timer would miss.
    fn needs_wall_clock(&self, _params: &Params) -> bool {
        false
    }

    /// The places of the cases that need no further process. Asked once every case has had one.
    fn needless(&self, _record: &Record) -> Vec<usize> {
        Vec::new()
    }

    /// Whether a case's output is still right after an edit, where only the same case before the edit can tell.
    fn against(&self, _before: &CaseResult, _after: &CaseResult) -> Option<Trial> {
        None
    }

    /// Called once after the last case, for what takes all of them, such as comparing their [`Check::aside`].
    fn conclude(&self, _record: &mut Record) {}

    /// Runs in a worker. An [`crate::gpu::Unsupported`] error says what the device lacks.
    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>>;

    /// The files of a C program that does the same. Runs in a worker.
    fn export(&self, _compiler: &mut Compiler, _params: &Params) -> Result<Exported> {
        anyhow::bail!("only shaders, calls, experiment files and technique files can be exported")
    }

    /// Adds what follows from the times, such as a throughput, or fits the charts to the cases that were run.
    fn annotate(&self, _record: &mut Record) {}

    fn findings(&self, _record: &Record) -> Vec<Finding> {
        Vec::new()
    }
}

pub trait Case {
    /// Records the work once. It is called many times, and a case without timed passes gets no times.
    fn run(&mut self, frame: &mut Frame) -> Result<()>;

    /// Called after the last run, to compare the output with the CPU's.
    fn check(&mut self) -> Result<Check>;

    /// A CUDA or OpenCL case launches on this instead of the frame, and is timed by it.
    fn queue(&self) -> Option<&Queue> {
        None
    }

    /// If the processor's and the GPU's own times are wanted beside the whole: the clock for that.
    fn splits_time(&self, _best: Clock) -> Option<Clock> {
        None
    }

    /// Draws one picture for a window that watches from another process. `input` is the case's own to define, or null.
    fn draw_live(&mut self, _input: Value, _clock: Clock) -> Result<LiveFrame> {
        anyhow::bail!("this experiment has no live picture")
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct LiveFrame {
    pub times: PassTimes,
    pub size: glam::UVec2,
    /// Whether the next frame would differ.
    pub is_moving: bool,
    /// The case's own to define.
    pub figures: Value,
    /// RGBA, bottom row first. They follow the reply as they are, since text would take longer than the frame.
    #[serde(skip)]
    pub pixels: Vec<u8>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Check {
    /// Whether the output was compared with a reference at all.
    pub compared: bool,
    /// See [`super::CaseResult::unverified`].
    pub unverified: bool,
    /// Whatever [`Experiment::conclude`] needs.
    pub aside: Value,
    /// How the output differs from it.
    pub fault: Option<String>,
    /// See [`super::CaseResult::unranked`].
    pub unranked: Option<String>,
    pub metrics: IndexMap<String, Value>,
    pub digest: Option<Digest>,
    /// A PNG file.
    #[serde(with = "super::protocol::base64_bytes")]
    pub picture: Option<Vec<u8>>,
    /// Further PNG files by name, in Base64.
    pub attachments: IndexMap<String, String>,
}

impl Check {
    pub fn compared(fault: Option<String>) -> Self {
        Self { compared: true, fault, ..Self::default() }
    }

    pub fn attach(&mut self, name: &str, png: &[u8]) {
        self.attachments.insert(name.into(), BASE64_STANDARD.encode(png));
    }

    /// A metric that is `None` is left out.
    pub fn metric(mut self, name: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if !value.is_null() {
            self.metrics.insert(name.into(), value);
        }
        self
    }
}

/// All that another process needs to make the same experiment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub experiment: String,
    /// A folder whose shaders replace the built-in ones.
    pub glsl: Option<PathBuf>,
    /// What `--include` lets scenes and those shaders read.
    pub reach: Reach,
    /// Users' techniques, for an experiment that has a `method`.
    pub techniques: Vec<TechniqueFile>,
    /// Whether each case sends its picture.
    pub keeps_pictures: bool,
    /// Whatever else this experiment is made from.
    pub input: Value,
}

/// The list of experiments, as the engine is handed it.
pub type Catalogue = fn(&Recipe) -> Result<Box<dyn Experiment>>;

/// Every axis in its declared order, with its default where `params` has none.
pub fn completed(axes: &[Axis], params: &Params) -> Params {
    axes.iter().map(|axis| (axis.name.clone(), params.get(&axis.name).unwrap_or(&axis.default).clone())).collect()
}
