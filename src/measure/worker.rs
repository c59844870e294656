//! The worker process: it opens a context, and measures the cases that it is sent.

use std::io::Write;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::apis::suits_default_sweeps;
use super::experiment::completed;
use super::protocol::{Ending, Measured, Order, REPLY_MARK, Reply, Task, Visit};
use super::sampling::{self, Stopwatch};
use super::{Case, Catalogue, Cause, Device, Experiment, Params, Recipe, Status};
use crate::gpu::{Clock, Compiler, Frame, Gpu, NoDevice, PassTimes, ShaderFiles, Unsupported};

/// The hidden command that runs [`serve`].
pub const WORKER_COMMAND: &str = "worker";

/// The metrics of a case that [`Case::splits_time`].
pub const SHARES: [&str; 2] = ["processor_ms", "gpu_ms"];
const SHARE_RUNS: usize = 31;
const SHARE_TIME: Duration = Duration::from_millis(100);

pub fn serve(catalogue: Catalogue) -> Result<()> {
    // Ctrl-C reaches the whole process group, but it is the runner that decides what stops.
    ctrlc::set_handler(|| {})?;
    let (sender, orders) = mpsc::channel();
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            let _ = sender.send(line);
        }
        // The runner is gone, perhaps killed. Aborting works even while the main thread hangs in the driver.
        std::process::abort()
    });

    let (mut opened, mut state) = (None, State { catalogue, experiment: None, kept: None });
    for line in orders {
        let Some(Order { device, task }) = serde_json::from_str(&line)? else { break };
        let gpu = match opened.take().map_or_else(|| Gpu::headless(device), Ok) {
            Ok(gpu) => opened.insert(gpu),
            Err(error) => {
                send(&error.downcast().map_or_else(
                    |error| Reply::Refused(format!("{error:#}")),
                    |NoDevice(found)| Reply::NoDevice(found),
                ))?;
                continue;
            }
        };
        send(&Reply::Ready)?;
        let reply = match task {
            Task::Describe => describe(gpu),
            Task::Probe(api) => Ok(Reply::Probed(suits_default_sweeps(api, gpu))),
            Task::Measure(visit) => {
                state.set_up(gpu, &visit.recipe, &visit.params).and_then(|own| measure(gpu, own, &visit))
            }
            Task::Inspect(recipe, params) => {
                gpu.start_inspecting();
                state.set_up(gpu, &recipe, &params).and_then(|own| inspect(gpu, own))
            }
            Task::Keep(recipe, params) => {
                state.set_up(gpu, &recipe, &params).map(|(case, _)| state.kept = Some(case)).map(|()| Reply::Kept)
            }
            Task::Export(recipe, params) => export(gpu, catalogue, &recipe, &params),
            Task::Draw(input, clock) => state.draw(input, clock),
        };
        send(&reply.unwrap_or_else(|error| {
            let status = if error.is::<Unsupported>() { Status::Unsupported } else { Status::Failed };
            Reply::Ended(Ending {
                status,
                reason: format!("{error:#}"),
                cause: Cause::of(&error),
                driver_messages: gpu.take_debug_messages(),
            })
        }))?;
    }
    Ok(())
}

fn send(reply: &Reply) -> Result<()> {
    let mut output = std::io::stdout().lock();
    writeln!(output, "\n{REPLY_MARK}{}", serde_json::to_string(reply)?)?;
    if let Reply::Drawn(frame, _) = reply {
        output.write_all(&frame.pixels)?;
    }
    Ok(output.flush()?)
}

struct State {
    catalogue: Catalogue,
    /// With its recipe. It lasts from case to case, and so can keep what they share.
    experiment: Option<(Value, Box<dyn Experiment>)>,
    kept: Option<Box<dyn Case>>,
}

impl State {
    fn set_up(&mut self, gpu: &Gpu, recipe: &Recipe, params: &Params) -> Result<(Box<dyn Case>, Compiler)> {
        let wanted = serde_json::to_value(recipe)?;
        let (_, experiment) = match &mut self.experiment {
            Some(known) if known.0 == wanted => known,
            other => other.insert((wanted, (self.catalogue)(recipe)?)),
        };
        let mut compiler = Compiler::new(gpu, ShaderFiles::new(recipe.glsl.as_deref(), &recipe.reach)?);
        gpu.take_debug_messages();
        let case = experiment.set_up(&mut compiler, &completed(&experiment.declaration().axes, params))?;
        compiler.finish()?;
        Ok((case, compiler))
    }

    fn draw(&mut self, input: Value, clock: Clock) -> Result<Reply> {
        let frame = self.kept.as_mut().context("no case has been set up")?.draw_live(input, clock)?;
        let bytes = frame.pixels.len();
        Ok(Reply::Drawn(frame, bytes))
    }
}

