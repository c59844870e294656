//! `vitro diff`

use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, output};
use crate::measure::Record;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// Print the differences as JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(Arguments { old, new, json }: Arguments) -> Result<Exit> {
    let diff = crate::report::diff(&Record::read(&old)?, &Record::read(&new)?)?;
    if json { output::print_json(&diff) } else { output::print(&diff.table()) }?;
    Ok(if diff.has_slower() || diff.has_new_faults() { Exit::Faults } else { Exit::Done })
}
