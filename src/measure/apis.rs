//! The axis `api`: opening CUDA or OpenCL beside the OpenGL context, and which of them a default sweep includes.

use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};

use super::{Axis, Check, Finding, Grid, Metric, Params, Record, Verdict};
use crate::gpu::{Gpu, Unsupported};
use crate::kernel::{Api, Driver, Queue, Usage};
use crate::{cuda, opencl};

const API_AXIS: &str = "api";

/// Those besides GLSL that default sweeps include.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Apis {
    pub cuda: bool,
    pub opencl: bool,
}

impl Apis {
    /// A side question for those of `wanted` that are present. With none it has no cases.
    pub fn side(self, wanted: &[Api]) -> Grid {
        let is_present = |api: &&Api| [(Api::Cuda, self.cuda), (Api::Opencl, self.opencl)].contains(&(**api, true));
        Grid::default().with(API_AXIS, wanted.iter().filter(is_present).map(Api::to_string))
    }
}

/// GLSL, which is the default so that results stored without this axis match, and `others`.
pub fn api_axis(others: &[Api]) -> Axis {
    let about = "The language and driver that run the kernel. Default sweeps include those that are installed";
    Axis::choice(API_AXIS, about, &[&[Api::Glsl], others].concat())
}

/// Judges each API's cases alone, since they may come from different devices. The claims left untested are listed only
/// for the first API that has cases, and for any that lacks results.
pub fn findings_by_api(record: &Record, judge: fn(&Record) -> Vec<Finding>) -> Vec<Finding> {
    let by_api = [Api::Glsl, Api::Cuda, Api::Opencl].map(|api| {
        let is_own = |params: &Params| record.value_in(params, API_AXIS) == Some(&api.to_string().into());
        let own = record.cases.iter().enumerate().filter(|(_, case)| is_own(&case.params));
        let (places, cases): (Vec<usize>, _) = own.map(|(place, case)| (place, case.clone())).unzip();
        let not_reached = record.not_reached.iter().filter(|params| is_own(params)).cloned().collect();
        (api, Record { cases, not_reached, axes: record.axes.clone(), ..Record::default() }, places)
    });
    let first = by_api.iter().find(|(_, own, _)| !own.cases.is_empty()).map_or(Api::Glsl, |(api, ..)| *api);
    let findings_of = |(api, own, places): (Api, Record, Vec<usize>)| {
        let (findings, lists_all) = (judge(&own), api == first || own.gaps().next().is_some());
        let prefix = if api == Api::Glsl { String::new() } else { format!("{}: ", api.title()) };
        let kept = findings.into_iter().filter(move |finding| lists_all || finding.verdict != Verdict::Untested);
        kept.map(move |own| {
            let cases = own.cases.iter().map(|&place| places[place]).collect();
            Finding { claim: format!("{prefix}{}", own.claim), cases, ..own }
        })
    };
    by_api.into_iter().flat_map(findings_of).collect()
}

/// The metrics that [`Check::usage`] fills.
pub fn usage_metrics() -> [Metric; 2] {
    [
        Metric::new("registers", "", "Registers a thread, by the compiler"),
        Metric::new(
            "local_bytes",
            "bytes",
            "Local (in OpenCL, private) memory a thread, by CUDA's or OpenCL's compiler",
        ),
    ]
}

impl Check {
    pub fn usage(self, usage: Usage) -> Self {
        self.metric("registers", usage.registers).metric("local_bytes", usage.local_bytes)
    }
}

/// A queue for one case. The API is opened once in a process, and one that is missing is [`Unsupported`].
pub fn open_queue(api: Api, gpu: &Gpu) -> Result<Queue> {
    type Opened = OnceLock<Result<Box<dyn Driver>>>;
    static OPENED: [Opened; 2] = [OnceLock::new(), OnceLock::new()];
    let (opened, to_install) = match api {
        Api::Glsl => return Err(anyhow!("GLSL runs in the OpenGL context")),
        _ if gpu.is_inspecting() => bail!(Unsupported(format!("`vitro run` gives what {} tells", api.title()))),
        #[cfg(not(test))]
        Api::Cuda => (OPENED[0].get_or_init(|| cuda::open(gpu)), cuda::TO_INSTALL),
        #[cfg(test)]
        Api::Cuda => {
            let open = || cuda::open(gpu).or_else(|error| cuda::without_gpu::open().ok_or(error));
            (OPENED[0].get_or_init(open), cuda::TO_INSTALL)
        }
        Api::Opencl => (OPENED[1].get_or_init(|| opencl::open(gpu)), opencl::TO_INSTALL),
    };
    match opened {
        Ok(driver) => Ok(Queue::new(driver.as_ref())),
        Err(error) => Err(Unsupported(format!("{} is not available: {error:#}. {to_install}", api.title())).into()),
    }
}

/// Sweeps that are sized for a GPU would keep a processor busy for long, and to no purpose.
pub(super) fn suits_default_sweeps(api: Api, gpu: &Gpu) -> bool {
    open_queue(api, gpu).is_ok_and(|queue| !queue.device().software || gpu.capabilities().is_software())
}
