//! One quantity over the runs of one learner.

use mdp_core::stats::{Interval, SIGNIFICANCE, quantile};
use serde::{Deserialize, Serialize};

use super::bootstrap::Bootstrap;

/// The one number that stands for all seeds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Statistic {
    /// The mean, with a bootstrap interval.
    #[default]
    Mean,
    /// The median, with an interval from order statistics.
    Median,
}

serde_plain::derive_display_from_serialize!(Statistic);

/// One quantity over the runs of one learner.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Summary {
    /// The mean. It is infinite if any run failed.
    pub mean: f64,
    /// The lower limit of the mean's bootstrap interval. That knows nothing of a rare large value
    /// that no run met, so it is no 95% interval for an error or a loss.
    pub low: f64,
    /// The upper limit of that interval.
    pub high: f64,
    /// The median. It is finite unless half of the runs failed.
    pub median: f64,
    /// The lower limit of the median's 95% interval. Fewer than six runs give −∞.
    pub median_low: f64,
    /// The upper limit of that interval.
    pub median_high: f64,
    /// The 5th percentile of the runs themselves.
    pub p5: f64,
    /// Their 95th percentile.
    pub p95: f64,
    /// The least value of any run. It is NaN if it was not saved.
    pub min: f64,
    /// The greatest value of any run, likewise.
    pub max: f64,
    /// The number of runs whose value is not finite.
    pub failed: u64,
}

impl Summary {
    /// Summarises one value for each seed.
    ///
    /// ```
    /// use bench::stats::{Bootstrap, Summary};
    ///
    /// let summary = Summary::of(&[1.0, 2.0, f64::INFINITY], &Bootstrap::new(3, 0));
    /// assert_eq!((summary.mean, summary.median, summary.failed), (f64::INFINITY, 2.0, 1));
    /// ```
    pub fn of(values: &[f64], bootstrap: &Bootstrap) -> Self {
        let (mean, Interval { low, high }) = bootstrap.mean(values);
        let mut scratch = values.to_vec();
        let [min, p5, median, p95, max] =
            [0.0, 0.05, 0.5, 0.95, 1.0].map(|share| quantile(&mut scratch, share));
        let Interval { low: median_low, high: median_high } =
            median_interval(&mut scratch, SIGNIFICANCE);
        let failed = values.iter().filter(|value| !value.is_finite()).count() as u64;
        Self { mean, low, high, median, median_low, median_high, p5, p95, min, max, failed }
    }

    /// The mean or the median.
    pub fn value(&self, statistic: Statistic) -> f64 {
        match statistic {
            Statistic::Mean => self.mean,
            Statistic::Median => self.median,
        }
    }

    /// The interval of the mean or of the median.
    pub fn interval(&self, statistic: Statistic) -> Interval {
        match statistic {
            Statistic::Mean => Interval { low: self.low, high: self.high },
            Statistic::Median => Interval { low: self.median_low, high: self.median_high },
        }
    }
}

/// An interval that misses the true median with probability below `level`, for any distribution.
/// It is (−∞, ∞) if even the least and the greatest value would miss too often. Reorders `values`.
///
/// Each value falls below the true median as a fair coin falls heads. So the median lies below the
/// k-th least of n values with probability at most P(heads < k).
pub fn median_interval(values: &mut [f64], level: f64) -> Interval {
    let n = values.len();
    // Bisects for the number of values that may be left out at each end, plus one.
    let (mut rank, mut too_high) = (0, n / 2 + 1);
    while rank + 1 < too_high {
        let middle = rank.midpoint(too_high);
        *(if two_tails(middle - 1, n) < level { &mut rank } else { &mut too_high }) = middle;
    }
    if rank == 0 {
        return Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };
    }
    let [low, high] =
        [rank - 1, n - rank].map(|index| *values.select_nth_unstable_by(index, f64::total_cmp).1);
    Interval { low, high }
}

/// The chance that `tosses` of a fair coin show one side no more than `few` times.
pub(super) fn two_tails(few: usize, tosses: usize) -> f64 {
    let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
    let log_choose = log_factorial(tosses) - log_factorial(few) - log_factorial(tosses - few);
    let mut term = libm::exp(log_choose - tosses as f64 * std::f64::consts::LN_2);
    let mut tail = 0.0;
    for heads in (0..=few).rev() {
        if term <= tail * f64::EPSILON {
            break;
        }
        tail += term;
        term *= heads as f64 / (tosses - heads + 1) as f64;
    }
    (2.0 * tail).min(1.0)
}
