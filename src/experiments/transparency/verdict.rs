//! The end of a comparison: each technique's best setting, and the technique to choose.

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::{IndexMap, IndexSet};

use super::compare::Criteria;
use super::frames::TURN;
use super::verdict_words as words;
use crate::measure::{CaseResult, Difference, MARGIN, Params, Record, label_of, text_of};
use crate::oit::{CONDITIONS, Methods, Settings};

pub const SHADING: &str = "shading";
/// The worst region may have so many times the error that the whole may.
pub const REGION_ALLOWANCE: f64 = 10.0;
/// Of two settings outside the error, the faster is the better if its error is within this factor of the other's.
const ALIKE_ERROR: f64 = 1.05;

pub struct Judge<'a> {
    pub criteria: Criteria,
    pub methods: &'a Methods,
    /// The axes whose values the user chose.
    pub chosen: &'a [String],
}

/// Cases that can be named, under one condition or at their worst of all.
pub struct Ranking<'a> {
    /// Each technique's best setting, the best first.
    pub best: Vec<&'a CaseResult>,
    /// The first of those are within the error.
    pub within: usize,
    /// Each technique that has a setting which nothing beats on time, memory and error at once, the fastest first.
    pub unbeaten: Vec<&'a CaseResult>,
}

impl Judge<'_> {
    /// Merges each case's viewpoints into their worst, and adds the findings. Only the best settings keep their pictures.
    pub fn conclude(&self, record: &mut Record) {
        merge_viewpoints(record);
        self.label(&mut record.cases);
        let setting_of = |case: &CaseResult| label_without(&case.params, |axis| CONDITIONS.contains(&axis));
        let overall = Vec::from_iter(grouped(record.cases.clone(), setting_of).into_values().map(worst_of));
        let ranking = self.rank(&overall);
        let named = if overall.iter().any(words::has_fragments) { ranking.within.min(2) } else { 0 };
        record.winner = Some(ranking.best[..named].first().map(|case| case.params.clone()));
        record.findings = words::findings(record, &self.criteria, &ranking, &overall);

        let condition_of = |case: &CaseResult| label_without(&case.params, |axis| !CONDITIONS.contains(&axis));
        let conditions = grouped(record.cases.clone(), condition_of);
        for (condition, cases) in conditions.iter().filter(|_| conditions.len() > 1) {
            record.findings.push(words::finding_under(record, &self.criteria, condition, &self.rank(cases), cases));
        }

        let settings = Vec::from_iter(ranking.best.iter().map(|case| setting_of(case)));
        let is_shown = |case: &&CaseResult| self.can_be_named(case) && settings.contains(&setting_of(case));
        let alike = grouped(record.cases.iter().filter(is_shown), |case| {
            label_without(&case.params, |axis| axis == SHADING || !CONDITIONS.contains(&axis))
        });
        let changes =
            Vec::from_iter(alike.iter().filter_map(|(others, cases)| words::changes_of_rank(record, others, cases)));
        record.findings.extend(changes);

        let techniques = grouped(&overall, |case| self.technique_of(case));
        let best = IndexSet::<String>::from_iter(techniques.into_values().map(|own| setting_of(self.best_of(&own))));
        let places = Vec::from_iter(ranking.best[..named].iter().map(|case| setting_of(case)));
        let mut pictures = IndexSet::new();
        for case in &mut record.cases {
            let (setting, picture) = (setting_of(case), case.picture.take().map(|png| BASE64_STANDARD.encode(png)));
            let standing = match places.iter().position(|own| *own == setting) {
                Some(place) => ["winner", "runner-up"][place],
                None if !self.fits(case) => "too much memory",
                None if is_within(case) => "within the error",
                None => "outside the error",
            };
            if case.is_ranked() && words::has_fragments(case) {
                case.metrics.insert("standing".into(), standing.into());
            }
            case.metrics.insert("best".into(), u8::from(best.contains(&setting)).into());
            let all =
                picture.map(|png| ("picture".into(), png)).into_iter().chain(std::mem::take(&mut case.attachments));
            let kept = all.filter(|_| best.contains(&setting));
            case.pictures = kept.map(|(name, png)| (name, pictures.insert_full(png).0)).collect();
        }
        record.pictures = Vec::from_iter(pictures);
        let methods = IndexSet::<_>::from_iter(record.cases.iter().map(|case| case.params.get("method").cloned()));
        record.cases.sort_by_key(|case| (methods.get_index_of(&case.params.get("method").cloned()), case.is_outdone()));
    }

    /// Gives each case its name, and whether it is within the error.
    fn label(&self, cases: &mut [CaseResult]) {
        let all = Vec::from_iter(cases.iter().map(|case| case.params.clone()));
        for case in cases {
            let Ok(Settings { method, .. }) = self.methods.settings(&case.params) else { continue };
            let siblings = all.iter().filter(|other| other.get("method") == case.params.get("method"));
            let is_telling = |(name, value): &(&String, &serde_json::Value)| {
                let varies = siblings.clone().any(|other| other.get(*name) != Some(value));
                !CONDITIONS.contains(&name.as_str())
                    && (varies || method.axis(name).is_some_and(|axis| axis.default != **value))
            };
            let telling = case.params.iter().filter(is_telling).map(|(name, value)| (name.as_str(), value.clone()));
            let label = Settings::label_from(&method.name, telling);
            case.metrics.insert("technique".into(), label.into());
            if let Some(error) = error_of(case) {
                case.metrics.insert("within_error".into(), u8::from(error <= self.criteria.max_error).into());
            }
        }
    }

    /// The same for all the settings that vitro tried by itself.
    fn technique_of(&self, case: &CaseResult) -> String {
        let method = self.methods.settings(&case.params).map(|settings| settings.method).ok();
        let is_tried = |name: &str| {
            let (Some(method), value) = (&method, &case.params[name]) else { return false };
            let is_default = method.axis(name).is_some_and(|axis| axis.default == *value);
            method.compared.iter().any(|(axis, values)| axis == name && (is_default || values.contains(value)))
        };
        label_without(&case.params, |axis| {
            CONDITIONS.contains(&axis) || is_tried(axis) && !self.chosen.iter().any(|own| own == axis)
        })
    }

    fn fits(&self, case: &CaseResult) -> bool {
        self.criteria
            .max_memory
            .is_none_or(|mib| case.metric("gpu_bytes").is_none_or(|bytes| bytes <= mib * 1_048_576.0))
    }

    fn can_be_named(&self, case: &CaseResult) -> bool {
        case.is_ranked() && case.median_ms.is_some() && error_of(case).is_some() && self.fits(case)
    }

    /// The fastest within the error, or else among those with the least. Where time cannot tell, the error does.
    fn best_of<'a>(&self, cases: &[&'a CaseResult]) -> &'a CaseResult {
        let tier = |case: &CaseResult| (!self.can_be_named(case), !case.is_ranked(), !case.has_fault());
        let top = cases.iter().copied().filter(|case| cases.iter().all(|other| tier(case) <= tier(other)));
        let error = |case: &CaseResult| error_of(case).unwrap_or(1.0);
        let least = top.clone().map(error).fold(1.0, f64::min);
        let allowed = if least <= self.criteria.max_error { self.criteria.max_error } else { least * ALIKE_ERROR };
        let mut good = Vec::from_iter(top.filter(|case| error(case) <= allowed));
        good.sort_by(|a, b| ms_of(a).total_cmp(&ms_of(b)));
        let as_fast = good.iter().copied().filter(|case| !is_surely_slower(case, good[0]));
        as_fast.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(cases[0])
    }

    fn rank<'a>(&self, cases: &'a [CaseResult]) -> Ranking<'a> {
        let mut candidates = Vec::from_iter(cases.iter().filter(|case| self.can_be_named(case)));
        candidates.sort_by(|a, b| ms_of(a).total_cmp(&ms_of(b)));
        let techniques = grouped(candidates.iter().copied(), |case| self.technique_of(case));
        let mut best = Vec::from_iter(techniques.values().map(|own| self.best_of(own)));
        let order = |case: &CaseResult| {
            if is_within(case) { (false, ms_of(case)) } else { (true, error_of(case).unwrap_or(1.0)) }
        };
        best.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal));
        let is_unbeaten = |case: &&CaseResult| !candidates.iter().any(|other| beats(other, case));
        let unbeaten = techniques.values().map(|own| Vec::from_iter(own.iter().copied().filter(is_unbeaten)));
        let mut unbeaten = Vec::from_iter(unbeaten.filter(|own| !own.is_empty()).map(|own| self.best_of(&own)));
        unbeaten.sort_by(|a, b| ms_of(a).total_cmp(&ms_of(b)));
        Ranking { within: best.iter().filter(|case| is_within(case)).count(), unbeaten, best }
    }
}

