//! What every learner is told in advance, and what it is meant to converge to. It never sees the model.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mdp_core::{Criterion, Objective, Policy, Repetition, Shape, Simulator, Starts};

use super::Estimate;

/// The problem that a learner is set.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    /// The number of legal actions in each state.
    pub shape: Shape,
    /// The discount γ.
    pub gamma: f64,
    /// From the lowest reward of any outcome to the highest. Optimism is measured by it.
    pub rewards: RangeInclusive<f64>,
    /// The number of steps after which an episode is cut.
    pub time_limit: u32,
    /// What is to be optimised. Costs reach a learner as negative rewards.
    pub objective: Objective,
    /// Where episodes begin.
    pub starts: Starts,
    /// With a horizon: how the stages repeat each other, if they do.
    pub repetition: Option<Repetition>,
}

impl Task {
    /// The task of maximising the return in a simulator of your own.
    pub fn new(shape: Shape, gamma: f64, rewards: RangeInclusive<f64>, time_limit: u32) -> Self {
        let objective = Objective::discounted(gamma);
        Self {
            shape,
            gamma,
            rewards,
            time_limit,
            objective,
            starts: Starts::Model,
            repetition: None,
        }
    }

    /// The task that `world` sets.
    pub fn of(world: &Simulator) -> Self {
        Self {
            objective: world.objective(),
            starts: world.starts(),
            repetition: world.repetition(),
            ..Self::new(world.shape().clone(), world.gamma(), world.rewards(), world.time_limit())
        }
    }
}

/// The fixed point that a method aims at, and is measured against.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// V^π of the policy that the learner evaluates.
    PolicyValues(Arc<Policy>),
    /// Q\*.
    Optimal,
    /// Q of the best ε-greedy policy, for this ε.
    EpsilonGreedy(f64),
    /// V\*, for a learner that keeps a policy beside its V.
    OptimalValues,
    /// The entropy-regularised Q, for this temperature.
    Soft(f64),
    /// A table that the learner's author has worked out.
    Own {
        /// V or Q.
        table: Arc<Estimate>,
        /// Whether the learner only evaluates a policy.
        predicts: bool,
    },
    /// No unique fixed point is known.
    Unknown,
}

impl Target {
    /// Whether it is a V, and not a Q. Such a learner chooses even the first action of an episode.
    pub fn is_by_state(&self) -> bool {
        match self {
            Self::PolicyValues(_) | Self::OptimalValues => true,
            Self::Own { table, .. } => matches!(**table, Estimate::States(_)),
            Self::Optimal | Self::EpsilonGreedy(_) | Self::Soft(_) | Self::Unknown => false,
        }
    }
}

/// Whose values an update learns. With the agent's behaviour, this decides its [`Target`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// Those of the greedy policy, whatever the agent does.
    OffPolicy,
    /// Those of the agent's own behaviour, exploration included.
    OnPolicy,
    /// Neither.
    Unknown,
}

/// The criteria that a method can learn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Criteria {
    /// The discounted return, or the total at γ = 1.
    discounted: bool,
    /// The long-run mean reward per step.
    average: bool,
    needs_common_gain: bool,
}

impl Criteria {
    /// Returns only.
    pub const DISCOUNTED: Self =
        Self { discounted: true, average: false, needs_common_gain: false };
    /// The average reward only.
    pub const AVERAGE: Self = Self { discounted: false, average: true, needs_common_gain: false };
    /// The average reward, if the best gain is the same from every state. An ended episode earns 0,
    /// so if one can end, that gain must be 0.
    pub const COMMON_GAIN: Self = Self { needs_common_gain: true, ..Self::AVERAGE };
    /// Either.
    pub const BOTH: Self = Self { discounted: true, average: true, needs_common_gain: false };

    /// Whether they are [`Criteria::COMMON_GAIN`].
    pub fn needs_common_gain(self) -> bool {
        self.needs_common_gain
    }

    /// Whether `criterion` is among them.
    pub fn contains(self, criterion: Criterion) -> bool {
        if criterion.has_gain() { self.average } else { self.discounted }
    }
}
