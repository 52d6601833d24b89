//! An experiment, as flags, files and code describe it.

use std::path::Path;

use mdp_core::Starts;
use mdp_core::formats::ModelSource;
use mdp_core::settings::Whole;
use serde::{Deserialize, Deserializer, Serialize};

use super::budget::{Over, Spacing, Unit};
use super::figure::FigureEntry;
use super::learner::{Choices, LearnerEntry};
use crate::Metric;

/// Learners to compare on models. Flags, TOML files and code all describe one of these.
///
/// The default is the six default learners on the 2×3 GridWorld.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    /// Names the default folder. If empty, the first model does.
    pub name: String,
    /// Heads the report and the plots, in place of the names of the models.
    pub title: Option<String>,
    /// The runs of each learner on each model.
    #[serde(deserialize_with = "whole")]
    pub seeds: u64,
    /// The master seed.
    #[serde(deserialize_with = "whole")]
    pub seed: u64,
    /// The environment steps in a run. The default grows with the models.
    #[serde(deserialize_with = "optional_whole")]
    pub steps: Option<u64>,
    /// The episodes in a run, in place of `steps`.
    #[serde(deserialize_with = "optional_whole")]
    pub episodes: Option<u64>,
    /// How often a run is measured.
    #[serde(deserialize_with = "whole")]
    pub checkpoints: u64,
    /// How they are spread. The default is log for steps, and linear for episodes.
    pub spacing: Option<Spacing>,
    /// Where episodes begin.
    pub starts: Starts,
    /// What learners are ranked by. The default is [`Metric::StepsToTarget`].
    pub metric: Option<Metric>,
    /// Which checkpoints count in a ranking.
    pub over: Over,
    /// The RMS error whose arrival is timed. The default is 5% of the RMS of each learner's target.
    pub target_error: Option<f64>,
    /// The step size of every learner that has one and does not set it.
    pub alpha: Option<Choices>,
    /// The exploration rate of every learner that has one and does not set it.
    pub epsilon: Option<Choices>,
    /// If given, each list of settings is tuned. Otherwise all its values are compared.
    pub tuning: Option<Tuning>,
    /// The problems.
    pub models: Vec<ModelEntry>,
    /// The methods.
    pub learners: Vec<LearnerEntry>,
    /// The panels to draw, beside the standard ones.
    #[serde(rename = "figure", skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<FigureEntry>,
}

/// How settings are chosen. Tuning runs share no random stream with reported runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// The runs of each candidate.
    #[serde(deserialize_with = "whole")]
    pub seeds: u64,
    /// What candidates are ranked by, if not by the experiment's metric.
    pub metric: Option<Metric>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { seeds: 20, metric: None }
    }
}

/// One model of an experiment, and how learners meet it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelEntry {
    /// Its name in results. The default is its own name, or its file's.
    pub label: Option<String>,
    /// Where it comes from.
    #[serde(flatten)]
    pub source: ModelSource,
    /// The steps after which an episode is cut. The default comes from the model.
    pub time_limit: Option<u32>,
    /// Where its episodes begin, if not as in the rest of the experiment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts: Option<Starts>,
    /// What prediction learners evaluate: `uniform` (the default), `optimal`, or a CSV file.
    pub policy: Option<String>,
    /// Groups of states that look the same to a learner, by label.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliased: Vec<Choices>,
}

impl ModelEntry {
    /// A built-in model with its settings, a file, or a model in the [`Catalog`](crate::Catalog).
    pub fn new(model: &str) -> Self {
        Self { source: ModelSource::new(model), ..Self::default() }
    }

    /// Makes the relative path of its policy start from `folder`, and that of its model if it `is_file`.
    pub(crate) fn relocate(&mut self, folder: &Path, is_file: bool) {
        let policy = self.policy.as_mut().filter(|p| {
            !matches!(p.as_str(), "uniform" | "optimal" | crate::Catalog::GIVEN_POLICY)
        });
        for path in policy.into_iter().chain(is_file.then_some(&mut self.source.name)) {
            *path = folder.join(&*path).display().to_string();
        }
    }
}

impl Default for Experiment {
    fn default() -> Self {
        Self::on(vec![ModelEntry::new("gridworld")])
    }
}

impl Experiment {
    /// The default learners on `models`.
    pub(crate) fn on(models: Vec<ModelEntry>) -> Self {
        let learners: &[&str] = match models.iter().any(|model| model.source.average) {
            true => &["differential-q"],
            false => &learners::catalog::DEFAULT,
        };
        let by_default = |&name| LearnerEntry { by_default: true, ..LearnerEntry::named(name) };
        Self {
            name: String::new(),
            title: None,
            seeds: 32,
            seed: 0,
            steps: None,
            episodes: None,
            checkpoints: 25,
            spacing: None,
            starts: Starts::Model,
            metric: None,
            over: Over::Last,
            target_error: None,
            alpha: None,
            epsilon: None,
            tuning: None,
            models,
            figures: Vec::new(),
            learners: learners.iter().map(by_default).collect(),
        }
    }

    /// What its budget counts.
    pub fn unit(&self) -> Unit {
        if self.episodes.is_some() { Unit::Episodes } else { Unit::Steps }
    }

    /// The settings that are given once for all learners.
    pub(crate) fn shared_settings(&self) -> Vec<(&'static str, &Choices)> {
        let all = [("alpha", &self.alpha), ("epsilon", &self.epsilon)];
        all.into_iter().filter_map(|(key, choices)| Some((key, choices.as_ref()?))).collect()
    }

    /// The metric that chooses settings.
    pub(crate) fn tuning_metric(&self) -> Metric {
        self.tuning.as_ref().and_then(|tuning| tuning.metric).unwrap_or(self.verdict_metric())
    }

    /// The metric that ranks learners.
    pub fn verdict_metric(&self) -> Metric {
        self.named_metric().unwrap_or(Metric::StepsToTarget)
    }

    fn named_metric(&self) -> Option<Metric> {
        self.metric.or(self.tuning.as_ref().and_then(|tuning| tuning.metric))
    }

    /// Fills in what a saved experiment means by saying nothing, if it uses the model's own starts.
    /// These defaults never change, so that neither does its meaning.
    pub(crate) fn with_saved_defaults(mut self) -> Self {
        if self.starts == Starts::Model {
            self.metric = self.named_metric().or(Some(Metric::PolicyLoss));
            self.steps = self.steps.or(self.episodes.is_none().then_some(100_000));
        }
        self
    }
}

fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    Whole::deserialize(deserializer).map(|Whole(number)| number)
}

fn optional_whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(|Whole(number)| number))
}
