//! A model prepared for sampling. Most programs need only [`Simulator`](crate::Simulator). The
//! rest is its layout in memory, which a fast learner shares.

mod outcomes;
mod rows;
pub(crate) mod simulator;

pub use outcomes::{Branch, Outcomes};
pub use rows::{Pages, RowIndex, Rows};
