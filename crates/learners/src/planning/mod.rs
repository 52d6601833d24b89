//! Learners that build a model from their experience, and plan with it (Sutton and Barto, chapter 8).

mod dyna;
mod experience;
mod sweeping;

pub(crate) use dyna::DynaQ;
pub(crate) use sweeping::PrioritizedSweeping;
