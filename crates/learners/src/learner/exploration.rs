//! The ways to choose, as settings.

use std::sync::Arc;

use mdp_core::Policy;
use mdp_core::settings::{SettingError, Settings};

use super::{Schedule, Target};

/// A way to choose among the legal actions, given their values. The default is ε-greedy, at 0.1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exploration(pub(super) Strategy);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Strategy {
    EpsilonGreedy(Schedule),
    Softmax { temperature: f64 },
    CountBonus { bonus: f64 },
}

/// The number is out of range for its [`Exploration`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("give a number from {0:?} to 1e100")]
pub struct ExplorationError(f64);

const DEFAULT_EPSILON: Schedule = Schedule::fixed(0.1);

impl Default for Exploration {
    fn default() -> Self {
        Self::epsilon_greedy(DEFAULT_EPSILON)
    }
}

impl Exploration {
    /// Acts uniformly with probability `epsilon`, and otherwise greedily, breaking ties uniformly.
    pub fn epsilon_greedy(epsilon: Schedule) -> Self {
        Self(Strategy::EpsilonGreedy(epsilon))
    }

    /// π(a|s) ∝ exp(Q(s,a) / `temperature`)
    pub fn softmax(temperature: f64) -> Result<Self, ExplorationError> {
        Ok(Self(Strategy::Softmax { temperature: at_least(1e-100, temperature)? }))
    }

    /// Greedy in Q(s,a) + `bonus` · √(ln n(s) / n(s,a)), with untried actions first.
    pub fn count_bonus(bonus: f64) -> Result<Self, ExplorationError> {
        Ok(Self(Strategy::CountBonus { bonus: at_least(0.0, bonus)? }))
    }

    /// Reads `explore`, and the `epsilon`, `temperature` or `bonus` that goes with it.
    pub fn read(settings: &mut Settings) -> Result<Self, SettingError> {
        type Make = fn(f64) -> Result<Exploration, ExplorationError>;
        let kinds: [(&str, Option<(&str, Make)>); 3] = [
            ("epsilon-greedy", None),
            ("softmax", Some(("temperature", Self::softmax))),
            ("count-bonus", Some(("bonus", Self::count_bonus))),
        ];
        let Some((key, make)) = settings.choice("explore", &kinds)? else {
            return settings.get("epsilon", DEFAULT_EPSILON).map(Self::epsilon_greedy);
        };
        make(settings.get(key, 1.0).unwrap_or(f64::NAN))
            .map_err(|error| settings.refuse(key, &error.to_string()))
    }
}

fn at_least(lowest: f64, number: f64) -> Result<f64, ExplorationError> {
    if (lowest..=1e100).contains(&number) { Ok(number) } else { Err(ExplorationError(lowest)) }
}

/// Control explores, and prediction follows the policy that it evaluates.
#[derive(Debug, Clone)]
pub(crate) enum Behaviour {
    Explore(Strategy),
    Follow(Arc<Policy>),
}

impl Behaviour {
    /// What a learner of its own behaviour's values converges to.
    pub(crate) fn on_policy_target(&self) -> Target {
        match self {
            Self::Explore(Strategy::EpsilonGreedy(epsilon)) if epsilon.limit() > 0.0 => {
                Target::EpsilonGreedy(epsilon.limit())
            }
            Self::Explore(Strategy::Softmax { .. }) => Target::Unknown,
            Self::Explore(_) => Target::Optimal,
            Self::Follow(policy) => Target::PolicyValues(policy.clone()),
        }
    }
}
