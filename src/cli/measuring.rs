//! Running a measurement from a terminal: progress, Ctrl-C and the exit status.

use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Exit, output, results};
use crate::files;
use crate::measure::{self, Cancelled, Progress, Record, Request};
use crate::text::harmless;

const BAR_STEPS: f32 = 1000.0;
/// How often progress is written where standard error is no terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// `outputs` are checked again once the inputs are known.
pub fn measure(request: &Request, mut outputs: &[PathBuf]) -> Result<Record> {
    static HANDLER: Once = Once::new();
    // Without a handler Ctrl-C would still stop everything, only without keeping the results.
    HANDLER.call_once(|| drop(ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))));

    let style = ProgressStyle::with_template("{spinner} {prefix} {bar:24} {wide_msg}")?;
    let name = crate::experiments::catalogue(&request.recipe)?.declaration().name;
    let bar = ProgressBar::new(BAR_STEPS as u64).with_style(style).with_prefix(harmless(&name));
    bar.enable_steady_tick(Duration::from_millis(120));
    let mut logged = Instant::now();
    let record = measure::run(crate::experiments::catalogue, request, &INTERRUPTED, &mut |_, progress: Progress| {
        std::mem::take(&mut outputs).iter().try_for_each(|path| files::check_output(path))?;
        bar.set_position((progress.done * BAR_STEPS) as u64);
        bar.set_message(harmless(&progress.to_string()));
        if bar.is_hidden() && logged.elapsed() >= LOG_INTERVAL {
            output::tell(&name, &progress.to_string());
            logged = Instant::now();
        }
        Ok(())
    });
    bar.finish_and_clear();
    if record.as_ref().is_err_and(|error| error.is::<Cancelled>()) {
        outputs.iter().for_each(|path| _ = results::keeps(path));
    }
    record
}

pub fn exit_of(record: &Record) -> Exit {
    match () {
        () if record.interrupted => Exit::Interrupted,
        () if !record.cases.is_empty() && record.cases.iter().all(|case| case.is_bad_input()) => Exit::BadInput,
        () if record.has_faults() => Exit::Faults,
        () => Exit::Done,
    }
}

/// This process's own command line, quoted for a shell.
pub fn command_line() -> String {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    measure::command_line(arguments)
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).context("it takes a number of seconds above zero")
}
