//! Rounding errors, and arithmetic beyond 64 bits for the questions that rounding would decide.

mod precise;
mod vectors;

use mdp_core::Mdp;

pub use precise::{Double, Expansion, excess_over_one};
pub use vectors::{
    BestTwo, Extremes, OUTCOMES_IN_CHUNK, chunk_length, higher, highest, largest, largest_finite,
    largest_gap, largest_of, state_chunks,
};

/// A change this small, relative to the values, may be rounding alone.
pub const NOISE: f64 = 8.0 * f64::EPSILON;

/// The relative error allowed for a sum over a row of this many outcomes.
///
/// With ε = 2⁻⁵², the sum itself errs by at most nε/2. A row's stored probabilities add up to within
/// 3nε/2 of 1, and those of a mixed policy's row are within 7nε/2 of the exact products. The
/// constant covers the few operations on each term, and those that turn the sum into a bound.
pub fn rounding(outcomes: usize) -> f64 {
    (4 * outcomes + 16) as f64 * f64::EPSILON
}

/// Σ p |r|: the size that the rounding error of a pair's mean reward is relative to.
#[inline]
pub fn reward_size(mdp: &Mdp, pair: usize) -> f64 {
    if mdp.has_random_rewards() {
        mdp.outcomes(pair).map(|outcome| outcome.probability * outcome.reward.abs()).sum()
    } else {
        mdp.mean_reward(pair).abs()
    }
}

/// Bounds on the rounding error of any backup in one model.
pub struct BackupError {
    rounding: f64,
    /// The most by which Σ p |r| exceeds the size of the mean reward, and a hundredth more.
    cancelled: f64,
}

impl BackupError {
    pub fn of(mdp: &Mdp) -> Self {
        let excess = |pair| reward_size(mdp, pair) - 1.01 * mdp.mean_reward(pair).abs();
        let random = if mdp.has_random_rewards() { mdp.shape().pairs() } else { 0 };
        let cancelled = (0..random).map(excess).fold(0.0, f64::max);
        Self { rounding: rounding(mdp.max_outcomes()), cancelled }
    }

    /// With Σ p |r| at most `reward_size`, and values of at most `size`.
    pub fn given(&self, reward_size: f64, size: f64) -> f64 {
        self.rounding * reward_size + self.rounding * size + f64::MIN_POSITIVE
    }

    /// For a backup that came to `q`, whose mean reward is therefore within |q| + `size`.
    pub fn at_most(&self, q: f64, size: f64) -> f64 {
        self.given(1.02 * (q.abs() + size) + self.cancelled, size)
    }
}
