//! Records as a forum post, with their charts as PNG files beside it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::heading::{cautions, driver_messages, facts, machine_names};
use super::words::{plain, plain_lines};
use super::{Answer, Cells, by_experiment, picture, plots};
use crate::description::Kind;
use crate::description::post::FILE_CAPTION;
use crate::files;
use crate::measure::Record;

const ENCODED_IN_LINKS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// With the path that the text is for, it writes the charts beside that and adds them to the list.
pub(super) fn post(records: &[Record], mut file: Option<(&Path, &mut Vec<PathBuf>)>) -> Result<String> {
    let mut blocks = Vec::new();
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
            let Some((path, written)) = &mut file else { break };
            let output = path.file_name().unwrap_or_default().to_string_lossy();
            let stem = format!("{}-{}", path.file_stem().unwrap_or_default().display(), written.len() + 1);
            let chart = files::write_own_picture(&path.with_file_name(stem), &output, &picture::png(plot)?)?;
            let name = chart.file_name().unwrap_or_default().to_string_lossy().into_owned();
            written.push(chart);
            blocks.extend((place == 0).then(|| "## Charts".into()));
            blocks.push(format!("![{}]({})", escaped(&plot.title), utf8_percent_encode(&name, ENCODED_IN_LINKS)));
        }
        blocks.extend(if records[0].files.is_empty() { sources(&records) } else { own_files(records[0]) });
    }
    blocks.retain(|block| !block.is_empty());
    Ok(blocks.join("\n\n") + "\n")
}

fn summary(record: &Record, machine: &str) -> Vec<String> {
    let warnings = cautions(record).into_iter().map(|caution| ("Warning", caution));
    let facts = [("Device", machine.to_owned())].into_iter().chain(facts(record)).chain(warnings);
    let facts = list(facts.filter_map(|(caption, text)| captioned(caption, &text)));
    let command = if record.command.is_empty() { String::new() } else { fenced("sh", &record.command) };
    let findings =
        record.findings.iter().map(Answer::of).flat_map(|Answer { claim, verdict, sentence, cells, notes }| {
            let table = if cells.rows.is_empty() { String::new() } else { table(&cells) };
            let answer = format!("**{}** ({verdict})", escaped(&sentence)).replace("**** ", "");
            [
                format!("#### {}", escaped(&claim)),
                answer,
                table,
                captioned("Note", &notes.join(" ")).unwrap_or_default(),
            ]
        });
    let heading = if record.findings.is_empty() { "" } else { "### Findings" };
    [facts, command, heading.into()].into_iter().chain(findings).collect()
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

/// As [`crate::description::post::Post`] reads them back.
fn own_files(record: &Record) -> Vec<String> {
    let file = |(path, text): (&PathBuf, &String)| {
        let language = Kind::of_name(path).map_or("glsl", Kind::extension);
        [captioned(FILE_CAPTION, &path.to_string_lossy()).unwrap_or_default(), fenced(language, text)]
    };
    let work = record.cases.iter().flat_map(|case| &case.work).flatten();
    let mut unposted =
        work.filter(|(name, _)| *name == "scene" || name.ends_with(".image") || name.ends_with(".model"));
    let beside = if unposted.any(|(_, value)| value.starts_with("checksum")) {
        ", with its images and models beside it"
    } else {
        ""
    };
    let advice =
        format!("To repeat this, paste the post into vitro's window, or save it{beside} and give it to `vitro run`.");
    ["## Files".into(), advice].into_iter().chain(record.files.iter().flat_map(file)).collect()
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
