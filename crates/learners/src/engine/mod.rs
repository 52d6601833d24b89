//! The loop of learning: starts, acting, stepping, budgets and tallies, for any number of runs.
//!
//! [`episodes`] plays one run of any learner. Each of its steps has to wait for the one before, so
//! most of the processor is idle. [`interleaved`] fills it with several runs of a tabular method.
//! A run gets the same numbers either way, so the engine may switch between the two at any step.

mod algorithm;
mod aliased;
mod batch;
mod episodes;
mod interleaved;
mod runs;
mod tabular;

pub use algorithm::Algorithm;
pub(crate) use algorithm::algorithm_from_fn;
pub use aliased::{AliasingError, aliased};
pub use batch::{Batch, Estimates, Lockstep, Trace};
pub use episodes::{Budget, Failure, Tally};
pub(crate) use episodes::{Episodes, World};
pub use tabular::{OneStep, Tabular};
