//! The one loop of learning: starts, acting, stepping, budgets and tallies, for any number of runs.
//!
//! One run is a chain of dependent loads and unpredictable branches. Many runs are independent, so
//! those of a tabular method advance in lockstep: all step, all update, all choose. A run gets
//! the same bits as it would alone, so the engine may switch between the two at any step.

mod batch;
mod choices;
mod episodes;
mod lockstep;
mod method_passes;
mod rule_passes;
mod tabular;
mod tally;
mod world;

pub use batch::Batch;
pub(crate) use batch::batch;
pub(crate) use episodes::{Player, play};
pub(crate) use lockstep::Lockstep;
pub(crate) use method_passes::VectorUpdate;
pub(crate) use rule_passes::advance_by_rule;
pub(crate) use tabular::{Advance, TabularRuns};
pub use tally::{Budget, Failure, Tally};
