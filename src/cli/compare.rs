//! `vitro compare`

use std::time::Duration;

use anyhow::{Context, Result};

use super::options::{DeviceOptions, PictureOptions, warn_of_unused};
use super::results::Destinations;
use super::{Exit, measuring};
use crate::experiments::{COMPARE, Criteria};
use crate::measure::{Cancelled, Request, Status};
use crate::oit::Methods;
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// Compare only these techniques, by name or as files [default: all]
    #[arg(long, value_name = "A,B")]
    methods: Option<String>,
    #[command(flatten)]
    criteria: Criteria,
    /// End a technique that takes longer than this in one process [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = measuring::parse_seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    destinations: Destinations,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    picture: PictureOptions,
}

pub fn execute(arguments: Arguments) -> Result<Exit> {
    arguments.destinations.check(|_| false)?;
    let records = [measuring::measure(&arguments.request()?, &arguments.destinations.output)?];
    arguments.destinations.deliver(&records, false, |path| report::write(&records, path, false))?;
    let [record] = records;
    if record.interrupted {
        return Err(Cancelled).context("the techniques finished so far are kept");
    }
    let none_ran = record.cases.iter().all(|case| case.status == Status::Unsupported);
    Ok(if none_ran { Exit::NoDevice } else { measuring::exit_of(&record) })
}

impl Arguments {
    fn request(&self) -> Result<Request> {
        let (recipe, choices) =
            self.picture.sweeping(COMPARE, &self.device, self.methods.iter().map(|names| format!("method={names}")))?;
        warn_of_unused(&choices, &Methods::with(&recipe.techniques)?, choices.get("method").map_or(&[], Vec::as_slice));
        let mut request = self.criteria.request(recipe, self.picture.view_options(&choices), choices, Vec::new())?;
        request.plan.timeout = self.timeout.unwrap_or(request.plan.timeout);
        Ok(Request { device: self.device.device, command: measuring::command_line(), ..request })
    }
}
