//! Everything that an error bound depends on.
//!
//! This folder can be read alone. It uses the model and the graphs of `mdp-core`. From the rest of this
//! crate it takes only the type of its errors, and a hint to the processor's cache. A search hands over a
//! guess, which is checked here, and no other code can make a [`Certified`], a [`Gains`] or a [`Bounded`]
//! that has a finite bound.
//!
//! | Module | What it proves |
//! |---|---|
//! | [`mod@certify`] | a bound on V\* or V^π, from the [`residuals`] of a guess |
//! | [`bracket`] | a bound on V\* from both sides, where episodes are too long for that |
//! | [`total`] | at γ = 1, which values are infinite, and which loops can be merged |
//! | [`horizon`] | the rounding error of backward induction |
//! | [`average`] | bounds on the gains and on the relative values |
//! | [`soft`] | a bound on entropy-regularised values |
//! | [`models`], [`quotient`] | that a derived model answers the question that was asked |

mod arithmetic;
mod average;
mod bracket;
mod certify;
mod horizon;
mod models;
mod quotient;
mod residuals;
mod soft;
mod total;

use mdp_core::Mdp;

pub use arithmetic::{
    BestTwo, Expansion, Extremes, NOISE, OUTCOMES_IN_CHUNK, chunk_length, higher, highest, largest,
    largest_finite, largest_gap, largest_of, reward_size, rounding, state_chunks,
};
pub use average::{
    Bounded, Gains, LongRun, Paid, Poisson, by_end_components, can_end, certify_gain,
};
pub use bracket::{Bracket, stays_unpaid};
pub use certify::{certify, error_per_weight, for_each_above, highest_successor};
pub use horizon::{Induction, StageValues};
pub use models::{InexactMdp, before_the_toss};
pub use quotient::{Merged, Quotient};
pub use residuals::{Advantage, Weights, precise_advantage, shaped};
pub use soft::{soft_bound, soft_rounding};
pub use total::{Evidence, MixedLoops, Reduction, every_step_costs};

/// Values and a deterministic policy, of which nothing is proven.
#[derive(Debug, Clone, PartialEq)]
pub struct Guess {
    pub values: Vec<f64>,
    /// By state; 0 in a terminal one.
    pub actions: Vec<u32>,
}

impl Guess {
    /// V = 0, and each state's first action.
    pub fn zero(mdp: &Mdp) -> Self {
        Self::from_actions(vec![0; mdp.states()])
    }

    pub fn from_actions(actions: Vec<u32>) -> Self {
        Self { values: vec![0.0; actions.len()], actions }
    }
}

/// Values and a policy, where both V\* and V^π are within the bound of the values.
pub struct Certified {
    pub(in crate::dp::proof) guess: Guess,
    pub(in crate::dp::proof) bound: f64,
}

impl Certified {
    pub fn guess(&self) -> &Guess {
        &self.guess
    }

    /// It is infinite if the proof has failed.
    pub fn bound(&self) -> f64 {
        self.bound
    }

    pub fn into_parts(self) -> (Guess, f64) {
        (self.guess, self.bound)
    }

    /// The error of storing the values.
    pub fn half_ulp(&self) -> f64 {
        0.5 * f64::EPSILON * largest(&self.guess.values)
    }

    /// Whether the bound is within `tolerance`, or as small as storing the values allows.
    pub fn is_within(&self, tolerance: f64) -> bool {
        self.bound.is_finite() && self.bound <= tolerance.max(2.0 * self.half_ulp())
    }

    /// The one with the smaller bound, and `self` on a tie.
    pub fn or(self, other: Self) -> Self {
        if other.bound < self.bound { other } else { self }
    }

    /// The answer to a model, from the answer to the same model [`shaped`] by `base`.
    pub fn added_to(mut self, base: &[f64]) -> Self {
        self.guess.values.iter_mut().zip(base).for_each(|(value, base)| *value += base);
        self.bound = (self.bound + self.half_ulp()).next_up().min(f64::INFINITY);
        self
    }

    /// Widens the bound to cover what the policy has `earned` in the states with a finite value.
    pub fn covering(mut self, earned: &Self) -> Self {
        let values = self.guess.values.iter().zip(&earned.guess.values);
        let gaps =
            values.filter(|(value, _)| value.is_finite()).map(|(value, earned)| value - earned);
        self.bound = self.bound.max((largest_of(gaps).next_up() + earned.bound).next_up());
        self
    }
}
