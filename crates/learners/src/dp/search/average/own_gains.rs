//! Telling which actions keep the gain of a policy.

use std::cmp::Ordering;

use mdp_core::Mdp;

use crate::dp::proof::{Bounded, rounding};

/// The gain of each state under one policy.
#[derive(Debug, Clone)]
pub struct OwnGains {
    pub gains: Vec<f64>,
    /// Two gains that may both be this close to one number are taken as equal.
    pub error: f64,
    /// Whether all states have the same gain.
    is_common: bool,
}

impl OwnGains {
    /// `reward_size` is that of the largest reward that counts in a gain.
    pub fn new(gains: &Bounded, reward_size: f64) -> Self {
        let (gains, error) = gains.rounded();
        let is_common = gains.iter().all(|&gain| gain == gains[0]);
        // A loop that pays 0.1, 0.2 and −0.3 should tie with one that pays nothing.
        Self { gains, error: error + 0.5 * rounding(0) * reward_size, is_common }
    }

    /// How the expected gain after `pair` compares with that of its `state`.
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
                * (2.0 * self.error + rounding(mdp.outcomes(pair).len()) * rise.abs());
        }
        if change.abs() <= noise { Ordering::Equal } else { change.total_cmp(&0.0) }
    }
}