/// What `--max-error` is held against.
fn error_of(case: &CaseResult) -> Option<f64> {
    Some(case.metric("flip_covered")?.max(case.metric("flip_worst")? / REGION_ALLOWANCE))
}

fn is_within(case: &CaseResult) -> bool {
    case.metric("within_error") == Some(1.0)
}

fn ms_of(case: &CaseResult) -> f64 {
    case.median_ms.unwrap_or(0.0)
}

pub fn is_surely_slower(case: &CaseResult, other: &CaseResult) -> bool {
    case.ratio_to(other).is_some_and(|ratio| ratio.difference(MARGIN) == Difference::Slower)
}

fn beats(case: &CaseResult, other: &CaseResult) -> bool {
    let [own, theirs] = [case, other].map(|case| (case.metric("gpu_bytes"), case.metric("flip_covered")));
    ms_of(case) <= ms_of(other)
        && own.0 <= theirs.0
        && own.1 <= theirs.1
        && (own != theirs || is_surely_slower(other, case))
}

fn label_without(params: &Params, is_left_out: impl Fn(&str) -> bool) -> String {
    label_of(params.iter().filter(|(axis, _)| !is_left_out(axis)))
}

fn grouped<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> String) -> IndexMap<String, Vec<T>> {
    let mut groups = IndexMap::<String, Vec<T>>::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}

