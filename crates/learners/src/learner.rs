//! What it means to learn from samples.

use std::ops::RangeInclusive;

use mdp_core::{ActionValues, Objective, Shape, Simulator, Starts, Transition};

/// What every learner is told in advance. It never sees the model.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    /// The number of legal actions in each state.
    pub shape: Shape,
    /// The discount γ.
    pub gamma: f64,
}

impl Task {
    /// The task that `world` sets.
    pub fn of(world: &Simulator) -> Self {
        Self { shape: world.shape().clone(), gamma: world.gamma() }
    }
}

/// What a learner that needs it is told beside its [`Task`].
#[derive(Debug, Clone, PartialEq)]
pub struct Hints {
    /// From the lowest reward of any outcome to the highest.
    pub rewards: RangeInclusive<f64>,
    /// The number of steps after which an episode is cut.
    pub time_limit: u32,
    /// What is to be optimised. Costs reach a learner as negative rewards.
    pub objective: Objective,
    /// Where episodes begin.
    pub starts: Starts,
}

impl Hints {
    /// The hints that `world` gives.
    pub fn of(world: &Simulator) -> Self {
        Self {
            rewards: world.rewards(),
            time_limit: world.time_limit(),
            objective: world.objective(),
            starts: world.starts(),
        }
    }
}

impl Default for Hints {
    /// What papers assume: rewards from 0 to 1. The time limit is 100.
    fn default() -> Self {
        Self {
            rewards: 0.0..=1.0,
            time_limit: 100,
            objective: Objective::discounted(1.0),
            starts: Starts::Model,
        }
    }
}

/// One run of a sample-based method. Calls to `act` and `observe` alternate.
///
/// A learner owns its random streams, which it takes from the seed that it is made with.
pub trait Learner {
    /// Chooses one of the legal actions of `state`, which is not terminal.
    fn act(&mut self, state: usize) -> usize;

    /// Learns from a step. After an exploring start, its action is not the one that `act` chose.
    fn observe(&mut self, step: &Transition);

    /// The values learned so far.
    fn estimate(&self) -> Estimate;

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
    /// V, from prediction.
    States(Vec<f64>),
    /// Q, from control.
    Actions(ActionValues),
}

impl Estimate {
    /// V itself, or max Q in each state.
    pub fn state_values(&self) -> Vec<f64> {
        match self {
            Self::States(values) => values.clone(),
            Self::Actions(q) => q.state_values(),
        }
    }
}
