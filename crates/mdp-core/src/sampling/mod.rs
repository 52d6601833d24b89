//! A model prepared for sampling. Most programs need only [`Simulator`](crate::Simulator). The
//! rest is its layout in memory, which a fast learner shares.

mod alias;
mod outcomes;
mod pages;
mod rows;
pub(crate) mod simulator;
pub(crate) mod starts;

pub use outcomes::{Branch, Outcomes};
pub use pages::Pages;
pub use rows::{RowIndex, Rows};
