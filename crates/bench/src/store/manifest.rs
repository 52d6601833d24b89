//! The description of a saved experiment. It is enough to draw the results, and to repeat the run.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use learners::dp::Iteration;
use mdp_core::{GridLayout, Objective, Starts};
use serde::{Deserialize, Serialize};

use super::{extended, migrate};
use crate::error::At;
use crate::metric::MetricRow;
use crate::words::policy_phrase;
use crate::{Error, Experiment, Metric, Result, Unit};

/// The version of everything in a folder. A release reads its own and every earlier one.
pub const FORMAT: u32 = 3;

/// The default target error, as a share of the RMS of the exact values.
pub const TARGET_SHARE: f64 = 0.05;

/// The most rows, and the most columns, of a small grid.
pub const SMALL_GRID_SIDE: usize = 20;

/// The contents of `manifest.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the saved files.
    pub format: u32,
    /// The release of tabrl that wrote them.
    pub version: String,
    /// A hash of the models and of every setting that affects a number.
    pub id: String,
    /// The command that made the folder.
    pub stage: Stage,
    /// Which part of the seeds the folder holds, if not all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Whether the folder is part of the gallery, which `compare` never overwrites.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub published: bool,
    /// The experiment, with every default filled in. Once saved, its paths start from the folder.
    pub experiment: Experiment,
    /// The steps, or the episodes, after which runs are measured.
    pub checkpoints: Vec<u64>,
    /// The metrics that each run recorded. They are the columns of its saved rows.
    pub recorded: Vec<Metric>,
    /// What was found out about each model.
    pub models: Vec<ModelFacts>,
    /// Each learner on each model. After tuning, only the chosen settings.
    pub configs: Vec<LearnerConfig>,
    /// What a reader must know before trusting the numbers.
    pub notes: Vec<String>,
}

/// The two things that can be done with an experiment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Choose settings on tuning seeds.
    Tune,
    /// Run the reported seeds.
    Compare,
}

/// One of several parts of an experiment, written `I/N`, with I from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display)]
#[display("{index}/{count}")]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

/// A model, as far as statistics and plots need it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelFacts {
    /// Its name in results.
    pub label: String,
    /// The SHA-256 of its table, start, discount and labels.
    pub hash: String,
    /// What it is and what it pays, in a few sentences.
    #[serde(default)]
    pub description: String,
    /// The number of states.
    pub states: usize,
    /// What is optimised. Values are reported with the user's sign, and are relative under the
    /// average reward.
    #[serde(flatten)]
    pub objective: Objective,
    /// The steps after which an episode is cut.
    pub time_limit: u32,
    /// Where its episodes begin.
    #[serde(default)]
    pub starts: Starts,
    /// V\*(start), or the optimal gain.
    #[serde(with = "extended")]
    pub optimal_start: f64,
    /// The proven bound on the error of V\*.
    #[serde(with = "extended")]
    pub error_bound: f64,
    /// The policy loss of acting uniformly at random, as a scale for other losses.
    #[serde(default, with = "extended")]
    pub uniform_loss: Option<f64>,
    /// Where its states lie, if it is a grid.
    pub layout: Option<GridLayout>,
    /// If it is an estimate: the steps that were counted to make it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimated_from: Option<u64>,
}

/// One learner, with one value of each setting, on one model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LearnerConfig {
    /// Its name in results.
    pub learner: String,
    /// The label of its model.
    pub model: String,
    /// The position of its entry among the experiment's learners.
    pub entry: usize,
    /// Its name with every setting, as `--learners` takes it.
    pub spec: String,
    /// The values that it takes from the entry's lists.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub swept: BTreeMap<String, String>,
    /// What its error is the distance from.
    pub reference: Reference,
    /// The RMS of those exact values, unless it is 0.
    pub target_size: Option<f64>,
    /// How many of them count in its error: pairs, or for prediction states.
    pub entries: Option<usize>,
    /// The RMS error whose arrival is timed.
    pub target_error: f64,
    /// Its step size on this model, written out.
    pub step_size: Option<String>,
    /// What its start estimate would be with no error.
    #[serde(with = "extended")]
    pub exact_start: f64,
    /// What its scores are divided by, to compare them across models.
    pub scale: f64,
    /// The file that holds the policy of its first seed, if it learns one.
    pub policy_file: Option<String>,
}

