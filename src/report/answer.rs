//! A finding as every format shows it: one sentence, a small table and its notes.

use super::words::plain;
use super::{Cells, merged_order};
use crate::measure::{Finding, Verdict};

/// A stranger's record may have any number.
const MOST_ROWS: usize = 64;
const MOST_COLUMNS: usize = 12;

/// Free of control characters, but not escaped for any markup.
#[derive(Clone, serde::Serialize)]
pub struct Answer {
    pub claim: String,
    pub verdict: Verdict,
    pub sentence: String,
    pub cells: Cells,
    pub notes: Vec<String>,
}

impl Answer {
    pub fn of(finding: &Finding) -> Self {
        let prose = |text: &String| plain(&text.replace('`', ""));
        let rows = &finding.table[..finding.table.len().min(MOST_ROWS)];
        let mut cells = Cells { rows: vec![Vec::new(); rows.len()], ..Cells::default() };
        let titles = merged_order(rows.iter().map(|row| row.keys().take(MOST_COLUMNS).map(String::as_str)));
        for title in titles.into_iter().take(MOST_COLUMNS) {
            let column = || rows.iter().map(|row| row.get(title).map(prose));
            let is_number = |text: String| text.starts_with(|first: char| first.is_ascii_digit());
            cells.add(title, column().flatten().all(is_number), column());
        }
        // The first release had no other words than the evidence.
        let sentence = prose(if finding.answer.is_empty() { &finding.evidence } else { &finding.answer });
        let notes = finding.notes.iter().map(prose).collect();
        Self { claim: plain(&finding.claim), verdict: finding.verdict, sentence, cells, notes }
    }
}
