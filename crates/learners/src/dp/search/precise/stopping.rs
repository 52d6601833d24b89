//! Evidence on the loops whose steps both pay and cost.
//!
//! The agent may stop anywhere for 0, each step is charged its margin, and policy iteration is run.
//! If it ever prefers not to stop at all, it has found a loop that earns.

use mdp_core::graph::{NONE, RecurrentClasses};

use super::iteration::PreciseIteration;
use crate::dp::error::SolveError;
use crate::dp::options::Progress;
use crate::dp::proof::{Evidence, Expansion, MixedLoops};

/// Goes on from where `iteration` last stopped, in the states whose gain is still in question.
pub fn find_evidence(
    iteration: &mut PreciseIteration,
    loops: &MixedLoops,
    progress: &Progress,
) -> Result<Evidence, SolveError> {
    for state in (0..loops.open.len()).filter(|&state| !loops.open[state]) {
        (iteration.actions[state], iteration.values[state]) = (NONE, Expansion::default());
    }
    let margin =
        |values: &[Expansion], state, pair, error| loops.margin(values, state, pair, error);
    let charge = |values: &[Expansion], state, pair, error| -margin(values, state, pair, error);
    while RecurrentClasses::of_policy(&iteration.model.mdp, &iteration.actions).count() == 0 {
        iteration.evaluate(None, charge)?;
        progress.record(loops.open.len(), 0.0);
        if progress.is_cancelled() {
            return Err(SolveError::Cancelled);
        } else if !iteration.improve(|state, pair| loops.holds(state, pair), charge) {
            let mut paid = iteration.clone();
            paid.evaluate(None, |values, state, pair, error| {
                2.0 * margin(values, state, pair, error)
            })?;
            return Ok(Evidence::NoneEarns {
                charged: iteration.values.clone(),
                paid: paid.values,
            });
        }
    }
    Ok(Evidence::Earning {
        actions: iteration.actions.clone(),
        potential: iteration.values.clone(),
    })
}
