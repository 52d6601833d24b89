//! What the methods that count outcomes and plan share.
//!
//! Such a method is a [`PlanningModel`]: it says which model to plan in, optimistic or sampled.
//! A [`Replanner`] acts greedily in that model, and reports the solution of the plain counted one.

mod backups;
mod estimate;
mod knowledge;
mod replanning;

pub use backups::PairBuilder;
pub use estimate::CountedSolver;
pub use knowledge::Knowledge;
pub use replanning::{LONGEST_EPISODE, PlanningModel, Replanner, replanning};
