//! The bound on a gain that all states share.
//!
//! For any h and any policy π (Odoni 1969; Puterman 1994, chapter 8):
//!
//! ```text
//! min (T^π h − h)  ≤  g^π(s)  ≤  g*(s)  ≤  max (T* h − h)     in every state s
//! ```
//!
//! These are the l and the u of [`certify`](crate::dp::proof::certify), where D = 1.

use mdp_core::{Mdp, bellman};

use super::long_run::LongRun;
use crate::dp::proof::arithmetic::{Extremes, largest, largest_gap, rounding};
use crate::dp::proof::certified::Guess;
use crate::dp::proof::certify::{Claim, Constraints};
use crate::dp::proof::models::InexactMdp;
use crate::dp::proof::residuals::Weights;

/// A gain for each state, and a policy. The best gains and the policy's own are both within the bound.
#[derive(Clone)]
pub struct Gains {
    pub(super) by_state: Vec<f64>,
    /// The policy, and relative values that are only a guess.
    pub(super) guess: Guess,
    pub(super) bound: f64,
}

/// Proves a bound on the gain of a model that never ends.
pub fn certify_gain(model: &InexactMdp, guess: Guess) -> Gains {
    let mdp = &*model.mdp;
    assert!(!can_end(mdp), "an ending has a gain of its own");
    // A rival needs no close look if it is surely below the first state's own change.
    let about = bellman::backup(mdp, guess.actions[0] as usize, &guess.values) - guess.values[0];
    let floor = about - rounding(mdp.max_outcomes()) * (about.abs() + 2.0 * largest(&guess.values));
    let limits =
        Claim::new(model, &guess, Weights::Time).limits(-floor, Constraints::at_least(floor));
    let gain = Extremes { low: limits.lower, high: limits.upper };
    let bound = if largest(&guess.values).is_finite() { gain.radius() } else { f64::INFINITY };
    Gains { by_state: vec![gain.middle(); mdp.states()], guess, bound }
}

/// Whether some episode of `mdp` can end.
pub fn can_end(mdp: &Mdp) -> bool {
    mdp.is_episodic() || (0..mdp.states()).any(|state| mdp.is_terminal(state))
}

impl Gains {
    pub fn by_state(&self) -> &[f64] {
        &self.by_state
    }

    pub fn guess(&self) -> &Guess {
        &self.guess
    }

    pub fn bound(&self) -> f64 {
        self.bound
    }

    /// The answer to a model, from the answer to the same model shaped by `base`, which has the same gains.
    pub fn added_to(mut self, base: &[f64]) -> Self {
        self.guess.values.iter_mut().zip(base).for_each(|(value, base)| *value += base);
        self
    }

    /// The same gains with the policy of `actions`, and a bound that covers what that has `earned`.
    pub fn with_policy(&self, actions: Vec<u32>, earned: &LongRun) -> Self {
        let (gains, error) = earned.gains().rounded();
        let gap =
            (largest_gap(&gains, &self.by_state).next_up() + error).next_up().min(f64::INFINITY);
        let guess = Guess { values: earned.values().rounded().0, actions };
        Self { by_state: self.by_state.clone(), guess, bound: self.bound.max(gap) }
    }
}
