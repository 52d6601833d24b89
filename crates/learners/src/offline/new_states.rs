//! What the fitted policy loses in states that the log does not show, where it acts at random.

use std::ops::Range;

use mdp_core::counts::OutcomeTally;

use super::halves::blocks;
use super::sample::{LogSample, made_finite};
use super::starts::times;
use super::{Fit, Log};

/// A random walk may take this many times as long as expected to leave the new states.
const DAWDLING: f64 = 3.0;

/// The states that only one episode shows. By Good and Turing's argument, a new episode spends about
/// as long in states that no episode shows.
pub struct LoneStates(Vec<bool>);

impl LoneStates {
    /// The blocks of a log of one episode stand in for episodes.
    pub fn of(log: &Log) -> Self {
        // By state: the episodes that act there, and the last of them.
        let mut seen = vec![(0.0, usize::MAX); log.logged.states];
        let count = |(episode, steps): (usize, Range<usize>)| {
            for step in steps {
                let (episodes, last) = &mut seen[log.logged.steps[step].state as usize];
                if std::mem::replace(last, episode) != episode {
                    *episodes += times(&log.logged, step);
                }
            }
        };
        match log.logged.episode_ends.len() {
            1 => blocks(log).enumerate().for_each(count),
            _ => log.logged.episodes().enumerate().for_each(count),
        }
        Self(seen.into_iter().map(|(episodes, _)| episodes == 1.0).collect())
    }

    /// The part of a policy's `occupancy` that is in these states.
    pub fn visits(&self, occupancy: &[f64]) -> f64 {
        let lone = occupancy.iter().zip(self.0.iter().cycle()).filter(|(_, is_lone)| **is_lone);
        lone.map(|(&visits, _)| visits).filter(|visits| visits.is_finite()).sum()
    }
}

/// The loss from acting at random.
pub struct Loss {
    pub expected: f64,
    /// What an interval must allow for. It may be infinite at γ = 1.
    pub greatest: f64,
}

impl Loss {
    /// The loss over this many discounted `visits` to new states.
    pub fn new(log: &Log, fit: &Fit, visits: f64, prior_visits: f64) -> Self {
        if visits == 0.0 {
            return Self { expected: 0.0, greatest: 0.0 };
        }
        let expected = visits * delay(log, fit) * cost_of_guessing(log, fit, prior_visits);
        // Where new states are common, one leads to another.
        let staying = fit.model.gamma() * visits.min(1.0);
        let greatest = if expected > 0.0 { DAWDLING * expected / (1.0 - staying) } else { 0.0 };
        Self { expected, greatest }
    }
}

/// How many times longer a random choice takes to leave a state than the logger's, as where most
/// actions meet a wall.
fn delay(log: &Log, fit: &Fit) -> f64 {
    // For the other actions and for those taken: their chances of leaving, and their number.
    let mut sums = [(0.0, 0.0); 2];
    let (mut moves, mut steps) = (0.0, 0.0);
    for state in 0..log.logged.states {
        let leaves = |tally: &OutcomeTally| tally.terminated || tally.next as usize != state;
        for (action, pair) in log.shape().pairs_of(state).enumerate() {
            let (chances, pairs) = &mut sums[usize::from(fit.actions[state] == Some(action))];
            let chance = log.counts.mean(pair, |tally| f64::from(leaves(tally)));
            (*chances, *pairs) = (*chances + chance, *pairs + 1.0);
            moves += chance * log.counts.visits(pair);
            steps += log.counts.visits(pair);
        }
    }
    let [other, taken] = sums.map(|(chances, pairs)| chances / pairs);
    let random = other + (taken - other) / log.shape().max_actions() as f64;
    f64::max(moves / steps / random, 1.0)
}

/// What one random action costs: the mean disadvantage of the logged actions that the policy does not
/// take, as far as it is more than luck, times the chance of drawing such an action.
fn cost_of_guessing(log: &Log, fit: &Fit, prior_visits: f64) -> f64 {
    let (whole, shape, values) = (LogSample::whole(log), log.shape(), made_finite(&fit.values));
    // The unseen value is a bound, and would swamp the mean.
    let is_blind = |tally: OutcomeTally| !tally.terminated && log.is_unseen(tally.next as usize);
    let (mut total, mut others) = (0.0, 0.0);
    for (state, &taken) in fit.actions.iter().enumerate() {
        for action in (0..shape.actions(state)).filter(|&action| Some(action) != taken) {
            let pair = shape.pair(state, action);
            if !whole.tallies(pair..pair + 1).any(is_blind) {
                let (n, q) = (whole.visits(pair), whole.mean(pair, fit.model.gamma(), &values));
                total += (values[state] - q) * n / (n + prior_visits);
                others += 1.0;
            }
        }
    }
    if total > 0.0 { total / others * (1.0 - 1.0 / shape.max_actions() as f64) } else { 0.0 }
}
