//! L with T^π L ≥ L: the values of a policy when each step also costs a little.
//!
//! The cost keeps episodes short. It is cut only while the values fall short of the upper bound.

use mdp_core::graph::Graph;

use crate::dp::guess::Guess;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::largest;
use crate::dp::options::Progress;
use crate::dp::precise::{EvaluationOutcome, LONGEST, PreciseIteration};

/// The step costs to try, as shares of the goal.
const STEP_COSTS: [f64; 4] = [1e-15, 1e-30, 1e-50, 1e-80];
/// The search at one cost is given up after this many rounds.
const MAX_ROUNDS: usize = 500;

/// A policy that finishes, and a proven lower bound on its values, rounded down. The search ends
/// once that is within five times `goal` of `upper`.
pub fn subsolution(
    model: &InexactMdp,
    actions: &[u32],
    upper: &[f64],
    goal: f64,
    progress: &Progress,
) -> Option<Guess> {
    let (mut iteration, mut best) = (PreciseIteration::new(model, actions.to_vec()), None);
    let ones = vec![1.0; actions.len()];
    for step_cost in STEP_COSTS.map(|share| share * goal) {
        let margin = |_: &PreciseIteration, _, _, error| -step_cost - 2.0 * error;
        for _ in (0..MAX_ROUNDS).take_while(|_| !progress.is_cancelled()) {
            let Some(factors) = iteration.factors() else { return best };
            let steps = factors.solve(&ones);
            if largest(&steps) > LONGEST {
                // Only the first policy can take so long, since it was not chosen with a cost.
                let is_quick = |state: usize| steps[state] <= LONGEST;
                if best.is_some() || !head_for_exits(model, is_quick, &mut iteration.actions) {
                    return best;
                }
                continue;
            }
            if iteration.evaluate(Some(&factors), margin) != EvaluationOutcome::Converged {
                return best;
            }
            let Some(lower) = verified(&iteration) else { return best };
            let gap =
                upper.iter().zip(&lower.values).map(|(high, low)| high - low).fold(0.0, f64::max);
            progress.record(ones.len(), gap);
            best = Some(lower);
            if gap <= 5.0 * goal.max(f64::EPSILON * largest(upper)) {
                return best;
            } else if !iteration.improve(|_, _| true, margin) {
                break;
            }
        }
    }
    best
}

/// Makes the states that are not quick head for one that is, or for an exit. Returns whether any changed.
fn head_for_exits(
    model: &InexactMdp,
    is_quick: impl Fn(usize) -> bool,
    actions: &mut [u32],
) -> bool {
    let (mdp, before) = (&*model.mdp, actions.to_vec());
    let exit = |state| mdp.shape().pairs_of(state).position(|pair| mdp.can_terminate(pair));
    for state in (0..mdp.states()).filter(|&state| !is_quick(state)) {
        actions[state] = exit(state).map_or(actions[state], |action| action as u32);
    }
    Graph::new(mdp).steer(|state| is_quick(state) || exit(state).is_some(), |_| true, actions);
    *actions != before
}

/// The values, rounded down, if the policy finishes and each of its pairs has an advantage under them.
fn verified(iteration: &PreciseIteration) -> Option<Guess> {
    let holds = (0..iteration.values.len()).all(|state| {
        let advantage = iteration.taken(state).map(|pair| iteration.advantage(state, pair));
        advantage.is_none_or(|advantage| advantage.value >= advantage.error)
    });
    let values = iteration.values.iter().map(|value| value.rounded().next_down()).collect();
    let finishes = || !iteration.chain().recurrent_states().contains(&true);
    (holds && finishes()).then(|| Guess { values, actions: iteration.actions.clone() })
}
