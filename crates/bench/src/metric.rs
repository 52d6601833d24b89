//! What is recorded of a run. Each metric is one column on disk, which `run/measure.rs` fills.

use std::str::FromStr;

use mdp_core::Sense;
use mdp_core::settings::SettingError;
use strum::{Display, IntoStaticStr, VariantArray};

use crate::stats::Statistic;

/// An entry that was tried fewer times than this counts as rarely tried.
pub(crate) const FEW_VISITS: u64 = 100;

/// A quantity that is measured for every run. Errors and losses come from the model, not rollouts.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    /// The root mean square distance from the learner's own target.
    #[default]
    RmsError,
    /// The largest distance from that target.
    MaxError,
    /// V\*(start) − V^π(start), where π is the learner's own policy, or else greedy in its Q. Control only.
    PolicyLoss,
    /// The learner's own value of the start, or under the average reward its estimate of the gain.
    StartEstimate,
    /// The root mean square distance from Q\*, whatever the target. Control only.
    OptimalRmsError,
    /// The undiscounted reward earned so far, exploration included.
    Reward,
    /// The mean undiscounted return of the whole episodes that ended since the last checkpoint.
    EpisodeReward,
    /// The episodes that have terminated or been cut.
    Episodes,
    /// The transitions learned from: real, replayed and simulated.
    Updates,
    /// The RMS error over the RMS of the learner's own target.
    RelativeError,
    /// The mean steps of the whole episodes that ended since the last checkpoint.
    EpisodeLength,
    /// The sum of V\*(s) − Q\*(s,a) over the actions that the learner chose.
    Regret,
    /// The pairs, or for prediction the states, that count in an error and have under 100 visits.
    RarelyTried,
    /// The share of the learner's own choices since the last checkpoint that were optimal.
    OptimalActions,
    /// The square of the error of the start estimate.
    StartSquaredError,
    /// The environment steps taken.
    Steps,
    /// The steps at the checkpoint from which the RMS error stays within the target error. A run
    /// has one value, which is infinite if it ends above the target.
    StepsToTarget,
}

impl Metric {
    /// Every metric.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// The metrics that have a value at each checkpoint.
    pub fn recorded() -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(|&metric| metric != Self::StepsToTarget)
    }

    /// The name in files and on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The name in a sentence. Its rewards are called costs if that is the `sense`.
    pub(crate) fn phrase(self, sense: Sense) -> &'static str {
        match self {
            Self::RmsError => "RMS error",
            Self::MaxError => "largest error",
            Self::PolicyLoss => "policy loss",
            Self::StartEstimate => "start estimate",
            Self::OptimalRmsError => "RMS distance to Q*",
            Self::Reward if sense.is_cost() => "total cost",
            Self::Reward => "total reward",
            Self::EpisodeReward if sense.is_cost() => "cost per episode",
            Self::EpisodeReward => "reward per episode",
            Self::Episodes => "episodes",
            Self::Updates => "updates",
            Self::RelativeError => "relative error",
            Self::EpisodeLength => "steps per episode",
            Self::Regret => "regret",
            Self::RarelyTried => "rarely tried entries",
            Self::OptimalActions => "share of optimal actions",
            Self::StartSquaredError => "squared error at the start",
            Self::Steps => "steps",
            Self::StepsToTarget => "steps to the target error",
        }
    }

    /// Whether it is a reward, or a cost if the model's rewards are costs.
    pub(crate) fn is_reward(self) -> bool {
        matches!(self, Self::Reward | Self::EpisodeReward)
    }

    /// Whether it is worked out from the visits to each pair.
    pub(crate) fn needs_visits(self) -> bool {
        matches!(self, Self::Regret | Self::OptimalActions)
    }

    /// Whether it judges what a learner does while it learns, and not what it has learned.
    pub(crate) fn judges_behaviour(self) -> bool {
        self.is_reward() || self.needs_visits() || self == Self::EpisodeLength
    }

    /// Whether its values are whole numbers.
    pub(crate) fn is_count(self) -> bool {
        matches!(self, Self::Episodes | Self::Updates | Self::RarelyTried | Self::Steps)
    }

    /// Whether one learner can be called better than another by it.
    pub(crate) fn ranks(self) -> bool {
        !self.is_count() && self != Self::StartEstimate
    }

    /// Whether it measures how far a learner is from the exact answer: never negative, and 0 at best.
    pub(crate) fn is_error(self) -> bool {
        self.ranks() && !self.judges_behaviour()
    }

    /// What stands for all seeds. An agent aims at its mean reward, so what it does while learning
    /// is judged by the mean. One diverged run would rule the mean of an error, so that has the median.
    pub fn statistic(self) -> Statistic {
        if self.is_error() { Statistic::Median } else { Statistic::Mean }
    }
}

impl FromStr for Metric {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let found = Self::all().find(|metric| metric.name() == text.replace('-', "_"));
        found.ok_or_else(|| SettingError::unknown("metric", text, Self::all().map(Self::name)))
    }
}

serde_plain::derive_serialize_from_display!(Metric);
serde_plain::derive_deserialize_from_fromstr!(Metric, "the name of a metric");

/// The recorded metrics of one run at one checkpoint. NaN means "does not apply", and infinity is
/// a failure.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MetricRow([f64; Metric::VARIANTS.len()]);

impl MetricRow {
    pub const BLANK: Self = Self([f64::NAN; Metric::VARIANTS.len()]);

    pub fn of(measure: impl Fn(Metric) -> Option<f64>) -> Self {
        Self(std::array::from_fn(|index| measure(Metric::VARIANTS[index]).unwrap_or(f64::NAN)))
    }

    /// The value of `metric`, if it applies.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        Some(self.0[metric as usize]).filter(|value| !value.is_nan())
    }

    pub fn set(&mut self, metric: Metric, value: f64) {
        self.0[metric as usize] = value;
    }
}
