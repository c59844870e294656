//! `vitro export`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::options::DeviceOptions;
use super::{Exit, measuring, output};
use crate::experiments::{self, Run, Site};
use crate::files;
use crate::measure::{self, Cancelled, Plan, Status, label_of};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    run: Run,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// How long the case may take before it counts as a hang [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = measuring::parse_seconds)]
    timeout: Option<std::time::Duration>,
    #[command(flatten)]
    device: DeviceOptions,
}

pub fn execute(Arguments { run, output: folder, timeout, device }: Arguments) -> Result<Exit> {
    let site = Site { reach: device.includes.reach()?, glsl: device.glsl, device: device.device };
    let (run, site) = run.through_post(&site)?.unwrap_or((run, site));
    let mut request = run.export(&site)?;
    request.plan = Plan::CHECK;
    request.plan.timeout = timeout.unwrap_or(Plan::CHECK.timeout);
    let (params, others) = measure::first_case(experiments::catalogue, &mut request)?;
    if others > 0 {
        output::tell("note", &format!("of {} cases, this is {}; --set picks another", others + 1, label_of(&params)));
    }
    // As a program, nothing would stop a call that vitro refuses.
    let record = measuring::measure(&request, &[])?;
    let case = record.cases.first().ok_or(Cancelled)?;
    let reason = case.reason.as_deref().unwrap_or_default();
    match case.status {
        Status::Unsupported => {
            output::tell("error", reason);
            return Ok(Exit::NoDevice);
        }
        Status::Failed if case.outcome.is_none() && !record.device.executes_nothing => bail!("{reason}"),
        Status::Ok => {}
        _ => output::tell("note", &format!("in vitro, the case ends so: {reason}")),
    }
    let all = measure::export(&request, params)?;
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    all.keys().try_for_each(|name| files::check_output(&folder.join(name)))?;
    for (name, bytes) in &all {
        files::write(&folder.join(name), bytes)?;
        output::tell_written(folder.join(name));
    }
    output::tell("build", "cc main.c -lEGL -lm && ./a.out");
    Ok(Exit::Done)
}
