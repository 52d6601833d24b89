//! Tests of the difference between two learners that met the same seeds.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

use super::mean;

/// The two-sided p-value for "these learners do equally well", from one value of each for each seed.
///
/// This is the paired t-test. If any run failed, a mean is infinite, and only the failures are
/// compared, by McNemar's exact test.
pub fn paired_p_value(first: &[f64], second: &[f64]) -> f64 {
    let pairs = || first.iter().zip(second);
    if pairs().any(|(a, b)| !a.is_finite() || !b.is_finite()) {
        let only_first = pairs().filter(|(a, b)| !a.is_finite() && b.is_finite()).count() as u64;
        let only_second = pairs().filter(|(a, b)| a.is_finite() && !b.is_finite()).count() as u64;
        let coin = Binomial::new(0.5, only_first + only_second).expect("0.5 is a probability");
        return (2.0 * coin.cdf(only_first.min(only_second))).min(1.0);
    }
    let differences: Vec<f64> = pairs().map(|(a, b)| a - b).collect();
    let (n, mean) = (differences.len() as f64, mean(&differences));
    let Some(student) = StudentsT::new(0.0, 1.0, n - 1.0).ok().filter(|_| mean.is_normal()) else {
        return 1.0;
    };
    let spread: f64 = differences.iter().map(|d| (d / mean - 1.0) * (d / mean - 1.0)).sum();
    let t = (n * (n - 1.0) / spread).sqrt();
    // k seeds that differ all point one way by chance with probability 2^(1 − k). The t-test would
    // claim more than that from a few equal differences.
    let differing = differences.iter().filter(|&&d| d != 0.0).count();
    (2.0 * student.sf(t)).max(libm::exp2(1.0 - differing as f64)).min(1.0)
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