fn export(gpu: &Gpu, catalogue: Catalogue, recipe: &Recipe, params: &Params) -> Result<Reply> {
    let (experiment, files) = (catalogue(recipe)?, ShaderFiles::new(recipe.glsl.as_deref(), &recipe.reach)?);
    let files =
        experiment.export(&mut Compiler::new(gpu, files), &completed(&experiment.declaration().axes, params))?;
    Ok(Reply::Exported(files.into_iter().map(|(name, bytes)| (name, BASE64_STANDARD.encode(bytes))).collect()))
}

fn describe(gpu: &Gpu) -> Result<Reply> {
    let device = Device::of(gpu)?;
    let clock = if device.executes_nothing { Clock::Wall } else { Clock::choose(gpu)? };
    Ok(Reply::Described(device, clock))
}

/// Gives whether it has timed passes, and the places of the programs that it calls.
fn run_once(timed: &mut Timed, compiler: &Compiler) -> Result<(bool, Vec<usize>)> {
    let (before, (times, _), after) = (compiler.calls(), timed.time(1)?, compiler.calls());
    Ok((!times.is_empty(), (0..after.len()).filter(|&place| after[place] > before[place]).collect()))
}

fn inspect(gpu: &Gpu, (mut case, compiler): (Box<dyn Case>, Compiler)) -> Result<Reply> {
    let (_, called) = run_once(&mut Timed { gpu, clock: Clock::Wall, case: case.as_mut() }, &compiler)?;
    let (shaders, driver_messages) = (compiler.listings(), compiler.take_messages().into_iter().collect());
    Ok(Reply::Measured(Box::new(Measured { shaders, called, driver_messages, ..Measured::default() })))
}

fn measure(gpu: &Gpu, (mut case, compiler): (Box<dyn Case>, Compiler), visit: &Visit) -> Result<Reply> {
    // Drivers finish compiling at the first use, so this run is never a sample.
    let mut timed = Timed { gpu, clock: visit.clock, case: case.as_mut() };
    let (is_timed, called) = run_once(&mut timed, &compiler)?;
    let mut driver_messages = compiler.take_messages();
    let samples = if is_timed { sampling::sample(&mut timed, visit.effort)? } else { Vec::new() };
    let clock = timed.case.splits_time(visit.timer).filter(|_| is_timed);
    let shares = clock.map(|clock| shares(gpu, clock, timed.case)).transpose()?.unwrap_or_default();
    driver_messages.extend(gpu.take_debug_messages());
    let driver_messages = driver_messages.into_iter().collect();

    let started = Instant::now();
    let check = visit.check.then(|| case.check()).transpose()?;
    let check_ms = started.elapsed().as_secs_f64() * 1e3;
    let shaders = if visit.list_shaders { compiler.listings() } else { Vec::new() };
    gpu.check("checking the output")?;
    let device = case.queue().map(|queue| queue.device().clone());
    Ok(Reply::Measured(Box::new(Measured {
        samples,
        shares,
        device,
        check,
        check_ms,
        shaders,
        called,
        driver_messages,
    })))
}

/// From a few more runs, each on an idle GPU. Only the driver's timer can tell the GPU's.
fn shares(gpu: &Gpu, clock: Clock, case: &mut dyn Case) -> Result<PassTimes> {
    let (started, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
    while times[0].is_empty() || times[0].len() < SHARE_RUNS && started.elapsed() < SHARE_TIME {
        let mut frame = Frame::timed(gpu, clock);
        case.run(&mut frame)?;
        times[0].push(frame.processor_time.as_secs_f64() * 1e3);
        times[1].push(frame.submit()?.times()?.values().sum());
    }
    let told = SHARES.into_iter().zip(times).take(if clock == Clock::Gpu { 2 } else { 1 });
    Ok(told.map(|(name, all)| (name.into(), super::median(&all))).collect())
}

struct Timed<'a> {
    gpu: &'a Gpu,
    clock: Clock,
    case: &'a mut dyn Case,
}

impl Stopwatch for Timed<'_> {
    fn time(&mut self, repeats: u32) -> Result<(PassTimes, f64)> {
        let (started, mut frame) = (Instant::now(), Frame::timed(self.gpu, self.clock));
        (0..repeats).try_for_each(|_| self.case.run(&mut frame))?;
        let times = match self.case.queue() {
            Some(queue) => queue.finish()?,
            None => frame.submit()?.times()?,
        };
        let (wall, is_stamped) = (started.elapsed(), self.clock == Clock::Gpu && self.case.queue().is_none());
        let period = self.gpu.capabilities().timestamp_period();
        ensure!(
            !is_stamped || wall < period,
            "one run took longer than this driver's timer counts, which is {period:.0?}"
        );
        Ok((times, wall.as_secs_f64() * 1e3))
    }
}
