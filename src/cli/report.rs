//! `vitro report`

use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, output};
use crate::measure::Record;
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// Results that `run` or `render` wrote as JSON
    #[arg(value_name = "RESULT.json", required = true)]
    results: Vec<PathBuf>,
    /// JSON, CSV, Markdown or HTML by the extension. Without it the tables are printed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the records as JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(Arguments { results, output: path, json }: Arguments) -> Result<Exit> {
    let records = results.iter().map(|path| Record::read(path)).collect::<Result<Vec<_>>>()?.concat();
    if let Some(path) = &path {
        crate::files::check_output(path)?;
        report::write(&records, path, false)?.iter().for_each(output::tell_written);
    }
    let shortened = || Vec::from_iter(records.iter().map(report::with_short_names));
    if json {
        output::print(&report::json(&shortened(), false))?;
    } else if path.is_none() {
        output::print(&shortened().iter().map(report::table).collect::<Vec<_>>().join("\n\n"))?;
    }
    Ok(Exit::Done)
}
