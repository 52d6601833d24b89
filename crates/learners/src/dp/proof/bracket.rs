//! Bounds from both sides, for undiscounted models whose episodes can last astronomically long.
//!
//! ```text
//! T* U ≤ U                     gives   V* ≤ U
//! T^π L ≥ L, and π finishes    gives   L ≤ V^π
//! ```
//!
//! (Puterman 1994, section 7.2.) Neither needs the length of an episode. The first needs every policy
//! that never finishes to be worth −∞, which [`total`](super::total) has seen to.

use mdp_core::bellman;
use mdp_core::graph::{RecurrentClasses, make_finish};

use super::arithmetic::{Expansion, largest, largest_gap, largest_of, reward_size, rounding};
use super::models::InexactMdp;
use super::residuals::precise_advantage;
use super::{Certified, Guess};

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
        let taken = |state| mdp.shape().chosen(state, actions[state]);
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

    /// A policy that finishes.
    pub fn actions(&self) -> &[u32] {
        &self.lower.actions
    }

    /// Lowers the upper bound to `values`, if no pair has an advantage under them.
    pub fn offer_upper(&mut self, model: &InexactMdp, values: &[Expansion]) {
        let has_no_advantage = |state: usize, pair| {
            let advantage = precise_advantage(model, values, state, pair);
            advantage.value <= -advantage.error
                || stays_unpaid(model, pair, |next| values[next] == values[state])
        };
        let holds =
            |state| model.mdp.shape().pairs_of(state).all(|pair| has_no_advantage(state, pair));
        if (0..values.len()).all(holds) {
            for (upper, value) in self.upper.iter_mut().zip(values) {
                *upper = upper.min(value.rounded().next_up());
            }
        }
    }

    /// Raises the lower bound to `values`, if the policy of `actions` finishes and each of its pairs has an
    /// advantage under them. Returns whether that holds.
    pub fn offer_lower(
        &mut self,
        model: &InexactMdp,
        values: &[Expansion],
        actions: &[u32],
    ) -> bool {
        let has_advantage = |state: usize| match model.mdp.shape().chosen(state, actions[state]) {
            Some(pair) => precise_advantage(model, values, state, pair).is_positive(),
            None => values[state] == Expansion::default(),
        };
        let holds = (0..values.len()).all(has_advantage)
            && RecurrentClasses::of_policy(&model.mdp, actions).count == 0;
        let values: Vec<f64> = values.iter().map(|value| value.rounded().next_down()).collect();
        if holds && values.iter().sum::<f64>() >= self.lower.values.iter().sum() {
            self.lower = Guess { values, actions: actions.to_vec() };
        }
        holds
    }

    /// The widest gap between the bounds, and the largest size of an upper one.
    pub fn width_and_size(&self) -> (f64, f64) {
        (largest_gap(&self.upper, &self.lower.values), largest(&self.upper))
    }
}

/// Whether `pair` surely goes on to a state that `is_level` with its own, and surely pays nothing or less.
pub fn stays_unpaid(model: &InexactMdp, pair: usize, is_level: impl Fn(usize) -> bool) -> bool {
    let highest = -model.reward_error(pair);
    model.mdp.outcomes(pair).all(|o| !o.terminated && o.reward <= highest && is_level(o.next))
}
