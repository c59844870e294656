//! `vitro run`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::options::DeviceOptions;
use super::results::Destinations;
use super::{Exit, measuring, output};
use crate::experiments::user;
use crate::measure::{Cancelled, Cause, Domain, Plan, Recipe, Record, Request, parse_choices};
use crate::{experiments, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// An experiment from `vitro list`, `all`, an experiment file, or one or more .frag or .comp shaders
    #[arg(required = true, value_name = "EXPERIMENT|FILE")]
    subjects: Vec<PathBuf>,
    /// Sweep these values of an axis in place of the default ones. For a shader, each name becomes a #define
    #[arg(long = "set", value_name = "AXIS=V1,V2")]
    choices: Vec<String>,
    /// The same as --set size=WxH
    #[arg(long, value_name = "WxH")]
    size: Option<String>,
    /// Run a big-array compute shader first; --set primer=off,on compares with and without
    #[arg(long)]
    primer: bool,
    /// The primer's array length in vec4s [default: 2048]
    #[arg(long, value_name = "N")]
    primer_length: Option<String>,
    /// A small sweep with few samples
    #[arg(long)]
    quick: bool,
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
    #[command(flatten)]
    user: user::Options,
}

pub fn execute(arguments: Arguments) -> Result<Exit> {
    let all = matches!(&arguments.subjects[..], [only] if only.as_os_str().eq_ignore_ascii_case("all"));
    ensure!(
        !all || arguments.choices("size").is_empty(),
        "--set names an axis of one experiment, so it does not go with `all`"
    );
    let recipes = arguments.recipes(all)?;
    arguments.destinations.check()?;

    let (mut records, mut stopped) = (Vec::new(), Ok(()));
    for recipe in recipes {
        match arguments
            .request_for(recipe)
            .and_then(|request| measuring::measure(&request, &arguments.destinations.output))
        {
            Ok(record) => records.push(record),
            Err(error) if records.is_empty() => return Err(error),
            Err(error) => stopped = Err(error),
        }
        if stopped.is_err() || records.last().is_some_and(|record| record.interrupted) {
            break;
        }
    }

    let delivered = arguments.destinations.deliver(&records, all, |path| report::write(&records, path, all));
    records.iter().for_each(tell_compile_errors);
    delivered.and(stopped)?;
    if records.iter().any(|record| record.interrupted) {
        return Err(Cancelled).context("any finished cases are kept");
    }
    Ok(records.iter().map(measuring::exit_of).max().unwrap_or(Exit::Done))
}

impl Arguments {
    /// With the flags that stand for one.
    fn choices(&self, size_axis: &str) -> Vec<String> {
        let primer = self.primer.then(|| "on".to_owned());
        let flags = [(size_axis, &self.size), ("primer", &primer), ("primer_length", &self.primer_length)];
        let flags = flags.into_iter().filter_map(|(axis, value)| Some(format!("{axis}={}", value.as_ref()?)));
        self.choices.iter().cloned().chain(flags).collect()
    }

    fn recipes(&self, all: bool) -> Result<Vec<Recipe>> {
        if self.subjects.iter().all(|path| user::has_known_extension(path)) {
            let (paths, includes) = (self.subjects.clone(), self.device.includes.folders.clone());
            let options = user::Options { paths, includes, choices: self.choices.clone(), ..self.user.clone() };
            return Ok(vec![options.open().0?]);
        }
        let stray = self.subjects.iter().find(|path| !user::has_known_extension(path)).unwrap_or(&self.subjects[0]);
        ensure!(
            self.subjects.len() == 1 && stray.extension().is_none(),
            "{}: vitro runs a .frag or .comp shader, or a .toml experiment file, which can also have other stages",
            stray.display()
        );
        let user::Options { uniforms, groups, memory, .. } = &self.user;
        ensure!(
            uniforms.is_empty()
                && groups.is_none()
                && (memory.is_none() || !self.device.techniques(&self.choices, None, *memory)?.is_empty()),
            "--uniform, --groups and --memory are for shaders and experiment files"
        );
        let names =
            if all { experiments::names().collect() } else { vec![experiments::named(&stray.to_string_lossy())?] };
        Ok(names.into_iter().map(|name| Recipe { experiment: name.into(), ..Recipe::default() }).collect())
    }

    fn request_for(&self, recipe: Recipe) -> Result<Request> {
        let mut recipe = Recipe { experiment: recipe.experiment, input: recipe.input, ..self.device.recipe()? };
        if recipe.experiment != user::NAME {
            recipe.techniques = self.device.techniques(&self.choices, None, self.user.memory)?;
        }
        let axes = experiments::catalogue(&recipe)?.declaration().axes;
        let size_axis = axes.iter().find(|axis| axis.domain == Domain::Size).map_or("size", |axis| &axis.name);
        let mut plan = if self.quick { Plan::QUICK } else { Plan::THOROUGH };
        plan.timeout = self.timeout.unwrap_or(plan.timeout);
        plan.budget = self.budget.unwrap_or(plan.budget);
        Ok(Request {
            recipe,
            choices: parse_choices(&axes, &self.choices(size_axis))?,
            plan,
            device: self.device.device,
            command: measuring::command_line(),
        })
    }
}

/// The table runs a reason's lines together, and a compiler's are better read as they are.
fn tell_compile_errors(record: &Record) {
    let reasons = record
        .cases
        .iter()
        .filter(|case| case.cause == Some(Cause::DidNotCompile))
        .filter_map(|case| case.reason.as_ref());
    reasons.collect::<indexmap::IndexSet<_>>().into_iter().take(3).for_each(|reason| output::tell("error", reason));
}
