//! The claims of `banks`, and the number of banks as the times alone give it.

use super::work::{Access, Element, Memory, Pattern};
use crate::kernel::Api;
use crate::measure::{CLAIM_MARGIN, Chart, Finding, Holds, Ranked, Ratio, Record, Switch, Trial, Verdict};

type Cases<'a> = Ranked<'a, Pattern>;

/// Four banks or more make some power-of-two stride at least this much slower than stride 1.
const SIGN_OF_BANKS: f64 = 3.0;
/// From one power of two to the next, time either doubles or stays. This lies between.
const STILL_RISING: f64 = 1.4;
/// A slowdown follows the rule if it is within this factor of the degree. Loops and launches dilute it somewhat.
const RULE_TOLERANCE: f64 = 1.6;
/// Threads this far apart share no cache line, padded or not, so coalescing is equally lost for both.
const UNCOALESCED_BYTES: u32 = 256;

const BANKS: &str = "Why strides conflict";
const CURES: &str = "Why broadcasts and padding are free";

pub fn of(record: &Record) -> Vec<Finding> {
    let cases = Cases::of(record);
    let is_shared = |pattern: &Pattern| pattern.memory == Memory::Shared;
    let is_word = |pattern: &Pattern| is_shared(pattern) && pattern.element.bytes() == 4;
    // GLSL writes bytes and shorts with atomics, of which the rule says nothing.
    let is_atomic =
        |pattern: &Pattern| pattern.element.is_packed() && (pattern.api, pattern.access) == (Api::Glsl, Access::Write);
    let by_stride = |metrics| Chart { log_y: false, ..Chart::along("stride") }.showing("Slowdown by stride", metrics);
    let against_rule = cases.charted(by_stride(&["predicted", "slowdown"]));
    vec![
        cases
            .charted(by_stride(&["slowdown"]))
            .finding(
                Holds::InAny,
                "How many banks does shared memory have?",
                "shared memory with uint or float at stride 1 and at several powers of two, up to 64 or more",
                is_word,
                |cases| {
                    let most_strides = each_series(cases, |_, series| Some(series.len())).into_iter().max();
                    each_series(cases, |cases, series| {
                        bank_count(cases, series).filter(|_| Some(series.len()) == most_strides)
                    })
                },
            )
            .explained_by(BANKS),
        against_rule
            .finding(
                Holds::Alike,
                "Time follows the conflict degree that 32 banks of 4 bytes predict.",
                "shared memory with uint or float, at stride 1 and at an even stride",
                is_word,
                |cases| each_series(cases, follows_the_rule),
            )
            .explained_by(BANKS),
        against_rule
            .finding(
                Holds::Alike,
                "The same rule holds for vec2, vec4, and plain accesses to shorts and bytes.",
                "shared memory with one of those, at stride 1 and at a stride with conflicts",
                |pattern| is_shared(pattern) && !is_word(pattern) && !is_atomic(pattern),
                |cases| each_series(cases, follows_the_rule),
            )
            .explained_by(BANKS),
        cases
            .finding(
                Holds::Alike,
                "Threads that read one address get a broadcast, which is free.",
                "reads of shared memory at strides 0 and 1",
                |pattern| {
                    let is_read = is_shared(pattern) && pattern.access == Access::Read;
                    is_read && pattern.pitch() <= 1 && cases.includes(&Pattern { stride: 0, ..*pattern })
                },
                broadcasts,
            )
            .explained_by(CURES),
        cases
            .finding(
                Holds::InEvery,
                "Floats and ints behave alike.",
                "float and uint at the same stride",
                |pattern| {
                    pattern.element.bytes() == 4 && cases.includes(&Pattern { element: Element::Float, ..*pattern })
                },
                floats_and_ints,
            )
            .explained_by(BANKS),
        cases
            .finding(
                Holds::Alike,
                "Padding each row by one element cures the conflicts.",
                "shared memory at stride 1, and at a power of two with padding off and on",
                |pattern| {
                    let is_padded =
                        |other: &Pattern| other.padding == Switch::On && other.baseline() == pattern.baseline();
                    let is_compared =
                        |other: &Pattern| other.stride == pattern.stride || *pattern == pattern.baseline();
                    is_shared(pattern) && cases.has(|other| is_padded(other) && is_compared(other))
                },
                |cases| each_series(cases, padding_cures),
            )
            .explained_by(CURES),
        cases
            .finding(
                Holds::InAny,
                "Large power-of-two strides hurt global memory beyond what lost coalescing explains.",
                "global memory at a power-of-two stride of 256 bytes or more, with padding off and on",
                |pattern| {
                    !is_shared(pattern)
                        && pattern.stride.is_power_of_two()
                        && pattern.stride * pattern.element.bytes() >= UNCOALESCED_BYTES
                },
                channel_conflicts,
            )
            .explained_by("Why global memory is different"),
    ]
}

