//! Runs an experiment's cases in rounds.
//!
//! Each round visits the open cases in a new random order, in fresh processes, one process at a time. A case stays
//! open until it has its fewest processes, and then while its interval is wide and the budget lasts.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use glam::UVec3;
use indexmap::IndexMap;

use super::apis::Apis;
use super::compiled::figures_of;
use super::experiment::completed;
use super::finding::Varying;
use super::process::Worker;
use super::protocol::{Ending, Measured, Order, Reply, Task, Visit};
use super::sampling::Effort;
use super::tally::Tally;
use super::{Amendments, CaseResult, Catalogue, Choices, Device, Experiment, Recipe, Record, Scale, Status};
use crate::gpu::{Clock, Dump, NoDevice, ShaderFiles, ShaderSource, inspecting_environment};
use crate::kernel::Api;

/// A check that takes less is repeated in every process; a dearer one runs in the first.
const CHEAP_CHECK_MS: f64 = 150.0;
const EXECUTES_NOTHING: &str =
    "this driver compiles shaders, but runs none; `vitro inspect` shows what it tells of them";
const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub(super) effort: Effort,
    /// The fewest and the most for a case. With none it is only compiled.
    pub(super) processes: [usize; 2],
    /// No round beyond the fewest goes on after this.
    pub budget: Duration,
    /// For one case in one process.
    pub timeout: Duration,
    quick: bool,
}

impl Plan {
    pub const THOROUGH: Self = Self {
        effort: Effort { warm_up_ms: [100.0, 1500.0], sampling_ms: 250.0 },
        processes: [3, 20],
        budget: Duration::from_secs(75),
        timeout: Duration::from_secs(120),
        quick: false,
    };
    pub const QUICK: Self = Self {
        effort: Effort { warm_up_ms: [20.0, 40.0], sampling_ms: 30.0 },
        processes: [3, 3],
        quick: true,
        ..Self::THOROUGH
    };
    /// For compiling alone.
    pub fn inspecting(self) -> Self {
        Self { processes: [0, 0], ..self }
    }

    /// For the check alone.
    pub const CHECK: Self =
        Self { effort: Effort { warm_up_ms: [0.0; 2], sampling_ms: 0.0 }, processes: [1, 1], ..Self::QUICK };
    /// For a picture and its pass times, with no interval.
    pub const ONE_PROCESS: Self = Self {
        effort: Effort { warm_up_ms: [300.0, 600.0], sampling_ms: 250.0 },
        processes: [1, 1],
        timeout: Duration::from_secs(3600),
        ..Self::THOROUGH
    };
}

#[derive(Clone, Debug)]
pub struct Request {
    pub recipe: Recipe,
    pub choices: Choices,
    pub amendments: Amendments,
    pub plan: Plan,
    pub device: Option<usize>,
    /// The command line that repeats this run.
    pub command: String,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// From 0 to 1.
    pub done: f32,
    pub time_left: Option<Duration>,
    pub doing: String,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let Some(left) = self.time_left {
            let left = humantime::format_duration(Duration::from_secs(left.as_secs() + 1));
            write!(formatter, "up to {left} left, ")?;
        }
        formatter.write_str(&self.doing)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Cancelled;

/// `vitro` with these arguments, quoted for a shell where they need it.
pub fn command_line(arguments: impl IntoIterator<Item = String>) -> String {
    let is_plain = |argument: &str| argument.chars().all(|c| c.is_ascii_alphanumeric() || "-_=,./:+".contains(c));
    let quoted = |argument: String| match !argument.is_empty() && is_plain(&argument) {
        true => argument,
        false => shlex::try_quote(&argument).unwrap_or_default().into_owned(),
    };
    std::iter::once("vitro".to_owned()).chain(arguments.into_iter().map(quoted)).collect::<Vec<_>>().join(" ")
}

/// Asks a worker what the device is and whether its timer can be believed. `None` if cancelled. The answer stands for
/// the whole process, so that all experiments of a run use one clock.
pub fn describe_device(device: Option<usize>, cancel: &AtomicBool) -> Result<Option<(Device, Clock)>> {
    static DESCRIBED: Mutex<BTreeMap<Option<usize>, (Device, Clock)>> = Mutex::new(BTreeMap::new());
    let mut described = DESCRIBED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = described.get(&device) {
        return Ok(Some(known.clone()));
    }
    match Worker::start()?.ask(&Order { device, task: Task::Describe }, DESCRIBE_TIMEOUT, cancel) {
        None => Ok(None),
        Some(Reply::Described(found, clock)) => Ok(Some(described.entry(device).or_insert((found, clock)).clone())),
        Some(Reply::NoDevice(reason) | Reply::Ended(Ending { reason, .. })) => Err(NoDevice(reason).into()),
        Some(Reply::Refused(reason)) => Err(anyhow!(reason)),
        Some(_) => bail!("the worker answered another question"),
    }
}

/// Which further APIs each device has. It is locked while a worker finds that out.
static PROBED: Mutex<BTreeMap<(Option<usize>, String), bool>> = Mutex::new(BTreeMap::new());

/// It is tried in a worker of its own, so that a broken driver costs nothing but itself.
fn has_api(device: Option<usize>, api: Api, cancel: &AtomicBool) -> Result<bool> {
    let mut probed = PROBED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&known) = probed.get(&(device, api.to_string())) {
        return Ok(known);
    }
    let reply = Worker::start()?.ask(&Order { device, task: Task::Probe(api) }, DESCRIBE_TIMEOUT, cancel);
    Ok(reply
        .is_some_and(|reply| *probed.entry((device, api.to_string())).or_insert(matches!(reply, Reply::Probed(true)))))
}

