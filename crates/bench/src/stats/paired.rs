//! Tests of the difference between two learners that met the same seeds.

use mdp_core::stats::{Interval, SIGNIFICANCE, quantile, rounded};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::summary::{median_interval, two_tails};

/// The exact sign test. It asks only which of two learners ranks first on each seed, so one very bad
/// run, or a failed one, is one more defeat and never a reason to doubt the others.
#[derive(Debug, Clone)]
pub struct SignTest {
    differences: Vec<f64>,
}

impl SignTest {
    /// The test of one difference for each seed. Ties say nothing, and are left out.
    pub fn of(differences: impl IntoIterator<Item = f64>) -> Self {
        Self { differences: differences.into_iter().filter(|&d| d != 0.0).collect() }
    }

    /// The number of negative differences.
    pub fn below(&self) -> usize {
        self.differences.iter().filter(|&&d| d < 0.0).count()
    }

    /// The number of positive differences.
    pub fn above(&self) -> usize {
        self.differences.len() - self.below()
    }

    /// The two-sided p-value for "each learner is as likely to be ahead".
    pub fn p_value(&self) -> f64 {
        two_tails(self.below().min(self.above()), self.differences.len())
    }

    /// The median difference, or 0 if all seeds tie.
    pub fn median(&self) -> f64 {
        if self.differences.is_empty() { 0.0 } else { quantile(&mut self.differences.clone(), 0.5) }
    }

    /// The interval of that median. It leaves out 0 exactly if the p-value is below `level`.
    pub fn interval(&self, level: f64) -> Interval {
        median_interval(&mut self.differences.clone(), level)
    }
}

/// The paired t-test, which asks which of two learners has the better mean.
///
/// A few seeds can agree by chance, and then show no variance at all. So the p-value is never below
/// the chance that as many fair coins all fall alike, and a result needs six seeds that differ.
#[derive(Debug, Clone, Copy)]
pub struct TTest {
    /// The mean difference.
    pub mean: f64,
    standard_error: f64,
    seeds: usize,
    min_p_value: f64,
}

impl TTest {
    /// The test of one difference for each seed, unless their mean or variance is not finite.
    pub fn of(differences: &[f64]) -> Option<Self> {
        let seeds = differences.len();
        let mean = differences.iter().sum::<f64>() / seeds as f64;
        let length = differences.iter().fold(0.0, |length, d| libm::hypot(length, d - mean));
        let standard_error = length / ((seeds * seeds.saturating_sub(1)).max(1) as f64).sqrt();
        let min_p_value = two_tails(0, differences.iter().filter(|&&d| d != 0.0).count());
        standard_error.is_finite().then_some(Self { mean, standard_error, seeds, min_p_value })
    }

    /// The two-sided p-value for "the means are equal".
    pub fn p_value(&self) -> f64 {
        let t = if self.mean == 0.0 { 0.0 } else { self.mean.abs() / self.standard_error };
        rounded(2.0 * self.distribution().cdf(-t), 6).max(self.min_p_value)
    }

    /// The interval of the mean difference. It leaves out 0 exactly if the p-value is below `level`.
    pub fn interval(&self, level: f64) -> Interval {
        let reach = match self.min_p_value < level {
            true => rounded(-self.distribution().inverse_cdf(level / 2.0), 6) * self.standard_error,
            false => f64::INFINITY,
        };
        Interval { low: self.mean - reach, high: self.mean + reach }
    }

    fn distribution(&self) -> StudentsT {
        StudentsT::new(0.0, 1.0, self.seeds.max(2) as f64 - 1.0)
            .expect("it has a degree of freedom")
    }
}

/// Holm's correction of `p_values`, which are some of `family` tests. Those left out count as 1.
pub fn holm(p_values: &[f64], family: usize) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut corrected, mut highest) = (vec![1.0; p_values.len()], 0.0);
    for (rank, index) in order.into_iter().enumerate() {
        highest = (p_values[index] * (family - rank) as f64).clamp(highest, 1.0);
        corrected[index] = highest;
    }
    corrected
}

/// The level at which Holm's procedure stopped, given its `corrected` p-values. A test is
/// significant after the correction exactly if its own p-value is below this.
pub fn holm_level(corrected: &[f64], family: usize) -> f64 {
    let significant = corrected.iter().filter(|&&p| p < SIGNIFICANCE).count();
    SIGNIFICANCE / (family - significant).max(1) as f64
}
