//! The result record that `run`, `render` and `compare` write. It describes itself, so reading one needs no experiment.
//!
//! Stored records must stay readable: add fields with defaults, and never change or remove one.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::statistics::{Estimate, Ratio};
use super::{Axis, Declaration, Digest, Finding, Params, Work};
use crate::files::Texts;
use crate::gpu::{
    Clock, DidNotCompile, DidNotLink, Format, GlError, Gpu, Incomplete, PassTimes, Refused, ShaderListing, executes,
};
use crate::kernel::KernelDevice;

pub const FORMAT: u32 = 1;
/// A GPU may finish a pass this short before the processor has submitted the next.
const BRIEF_PASS_MS: f64 = 0.02;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub experiment: String,
    #[serde(default)]
    pub question: String,
    #[serde(default)]
    pub vitro_version: String,
    /// Repeats the run.
    #[serde(default)]
    pub command: String,
    /// RFC 3339.
    #[serde(default)]
    pub date: String,
    #[serde(default)]
    pub system: String,
    pub device: Device,
    /// Stopped by the user: cases that had not been reached are missing.
    #[serde(default)]
    pub interrupted: bool,
    /// Its shaders were compiled, and nothing ran.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compiled_only: bool,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// What vitro changed or supplied so that a shader would run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub cases: Vec<CaseResult>,
    /// The cases that an interrupted or unfinished run lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_reached: Vec<Params>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// Only a comparison has this: the `params` of the case that it names, or null.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub winner: Option<Option<Params>>,
    #[serde(default)]
    pub axes: Vec<Axis>,
    #[serde(default)]
    pub metrics: Vec<Metric>,
    #[serde(default)]
    pub charts: Vec<Chart>,
    #[serde(default)]
    pub shaders: Vec<ShaderListing>,
    /// PNG files in Base64, each once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<String>,
    /// The user's own texts, with which a post repeats the run.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub files: Texts,
}

fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Option<Params>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub renderer: String,
    pub version: String,
    #[serde(default)]
    pub vendor: String,
    /// The processor stands in for a GPU, so times say nothing about graphics cards.
    #[serde(default)]
    pub software: bool,
    /// The driver compiles, and carries out nothing, as on a pretended GPU.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executes_nothing: bool,
}

impl Device {
    pub(super) fn of(gpu: &Gpu) -> Result<Self> {
        let capabilities = gpu.capabilities();
        Ok(Self {
            renderer: capabilities.renderer.clone(),
            version: capabilities.version_text.clone(),
            vendor: capabilities.vendor.clone(),
            software: capabilities.is_software(),
            executes_nothing: !executes(gpu)?,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Wrong,
    Unsupported,
    Failed,
}

/// Why a case ended, where something is decided by that. Its `reason` is only for people.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// A shader's text is at fault.
    DidNotCompile,
    DidNotLink,
    /// A user's call is.
    Refused,
    GlError,
    Hang,
    Crash,
    CannotDrawTo(Format),
}

impl Cause {
    pub(super) fn of(error: &anyhow::Error) -> Option<Self> {
        let refused = error.downcast_ref::<Incomplete>().and_then(|incomplete| incomplete.format);
        let causes = [
            (error.is::<DidNotCompile>(), Self::DidNotCompile),
            (error.is::<DidNotLink>(), Self::DidNotLink),
            (error.is::<Refused>(), Self::Refused),
            (error.is::<GlError>(), Self::GlError),
        ];
        refused.map(Self::CannotDrawTo).or(causes.into_iter().find_map(|(is_it, cause)| is_it.then_some(cause)))
    }

    pub(super) fn outcome(self) -> Option<Outcome> {
        match self {
            Self::DidNotCompile => Some(Outcome::CompileError),
            Self::DidNotLink => Some(Outcome::LinkError),
            Self::GlError => Some(Outcome::GlError),
            Self::Hang => Some(Outcome::Hang),
            Self::Crash => Some(Outcome::Crash),
            Self::Refused | Self::CannotDrawTo(_) => None,
        }
    }
}

/// The ends of a case that a claim can name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    CompileError,
    LinkError,
    GlError,
    Wrong,
    Hang,
    Crash,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub params: Params,
    /// Absent where the axes say it all, and in older results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<Work>,
    pub status: Status,
    /// Where a CUDA or OpenCL case ran. Others ran on the record's device.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<KernelDevice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// A claim names that outcome, so it is no fault of the run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub expected: bool,
    #[serde(default)]
    pub checked: bool,
    /// Nothing says what its output should be, as with a pasted shader. Its time is compared all the same, and every
    /// report says that it was not checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unverified: bool,
    /// See [`super::Check::aside`]. Not stored.
    #[serde(skip)]
    pub aside: std::sync::Arc<Value>,
    /// Why a case that ran as designed still takes no part in comparisons: it cut lists short, for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unranked: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub median_ms: Option<f64>,
    /// 95%, including the variation between processes. Absent with only one process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval_ms: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples_ms: Vec<f64>,
    /// How many of the samples each process gave, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples_per_process: Vec<usize>,
    #[serde(default)]
    pub passes: PassTimes,
    #[serde(default)]
    pub metrics: IndexMap<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// Places in the record's `shaders`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shaders: Vec<usize>,
    /// Places in the record's `pictures`, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub pictures: IndexMap<String, usize>,
    /// What the driver said through its debug output.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub driver_messages: Vec<String>,
    /// Its output as a PNG file, for commands that show it. Not stored.
    #[serde(skip)]
    pub picture: Option<Vec<u8>>,
    /// See [`super::Check::attachments`]. Not stored.
    #[serde(skip)]
    pub attachments: IndexMap<String, String>,
    /// Not stored.
    #[serde(skip)]
    pub cause: Option<Cause>,
}

impl CaseResult {
    /// Whether its output was whole or its error is known, and verified if it could be, so that its time may be compared with others.
    pub fn is_ranked(&self) -> bool {
        let truncated =
            self.metric("truncated_pixels").is_some_and(|pixels| pixels > 0.0) && self.metric("flip_covered").is_none();
        self.status == Status::Ok && (self.checked || self.unverified) && self.unranked.is_none() && !truncated
    }

