//! Undiscounted policy iteration that stays right however long an episode lasts.
//!
//! Each pair is paid a small margin on top of its reward, larger than the error of its advantage.
//! Once no pair can improve, the sign of every true advantage is then known: with positive margins
//! all are negative, and with negative margins those of the policy are positive.
//!
//! A policy is evaluated by iterative refinement. The residuals come from differences between
//! neighbours, and the corrections from an elimination that never subtracts.

use crate::dp::error::{Result, SolveError};
use crate::dp::linear::{self, Equation, Factors, equations_of};
use crate::dp::options::Progress;
use crate::dp::proof::{Advantage, Expansion, InexactMdp, largest, precise_advantage};

/// The longest expected episode whose values the precision can resolve.
pub const LONGEST: f64 = 1e95;
/// Each refinement gains about 14 digits, and floats span 600.
const MAX_REFINEMENTS: usize = 60;
/// The refinements to try with the ordinary linear solver, which is quicker where it works.
const ORDINARY_REFINEMENTS: usize = 5;

/// The margin of a pair, given the values, the state, the pair and the error of its advantage.
pub trait Margin: Fn(&[Expansion], usize, usize, f64) -> f64 {}
impl<F: Fn(&[Expansion], usize, usize, f64) -> f64> Margin for F {}

#[derive(Clone)]
pub struct PreciseIteration<'a> {
    pub model: &'a InexactMdp<'a>,
    /// By state. One that has no such action stops, and is worth 0.
    pub actions: Vec<u32>,
    pub values: Vec<Expansion>,
}

impl<'a> PreciseIteration<'a> {
    pub fn new(model: &'a InexactMdp<'a>, actions: Vec<u32>) -> Self {
        Self { model, values: vec![Expansion::default(); actions.len()], actions }
    }

    /// The factors of the policy's chain. An exit chance far too small to matter to an episode of
    /// [`LONGEST`] steps keeps them finite for longer ones.
    pub fn factors(&self) -> Option<Factors> {
        let equation = equations_of(&self.model.mdp, &self.actions);
        Factors::of(self.values.len(), |s| equation(s).with_extra_exit_chance(1e-25 / LONGEST))
    }

    /// V ← V^π, to within an eighth of each `margin(values, state, pair, error)`. The policy must finish.
    ///
    /// `factors` are those of its chain, if they are at hand.
    pub fn evaluate(&mut self, mut factors: Option<Factors>, margin: impl Margin) -> Result<()> {
        let equation = equations_of(&self.model.mdp, &self.actions);
        for refinement in 0..MAX_REFINEMENTS {
            let mut converged = true;
            let residual = |state| {
                self.model.mdp.shape().chosen(state, self.actions[state]).map_or(0.0, |pair| {
                    let Advantage { value, error } =
                        precise_advantage(self.model, &self.values, state, pair);
                    let margin = margin(&self.values, state, pair, error);
                    let residual = value + margin;
                    converged &= residual.abs() <= 0.125 * margin.abs();
                    // Chasing the noise of one state would drown those whose margins are far smaller.
                    if residual.abs() <= 0.03 * margin.abs() { 0.0 } else { residual }
                })
            };
            let residuals: Vec<f64> = (0..self.values.len()).map(residual).collect();
            if !largest(&residuals).is_finite() {
                return Err(SolveError::Overflow);
            } else if converged {
                return Ok(());
            }
            if factors.is_none() && refinement == ORDINARY_REFINEMENTS {
                factors = self.factors();
            }
            let corrections = match &factors {
                Some(factors) => solve(factors, &residuals),
                None => {
                    let mut totals = vec![0.0; residuals.len()];
                    let paying = |state| Equation { reward: residuals[state], ..equation(state) };
                    linear::solve(paying, &mut totals, 0.0, &Progress::default());
                    totals.into_iter().map(|total| Expansion::default().plus([total])).collect()
                }
            };
            for (value, correction) in self.values.iter_mut().zip(corrections) {
                *value = value.plus(correction.parts());
            }
        }
        Err(SolveError::Unproven)
    }

    /// Takes any `allowed` pair that gains more than half its margin, forwards and then backwards.
    /// Values rise in place, so that a gain spreads. Returns whether any action has changed.
    pub fn improve(&mut self, allowed: impl Fn(usize, usize) -> bool, margin: impl Margin) -> bool {
        let (states, mut switched) = (self.values.len(), false);
        for state in (0..states).chain((0..states).rev()) {
            let mut best = (0.0, self.actions[state]);
            for (pair, action) in self.model.mdp.shape().pairs_of(state).zip(0..) {
                if allowed(state, pair) {
                    let Advantage { value, error } =
                        precise_advantage(self.model, &self.values, state, pair);
                    let margin = margin(&self.values, state, pair, error);
                    if value + margin > (0.5 * margin.abs()).max(best.0) {
                        best = (value + margin, action);
                    }
                }
            }
            if best.0 > 0.0 {
                switched |= best.1 != self.actions[state];
                // A little less than the gain, which is rounded, keeps the advantage on its side of 0.
                let rise = (1.0 - 1e-9) * best.0;
                (self.values[state], self.actions[state]) =
                    (self.values[state].plus([rise]), best.1);
            }
        }
        switched
    }
}

/// The chain's values for these `rewards`, each found as a step from its likeliest successor's.
fn solve(factors: &Factors, rewards: &[f64]) -> Vec<Expansion> {
    let value = |own: usize, reward: f64, values: &[Expansion]| {
        let (row, exit_chance) = (|| factors.upper.terms(own), factors.exit_chances[own]);
        let likeliest = row().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|to| to.1 > exit_chance);
        let anchor = likeliest.map_or(Expansion::default(), |(next, _)| values[next]);
        let steps: f64 = row().map(|(next, weight)| weight * values[next].minus(&anchor)).sum();
        anchor.plus([reward - exit_chance * anchor.rounded() + steps])
    };
    factors.solve_with(|state| rewards[state], value)
}
