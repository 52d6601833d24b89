//! The methods of the textbooks, one iteration at a time.
//!
//! ```text
//! value iteration            V ← T* V
//! Gauss-Seidel               V(s) ← (T* V)(s), one state after another
//! policy iteration           V ← V^π, and then π ← greedy(V)
//! modified policy iteration  π ← greedy(V), and then V ← (T^π)^k V
//! ```

use mdp_core::Mdp;
use mdp_core::bellman::{backup, best, optimality_v};

use super::guess::Guess;
use super::linear::LinearSolver;
use super::numbers::{NOISE, largest, largest_gap};
use super::{Progress, SolveMethod};

/// k: the sweeps that modified policy iteration gives each policy.
const POLICY_SWEEPS: usize = 20;

/// One iteration of `method`. Returns its work, in multiplications by a probability.
///
/// [`SolveMethod::Auto`] has no iterations of its own, and stands for policy iteration.
pub fn iterate(
    mdp: &Mdp,
    method: SolveMethod,
    guess: &mut Guess,
    solver: &mut LinearSolver,
) -> usize {
    let evaluation = match method {
        SolveMethod::ValueIteration => {
            guess.values = optimality_v(mdp, &guess.values);
            0
        }
        SolveMethod::GaussSeidel => {
            for state in 0..mdp.states() {
                guess.values[state] = best(mdp, state, &guess.values).1;
            }
            0
        }
        SolveMethod::PolicyIteration | SolveMethod::Auto => {
            let earlier = solver.multiplications();
            guess.evaluate(mdp, 0.0, solver);
            improve(mdp, guess);
            solver.multiplications() - earlier
        }
        SolveMethod::ModifiedPolicyIteration => {
            improve(mdp, guess);
            for _ in 0..POLICY_SWEEPS {
                guess.values = (0..mdp.states()).map(|s| own_backup(mdp, guess, s)).collect();
            }
            let pairs = (0..mdp.states()).filter_map(|state| own_pair(mdp, guess, state));
            POLICY_SWEEPS * pairs.map(|pair| mdp.outcomes(pair).len()).sum::<usize>()
        }
    };
    // Each method also looks once at every outcome.
    evaluation + mdp.outcome_count()
}

/// π ← greedy(V). A state keeps its action on a tie, or policy iteration might never end.
fn improve(mdp: &Mdp, guess: &mut Guess) {
    for state in 0..mdp.states() {
        let (action, value) = best(mdp, state, &guess.values);
        if value > own_backup(mdp, guess, state) + NOISE * value.abs() {
            guess.actions[state] = action as u32;
        }
    }
}

/// (T^π V)(s)
fn own_backup(mdp: &Mdp, guess: &Guess, state: usize) -> f64 {
    own_pair(mdp, guess, state).map_or(0.0, |pair| backup(mdp, pair, &guess.values))
}

fn own_pair(mdp: &Mdp, guess: &Guess, state: usize) -> Option<usize> {
    mdp.shape().pairs_of(state).nth(guess.actions[state] as usize)
}

/// Iterates until no value moves by more than `residual`, or than rounding explains.
///
/// # Errors
/// With the number of iterations, on giving up. `guess` is then the last iterate.
pub fn search(
    mdp: &Mdp,
    method: SolveMethod,
    guess: &mut Guess,
    residual: f64,
    progress: &Progress,
) -> Result<(), usize> {
    let sweeps = if method == SolveMethod::ModifiedPolicyIteration { 1 + POLICY_SWEEPS } else { 1 };
    let mut solver = LinearSolver::watching(progress);
    // A few seconds of sweeps on a small model, and never fewer than γ = 0.9999 needs.
    let most = (2_000_000_000 / (mdp.outcome_count() + 50)).max(500_000) / sweeps;
    let mut outcome = Err(most);
    for iteration in 0..most {
        let before = guess.values.clone();
        iterate(mdp, method, guess, &mut solver);
        let change = largest_gap(&guess.values, &before);
        progress.record(sweeps * mdp.states(), change);
        // The first policy may be worth 0 everywhere, which is no sign that it is the best.
        let is_first_policy = method == SolveMethod::PolicyIteration && iteration == 0;
        let moving = is_first_policy || change > residual.max(NOISE * largest(&guess.values));
        // Each policy is better than the last, unless rounding has made it switch between equals.
        let gain = || guess.values.iter().zip(&before).map(|(a, b)| a - b).sum::<f64>();
        let circling = method == SolveMethod::PolicyIteration && iteration > 0 && gain() <= 0.0;
        if !moving || circling || progress.is_cancelled() {
            outcome = Ok(());
            break;
        }
    }
    improve(mdp, guess);
    outcome
}
