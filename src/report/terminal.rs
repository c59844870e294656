//! A record as text for the terminal.

use super::heading::{cautions, device_name, driver_messages, facts};
use super::words::{plain, wrap};
use super::{Answer, Cells};
use crate::measure::Record;

const COLUMNS: usize = 100;
const CAPTION_COLUMNS: usize = 9;

/// The heading, a row for each case, and then the findings. It ends in a newline.
pub fn table(record: &Record) -> String {
    let cells = Cells::of(record);
    let title = if record.question.is_empty() {
        plain(&record.experiment)
    } else {
        format!("{}: {}", record.experiment, record.question)
    };
    let mut heading = hanging("", &title);
    let device = [("Device", device_name(&record.device))];
    let fixed = [("Fixed", cells.fixed.clone())];
    let warnings = cautions(record).into_iter().map(|caution| ("Warning", caution));
    for (caption, text) in device.into_iter().chain(facts(record)).chain(fixed).chain(warnings) {
        heading += &captioned(caption, &text);
    }
    let rows = if cells.rows.is_empty() { "No cases were measured.\n".into() } else { aligned(&cells) };
    let findings = record.findings.iter().map(Answer::of).map(|Answer { claim, verdict, sentence, cells, notes }| {
        let (verdict, margin) = (format!("{:16}", verdict.to_string().to_uppercase()), " ".repeat(16));
        let table = if cells.rows.is_empty() { String::new() } else { aligned(&cells) };
        let table: String = table.lines().map(|line| format!("{margin}{line}\n")).collect();
        let notes: String = notes.iter().map(|note| hanging(&margin, note)).collect();
        hanging(&verdict, if claim.is_empty() { "-" } else { &claim }) + &hanging(&margin, &sentence) + &table + &notes
    });
    let messages = driver_messages(record).iter().map(|message| captioned("Driver", message)).collect();
    let standings = Cells::standings(record).map(|cells| format!("Each technique at its best\n{}", aligned(&cells)));
    let programs = Some(Cells::of_compiled(record)).filter(|own| !own.rows.is_empty()).map(|own| aligned(&own));
    let blocks = [heading, rows, footnotes(&cells)].into_iter().chain(programs).chain([messages]);
    paragraphs(blocks.chain(standings).chain(findings))
}

pub(super) fn paragraphs(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n")
}

pub(super) fn captioned(caption: &str, text: &str) -> String {
    hanging(&format!("{caption:CAPTION_COLUMNS$}"), text)
}

pub(super) fn footnotes(cells: &Cells) -> String {
    let notes = cells.footnotes.iter().filter_map(|note| note.split_once(' '));
    notes.map(|(mark, text)| hanging(&format!("{mark} "), text)).collect()
}

/// Wrapped text, with `lead` before its first line and as many spaces before the others. Empty without text.
fn hanging(lead: &str, text: &str) -> String {
    let lines = wrap(text, COLUMNS - lead.len()).into_iter().enumerate();
    lines.map(|(place, line)| format!("{:1$}{line}\n", if place == 0 { lead } else { "" }, lead.len())).collect()
}

pub(super) fn aligned(cells: &Cells) -> String {
    // One very long cell juts out, so that it does not widen every row.
    const WIDEST: usize = 60;
    let lines = || std::iter::once(&cells.header).chain(&cells.rows);
    let width = |column: usize| lines().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST);
    let widths: Vec<usize> = (0..cells.header.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&widths).zip(&cells.numeric).map(|((cell, &width), numeric)| match numeric {
            true => format!("{cell:>width$}"),
            false => format!("{cell:width$}"),
        });
        format!("{}\n", padded.collect::<Vec<_>>().join("  ").trim_end())
    };
    let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
    [&cells.header, &rule].into_iter().chain(&cells.rows).map(line).collect()
}
