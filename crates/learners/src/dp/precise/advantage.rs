//! The advantage of a pair, to about 29 digits.

use mdp_core::Outcome;

use crate::dp::double::Double;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::rounding;

/// A(s,a) = Σ p [r + γ (1 − d) V(s′) − V(s)], and a bound on its error.
#[derive(Clone, Copy)]
pub struct Advantage {
    pub value: f64,
    pub error: f64,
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
