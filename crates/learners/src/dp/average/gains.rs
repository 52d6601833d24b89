//! An answer to the average reward.

use std::cmp::Ordering;

use mdp_core::Mdp;

use super::residuals::LongRun;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::{largest_of, reward_size, rounding};

#[derive(Clone)]
pub struct Gains {
    /// By state. The best gain and the policy's own are both within `bound` of it.
    pub gains: Vec<f64>,
    /// The relative values, which are only a guess until they have been evaluated.
    pub values: Vec<f64>,
    pub actions: Vec<u32>,
    pub bound: f64,
    /// Whether the model was split into its end components, which ignores the rewards on the way.
    pub was_split: bool,
}

/// The gains of one policy, closely enough to tell which actions keep them.
#[derive(Debug, Clone)]
pub struct OwnGains {
    pub gains: Vec<f64>,
    /// Two gains this close are taken as equal.
    pub noise: f64,
    /// Whether all states have the same gain.
    is_common: bool,
}

impl OwnGains {
    pub fn of(model: &InexactMdp, actions: &[u32], own: &LongRun) -> Self {
        let (mdp, (gains, error)) = (&*model.mdp, own.gains.rounded());
        // A loop that pays 0.1, 0.2 and −0.3 should tie with one that pays nothing.
        let states = own.in_classes.iter().copied();
        let paid =
            states.map(|state| reward_size(mdp, mdp.shape().pair(state, actions[state] as usize)));
        let is_common = gains.iter().all(|&gain| gain == gains[0]);
        Self { gains, noise: 2.0 * error + rounding(0) * largest_of(paid), is_common }
    }

    /// How the expected gain after `pair` compares with that of its `state`.
    #[inline]
    pub fn change(&self, mdp: &Mdp, state: usize, pair: usize) -> Ordering {
        if self.is_common && (self.gains[0] == 0.0 || !mdp.is_episodic()) {
            return Ordering::Equal;
        }
        let (mut change, mut noise) = (0.0, 0.0);
        for outcome in
            mdp.outcomes(pair).filter(|outcome| outcome.terminated || outcome.next != state)
        {
            let rise =
                if outcome.terminated { 0.0 } else { self.gains[outcome.next] } - self.gains[state];
            change += outcome.probability * rise;
            noise += outcome.probability
                * (self.noise + rounding(mdp.outcomes(pair).len()) * rise.abs());
        }
        if change.abs() <= noise { Ordering::Equal } else { change.total_cmp(&0.0) }
    }
}

/// The least and the greatest of some numbers, or NaN if any is.
#[derive(Clone, Copy)]
pub struct Extremes {
    pub low: f64,
    pub high: f64,
}

impl Extremes {
    pub const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    #[inline]
    pub fn of(number: f64) -> Self {
        Self { low: number, high: number }
    }

    #[inline]
    pub fn of_all(numbers: impl Iterator<Item = f64>) -> Self {
        numbers.map(Self::of).fold(Self::EMPTY, Self::and)
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self {
            low: if other.low < self.low || other.low.is_nan() { other.low } else { self.low },
            high: if other.high > self.high { other.high } else { self.high },
        }
    }

    pub fn middle(self) -> f64 {
        0.5 * self.low + 0.5 * self.high
    }

    /// No number in the span is farther than this from its middle. It is never NaN.
    pub fn radius(self) -> f64 {
        let (below, above) = (self.middle() - self.low, self.high - self.middle());
        if (below + above).is_finite() { below.max(above).next_up() } else { f64::INFINITY }
    }
}
