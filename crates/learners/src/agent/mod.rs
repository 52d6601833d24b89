//! The part that all learners share: a table of values, and a way to act.
//!
//! A [`Predictor`] holds V and follows a given policy. A [`Controller`] holds Q and explores.
//! Monte Carlo, n-step and λ methods are each written once, for either.

mod controller;
mod predictor;
mod step_size;
mod table;

use mdp_core::Transition;
use mdp_core::random::Seed;

pub use controller::Control;
pub(crate) use controller::Controller;
pub(crate) use predictor::{Prediction, Predictor};
pub(crate) use step_size::{BRISK, StepSize};
pub(crate) use table::{Table, TableSettings};

use crate::{Estimate, Target, Task};

pub(crate) trait Agent {
    /// Begins a step by choosing an action.
    fn act(&mut self, state: usize) -> usize;

    /// Where the table holds the value that `step` is about: V(s) or Q(s,a).
    fn entry(&self, step: &Transition) -> usize;

    /// The value of `state` under the agent's own behaviour: V(s), or Σ π(a|s) Q(s,a).
    fn state_value(&self, state: usize) -> f64;

    /// The value of what the agent does after `step`: V(s′), or Q(s′,a′); 0 after termination.
    /// A controller commits to a′ here.
    fn next_value(&mut self, step: &Transition) -> f64;

    fn gamma(&self) -> f64;

    fn table(&mut self) -> &mut Table;

    fn estimate(&self) -> Estimate;
}

/// The settings from which an agent is made.
pub(crate) trait AgentSettings: Clone + Send + Sync + 'static {
    type Agent: Agent + 'static;

    fn agent(&self, task: &Task, seed: Seed) -> Self::Agent;

    /// What is learned from the agent's own returns.
    fn on_policy_target(&self) -> Target;
}
