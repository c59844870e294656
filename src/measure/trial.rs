//! One test of a claim: its verdict, the words that say it, and its row in the finding's table.

use std::fmt::Display;

use indexmap::IndexMap;

use super::{CaseResult, Difference, MARGIN, Ratio, Record, Verdict, milliseconds};

/// Cells by the titles of their columns.
pub type Row = IndexMap<String, String>;

#[derive(Clone, Debug)]
pub struct Trial {
    pub verdict: Verdict,
    /// A sentence with its number, and no full stop.
    pub says: String,
    /// What that rests on, for a reader who has no table.
    pub figures: String,
    pub rows: Vec<Row>,
    /// The places of the cases to chart.
    pub cases: Vec<usize>,
    /// How much it speaks for the claim. Of several answers to a question, the weightiest is told.
    pub weight: f64,
}

impl Trial {
    pub fn new(verdict: impl Into<Verdict>, says: impl Into<String>) -> Self {
        let (figures, rows, cases, weight) = Default::default();
        Self { verdict: verdict.into(), says: says.into(), figures, rows, cases, weight }
    }

    pub fn measured(says: impl Into<String>) -> Self {
        Self::new(Verdict::Measured, says)
    }

    /// A cell without text is left out.
    pub fn row<'a>(mut self, cells: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        let filled = cells.into_iter().filter(|(_, text)| !text.is_empty());
        self.rows.push(filled.map(|(title, text)| (title.to_owned(), text)).collect());
        self
    }

    /// A further cell in its last row.
    pub fn cell(mut self, title: &str, text: impl Display) -> Self {
        self.rows.last_mut().into_iter().for_each(|row| drop(row.insert(title.into(), text.to_string())));
        self
    }

    pub fn judged(self, verdict: Verdict) -> Self {
        Self { verdict, ..self }
    }

    pub fn weighing(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    /// The trial of the opposite claim.
    pub fn negated(self) -> Self {
        Self { verdict: !self.verdict, weight: -self.weight, ..self }
    }

    /// With the rows and cases of the trials that it sums up.
    pub fn resting_on(mut self, others: impl IntoIterator<Item = Self>) -> Self {
        for other in others {
            self.rows.extend(other.rows);
            self.cases.extend(other.cases);
        }
        self
    }

    pub(super) fn in_full(&self) -> String {
        let Self { says, figures, .. } = self;
        if figures.is_empty() { format!("{says}.") } else { format!("{says}: {figures}.") }
    }
}

/// The times of two cases.
#[derive(Clone, Copy)]
pub struct Race {
    /// The first one's time over the second's.
    pub ratio: Ratio,
    times: [f64; 2],
    /// Their places in the record.
    pub cases: [usize; 2],
    verb: &'static str,
}

impl Record {
    /// Both are among its cases.
    pub fn race(&self, one: &CaseResult, other: &CaseResult) -> Option<Race> {
        let cases = [self.cases.element_offset(one)?, self.cases.element_offset(other)?];
        Some(Race { ratio: one.ratio_to(other)?, times: [one.median_ms?, other.median_ms?], cases, verb: "runs" })
    }
}

impl Race {
    /// What the two do, if they do not just run.
    pub fn doing(self, verb: &'static str) -> Self {
        Self { verb, ..self }
    }

    /// The trial of a claim that the first is slower. `conditions` follow the sentence, as in "at radius 2".
    pub fn slower(&self, names: [&dyn Display; 2], conditions: &str) -> Trial {
        self.trial(names, conditions, ("slowdown", self.ratio))
    }

    pub fn faster(&self, names: [&dyn Display; 2], conditions: &str) -> Trial {
        self.trial(names, conditions, ("speed-up", self.ratio.inverse()))
    }

    /// For a question, which any clear ratio answers.
    pub fn measured(&self, names: [&dyn Display; 2], conditions: &str) -> Trial {
        let trial = self.trial(names, conditions, ("time ratio", self.ratio));
        Trial { verdict: Verdict::Measured, weight: trial.weight.abs(), ..trial }
    }

    /// The ratio runs the way that the claim does, so above 1 speaks for it.
    fn trial(&self, [one, other]: [&dyn Display; 2], conditions: &str, (title, ratio): (&str, Ratio)) -> Trial {
        let [own_time, other_time] = self.times.map(milliseconds);
        let (one, other) = (one.to_string(), other.to_string());
        let says = format!("{one} {} {} {other} {conditions}", self.verb, self.ratio.in_words());
        let trial = Trial {
            figures: format!("{own_time} against {other_time}, {ratio}"),
            cases: self.cases.into(),
            weight: ratio.value.ln(),
            ..Trial::new(ratio.is_slower(), says.trim_end())
        };
        trial.row([("", conditions.into()), (&one, own_time), (&other, other_time), (title, ratio.to_string())])
    }
}

impl Ratio {
    pub fn inverse(&self) -> Self {
        let interval = self.interval.map(|[low, high]| [high.recip(), low.recip()]);
        Self { value: self.value.recip(), interval, ..*self }
    }

    /// `8.1 times slower than`, `12% faster than`
    pub fn in_words(&self) -> String {
        let apart = |ratio: f64| {
            let (factor, way) = if ratio < 1.0 { (ratio.recip(), "faster") } else { (ratio, "slower") };
            match factor {
                ..1.5 => format!("{:.0}% {way}", (factor - 1.0) * 100.0),
                ..9.95 => format!("{factor:.1} times {way}"),
                _ => format!("{factor:.0} times {way}"),
            }
        };
        match (self.difference(MARGIN), self.interval) {
            (Difference::Same, _) => format!("as fast, within {}%, as", MARGIN * 100.0),
            (Difference::Unclear, Some([low, high])) if (low..=high).contains(&1.0) => {
                format!("between {} and {} than", apart(low), apart(high))
            }
            (Difference::Unclear, _) => format!("about {} than", apart(self.value)),
            _ => format!("{} than", apart(self.value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_says_what_happened_and_its_ratio_runs_with_the_claim() {
        for (own, noise, words, speed_up, verdict) in [
            (8.0, 1.001, "8.0 times slower than", "0.12x", Verdict::NotReproduced),
            (0.8, 1.001, "25% faster than", "1.25x", Verdict::Reproduced),
            (1.0, 1.001, "as fast, within 2.5%, as", "1.00x", Verdict::NotReproduced),
            (1.0, 1.1, "between 27% faster and 27% slower than", "1.00x", Verdict::Unclear),
        ] {
            let case = |ms: f64, noise| CaseResult {
                checked: true,
                median_ms: Some(ms),
                samples_ms: vec![ms / noise, ms, ms * noise],
                ..CaseResult::default()
            };
            let record = Record { cases: vec![case(own, noise), case(1.0, 1.0)], ..Record::default() };
            let race = record.race(&record.cases[0], &record.cases[1]).unwrap().doing("uploads");
            let trial = race.faster([&"A", &"B"], "");
            assert_eq!((trial.says, trial.verdict), (format!("A uploads {words} B"), verdict));
            assert!(trial.rows[0]["speed-up"].starts_with(speed_up), "{:?}", trial.rows);
        }
    }
}