fn merge_viewpoints(record: &mut Record) {
    let turns: IndexSet<String> = record.cases.iter().filter_map(|case| case.params.get(TURN)).map(text_of).collect();
    let turns = Vec::from_iter(turns).join(",");
    for case in &mut record.cases {
        if let Some(work) = case.work.as_mut().filter(|_| !turns.is_empty()) {
            work.insert("viewpoints".into(), turns.clone());
        }
        case.metrics.extend(case.params.shift_remove(TURN).map(|turn| ("worst_turn".into(), turn)));
    }
    let views = grouped(std::mem::take(&mut record.cases), |case| label_of(&case.params));
    record.cases = views.into_values().map(worst_of).collect();
}

/// The time is that of the slowest, each metric is its own worst, and the pictures are those with most error.
fn worst_of(mut views: Vec<CaseResult>) -> CaseResult {
    views.sort_by(|a, b| error_of(b).unwrap_or(0.0).total_cmp(&error_of(a).unwrap_or(0.0)));
    let (mut metrics, picture, attachments) = {
        let CaseResult { metrics, picture, attachments, .. } = &views[0];
        (metrics.clone(), picture.clone(), attachments.clone())
    };
    let figures =
        views.iter().flat_map(|view| &view.metrics).filter(|(name, value)| *name != "worst_turn" && value.is_number());
    for (name, value) in figures {
        let worst = metrics.entry(name.clone()).or_insert(value.clone());
        let less_is_worse = matches!(name.as_str(), "psnr" | "checked_pixels" | "within_error");
        if (value.as_f64() > worst.as_f64()) != less_is_worse {
            *worst = value.clone();
        }
    }
    let badness = |case: &CaseResult| (case.has_fault(), !case.is_ranked(), ms_of(case).to_bits());
    CaseResult { metrics, picture, attachments, ..views.into_iter().max_by_key(badness).unwrap_or_default() }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::measure::{Status, Verdict};

    /// `settings` as in `weighted weight=eq7`, and then milliseconds, MiB and error.
    fn case(settings: &str, [ms, mib, flip]: [f64; 3]) -> CaseResult {
        let value = |text: &str| text.parse().unwrap_or(Value::from(text));
        let pair = |word: &str| {
            word.split_once('=').map_or(("method".into(), word.into()), |own| (own.0.into(), value(own.1)))
        };
        let case = json!({
            "params": Params::from_iter(settings.split(' ').map(pair)), "status": "ok", "checked": true, "median_ms": ms,
            "samples_ms": [ms * 0.999, ms, ms * 1.001],
            "metrics": {
                "flip_covered": flip, "flip_worst": flip, "psnr": 50.0 - flip, "gpu_bytes": mib * 1_048_576.0,
                "fragments": 9, "deepest": 3,
            },
        });
        serde_json::from_value(case).unwrap()
    }

    fn with(mut case: CaseResult, metric: &str, value: f64) -> CaseResult {
        case.metrics.insert(metric.into(), value.into());
        case
    }

    /// Also the winner's settings, the verdict and its evidence.
    fn concluded(cases: &[CaseResult], criteria: Criteria) -> (Record, String, Verdict, String) {
        let mut record = Record { cases: cases.to_vec(), ..Record::default() };
        Judge { criteria, methods: Methods::built_in(), chosen: &["layers".into()] }.conclude(&mut record);
        let (winner, first) =
            (label_of(&record.winner.clone().unwrap().unwrap_or_default()), record.findings[0].clone());
        (record, winner, first.verdict, first.evidence)
    }

    fn within(max_error: f64) -> Criteria {
        Criteria { max_error, ..Criteria::default() }
    }

    #[test]
    fn the_worst_viewpoint_decides() {
        let cases = [
            case("weighted turn=0", [2.0, 1.0, 0.001]),
            case("weighted turn=180", [1.0, 1.0, 0.5]),
            case("tuned turn=0", [3.0, 1.0, 0.0]),
            case("tuned turn=180", [4.0, 1.0, 0.0]),
        ];
        let (record, _, verdict, evidence) = concluded(&cases, within(0.01));
        let weighted = &record.cases[0];
        let metrics = ["flip_covered", "psnr", "worst_turn", "within_error"].map(|name| weighted.metric(name).unwrap());
        assert_eq!((record.cases.len(), weighted.median_ms, metrics), (2, Some(2.0), [0.5, 49.5, 180.0, 0.0]));
        assert!(verdict == Verdict::Measured && evidence.starts_with("tuned (4.00 ms"), "{evidence}");
        assert_eq!(concluded(&cases, within(0.5)).1, "method=weighted");
    }

    #[test]
    fn a_wrong_or_unchecked_technique_is_never_named_and_a_close_one_is_unclear() {
        let mut cases = vec![
            CaseResult { status: Status::Wrong, ..case("sorted turn=90", [1.0, 1.0, 0.0]) },
            case("sorted turn=0", [2.0, 1.0, 0.0]),
            CaseResult { checked: false, ..case("weighted", [1.0, 1.0, 0.0]) },
        ];
        let (_, winner, verdict, _) = concluded(&cases, within(1.0));
        assert_eq!((winner.as_str(), verdict), ("", Verdict::Untested));
        cases.splice(..2, [case("rbs", [9.01, 1.0, 0.0]), case("tuned", [9.0, 1.0, 0.0])]);
        let (_, _, verdict, evidence) = concluded(&cases, within(1.0));
        assert!(verdict == Verdict::Unclear && evidence.starts_with("tuned") && evidence.contains("rbs"), "{evidence}");
    }

    #[test]
    fn each_technique_stands_at_its_best_within_the_limits() {
        let cases = [
            case("weighted weight=eq9 precision=single", [5.0, 30.0, 0.2]),
            case("weighted weight=eq7 precision=single", [5.0, 30.0, 0.1]),
            case("weighted weight=eq7 precision=half", [1.0, 20.0, 0.102]),
            case("k-buffer layers=4", [3.0, 60.0, 0.009]),
            case("k-buffer layers=8", [4.0, 90.0, 0.001]),
            with(case("sorted", [1.5, 10.0, 0.002]), "flip_worst", 0.3),
            with(case("peeling pass_limit=4", [8.0, 50.0, 0.003]), "truncated_pixels", 5.0),
            case("tuned", [2.0, 80.0, 0.0]),
        ];
        let (record, winner, _, evidence) = concluded(&cases, within(0.01));
        assert!(
            winner == "method=tuned" && evidence.contains("runner-up is k-buffer layers=4 (3.00 ms, 60.0 MiB"),
            "{evidence}"
        );
        let best =
            record.cases.iter().filter(|case| !case.is_outdone()).map(|case| text_of(&case.metrics["technique"]));
        let expected = "weighted weight=eq7 precision=half; k-buffer layers=4; k-buffer layers=8; sorted; peeling pass_limit=4; tuned";
        assert_eq!(Vec::from_iter(best).join("; "), expected);
        let unbeaten =
            Vec::from_iter(record.findings[1].evidence.split("; ").map(|own| own.split(" (").next().unwrap()));
        assert_eq!(unbeaten, ["weighted weight=eq7 precision=half", "sorted", "tuned"]);

        let under = |mib| concluded(&cases, Criteria { max_memory: Some(mib), ..within(0.01) });
        assert_eq!([60.0, 50.0].map(|mib| under(mib).1), ["method=k-buffer layers=4", "method=peeling pass_limit=4"]);
        let (_, winner, verdict, evidence) = under(40.0);
        assert!(
            winner.is_empty() && verdict == Verdict::Measured && evidence.contains("nearest is sorted"),
            "{evidence}"
        );
        assert!(under(1.0).3.contains("sorted, with 10.0 MiB"));
    }

    #[test]
    fn of_settings_that_are_equally_fast_the_best_has_less_error() {
        let cases = [case("weighted weight=eq7", [5.0, 1.0, 0.2]), case("weighted weight=eq8", [5.001, 1.0, 0.1])];
        assert_eq!(concluded(&cases, within(0.5)).1, "method=weighted weight=eq8");
    }

    #[test]
    fn the_winner_holds_under_every_condition_and_each_has_its_own_finding() {
        let cases = [
            case("weighted opacity=0.1", [1.0, 1.0, 0.005]),
            case("weighted opacity=0.9", [1.0, 1.0, 0.3]),
            case("tuned opacity=0.1", [2.0, 1.0, 0.0]),
            case("tuned opacity=0.9", [3.0, 1.0, 0.0]),
        ];
        let (record, winner, ..) = concluded(&cases, within(0.01));
        let named = record.findings[2..].iter().map(|own| own.evidence.split(' ').next().unwrap());
        assert_eq!((winner.as_str(), Vec::from_iter(named)), ("method=tuned opacity=0.9", vec!["weighted", "tuned"]));
    }

    #[test]
    fn the_verdict_says_what_flatters_a_technique() {
        let tuned = case("tuned stage=compute", [1.0, 1.0, 0.0]);
        for (metric, usual, unusual, said) in [
            ("compute_advantage", 1.2, 31.0, "31 times as fast"),
            ("compute_advantage", 0.8, 0.25, "4 times as slow"),
            ("colour_spread", 40.0, 1.0, "--colour-by part"),
            ("deepest", 2.0, 1.0, "overlap nowhere"),
            ("fragments", 1.0, 0.0, "No transparent fragment"),
        ] {
            let says = |value| concluded(&[with(tuned.clone(), metric, value)], within(0.01)).3.contains(said);
            assert!(says(unusual) && !says(usual), "{metric}");
        }
    }
}
