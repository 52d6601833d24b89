//! From a guess to a proven answer.
//!
//! | Step | When |
//! |---|---|
//! | [`certify()`] bounds the error from the residuals and some [weights](super::weights) | always |
//! | the [`shaped`] model is solved for the error itself, and that is certified | the bound is too wide |
//! | a [`Bracket`] bounds the values from both sides | at γ = 1, if it is still too wide |

use super::auto;
use super::auto::residual_for;
use super::precise::{raise_lower_bound, supersolution};
use super::weights::{cost_to_go, steps_to_go};
use crate::dp::options::Progress;
use crate::dp::proof::{Bracket, Certified, Guess, InexactMdp, certify, shaped};

/// Up to this effective horizon, W = 1 is tight enough.
const SHORT_HORIZON: f64 = 1e5;
/// Each refinement gains many digits or none, so a few are enough.
const MAX_REFINEMENTS: usize = 6;

/// Proves a bound for `guess` as it stands, trying the cheap weights first.
pub fn prove(model: &InexactMdp, guess: Guess, tolerance: f64, progress: &Progress) -> Certified {
    let mdp = &*model.mdp;
    let quick = if mdp.gamma() < 1.0 {
        certify(model, guess, None, tolerance)
    } else {
        let weights = cost_to_go(mdp, &guess.values);
        certify(model, guess, Some(&weights), tolerance)
    };
    if quick.bound() <= tolerance || (1.0 - mdp.gamma()) * SHORT_HORIZON >= 1.0 {
        return quick;
    }
    let Some(steps) = steps_to_go(model, quick.guess(), progress) else { return quick };
    let slow = certify(model, quick.guess().clone(), Some(&steps), tolerance);
    quick.or(slow)
}

/// Proves a bound for `guess`, and improves both until it is within `tolerance` or stops falling.
pub fn refine(model: &InexactMdp, guess: Guess, tolerance: f64, progress: &Progress) -> Certified {
    let mut best = prove(model, guess, tolerance, progress);
    if model.mdp.gamma() < 1.0 {
        return by_shaping(model, best, tolerance, progress);
    }
    // With no bound at all, episodes are too long for shaping to help.
    let is_bounded = best.bound().is_finite();
    if is_bounded {
        best = by_shaping(model, best, tolerance, progress);
    }
    if !best.is_within(tolerance) {
        best = by_bracket(model, best, tolerance, progress);
    }
    if is_bounded { best } else { by_shaping(model, best, tolerance, progress) }
}

/// A value is stored to one part in 10¹⁶, and the bound multiplies that by the length of an episode.
/// So this solves for the error V\* − V itself, and certifies that.
fn by_shaping(
    model: &InexactMdp,
    mut best: Certified,
    tolerance: f64,
    progress: &Progress,
) -> Certified {
    for refinement in 0..MAX_REFINEMENTS {
        if best.is_within(tolerance) || progress.is_cancelled() {
            break;
        }
        let Ok(remainder) = shaped(model, &best.guess().values) else { break };
        let room = (tolerance - best.half_ulp()).max(0.1 * best.half_ulp());
        let residual = if refinement == 0 { residual_for(&model.mdp, room) } else { 0.0 };
        let mut guess = Guess::from_actions(best.guess().actions.clone());
        auto::polish(&remainder.mdp, &mut guess, residual, progress);
        let refined = prove(&remainder, guess, room, progress).added_to(&best.guess().values);
        let stalled = refinement > 0 && refined.bound() >= 0.5 * best.bound();
        best = refined.or(best);
        if stalled {
            break;
        }
    }
    best
}

fn by_bracket(
    model: &InexactMdp,
    best: Certified,
    tolerance: f64,
    progress: &Progress,
) -> Certified {
    let mut bracket = Bracket::by_constants(model, &best.guess().actions);
    let mut answer = bracket.around(&best.guess().values);
    if !answer.is_within(tolerance) {
        // Values with no bound may be of any size, and so cannot say how much precision is in reach.
        let goal =
            0.1 * tolerance.max(if best.bound().is_finite() { best.half_ulp() } else { 0.0 });
        if let Some(upper) = supersolution(model, bracket.actions(), goal, progress) {
            bracket.offer_upper(model, &upper);
        }
        raise_lower_bound(&mut bracket, model, goal, progress);
        answer = bracket.around(&best.guess().values);
    }
    best.or(answer)
}
