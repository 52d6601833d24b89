//! Policy iteration for a gain that all states share (Howard 1960).

use super::evaluator::{Connectivity, GainEvaluator};
use crate::dp::options::Progress;
use crate::dp::proof::{Gains, Guess, InexactMdp, certify_gain, largest, rounding, shaped};
use crate::dp::search::iteration::{PolicyIteration, myopic};

/// The most rounds that fail to halve the change.
const PATIENCE: usize = 200;
/// Each refinement gains many digits or none, so a few are enough.
const MAX_REFINEMENTS: usize = 4;

/// Solves a model that never ends. If the states differ in gain, the
/// bound is as wide as they differ.
pub fn common_gain(
    model: &InexactMdp,
    first: Option<&Guess>,
    connectivity: Connectivity,
    tolerance: f64,
    progress: &Progress,
) -> Gains {
    let iterate = |model: &InexactMdp, mut guess: Guess, connectivity| {
        let (mdp, change) = (&*model.mdp, largest(&guess.values));
        let evaluator = GainEvaluator::new(mdp, connectivity, progress);
        PolicyIteration::new(mdp, evaluator, 0.8 * tolerance, progress)
            .run(&mut guess, change, PATIENCE);
        certify_gain(model, guess)
    };
    let mut best =
        iterate(model, first.cloned().unwrap_or_else(|| myopic(&model.mdp)), connectivity);
    let size = largest(&best.guess().values) + best.by_state()[0].abs();
    if connectivity == Connectivity::Unknown
        && best.bound() > 32.0 * rounding(model.mdp.max_outcomes()) * size
    {
        return best;
    }
    // Shaping by h changes no gain, and takes the size of h out of the rounding error.
    for _ in 0..MAX_REFINEMENTS {
        let (bound, Guess { values, actions }) = (best.bound(), best.guess());
        let Some(Ok(remainder)) = (bound > tolerance).then(|| shaped(model, values)) else { break };
        let refined =
            iterate(&remainder, Guess::from_actions(actions.clone()), Connectivity::Communicating);
        if refined.bound() < bound {
            best = refined.added_to(values);
        }
        if best.bound() >= 0.5 * bound {
            break;
        }
    }
    best
}
