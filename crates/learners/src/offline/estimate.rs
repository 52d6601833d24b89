//! An estimate with its interval, or with the reason that it has none.

use mdp_core::Sense;
use mdp_core::json::Number;
use mdp_core::stats::Interval;
use serde::ser::{Serialize, SerializeMap, Serializer};

/// The 97.5th percentile of the normal distribution.
const Z: f64 = 1.959_963_984_540_054;
/// Past this skew, the correction for it is no longer to be trusted. It is that of a single event.
const MAX_ACCELERATION: f64 = 1.0 / 6.0;
/// No interval is narrower than this share of its value, which is the solver's rounding.
const ROUNDING: f64 = 1e-9;

/// An estimate of a value. It is serialised as `value`, `interval` and, if that is null, `reason`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ValueEstimate {
    /// The estimate.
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
    #[error("the log shows no reward")]
    NoReward,
    #[error("every episode that counts has the same return")]
    SameReturns,
    #[error("at γ = 1 the episodes need not end")]
    Endless,
    #[error("the policy will often be in states that the log does not show")]
    NewStates,
    #[error("too few episodes carry the weight")]
    FewEpisodes,
    #[error("episodes were cut while much of their value was still to come")]
    Cut,
    #[error("the policy takes actions that the log does not show")]
    LeavesData,
    #[error("the logger's probabilities are estimated from too few visits")]
    ThinBehavior,
}

/// The second and third cumulants of an estimate's sampling error.
#[derive(Debug, Clone, Copy, Default)]
pub struct SamplingError {
    pub variance: f64,
    pub third: f64,
}

impl SamplingError {
    /// That of the mean of `values`, each of which was seen a number of times.
    pub fn of_mean(values: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let sum = |term: &dyn Fn(f64) -> f64| -> f64 {
            values.clone().map(|(value, times)| times * term(value)).sum()
        };
        let n = sum(&|_| 1.0);
        let mean = sum(&|value| value) / n;
        let squares = sum(&|value| (value - mean) * (value - mean));
        let cubes = sum(&|value| (value - mean) * (value - mean) * (value - mean));
        Self { variance: squares / (n * (n - 1.0).max(1.0)), third: cubes / (n * n * n) }
    }

    /// That of the sum of two independent estimates.
    pub fn plus(self, other: Self) -> Self {
        Self { variance: self.variance + other.variance, third: self.third + other.third }
    }
}

impl ValueEstimate {
    /// `value` with a normal interval that allows for skew, as where a reward is rare (the ABC
    /// interval of DiCiccio and Efron, 1992). Skew only ever widens it.
    pub(super) fn new(value: f64, error: SamplingError) -> Self {
        let deviation = error.variance.sqrt();
        if !(value + deviation).is_finite() {
            return Self::without_interval(value, NoInterval::Endless);
        }
        let skew = if deviation > 0.0 { error.third / error.variance / deviation } else { 0.0 };
        let reach = |acceleration: f64| {
            let a = acceleration.clamp(0.0, MAX_ACCELERATION);
            let shrink = 1.0 - a * (Z + a);
            deviation * (Z + a) / (shrink * shrink) + ROUNDING * value.abs()
        };
        let (low, high) = (value - reach(-skew / 6.0), value + reach(skew / 6.0));
        Self { value, interval: Ok(Interval { low, high }) }
    }

    pub(super) fn without_interval(value: f64, reason: NoInterval) -> Self {
        Self { value, interval: Err(reason) }
    }

    /// The same estimate, but with no interval if there is a `reason`.
    pub(super) fn unless(self, reason: Option<NoInterval>) -> Self {
        reason.map_or(self, |reason| Self::without_interval(self.value, reason))
    }

    /// The same estimate, allowing that the truth may be `below` lower or `above` higher.
    pub(super) fn widened(self, below: f64, above: f64) -> Self {
        let widen = |Interval { low, high }| Interval { low: low - below, high: high + above };
        Self { interval: self.interval.map(widen), ..self }
    }

    /// The same estimate, in an interval that holds that of `other` too.
    pub(super) fn holding(self, other: Self) -> Self {
        let hull =
            |a: Interval, b: Interval| Interval { low: a.low.min(b.low), high: a.high.max(b.high) };
        Self { interval: self.interval.and_then(|own| Ok(hull(own, other.interval?))), ..self }
    }

    /// The same estimate with the user's sign.
    pub(super) fn reported(self, sense: Sense) -> Self {
        let turn = |interval: Interval| if sense.is_cost() { interval.negated() } else { interval };
        Self { value: sense.report(self.value), interval: self.interval.map(turn) }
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