    /// Marks its output as wrong. The time of work that went wrong means nothing, so it is dropped.
    pub fn reject(&mut self, reason: String) {
        self.checked = true;
        self.end(Status::Wrong, reason);
    }

    pub(super) fn end(&mut self, status: Status, reason: String) {
        (self.status, self.reason, self.checked) = (status, Some(reason), self.checked && status == Status::Wrong);
        self.outcome = (status == Status::Wrong).then_some(Outcome::Wrong);
        (self.unverified, self.unranked, self.clock, self.median_ms, self.interval_ms) = Default::default();
        (self.samples_ms, self.samples_per_process, self.passes) = Default::default();
    }

    /// Where its work differs from another's, with both values. Nothing is known of a case that states none.
    pub fn work_against<'a>(&'a self, other: &'a Self) -> Vec<(&'a str, [Option<&'a str>; 2])> {
        let Some((own, theirs)) = self.work.as_ref().zip(other.work.as_ref()) else { return Vec::new() };
        let names = own.keys().chain(theirs.keys().filter(|name| !own.contains_key(*name)));
        let entries = names.map(|name| (name.as_str(), [own, theirs].map(|work| work.get(name).map(String::as_str))));
        entries.filter(|(_, [own, theirs])| own != theirs).collect()
    }

    /// Whether a comparison found a better setting of its technique.
    pub fn is_outdone(&self) -> bool {
        self.metric("best") == Some(0.0)
    }

    /// Whether the user's text did not get as far as running, and no claim says so.
    pub fn is_bad_input(&self) -> bool {
        !self.expected && matches!(self.cause, Some(Cause::DidNotCompile | Cause::DidNotLink | Cause::Refused))
    }

    pub fn has_fault(&self) -> bool {
        matches!(self.status, Status::Wrong | Status::Failed)
    }

    pub fn metric(&self, name: &str) -> Option<f64> {
        self.metrics.get(name)?.as_f64()
    }

    /// `None` for a case that was not timed.
    pub(super) fn estimate(&self) -> Option<Estimate> {
        Estimate::new(&self.samples_ms, &self.samples_per_process)
    }

    pub fn shares_device_with(&self, other: &Self) -> bool {
        KernelDevice::is_shared(self.device.as_ref(), other.device.as_ref())
    }

    /// This case's time over the other's. `None` unless both are ranked and timed, on one device.
    pub fn ratio_to(&self, other: &Self) -> Option<Ratio> {
        (self.is_ranked() && other.is_ranked() && self.shares_device_with(other))
            .then(|| Some(self.estimate()?.over(&other.estimate()?)))?
    }

    /// The same, allowing for a host that was faster in one run than in the other. Within a run that cancels.
    pub fn ratio_to_another_run(&self, other: &Self, is_software: bool) -> Option<Ratio> {
        let estimate = |case: &Self| {
            let own = case.estimate()?;
            let is_brief = own.median < BRIEF_PASS_MS * case.passes.len().max(1) as f64;
            Some(own.across_runs(!is_software && (is_brief || case.clock == Some(Clock::Wall))))
        };
        self.ratio_to(other).and(Some(estimate(self)?.over(&estimate(other)?)))
    }
}

/// Describes one key of the cases' `metrics`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metric {
    pub name: String,
    /// `bytes` are shown in KiB, MiB or GiB.
    pub unit: String,
    pub about: String,
    /// Worth a column in a narrow table.
    pub headline: bool,
}

