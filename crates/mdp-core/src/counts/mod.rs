//! The counted model: what has followed each pair, and how often.
//!
//! ```text
//! p̂(s′,d | s,a) = N(s,a,s′,d) / N(s,a)        r̂ = the mean of the rewards that were paid
//! ```
//!
//! Planners, explorers and logs all count with it.

mod model;
mod tally;

pub use model::Counts;
pub use tally::OutcomeTally;
