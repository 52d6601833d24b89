//! What a method converges to, and under which criteria.

use std::sync::Arc;

use mdp_core::{Criterion, Policy};

/// The fixed point that a method aims at, and is measured against.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// V^π of the policy that the learner follows.
    PolicyValues(Arc<Policy>),
    /// Q\*.
    Optimal,
    /// Q of the best ε-greedy policy, for this ε.
    EpsilonGreedy(f64),
    /// No unique fixed point is known.
    Unknown,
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
}

impl Criteria {
    /// Returns only.
    pub const DISCOUNTED: Self = Self { discounted: true, average: false };
    /// The average reward only.
    pub const AVERAGE: Self = Self { discounted: false, average: true };
    /// Either.
    pub const BOTH: Self = Self { discounted: true, average: true };

    /// Whether `criterion` is among them.
    pub fn contains(self, criterion: Criterion) -> bool {
        match criterion {
            Criterion::Discounted { .. } | Criterion::Total | Criterion::FiniteHorizon { .. } => {
                self.discounted
            }
            Criterion::Average => self.average,
        }
    }
}
