//! Asks a worker for one case as a C program.

use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::process::Worker;
use super::protocol::{Ending, Order, Reply, Task};
use super::{Catalogue, Params, Request, Scale, describe_device};
use crate::runtime::Exported;

/// Narrows the request to its first case. Gives that, and how many others it had.
pub fn first_case(catalogue: Catalogue, request: &mut Request) -> Result<(Params, usize)> {
    let software = describe_device(request.device, &AtomicBool::default())?.is_some_and(|(device, _)| device.software);
    let (experiment, scale) = (catalogue(&request.recipe)?, Scale { software, ..Scale::default() });
    let cases = request.amendments.cases(experiment.as_ref(), scale, &request.choices)?;
    let first = cases.first().context("there is no case")?.clone();
    request.choices = first.iter().map(|(axis, value)| (axis.clone(), vec![value.clone()])).collect();
    request.amendments = Default::default();
    Ok((first, cases.len() - 1))
}

pub fn export(request: &Request, params: Params) -> Result<Exported> {
    let order = Order { device: request.device, task: Task::Export(Box::new(request.recipe.clone()), params) };
    match Worker::start()?.ask(&order, super::Plan::THOROUGH.timeout.max(request.plan.timeout), &AtomicBool::default())
    {
        Some(Reply::Exported(files)) => {
            files.into_iter().map(|(name, text)| Ok((name, BASE64_STANDARD.decode(text)?))).collect()
        }
        Some(Reply::Ended(Ending { reason, .. }) | Reply::NoDevice(reason) | Reply::Refused(reason)) => bail!(reason),
        _ => bail!("the worker answered another question"),
    }
}
