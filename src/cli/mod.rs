//! The command line: arguments in, one file a command.

mod compare;
mod diff;
mod export;
mod info;
mod list;
mod measuring;
mod new;
mod options;
mod output;
mod render;
mod report;
mod results;
mod run;
mod shaders;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::experiments::Run;
use crate::gpu::NoDevice;

const EXIT_STATUSES: &str = "Exit status: 0 done; 1 a case was wrong or failed, or `diff` found one slower; 2 bad input; \
                             3 no usable device; 130 interrupted.";

/// Reproduce OpenGL driver reports and compare transparency techniques on your own GPU.
///
/// Without a command, vitro opens its window.
#[derive(Parser)]
#[command(name = "vitro", version, args_conflicts_with_subcommands = true, after_help = EXIT_STATUSES)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    view: view::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Open the window, or paint it off screen
    View(view::Arguments),
    /// Render without a display and print the time of each pass
    Render(render::Arguments),
    /// Give the time, memory and error of every transparency technique
    Compare(compare::Arguments),
    /// List experiments with their axes, techniques and scenes
    List(list::Arguments),
    /// Measure an experiment, a shader, OpenGL calls or an experiment file, and judge its claims
    Run(run::Arguments),
    /// Compile an experiment, a shader or a technique without running it, and show what the driver tells of each stage
    Inspect(run::Arguments),
    /// Write one case of a shader, an experiment file or a technique file as a C program
    Export(export::Arguments),
    /// Make one page from one or several machines' results
    Report(report::Arguments),
    /// Compare two results case by case
    Diff(diff::Arguments),
    /// Show the devices and their limits, or what a scene holds
    Info(info::Arguments),
    /// Start an experiment file from a working template, or a technique file from a built-in technique
    New(new::Arguments),
    /// Write out the built-in shaders, to edit and use with --glsl
    Shaders(shaders::Arguments),
    #[command(name = crate::measure::WORKER_COMMAND, hide = true)]
    Worker,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    Faults = 1,
    BadInput = 2,
    NoDevice = 3,
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let is_harmful = std::env::args_os().any(|argument| argument.to_string_lossy().contains(crate::text::is_harmful));
    let CommandLine { command, view } = match CommandLine::try_parse() {
        Ok(line) => line,
        // clap would repeat the argument as it is.
        Err(error) if is_harmful && error.use_stderr() => {
            output::tell("error", error.to_string().trim_start_matches("error: "));
            return ExitCode::from(Exit::BadInput as u8);
        }
        Err(error) => error.exit(),
    };
    let exit = execute(command.unwrap_or(Command::View(view))).unwrap_or_else(|error| {
        output::tell("error", &format!("{error:#}"));
        match () {
            () if error.is::<NoDevice>() => Exit::NoDevice,
            () if error.is::<crate::measure::Cancelled>() => Exit::Interrupted,
            () => Exit::BadInput,
        }
    });
    ExitCode::from(exit as u8)
}

fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::View(arguments) => view::execute(arguments),
        Command::Render(arguments) => render::execute(arguments),
        Command::Compare(arguments) => compare::execute(arguments),
        Command::List(arguments) => list::execute(arguments),
        Command::Run(arguments) => run::execute(arguments, Run::request),
        Command::Inspect(arguments) => run::execute(arguments, Run::inspection),
        Command::Export(arguments) => export::execute(arguments),
        Command::Report(arguments) => report::execute(arguments),
        Command::Diff(arguments) => diff::execute(arguments),
        Command::Info(arguments) => info::execute(arguments),
        Command::New(arguments) => new::execute(arguments),
        Command::Shaders(arguments) => shaders::execute(arguments),
        Command::Worker => crate::measure::serve(crate::experiments::catalogue).map(|()| Exit::Done),
    }
}
