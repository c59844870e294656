//! `vitro run` and `vitro inspect`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::options::DeviceOptions;
use super::results::Destinations;
use super::{Exit, measuring, output};
use crate::experiments::{Run, Site};
use crate::measure::{Cancelled, Record, Request};
use crate::{files, report};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    run: Run,
    /// End a case that takes longer than this in one process [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = measuring::parse_seconds)]
    timeout: Option<Duration>,
    /// Give noisy cases further processes until the run has taken this long [default: 75]
    #[arg(long, value_name = "SECONDS", value_parser = measuring::parse_seconds)]
    budget: Option<Duration>,
    #[command(flatten)]
    destinations: Destinations,
    #[command(flatten)]
    device: DeviceOptions,
}

type Requesting = fn(&Run, &Site, &mut Vec<PathBuf>) -> Result<Request>;

pub fn execute(
    Arguments { run, timeout, budget, destinations, device }: Arguments,
    request: Requesting,
) -> Result<Exit> {
    let site = Site { reach: device.includes.reach()?, glsl: device.glsl, device: device.device };
    let posted = run.through_post(&site)?;
    let (is_posted, (run, site)) = (posted.is_some(), posted.unwrap_or((run, site)));
    let (all, keeps_pictures) = (run.is_all(), destinations.output.iter().any(|path| is_picture(path)));
    let requests = run.each()?.iter().map(|own| request(own, &site, &mut Vec::new())).collect::<Result<Vec<_>>>()?;
    ensure!(
        !keeps_pictures || run.has_pictures(),
        "a .png is for shaders, experiment files and oit-sort, whose cases draw one"
    );
    destinations.check(is_picture)?;

    let (mut records, mut stopped) = (Vec::new(), Ok(()));
    for mut request in requests {
        (request.plan.timeout, request.plan.budget) =
            (timeout.unwrap_or(request.plan.timeout), budget.unwrap_or(request.plan.budget));
        request.recipe.keeps_pictures = keeps_pictures;
        request.command = if is_posted { request.command } else { measuring::command_line() };
        match measuring::measure(&request, &destinations.output) {
            Ok(record) => records.push(record),
            Err(error) if records.is_empty() => return Err(error),
            Err(error) => stopped = Err(error),
        }
        if stopped.is_err() || records.last().is_some_and(|record| record.interrupted) {
            break;
        }
    }

    let write = |path: &Path| {
        if is_picture(path) { write_pictures(&records[0], path) } else { report::write(&records, path, all) }
    };
    let delivered = destinations.deliver(&records, all, write);
    records.iter().for_each(tell_compile_errors);
    delivered.and(stopped)?;
    if records.iter().any(|record| record.interrupted) {
        return Err(Cancelled).context("any finished cases are kept");
    }
    Ok(records.iter().map(measuring::exit_of).max().unwrap_or(Exit::Done))
}

fn is_picture(path: &Path) -> bool {
    files::extension(path) == "png"
}

/// It tells of its files itself, each with its case.
fn write_pictures(record: &Record, path: &Path) -> Result<Vec<PathBuf>> {
    let written = report::write_pictures(record, path)?;
    for (path, case) in &written {
        output::tell("wrote", format!("{} {case}", path.display()).trim_end());
    }
    if written.is_empty() {
        output::tell("note", &format!("no case drew anything, so {} is not written", path.display()));
    }
    Ok(Vec::new())
}

/// The table runs a reason's lines together, and a compiler's are better read as they are.
fn tell_compile_errors(record: &Record) {
    let reasons = record.cases.iter().filter(|case| case.is_bad_input()).filter_map(|case| case.reason.as_ref());
    reasons.collect::<indexmap::IndexSet<_>>().into_iter().take(3).for_each(|reason| output::tell("error", reason));
}
