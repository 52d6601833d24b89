//! The three ways to write a learner, and the parts that learners share.
//!
//! - A [`Rule`] gives the target of one step.
//! - A [`Method`] updates the table of an [`Agent`] as it likes.
//! - A [`Learner`] also chooses its own actions, and need not have a table.

mod actor;
mod agent;
mod agents;
mod exploration;
pub mod greedy;
pub mod math;
mod method;
mod recorder;
mod replay_buffer;
mod rule;
mod schedule;
mod step_size;
mod sum_tree;
mod sweep_queue;
mod task;
mod traces;

use mdp_core::{ActionValues, PairTable, Transition};

pub(crate) use actor::{ActorAndCritic, ActorSettings, PolicyGradient};
pub(crate) use agent::Snapshot;
pub use agent::{Agent, AgentSettings, Control, Experience};
pub(crate) use agents::{AgentSlice, Agents, ExtraTable};
pub(crate) use exploration::Behaviour;
pub use exploration::{Exploration, ExplorationError, Explorer};
pub use method::Method;
pub(crate) use method::for_each_return;
pub(crate) use recorder::Recorder;
pub use recorder::{Bootstrap, Update, Valuation};
pub use replay_buffer::ReplayBuffer;
pub(crate) use replay_buffer::{Replay, Sample, UniformMemory};
pub use rule::{Lookahead, Rule, Step, move_toward};
pub(crate) use schedule::Rate;
pub use schedule::{Clock, Schedule, ScheduleError};
pub use step_size::{StepSize, StepSizes};
pub(crate) use sum_tree::SumTree;
pub(crate) use sweep_queue::SweepQueue;
pub use task::{Aim, Criteria, Target, Task};
pub(crate) use traces::Traces;

/// One run of a sample-based method. Calls to `act` and `observe` alternate.
///
/// A learner owns its random streams, which it takes from the seed that it is made with.
pub trait Learner {
    /// Chooses one of the legal actions of `state`, which is not terminal.
    fn act(&mut self, state: usize) -> usize;

    /// Learns from a step. After an exploring start, its action is not the one that `act` chose.
    fn observe(&mut self, step: &Transition);

    /// The same, for a [`Trace`](crate::Trace). It lists each update that moves one value toward a
    /// target, which a [`Rule`] and [`Agent::learn`] do.
    fn observe_traced(&mut self, step: &Transition) -> Vec<Update> {
        self.observe(step);
        Vec::new()
    }

    /// The values learned so far.
    fn estimate(&self) -> Estimate;

    /// π(a|s), if the learner has a policy of its own. Otherwise it is taken to be greedy in its Q.
    fn policy(&self) -> Option<PairTable<f64>> {
        None
    }

    /// The number of updates made from replayed or simulated steps, as opposed to real ones.
    fn extra_updates(&self) -> u64 {
        0
    }

    /// The estimate of the average reward, if the learner has one. Its values are then relative.
    fn gain(&self) -> Option<f64> {
        None
    }

    /// Whether the learner cannot go on. Its batch then stops at once.
    fn has_failed(&self) -> bool {
        false
    }
}

/// What a learner believes.
#[derive(Debug, Clone, PartialEq)]
pub enum Estimate {
    /// V, from prediction, or from the critic of a policy.
    States(Vec<f64>),
    /// Q, from control.
    Actions(ActionValues),
}

impl Estimate {
    /// Q(`state`, ·), or V(`state`) alone.
    pub fn row(&self, state: usize) -> &[f64] {
        match self {
            Self::States(values) => &values[state..=state],
            Self::Actions(q) => q.row(state),
        }
    }

    /// Q(`state`, `action`), or V(`state`).
    pub fn value(&self, state: usize, action: usize) -> f64 {
        self.row(state)[if matches!(self, Self::States(_)) { 0 } else { action }]
    }

    /// V itself, or max Q in each state.
    pub fn state_values(&self) -> Vec<f64> {
        match self {
            Self::States(values) => values.clone(),
            Self::Actions(q) => q.state_values(),
        }
    }
}
