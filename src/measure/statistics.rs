//! Medians, confidence intervals and the comparison of two cases.
//!
//! Samples from one process are not independent, so the unit of evidence is a process's median. Their logarithms get
//! Yuen's test (1974): Welch's, on means with the top and bottom fifth trimmed, so that from five processes on one
//! disturbed process does no harm. What all processes of a run share cannot show between them, so it is allowed for.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// Two times within this share of each other count as the same.
pub const MARGIN: f64 = 0.025;
/// The least standard deviation from run to run. It also makes up for stopping when the processes happen to agree.
const RUN_NOISE: f64 = 0.0025;
/// Samples that scatter follow the host's load, which wanders from run to run by about this share of their scatter.
const RUN_SHARE_OF_SCATTER: f64 = 0.5;
/// How far the time of work that waits on the processor moves from run to run, however steady it is within each.
const HOST_NOISE: f64 = 0.15;
/// How often equal cases may be called different. Where the noise dwarfs the margin, a 95% interval alone allows 5%.
const FALSE_DIFFERENCES: f64 = 0.005;

/// Zero for no values.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    match sorted.len() {
        0 => 0.0,
        count => sorted[(count - 1) / 2].midpoint(sorted[count / 2]),
    }
}

/// The standard deviation as a share of the median, from the median absolute deviation.
fn scatter(values: &[f64]) -> f64 {
    let centre = median(values);
    // 1.4826 turns that deviation into a normal distribution's.
    1.4826 * median(&Vec::from_iter(values.iter().map(|value| (value - centre).abs()))) / centre
}

/// The standard error of the median as a share of it, which is 1.2533 times the mean's.
pub(super) fn relative_error_of_median(values: &[f64]) -> f64 {
    1.2533 * scatter(values) / (values.len() as f64).sqrt()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    /// Of the processes' medians, so that a process counts once however many samples it gave.
    pub median: f64,
    log_mean: f64,
    /// Of `log_mean`, as the processes show it. Not finite with a single one.
    variance: f64,
    degrees_of_freedom: f64,
    /// Of the whole run, which further processes do not lessen.
    run_variance: f64,
}

impl Estimate {
    /// Where `per_process` does not account for the samples, each counts as a process of its own.
    pub fn new(samples: &[f64], per_process: &[usize]) -> Option<Self> {
        let accounted =
            per_process.iter().try_fold(0usize, |sum, &count| sum.checked_add(count)) == Some(samples.len());
        let mut rest = samples;
        let processes: Vec<&[f64]> = match accounted {
            true => per_process.iter().filter_map(|&count| rest.split_off(..count)).collect(),
            false => samples.chunks(1).collect(),
        };
        let (medians, scatters): (Vec<f64>, Vec<f64>) = processes.iter().map(|own| (median(own), scatter(own))).unzip();
        if medians.is_empty() || !medians.iter().all(|median| median.is_normal() && *median > 0.0) {
            return None;
        }
        let mut logs: Vec<f64> = medians.iter().map(|median| median.ln()).collect();
        logs.sort_by(f64::total_cmp);
        let kept = &logs[logs.len() / 5..logs.len() - logs.len() / 5];
        let winsorised: Vec<f64> = logs.iter().map(|log| log.clamp(kept[0], kept[kept.len() - 1])).collect();
        let centre = mean(&winsorised);
        let squares: f64 = winsorised.iter().map(|log| (log - centre).powi(2)).sum();
        let degrees_of_freedom = kept.len() as f64 - 1.0;
        Some(Self {
            median: median(&medians),
            log_mean: mean(kept),
            variance: squares / (kept.len() as f64 * degrees_of_freedom),
            degrees_of_freedom,
            run_variance: (median(&scatters) * RUN_SHARE_OF_SCATTER).max(RUN_NOISE).powi(2),
        })
    }

