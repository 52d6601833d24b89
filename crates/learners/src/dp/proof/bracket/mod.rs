//! Bounds from both sides, for undiscounted models whose episodes can last astronomically long.
//!
//! ```text
//! T* U ≤ U                     gives   V* ≤ U
//! T^π L ≥ L, and π finishes    gives   L ≤ V^π
//! ```
//!
//! (Puterman 1994, section 7.2.) Neither needs the length of an episode. U and L are first sought
//! among constants, and then by policy iteration in extended precision.

mod lower;
mod upper;

use mdp_core::bellman;
use mdp_core::graph::make_finish;

use crate::dp::guess::Guess;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::{largest_of, reward_size, rounding};
use crate::dp::options::Progress;
use crate::dp::proof::certify::Certified;

/// Values below those of a policy, and values above V\*. Each is rounded outwards.
pub struct Bracket {
    lower: Guess,
    upper: Vec<f64>,
}

impl Bracket {
    /// If only the last step pays, the values lie between the worst prize and the best.
    pub fn by_constants(model: &InexactMdp, actions: &[u32]) -> Self {
        let mdp = &*model.mdp;
        let mut actions = actions.to_vec();
        make_finish(mdp, &mut actions);
        // The least constant c for which `side` r ≤ c exit_chance.
        let prize = |pair, side: f64| {
            let relative = rounding(mdp.outcomes(pair).len());
            let error = relative * reward_size(mdp, pair) + 2.0 * model.reward_error(pair);
            match (side * mdp.mean_reward(pair) + error, bellman::exit_chance(mdp, pair)) {
                (..=0.0, 0.0) => f64::NEG_INFINITY,
                (reward, exit_chance) => (reward + relative * reward.abs()) / exit_chance,
            }
        };
        let constant = |pairs: &mut dyn Iterator<Item = usize>, side: f64| {
            let prize = pairs.map(|pair| prize(pair, side)).fold(f64::NEG_INFINITY, f64::max);
            let value = |state| if mdp.is_terminal(state) { 0.0 } else { side * prize.next_up() };
            (0..mdp.states()).map(value).collect()
        };
        let taken = |state| mdp.shape().pairs_of(state).nth(actions[state] as usize);
        let lower = constant(&mut (0..mdp.states()).filter_map(taken), -1.0);
        let upper = constant(&mut (0..mdp.shape().pairs()), 1.0);
        Self { lower: Guess { values: lower, actions }, upper }
    }

    /// The values between the bounds that are nearest to `guess`.
    pub fn around(&self, guess: &[f64]) -> Certified {
        let ends = || self.lower.values.iter().zip(&self.upper);
        let values: Vec<f64> =
            ends().zip(guess).map(|((&low, &high), guess)| guess.min(high).max(low)).collect();
        let gaps = ends().zip(&values).map(|((low, high), value)| (high - value).max(value - low));
        let bound = largest_of(gaps).next_up().min(f64::INFINITY);
        Certified { guess: Guess { values, actions: self.lower.actions.clone() }, bound }
    }

    /// Narrows the bracket to about `tolerance`, as far as that can be done.
    pub fn narrow(&mut self, model: &InexactMdp, tolerance: f64, progress: &Progress) {
        let (goal, actions) = (0.1 * tolerance, &self.lower.actions);
        for (upper, found) in self
            .upper
            .iter_mut()
            .zip(upper::supersolution(model, actions, goal, progress).unwrap_or_default())
        {
            *upper = upper.min(found);
        }
        let sum = |lower: &Guess| lower.values.iter().sum::<f64>();
        if let Some(found) = lower::subsolution(model, actions, &self.upper, goal, progress)
            && sum(&found) >= sum(&self.lower)
        {
            self.lower = found;
        }
    }
}
