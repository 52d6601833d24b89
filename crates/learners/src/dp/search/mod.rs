//! Looking for an answer. All this is built for speed, and hands what it finds to [`proof`](super::proof).
//!
//! | Module | What it does |
//! |---|---|
//! | [`pipeline`] | takes a discounted or a total reward from the model to a proven answer |
//! | [`auto`] | chooses among backward induction, [`outwards`] and [`iteration`] |
//! | [`textbook`] | has the methods that can be asked for by name |
//! | [`refine`] | improves a guess until its bound is small, in the end with [`precise`] |
//! | [`average`] | finds the best gains and their relative values |
//! | [`infinite`] | chooses the actions of states whose total is infinite |

mod auto;
mod average;
mod infinite;
mod iteration;
mod outwards;
mod pipeline;
mod precise;
mod refine;
mod textbook;

use super::options::{Progress, SolveMethod};
use super::proof::Guess;

pub use auto::residual_for;
pub use average::{Earnings, OwnGains, best_gains, best_gains_and_bias};
pub use infinite::choose_by_gain;
pub use pipeline::{Optimum, evaluate_by_matrix, optimize, reduce};
pub use textbook::Textbook;

/// Gives the label of a state, for an error.
type Namer<'a> = &'a (dyn Fn(usize) -> String + Sync);

#[derive(Clone, Copy)]
pub struct SearchRequest<'a> {
    pub method: SolveMethod,
    /// Where to start. If its values are all 0, only its policy is known.
    pub first: Option<&'a Guess>,
    /// The error bound to aim for.
    pub tolerance: f64,
    /// Whether the user chose `tolerance`.
    pub is_strict: bool,
    pub progress: &'a Progress,
    pub name: Namer<'a>,
}

impl<'a> SearchRequest<'a> {
    /// For the default method, as closely as `tolerance` if that can be proven.
    pub fn within(tolerance: f64, progress: &'a Progress, name: Namer<'a>) -> Self {
        Self { method: SolveMethod::Auto, first: None, tolerance, is_strict: false, progress, name }
    }
}
