//! The advantage of a pair, to about 29 digits.

use mdp_core::Outcome;

use super::arithmetic::{Double, Expansion, rounding};
use super::models::InexactMdp;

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
