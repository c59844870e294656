//! `vitro compare`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::options::{DeviceOptions, PictureOptions, warn_of_unused};
use super::results::Destinations;
use super::{Exit, measuring};
use crate::experiments::{COMPARE, TURN, conclude, technique_of};
use crate::files;
use crate::measure::{Cancelled, Plan, Record, Request, Status};
use crate::oit::Methods;
use crate::report::{self, Format};

#[derive(clap::Args)]
pub struct Arguments {
    /// Compare only these techniques, by name or as files [default: all]
    #[arg(long, value_name = "A,B")]
    methods: Option<String>,
    /// Name the fastest technique whose mean FLIP error is at most this, 0 to 1
    #[arg(long, value_name = "FLIP", default_value = "0.01", value_parser = parse_flip, allow_negative_numbers = true)]
    max_error: f64,
    /// Repeat from this many viewpoints around the scene, and report the worst
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=72))]
    orbit: u16,
    /// A small picture with few samples
    #[arg(long)]
    quick: bool,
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

/// Noisy techniques get further processes only this long, since the choice seldom turns on a few percent.
const BUDGET: Duration = Duration::from_secs(30);

pub fn execute(arguments: Arguments) -> Result<Exit> {
    arguments.destinations.check()?;
    let record =
        conclude(measuring::measure(&arguments.request()?, &arguments.destinations.output)?, arguments.max_error);
    arguments.destinations.deliver(std::slice::from_ref(&record), false, |path| write(&record, path))?;
    if record.interrupted {
        return Err(Cancelled).context("the techniques finished so far are kept");
    }
    let none_ran = record.cases.iter().all(|case| case.status == Status::Unsupported);
    Ok(if none_ran { Exit::NoDevice } else { measuring::exit_of(&record) })
}

impl Arguments {
    fn request(&self) -> Result<Request> {
        let (recipe, mut choices) =
            self.picture.sweeping(COMPARE, &self.device, self.methods.iter().map(|names| format!("method={names}")))?;
        for name in ["scene", "size", "opacity", "glsl", TURN] {
            ensure!(
                choices.get(name).is_none_or(|values| values.len() == 1),
                "a comparison takes one value for `{name}`"
            );
        }
        warn_of_unused(&choices, &Methods::with(&recipe.techniques)?, choices.get("method").map_or(&[], Vec::as_slice));
        if self.orbit > 1 {
            let first = choices.get(TURN).and_then(|turns| turns[0].as_f64()).unwrap_or(0.0);
            let turn = |step| ((first + f64::from(step) * 360.0 / f64::from(self.orbit)) % 360.0).into();
            choices.insert(TURN.into(), (0..self.orbit).map(turn).collect());
        }
        let mut plan = if self.quick { Plan::QUICK } else { Plan::THOROUGH };
        (plan.budget, plan.timeout) = (BUDGET, self.timeout.unwrap_or(plan.timeout));
        Ok(Request { recipe, choices, plan, device: self.device.device, command: measuring::command_line() })
    }
}

/// A page holds the pictures, which the record does not store.
fn write(record: &Record, path: &Path) -> Result<Vec<PathBuf>> {
    match Format::of(path)? {
        Format::Html => {
            let page = report::comparison_page(&report::with_short_names(record), technique_of)?;
            files::write(path, page.as_bytes()).map(|()| vec![path.to_owned()])
        }
        _ => report::write(std::slice::from_ref(record), path, false),
    }
}

fn parse_flip(text: &str) -> Result<f64> {
    text.parse().ok().filter(|flip| (0.0..=1.0).contains(flip)).context("a FLIP error is from 0 to 1, such as 0.01")
}
