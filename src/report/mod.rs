//! A result as a table, a file, chart data or a difference. Everything here derives from records alone.
//!
//! Records may come from strangers, so each format escapes every string in them and trusts no number.

mod answer;
mod cells;
mod comparison;
mod csv;
mod diff;
mod heading;
mod html;
mod inspector;
mod markdown;
mod names;
pub mod picture;
mod plot;
mod space;
mod terminal;
#[cfg(test)]
mod tests;
mod words;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexMap;

use crate::files;
use crate::measure::Record;
pub use answer::Answer;
pub use cells::Cells;
pub use diff::diff;
pub use heading::{cautions, driver_messages};
pub use names::with_short_names;
use plot::{Bar, Dash, Dimension, Marker, Marks, Segment, Series};
pub use plot::{Plot, plot_of_finding, plots};
pub use terminal::table;
pub use words::{bytes, count, is_lmem_line, metric_text, stage_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    Csv,
    Markdown,
    Html,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match files::extension(path).as_str() {
            "json" => Self::Json,
            "csv" => Self::Csv,
            "md" | "markdown" => Self::Markdown,
            "html" | "htm" => Self::Html,
            _ => bail!("{}: a report's name ends in .json, .csv, .md, .markdown, .html or .htm", path.display()),
        })
    }
}

/// Writes the format that the extension names, and gives each file written: Markdown puts its charts beside it.
pub fn write(records: &[Record], path: &Path, as_array: bool) -> Result<Vec<PathBuf>> {
    let (records, mut written) = (Vec::from_iter(records.iter().map(with_short_names)), Vec::new());
    let text = match Format::of(path)? {
        Format::Json => json(&records, as_array) + "\n",
        Format::Csv => csv::sheet(&records)?,
        Format::Markdown => markdown::post(&records, Some((path, &mut written)))?,
        Format::Html => match &records[..] {
            [record] if record.winner.is_some() => comparison::page(record)?,
            records => html::page(records)?,
        },
    };
    files::write(path, text.as_bytes())?;
    written.push(path.to_owned());
    Ok(written)
}

/// The Markdown of a post, without the charts that a file has beside it.
pub fn post(record: &Record) -> Result<String> {
    markdown::post(&[with_short_names(record)], None)
}

/// Writes each case's picture, and gives the files with their cases. Of several, `out.png` becomes `out-1.png` and so on.
pub fn write_pictures(record: &Record, path: &Path) -> Result<Vec<(PathBuf, String)>> {
    let (axes, name) = (record.varying_axes(), path.file_name().unwrap_or_default().to_string_lossy());
    let mut written = Vec::new();
    for (number, case) in (1..).zip(&record.cases) {
        let Some(png) = &case.picture else { continue };
        let stem = path.with_file_name(format!("{}-{number}", path.file_stem().unwrap_or_default().display()));
        let own = match record.cases.len() {
            1 => files::write(path, png).map(|()| path.to_owned())?,
            _ => files::write_own_picture(&stem, &name, png)?,
        };
        written.push((own, axes.label(&case.params)));
    }
    Ok(written)
}

/// One record, or an array if asked for or if there are several. No newline follows it.
pub fn json(records: &[Record], as_array: bool) -> String {
    let mut records = records.to_vec();
    for record in &mut records {
        record.device.software = heading::is_software(&record.device);
    }
    let text = match records.as_slice() {
        [record] if !as_array => serde_json::to_string_pretty(record),
        records => serde_json::to_string_pretty(records),
    };
    crate::text::harmless_json(&text.expect("a record's maps have only strings as keys"))
}

/// No group is empty.
fn by_experiment<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<Vec<&'a Record>> {
    grouped(records, |record| &record.experiment).into_values().collect()
}

/// Groups in the order of their first members.
fn grouped<T, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> IndexMap<K, Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}

/// Every name once, each placed before those that follow it in its list.
fn merged_order<'a>(lists: impl Iterator<Item = impl DoubleEndedIterator<Item = &'a str>>) -> Vec<&'a str> {
    let mut names: Vec<&str> = Vec::new();
    for list in lists {
        let mut next = names.len();
        for own in list.rev() {
            match names.iter().position(|name| *name == own) {
                Some(place) => next = place,
                None => names.insert(next, own),
            }
        }
    }
    names
}

fn distinct<T: std::hash::Hash + Eq>(items: impl IntoIterator<Item = T>) -> indexmap::IndexSet<T> {
    items.into_iter().collect()
}
