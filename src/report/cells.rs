//! The table of a record's cases, as text that any format can lay out.

use indexmap::IndexSet;

use super::distinct;
use super::space::{Space, canonical};
use super::words::{metric_text, plain, time};
use crate::gpu::ShaderListing;
use crate::measure::{CaseResult, Metric, Record, Status, label_of};

/// Cases that have more passes between them share too few for columns to be of use.
const MOST_PASS_COLUMNS: usize = 6;

/// Free of control characters, but not escaped for any markup.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Cells {
    /// The axes that do not vary, as `name=value name=value`.
    pub fixed: String,
    pub header: Vec<String>,
    /// For each column, whether it holds numbers and so aligns right.
    pub numeric: Vec<bool>,
    /// One for each of the record's cases, in order. The status is last.
    pub rows: Vec<Vec<String>>,
    /// Each starts with the mark that its cases have in their status, such as `[1]`.
    pub footnotes: Vec<String>,
}

impl Cells {
    /// With the headline metrics only.
    pub fn of(record: &Record) -> Self {
        Self::with_metrics(record, metrics(record).into_iter().filter(|metric| metric.headline))
    }

    pub(super) fn with_metrics(record: &Record, metrics: impl IntoIterator<Item = Metric>) -> Self {
        let cases = &record.cases;
        let mut cells = Self { rows: vec![Vec::new(); cases.len()], ..Self::default() };
        cells.add_axes(record);
        cells.add("median", true, cases.iter().map(|case| case.median_ms.map(time)));
        cells.add("95% interval", true, cases.iter().map(interval));
        let processes = |case: &CaseResult| Some(case.samples_per_process.len()).filter(|count| *count > 0);
        cells.add("processes", true, cases.iter().map(|case| Some(processes(case)?.to_string())));
        if cases.iter().any(|case| case.passes.len() > 1) && pass_names(cases).len() <= MOST_PASS_COLUMNS {
            for pass in pass_names(cases) {
                cells.add(pass, true, cases.iter().map(|case| pass_text(case, pass)));
            }
        }
        for metric in metrics {
            let text = |case: &CaseResult| Some(metric_text(&metric, case.metrics.get(&metric.name)?));
            let numeric = cases.iter().any(|case| case.metric(&metric.name).is_some());
            cells.add(&metric.name.replace('_', " "), numeric, cases.iter().map(text));
        }
        let is_compiled = |case: &CaseResult| record.compiled_only && case.status == Status::Ok;
        let status = |case| if is_compiled(case) { "compiled".into() } else { standing(case) };
        cells.add_noted("status", cases.iter().map(|case| (status(case), why_unranked(case))));
        cells
    }

    /// A row for each stage of these programs, which come with a word on their cases.
    fn of_programs(programs: &[(String, &ShaderListing)]) -> Self {
        let by_file = super::grouped(programs, |(cases, own)| (cases.as_str(), own.label.split(' ').next()));
        // Its file, and the first word that tells it from the cases' other programs of that file.
        let name = |cases: &str, own: &ShaderListing| {
            let alike = &by_file[&(cases, own.label.split(' ').next())];
            let words = own.label.split(' ').enumerate();
            let differs = |at, word| alike.iter().any(|(_, other)| other.label.split(' ').nth(at) != Some(word));
            Vec::from_iter(words.filter(|&(at, word)| at == 0 || differs(at, word)).map(|(_, word)| word).take(2))
                .join(" ")
        };
        let stages = programs.iter().flat_map(|(cases, own)| (0..own.sources.len()).map(move |at| (cases, *own, at)));
        let stages = Vec::from_iter(stages);
        let mut cells = Self { rows: vec![Vec::new(); stages.len()], ..Self::default() };
        let once = |at: usize, text: &str| Some(if at == 0 { text.to_owned() } else { " ".into() });
        cells.add(
            "cases with",
            false,
            stages.iter().map(|(cases, _, at)| once(*at, cases).filter(|_| !cases.is_empty())),
        );
        cells.add("program", false, stages.iter().map(|(cases, own, at)| once(*at, &name(cases, own))));
        cells.add("link time", true, stages.iter().map(|(_, own, at)| once(*at, &time(own.compile_ms))));
        cells.add("stage", false, stages.iter().map(|(_, own, at)| Some(own.sources[*at].stage.clone())));
        let told = programs.iter().flat_map(|(_, own)| &own.stages);
        for name in super::merged_order(told.map(|stage| stage.figures.keys().map(String::as_str))) {
            let figure = |(_, own, at): &(_, &ShaderListing, usize)| {
                let stage = own.stages.iter().find(|stage| stage.stage == own.sources[*at].stage)?;
                Some(stage.figures.get(name)?.to_string())
            };
            cells.add(&name.replace('_', " "), true, stages.iter().map(figure));
        }
        cells
    }