/// A series differs only in stride and padding.
fn each_series<T>(cases: &Cases, trial: impl Fn(&Cases, &[&Pattern]) -> Option<T>) -> Vec<T> {
    cases.grouped(|pattern| Some(pattern.baseline())).iter().filter_map(|series| trial(cases, series)).collect()
}

/// `uint reads`
fn kind(pattern: &Pattern) -> String {
    format!("{} {}s", pattern.element, pattern.access)
}

/// Doubling the stride halves the banks in use until one is left, so the time levels off where the stride equals
/// their number.
fn bank_count(cases: &Cases, series: &[&Pattern]) -> Option<Trial> {
    let base = series[0].baseline();
    let over = |one, other| cases.ratio(&Pattern { stride: one, ..base }, &Pattern { stride: other, ..base });
    let powers = series.iter().filter(|pattern| pattern.padding == Switch::Off && pattern.stride.is_power_of_two());
    let mut slowdowns: Vec<(u32, Ratio)> =
        powers.filter_map(|pattern| Some((pattern.stride, over(pattern.stride, 1)?))).collect();
    slowdowns.retain(|(stride, _)| *stride > 1);
    slowdowns.sort_by_key(|(stride, _)| *stride);
    let &(widest, _) = slowdowns.last().filter(|(stride, _)| *stride >= 16)?;
    let &(worst_stride, worst) = slowdowns.iter().max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
    let kind = kind(&base);

    let slowed = slowdowns.iter().map(|(_, ratio)| ratio.exceeds(SIGN_OF_BANKS)).reduce(Verdict::or)?;
    let slowest = format!("stride {worst_stride}, the slowest up to {widest}, is {} stride 1", worst.in_words());
    let row = |(stride, ratio): (u32, Ratio)| {
        [("", kind.clone()), ("stride", stride.to_string()), ("slowdown", ratio.to_string())]
    };
    let with_rows =
        |verdict, says: String| slowdowns.iter().copied().map(row).fold(Trial::new(verdict, says), Trial::row);
    match slowed {
        Verdict::NotReproduced => {
            return Some(with_rows(Verdict::Measured, format!("No banks were seen in {kind}: {slowest}")));
        }
        Verdict::Unclear => return Some(with_rows(slowed, format!("noise may hide the banks in {kind}: {slowest}"))),
        _ => {}
    }
    let rises = |one, other| over(one, other).map_or(Verdict::Unclear, |ratio| ratio.exceeds(STILL_RISING));
    let levels_off = |&&(stride, _): &&(u32, Ratio)| {
        let mut wider = slowdowns.iter().filter(|(other, _)| *other > stride);
        stride < widest
            && rises(stride, stride / 2) == Verdict::Reproduced
            && wider.all(|&(other, _)| rises(other, stride) == Verdict::NotReproduced)
    };
    let Some(&(banks, slowdown)) = slowdowns.iter().find(levels_off) else {
        return Some(with_rows(Verdict::Unclear, format!("the time of {kind} does not clearly level off: {slowest}")));
    };
    // A cache's lines also make time level off, but only banks make an odd stride fast again.
    let odd = series.iter().filter(|pattern| pattern.pitch() % 2 == 1 && pattern.pitch() > banks);
    let odd = odd.min_by_key(|pattern| pattern.pitch()).and_then(|odd| Some((odd.pitch(), cases.ratio(odd, &base)?)));
    let curve = format!("{kind} slow down until stride {banks}, by {:.1} times, and then no further", slowdown.value);
    let trial = match odd.map(|(_, ratio)| ratio.exceeds(slowdown.value / STILL_RISING)) {
        None | Some(Verdict::NotReproduced) => with_rows(Verdict::Measured, format!("{banks} banks: {curve}")),
        Some(_) => with_rows(Verdict::Unclear, format!("{curve}, but an odd stride is slow too")),
    };
    Some(odd.map(row).into_iter().fold(trial, Trial::row))
}

