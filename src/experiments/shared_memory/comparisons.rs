//! What the three experiments' findings and charts have in common.

use indexmap::{IndexMap, IndexSet};
use serde::de::DeserializeOwned;

use crate::measure::{Params, Ranked, Ratio, Record, Trial, Verdict, label_of, text_of};

/// Two cases' times, and the conditions that they share.
pub struct Comparison {
    pub conditions: String,
    pub ratio: Ratio,
    pub figures: String,
}

impl Comparison {
    pub fn new(conditions: String, (ratio, figures): (Ratio, String)) -> Self {
        Self { conditions, ratio, figures }
    }
}

/// Of those that were timed.
pub fn fastest<'p, P: DeserializeOwned + PartialEq + Clone>(
    cases: &Ranked<P>,
    rivals: impl IntoIterator<Item = &'p P>,
) -> Option<&'p P> {
    let timed = rivals.into_iter().filter_map(|rival| Some((rival, cases.get(rival)?.median_ms?)));
    timed.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(rival, _)| rival)
}

/// The lowest and the highest ratio, in words.
pub fn extremes(comparisons: &[Comparison]) -> Option<String> {
    let by_ratio = |a: &&Comparison, b: &&Comparison| a.ratio.value.total_cmp(&b.ratio.value);
    let (lowest, highest) = (comparisons.iter().min_by(by_ratio)?, comparisons.iter().max_by(by_ratio)?);
    let cite = |comparison: &Comparison| format!("{}: {}.", comparison.conditions, comparison.figures);
    Some(match comparisons {
        [only] => format!("With {}", cite(only)),
        _ => format!("Lowest, with {} Highest, with {}", cite(lowest), cite(highest)),
    })
}

/// The verdict on a claim that `judge` holds for every comparison.
pub fn throughout(comparisons: &[Comparison], judge: impl Fn(&Ratio) -> Verdict) -> Option<Trial> {
    let verdicts: Vec<Verdict> = comparisons.iter().map(|comparison| judge(&comparison.ratio)).collect();
    let count = |wanted| verdicts.iter().filter(|verdict| **verdict == wanted).count();
    let (holds, fails, all) = (count(Verdict::Reproduced), count(Verdict::NotReproduced), verdicts.len());
    let evidence = format!("It holds in {holds} and fails in {fails} of {all}. {}", extremes(comparisons)?);
    Some((verdicts.into_iter().reduce(Verdict::and)?, evidence))
}

/// A default sweep is a few lines through many axes, and the user's may be any. So each chart holds the axes that
/// `held_for` names for its x at the values along which the most of x was measured.
pub fn focus_charts(record: &mut Record, held_for: fn(&str) -> &[&str]) {
    let mut charts = std::mem::take(&mut record.charts);
    for chart in &mut charts {
        let mut lines = IndexMap::<String, (Params, IndexSet<String>)>::new();
        for case in &record.cases {
            let held = held_for(&chart.x).iter();
            let held: Params =
                held.filter_map(|axis| Some((axis.to_string(), record.value_of(case, axis)?.clone()))).collect();
            let (_, places) = lines.entry(label_of(&held)).or_insert((held, IndexSet::new()));
            places.extend(record.value_of(case, &chart.x).map(text_of));
        }
        if let Some((label, (held, _))) = lines.into_iter().rev().max_by_key(|(_, (_, places))| places.len()) {
            chart.title = format!("{} ({label})", chart.title);
            chart.only.extend(held);
        }
    }
    record.charts = charts;
}
