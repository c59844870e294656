//! Where a measurement's results go.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::output;
use crate::measure::Record;
use crate::{report, system};

#[derive(clap::Args)]
pub struct Destinations {
    /// Also write the result: JSON, CSV, Markdown or HTML by the extension. May be given more than once
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Print the result record as JSON in place of the table
    #[arg(long)]
    json: bool,
}

impl Destinations {
    /// For failing before the measurement instead of after it.
    pub fn check(&self) -> Result<()> {
        self.output.iter().try_for_each(|path| report::Format::of(path).and_then(|_| system::check_writable(path)))
    }

    /// Tries every file and standard output, whichever of them fail. `write` makes one file.
    pub fn deliver(&self, records: &[Record], as_array: bool, write: impl Fn(&Path) -> Result<()>) -> Result<()> {
        // Files first: they matter more than a terminal that may be gone.
        let save = |path: &PathBuf| write(path).inspect(|()| output::tell("wrote", &path.display().to_string()));
        let mut outcomes: Vec<Result<()>> = self.output.iter().map(save).collect();
        outcomes.push(if self.json {
            records.iter().flat_map(|record| &record.warnings).for_each(|warning| output::tell("warning", warning));
            records.iter().flat_map(|record| &record.notes).for_each(|note| output::tell("adapted", note));
            records.iter().flat_map(report::driver_messages).for_each(|message| output::tell("driver", &message));
            output::print(&report::json(records, as_array))
        } else {
            output::print(&records.iter().map(report::table).collect::<Vec<_>>().join("\n\n"))
        });
        let delivered = outcomes.into_iter().collect::<Result<()>>();
        delivered.inspect_err(|_| rescue("json", report::json(records, as_array).as_bytes()))
    }
}

/// A measurement is dear, so one that cannot be written where it was meant to goes to the temporary folder.
pub fn rescue(extension: &str, content: &[u8]) {
    let path = std::env::temp_dir().join(format!("vitro-result-{}.{extension}", std::process::id()));
    if system::write_atomically(&path, content).is_ok() {
        output::tell("note", &format!("the result is kept in {}", path.display()));
    }
}
