//! The greedy step, which also proves the bound.
//!
//! For any h, and the policy π that is greedy for it (Odoni 1969; Puterman 1994, chapter 8):
//!
//! ```text
//! min (T^π h − h)  ≤  g^π(s)  ≤  g*(s)  ≤  max (T* h − h)     in every state s
//! ```

use mdp_core::bellman;
use rayon::prelude::*;

use super::gains::Extremes;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::{NOISE, chunk_length, higher, largest, reward_size, rounding};

/// What a greedy step proves.
#[derive(Clone, Copy)]
pub struct GainBounds {
    /// It holds g^π and g\* of every state.
    pub gain: Extremes,
    /// The largest allowance for rounding at either end.
    pub rounding: f64,
    /// How many states have changed their action.
    pub switched: usize,
}

/// π ← greedy(h), where a state switches only for more than `margin`.
pub fn bound_gain(
    model: &InexactMdp,
    values: &[f64],
    actions: &mut [u32],
    margin: f64,
) -> GainBounds {
    let (mdp, size) = (&*model.mdp, largest(values));
    let (relative, top) =
        (rounding(mdp.max_outcomes()), values.iter().copied().fold(f64::MIN, higher));
    let has_exact_rewards = !mdp.has_random_rewards() && model.reward_errors.is_empty();
    let reward_error = |pair| match has_exact_rewards {
        true => 0.0,
        false => relative * reward_size(mdp, pair) + model.reward_error(pair),
    };
    let states = actions.par_iter_mut().enumerate().with_min_len(chunk_length(mdp));
    let bounds = states.map(|(state, action)| {
        let pairs = mdp.shape().pairs_of(state);
        let taken = pairs.start + *action as usize;
        let own = bellman::backup(mdp, taken, values);
        let (mut best, mut at_most) =
            ((own + margin + NOISE * own.abs(), taken), own + reward_error(taken));
        for (pair, reward) in pairs.clone().zip(&mdp.mean_rewards()[pairs.clone()]) {
            // A row need not be read if its Q would be too low even if it led straight to the best state.
            let error = reward_error(pair);
            if reward + error + top > at_most && pair != taken {
                let q = bellman::backup(mdp, pair, values);
                at_most = higher(at_most, q + error);
                best = if q > best.0 { (q, pair) } else { best };
            }
        }
        let (chosen, pair) = if best.1 == taken { (own, taken) } else { best };
        *action = (pair - pairs.start) as u32;
        let rounding = relative * (chosen.abs() + at_most.abs() + 3.0 * size) + f64::MIN_POSITIVE;
        let (low, high) = (
            chosen - values[state] - reward_error(pair) - rounding,
            at_most - values[state] + rounding,
        );
        GainBounds {
            gain: Extremes { low, high },
            rounding: rounding + reward_error(pair),
            switched: usize::from(pair != taken),
        }
    });
    bounds.reduce(|| GainBounds::NONE, GainBounds::and)
}

impl GainBounds {
    /// Nothing is proven.
    pub const NONE: Self = Self { gain: Extremes::EMPTY, rounding: 0.0, switched: 0 };

    #[inline]
    fn and(self, other: Self) -> Self {
        Self {
            gain: self.gain.and(other.gain),
            rounding: higher(self.rounding, other.rounding),
            switched: self.switched + other.switched,
        }
    }
}
