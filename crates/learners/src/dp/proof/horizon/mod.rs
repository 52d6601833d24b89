//! Backward induction, for a task with a deadline (Puterman 1994, section 4.5).
//!
//! ```text
//! V₀ = the terminal values,   Vₙ = T Vₙ₋₁   with n steps left
//! ```
//!
//! No iteration has to converge, so the only error is rounding, which is added up step by step.

mod stage;

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::proof::arithmetic::{chunk_length, largest, reward_size, rounding};
use stage::StageSolver;

/// V at one stage, and a bound on its error.
#[derive(Debug, Clone)]
pub struct StageValues {
    pub values: Vec<f64>,
    pub bound: f64,
}

/// The values with ever more steps left.
pub struct Induction<'a> {
    mdp: &'a Mdp,
    stage: StageSolver<'a>,
    now: StageValues,
    /// With one step fewer left.
    later: StageValues,
    /// The widest bound of any earlier stage.
    widest: f64,
    /// The rounding error of the present stage.
    error: f64,
}

impl<'a> Induction<'a> {
    /// Begins at the deadline.
    pub fn new(mdp: &'a Mdp) -> Self {
        let values = mdp.terminal_values().map_or_else(|| vec![0.0; mdp.states()], <[f64]>::to_vec);
        let now = StageValues { values, bound: 0.0 };
        Self { mdp, stage: StageSolver::new(mdp), later: now.clone(), now, widest: 0.0, error: 0.0 }
    }

    /// Goes back by one step, to a `stage` whose values are then set by `optimize`, by `follow`, or by
    /// both in turn.
    pub fn step_back(&mut self, stage: &'a Mdp) {
        if !std::ptr::eq(stage, self.mdp) {
            (self.mdp, self.stage) = (stage, StageSolver::new(stage));
        }
        self.widest = self.widest.max(self.now.bound);
        std::mem::swap(&mut self.now, &mut self.later);
        self.error = 0.0;
    }

    /// V ← T\* V, with the best `actions`.
    pub fn optimize(&mut self, actions: &mut [u32]) {
        let error = self.stage.optimal(&self.later.values, &mut self.now.values, actions);
        self.set_error(error);
    }

    /// V ← T^π V, where `chance(state, action)` is π. It may favour the actions from `optimize`, which are
    /// within twice that step's error of the best.
    pub fn follow(&mut self, chance: impl Fn(usize, usize) -> f64 + Sync) {
        let error = expected_backups(self.mdp, chance, &self.later.values, &mut self.now.values);
        self.set_error(2.0 * self.error + error);
    }

    fn set_error(&mut self, error: f64) {
        self.error = error;
        self.now.bound = (self.mdp.gamma() * self.later.bound + error) * (1.0 + 2.0 * f64::EPSILON);
    }

    pub fn now(&self) -> &StageValues {
        &self.now
    }

    /// The present values, with a bound that covers every stage, and the values one step later.
    pub fn finish(self) -> (StageValues, StageValues) {
        (StageValues { bound: self.widest.max(self.now.bound), ..self.now }, self.later)
    }
}

/// `values` ← T^π `later`, where `chance(state, action)` is π. Returns a bound on the rounding error.
fn expected_backups(
    mdp: &Mdp,
    chance: impl Fn(usize, usize) -> f64 + Sync,
    later: &[f64],
    values: &mut [f64],
) -> f64 {
    let size = largest(later);
    let states = values.par_iter_mut().enumerate().with_min_len(chunk_length(mdp));
    let errors = states.map(|(state, value)| {
        let (pairs, mut error) = (mdp.shape().pairs_of(state), f64::MIN_POSITIVE);
        *value = 0.0;
        for (action, pair) in pairs.clone().enumerate() {
            let chance = chance(state, action);
            if chance > 0.0 {
                *value += chance * bellman::backup(mdp, pair, later);
                let terms = mdp.outcomes(pair).len() + pairs.len();
                error += chance * rounding(terms) * (reward_size(mdp, pair) + size);
            }
        }
        error
    });
    errors.reduce(|| 0.0, f64::max)
}