fn follows_the_rule(cases: &Cases, series: &[&Pattern]) -> Option<Trial> {
    let strided = series.iter().filter(|pattern| pattern.pitch() > 0 && ***pattern != pattern.baseline());
    let points: Vec<(&Pattern, f64, Ratio)> = strided
        .filter_map(|&pattern| {
            Some((pattern, pattern.conflict_degree().into(), cases.ratio(pattern, &pattern.baseline())?))
        })
        .collect();
    points.iter().find(|(_, degree, _)| *degree > 1.0)?;
    let verdicts = points.iter().map(|(_, degree, ratio)| ratio.is_near(*degree, RULE_TOLERANCE));
    let misfit = |(_, degree, ratio): &&(&Pattern, f64, Ratio)| (ratio.value / degree).ln().abs();
    let furthest @ (pattern, degree, ratio) = points.iter().max_by(|a, b| misfit(a).total_cmp(&misfit(b)))?;
    let stride = format!("stride {}{}", pattern.stride, if pattern.padding == Switch::On { " padded" } else { "" });
    let (kind, factor) = (kind(pattern), ratio.value);
    let says =
        format!("the worst fit is {kind} at {stride}, with {factor:.1} times the time where the rule says {degree}");
    let row = [("", kind), ("worst fit", stride), ("predicted", format!("{degree}x")), ("slowdown", ratio.to_string())];
    Some(Trial::new(verdicts.reduce(Verdict::and)?, says).weighing(misfit(&furthest)).row(row))
}

fn broadcasts(cases: &Cases) -> Vec<Trial> {
    let trial = |pattern: &Pattern| {
        let race = cases.race(pattern, &pattern.baseline())?;
        Some(race.slower([&"stride 0", &"stride 1"], &format!("in {}", kind(pattern))).negated())
    };
    cases.iter().map(|(pattern, _)| pattern).filter(|pattern| pattern.pitch() == 0).filter_map(trial).collect()
}

fn floats_and_ints(cases: &Cases) -> Vec<Trial> {
    let against_uint = |pattern: &Pattern| {
        let conditions = format!("in {} {}s at stride {}", pattern.memory, pattern.access, pattern.pitch());
        let race = cases.race(pattern, &Pattern { element: Element::Uint, ..*pattern })?;
        let trial = race.measured([&"float", &"uint"], &conditions).negated();
        Some(trial.judged(race.ratio.is_near(1.0, 1.0 + CLAIM_MARGIN)))
    };
    let floats = cases.iter().map(|(pattern, _)| pattern).filter(|pattern| pattern.element == Element::Float);
    floats.filter_map(against_uint).collect()
}

/// At the stride with the worst conflicts that the rule says padding removes.
fn padding_cures(cases: &Cases, series: &[&Pattern]) -> Option<Trial> {
    let unpadded = |pattern: &Pattern| Pattern { padding: Switch::Off, ..*pattern };
    let curable = series.iter().filter(|padded| {
        padded.conflict_degree() == 1
            && unpadded(padded).conflict_degree() > 1
            && cases.get(&unpadded(padded)).is_some()
    });
    let padded = curable.rev().max_by_key(|padded| unpadded(padded).conflict_degree())?;
    let (race, remainder) = (cases.race(padded, &unpadded(padded))?, cases.ratio(padded, &padded.baseline())?);
    let conditions = format!("in {} at stride {}", kind(padded), padded.stride);
    let mut trial = race.faster([&"a padded row", &"an unpadded one"], &conditions);
    trial.says += &match trial.verdict {
        Verdict::NotReproduced => ", so there is nothing that it cures".into(),
        _ => format!(", and {} stride 1", remainder.in_words()),
    };
    trial.verdict = trial.verdict.and(!remainder.exceeds(STILL_RISING));
    Some(trial.cell("padded over stride 1", remainder))
}