    /// Of a record that was only compiled. Others have no rows.
    pub(super) fn of_compiled(record: &Record) -> Self {
        let (axes, cases) = (record.varying_axes(), record.cases.iter().filter(|_| record.compiled_only));
        let uses = cases.flat_map(|case| case.shaders.iter().map(move |&place| (place, case)));
        let program = |(place, uses): (usize, Vec<(usize, &CaseResult)>)| {
            let is_shared = |(axis, value): &(&String, _)| {
                axes.0.contains(*axis) && uses.iter().all(|(_, case)| case.params.get(*axis) == Some(*value))
            };
            Some((label_of(uses[0].1.params.iter().filter(is_shared)), record.shaders.get(place)?))
        };
        Self::of_programs(&Vec::from_iter(super::grouped(uses, |(place, _)| *place).into_iter().filter_map(program)))
    }

    /// A column with nothing in it is left out.
    pub(super) fn add(&mut self, title: &str, numeric: bool, column: impl Iterator<Item = Option<String>>) {
        let column: Vec<Option<String>> = column.map(|cell| cell.filter(|text| !text.is_empty())).collect();
        if column.iter().any(Option::is_some) {
            self.header.push(plain(title));
            self.numeric.push(numeric);
            for (row, cell) in self.rows.iter_mut().zip(column) {
                row.push(cell.map_or("-".into(), |text| plain(&text)));
            }
        }
    }

    fn add_axes(&mut self, record: &Record) {
        let (space, cases) = (Space::of(&[record]), &record.cases);
        let varying = space.varying(cases.iter());
        for &name in &varying {
            let numeric = cases.iter().filter_map(|case| case.params.get(name)).all(|value| value.is_number());
            self.add(name, numeric, cases.iter().map(|case| case.params.get(name).map(canonical)));
        }
        let setting = |name: &&str| Some(format!("{name}={}", space.text(cases.first()?, name)?));
        let fixed = space.names.iter().filter(|name| !varying.contains(name)).filter_map(setting);
        self.fixed = plain(&fixed.collect::<Vec<_>>().join(" "));
    }

    /// A column of words, each with a footnote if it has a reason. Equal reasons share one.
    pub(super) fn add_noted(&mut self, title: &str, column: impl Iterator<Item = (String, Option<String>)>) {
        let mut notes = IndexSet::new();
        let marked = column.map(|(word, reason)| match reason {
            Some(reason) => format!("{word} [{}]", notes.insert_full(format!("{word}: {reason}")).0 + 1),
            None => word,
        });
        self.add(title, false, marked.map(Some));
        self.footnotes = notes.iter().zip(1..).map(|(note, mark)| format!("[{mark}] {note}")).collect();
    }
}

/// The status, or `unranked` for a case that is ok but takes no part in comparisons, or `unverified`.
pub(super) fn standing(case: &CaseResult) -> String {
    match case.status {
        Status::Ok if !case.is_ranked() => "unranked".into(),
        Status::Ok if !case.checked => "unverified".into(),
        status => status.to_string(),
    }
}

/// `None` for a ranked case.
pub(super) fn why_unranked(case: &CaseResult) -> Option<String> {
    let reason = match (case.status, &case.unranked) {
        _ if case.is_ranked() => return None,
        (Status::Ok, Some(reason)) => reason,
        (Status::Ok, None) if !case.checked => "its output was not checked",
        (Status::Ok, None) => "it left out fragments of some pixels",
        _ => case.reason.as_deref().unwrap_or("no reason was recorded"),
    };
    Some(plain(reason))
}

/// The record's metrics, and then any that its cases have without a description.
pub(super) fn metrics(record: &Record) -> Vec<Metric> {
    let names = distinct(record.cases.iter().flat_map(|case| case.metrics.keys()));
    let undeclared = names.into_iter().filter(|name| record.metrics.iter().all(|metric| metric.name != **name));
    let guess = |name: &String| Metric {
        headline: record.metrics.is_empty(),
        ..Metric::new(name, if name.ends_with("bytes") { "bytes" } else { "" }, "")
    };
    record.metrics.iter().cloned().chain(undeclared.map(guess)).collect()
}

/// Every pass, each placed before those that follow it in a frame.
pub(super) fn pass_names<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Vec<&'a str> {
    super::merged_order(cases.into_iter().map(|case| case.passes.keys().map(String::as_str)))
}

/// `±0.4%`, or a range where it is too wide to be near symmetric.
fn interval(case: &CaseResult) -> Option<String> {
    let ([low, high], median) = (case.interval_ms?, case.median_ms?);
    let reach = (high - median).max(median - low) / median;
    Some(if median > 0.0 && (0.0..0.1).contains(&reach) {
        format!("±{:.1}%", (reach * 100.0).max(0.1))
    } else {
        format!("{} to {}", time(low).trim_end_matches(" ms"), time(high))
    })
}

/// `17.9 ms (73%)`
fn pass_text(case: &CaseResult, pass: &str) -> Option<String> {
    let ms = *case.passes.get(pass)?;
    let share = ms / case.passes.values().sum::<f64>();
    Some(if (0.0..=1.0).contains(&share) { format!("{} ({:.0}%)", time(ms), share * 100.0) } else { time(ms) })
}
