//! The methods of the textbooks, one iteration at a time.
//!
//! ```text
//! value iteration            V ← T* V
//! Gauss-Seidel               V(s) ← (T* V)(s), one state after another
//! policy iteration           V ← V^π, and then π ← greedy(V)
//! modified policy iteration  π ← greedy(V), and then V ← (T^π)^k V
//! ```

use mdp_core::{Mdp, bellman};

use super::iteration::Greedy;
use crate::dp::linear::{self, PolicyRows};
use crate::dp::options::{Progress, SolveMethod};
use crate::dp::proof::{Extremes, Guess, NOISE, can_end, largest, largest_gap};

/// k: the sweeps that modified policy iteration gives each policy.
const POLICY_SWEEPS: usize = 20;

/// One method, with the memory that it reuses. [`SolveMethod::Auto`] has no iterations of its own, and
/// stands for policy iteration.
pub struct Textbook<'a> {
    mdp: &'a Mdp,
    method: SolveMethod,
    progress: &'a Progress,
    rows: Option<PolicyRows<'a>>,
}

impl<'a> Textbook<'a> {
    pub fn new(mdp: &'a Mdp, method: SolveMethod, progress: &'a Progress) -> Self {
        Self { mdp, method, progress, rows: None }
    }

    /// One iteration. Returns the work so far, in multiplications by a probability.
    pub fn iterate(&mut self, guess: &mut Guess) -> usize {
        let mdp = self.mdp;
        let policy_size = |actions: &[u32]| {
            let pairs = (0..mdp.states()).filter_map(|s| mdp.shape().chosen(s, actions[s]));
            pairs.map(|pair| mdp.outcomes(pair).len()).sum::<usize>()
        };
        let evaluation = match self.method {
            SolveMethod::ValueIteration => {
                guess.values = bellman::optimality_v(mdp, &guess.values);
                0
            }
            SolveMethod::GaussSeidel => {
                for state in 0..mdp.states() {
                    guess.values[state] = bellman::best(mdp, state, &guess.values).1;
                }
                0
            }
            SolveMethod::PolicyIteration | SolveMethod::Auto => {
                linear::evaluate(mdp, guess, 0.0, self.progress);
                improve(mdp, guess);
                policy_size(&guess.actions)
            }
            SolveMethod::ModifiedPolicyIteration => {
                // The improvement has worked out the first sweep already.
                let mut swept = improve(mdp, guess);
                let rows = self.rows.get_or_insert_with(|| PolicyRows::new(mdp));
                rows.follow(&guess.actions);
                for _ in 1..POLICY_SWEEPS {
                    rows.back_up(&swept, &mut guess.values);
                    std::mem::swap(&mut swept, &mut guess.values);
                }
                guess.values = swept;
                POLICY_SWEEPS * policy_size(&guess.actions)
            }
        };
        // Each method also looks once at every outcome.
        self.progress.add_work(evaluation + mdp.outcome_count())
    }

    /// Iterates from V = 0, or from a `first` guess, until no value moves by more than `residual`, or than
    /// rounding explains. On giving up, it returns the last iterate and the number of iterations.
    pub fn search(mut self, first: Option<&Guess>, residual: f64) -> (Guess, Result<(), usize>) {
        let (mdp, method) = (self.mdp, self.method);
        let has_policies = method == SolveMethod::PolicyIteration;
        let mut guess = first.cloned().unwrap_or_else(|| Guess::zero(mdp));
        if first.is_some() && !has_policies && largest(&guess.values) == 0.0 {
            linear::evaluate(mdp, &mut guess, 0.0, self.progress);
        }
        // If nothing ends, the part of the change that all states share shrinks by exactly γ in each sweep.
        // So it need not be waited for (Puterman 1994, section 6.6).
        let shares_change = mdp.gamma() < 1.0
            && !can_end(mdp)
            && !has_policies
            && method != SolveMethod::GaussSeidel;
        let sweeps =
            if method == SolveMethod::ModifiedPolicyIteration { 1 + POLICY_SWEEPS } else { 1 };
        // A few seconds of sweeps on a small model, and never fewer than γ = 0.9999 needs.
        let most = (2_000_000_000 / (mdp.outcome_count() + 50)).max(500_000) / sweeps;
        let settles = (0..most).any(|iteration| {
            let before = guess.values.clone();
            self.iterate(&mut guess);
            let changes = || guess.values.iter().zip(&before).map(|(now, before)| now - before);
            let change = if shares_change {
                Extremes::of(changes()).radius()
            } else {
                largest_gap(&guess.values, &before)
            };
            self.progress.record(sweeps * mdp.states(), change);
            let is_moving = change > residual.max(NOISE * largest(&guess.values));
            self.progress.is_cancelled()
                || match has_policies {
                    // The first policy may be worth 0 everywhere, which is no sign that it is the best. Each
                    // later one is better than the last, unless rounding has made it switch between equals.
                    true => iteration > 0 && (!is_moving || changes().sum::<f64>() <= 0.0),
                    false => !is_moving || !largest(&guess.values).is_finite(),
                }
        });
        let swept = improve(mdp, &mut guess);
        if shares_change {
            let shared =
                Extremes::of(swept.iter().zip(&guess.values).map(|(new, old)| new - old)).middle();
            guess.values.iter_mut().for_each(|value| *value += shared / (1.0 - mdp.gamma()));
        }
        (guess, if settles { Ok(()) } else { Err(most) })
    }
}

/// π ← greedy(V). Returns T^π V. A state keeps its action on a tie, or policy iteration might never end.
fn improve(mdp: &Mdp, guess: &mut Guess) -> Vec<f64> {
    let values = guess.values.clone();
    Greedy::new(mdp, &values).together(&values, guess);
    std::mem::replace(&mut guess.values, values)
}
