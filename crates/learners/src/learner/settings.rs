//! The settings from which an agent is made.

use std::sync::Arc;

use mdp_core::Policy;
use mdp_core::settings::{SettingError, Settings};

use super::{Behaviour, Exploration, StepSize};

/// The settings that every control learner has. The default is `alpha=auto` and ε = 0.1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Control {
    /// The step size.
    pub alpha: StepSize,
    /// Every value at the start.
    pub initial: f64,
    /// How actions are chosen.
    pub exploration: Exploration,
}

impl Default for Control {
    fn default() -> Self {
        Self::new(StepSize::Auto, Exploration::default())
    }
}

impl Control {
    /// Starts every value at 0, and learns with step size `alpha`.
    pub fn new(alpha: impl Into<StepSize>, exploration: Exploration) -> Self {
        Self { alpha: alpha.into(), initial: 0.0, exploration }
    }

    /// Reads `alpha`, `initial`, and `explore` with its `epsilon`, `temperature` or `bonus`.
    pub fn read(settings: &mut Settings) -> Result<Self, SettingError> {
        Self::read_with(settings, StepSize::Auto)
    }

    /// The same, with another default step size.
    pub fn read_with(settings: &mut Settings, alpha: StepSize) -> Result<Self, SettingError> {
        let alpha = StepSize::read(settings, alpha)?;
        Self::read_without_alpha(settings, alpha)
    }

    /// The same, for a method whose step size is not a setting.
    pub(crate) fn read_without_alpha(
        settings: &mut Settings,
        alpha: StepSize,
    ) -> Result<Self, SettingError> {
        let initial = read_initial(settings)?;
        Ok(Self { alpha, initial, exploration: Exploration::read(settings)? })
    }
}

/// The settings of an agent for control, which converts from [`Control`], or for prediction.
#[derive(Debug, Clone)]
pub struct AgentSettings {
    pub(crate) alpha: StepSize,
    pub(crate) initial: f64,
    pub(crate) behaviour: Behaviour,
}

impl AgentSettings {
    /// An agent that follows `policy` and holds V, which starts at `initial`.
    pub fn prediction(policy: &Arc<Policy>, alpha: StepSize, initial: f64) -> Self {
        Self { alpha, initial, behaviour: Behaviour::Follow(policy.clone()) }
    }

    /// The same, reading `alpha` and `initial`.
    pub fn read_prediction(
        settings: &mut Settings,
        policy: &Arc<Policy>,
        alpha: StepSize,
    ) -> Result<Self, SettingError> {
        Ok(Self::prediction(policy, StepSize::read(settings, alpha)?, read_initial(settings)?))
    }
}

impl From<Control> for AgentSettings {
    fn from(Control { alpha, initial, exploration }: Control) -> Self {
        Self { alpha, initial, behaviour: Behaviour::Explore(exploration.0) }
    }
}

fn read_initial(settings: &mut Settings) -> Result<f64, SettingError> {
    settings.number("initial", 0.0, -1e100..=1e100)
}
