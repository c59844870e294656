//! What the page shows of each shader, cut down so that a sweep of similar programs stays a small file.

use std::collections::HashMap;

use serde::Serialize;

use super::space::Space;
use super::words::{is_lmem_line, plain, plain_lines, stage_text, time};
use super::{distinct, grouped};
use crate::gpu::ShaderSource;
use crate::measure::{CaseResult, Record};

/// A source that ends in at least this many lines of an earlier one links to them.
const LEAST_SHARED_LINES: usize = 40;
/// Lines of assembly that a record's listings share between them, and the least that each gets.
const ASSEMBLY_LINES: usize = 12_000;
const LEAST_ASSEMBLY_LINES: usize = 200;

#[derive(Serialize)]
pub(super) struct Inspector {
    listings: Vec<Listing>,
    /// From cases that have no listing, such as those that did not compile.
    messages: Vec<String>,
}

#[derive(Serialize)]
struct Listing {
    label: String,
    compile_time: String,
    /// What the driver tells of each stage.
    figures: Vec<String>,
    cases: Vec<String>,
    sources: Vec<Source>,
    assembly: Vec<Stretch>,
    lmem_lines: usize,
    messages: Vec<String>,
}

#[derive(Serialize)]
struct Source {
    stage: String,
    text: String,
    /// How many lines follow `text`, and the listing and the source in it that end in the same ones.
    shared: Option<[usize; 3]>,
}

/// Lines of assembly in a row that look alike.
#[derive(Serialize)]
struct Stretch {
    kind: Kind,
    text: String,
    lines: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Plain,
    Lmem,
    Omitted,
}

pub(super) fn of(record: &Record) -> Inspector {
    let space = Space::of(&[record]);
    let varying = space.varying(record.cases.iter());
    let allowance = (ASSEMBLY_LINES / record.shaders.len().max(1)).max(LEAST_ASSEMBLY_LINES);
    let mut whole_sources = WholeSources::new();
    let uses =
        record.cases.iter().flat_map(|case| distinct(&case.shaders).into_iter().map(move |&place| (place, case)));
    let uses = grouped(uses, |(place, _)| *place);
    let listings = record.shaders.iter().enumerate().map(|(place, listing)| {
        let cases = uses.get(&place).into_iter().flatten().map(|(_, case)| *case);
        let assembly = plain_lines(listing.assembly.as_deref().unwrap_or_default());
        let sources = listing.sources.iter().enumerate();
        Listing {
            label: plain(&listing.label),
            compile_time: time(listing.compile_ms),
            figures: listing.stages.iter().map(stage_text).collect(),
            cases: cases.clone().map(|case| space.label(case, &varying)).filter(|label| !label.is_empty()).collect(),
            sources: sources.map(|(stage, source)| shortened(source, [place, stage], &mut whole_sources)).collect(),
            assembly: stretches(&assembly, allowance),
            lmem_lines: assembly.lines().filter(|line| is_lmem_line(line)).count(),
            messages: messages(cases),
        }
    });
    let unlisted = record.cases.iter().filter(|case| case.shaders.iter().all(|place| *place >= record.shaders.len()));
    Inspector { listings: listings.collect(), messages: messages(unlisted) }
}

fn messages<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> Vec<String> {
    Vec::from_iter(distinct(cases.flat_map(|case| &case.driver_messages).map(|message| plain_lines(message))))
}

/// The latest source that is shown in full and its place, by its last lines.
type WholeSources<'a> = HashMap<Vec<&'a str>, ([usize; 2], &'a str)>;

/// Variants of a shader differ only in the defines at their top.
fn shortened<'a>(source: &'a ShaderSource, place: [usize; 2], whole: &mut WholeSources<'a>) -> Source {
    let lines: Vec<&str> = source.text.lines().collect();
    let ending = lines[lines.len().saturating_sub(LEAST_SHARED_LINES)..].to_vec();
    let shared_lines = |other: &str| lines.iter().rev().zip(other.lines().rev()).take_while(|(a, b)| *a == b).count();
    let shared = whole.get(&ending).map(|&([listing, stage], text)| [shared_lines(text), listing, stage]);
    let shared = shared.filter(|[count, ..]| *count >= LEAST_SHARED_LINES && *count > lines.len() / 2);
    if shared.is_none() {
        whole.insert(ending, (place, &source.text));
    }
    let own = &lines[..lines.len() - shared.map_or(0, |[count, ..]| count)];
    Source { stage: plain(&source.stage), text: plain_lines(&own.join("\n")), shared }
}

/// A listing longer than `allowance` keeps its start, and after that only `lmem` lines.
fn stretches(assembly: &str, allowance: usize) -> Vec<Stretch> {
    let opening = if assembly.lines().count() <= allowance { allowance } else { allowance * 3 / 4 };
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut shown = 0;
    for line in assembly.lines() {
        let kind = match is_lmem_line(line) {
            true if shown < allowance => Kind::Lmem,
            false if shown < opening => Kind::Plain,
            _ => Kind::Omitted,
        };
        let text = if kind == Kind::Omitted { String::new() } else { format!("{line}\n") };
        shown += usize::from(kind != Kind::Omitted);
        match stretches.last_mut().filter(|last| last.kind == kind) {
            Some(last) => {
                last.text += &text;
                last.lines += 1;
            }
            None => stretches.push(Stretch { kind, text, lines: 1 }),
        }
    }
    stretches
}
