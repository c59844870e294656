//! An axis's range and ticks.

use crate::report::words::count;

pub struct Scale {
    low: f64,
    high: f64,
    log: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// For what was measured: it runs between round numbers, and takes in zero unless it is logarithmic.
    pub fn rounded(values: impl Iterator<Item = f64>, log: bool) -> Self {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let ticks = if log { log_ticks(low, high) } else { linear_ticks(low.min(0.0), high.max(0.0)) };
        Self { low: ticks[0], high: ticks[ticks.len() - 1], log, ticks: labelled(&ticks) }
    }

    /// For what was chosen: the ticks are the values themselves.
    pub fn at_values(values: impl Iterator<Item = f64>, log: bool) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let (low, high) = (values.first().copied().unwrap_or(1.0), values.last().copied().unwrap_or(1.0));
        Self { low, high, log, ticks: labelled(&values) }
    }

    pub fn of_categories(names: &[String]) -> Self {
        let ticks = names.iter().enumerate().map(|(place, name)| (place as f64, name.clone())).collect();
        Self { low: -0.5, high: names.len() as f64 - 0.5, log: false, ticks }
    }

    /// Where a value lies when the scale runs from `start` to `end`. One beyond it stops at that end.
    pub fn place(&self, value: f64, [start, end]: [f64; 2]) -> f64 {
        let [low, high, value] = [self.low, self.high, value].map(|value| if self.log { value.ln() } else { value });
        let share = (value - low) / (high - low);
        start + (end - start) * if share.is_nan() { 0.5 } else { share.clamp(0.0, 1.0) }
    }
}

fn labelled(ticks: &[f64]) -> Vec<(f64, String)> {
    let label = |tick: f64| {
        let text = count(tick);
        let (digits, prefix) = text.split_at(text.find([' ', 'e']).unwrap_or(text.len()));
        let digits = if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
        format!("{digits}{prefix}")
    };
    ticks.iter().map(|&tick| (tick, label(tick))).collect()
}

/// At least two, for a range that holds zero.
fn linear_ticks(low: f64, high: f64) -> Vec<f64> {
    let high = if high - low < 1e-30 { 1.0 } else { high };
    let least_step = (high - low) / 6.0;
    let decade = 10f64.powf(least_step.log10().floor());
    let step = decade * [1.0, 2.0, 5.0].into_iter().find(|times| times * decade >= least_step).unwrap_or(10.0);
    ((low / step).floor() as i32..=(high / step).ceil() as i32).map(|place| f64::from(place) * step).collect()
}

/// At least two. The first lies below `low`, so that the shortest bar has a length.
fn log_ticks(low: f64, high: f64) -> Vec<f64> {
    let (first, last) = (low.log10().floor() as i32 - 1, high.log10().ceil() as i32);
    let multiples: &[f64] = if last - first <= 5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = (last - first) / 10 + 1;
    let decades = (first..=last + stride).step_by(stride as usize).map(|power| 10f64.powi(power));
    let ticks: Vec<f64> = decades.flat_map(|decade| multiples.iter().map(move |times| times * decade)).collect();
    let start = ticks.iter().rposition(|tick| *tick < low * 0.95).unwrap_or(0);
    let end = ticks.iter().position(|tick| *tick >= high).unwrap_or(ticks.len() - 1);
    ticks[start..=end].to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64], log: bool) -> Vec<String> {
        Scale::rounded(values.iter().copied(), log).ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(labels(&[0.58, 5.25], true), ["0.5", "1", "2", "5", "10"]);
        assert_eq!(labels(&[24.5, 370.0], false), ["0", "100", "200", "300", "400"]);
        assert_eq!(labels(&[-0.3, 0.5], false), ["-0.4", "-0.2", "0", "0.2", "0.4", "0.6"]);
        assert_eq!(labels(&[1.0], true), ["0.5", "1"]);
        assert_eq!(labels(&[0.0], false).last().unwrap(), "1");
    }

    #[test]
    fn equal_ratios_are_equally_far_apart_on_a_logarithmic_scale() {
        let scale = Scale::at_values([4.0, 1024.0].into_iter(), true);
        assert!((scale.place(64.0, [100.0, 300.0]) - 200.0).abs() < 1e-9);
        assert_eq!(Scale::at_values([4.0].into_iter(), false).place(4.0, [0.0, 10.0]), 5.0);
    }
}
