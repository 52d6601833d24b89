//! What is asked of a search.

use crate::dp::options::{Progress, SolveMethod};
use crate::dp::proof::Guess;

/// Gives the label of a state, for an error.
pub type Namer<'a> = &'a (dyn Fn(usize) -> String + Sync);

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
