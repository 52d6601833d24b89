//! The results as plain values, for programs. Their serialised form is what `--json` prints.

use std::path::PathBuf;

use mdp_core::Starts;
use mdp_core::json::Number;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::document::Report;
use crate::stats::{Statistic, Summary};
use crate::{DpCurve, LearnerConfig, Metric, Results, Stage};

/// What was run, and how each learner ended.
#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    /// Each learner on each model.
    pub learners: Vec<LearnerResult>,
    /// Each method of dynamic programming on each model.
    pub dp: Vec<DpResult>,
    /// The runs of each learner.
    pub seeds: u64,
    /// The steps in a run, if the budget counts steps.
    pub steps: Option<u64>,
    /// The episodes in a run, if it counts those.
    pub episodes: Option<u64>,
    /// Where episodes began, unless a model says otherwise.
    pub starts: Starts,
    /// What learners are ranked by.
    pub metric: Metric,
    /// As in the [`Report`].
    pub verdict: Vec<String>,
    /// As in the [`Report`].
    pub notes: Vec<String>,
    /// Where the files are.
    #[serde(serialize_with = "lossy")]
    pub folder: PathBuf,
}

/// One method of dynamic programming on one model. Its work is counted in sweeps of the model.
#[derive(Debug, Clone, Serialize)]
pub struct DpResult {
    /// Such as `value-iteration`.
    pub name: String,
    /// The label of its model.
    pub model: String,
    /// The sweeps that it took to reach the target error, if it did.
    pub sweeps: Option<usize>,
    /// The sweeps that it took to reach the exact values, if it did.
    pub sweeps_to_answer: Option<usize>,
}

/// One learner on one model, at the last checkpoint.
///
/// It is serialised with each metric's mean under the metric's name, and with the maps `intervals`
/// (of the means), `medians` and `median_intervals`. An infinity is `"inf"` or `"-inf"`.
#[derive(Debug, Clone)]
pub struct LearnerResult {
    /// Its label.
    pub name: String,
    /// The label of its model.
    pub model: String,
    /// Its name with every setting.
    pub settings: String,
    /// Where its episodes began.
    pub starts: Starts,
    /// What its error is the distance from.
    pub target: String,
    /// What its start estimate would be with no error.
    pub exact_start_value: f64,
    /// The policy loss of acting uniformly at random on its model.
    pub uniform_policy_loss: Option<f64>,
    /// The runs that diverged.
    pub failed: u64,
    /// The other runs whose greedy policy has no finite loss, as when it loops for ever.
    pub infinite_losses: u64,
    /// Every metric, with its summary if it applies. Tuning alone has none.
    pub metrics: Vec<(Metric, Option<Summary>)>,
}

impl Comparison {
    /// Reads the `results`.
    pub fn of(results: &Results) -> Self {
        let (manifest, Report { verdict, notes, .. }) = (&results.manifest, Report::of(results));
        let metrics = Metric::all().filter(|_| manifest.stage == Stage::Compare);
        let learner = |config: &LearnerConfig| LearnerResult {
            name: config.learner.clone(),
            model: config.model.clone(),
            settings: config.spec.clone(),
            starts: manifest.model_of(config).starts,
            target: config.reference.to_string(),
            exact_start_value: config.exact_start,
            uniform_policy_loss: manifest.model_of(config).uniform_loss,
            failed: results.failed(config),
            infinite_losses: results.infinite_losses(config),
            metrics: metrics.clone().map(|metric| (metric, results.last(config, metric))).collect(),
        };
        let method = |curve: DpCurve| DpResult {
            name: curve.method().to_owned(),
            model: curve.model().to_owned(),
            sweeps: curve.sweeps_to_target(),
            sweeps_to_answer: curve.sweeps_to_answer(),
        };
        let experiment = &manifest.experiment;
        Self {
            learners: manifest.configs.iter().map(learner).collect(),
            dp: results.dp_curves().map(method).collect(),
            seeds: experiment.seeds(),
            steps: experiment.steps.map(|budget| budget.0),
            episodes: experiment.episodes.map(|budget| budget.0),
            starts: experiment.starts(),
            metric: experiment.verdict_metric(),
            verdict,
            notes,
            folder: results.folder().to_owned(),
        }
    }
}

impl Serialize for LearnerResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("model", &self.model)?;
        map.serialize_entry("settings", &self.settings)?;
        map.serialize_entry("starts", &self.starts)?;
        map.serialize_entry("target", &self.target)?;
        map.serialize_entry("exact_start_value", &Number(self.exact_start_value))?;
        map.serialize_entry("uniform_policy_loss", &self.uniform_policy_loss.map(Number))?;
        if !self.metrics.is_empty() {
            map.serialize_entry("failed", &self.failed)?;
            map.serialize_entry("infinite_losses", &self.infinite_losses)?;
            for (metric, summary) in &self.metrics {
                map.serialize_entry(metric, &summary.map(|summary| Number(summary.mean)))?;
            }
            let interval = |of| move |s: Summary| <[f64; 2]>::from(s.interval(of)).map(Number);
            map.serialize_entry("intervals", &ByMetric(self, interval(Statistic::Mean)))?;
            map.serialize_entry("medians", &ByMetric(self, |s: Summary| Number(s.median)))?;
            map.serialize_entry("median_intervals", &ByMetric(self, interval(Statistic::Median)))?;
        }
        map.end()
    }
}

/// A map from each metric to some part of its summary.
struct ByMetric<'a, F>(&'a LearnerResult, F);

impl<T: Serialize, F: Fn(Summary) -> T> Serialize for ByMetric<'_, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.0.metrics.iter().map(|(metric, summary)| (metric, summary.map(&self.1))),
        )
    }
}

fn lossy<S: Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
