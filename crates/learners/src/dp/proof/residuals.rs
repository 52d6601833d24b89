//! The two numbers of a pair from which a bound is made.
//!
//! ```text
//! A(s,a) = Σ p [r + γ (1 − d) V(s′)] − V(s)     the advantage under the values V
//! D(s,a) = W(s) − Σ p γ (1 − d) W(s′)           the drop in the weights W
//! ```

use mdp_core::{Mdp, Outcome, bellman};
use rayon::prelude::*;

use super::arithmetic::{Double, Expansion, chunk_length, largest, reward_size, rounding};
use super::models::InexactMdp;
use crate::dp::error::Result;

/// What the error of each value is measured in.
#[derive(Clone, Copy)]
pub enum Weights<'a> {
    /// W = 1, which drops by at least 1 − γ.
    Ones,
    Given(&'a [f64]),
    /// The steps that are left of an endless run, so that D = 1. This is for the average reward.
    Time,
}

impl Weights<'_> {
    /// W(`state`)
    pub fn of(self, state: usize) -> f64 {
        if let Self::Given(weights) = self { weights[state] } else { 1.0 }
    }

    /// max |W|
    pub fn heaviest(self) -> f64 {
        if let Self::Given(weights) = self { largest(weights) } else { 1.0 }
    }
}

/// A and D of `pair`.
#[inline(always)]
pub fn advantage_and_drop(
    mdp: &Mdp,
    state: usize,
    pair: usize,
    values: &[f64],
    weights: Weights,
) -> (Sum, Sum) {
    let exit_chance = bellman::exit_chance(mdp, pair);
    let drop = match weights {
        Weights::Ones => Sum::of(exit_chance),
        Weights::Given(weights) => drift(mdp, state, pair, exit_chance, weights).times(-1.0),
        Weights::Time => Sum { value: 1.0, size: 0.0 },
    };
    (Sum::reward_of(mdp, pair).plus(drift(mdp, state, pair, exit_chance, values)), drop)
}

/// Σ p γ (1 − d) X(s′) − X(s), for X = V or W.
///
/// It is summed as γ Σ p (1 − d) [X(s′) − X(s)] − exit_chance X(s). That reads the row as summing to exactly
/// 1, and its rounding error follows the differences between neighbours, not the values themselves.
#[inline(always)]
pub fn drift(mdp: &Mdp, state: usize, pair: usize, exit_chance: f64, x: &[f64]) -> Sum {
    let ((next, probability), own) = (mdp.continuing(pair), x[state]);
    let term = |next: u32, p: f64| Sum::of(p * (x[next as usize] - own));
    let rises = bellman::sum_over(next, probability, Sum::of(0.0), term, Sum::plus);
    rises.times(mdp.gamma()).plus(Sum::of(-exit_chance * own))
}

/// A computed sum, and the total size of its terms, which its rounding error is relative to.
#[derive(Clone, Copy)]
pub struct Sum {
    value: f64,
    size: f64,
}

impl Sum {
    pub fn of(value: f64) -> Self {
        Self { value, size: value.abs() }
    }

    #[inline]
    pub fn reward_of(mdp: &Mdp, pair: usize) -> Self {
        Self { value: mdp.mean_reward(pair), size: reward_size(mdp, pair) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { value: self.value + other.value, size: self.size + other.size }
    }

    pub fn times(self, factor: f64) -> Self {
        Self { value: factor * self.value, size: factor.abs() * self.size }
    }

    /// An interval that holds the exact sum. The smallest normal number covers underflow.
    pub fn interval(self, relative_error: f64, absolute_error: f64) -> [f64; 2] {
        let error =
            relative_error * (self.size + absolute_error) + absolute_error + f64::MIN_POSITIVE;
        [self.value - error, self.value + error]
    }
}

/// A(s,a) = Σ p [r + γ (1 − d) V(s′) − V(s)], and a bound on its error.
#[derive(Clone, Copy)]
pub struct Advantage {
    pub value: f64,
    pub error: f64,
}

impl Advantage {
    /// Whether the exact advantage is surely above 0.
    pub fn is_positive(self) -> bool {
        self.value > self.error
    }
}

/// `change` gives γ (1 − d) V(s′) − V(s) for an outcome, and the size that its error is relative to.
#[inline]
pub fn advantage(
    model: &InexactMdp,
    pair: usize,
    change: impl Fn(Outcome) -> (Double, f64),
) -> Advantage {
    let Advantage { value, error } = expectation(model, pair, |outcome| {
        let (change, size) = change(outcome);
        (change.plus(Double::of(outcome.reward)), outcome.reward.abs() + size)
    });
    let inherited = model.reward_error(pair) * (1.0 + rounding(model.mdp.outcomes(pair).len()));
    Advantage { value, error: error + inherited }
}

/// The advantage of `pair` under `values` of 128 digits. Its error also covers their resolution.
pub fn precise_advantage(
    model: &InexactMdp,
    values: &[Expansion],
    state: usize,
    pair: usize,
) -> Advantage {
    // No error is smaller than this, so that underflow decides nothing.
    const MIN_ERROR: f64 = 1e-305;
    let own = &values[state];
    let Advantage { value, error } =
        advantage(model, pair, |outcome| value_after(outcome, values).minus_precisely(own));
    Advantage { value, error: error + Expansion::RESOLUTION * own.rounded().abs() + MIN_ERROR }
}

/// V(s′) after an outcome, which is 0 if it terminates.
pub fn value_after<T: Copy + Default>(outcome: Outcome, values: &[T]) -> T {
    if outcome.terminated { T::default() } else { values[outcome.next] }
}

/// Σ p `term` over the outcomes of `pair`. Each term comes with the size that its error is relative to.
#[inline]
pub fn expectation(
    model: &InexactMdp,
    pair: usize,
    term: impl Fn(Outcome) -> (Double, f64),
) -> Advantage {
    let (mut sum, mut terms, mut parts) = (Double::of(0.0), 0.0, 0.0);
    for outcome in model.mdp.outcomes(pair) {
        let (term, size) = term(outcome);
        let term = term.times(outcome.probability);
        sum = sum.plus(term);
        terms += term.rounded().abs();
        parts += outcome.probability * size;
    }
    let (value, relative) = (sum.rounded(), rounding(model.mdp.outcomes(pair).len()));
    let arithmetic = relative * value.abs() + relative * relative * parts;
    Advantage { value, error: arithmetic + model.probability_error * terms * (1.0 + relative) }
}

/// The model whose optimal values are those of `model` less `values`, in twice the usual precision.
///
/// If each pair pays its advantage under any V, the best policies stay the same, and the optimal
/// values become V\* − V (Ng, Harada and Russell 1999). When V is nearly right, those are small
/// numbers, with digits to spare.
pub fn shaped(model: &InexactMdp, values: &[f64]) -> Result<InexactMdp<'static>> {
    let mdp = &*model.mdp;
    let (rewards, reward_errors) = (0..mdp.states())
        .into_par_iter()
        .with_min_len(chunk_length(mdp))
        .flat_map_iter(|state| {
            let own = values[state];
            let change = move |outcome: Outcome| {
                let next = value_after(outcome, values);
                (Double::of(next).times(mdp.gamma()).plus(Double::of(-own)), next.abs() + own.abs())
            };
            let advantages =
                mdp.shape().pairs_of(state).map(move |pair| advantage(model, pair, change));
            advantages.map(|advantage| (advantage.value, advantage.error))
        })
        .unzip();
    Ok(InexactMdp { reward_errors, ..model.paying(rewards)? })
}
