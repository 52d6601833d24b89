//! What to run: models, learners and budgets, as plain data.

mod file;
mod learner;

use mdp_core::formats::ModelSource;
use serde::{Deserialize, Serialize};

pub(crate) use learner::describe;
pub use learner::{Choices, LearnerEntry};

use crate::{Error, Metric, Result};

/// The most checkpoints in a run.
const MOST_CHECKPOINTS: u64 = 10_000;
/// The most steps in a run. Counts are exact in an `f64` up to here.
const MOST_STEPS: u64 = 1_000_000_000_000_000;
/// The most runs: models × learners × swept settings × seeds.
const MOST_RUNS: u64 = 10_000_000;
/// The most runs × checkpoints.
const MOST_ROWS: u64 = 250_000_000;
/// The most points on all curves: models × learners × swept settings × checkpoints.
const MOST_POINTS: u64 = 250_000;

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
    pub seeds: u64,
    /// The master seed.
    pub seed: u64,
    /// The environment steps in a run.
    pub steps: u64,
    /// How often a run is measured.
    pub checkpoints: u64,
    /// What learners are ranked by. The default is policy loss, and RMS error for prediction.
    pub metric: Option<Metric>,
    /// Which checkpoints count in a ranking.
    pub over: Over,
    /// The RMS error whose arrival is timed. The default is about 5% of the size of Q\*.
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
}

/// The checkpoints from which a run gets its score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Over {
    /// The last one alone.
    #[default]
    Last,
    /// The mean of all, which favours a fast learner.
    Curve,
}

/// How settings are chosen. Tuning runs share no random stream with reported runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// The runs of each candidate.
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

    /// The path of the policy, if it is a file.
    pub(crate) fn policy_file(&mut self) -> Option<&mut String> {
        self.policy.as_mut().filter(|policy| !matches!(policy.as_str(), "uniform" | "optimal"))
    }
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            name: String::new(),
            title: None,
            seeds: 32,
            seed: 0,
            steps: 100_000,
            checkpoints: 25,
            metric: None,
            over: Over::Last,
            target_error: None,
            alpha: None,
            epsilon: None,
            tuning: None,
            models: vec![ModelEntry::new("gridworld")],
            learners: learners::catalog::DEFAULT.map(LearnerEntry::named).into(),
        }
    }
}

impl Experiment {
    /// The steps at which runs are measured: evenly spaced on a log axis, over four powers of ten.
    pub fn schedule(&self) -> Vec<u64> {
        let (count, last) = (self.checkpoints.min(self.steps), self.steps as f64);
        let first = (last / 1e4).max(10.0).min((last / 10.0).max(1.0));
        let mut previous = 0;
        let step = |later: u64| {
            let share = later as f64 / (count - 1).max(1) as f64;
            let ideal = (last * libm::pow(first / last, share)).round() as u64;
            previous = ideal.clamp(previous + 1, self.steps - later);
            previous
        };
        (0..count).rev().map(step).collect()
    }

    /// Checks every number, and the size of the whole, before anything is loaded.
    pub(crate) fn check(&self) -> Result<()> {
        let tuning_seeds = self.tuning.as_ref().map_or(1, |tuning| tuning.seeds);
        let counts = [
            ("models", self.models.len() as u64, MOST_POINTS),
            ("learners", self.learners.len() as u64, MOST_POINTS),
            ("seeds", self.seeds, MOST_RUNS),
            ("steps", self.steps, MOST_STEPS),
            ("checkpoints", self.checkpoints, MOST_CHECKPOINTS),
        ];
        if let Some((key, count, most)) = counts.iter().find(|c| !(1..=c.2).contains(&c.1)) {
            return Err(Error::invalid(key, format!("give from 1 to {most}, not {count}")));
        }
        if tuning_seeds == 0 {
            return Err(Error::invalid("tuning", "give at least 1 seed"));
        }
        if self.target_error.is_some_and(|error| !(0.0..f64::INFINITY).contains(&error)) {
            return Err(Error::invalid("target_error", "give a finite number, 0 or more"));
        }
        let metrics = [("metric", self.metric), ("tuning", self.tuning_metric())];
        for (key, metric) in metrics {
            if let Some(metric) = metric.filter(|metric| !metric.ranks()) {
                let fit: Vec<_> =
                    Metric::recorded().filter(|m| m.ranks()).map(Metric::name).collect();
                let problem = format!("{metric} ranks nothing; choose from {}", fit.join(", "));
                return Err(Error::invalid(key, problem));
            }
        }
        self.check_size(tuning_seeds)
    }

    fn check_size(&self, tuning_seeds: u64) -> Result<()> {
        let size = |learner: &LearnerEntry| {
            let models = if learner.only.is_some() { 1 } else { self.models.len() };
            models as f64 * learner.candidate_count(&self.shared_settings())
        };
        let curves: f64 = self.learners.iter().map(size).sum();
        let runs = match self.tuning {
            Some(_) => {
                let chosen = (self.models.len() * self.learners.len()) as f64;
                (curves * tuning_seeds as f64).max(chosen * self.seeds as f64)
            }
            None => curves * self.seeds as f64,
        };
        let checkpoints = self.checkpoints.min(self.steps) as f64;
        let sizes = [
            ("learners", "models × settings × checkpoints", curves * checkpoints, MOST_POINTS),
            ("seeds", "models × settings × seeds", runs, MOST_RUNS),
            ("checkpoints", "runs × checkpoints", runs * checkpoints, MOST_ROWS),
        ];
        match sizes.into_iter().find(|&(.., size, most)| size > most as f64) {
            None => Ok(()),
            Some((key, what, size, most)) => {
                let problem = format!("{what} is {size}, past the limit of {most}; ask for fewer");
                Err(Error::invalid(key, problem))
            }
        }
    }

    /// The settings that are given once for all learners.
    pub(crate) fn shared_settings(&self) -> Vec<(&'static str, &Choices)> {
        let all = [("alpha", &self.alpha), ("epsilon", &self.epsilon)];
        all.into_iter().filter_map(|(key, choices)| Some((key, choices.as_ref()?))).collect()
    }

    /// The metric that was named for choosing settings, if any.
    pub(crate) fn tuning_metric(&self) -> Option<Metric> {
        self.tuning.as_ref().and_then(|tuning| tuning.metric).or(self.metric)
    }

    /// The metric that was named for the verdict, if any.
    pub(crate) fn verdict_metric(&self) -> Option<Metric> {
        self.metric.or(self.tuning_metric())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoints_rise_to_the_last_step() {
        let schedule = |steps, checkpoints| {
            Experiment { steps, checkpoints, ..Experiment::default() }.schedule()
        };
        assert_eq!(schedule(1_000_000, 5), [100, 1000, 10_000, 100_000, 1_000_000]);
        assert_eq!(schedule(777, 1), [777]);
        assert_eq!(schedule(4, 25), [1, 2, 3, 4]);
        assert!(schedule(300, 300).into_iter().eq(1..=300));
    }
}