    /// Half the width of the logarithm's interval that misses this often. Not finite with a single process.
    fn reach(&self, misses: f64) -> f64 {
        let part = |variance: f64, degrees_of_freedom: f64| {
            let distribution =
                StudentsT::new(0.0, 1.0, degrees_of_freedom.floor()).ok().filter(|_| variance.is_finite());
            distribution.map_or(f64::INFINITY, |t| t.inverse_cdf(1.0 - misses / 2.0) * variance.sqrt())
        };
        // So many degrees of freedom make it the normal distribution.
        part(self.variance, self.degrees_of_freedom).hypot(part(self.run_variance, 1000.0))
    }

    /// 95%, and never leaving out the median.
    pub fn interval(&self) -> Option<[f64; 2]> {
        let reach = self.reach(0.05);
        let [low, high] = [self.log_mean - reach, self.log_mean + reach].map(f64::exp);
        reach.is_finite().then(|| [low.min(self.median), high.max(self.median)])
    }

    /// The part of the interval's half width that further processes would lessen. Infinite with a single process.
    pub fn noise(&self) -> f64 {
        Self { run_variance: 0.0, ..*self }.reach(0.05)
    }

    pub fn across_runs(self, waits_on_the_host: bool) -> Self {
        let noise = if waits_on_the_host { HOST_NOISE } else { 0.0 };
        Self { run_variance: self.run_variance.max(noise * noise), ..self }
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
            degrees_of_freedom: degrees_of_freedom.max(1.0),
            run_variance: self.run_variance + other.run_variance,
        };
        let may_be_chance = ratio.log_mean.abs() <= ratio.reach(FALSE_DIFFERENCES);
        Ratio { value: ratio.median, interval: ratio.interval(), may_be_chance }
    }
}

/// One time over another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    pub value: f64,
    /// 95%. `None` if either time comes from a single process.
    pub interval: Option<[f64; 2]>,
    /// Whether the wider interval that a verdict of difference needs takes in 1.
    pub may_be_chance: bool,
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
    /// Different if the interval lies outside the margin and that is no chance, the same if it lies wholly inside.
    pub fn difference(&self, margin: f64) -> Difference {
        let (least, most) = (1.0 / (1.0 + margin), 1.0 + margin);
        match self.interval {
            Some([low, _]) if low > most && !self.may_be_chance => Difference::Slower,
            Some([_, high]) if high < least && !self.may_be_chance => Difference::Faster,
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
    fn the_interval_of_three_processes_is_students_with_the_runs_own_noise() {
        // The logarithms are -0.1, 0 and 0.1, with a standard error of 0.1 / sqrt(3).
        let [low, high] = of_processes(&[(-0.1f64).exp(), 1.0, 0.1f64.exp()]).interval().unwrap();
        assert!((high.ln() - 0.24841f64.hypot(1.96 * RUN_NOISE)).abs() < 1e-5 && (low * high - 1.0).abs() < 1e-9);
    }

    #[test]
    fn steady_samples_do_not_hide_processes_that_disagree() {
        let samples = [[1.0; 50], [1.1; 50], [1.2; 50]].concat();
        let (spread, steady) = (Estimate::new(&samples, &[50; 3]).unwrap(), of_processes(&[1.0; 3]));
        assert_eq!(spread.over(&steady).difference(MARGIN), Difference::Unclear);
        assert_eq!(steady.over(&steady).difference(MARGIN), Difference::Same);
    }

    #[test]
    fn one_disturbed_process_in_five_moves_neither_the_time_nor_its_interval() {
        let samples = [&[3.3; 60][..], &[2.0; 9], &[2.002; 9], &[1.998; 9], &[2.0; 9]].concat();
        let estimate = Estimate::new(&samples, &[60, 9, 9, 9, 9]).unwrap();
        let [low, high] = estimate.interval().unwrap();
        assert!(estimate.median == 2.0 && low > 1.98 && high < 2.02, "{estimate:?}");
    }

    #[test]
    fn a_single_process_or_nonsense_gives_no_verdict() {
        let single = Estimate::new(&[1.0, 1.0, 1.0], &[3]).unwrap();
        assert_eq!(of_processes(&[2.0; 3]).over(&single), Ratio { value: 2.0, interval: None, may_be_chance: true });
        assert!(Estimate::new(&[], &[]).is_none() && Estimate::new(&[0.0, -1.0], &[]).is_none());
    }
}
