//! What the three experiments' findings and charts have in common.

use indexmap::{IndexMap, IndexSet};
use serde::de::DeserializeOwned;

use crate::measure::{Params, Ranked, Record, label_of, text_of};

/// Of those that were timed.
pub fn fastest<'p, P: DeserializeOwned + PartialEq + Clone>(
    cases: &Ranked<P>,
    rivals: impl IntoIterator<Item = &'p P>,
) -> Option<&'p P> {
    let timed = rivals.into_iter().filter_map(|rival| Some((rival, cases.get(rival)?.median_ms?)));
    timed.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(rival, _)| rival)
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
