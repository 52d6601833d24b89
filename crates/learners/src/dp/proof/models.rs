//! Every question as the optimal control of some model, so that one solver answers them all.

use std::borrow::Cow;

use mdp_core::{Mdp, MdpBuilder, Outcome, Policy};

use crate::dp::error::{Result, SolveError};
use crate::dp::proof::arithmetic::{excess_over_one, largest_finite, rounding};

/// A model to maximise, and how far rounding may have moved it from the question that was asked.
pub struct InexactMdp<'a> {
    pub mdp: Cow<'a, Mdp>,
    /// The relative error of each probability, beyond a factor that its whole row shares.
    pub probability_error: f64,
    /// By pair: the error of its reward. Empty if there is none.
    pub reward_errors: Vec<f64>,
}

impl<'a> InexactMdp<'a> {
    pub fn given(mdp: &'a Mdp) -> Self {
        Self { mdp: Cow::Borrowed(mdp), probability_error: 0.0, reward_errors: Vec::new() }
    }

    pub fn derived(mdp: Mdp, probability_error: f64) -> Self {
        Self { mdp: Cow::Owned(mdp), probability_error, reward_errors: Vec::new() }
    }

    /// The model in which each `kept` state's one action is to follow `policy`. Its V\* is V^π.
    pub fn following(mdp: &Mdp, policy: &Policy, kept: impl Fn(usize) -> bool) -> Result<Self> {
        if policy.shape() != mdp.shape() {
            return Err(SolveError::ForeignPolicy);
        }
        let mut builder = MdpBuilder::new(mdp.gamma());
        let mut probability_error: f64 = 0.0;
        for state in 0..mdp.states() {
            builder.state();
            if mdp.is_terminal(state) || !kept(state) {
                continue;
            }
            let pairs = policy.choices(state).map(|(a, p)| (mdp.shape().pair(state, a), p));
            if let Some(action) = policy.action(state) {
                builder.action(0, mdp.outcomes(mdp.shape().pair(state, action)));
            } else {
                let errors = pairs.clone().map(|(pair, _)| mixing_error(mdp, pair));
                probability_error = errors.fold(probability_error, f64::max);
                builder.action(0, mixture(mdp, pairs));
            }
        }
        Ok(Self::derived(builder.build()?, probability_error))
    }

    /// The model of an agent that explores with probability `epsilon`, which is not 0 or 1.
    ///
    /// The coin is tossed on arrival. State 2s is s when the agent is free to choose, and 2s + 1 is
    /// s when it must act at random, so V(s) = (1 − ε) V\*(2s) + ε V\*(2s + 1).
    pub fn exploring(mdp: &Mdp, epsilon: f64) -> Result<Self> {
        let toss = |outcome: Outcome| {
            let land =
                |side, chance| Outcome { next: 2 * outcome.next + side, ..scaled(outcome, chance) };
            [land(0, 1.0 - epsilon), land(1, epsilon)]
        };
        MdpBuilder::check_size(2 * mdp.states(), 4 * mdp.outcome_count())?;
        let mut builder = MdpBuilder::new(mdp.gamma());
        for state in 0..mdp.states() {
            let pairs = mdp.shape().pairs_of(state);
            builder.state();
            for (action, pair) in pairs.clone().enumerate() {
                builder.action(action, mdp.outcomes(pair).flat_map(toss));
            }
            builder.state();
            if !pairs.is_empty() {
                let share = 1.0 / pairs.len() as f64;
                builder.action(0, mixture(mdp, pairs.map(|pair| (pair, share))).flat_map(toss));
            }
        }
        let probability_error =
            (0..mdp.shape().pairs()).map(|pair| mixing_error(mdp, pair)).fold(0.0, f64::max);
        Ok(Self::derived(builder.build()?, probability_error))
    }

    /// The model with only the actions that are `kept(state, action)`. A state with none is terminal.
    /// [`Mdp::action_id`] gives the number that an action had.
    pub fn restricted(&self, kept: impl Fn(usize, u32) -> bool) -> Result<InexactMdp<'static>> {
        let states: Vec<u32> = (0..self.mdp.states() as u32).collect();
        self.part(&states, &states, kept)
    }

    /// Like [`InexactMdp::restricted`], for some `members`, which `place` renumbers. No kept action
    /// may go on to another state.
    pub fn part(
        &self,
        members: &[u32],
        place: &[u32],
        kept: impl Fn(usize, u32) -> bool,
    ) -> Result<InexactMdp<'static>> {
        let renumber = |outcome: Outcome| {
            outcome.map(|next| if outcome.terminated { 0 } else { place[next] as usize })
        };
        let (mut builder, mut reward_errors) = (MdpBuilder::new(self.mdp.gamma()), Vec::new());
        for state in members.iter().map(|&state| state as usize) {
            builder.state();
            for (pair, action) in self.mdp.shape().pairs_of(state).zip(0..) {
                if kept(state, action) {
                    builder.action(action as usize, self.mdp.outcomes(pair).map(renumber));
                    reward_errors.extend(self.reward_errors.get(pair));
                }
            }
        }
        let (mdp, probability_error) = (Cow::Owned(builder.build()?), self.probability_error);
        Ok(InexactMdp { mdp, probability_error, reward_errors })
    }

    /// The same model with other `rewards`, by pair, which have no error.
    pub fn paying(&self, rewards: Vec<f64>) -> Result<InexactMdp<'static>> {
        let mdp = Mdp::clone(&self.mdp).with_rewards(rewards).ok_or(SolveError::Overflow)?;
        Ok(InexactMdp::derived(mdp, self.probability_error))
    }

    pub fn reward_error(&self, pair: usize) -> f64 {
        self.reward_errors.get(pair).copied().unwrap_or(0.0)
    }
}

/// The values of an ε-greedy agent and a bound on their error, from those of the two `sides` of each
/// state in [`InexactMdp::exploring`].
pub fn before_the_toss(sides: &[f64], bound: f64, epsilon: f64) -> (Vec<f64>, f64) {
    let states = sides.as_chunks::<2>().0.iter();
    let values = states.map(|[free, random]| (1.0 - epsilon) * free + epsilon * random).collect();
    (values, bound * (1.0 + rounding(0)) + 2.0 * f64::EPSILON * largest_finite(sides))
}

/// The outcomes of taking each pair with its probability.
fn mixture(mdp: &Mdp, pairs: impl Iterator<Item = (usize, f64)>) -> impl Iterator<Item = Outcome> {
    pairs.flat_map(|(pair, chance)| mdp.outcomes(pair).map(move |outcome| scaled(outcome, chance)))
}

/// An outcome never underflows to impossible, since that could turn −∞ into a finite value.
fn scaled(outcome: Outcome, chance: f64) -> Outcome {
    Outcome { probability: (chance * outcome.probability).max(f64::MIN_POSITIVE), ..outcome }
}

/// The relative error of a pair's probabilities in a mixture: that of their sum, and five roundings.
fn mixing_error(mdp: &Mdp, pair: usize) -> f64 {
    excess_over_one(mdp.outcomes(pair).map(|outcome| outcome.probability)).abs()
        + 2.5 * f64::EPSILON
}
