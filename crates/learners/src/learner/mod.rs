//! The three ways to write a learner, and the parts that learners share.
//!
//! - A [`Rule`] gives the target of one step.
//! - A [`Method`] updates the table of an [`Agent`] as it likes.
//! - A [`Learner`] also chooses its own actions, and need not have a table.

mod actor;
mod agent;
mod agents;
mod exploration;
mod explorer;
mod extra_table;
pub mod greedy;
pub mod math;
mod method;
mod recorder;
mod replay_buffer;
mod returns;
mod rule;
mod sample;
mod schedule;
mod settings;
mod step_size;
mod sum_tree;
mod sweep_queue;
mod target;
mod task;
mod traces;
mod uniform_memory;

use mdp_core::{ActionValues, PairTable, Transition};

pub(crate) use actor::{ActorAndCritic, ActorSettings, PolicyGradient};
pub(crate) use agent::Snapshot;
pub use agent::{Agent, Experience};
pub(crate) use agents::{AgentSlice, Agents};
pub(crate) use exploration::Behaviour;
pub use exploration::{Exploration, ExplorationError};
pub use explorer::Explorer;
pub(crate) use extra_table::ExtraTable;
pub use method::Method;
pub(crate) use recorder::Recorder;
pub use recorder::{Bootstrap, Update, Valuation};
pub use replay_buffer::ReplayBuffer;
pub(crate) use returns::for_each_return;
pub use rule::{Lookahead, Rule, Step, move_toward};
pub(crate) use sample::Sample;
pub(crate) use schedule::Rate;
pub use schedule::{Clock, Schedule, ScheduleError};
pub use settings::{AgentSettings, Control};
pub use step_size::{StepSize, StepSizes};
pub(crate) use sum_tree::SumTree;
pub(crate) use sweep_queue::SweepQueue;
pub use target::{Aim, Criteria, Target};
pub use task::Task;
pub(crate) use traces::Traces;
pub(crate) use uniform_memory::{Replay, UniformMemory};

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