/// What a full sweep on this device is sized for. Only the APIs that are `wanted` are looked for.
pub fn scale_of(device: Option<usize>, wanted: impl Fn(Scale) -> bool, cancel: &AtomicBool) -> Result<Scale> {
    let (described, _) = describe_device(device, cancel)?.ok_or(Cancelled)?;
    let scale = Scale { software: described.software, ..Scale::default() };
    let has = |api, apis| Ok::<_, anyhow::Error>(wanted(Scale { apis, ..scale }) && has_api(device, api, cancel)?);
    let (cuda, opencl) = (Apis { cuda: true, opencl: false }, Apis { cuda: false, opencl: true });
    Ok(Scale { apis: Apis { cuda: has(Api::Cuda, cuda)?, opencl: has(Api::Opencl, opencl)? }, ..scale })
}

/// Is told before each visit, when all inputs have been read, and may end the run with an error. It can ask for the record
/// so far, which takes longer the more cases there are.
pub type Watch<'a> = &'a mut dyn FnMut(&dyn Fn() -> Record, Progress) -> Result<()>;

/// Cancelling keeps what has been measured.
pub fn run(catalogue: Catalogue, request: &Request, cancel: &AtomicBool, watch: Watch) -> Result<Record> {
    let experiment = catalogue(&request.recipe)?;
    let edits = ShaderFiles::new(request.recipe.glsl.as_deref(), &request.recipe.reach)?.edits();
    let Some((device, clock)) = describe_device(request.device, cancel)? else { return Err(Cancelled.into()) };
    let (quick, most_processes) = (request.plan.quick, request.plan.processes[1]);
    let runs = most_processes > 0 && !device.executes_nothing;
    // Mesa's compilers tell only under settings that would change the times. One picture is not worth a second process.
    let inspects = !runs || most_processes > 1 && device.version.contains("Mesa") && !device.software;
    let count = |scale| request.amendments.cases(experiment.as_ref(), Scale { quick, ..scale }, &request.choices).ok();
    let adds_cases = |scale| runs && count(scale) != count(Scale { apis: Apis::default(), ..scale });
    let scale = Scale { quick, ..scale_of(request.device, adds_cases, cancel)? };
    // The window may still be looking for an API, and nothing else may use the GPU.
    drop(PROBED.lock());
    let cases = request.amendments.cases(experiment.as_ref(), scale, &request.choices)?;
    let mut header = Record::start(experiment.declaration(), device, request.command.clone());
    header.compiled_only = !runs;
    let review = experiment.review(&cases.iter().map(|case| completed(&header.axes, case)).collect::<Vec<_>>())?;
    (header.warnings, header.files) = (review.warnings, edits.into_iter().chain(review.files).collect());

    let axes = Record { not_reached: cases.clone(), ..header.clone() }.varying_axes();
    let mut work = review.work.into_iter();
    let case = |params| CaseResult { params, work: work.next(), ..CaseResult::default() };
    let tallies = cases.into_iter().map(case).map(Tally::new).collect();
    let mut run =
        Run { experiment, request, clock, header, axes, tallies, listed: HashMap::new(), started: Instant::now() };
    if inspects {
        run.inspect_all(cancel, watch)?;
    }
    if runs {
        run.rounds(cancel, watch)?;
    }
    run.header.interrupted = cancel.load(Ordering::Relaxed);
    let mut record = run.record();
    if runs {
        run.experiment.conclude(&mut record);
        record.findings = run.experiment.findings(&record);
    }
    Ok(record)
}

