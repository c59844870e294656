//! What the runner and a worker say to each other, as one line of JSON a message.

use serde::{Deserialize, Serialize};

use super::sampling::Effort;
use super::{Cause, Check, Device, LiveFrame, Params, Recipe, Status};
use crate::gpu::{Clock, PassTimes, ShaderListing};
use crate::kernel::{Api, KernelDevice};

/// Starts each reply, because some drivers print to standard output.
pub(super) const REPLY_MARK: &str = "\u{1e}vitro ";

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub device: Option<usize>,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    Describe,
    /// Whether default sweeps should include this API.
    Probe(Api),
    Measure(Box<Visit>),
    /// Sets a case up and goes through it once, with no shader running in this process from then on.
    Inspect(Box<Recipe>, Params),
    /// Sets a case up, and keeps it for [`Task::Draw`].
    Keep(Box<Recipe>, Params),
    Export(Box<Recipe>, Params),
    Draw(serde_json::Value, Clock),
}

/// One case in one process.
#[derive(Serialize, Deserialize)]
pub(super) struct Visit {
    pub recipe: Recipe,
    pub params: Params,
    pub clock: Clock,
    /// The best that the device has.
    pub timer: Clock,
    pub effort: Effort,
    pub check: bool,
    pub list_shaders: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The context is open, and the task's time starts now.
    Ready,
    NoDevice(String),
    /// The order itself is at fault.
    Refused(String),
    Described(Device, Clock),
    Probed(bool),
    Measured(Box<Measured>),
    Kept,
    /// Files by name, in Base64.
    Exported(Vec<(String, String)>),
    /// So many bytes of pixels follow this line.
    Drawn(LiveFrame, usize),
    Ended(Ending),
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Measured {
    pub samples: Vec<PassTimes>,
    /// The processor's and the GPU's own times, by their metrics.
    pub shares: PassTimes,
    pub device: Option<KernelDevice>,
    pub check: Option<Check>,
    pub check_ms: f64,
    pub shaders: Vec<ShaderListing>,
    /// The places of those that the work itself calls, as opposed to its set-up and its check.
    pub called: Vec<usize>,
    pub driver_messages: Vec<String>,
}

/// Why a case cannot go on.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ending {
    pub status: Status,
    pub reason: String,
    pub cause: Option<Cause>,
    pub driver_messages: Vec<String>,
}

impl Ending {
    pub fn failed(reason: String) -> Self {
        Self { status: Status::Failed, reason, cause: None, driver_messages: Vec::new() }
    }
}

pub mod base64_bytes {
    use base64::prelude::*;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(bytes: &Option<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
        bytes.as_ref().map(|bytes| BASE64_STANDARD.encode(bytes)).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<u8>>, D::Error> {
        let text = Option::<String>::deserialize(deserializer)?;
        text.map(|text| BASE64_STANDARD.decode(text).map_err(serde::de::Error::custom)).transpose()
    }
}
