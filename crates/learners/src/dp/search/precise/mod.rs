//! Searches in 128 digits, for the questions of a total reward that rounding would otherwise decide.

mod iteration;
mod lower;
mod stopping;
mod upper;

pub use iteration::PreciseIteration;
pub use lower::raise_lower_bound;
pub use stopping::find_evidence;
pub use upper::supersolution;
