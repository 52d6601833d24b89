//! An experiment, as flags, files and code describe it.

use mdp_core::settings::Whole;
use mdp_core::{Criterion, Objective, Starts};
use serde::{Deserialize, Serialize};

use super::budget::{Over, Spacing, Unit};
use super::figure::FigureEntry;
use super::learner::{Choices, LearnerEntry};
use super::model::ModelEntry;
use crate::Metric;

/// Learners to compare on models. Flags, TOML files and Python all fill in this one struct.
///
/// Whatever is left out has a default, which is the same however the experiment was written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    /// Names the default folder. If it is empty, the first model does.
    #[arg(skip)]
    pub name: String,
    /// Heads the report and the plots, in place of the names of the models.
    #[arg(skip)]
    pub title: Option<String>,
    /// The number of runs of each learner on each model. The default is 32.
    #[arg(long, value_name = "N")]
    pub seeds: Option<Whole<u64>>,
    /// The seed from which every run's own seed is derived. The default is 0.
    #[arg(long, value_name = "N")]
    pub seed: Option<Whole<u64>>,
    /// The environment steps in a run. The default is about 10,000 for each state and action, up to 1e7.
    #[arg(long, value_name = "N")]
    pub steps: Option<Whole<u64>>,
    /// The episodes in a run, in place of a number of steps.
    #[arg(long, value_name = "N")]
    pub episodes: Option<Whole<u64>>,
    /// How many times each run is measured. The default is 25.
    #[arg(long, value_name = "N")]
    pub checkpoints: Option<Whole<u64>>,
    /// How the checkpoints are spread. The default is log for steps, and linear for episodes.
    #[arg(long, value_name = "log|linear", hide_possible_values = true)]
    pub spacing: Option<Spacing>,
    /// Whether an episode begins with any state and action, or where the model says. The default
    /// is exploring, but it is model in an experiment file, and with a start state, a number of
    /// episodes, or a metric of reward or regret.
    #[arg(long, value_name = "exploring|model", hide_possible_values = true)]
    pub starts: Option<Starts>,
    /// What learners are ranked by. The default is steps_to_target with exploring starts, and
    /// policy_loss with the model's.
    #[arg(long, value_name = "NAME")]
    pub metric: Option<Metric>,
    /// Whether a run is scored by its last checkpoint, which is the default, or by its mean over
    /// the whole run.
    #[arg(long, value_name = "last|curve", hide_possible_values = true)]
    pub over: Option<Over>,
    /// The RMS error that counts as converged. The default is 5% of the RMS of each learner's target.
    #[arg(long, value_name = "X")]
    pub target_error: Option<f64>,
    /// The step size of every learner that does not set its own: a constant, a decay such as
    /// 10/(9+n), auto, or a list to sweep.
    #[arg(long, value_name = "X")]
    pub alpha: Option<Choices>,
    /// The exploration rate of every learner that does not set its own: a constant, a decay such
    /// as 1/t^0.3, or a list to sweep.
    #[arg(long, value_name = "X")]
    pub epsilon: Option<Choices>,
    /// Compare each learner at its best, chosen from built-in lists of settings on separate seeds.
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tune: bool,
    /// If this is given, each list of settings is tuned. Otherwise all its values are compared.
    #[arg(skip)]
    pub tuning: Option<Tuning>,
    /// The problems.
    #[arg(skip)]
    pub models: Vec<ModelEntry>,
    /// The methods. If there are none, the default learners are compared.
    #[arg(skip)]
    pub learners: Vec<LearnerEntry>,
    /// The panels to draw, beside the standard ones.
    #[arg(skip)]
    #[serde(rename = "figure", skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<FigureEntry>,
}

/// How settings are chosen. Tuning runs share no random stream with reported runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// The runs of each candidate.
    pub seeds: Whole<u64>,
    /// What candidates are ranked by, if not by the experiment's metric.
    pub metric: Option<Metric>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { seeds: Whole(20), metric: None }
    }
}

impl Experiment {
    /// The runs of each learner on each model.
    pub fn seeds(&self) -> u64 {
        self.seeds.map_or(32, |Whole(seeds)| seeds)
    }

    /// The master seed.
    pub fn seed(&self) -> u64 {
        self.seed.map_or(0, |Whole(seed)| seed)
    }

    /// How often a run is measured.
    pub fn checkpoints(&self) -> u64 {
        self.checkpoints.map_or(25, |Whole(checkpoints)| checkpoints)
    }

    /// Where episodes begin.
    pub fn starts(&self) -> Starts {
        self.starts.unwrap_or(Starts::Model)
    }

    /// Which checkpoints count in a ranking.
    pub fn over(&self) -> Over {
        self.over.unwrap_or(Over::Last)
    }

    /// What its budget counts.
    pub fn unit(&self) -> Unit {
        if self.episodes.is_some() { Unit::Episodes } else { Unit::Steps }
    }

    /// The steps or the episodes in a run, unless that is left to depend on the models.
    pub(crate) fn budget(&self) -> Option<u64> {
        self.episodes.or(self.steps).map(|Whole(budget)| budget)
    }

    /// The metric that ranks learners.
    pub(crate) fn verdict_metric(&self) -> Metric {
        let named = self.metric.or(self.tuning.as_ref().and_then(|tuning| tuning.metric));
        named.unwrap_or(match self.starts() {
            Starts::Exploring => Metric::StepsToTarget,
            // Values that lie off the learner's path then stay wrong, however good its policy is.
            Starts::Model => Metric::PolicyLoss,
        })
    }

    /// The metric that chooses settings.
    pub(crate) fn tuning_metric(&self) -> Metric {
        self.tuning.as_ref().and_then(|tuning| tuning.metric).unwrap_or(self.verdict_metric())
    }

    /// The learners that it names, or else the default ones for the objective of its models.
    pub(crate) fn learners_or_default(&self) -> Vec<LearnerEntry> {
        if !self.learners.is_empty() {
            return self.learners.clone();
        }
        let criterion = self.models.first().and_then(|model| {
            Some(model.source.objective(Objective::discounted(1.0)).ok()?.criterion)
        });
        let names = learners::catalog::default_names(criterion.unwrap_or(Criterion::Total));
        names.iter().map(|&name| LearnerEntry::named(name)).collect()
    }

    /// The settings that are given once for all learners.
    pub(crate) fn shared_settings(&self) -> Vec<(&'static str, &Choices)> {
        let all = [("alpha", &self.alpha), ("epsilon", &self.epsilon)];
        all.into_iter().filter_map(|(key, choices)| Some((key, choices.as_ref()?))).collect()
    }

    /// The same with its defaults written out, so that a saved copy keeps its meaning if they change.
    pub(crate) fn with_defaults(self) -> Self {
        Self {
            seeds: Some(Whole(self.seeds())),
            seed: Some(Whole(self.seed())),
            checkpoints: Some(Whole(self.checkpoints())),
            starts: Some(self.starts()),
            metric: Some(self.verdict_metric()),
            over: Some(self.over()),
            learners: self.learners_or_default(),
            ..self
        }
    }
}
