//! What the command line adds to a user's files.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

const MEMORY_MIB: u64 = 4096;

/// What the user asks for, apart from how thoroughly to measure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
pub struct Options {
    #[arg(skip)]
    pub paths: Vec<PathBuf>,
    /// `NAME=V1,V2`. A name that is not yet an axis becomes one.
    #[arg(skip)]
    pub choices: Vec<String>,
    /// Whether each case sends a picture of its output, and all of that output.
    #[arg(skip)]
    pub keeps_picture: bool,
    #[arg(skip)]
    pub keeps_output: bool,
    /// It is the B of a fix, which may stop using a name that A is run with.
    #[arg(skip)]
    pub is_edit: bool,
    /// Set a uniform, such as count=4 or colour=1,0.5,0. Arithmetic over the axes is allowed
    #[arg(long = "uniform", value_name = "NAME=VALUE", help_heading = "Shaders and experiment files")]
    pub uniforms: Vec<String>,
    /// The workgroups of a bare compute shader [default: one invocation for each pixel of --size]
    #[arg(long, value_name = "X,Y,Z", help_heading = "Shaders and experiment files")]
    pub groups: Option<String>,
    /// What a vertex shader draws: a model, a scene file or a built-in scene [default: a knot, or a square]
    #[arg(long, value_name = "SCENE", help_heading = "Shaders and experiment files")]
    pub mesh: Option<String>,
    /// The most that a case's buffers, textures and meshes may take [default: 4096]
    #[arg(long, value_name = "MIB", help_heading = "Shaders and experiment files")]
    pub memory: Option<u32>,
}

impl Options {
    pub fn memory_mib(&self) -> u64 {
        self.memory.map_or(MEMORY_MIB, u64::from)
    }

    pub fn check_memory(&self, bytes: u64) -> Result<()> {
        let (needed, budget) = (bytes.div_ceil(1 << 20), self.memory_mib());
        ensure!(needed <= budget, "this needs {needed} MiB, over the budget of {budget} MiB; --memory MIB raises it");
        Ok(())
    }
}
