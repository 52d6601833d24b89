//! The gains and the relative values of one policy, with proven bounds.
//!
//! They solve Poisson's equations, whose residuals are d and e:
//!
//! ```text
//! d = P g − g            = 0
//! e = r − g + P h − h    = 0
//! ```
//!
//! Each recurrent class has one reference state, and τ is at least the expected number of steps
//! from any state to a reference, or to the end. Summing the residuals along that way gives
//!
//! ```text
//! error of g  ≤  max |e| in the classes + τ max |d|
//! error of h  ≤  τ (max |e| + error of g)          if h is taken as right in the references
//! ```
//!
//! A transition of probability 10⁻⁹ can make τ 10⁹. So g and h are kept in twice the usual precision,
//! and are corrected from their residuals until the bound is small (iterative refinement).

use mdp_core::Outcome;

use super::gains::Gains;
use super::residuals::{Bounded, LongRun, PolicyEquations};
use super::stopped::Stopped;
use crate::dp::double::Double;
use crate::dp::error::SolveError;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::{largest, largest_of};
use crate::dp::options::Progress;

/// Each refinement gains many digits or none, so a few are enough.
const MAX_REFINEMENTS: usize = 6;
/// How closely the expected steps are solved for. That limits the digits that one refinement gains.
const STEPS_RESIDUAL: f64 = 1e-6;

/// Evaluates the policy of `guess`. Its relative values have mean 0 in the long run, and are within
/// `tolerance` if that can be proven.
pub fn evaluate(
    model: &InexactMdp,
    guess: &Gains,
    tolerance: f64,
    progress: &Progress,
) -> Result<LongRun, SolveError> {
    let mut poisson = Poisson::new(PolicyEquations { model, actions: &guess.actions }, progress);
    let reward = |_, outcome: Outcome| Double::of(outcome.reward);
    let (first, residual) =
        (poisson.guess(&guess.gains, &guess.values), tolerance / poisson.max_steps);
    let mut found = poisson.refine(reward, first, residual, |found| found.values.error / tolerance);

    // The long-run mean of h is the gain of the policy if each state pays its h.
    let zeros = vec![0.0; guess.actions.len()];
    let (own_value, first) =
        (|state, _| found.values.numbers[state], poisson.guess(&zeros, &zeros));
    let means =
        poisson.refine(own_value, first, tolerance, |found| found.gains.error / tolerance).gains;
    found.values.centre(|state| means.numbers[state], means.error);
    match largest(&found.values.rounded().0).is_finite() {
        _ if progress.is_cancelled() => Err(SolveError::Cancelled),
        true => Ok(found),
        false => Err(SolveError::Overflow),
    }
}

/// Solves the equations of one policy, for any rewards.
struct Poisson<'a> {
    policy: PolicyEquations<'a>,
    chain: Stopped<'a>,
    /// By state: about how many steps the chain takes.
    steps: Vec<f64>,
    /// τ, a proven bound on those steps.
    max_steps: f64,
}

impl<'a> Poisson<'a> {
    fn new(policy: PolicyEquations<'a>, progress: &'a Progress) -> Self {
        let mut chain = Stopped::new(&policy.model.mdp, policy.actions, progress);
        let mut steps = Bounded::guess(&vec![0.0; policy.actions.len()]);
        let mut proof = Err(vec![1.0; policy.actions.len()]);
        for _ in 0..MAX_REFINEMENTS {
            let Err(residuals) = &proof else { break };
            let correction = chain.total(residuals, STEPS_RESIDUAL);
            steps.add(|state| correction[state]);
            proof = policy.prove_steps(&steps, |state| chain.reference(state) == Some(state));
        }
        Self { policy, chain, steps: steps.rounded().0, max_steps: proof.unwrap_or(f64::INFINITY) }
    }

    /// A first guess that gives all the states of a class the same gain, as the bound requires.
    fn guess(&self, gains: &[f64], values: &[f64]) -> LongRun {
        let shared = |state| gains[self.chain.reference(state).unwrap_or(state)];
        let gains: Vec<f64> = (0..gains.len()).map(shared).collect();
        let in_classes =
            (0..gains.len()).filter(|&state| self.chain.classes.class(state).is_some()).collect();
        LongRun {
            gains: Bounded::guess(&gains),
            values: Bounded::guess(values),
            in_classes,
            is_unichain: self.chain.is_unichain,
        }
    }

    /// Corrects `guess`, each time to a `residual`, until its `excess` over the tolerance is well
    /// below 1 or stops falling.
    fn refine(
        &mut self,
        reward: impl Fn(usize, Outcome) -> Double + Sync,
        mut guess: LongRun,
        residual: f64,
        excess: impl Fn(&LongRun) -> f64,
    ) -> LongRun {
        let mut earlier = f64::INFINITY;
        for refinement in 0..=MAX_REFINEMENTS {
            let (e, most_e) = self.policy.value_residuals(&reward, &guess);
            let most_d = largest(&self.policy.gain_residuals(&guess).1);
            let in_classes = largest_of(guess.in_classes.iter().map(|&state| most_e[state]));
            guess.gains.error = in_classes + self.summed(most_d);
            guess.values.error = self.summed(largest(&most_e) + guess.gains.error);
            // A first correction that is huge may leave larger residuals than it met.
            let has_stalled = refinement > 1 && excess(&guess) > 0.5 * earlier;
            earlier = excess(&guess);
            if earlier <= 0.3 || has_stalled || refinement == MAX_REFINEMENTS {
                break;
            }
            self.correct(&reward, &mut guess, &e, 0.1 * residual);
        }
        guess
    }

    /// The most that residuals of this `size` can add up to, which is τ times it and never NaN.
    fn summed(&self, size: f64) -> f64 {
        if size == 0.0 { 0.0 } else { (self.max_steps * size).min(f64::INFINITY) }
    }

    fn correct(
        &mut self,
        reward: &(impl Fn(usize, Outcome) -> Double + Sync),
        guess: &mut LongRun,
        e: &[f64],
        residual: f64,
    ) {
        let Self { policy, chain, steps, max_steps } = self;
        // A class's gain is short by the total of e between two visits to its reference, per step.
        let totals = chain.total(e, residual);
        let shortfall = |state| chain.reference(state).map_or(0.0, |own| totals[own] / steps[own]);
        guess.gains.add(shortfall);
        guess.values.add(|state| totals[state] - shortfall(state) * steps[state]);
        // The gain of any other state is a mean of those of the classes that it leads to.
        let d = policy.gain_residuals(guess).0;
        if largest(&d) > 0.0 {
            let totals = chain.total(&d, residual / *max_steps);
            guess.gains.add(|state| totals[state]);
            let totals = chain.total(&policy.value_residuals(reward, guess).0, residual);
            guess.values.add(|state| totals[state]);
        }
    }
}
