//! What is recorded of a run. Each metric is one entry of the table below, and one column on disk.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::str::FromStr;

use learners::Tally;
use mdp_core::Sense;
use mdp_core::settings::SettingError;
use serde::{Deserialize, Serialize};

use crate::stats::Statistic;

/// An entry that was tried fewer times than this counts as rarely tried.
pub(crate) const FEW_VISITS: u64 = 100;

/// One run at one checkpoint, beside the exact answers. `None` means "does not apply".
pub(crate) struct Measurement {
    pub rms_error: f64,
    pub max_error: f64,
    pub optimal_rms_error: Option<f64>,
    /// The RMS of the learner's own target, unless that is 0.
    pub target_size: Option<f64>,
    pub policy_loss: Option<f64>,
    pub start_estimate: Option<f64>,
    /// What the start estimate would be with no error, in the sign of rewards.
    pub exact_start: f64,
    pub regret: Option<f64>,
    pub optimal_actions: Option<f64>,
    pub rarely_tried: Option<usize>,
    pub tally: Tally,
    /// The tally at the checkpoint before.
    pub before: Tally,
    pub sense: Sense,
}

impl Measurement {
    /// A reward or a value in the model's own sign. One that has overflowed is a failure.
    fn reported(&self, reward: f64) -> f64 {
        if reward.is_finite() { self.sense.report(reward) } else { f64::INFINITY }
    }
}

/// Decides how a metric is summarised, ranked and drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MetricKind {
    /// How far the learner is from the exact answer, or how long it takes to get near.
    Error,
    /// What its actions lose while it learns.
    Regret,
    Reward,
    Length,
    Share,
    Value,
    Count,
}

struct MetricDefinition {
    metric: Metric,
    name: &'static str,
    phrase: &'static str,
    kind: MetricKind,
    read: fn(&Measurement) -> Option<f64>,
}

