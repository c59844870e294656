//! A B C D, each repeated by the GPU as often as the user types.

use anyhow::{Context, Result, bail, ensure};
use egui::text::LayoutJob;
use egui::{Color32, FontId, TextFormat, Ui};

use crate::app::live_tab::Bench;
use crate::app::live_times::LiveTimes;
use crate::app::{theme, widgets};
use crate::experiments::expansion::rule::{Rule, letter_of, repeated_letter};
use crate::experiments::expansion::{Expander, Method, difference};

const LARGEST: u32 = 2000;
const MOST_SHOWN: usize = 4000;
const RULE: Rule = Rule::Repeat { words: 1 };

pub struct Letters {
    counts: Vec<u32>,
    /// As read back.
    output: String,
    pub times: LiveTimes,
}

impl Letters {
    pub fn expand(bench: &Bench, method: Method, typed: &str) -> Result<Self> {
        let counts = parse(typed)?;
        let seed: Vec<u32> = (b'A'..).zip(&counts).map(|(letter, &count)| repeated_letter(letter, count)).collect();
        let mut expander = Expander::new(&mut bench.compiler(), method, RULE, counts.iter().fold(1, |a, &b| a.max(b)))?;
        expander.load(&seed, &[0])?;
        let mut times = LiveTimes::of_last(1);
        times.run(&bench.gpu, bench.clock, 1, |frame| expander.step(frame, 0))?;
        let output = expander.output()?;
        if let Some(difference) = difference(&output, &RULE.apply(&seed, 0), 1) {
            bail!("the GPU's letters are wrong: {difference}");
        }
        Ok(Self { counts, output: output.into_iter().map(letter_of).collect(), times })
    }

    pub fn show(&self, ui: &mut Ui) {
        widgets::section(ui, "In");
        // The GPU's output tells where it put each letter's first copy.
        let starts = ('A'..).zip(&self.counts).scan(0, |next, (letter, &count)| {
            let start = self.output.find(letter).unwrap_or(*next);
            *next = start + count as usize;
            Some(start.to_string())
        });
        let letters = ('A'..).take(self.counts.len());
        let rows = [
            ("input", Vec::from_iter(letters.clone().map(String::from))),
            ("count", self.counts.iter().map(u32::to_string).collect()),
            ("prefix sum", starts.collect()),
        ];
        let grid = |ui: &mut Ui| {
            for (title, cells) in rows {
                ui.weak(title);
                letters.clone().zip(cells).for_each(|cell| drop(ui.label(coloured([cell].into_iter(), 16.0, false))));
                ui.end_row();
            }
        };
        egui::ScrollArea::horizontal()
            .id_salt("counts")
            .show(ui, |ui| egui::Grid::new("counts").min_col_width(22.0).spacing([12.0, 4.0]).show(ui, grid));
        widgets::note(
            ui,
            "A prefix sum adds up the counts before it, and so is the place of that input's first output.",
            theme::QUIET,
        );
        let shown = &self.output[..self.output.len().min(MOST_SHOWN)];
        let cut =
            if shown.len() < self.output.len() { format!(", the first {MOST_SHOWN} shown") } else { String::new() };
        widgets::section(ui, &format!("Out of the GPU: {} letters{cut}", self.output.len()));
        let runs =
            shown.as_bytes().chunk_by(PartialEq::eq).map(|run| (run[0].into(), String::from_utf8_lossy(run).into()));
        let size = if shown.len() <= 100 { 28.0 } else { 14.0 };
        egui::ScrollArea::vertical().max_height(90.0).show(ui, |ui| ui.label(coloured(runs, size, true)));
    }
}

fn parse(typed: &str) -> Result<Vec<u32>> {
    let words =
        typed.split(|letter: char| letter.is_whitespace() || ",;".contains(letter)).filter(|word| !word.is_empty());
    let count = |word: &str| {
        let count = word.parse().ok().filter(|&count| count <= LARGEST);
        count.with_context(|| format!("a count is a whole number from 0 to {LARGEST}, not `{word}`"))
    };
    let counts: Vec<u32> = words.map(count).collect::<Result<_>>()?;
    ensure!(counts.len() <= 26, "there are {} counts, but only 26 letters", counts.len());
    Ok(counts)
}

fn coloured(pieces: impl Iterator<Item = (char, String)>, size: f32, break_anywhere: bool) -> LayoutJob {
    const COLOURS: [Color32; 5] = [theme::WARNING, Color32::LIGHT_BLUE, theme::GOOD, theme::ERROR, theme::TEXT];
    let mut job = LayoutJob::default();
    job.wrap.break_anywhere = break_anywhere;
    for (letter, text) in pieces {
        job.append(&text, 0.0, TextFormat::simple(FontId::monospace(size), COLOURS[letter as usize % COLOURS.len()]));
    }
    job
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_however_they_are_separated_and_bad_ones_are_named() {
        assert_eq!(parse(" 2,3; 5\u{a0}0, ").unwrap(), [2, 3, 5, 0]);
        assert!(parse("").unwrap().is_empty());
        for (typed, expected) in [("2 -1", "`-1`"), ("2001", "0 to 2000"), (&"1 ".repeat(27), "27 counts")] {
            assert!(parse(typed).unwrap_err().to_string().contains(expected), "{typed}");
        }
    }
}
