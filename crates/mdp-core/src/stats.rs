//! The confidence interval and the quantile rule that experiments and logs share.

use serde::Serialize;

/// The chance that an interval misses, and that a difference is claimed wrongly.
pub const SIGNIFICANCE: f64 = 0.05;

/// A 95% confidence interval. It is serialised as `[low, high]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, derive_more::Into)]
#[serde(into = "(f64, f64)")]
pub struct Interval {
    /// The lower limit.
    pub low: f64,
    /// The upper limit.
    pub high: f64,
}

impl Interval {
    /// Whether `value` is within the limits, or on one.
    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The interval of the opposite quantity. Neither limit is −0.
    pub fn negated(self) -> Self {
        Self { low: 0.0 - self.high, high: 0.0 - self.low }
    }
}

/// The quantile as numpy defines it by default, by linear interpolation. Reorders `values`.
///
/// ```
/// assert_eq!(mdp_core::stats::quantile(&mut [4.0, 1.0, 2.0, 3.0], 0.25), 1.75);
/// ```
///
/// # Panics
/// If there are no values, or `share` is above 1.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = share * (values.len() - 1) as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    if rank.fract() == 0.0 || below.is_infinite() {
        return below;
    }
    let above = rest.iter().copied().fold(f64::INFINITY, f64::min);
    below + rank.fract() * (above - below)
}

/// `value` to so many significant `digits`, which drops the noise of rounding in its last bits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
