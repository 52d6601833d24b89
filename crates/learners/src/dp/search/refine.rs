//! From a guess to a proven answer.
//!
//! | Step | When |
//! |---|---|
//! | [`certify()`] bounds the error from the residuals and some [weights](steps_to_go) | always |
//! | the [`shaped`] model is solved for the error itself, and that is certified | the bound is too wide |
//! | a [`Bracket`] bounds the values from both sides | at γ = 1, if it is still too wide |

use mdp_core::{Mdp, MdpBuilder, Outcome, bellman};
use rayon::prelude::*;

use super::auto::{self, residual_for};
use super::precise::{raise_lower_bound, supersolution};
use crate::dp::options::Progress;
use crate::dp::proof::{
    Bracket, Certified, Guess, InexactMdp, certify, chunk_length, for_each_above,
    highest_successor, largest, largest_of, reward_size, rounding, shaped,
};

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

/// At first, a pair that loses this share of the largest value is left out.
const CLEAR_LOSS: f64 = 1e-4;

/// W = c − V. It drops by the cost of each step, so it serves wherever every step costs something.
pub fn cost_to_go(mdp: &Mdp, values: &[f64]) -> Vec<f64> {
    let exits = (0..mdp.shape().pairs())
        .filter(|&pair| mdp.mean_reward(pair) > 0.0 && mdp.can_terminate(pair));
    let prize = exits
        .map(|pair| mdp.mean_reward(pair) / bellman::exit_chance(mdp, pair))
        .fold(0.0, f64::max);
    let ceiling = 2.0 * (prize + largest(values)) + f64::MIN_POSITIVE.sqrt();
    values.iter().map(|value| 1.0 - value / ceiling).collect()
}

/// W = the longest expected number of steps, where a worse action is charged for its disadvantage.
///
/// W is optimal for the rewards 1 + A/η, so D ≥ 1 + A/η for every pair, and A ≤ u D holds for any u
/// from the largest advantage up to η.
pub fn steps_to_go(model: &InexactMdp, guess: &Guess, progress: &Progress) -> Option<Vec<f64>> {
    let loss = CLEAR_LOSS * largest(&guess.values);
    let (steps, eta) = steps_among_close_pairs(model, guess, loss, progress)?;
    // A pair that was left out needs no more than this of D.
    if 1.0 - loss / eta <= -2.0 * largest(&steps) {
        return Some(steps);
    }
    Some(steps_among_close_pairs(model, guess, f64::INFINITY, progress)?.0)
}

struct ClosePair {
    state: usize,
    pair: usize,
    is_taken: bool,
    advantage: f64,
}

/// W and η, in the model of the pairs that are taken or lose less than `loss`.
fn steps_among_close_pairs(
    model: &InexactMdp,
    guess: &Guess,
    loss: f64,
    progress: &Progress,
) -> Option<(Vec<f64>, f64)> {
    const LOWEST: f64 = -1e100;
    let (mdp, size) = (&*model.mdp, largest(&guess.values));
    let close = close_pairs(mdp, guess, loss);
    let unsure = |&ClosePair { pair, is_taken, advantage, .. }: &ClosePair| {
        let error = rounding(mdp.outcomes(pair).len()) * (reward_size(mdp, pair) + 2.0 * size);
        let error = error + model.reward_error(pair) + f64::MIN_POSITIVE;
        if is_taken { advantage.abs() + error } else { (advantage + error).max(0.0) }
    };
    let eta = 8.0 * largest_of(close.iter().map(unsure));

    let (mut counting, mut close) = (MdpBuilder::new(mdp.gamma()), close.iter().peekable());
    for state in 0..mdp.states() {
        counting.state();
        while let Some(own) = close.next_if(|next| next.state == state) {
            let reward = (1.0 + own.advantage / eta).max(LOWEST);
            counting.action(0, mdp.outcomes(own.pair).map(|outcome| Outcome { reward, ..outcome }));
        }
    }
    let counting = counting.build().ok()?;
    let mut steps = Guess::zero(&counting);
    auto::polish(&counting, &mut steps, 0.05, progress);
    Some((steps.values, eta))
}

/// In the order of the states, and in each the pair that is taken first.
fn close_pairs(mdp: &Mdp, Guess { values, actions }: &Guess, loss: f64) -> Vec<ClosePair> {
    let top = highest_successor(mdp, values);
    let add_state = |mut close: Vec<ClosePair>, state: usize| {
        let pairs = mdp.shape().pairs_of(state);
        let Some(taken) = mdp.shape().chosen(state, actions[state]) else { return close };
        let (own, bar) = (values[state], values[state] - loss);
        let entry =
            |pair, q| ClosePair { state, pair, is_taken: pair == taken, advantage: q - own };
        close.push(entry(taken, bellman::backup(mdp, taken, values)));
        for_each_above(mdp, pairs, values, top, bar, |pair, q| {
            close.extend((pair != taken).then(|| entry(pair, q)));
            bar
        });
        close
    };
    let states = (0..mdp.states()).into_par_iter().with_min_len(chunk_length(mdp));
    states.fold(Vec::new, add_state).flatten_iter().collect()
}
