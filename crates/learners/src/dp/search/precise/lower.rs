//! L with T^π L ≥ L: the values of a policy when each step also costs a little.
//!
//! The cost keeps episodes short. It is cut only while the values fall short of the upper bound.

use mdp_core::graph::Graph;

use super::iteration::{LONGEST, PreciseIteration};
use crate::dp::options::Progress;
use crate::dp::proof::{Bracket, Expansion, InexactMdp, largest};

/// The step costs to try, as shares of the goal.
const STEP_COSTS: [f64; 4] = [1e-15, 1e-30, 1e-50, 1e-80];
/// The search at one cost is given up after this many rounds.
const MAX_ROUNDS: usize = 500;

/// Raises the lower side of `bracket`, until it is within five times `goal` of the upper one.
pub fn raise_lower_bound(
    bracket: &mut Bracket,
    model: &InexactMdp,
    goal: f64,
    progress: &Progress,
) {
    let mut iteration = PreciseIteration::new(model, bracket.actions().to_vec());
    let mut has_bound = false;
    for step_cost in STEP_COSTS.map(|share| share * goal) {
        let margin = |_: &[Expansion], _, _, error| -step_cost - 2.0 * error;
        for _ in (0..MAX_ROUNDS).take_while(|_| !progress.is_cancelled()) {
            let Some(factors) = iteration.factors() else { return };
            let steps = factors.solve(|_| 1.0);
            if largest(&steps) > LONGEST {
                // Only the first policy can take so long, since it was not chosen with a cost.
                let is_quick = |state: usize| steps[state] <= LONGEST;
                if has_bound || !head_for_exits(model, is_quick, &mut iteration.actions) {
                    return;
                }
                continue;
            }
            has_bound = iteration.evaluate(Some(factors), margin).is_ok()
                && bracket.offer_lower(model, &iteration.values, &iteration.actions);
            let (width, size) = bracket.width_and_size();
            progress.record(steps.len(), width);
            if !has_bound || width <= 5.0 * goal.max(f64::EPSILON * size) {
                return;
            } else if !iteration.improve(|_, _| true, margin) {
                break;
            }
        }
    }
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
