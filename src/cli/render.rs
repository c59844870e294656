//! `vitro render`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::options::{DeviceOptions, PictureOptions};
use super::{Exit, measuring, output, results};
use crate::measure::{Plan, Record, Request, Status, label_of, milliseconds};
use crate::{files, report};

const DEFAULT_STEM: &str = "vitro";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the picture goes [default: vitro.png, or vitro-2.png if that is some other file]
    #[arg(short, long, value_name = "FILE.png")]
    pub output: Option<PathBuf>,
    /// Print the result record as JSON
    #[arg(long)]
    pub json: bool,
    /// Give up after this long [default: 3600, or 120 for a technique file]
    #[arg(long, value_name = "SECONDS", value_parser = measuring::parse_seconds)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub device: DeviceOptions,
    #[command(flatten)]
    pub picture: PictureOptions,
}

pub fn check_png_path(path: &std::path::Path) -> Result<()> {
    ensure!(
        files::extension(path) == "png",
        "{}: pictures are written as PNG, so the name has to end in .png",
        path.display()
    );
    files::check_output(path)
}

pub fn execute(Arguments { output: path, json, timeout, device, picture }: Arguments) -> Result<Exit> {
    let (recipe, choices) = picture.single(&device)?;
    path.as_deref().map(check_png_path).transpose()?;
    let mut plan = Plan::ONE_PROCESS;
    // A stranger's shader may never end.
    plan.timeout = timeout.unwrap_or(if recipe.techniques.is_empty() { plan.timeout } else { Plan::THOROUGH.timeout });
    let request = Request {
        recipe,
        choices,
        amendments: Default::default(),
        plan,
        device: device.device,
        command: measuring::command_line(),
    };
    let record = measuring::measure(&request, path.as_slice())?;

    let (mut exit, record) = (measuring::exit_of(&record), report::with_short_names(&record));
    record.warnings.iter().for_each(|warning| output::tell("warning", warning));
    report::driver_messages(&record).iter().for_each(|message| output::tell("driver", message));
    for case in &record.cases {
        case.unranked.iter().for_each(|reason| output::tell("warning", reason));
        case.reason.iter().for_each(|reason| output::tell(&case.status.to_string(), reason));
        if case.status == Status::Unsupported {
            exit = Exit::NoDevice;
        }
    }
    let png = record.cases.first().and_then(|case| case.picture.as_ref());
    let write = |png: &Vec<u8>| match &path {
        Some(path) => files::write(path, png).map(|()| path.clone()),
        None => files::write_own_picture(DEFAULT_STEM.as_ref(), DEFAULT_STEM, png),
    };
    let written = png.map(|png| write(png).inspect_err(|_| results::rescue("png", png))).transpose();
    match json {
        true => output::print_json(&record)?,
        false if png.is_some() => output::print(&pass_times(&record))?,
        false => {}
    }
    match written? {
        Some(path) => output::tell_written(path),
        None => _ = path.as_deref().map(results::keeps),
    }
    Ok(exit)
}

/// The device, the case, each pass's time and share of the frame, and the frame's statistics.
fn pass_times(record: &Record) -> String {
    let mut lines = vec![record.device.renderer.clone()];
    if record.device.software {
        lines.push("This is a software renderer: its times say nothing about graphics cards.".into());
    }
    for case in &record.cases {
        lines.extend([label_of(&case.params), String::new()]);
        if let Some((frame_ms, clock)) = case.median_ms.zip(case.clock) {
            let pass = |(name, ms): (&String, &f64)| {
                format!("{name:<16} {:>11} {:>4.0}%", milliseconds(*ms), ms / frame_ms * 100.0)
            };
            lines.extend(case.passes.iter().map(pass));
            let (time, samples) = (milliseconds(frame_ms), case.samples_ms.len());
            lines.extend([
                format!("{:<16} {time:>11}        median of {samples}, {clock} clock", "frame"),
                String::new(),
            ]);
        }
        let metrics = record.metrics.iter().filter_map(|metric| Some((metric, case.metrics.get(&metric.name)?)));
        lines.extend(
            metrics.map(|(metric, value)| format!("{:<16} {:>11}", metric.name, report::metric_text(metric, value))),
        );
    }
    lines.iter().map(|line| crate::text::harmless(line) + "\n").collect()
}
