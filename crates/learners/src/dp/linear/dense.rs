//! The equations of a policy as a full matrix, for a model that is small or has few zeros.

use fearless_simd::Level;
use mdp_core::{Mdp, Policy, bellman};
use rayon::prelude::*;

use super::chain::Equation;
use super::krylov;
use super::krylov::{System, add};
use crate::dp::options::Progress;
use crate::dp::proof::{OUTCOMES_IN_CHUNK, chunk_length};

/// Up to this many states, even a matrix of mostly zeros is quicker than a search for structure.
const SMALL: usize = 128;
/// With fewer states the Krylov method is not worth a try, and with more elimination takes too long.
const FEWEST_TO_ITERATE: usize = 48;
const MOST_TO_ELIMINATE: usize = 512;

/// The columns that follow the weights in each row.
const EXIT_CHANCE: usize = 0;
const REWARD: usize = 1;
const STEPS: usize = 2;

pub struct DenseChain {
    states: usize,
    entries: Vec<f64>,
    is_discounted: bool,
}

impl DenseChain {
    /// Whether a step of `mdp` can lead to a quarter of the states, on average.
    pub fn is_dense(mdp: &Mdp) -> bool {
        4 * mdp.outcome_count() >= mdp.shape().pairs().max(mdp.states()) * mdp.states()
    }

    /// Whether a matrix is the quickest way to evaluate a policy in all the states of `mdp`.
    pub fn suits(mdp: &Mdp) -> bool {
        let can_solve = mdp.gamma() < 1.0 || mdp.states() <= MOST_TO_ELIMINATE;
        mdp.states() <= SMALL || (can_solve && Self::is_dense(mdp))
    }

    pub fn of(mdp: &Mdp, policy: &Policy) -> Self {
        let states = mdp.states();
        let mut entries = vec![0.0; states * (states + 3)];
        let rows = entries.par_chunks_mut(states + 3).with_min_len(chunk_length(mdp));
        rows.enumerate().for_each(|(state, row)| {
            let (weights, rest) = row.split_at_mut(states);
            (rest[EXIT_CHANCE], rest[STEPS]) = (f64::from(mdp.is_terminal(state)), 1.0);
            for (action, chance) in policy.choices(state) {
                let own = Equation::of(mdp, mdp.shape().pair(state, action));
                match bellman::consecutive(mdp, own.next) {
                    Some(span) => add(&mut weights[span], chance * own.discount, own.weight),
                    None => own.send(chance, weights),
                }
                rest[EXIT_CHANCE] += chance * own.exit_chance;
                rest[REWARD] += chance * own.reward;
            }
        });
        Self { states, entries, is_discounted: mdp.gamma() < 1.0 }
    }

    /// Tries to solve for `values`, which hold a first guess, to within `residual` in each equation.
    /// Without a discount it also gives the expected steps from each state.
    pub fn solve(
        mut self,
        values: &mut [f64],
        residual: f64,
        progress: &Progress,
    ) -> Option<Vec<f64>> {
        // Elimination takes about as long as this many products.
        let mut products = self.states / 3;
        let iterates = self.is_discounted && self.states >= FEWEST_TO_ITERATE;
        if (iterates && krylov::solve(&self, values, residual, &mut products, progress))
            || self.states > MOST_TO_ELIMINATE
        {
            return None;
        }
        fearless_simd::dispatch!(Level::new(), _simd => self.eliminate());
        values.copy_from_slice(&self.substitute(REWARD));
        (!self.is_discounted).then(|| self.substitute(STEPS))
    }

    /// Rewrites each equation in terms of later states alone, [without subtraction](super::factors).
    #[inline(always)]
    fn eliminate(&mut self) {
        let (states, width) = (self.states, self.states + 3);
        for pivot in 0..states {
            let (own, later) = self.entries[pivot * width..].split_at_mut(width);
            let scale = 1.0 / own[pivot + 1..=states + EXIT_CHANCE].iter().sum::<f64>();
            let own = &mut own[pivot + 1..];
            own.iter_mut().for_each(|entry| *entry *= scale);
            for row in later.chunks_exact_mut(width) {
                let share = row[pivot];
                if share != 0.0 {
                    add(&mut row[pivot + 1..], share, own);
                }
            }
        }
    }

    /// After elimination: the expected total of a `column`, from the last state to the first.
    fn substitute(&self, column: usize) -> Vec<f64> {
        let mut totals = vec![0.0; self.states];
        for state in (0..self.states).rev() {
            let (weights, rest) = self.row(state);
            totals[state] =
                rest[column] + bellman::dot(&weights[state + 1..], &totals[state + 1..]);
        }
        totals
    }

    fn row(&self, state: usize) -> (&[f64], &[f64]) {
        self.entries[state * (self.states + 3)..][..self.states + 3].split_at(self.states)
    }
}

impl System for DenseChain {
    fn residuals(&self, values: &[f64], output: &mut [f64]) {
        self.product(values, output, &mut []);
        for (state, output) in output.iter_mut().enumerate() {
            *output = self.row(state).1[REWARD] - *output;
        }
    }

    fn product(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        let rows =
            output.par_iter_mut().enumerate().with_min_len(OUTCOMES_IN_CHUNK.div_ceil(self.states));
        rows.for_each(|(state, output)| {
            *output = input[state] - bellman::dot(self.row(state).0, input)
        });
    }

    fn exit_chances(&self) -> Vec<f64> {
        (0..self.states).map(|state| self.row(state).1[EXIT_CHANCE]).collect()
    }
}