macro_rules! metrics {
    ($($(#[$doc:meta])+ $metric:ident($name:literal, $phrase:literal, $kind:ident) = $read:expr;)+) => {
        /// A quantity that is measured for every run. Errors and losses come from the model, not rollouts.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "&str")]
        pub enum Metric {
            $($(#[$doc])+ $metric,)+
        }

        const COLUMNS: &[MetricDefinition] = &[
            $(MetricDefinition { metric: Metric::$metric, name: $name, phrase: $phrase, kind: MetricKind::$kind, read: $read },)+
        ];
    };
}

metrics! {
    /// The root mean square distance from the learner's own target.
    RmsError("rms_error", "RMS error", Error) = |run| Some(run.rms_error);
    /// The largest distance from that target.
    MaxError("max_error", "largest error", Error) = |run| Some(run.max_error);
    /// V\*(start) − V^π(start), where π is the learner's own policy, or else greedy in its Q. Control only.
    PolicyLoss("policy_loss", "policy loss", Error) = |run| run.policy_loss;
    /// The learner's own value of the start, or under the average reward its estimate of the gain.
    StartEstimate("start_estimate", "start estimate", Value) =
        |run| Some(run.reported(run.start_estimate?));
    /// The root mean square distance from Q\*, whatever the target. Control only.
    OptimalRmsError("optimal_rms_error", "RMS distance to Q*", Error) = |run| run.optimal_rms_error;
    /// The undiscounted reward earned so far, exploration included.
    Reward("reward", "total reward", Reward) = |run| Some(run.reported(run.tally.reward));
    /// The mean undiscounted return of the whole episodes that ended since the last checkpoint.
    EpisodeReward("episode_reward", "reward per episode", Reward) =
        |run| Some(run.reported(run.tally.mean_episode_reward(&run.before)?));
    /// The episodes that have terminated or been cut.
    Episodes("episodes", "episodes", Count) = |run| Some(run.tally.episodes as f64);
    /// The transitions learned from: real, replayed and simulated.
    Updates("updates", "updates", Count) = |run| Some(run.tally.updates as f64);
    /// The RMS error over the RMS of the learner's own target.
    RelativeError("relative_error", "relative error", Error) =
        |run| Some(run.rms_error / run.target_size?);
    /// The mean steps of the whole episodes that ended since the last checkpoint.
    EpisodeLength("episode_length", "steps per episode", Length) =
        |run| run.tally.mean_episode_length(&run.before);
    /// The sum of V\*(s) − Q\*(s,a) over the actions that the learner chose.
    Regret("regret", "regret", Regret) = |run| run.regret;
    /// The pairs, or for prediction the states, that count in an error and have under 100 visits.
    RarelyTried("rarely_tried", "rarely tried entries", Count) = |run| Some(run.rarely_tried? as f64);
    /// The share of the learner's own choices since the last checkpoint that were optimal.
    OptimalActions("optimal_actions", "share of optimal actions", Share) = |run| run.optimal_actions;
    /// The square of the error of the start estimate.
    StartSquaredError("start_squared_error", "squared error at the start", Error) = |run| {
        let error = run.start_estimate? - run.exact_start;
        Some(if error.is_finite() { error * error } else { f64::INFINITY })
    };
    /// The environment steps taken.
    Steps("steps", "steps", Count) = |run| Some(run.tally.steps as f64);
    /// The steps at the checkpoint from which the RMS error stays within the target error. A run
    /// has one value, which is infinite if it ends above the target.
    StepsToTarget("steps_to_target", "steps to the target error", Error) = |_| None;
}

impl Metric {
    /// Every metric.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        COLUMNS.iter().map(|column| column.metric)
    }

    /// The metrics that have a value at each checkpoint.
    pub fn recorded() -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(|&metric| metric != Self::StepsToTarget)
    }

    fn column(self) -> &'static MetricDefinition {
        &COLUMNS[self as usize]
    }

    /// The name in files and on the command line.
    pub fn name(self) -> &'static str {
        self.column().name
    }

    /// The name in a sentence. Its rewards are called costs if that is the `sense`.
    pub(crate) fn phrase(self, sense: Sense) -> &'static str {
        match self {
            Self::Reward if sense.is_cost() => "total cost",
            Self::EpisodeReward if sense.is_cost() => "cost per episode",
            _ => self.column().phrase,
        }
    }

    /// Whether it measures how far a learner is from the exact answer: never negative, and 0 at best.
    pub(crate) fn is_error(self) -> bool {
        self.column().kind == MetricKind::Error
    }

    /// Whether it is a reward, or a cost if the model's rewards are costs.
    pub(crate) fn is_reward(self) -> bool {
        self.column().kind == MetricKind::Reward
    }

    /// Whether its values are whole numbers.
    pub(crate) fn is_count(self) -> bool {
        self.column().kind == MetricKind::Count
    }

    /// What stands for all seeds. An agent aims at its mean reward, so what it does while learning
    /// is judged by the mean. One diverged run would rule the mean of an error, so that has the median.
    pub fn statistic(self) -> Statistic {
        if self.is_error() { Statistic::Median } else { Statistic::Mean }
    }

    /// Whether it judges what a learner does while it learns, and not what it has learned.
    pub(crate) fn judges_behaviour(self) -> bool {
        matches!(
            self.column().kind,
            MetricKind::Regret | MetricKind::Reward | MetricKind::Length | MetricKind::Share
        )
    }

    /// Whether it is worked out from the visits to each pair.
    pub(crate) fn needs_visits(self) -> bool {
        matches!(self.column().kind, MetricKind::Regret | MetricKind::Share)
    }

    /// Whether one learner can be called better than another by it.
    pub(crate) fn ranks(self) -> bool {
        !matches!(self.column().kind, MetricKind::Value | MetricKind::Count)
    }
}

impl Default for Metric {
    fn default() -> Self {
        Self::RmsError
    }
}

impl FromStr for Metric {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let found = Self::all().find(|metric| metric.name() == text.replace('-', "_"));
        found.ok_or_else(|| SettingError::unknown("metric", text, Self::all().map(Self::name)))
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

/// The recorded metrics of one run at one checkpoint. NaN means "does not apply", and infinity is
/// a failure.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MetricRow([f64; COLUMNS.len()]);

impl MetricRow {
    pub const BLANK: Self = Self([f64::NAN; COLUMNS.len()]);

    pub fn of(reading: &Measurement) -> Self {
        let mut row = Self::BLANK;
        for metric in Metric::recorded() {
            row[metric] = (metric.column().read)(reading).unwrap_or(f64::NAN);
        }
        row
    }

    /// The value of `metric`, if it applies.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        Some(self[metric]).filter(|value| !value.is_nan())
    }
}

impl Index<Metric> for MetricRow {
    type Output = f64;

    fn index(&self, metric: Metric) -> &f64 {
        &self.0[metric as usize]
    }
}

impl IndexMut<Metric> for MetricRow {
    fn index_mut(&mut self, metric: Metric) -> &mut f64 {
        &mut self.0[metric as usize]
    }
}
