//! `vitro run`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::options::DeviceOptions;
use super::{Exit, measuring, output};
use crate::measure::{Cancelled, Plan, Recipe, Record, Request, parse_choices};
use crate::{experiments, report, system};

#[derive(clap::Args)]
pub struct Arguments {
    /// An experiment from `vitro list`, or `all`
    experiment: String,
    /// Sweep these values of an axis in place of the default ones
    #[arg(long = "set", value_name = "AXIS=V1,V2")]
    choices: Vec<String>,
    /// A small sweep with few samples
    #[arg(long)]
    quick: bool,
    /// End a case that takes longer than this in one process [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = measuring::parse_seconds)]
    timeout: Option<Duration>,
    /// Give noisy cases further processes until the run has taken this long [default: 75]
    #[arg(long, value_name = "SECONDS", value_parser = measuring::parse_seconds)]
    budget: Option<Duration>,
    /// Also write the result: JSON, CSV, Markdown or HTML by the extension. May be given more than once
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Print the result record as JSON in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceOptions,
}

pub fn execute(arguments: Arguments) -> Result<Exit> {
    let all = arguments.experiment.eq_ignore_ascii_case("all");
    ensure!(
        !all || arguments.choices.is_empty(),
        "--set names an axis of one experiment, so it does not go with `all`"
    );
    let names = if all { experiments::names().collect() } else { vec![experiments::named(&arguments.experiment)?] };
    for path in &arguments.output {
        report::Format::of(path)?;
        system::check_writable(path)?;
    }

    let (mut records, mut stopped) = (Vec::new(), Ok(()));
    for name in names {
        match arguments.request_for(name).and_then(|request| measuring::measure(&request)) {
            Ok(record) => records.push(record),
            Err(error) if records.is_empty() => return Err(error),
            Err(error) => stopped = Err(error),
        }
        if stopped.is_err() || records.last().is_some_and(|record| record.interrupted) {
            break;
        }
    }

    // Files first: they matter more than a terminal that may be gone.
    let saved: Vec<Result<()>> = arguments.output.iter().map(|path| save(&records, path, all)).collect();
    if arguments.json {
        records.iter().flat_map(|record| &record.warnings).for_each(|warning| output::tell("warning", warning));
        output::print(&report::json(&records, all))?;
    } else {
        output::print(&records.iter().map(report::table).collect::<Vec<_>>().join("\n\n"))?;
    }
    saved.into_iter().chain([stopped]).collect::<Result<()>>()?;
    if records.iter().any(|record| record.interrupted) {
        return Err(Cancelled).context("the cases finished so far are kept");
    }
    Ok(records.iter().map(measuring::exit_of).max().unwrap_or(Exit::Done))
}

impl Arguments {
    fn request_for(&self, name: &str) -> Result<Request> {
        let mut plan = if self.quick { Plan::QUICK } else { Plan::THOROUGH };
        plan.timeout = self.timeout.unwrap_or(plan.timeout);
        plan.budget = self.budget.unwrap_or(plan.budget);
        Ok(Request {
            recipe: Recipe { experiment: name.into(), glsl: self.device.glsl.clone(), ..Recipe::default() },
            choices: parse_choices(&experiments::declaration(name)?.axes, &self.choices)?,
            plan,
            device: self.device.device,
            command: measuring::command_line(),
        })
    }
}

/// A measurement is dear, so one that cannot be written where it was meant to goes to the temporary folder.
pub fn save(records: &[Record], path: &Path, as_array: bool) -> Result<()> {
    report::write(records, path, as_array).inspect(|()| output::tell("wrote", &path.display().to_string())).inspect_err(
        |_| {
            let rescue = std::env::temp_dir().join(format!("vitro-result-{}.json", std::process::id()));
            if report::write(records, &rescue, as_array).is_ok() {
                output::tell("note", &format!("the result is kept in {}", rescue.display()));
            }
        },
    )
}