/// The exact values against which a learner is measured.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    /// V^π of the model's policy.
    #[display("V^π")]
    Policy,
    /// Q\*.
    #[display("Q*")]
    Optimal,
    /// Q of the best ε-greedy policy, for this ε.
    #[display("Q at ε = {_0}")]
    EpsilonGreedy(f64),
    /// V\*, for a learner that keeps a policy beside its V.
    #[display("V*")]
    OptimalValues,
    /// The entropy-regularised Q, for this temperature.
    #[display("soft Q at temperature {_0}")]
    Soft(f64),
    /// The table that came with a control learner.
    #[display("its own fixed point")]
    Own,
    /// The table that came with a prediction learner.
    #[display("its own fixed point")]
    OwnPrediction,
    /// Q\*, for want of a known fixed point.
    #[display("distance to Q*")]
    Unknown,
}

impl ModelFacts {
    /// −1 if more of `metric` is better on this model, and otherwise 1.
    pub(crate) fn sign(&self, metric: Metric) -> f64 {
        let is_reward = metric.is_reward() && !self.objective.sense.is_cost();
        if is_reward || metric == Metric::OptimalActions { -1.0 } else { 1.0 }
    }

    /// A `score` in `metric`, turned so that lower is better and a failure is last.
    pub(crate) fn cost(&self, metric: Metric, score: f64) -> f64 {
        if score.is_finite() { self.sign(metric) * score + 0.0 } else { f64::INFINITY }
    }

    /// Its squares, if it is a grid that is small enough to be written out and to have frames.
    pub(crate) fn small_grid(&self) -> Option<&GridLayout> {
        self.layout.as_ref().filter(|grid| grid.width.max(grid.height()) <= SMALL_GRID_SIDE)
    }

    /// The error that counts as none, since exact values of this `size` are known no more closely.
    pub(crate) fn rounding(&self, size: f64) -> f64 {
        self.error_bound.min(size * 1e-6) + size * 1e-12
    }
}

impl LearnerConfig {
    /// Whether it evaluates a policy, as opposed to finding one.
    pub fn predicts(&self) -> bool {
        matches!(self.reference, Reference::Policy | Reference::OwnPrediction)
    }

    /// What it is ranked by, when the experiment names `metric`.
    pub(crate) fn ranked_by(&self, metric: Metric) -> Metric {
        let is_about_policies = matches!(metric, Metric::PolicyLoss | Metric::OptimalRmsError);
        let lacks_it = (self.predicts() && (is_about_policies || metric.judges_behaviour()))
            || (metric == Metric::RelativeError && self.target_size.is_none());
        if lacks_it { Metric::RmsError } else { metric }
    }
}