struct Run<'a> {
    experiment: Box<dyn Experiment>,
    request: &'a Request,
    clock: Clock,
    /// The record without its cases and findings.
    header: Record,
    axes: Varying,
    tallies: Vec<Tally>,
    /// Each program's place in the header.
    listed: HashMap<Vec<ShaderSource>, usize>,
    started: Instant,
}

impl Run<'_> {
    fn inspect_all(&mut self, cancel: &AtomicBool, watch: Watch) -> Result<()> {
        for index in 0..self.tallies.len() {
            let params = self.tallies[index].case.params.clone();
            let done = if self.header.compiled_only { index as f32 / self.tallies.len() as f32 } else { 0.0 };
            let doing = format!("compiling: {}", self.axes.label(&params));
            watch(&|| self.record(), Progress { done, time_left: None, doing })?;
            let (mut worker, Request { recipe, device, plan, .. }) =
                (Worker::with(inspecting_environment())?, self.request);
            let order = Order { device: *device, task: Task::Inspect(Box::new(recipe.clone()), params) };
            let reply = worker.ask(&order, plan.timeout, cancel).filter(|_| !cancel.load(Ordering::Relaxed));
            let Some(mut reply) = reply else { break };
            if let Reply::Measured(measured) = &mut reply {
                let errors = worker.finish();
                let dump = Dump::of(&errors);
                measured.shaders.iter_mut().for_each(|listing| dump.complete(listing));
                self.list(index, measured);
            }
            if self.header.compiled_only {
                self.take(index, reply);
                match &mut self.tallies[index].case {
                    case if case.status != Status::Ok => {}
                    case if plan.processes[1] > 0 => case.end(Status::Failed, EXECUTES_NOTHING.into()),
                    case => case.unverified = true,
                }
            }
        }
        self.started = Instant::now();
        Ok(())
    }

    fn rounds(&mut self, cancel: &AtomicBool, watch: Watch) -> Result<()> {
        let Plan { processes: [fewest, most], budget, timeout, .. } = self.request.plan;
        let mut visits: UVec3 = (0..self.tallies.len()).map(|index| self.visits_of(index)).sum();
        for round in 0..most {
            for index in (round == 1).then(|| self.experiment.needless(&self.record())).into_iter().flatten() {
                visits -= self.visits_of(index);
                self.tallies[index].is_needless = true;
                visits += self.visits_of(index);
            }
            for group in self.shuffled_groups() {
                if round >= fewest && self.started.elapsed() >= budget {
                    return Ok(());
                }
                let mut worker = None;
                for index in group {
                    watch(&|| self.record(), self.progress(round, index, visits))?;
                    if cancel.load(Ordering::Relaxed) {
                        return Ok(());
                    }
                    let mut active = worker.take().map_or_else(Worker::start, Ok)?;
                    let Some(reply) = active.ask(&self.order_for(index), timeout, cancel) else { return Ok(()) };
                    visits -= self.visits_of(index);
                    self.take(index, reply);
                    visits += self.visits_of(index);
                    // After a fault the driver's state is unknown, so the next case gets a new process.
                    worker =
                        matches!(self.tallies[index].case.status, Status::Ok | Status::Unsupported).then_some(active);
                }
            }
        }
        Ok(())
    }

    /// The open cases by the process that they run in.
    fn shuffled_groups(&self) -> Vec<Vec<usize>> {
        let mut open: Vec<usize> =
            (0..self.tallies.len()).filter(|&index| self.tallies[index].is_open(&self.request.plan)).collect();
        fastrand::shuffle(&mut open);
        let mut groups = IndexMap::<Result<String, usize>, Vec<usize>>::new();
        for index in open {
            let key = self.experiment.sharing_key(&completed(&self.header.axes, &self.tallies[index].case.params));
            groups.entry(key.ok_or(index)).or_default().push(index);
        }
        groups.into_values().collect()
    }

    fn clock_for(&self, index: usize) -> Clock {
        let params = completed(&self.header.axes, &self.tallies[index].case.params);
        if self.experiment.needs_wall_clock(&params) { Clock::Wall } else { self.clock }
    }

    fn order_for(&self, index: usize) -> Order {
        let tally = &self.tallies[index];
        let visit = Visit {
            recipe: self.request.recipe.clone(),
            params: tally.case.params.clone(),
            clock: self.clock_for(index),
            timer: self.clock,
            effort: self.request.plan.effort,
            check: tally.check_ms < CHEAP_CHECK_MS,
            list_shaders: tally.visits == 0 && tally.case.shaders.is_empty(),
        };
        Order { device: self.request.device, task: Task::Measure(Box::new(visit)) }
    }

    /// Moves its programs, if it has any, into the record.
    fn list(&mut self, index: usize, measured: &mut Measured) {
        let tally = &mut self.tallies[index];
        let called = Vec::from_iter(measured.called.iter().filter_map(|&place| measured.shaders.get(place)));
        tally.figures.extend(figures_of(&called));
        for listing in std::mem::take(&mut measured.shaders) {
            let shaders = &mut self.header.shaders;
            let place = *self.listed.entry(listing.sources.clone()).or_insert(shaders.len());
            shaders.extend((place == shaders.len()).then_some(listing));
            tally.case.shaders.push(place);
        }
    }

    fn take(&mut self, index: usize, mut reply: Reply) {
        if let Reply::Measured(measured) = &mut reply {
            self.list(index, measured);
        }
        let clock = self.clock_for(index);
        let tally = &mut self.tallies[index];
        match reply {
            Reply::Measured(measured) => tally.add(*measured, clock),
            Reply::Ended(ending) => tally.end(ending),
            Reply::NoDevice(reason) | Reply::Refused(reason) => {
                tally.end(Ending::failed(format!("the device is gone: {reason}")))
            }
            _ => tally.end(Ending::failed("the worker answered another question".into())),
        }
    }

    /// Those that a case has had, those that it is owed, and those that it may yet get.
    fn visits_of(&self, index: usize) -> UVec3 {
        let (tally, plan) = (&self.tallies[index], &self.request.plan);
        let [owed, possible] =
            plan.processes.map(|all| all.saturating_sub(tally.visits) * usize::from(tally.is_open(plan)));
        UVec3::from([tally.visits, owed, possible].map(|count| count as u32))
    }

    fn progress(&self, round: usize, index: usize, visits: UVec3) -> Progress {
        let (plan, elapsed, [done, owed, possible]) = (&self.request.plan, self.started.elapsed(), visits.to_array());
        let time_for = |visits: u32| elapsed.mul_f64(f64::from(visits) / f64::from(done));
        let time_left =
            (done > 0).then(|| time_for(possible).min(plan.budget.saturating_sub(elapsed)).max(time_for(owed)));
        Progress {
            done: time_left.map_or(0.0, |left| elapsed.div_duration_f32(elapsed + left)),
            time_left,
            doing: format!("round {}: {}", round + 1, self.axes.label(&self.tallies[index].case.params)),
        }
    }

    fn record(&self) -> Record {
        let (visited, rest): (Vec<&Tally>, Vec<&Tally>) = self.tallies.iter().partition(|tally| tally.visits > 0);
        let mut record = Record {
            cases: visited.iter().map(|tally| tally.result()).collect(),
            not_reached: rest.iter().map(|tally| tally.case.params.clone()).collect(),
            ..self.header.clone()
        };
        if !record.compiled_only {
            self.experiment.annotate(&mut record);
        }
        record.declare_compiler_metrics();
        record.findings = self.experiment.findings(&record);
        record.findings.retain(|finding| finding.is_of_compiler || !record.compiled_only);
        record
    }
}
