//! The measuring engine: what an experiment declares, how its cases are sampled in worker processes, and the record.

mod apis;
mod claims;
mod compiled;
mod digest;
mod experiment;
mod export;
mod finding;
mod live;
mod process;
mod protocol;
mod record;
mod runner;
mod sampling;
#[cfg(test)]
mod simulation;
mod statistics;
mod sweep;
mod tally;
mod trial;
mod worker;

pub use apis::{Apis, api_axis, findings_by_api, open_queue, usage_metrics};
pub use claims::{CLAIM_MARGIN, Ranked, Switch, knees, milliseconds};
pub use compiled::compiler_metrics;
pub use digest::Digest;
pub use experiment::{Case, Catalogue, Check, Declaration, Experiment, LiveFrame, Recipe, Review, Scale, completed};
pub use export::{export, first_case};
pub use finding::{Finding, Gap, Holds, UNTOLD, Verdict};
pub use live::LiveWorker;
pub use protocol::base64_bytes;
pub use record::{CaseResult, Cause, Chart, ChartKind, Device, Metric, Outcome, Record, Status};
pub use runner::{Cancelled, Plan, Progress, Request, command_line, describe_device, run, scale_of};
pub use statistics::{Difference, MARGIN, Ratio, median};
pub use sweep::{Amendments, Choices, Grid, Sweep, parse_choices, questions};
pub use trial::{Race, Row, Trial};
pub use worker::{SHARES, WORKER_COMMAND, serve};

pub use crate::description::work::Work;
pub use crate::description::{Axis, Domain, Params, label_of, parse_size, text_of, typed};
