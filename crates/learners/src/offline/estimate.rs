//! An estimate with its interval, or with the reason that it has none.
//!
//! An estimate's error is nearly a sum of independent parts, one from each cluster of the log. Such a
//! part is the cluster's influence, and the sum of their squares is the cluster-robust variance.

use mdp_core::json::Number;
use mdp_core::stats::{Interval, SIGNIFICANCE};
use serde::ser::{Serialize, SerializeMap, Serializer};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::clusters::MIN_CLUSTERS;
use super::model::ratio;

/// No interval is narrower than this share of a value, which covers the solver's rounding.
const ROUNDING: f64 = 1e-9;
/// With this many degrees of freedom, Student's t is the normal distribution to four digits.
const MAX_FREEDOM: f64 = 1e4;

/// An estimate of a value. It is serialised as `value`, `interval` and, if that is null, `reason`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ValueEstimate {
    /// The estimate. It is NaN, and null in JSON, if the log supports none.
    pub value: f64,
    /// Its 95% confidence interval.
    pub interval: Result<Interval, NoInterval>,
}

/// Why no interval would hold its level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NoInterval {
    #[error("the log has too few steps")]
    FewSteps,
    #[error("every episode that counts has the same return")]
    SameReturns,
    #[error("at γ = 1 an episode may go on for ever, so its return may be infinite")]
    Endless,
    #[error("the policy often leaves the states and actions that the log shows")]
    LeavesData,
    #[error("a few episodes have most of the importance weight")]
    FewEpisodes,
    #[error("episodes were cut while much of their value was still to come")]
    Cut,
    #[error("the logger's probabilities are estimated from too few visits")]
    ThinBehavior,
    #[error(
        "the propensities vary within a state and action, so the logger knew more than the state"
    )]
    HiddenState,
    #[error("the rewards and the logger's choices both drift over the log's time")]
    Drift,
    #[error(
        "a reward beside a count may be a mean, which hides its noise; give a row for each \
         distinct reward, or `exact_rewards=true` if the log has them already"
    )]
    MeanRewards,
    #[error(
        "some rows are exact repeats within their episode; remove the duplicates, or number the \
         rows in a column `step` if they are separate steps"
    )]
    Repeats,
}

/// The sums of the powers of the clusters' influences, from the zeroth.
#[derive(Clone, Copy, Default)]
pub struct Influences {
    clusters: f64,
    pub sum: f64,
    squares: f64,
    fourth_powers: f64,
}

impl Influences {
    pub fn add(&mut self, influence: f64, copies: f64) {
        self.clusters += copies;
        self.sum += copies * influence;
        self.add_spread(influence, copies);
    }

    /// Adds an influence to the variance alone, and leaves the estimate as it is.
    pub fn add_spread(&mut self, influence: f64, copies: f64) {
        let square = influence * influence;
        self.squares += copies * square;
        self.fourth_powers += copies * square * square;
    }

    pub fn variance(&self) -> f64 {
        f64::max(self.squares - self.sum * self.sum / self.clusters, 0.0)
    }

    /// Whether the influences' sum differs from 0, by a t test at this `level`.
    pub fn is_significant(&self, level: f64) -> bool {
        self.clusters >= MIN_CLUSTERS
            && self.sum.abs() > t_quantile(level, self.freedom()) * self.variance().sqrt()
    }

    /// Satterthwaite's degrees of freedom, which are few if a few clusters carry the weight.
    pub fn freedom(&self) -> f64 {
        ratio(self.squares * self.squares, self.fourth_powers)
    }
}

impl FromIterator<(f64, f64)> for Influences {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(clusters: I) -> Self {
        let mut sums = Self::default();
        clusters.into_iter().for_each(|(influence, copies)| sums.add(influence, copies));
        sums
    }
}

fn t_quantile(level: f64, freedom: f64) -> f64 {
    let t = StudentsT::new(0.0, 1.0, freedom.clamp(1.0, MAX_FREEDOM));
    t.map_or(f64::NAN, |t| t.inverse_cdf(1.0 - level / 2.0))
}

impl ValueEstimate {
    /// The mean of the values that several deals of the log gave. Their variance adds to that of each.
    pub(super) fn new(repeats: &[(f64, Influences)]) -> Self {
        let count = repeats.len() as f64;
        let mean =
            |of: &dyn Fn(&(f64, Influences)) -> f64| repeats.iter().map(of).sum::<f64>() / count;
        let value = mean(&|repeat| repeat.0);
        let between =
            ratio(count, count - 1.0) * mean(&|repeat| (repeat.0 - value) * (repeat.0 - value));
        let variance = mean(&|repeat| repeat.1.variance()) + between;
        let reach = t_quantile(SIGNIFICANCE, mean(&|repeat| repeat.1.freedom())) * variance.sqrt();
        let estimate =
            Self { value, interval: Ok(Interval { low: value - reach, high: value + reach }) };
        estimate.unless((repeats[0].1.clusters < MIN_CLUSTERS).then_some(NoInterval::FewSteps))
    }

    pub(super) fn none(reason: NoInterval) -> Self {
        Self { value: f64::NAN, interval: Err(reason) }
    }

    /// The same estimate, but with no interval if there is a `reason`.
    pub(super) fn unless(self, reason: Option<NoInterval>) -> Self {
        Self { interval: reason.map_or(self.interval, Err), ..self }
    }

    /// The same estimate, allowing that the truth may be `below` lower or `above` higher.
    pub(super) fn widened(self, below: f64, above: f64) -> Self {
        let widen = |Interval { low, high }| Interval { low: low - below, high: high + above };
        Self { interval: self.interval.map(widen), ..self }
    }

    pub(super) fn allowing_for_rounding_of(self, value: f64) -> Self {
        self.widened(ROUNDING * value.abs(), ROUNDING * value.abs())
    }

    /// Another `value`, with the same margins of error.
    pub(super) fn moved_to(self, value: f64) -> Self {
        Self { value, ..self.widened(self.value - value, value - self.value) }
    }

    pub(super) fn within(self, possible: Interval) -> Self {
        self.map(|value| value.clamp(possible.low, possible.high))
    }

    /// The estimate of a function of the value, which only rises or only falls.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let limits = |Interval { low, high }| (function(low), function(high));
        let interval =
            self.interval.map(limits).map(|(a, b)| Interval { low: a.min(b), high: a.max(b) });
        Self { value: function(self.value), interval }
    }
}

impl Serialize for ValueEstimate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("value", &Number(self.value))?;
        map.serialize_entry("interval", &self.interval.ok())?;
        if let Err(reason) = self.interval {
            map.serialize_entry("reason", &reason.to_string())?;
        }
        map.end()
    }
}