impl Manifest {
    /// Reads a `manifest.json`.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            let remedy = "no such file; give a folder that `tabrl compare` or `tabrl tune` wrote";
            return Err(Error::saved(path, remedy));
        }
        let bytes = std::fs::read(path).at(path)?;
        let foreign = |error| Error::saved(path, format!("not a manifest of tabrl's: {error}"));
        let mut saved: serde_json::Value = serde_json::from_slice(&bytes).map_err(foreign)?;
        let format = u32::deserialize(&saved["format"]).map_err(foreign)?;
        if format > FORMAT {
            let problem =
                format!("saved in format {format}, but this release reads up to {FORMAT}");
            return Err(Error::saved(path, problem + "; update tabrl"));
        }
        let disagree = || Error::saved(path, "its parts disagree; run the experiment again");
        migrate::lift_manifest(&mut saved, format).ok_or_else(disagree)?;
        let manifest: Self = serde_json::from_value(saved).map_err(foreign)?;
        manifest.experiment.check().map_err(|error| Error::saved(path, error))?;
        Some(manifest).filter(Self::is_whole).ok_or_else(disagree)
    }

    fn is_whole(&self) -> bool {
        let belongs = |config: &LearnerConfig| {
            config.entry < self.experiment.learners.len()
                && self.models.iter().any(|model| model.label == config.model)
        };
        let Self { checkpoints, recorded, configs, .. } = self;
        let rises = checkpoints.first() > Some(&0) && checkpoints.is_sorted_by(|a, b| a < b);
        rises && !recorded.is_empty() && !configs.is_empty() && configs.iter().all(belongs)
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }

    /// The experiment's title, or else the names of its models.
    pub fn title(&self) -> String {
        let labels: Vec<_> = self.models.iter().map(|model| model.label.as_str()).collect();
        self.experiment.title.clone().unwrap_or_else(|| labels.join(", "))
    }

    /// What its checkpoints count.
    pub fn unit(&self) -> Unit {
        self.experiment.unit()
    }

    /// The steps, or the episodes, in a run.
    pub fn budget(&self) -> u64 {
        self.checkpoints.last().copied().unwrap_or(0)
    }

    /// Where episodes began, as a phrase.
    pub(crate) fn starts_phrase(&self) -> &'static str {
        let all = |starts| self.models.iter().all(|model| model.starts == starts);
        match (all(Starts::Model), all(Starts::Exploring)) {
            (true, _) => "the model's own starts",
            (_, true) => "exploring starts",
            _ => "exploring starts on some models, and their own on others",
        }
    }

    /// The error in which the target error is given on `model`. Exact values of 0 have no relative one.
    pub(crate) fn error_metric(&self, model: &ModelFacts) -> Metric {
        let lacks_size = |c: &LearnerConfig| c.model == model.label && c.target_size.is_none();
        let is_relative =
            self.experiment.target_error.is_none() && !self.configs.iter().any(lacks_size);
        if is_relative { Metric::RelativeError } else { Metric::RmsError }
    }

    /// The policy that prediction learners evaluate on the model with this label, as a phrase.
    pub(crate) fn policy_phrase(&self, model: &str) -> String {
        let entry = self.experiment.models.iter().find(|e| e.label.as_deref() == Some(model));
        policy_phrase(entry.and_then(|entry| entry.policy.as_deref()).unwrap_or("uniform"))
    }

    /// The exact values that `config` should reach, as a phrase.
    pub(crate) fn reference_phrase(&self, config: &LearnerConfig) -> String {
        match config.reference {
            Reference::Policy => format!("V of {}", self.policy_phrase(&config.model)),
            Reference::EpsilonGreedy(epsilon) => format!("Q of the best policy with ε = {epsilon}"),
            Reference::Unknown => "Q* (its own limit is unknown)".to_owned(),
            reference => reference.to_string(),
        }
    }

    /// The same for a `method` of dynamic programming on `model`.
    pub(crate) fn method_phrase(&self, method: &str, model: &ModelFacts) -> String {
        match method {
            Iteration::PREDICTION => format!("V of {}", self.policy_phrase(&model.label)),
            _ => "V*".to_owned(),
        }
    }

    /// The steps that a run had taken at a `checkpoint`, where it gave `row`.
    pub(crate) fn steps_at(&self, checkpoint: usize, row: &MetricRow) -> u64 {
        row.get(Metric::Steps).map_or(self.checkpoints[checkpoint], |steps| steps as u64)
    }

    /// The model on which `config`, which is one of this manifest's, runs.
    pub(crate) fn model_of(&self, config: &LearnerConfig) -> &ModelFacts {
        let model = self.models.iter().find(|model| model.label == config.model);
        model.expect("each configuration has its model")
    }

    /// The runs of each configuration in `stage`.
    pub(crate) fn seeds(&self, stage: Stage) -> u64 {
        match (&self.experiment.tuning, stage) {
            (Some(tuning), Stage::Tune) => tuning.seeds.0,
            _ => self.experiment.seeds(),
        }
    }
}

impl Shard {
    /// Its share of `seeds`. Shard 0 always has seed 0.
    pub(crate) fn seeds(self, seeds: u64) -> Range<u64> {
        let start = |index: u32| (seeds * u64::from(index)).div_ceil(u64::from(self.count));
        start(self.index)..start(self.index + 1)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.index < shard.count);
        shard.ok_or("write I/N with I from 0 to N − 1, as in 0/4")
    }
}

serde_plain::derive_serialize_from_display!(Shard);
serde_plain::derive_deserialize_from_fromstr!(Shard, "a shard, such as 0/4");
