//! How long a run lasts, and when it is measured.

use serde::{Deserialize, Serialize};

/// What a budget and its checkpoints count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Environment steps.
    Steps,
    /// Episodes that terminated or were cut.
    Episodes,
}

impl Unit {
    /// `step` or `episode`.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Steps => "step",
            Self::Episodes => "episode",
        }
    }
}

/// How checkpoints are spread over the budget, or numbers along an axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Spacing {
    /// By equal ratios. Checkpoints then span up to four powers of ten.
    Log,
    /// By equal differences.
    Linear,
}

impl Spacing {
    /// Up to `count` distinct checkpoints, of which the last is `budget`.
    pub(crate) fn checkpoints(self, count: u64, budget: u64, unit: Unit) -> Vec<u64> {
        let (count, last) = (count.min(budget), budget as f64);
        // One episode can teach much, but the first few steps teach nothing.
        let earliest = if unit == Unit::Episodes { 1.0 } else { 10.0 };
        let first = (last / 1e4).max(earliest).min((last / 10.0).max(1.0));
        let mut previous = 0;
        let checkpoint = |later: u64| {
            let ideal = match self {
                Self::Log => {
                    last * libm::pow(first / last, later as f64 / (count - 1).max(1) as f64)
                }
                Self::Linear => last * ((count - later) as f64 / count as f64),
            };
            previous = (ideal.round() as u64).clamp(previous + 1, budget - later);
            previous
        };
        (0..count).rev().map(checkpoint).collect()
    }
}

/// The checkpoints from which a run gets its score.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Over {
    /// The last one alone.
    Last,
    /// All, each weighted by the share of the budget since the one before. This favours speed.
    Curve,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoints_rise_to_the_end_of_the_budget() {
        let log = |budget, count| Spacing::Log.checkpoints(count, budget, Unit::Steps);
        assert_eq!(log(1_000_000, 5), [100, 1000, 10_000, 100_000, 1_000_000]);
        assert_eq!(log(777, 1), [777]);
        assert_eq!(log(4, 25), [1, 2, 3, 4]);
        assert!(log(300, 300).into_iter().eq(1..=300));
        assert_eq!(Spacing::Log.checkpoints(4, 1000, Unit::Episodes), [1, 10, 100, 1000]);
        assert_eq!(Spacing::Linear.checkpoints(4, 10, Unit::Episodes), [3, 5, 8, 10]);
    }
}
