//! Arithmetic beyond 64 bits, for the questions that rounding would otherwise decide.

mod advantage;
mod expansion;
mod iteration;

pub(super) use advantage::{Advantage, advantage, expectation};
pub(super) use expansion::Expansion;
pub(super) use iteration::{EvaluationOutcome, LONGEST, PreciseIteration};
