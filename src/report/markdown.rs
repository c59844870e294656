//! Records as a forum post, with their charts as PNG files beside it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::heading::{cautions, driver_messages, facts, machine_names};
use super::words::{plain, plain_lines};
use super::{Cells, by_experiment, picture, plots};
use crate::files;
use crate::measure::Record;

const ENCODED_IN_LINKS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Writes the charts and adds them to `written`, and returns the text that belongs at `path`.
pub(super) fn post(records: &[Record], path: &Path, written: &mut Vec<PathBuf>) -> Result<String> {
    let (mut blocks, output) = (Vec::new(), path.file_name().unwrap_or_default().to_string_lossy());
    for records in by_experiment(records) {
        blocks.push(format!("# {}", escaped(&records[0].experiment)));
        blocks.extend(captioned("Question", &records[0].question));
        let machines = machine_names(&records);
        for (record, machine) in records.iter().zip(&machines) {
            blocks.extend((records.len() > 1).then(|| format!("## {}", escaped(machine))));
            blocks.extend(summary(record, machine));
            blocks.extend(results(record));
        }
        for (place, plot) in plots(&records).iter().enumerate() {
            let stem = format!("{}-{}", path.file_stem().unwrap_or_default().display(), written.len() + 1);
            let chart = files::write_own_picture(&path.with_file_name(stem), &output, &picture::png(plot)?)?;
            let name = chart.file_name().unwrap_or_default().to_string_lossy().into_owned();
            written.push(chart);
            blocks.extend((place == 0).then(|| "## Charts".into()));
            blocks.push(format!("![{}]({})", escaped(&plot.title), utf8_percent_encode(&name, ENCODED_IN_LINKS)));
        }
        blocks.extend(sources(&records));
    }
    blocks.retain(|block| !block.is_empty());
    Ok(blocks.join("\n\n") + "\n")
}

fn summary(record: &Record, machine: &str) -> [String; 4] {
    let warnings = cautions(record).into_iter().map(|caution| ("Warning", caution));
    let facts = [("Device", machine.to_owned())].into_iter().chain(facts(record)).chain(warnings);
    let facts = list(facts.filter_map(|(caption, text)| captioned(caption, &text)));
    let command = if record.command.is_empty() { String::new() } else { fenced("sh", &record.command) };
    let findings = list(record.findings.iter().map(|finding| {
        let evidence = captioned("Evidence", &finding.evidence).map(|text| format!("\n  - {text}"));
        format!("**{}:** {}{}", finding.verdict, escaped(&finding.claim), evidence.unwrap_or_default())
    }));
    [facts, command, if findings.is_empty() { "" } else { "### Findings" }.into(), findings]
}

fn results(record: &Record) -> Vec<String> {
    let cells = Cells::of(record);
    if cells.rows.is_empty() {
        return vec!["No cases were measured.".into()];
    }
    let fixed = captioned("Fixed", &cells.fixed).unwrap_or_default();
    let footnotes = list(cells.footnotes.iter().map(|note| escaped(note)));
    let messages = list(driver_messages(record).iter().filter_map(|message| captioned("Driver", message)));
    let standings = Cells::standings(record).map(|cells| ["### Each technique at its best".into(), table(&cells)]);
    standings.into_iter().flatten().chain(["### Results".into(), fixed, table(&cells), footnotes, messages]).collect()
}

fn table(cells: &Cells) -> String {
    let line = |row: &Vec<String>| format!("| {} |", Vec::from_iter(row.iter().map(|cell| escaped(cell))).join(" | "));
    let rule: String = cells.numeric.iter().map(|numeric| if *numeric { "|--:" } else { "|---" }).collect();
    Vec::from_iter([line(&cells.header), rule + "|"].into_iter().chain(cells.rows.iter().map(line))).join("\n")
}

/// Each shader once. Where one file was compiled again with other defines, those lines stand for it, unless its label
/// tells them. A listing names only its last stage's file, so the others are known by their text.
fn sources(records: &[&Record]) -> Vec<String> {
    let (mut blocks, mut shown, mut firsts) = (Vec::new(), HashSet::new(), HashMap::new());
    for listing in records.iter().flat_map(|record| &record.shaders) {
        let (settings, file): (Vec<&str>, Vec<&str>) = listing.label.split(' ').partition(|word| word.contains('='));
        let is_in_label = |line: &&str| settings.contains(&line["#define ".len()..].replacen(' ', "=", 1).as_str());
        for (place, source) in (1..).zip(&listing.sources) {
            let (defines, code): (Vec<&str>, Vec<&str>) =
                source.text.lines().partition(|line| line.starts_with("#define "));
            let defines = Vec::from_iter(defines.into_iter().filter(|line| !is_in_label(line)));
            let key = ((place == listing.sources.len()).then(|| file.clone()), code);
            if !shown.insert((key.clone(), defines.clone())) {
                continue;
            }
            blocks.extend(blocks.is_empty().then(|| "## Shader source".into()));
            let title = format!("{} ({})", escaped(&listing.label), escaped(&source.stage));
            match firsts.entry(key) {
                Entry::Vacant(entry) => {
                    entry.insert(defines);
                    blocks.extend([format!("### {title}"), fenced("glsl", &source.text)]);
                }
                Entry::Occupied(first) => {
                    let name = |line: &str| line.split_whitespace().nth(1).unwrap_or_default().to_owned();
                    let gone = first.get().iter().filter(|line| defines.iter().all(|own| name(own) != name(line)));
                    let changed = defines.iter().filter(|line| !first.get().contains(line)).map(ToString::to_string);
                    let lines = Vec::from_iter(changed.chain(gone.map(|line| format!("#undef {}", name(line)))));
                    blocks.extend([format!("Also {title}, with:"), fenced("glsl", &lines.join("\n"))]);
                }
            }
        }
    }
    blocks
}

/// Foreign text never starts a line, where a dash or a number would begin a list.
fn captioned(caption: &str, text: &str) -> Option<String> {
    Some(escaped(text)).filter(|text| !text.is_empty()).map(|text| format!("**{caption}:** {text}"))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn fenced(language: &str, code: &str) -> String {
    let longest_run = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", plain_lines(code))
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for letter in plain(text).chars() {
        let after_www = escaped.as_bytes().last_chunk().is_some_and(|end: &[u8; 3]| end.eq_ignore_ascii_case(b"www"));
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // No escape stops forums from linking a mention or a mail address, but an invisible word joiner does.
            '@' => escaped += "@&#8288;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', letter]),
            // These two would make bare addresses into links.
            '/' if escaped.ends_with(':') => escaped += "\\/",
            '.' if after_www => escaped += "\\.",
            _ => escaped.push(letter),
        }
    }
    escaped
}