impl Metric {
    pub fn new(name: &str, unit: &str, about: &str) -> Self {
        Self { name: name.into(), unit: unit.into(), about: about.into(), headline: false }
    }

    pub fn headline(self) -> Self {
        Self { headline: true, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Chart {
    pub title: String,
    pub kind: ChartKind,
    /// The axis along the bottom of a line chart. Every other axis that varies makes a series.
    pub x: String,
    /// Metrics to plot. Empty means the time.
    pub y: Vec<String>,
    pub log_x: bool,
    pub log_y: bool,
    /// Axes that make one chart for each of their values.
    pub split_by: Vec<String>,
    /// Only cases with these values are drawn.
    pub only: Params,
    /// Drawn only if this axis has several values among those cases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub if_varied: Option<String>,
    /// Marks where a line of times starts to climb.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mark_knees: bool,
}

impl Chart {
    /// The time along an axis, both on logarithmic scales.
    pub fn along(x: &str) -> Self {
        Self { title: format!("Time by {x}"), x: x.into(), log_x: true, log_y: true, ..Self::default() }
    }

    pub fn bars() -> Self {
        Self { title: "Time of each case".into(), kind: ChartKind::Bars, ..Self::default() }
    }

    /// With these metrics in place of the time.
    pub fn showing(self, title: &str, metrics: &[&str]) -> Self {
        Self { title: title.into(), y: metrics.iter().map(ToString::to_string).collect(), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChartKind {
    #[default]
    Lines,
    /// One bar a case, divided into its passes when it shows the time.
    Bars,
}

impl Record {
    pub fn start(declaration: Declaration, device: Device, command: String) -> Self {
        let Declaration { name, question, axes, metrics, charts } = declaration;
        Self {
            format: FORMAT,
            experiment: name,
            question,
            vitro_version: env!("CARGO_PKG_VERSION").into(),
            command,
            date: humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string(),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            device,
            axes,
            metrics,
            charts,
            ..Self::default()
        }
    }

    /// Reads one record, or the array of them that `run all` writes.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        // One that is as vitro wrote it keeps every character of its strings.
        let bytes = crate::files::read_bytes(path)?;
        let untouched = str::from_utf8(&bytes).ok().and_then(|text| Self::parse(text).ok());
        untouched.map_or_else(|| Self::parse(&crate::text::of(&bytes)), Ok).with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> Result<Vec<Self>> {
        let document: Value = serde_json::from_str(text).context("not JSON")?;
        let documents = document.as_array().map_or(std::slice::from_ref(&document), Vec::as_slice);
        ensure!(!documents.is_empty(), "it holds no results");
        for document in documents {
            match document["format"].as_u64() {
                None => bail!("not a vitro result: it has no `format` number"),
                Some(format) if format > FORMAT.into() => {
                    bail!("written in format {format} by a newer vitro; this one reads up to {FORMAT}")
                }
                Some(_) => {}
            }
        }
        // From the text again, so that an error has its line and column.
        let records = if document.is_array() {
            serde_json::from_str(text)
        } else {
            serde_json::from_str(text).map(|one| vec![one])
        };
        records.context("not a vitro result")
    }

    /// A case's value on an axis, or that axis's default.
    pub fn value_of<'a>(&'a self, case: &'a CaseResult, axis: &str) -> Option<&'a Value> {
        self.value_in(&case.params, axis)
    }

    pub fn value_in<'a>(&'a self, params: &'a Params, axis: &str) -> Option<&'a Value> {
        params.get(axis).or_else(|| Some(&self.axes.iter().find(|declared| declared.name == axis)?.default))
    }

    /// One of a case's stored PNG files.
    pub fn png_of(&self, case: &CaseResult, name: &str) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.pictures.get(*case.pictures.get(name)?)?).ok()
    }

    pub fn has_faults(&self) -> bool {
        self.cases.iter().any(|case| case.has_fault() && !case.expected)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::{Difference, MARGIN};

    #[test]
    fn a_faster_host_in_another_run_is_no_difference_but_faster_work_is() {
        for (old, new, clock, expected) in [
            (0.0089, 0.0053, Clock::Gpu, Difference::Unclear),
            (0.0148, 0.0157, Clock::Gpu, Difference::Unclear),
            (0.1, 0.06, Clock::Wall, Difference::Unclear),
            (0.009, 0.004, Clock::Gpu, Difference::Faster),
            (0.03, 0.028, Clock::Gpu, Difference::Faster),
            (1.0, 0.5, Clock::Wall, Difference::Faster),
        ] {
            let case =
                |ms| CaseResult { samples_ms: vec![ms; 3], clock: Some(clock), checked: true, ..CaseResult::default() };
            assert_eq!(case(new).ratio_to_another_run(&case(old), false).unwrap().difference(MARGIN), expected);
        }
    }
}
