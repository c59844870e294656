//! Where a measurement's results go.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::output;
use crate::measure::{Record, Status};
use crate::{files, report};

#[derive(clap::Args)]
pub struct Destinations {
    /// Also write the result: JSON, CSV, Markdown or HTML by the extension, and from `run` the cases' pictures as PNG. May be given more than once
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Print the result record as JSON in place of the table
    #[arg(long)]
    json: bool,
}

impl Destinations {
    /// For failing before the measurement instead of after it.
    pub fn check(&self, is_also_taken: fn(&Path) -> bool) -> Result<()> {
        self.output
            .iter()
            .filter(|path| !is_also_taken(path))
            .try_for_each(|path| report::Format::of(path).map(drop))?;
        self.output.iter().try_for_each(|path| files::check_output(path))
    }

    /// Tries every file and standard output, whichever of them fail. `write` makes one output, and gives its files.
    pub fn deliver(
        &self,
        records: &[Record],
        as_array: bool,
        write: impl Fn(&Path) -> Result<Vec<PathBuf>>,
    ) -> Result<()> {
        let records = &Vec::from_iter(records.iter().map(report::with_short_names));
        let mut cases = records.iter().flat_map(|record| &record.cases);
        let has_measured = cases.any(|case| matches!(case.status, Status::Ok | Status::Wrong));
        let save = |path: &PathBuf| {
            if has_measured || !keeps(path) {
                files::check_output(path)?;
                write(path)?.iter().for_each(output::tell_written);
            }
            Ok(())
        };
        // Files first: they matter more than a terminal that may be gone.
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

/// For a run that measured nothing: whether there is an earlier file, which then stays.
pub fn keeps(path: &Path) -> bool {
    let message = format!("{} is left as it was, since nothing was measured", path.display());
    path.exists().then(|| output::tell("kept", &message)).is_some()
}

/// A measurement is dear, so one that cannot be written where it was meant to goes to the temporary folder.
pub fn rescue(extension: &str, content: &[u8]) {
    if let Ok(path) = files::write_temporary("vitro-result-", extension, content) {
        output::tell("note", &format!("the result is kept in {}", path.display()));
    }
}
