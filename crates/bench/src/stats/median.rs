//! The interval of a median from order statistics, which holds for any distribution.
//!
//! Each value falls below the true median as a fair coin falls heads. So the median lies below the
//! k-th least of n values with probability at most P(heads < k).

use mdp_core::stats::Interval;

/// An interval that misses the true median with probability below `level`. Reorders `values`.
///
/// It is (−∞, ∞) if even the least and the greatest value would miss too often.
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
