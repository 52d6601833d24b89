//! What is recorded of a run at each checkpoint.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::str::FromStr;

use mdp_core::settings::SettingError;
use serde::{Deserialize, Serialize};

/// A quantity that is measured for every run. Errors and losses come from the model, not rollouts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum Metric {
    /// The root mean square distance from the learner's own target.
    RmsError,
    /// The largest distance from that target.
    MaxError,
    /// V\*(start) − V^π(start), where π is greedy in the learner's table. Control only.
    PolicyLoss,
    /// The learner's own value of the start.
    StartEstimate,
    /// The root mean square distance from Q\*, whatever the target. Control only.
    OptimalRmsError,
    /// The undiscounted reward earned so far, exploration included.
    Reward,
    /// The reward earned since the last checkpoint, over the episodes that ended since then.
    EpisodeReward,
    /// The episodes that have terminated or been cut.
    Episodes,
    /// The transitions learned from: real, replayed and simulated.
    Updates,
    /// The checkpoint from which the RMS error stays within the target error. A run has one value,
    /// which is infinite if it ends above the target.
    StepsToTarget,
}

const NAMES: [(Metric, &str); 10] = [
    (Metric::RmsError, "rms_error"),
    (Metric::MaxError, "max_error"),
    (Metric::PolicyLoss, "policy_loss"),
    (Metric::StartEstimate, "start_estimate"),
    (Metric::OptimalRmsError, "optimal_rms_error"),
    (Metric::Reward, "reward"),
    (Metric::EpisodeReward, "episode_reward"),
    (Metric::Episodes, "episodes"),
    (Metric::Updates, "updates"),
    (Metric::StepsToTarget, "steps_to_target"),
];

impl Metric {
    /// The metrics that have a value at each checkpoint, in the order of the columns of `runs.csv`.
    pub fn recorded() -> impl Iterator<Item = Self> + Clone {
        NAMES[..Row::WIDTH].iter().map(|&(metric, _)| metric)
    }

    /// The name in files and on the command line.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// The name in a sentence. With `costs`, the model's rewards are read as costs.
    pub fn phrase(self, costs: bool) -> &'static str {
        match self {
            Self::RmsError => "RMS error",
            Self::MaxError => "largest error",
            Self::PolicyLoss => "policy loss",
            Self::StartEstimate => "start estimate",
            Self::OptimalRmsError => "RMS distance to Q*",
            Self::Reward if costs => "total cost",
            Self::Reward => "total reward",
            Self::EpisodeReward if costs => "cost per episode",
            Self::EpisodeReward => "reward per episode",
            Self::Episodes => "episodes",
            Self::Updates => "updates",
            Self::StepsToTarget => "steps to the target error",
        }
    }

    pub(crate) fn is_reward(self) -> bool {
        matches!(self, Self::Reward | Self::EpisodeReward)
    }

    /// Whether one learner can be called better than another by it.
    pub(crate) fn ranks(self) -> bool {
        !matches!(self, Self::StartEstimate | Self::Episodes | Self::Updates | Self::StepsToTarget)
    }
}

impl FromStr for Metric {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let found = NAMES.iter().find(|(_, name)| *name == text.replace('-', "_"));
        let unknown = || SettingError::unknown("metric", text, NAMES.map(|(_, name)| name));
        found.map(|&(metric, _)| metric).ok_or_else(unknown)
    }
}

impl TryFrom<String> for Metric {
    type Error = SettingError;

    fn try_from(text: String) -> Result<Self, SettingError> {
        text.parse()
    }
}

impl From<Metric> for &str {
    fn from(metric: Metric) -> Self {
        metric.name()
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One run at one checkpoint. NaN means "does not apply", and infinity is a failure.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Row(pub [f64; Self::WIDTH]);

impl Row {
    pub const WIDTH: usize = 9;
    pub const BLANK: Self = Self([f64::NAN; Self::WIDTH]);
}

impl Index<Metric> for Row {
    type Output = f64;

    fn index(&self, metric: Metric) -> &f64 {
        &self.0[metric as usize]
    }
}

impl IndexMut<Metric> for Row {
    fn index_mut(&mut self, metric: Metric) -> &mut f64 {
        &mut self.0[metric as usize]
    }
}
