//! Policy iteration that spends on each evaluation only what it needs.

use mdp_core::Mdp;

use super::improve::{Ceilings, Sweep, improve};
use super::mixing::Mixing;
use super::order::is_well_connected;
use crate::dp::Progress;
use crate::dp::guess::Guess;
use crate::dp::linear::Solved;
use crate::dp::numbers::{NOISE, largest};

/// With no more states than this, exact evaluation is as cheap as a few sweeps.
const FEW_STATES: usize = 100;
/// Rough evaluations cannot show that the rounds are going in circles.
const MOST_INEXACT_ROUNDS: usize = 40;

pub struct Rounds<'a> {
    mdp: &'a Mdp,
    residual: f64,
    progress: &'a Progress,
    pub well_connected: bool,
    round: usize,
    ceilings: Ceilings,
    /// Evaluation by sweeps, until it turns out slow.
    mixing: Option<Mixing>,
    /// By state: the highest value that an exact evaluation has given it.
    record: Vec<f64>,
}

impl<'a> Rounds<'a> {
    pub fn new(mdp: &'a Mdp, residual: f64, progress: &'a Progress) -> Self {
        let well_connected = is_well_connected(mdp);
        let mixing = (mdp.states() > FEW_STATES).then(|| Mixing::new(well_connected));
        Self {
            mdp,
            residual,
            progress,
            well_connected,
            round: 0,
            ceilings: Ceilings::new(mdp),
            mixing,
            record: Vec::new(),
        }
    }

    /// Evaluates and improves up to `rounds` times. Returns whether there is no more to gain.
    pub fn run(&mut self, guess: &mut Guess, rounds: usize) -> bool {
        let (mdp, states) = (self.mdp, self.mdp.states());
        let (mut change, mut switched) = (largest(&guess.values), states);
        let mut sweep = Sweep::Together;
        for _ in 0..rounds {
            self.round += 1;
            // A policy that is about to change a lot deserves only a rough evaluation.
            let share = (switched as f64 / states as f64).min(0.02);
            let goal = (share * change).max(0.5 * self.residual);
            let exact = self.evaluate(guess, goal);
            if exact && !self.sets_a_record(&guess.values) {
                return true;
            }

            let earlier_change = change;
            (change, switched) =
                improve(mdp, guess, &mut self.ceilings, sweep, 0.25 * self.residual);
            // States with no choice to make were skipped, and may be as far off as the evaluation.
            change = if exact { change } else { change.max(goal) };
            self.progress.record(states, change);
            let moving = change > self.residual.max(NOISE * largest(&guess.values));
            if !moving || (switched == 0 && (exact || goal <= self.residual)) {
                return true;
            }
            // Slow gains mean that a better choice is spreading by one state a round. In place, it
            // crosses the whole model in one sweep, if that goes the right way.
            let creeping = change > 0.6 * earlier_change && switched * 64 < states;
            sweep = match sweep {
                Sweep::Backwards => Sweep::Forwards,
                _ if exact && self.round > 1 && creeping => Sweep::Backwards,
                _ => Sweep::Together,
            };
        }
        false
    }

    /// V ← V^π, to within `goal`. Returns whether it did as well as can be done.
    fn evaluate(&mut self, guess: &mut Guess, goal: f64) -> bool {
        if self.round > MOST_INEXACT_ROUNDS {
            guess.evaluate(self.mdp, 0.25 * self.residual);
            return true;
        }
        if let Some(mixing) = &mut self.mixing
            && mixing.evaluate(self.mdp, guess, goal, self.progress)
        {
            return false;
        }
        self.mixing = None;
        guess.evaluate(self.mdp, goal) == Solved::Exactly
    }

    /// Whether some state is worth more than ever. If none is, the last switches were rounding.
    fn sets_a_record(&mut self, values: &[f64]) -> bool {
        self.record.resize(values.len(), f64::NEG_INFINITY);
        let mut any = false;
        for (record, &value) in self.record.iter_mut().zip(values) {
            if value - NOISE * value.abs() > *record {
                (*record, any) = (value, true);
            }
        }
        any
    }
}
