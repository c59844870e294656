//! Medians, confidence intervals and the comparison of two cases.
//!
//! Samples from one process are not independent, so the unit of evidence is a process's median. Their logarithms get
//! Yuen's test (1974): Welch's, on means with the top and bottom fifth trimmed, so that from five processes on one
//! disturbed process does no harm.

/// Two times within this share of each other count as the same.
pub const MARGIN: f64 = 0.025;

/// Zero for no values.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    match sorted.len() {
        0 => 0.0,
        count => sorted[(count - 1) / 2].midpoint(sorted[count / 2]),
    }
}

/// The standard error of the median as a share of it, from the median absolute deviation.
pub(super) fn relative_error_of_median(values: &[f64]) -> f64 {
    let centre = median(values);
    let deviations: Vec<f64> = values.iter().map(|value| (value - centre).abs()).collect();
    // 1.4826 turns that deviation into a normal distribution's; 1.2533 is the median's error over the mean's.
    1.4826 * 1.2533 * median(&deviations) / (values.len() as f64).sqrt() / centre
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub median: f64,
    log_mean: f64,
    /// Of `log_mean`. Not finite with a single process.
    variance: f64,
    degrees_of_freedom: f64,
}

impl Estimate {
    /// Where `per_process` does not account for the samples, each counts as a process of its own.
    pub fn new(samples: &[f64], per_process: &[usize]) -> Option<Self> {
        let accounted =
            per_process.iter().try_fold(0usize, |sum, &count| sum.checked_add(count)) == Some(samples.len());
        let mut rest = samples;
        let medians = match accounted {
            true => per_process.iter().filter_map(|&count| rest.split_off(..count)).map(median).collect(),
            false => samples.to_vec(),
        };
        if medians.is_empty() || !medians.iter().all(|median| median.is_normal() && *median > 0.0) {
            return None;
        }
        let mut logs: Vec<f64> = medians.into_iter().map(f64::ln).collect();
        logs.sort_by(f64::total_cmp);
        let kept = &logs[logs.len() / 5..logs.len() - logs.len() / 5];
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let winsorised: Vec<f64> = logs.iter().map(|log| log.clamp(kept[0], kept[kept.len() - 1])).collect();
        let centre = mean(&winsorised);
        let squares: f64 = winsorised.iter().map(|log| (log - centre).powi(2)).sum();
        let degrees_of_freedom = kept.len() as f64 - 1.0;
        let variance = squares / (kept.len() as f64 * degrees_of_freedom);
        Some(Self { median: median(samples), log_mean: mean(kept), variance, degrees_of_freedom })
    }

    /// 95%, and never leaving out the median.
    pub fn interval(&self) -> Option<[f64; 2]> {
        let reach = student_t(self.degrees_of_freedom) * self.variance.sqrt();
        let [low, high] = [self.log_mean - reach, self.log_mean + reach].map(f64::exp);
        reach.is_finite().then(|| [low.min(self.median), high.max(self.median)])
    }

    /// Half the interval's width as a share of the time. Infinite with a single process.
    pub fn noise(&self) -> f64 {
        self.interval().map_or(f64::INFINITY, |[low, high]| (high / low).sqrt() - 1.0)
    }

    pub fn over(&self, other: &Self) -> Ratio {
        let variance = self.variance + other.variance;
        let spread_of_variance =
            self.variance.powi(2) / self.degrees_of_freedom + other.variance.powi(2) / other.degrees_of_freedom;
        let degrees_of_freedom = if variance > 0.0 { variance.powi(2) / spread_of_variance } else { 1.0 };
        let ratio = Self {
            median: self.median / other.median,
            log_mean: self.log_mean - other.log_mean,
            variance,
            degrees_of_freedom,
        };
        Ratio { value: ratio.median, interval: ratio.interval() }
    }
}

/// The 97.5th percentile of Student's t.
fn student_t(degrees_of_freedom: f64) -> f64 {
    const FROM_ONE: [f64; 6] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447];
    match FROM_ONE.get((degrees_of_freedom as usize).saturating_sub(1)) {
        Some(&tabled) => tabled,
        // Fisher's expansion, within 0.3% from here on.
        None => 1.96 + 2.372 / degrees_of_freedom + 2.823 / degrees_of_freedom.powi(2),
    }
}

/// One time over another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    pub value: f64,
    /// 95%. `None` if either time comes from a single process.
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Difference {
    Same,
    Faster,
    Slower,
    Unclear,
}

impl Ratio {
    /// Different if the interval lies outside the margin, the same if it lies wholly inside.
    pub fn difference(&self, margin: f64) -> Difference {
        let (least, most) = (1.0 / (1.0 + margin), 1.0 + margin);
        match self.interval {
            Some([low, _]) if low > most => Difference::Slower,
            Some([_, high]) if high < least => Difference::Faster,
            Some([low, high]) if low >= least && high <= most => Difference::Same,
            _ => Difference::Unclear,
        }
    }
}

impl std::fmt::Display for Ratio {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let digits = if self.value < 0.1 {
            3
        } else if self.value < 10.0 {
            2
        } else {
            1
        };
        write!(formatter, "{:.digits$}x", self.value)?;
        self.interval.map_or(Ok(()), |[low, high]| write!(formatter, " ({low:.digits$} to {high:.digits$})"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_processes(medians: &[f64]) -> Estimate {
        Estimate::new(medians, &vec![1; medians.len()]).unwrap()
    }

    #[test]
    fn the_interval_of_three_processes_is_students() {
        // The logarithms are -0.1, 0 and 0.1, with a standard error of 0.1 / sqrt(3).
        let [low, high] = of_processes(&[(-0.1f64).exp(), 1.0, 0.1f64.exp()]).interval().unwrap();
        assert!((high.ln() - 0.24843).abs() < 1e-4 && (low * high - 1.0).abs() < 1e-9);
        assert!((student_t(10.0) - 2.228).abs() < 0.005 && (student_t(7.0) - 2.365).abs() < 0.01);
    }

    #[test]
    fn steady_samples_do_not_hide_processes_that_disagree() {
        let samples = [[1.0; 50], [1.1; 50], [1.2; 50]].concat();
        let (spread, steady) = (Estimate::new(&samples, &[50; 3]).unwrap(), of_processes(&[1.0; 3]));
        assert_eq!(spread.over(&steady).difference(MARGIN), Difference::Unclear);
        assert_eq!(steady.over(&steady).difference(MARGIN), Difference::Same);
    }

    #[test]
    fn one_disturbed_process_in_five_does_no_harm() {
        assert!(of_processes(&[6.0, 1.0, 1.001, 0.999, 1.0]).noise() < 0.005);
    }

    #[test]
    fn a_single_process_or_nonsense_gives_no_verdict() {
        let single = Estimate::new(&[1.0, 1.0, 1.0], &[3]).unwrap();
        assert_eq!(of_processes(&[2.0; 3]).over(&single), Ratio { value: 2.0, interval: None });
        assert!(Estimate::new(&[], &[]).is_none() && Estimate::new(&[0.0, -1.0], &[]).is_none());
    }
}
