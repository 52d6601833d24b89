//! Statistics over seeds. A failed run is an infinite value: it is counted, and never dropped.

mod bootstrap;
mod interquartile;
mod paired;

pub use bootstrap::Bootstrap;
pub use interquartile::interquartile_mean;
pub use paired::{holm, paired_p_value};

/// The chance that an interval misses, and that any difference in a report is claimed wrongly.
pub const SIGNIFICANCE: f64 = 0.05;

/// An estimate with its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The estimate.
    pub mean: f64,
    /// The lower limit.
    pub low: f64,
    /// The upper limit.
    pub high: f64,
}

/// One quantity over the runs of one learner.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Summary {
    /// The mean. It is infinite if any run failed.
    pub mean: f64,
    /// The lower limit of the mean's 95% confidence interval.
    pub low: f64,
    /// The upper limit of that interval.
    pub high: f64,
    /// The 5th percentile of the runs themselves.
    pub p5: f64,
    /// Their median.
    pub median: f64,
    /// Their 95th percentile.
    pub p95: f64,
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
        let Interval { mean, low, high } = bootstrap.mean(values);
        let mut scratch = values.to_vec();
        let [p5, median, p95] = [0.05, 0.5, 0.95].map(|share| quantile(&mut scratch, share));
        let failed = values.iter().filter(|value| !value.is_finite()).count() as u64;
        Self { mean, low, high, p5, median, p95, failed }
    }

    /// The mean with its interval.
    pub fn interval(&self) -> Interval {
        Interval { mean: self.mean, low: self.low, high: self.high }
    }
}

/// The mean. Equal values give exactly that value.
fn mean(values: &[f64]) -> f64 {
    match values.iter().find(|value| !value.is_finite()) {
        Some(&failure) => failure,
        None if values.iter().all(|&value| value == values[0]) => values[0],
        None => values.iter().sum::<f64>() / values.len() as f64,
    }
}

/// The quantile as numpy defines it by default, by linear interpolation. Reorders `values`.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = share * (values.len() - 1) as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    if rank.fract() == 0.0 || below.is_infinite() {
        return below;
    }
    let above = rest.iter().copied().fold(f64::INFINITY, f64::min);
    below + rank.fract() * (above - below)
}

#[cfg(test)]
mod tests;