fn channel_conflicts(cases: &Cases) -> Vec<Trial> {
    let trial = |pattern: &Pattern| {
        let race = cases.race(pattern, &Pattern { padding: Switch::On, ..*pattern })?;
        let conditions = format!("in {} at stride {}", kind(pattern), pattern.stride);
        Some(race.slower([&"a power of two", &"a padded row"], &conditions))
    };
    let unpadded = cases.iter().map(|(pattern, _)| pattern).filter(|pattern| pattern.padding == Switch::Off);
    unpadded.filter_map(trial).collect()
}

#[cfg(test)]
mod tests {
    use Verdict::*;
    use serde_json::json;

    use super::super::super::testing::{finding, made_up};
    use super::super::Banks;
    use super::*;

    fn on_device(noise: f64, ms: impl Fn(Pattern) -> f64) -> Record {
        made_up(&Banks, noise, |pattern| (ms(pattern), json!({})))
    }

    fn verdicts(record: &Record) -> Vec<Verdict> {
        record.findings.iter().map(|finding| finding.verdict).collect()
    }

    #[test]
    fn a_device_that_obeys_the_rule_reproduces_it() {
        let record = on_device(0.001, |pattern| match pattern.memory {
            Memory::Shared => 0.05 + 0.13 * f64::from(pattern.conflict_degree()),
            Memory::Global => [1.0, 3.0][usize::from(pattern.pitch() == 4096)],
        });
        assert_eq!(
            verdicts(&record),
            [Measured, Reproduced, Reproduced, Reproduced, Reproduced, Reproduced, Reproduced]
        );
        let worst = record.cases.iter().find(|case| case.params["stride"] == 32).unwrap();
        assert_eq!(worst.metric("predicted"), Some(32.0));
        assert!((worst.metric("slowdown").unwrap() - 4.21 / 0.18).abs() < 1e-9);
    }

    #[test]
    fn the_number_of_banks_comes_from_the_times() {
        for banks in [8, 16, 32, 64] {
            let record =
                on_device(0.001, |pattern| f64::from(1 << pattern.pitch().max(1).trailing_zeros()).min(banks.into()));
            let Finding { verdict, evidence, .. } = finding(&record.findings, "How many");
            assert!(*verdict == Measured && evidence.starts_with(&format!("{banks} banks")), "{evidence}");
            assert_eq!(finding(&record.findings, "Time follows").verdict == Reproduced, banks == 32);
        }
    }

    #[test]
    fn a_device_with_no_banks_is_said_to_have_none() {
        let record = on_device(0.01, |_| 5.0);
        assert!(record.findings[0].evidence.starts_with("No banks were seen"), "{:?}", record.findings[0]);
        let expected = [Measured, NotReproduced, NotReproduced, Reproduced, Reproduced, NotReproduced, NotReproduced];
        assert_eq!(verdicts(&record), expected);
    }

    #[test]
    fn noise_a_curve_that_never_levels_and_cache_lines_give_no_count() {
        let lines = |pattern: Pattern| pattern.pitch().clamp(1, 16).into();
        for record in [on_device(1.0, |_| 5.0), on_device(0.001, |p| p.pitch().max(1).into()), on_device(0.001, lines)]
        {
            assert_eq!(record.findings[0].verdict, Unclear, "{}", record.findings[0].evidence);
        }
        assert!(of(&Record::default()).iter().all(|finding| finding.verdict == Untested));
    }

    #[test]
    fn dear_broadcasts_and_slow_floats_are_noticed() {
        let record = on_device(0.001, |p| if p.stride == 0 || p.element == Element::Float { 2.0 } else { 1.0 });
        assert_eq!(finding(&record.findings, "broadcast").verdict, NotReproduced);
        assert_eq!(finding(&record.findings, "Floats").verdict, NotReproduced);
    }
}
