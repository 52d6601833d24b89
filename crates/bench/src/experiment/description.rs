//! An experiment, as flags, files and code describe it, and what is filled in where they are silent.
//! Its numbers, and the size of the whole, are checked before anything is loaded.

use mdp_core::settings::Whole;
use mdp_core::{Criterion, Objective, Starts};
use serde::{Deserialize, Serialize};

use super::budget::{Over, Spacing, Unit};
use super::entries::{Choices, LearnerEntry, ModelEntry};
use super::figure::FigureEntry;
use crate::{Catalog, Error, Metric, Result};

/// The most checkpoints in a run.
const MAX_CHECKPOINTS: u64 = 10_000;
/// The most steps or episodes in a run. Counts are exact in an `f64` up to here.
const MAX_STEPS: u64 = 1_000_000_000_000_000;
/// The most runs: models × learners × swept settings × seeds.
const MAX_RUNS: u64 = 10_000_000;
/// The most runs × checkpoints.
const MAX_ROWS: u64 = 250_000_000;
/// The most points on all curves: models × learners × swept settings × checkpoints.
const MAX_POINTS: u64 = 250_000;

/// So few are enough to pass over a poor setting, and the results are measured on other seeds.
const TUNING_SEEDS: u64 = 8;

/// The values that tuning tries for each setting.
const TUNING_VALUES: [(&str, &[&str]); 8] = [
    // Decays from the plain average to a slow one, and constants.
    ("alpha", &["1/n", "3/(2+n)", "10/(9+n)", "100/(99+n)", "0.02", "0.1", "1"]),
    ("lambda", &["0.4", "0.8", "0.95"]),
    ("n", &["2", "4", "16"]),
    ("tries", &["1", "5", "30", "200"]),
    ("prior", &["0.1", "1", "10"]),
    ("scale", &["0.001", "0.003", "0.01", "0.03", "0.1"]),
    ("beta", &["0.01", "0.1", "1", "10"]),
    ("epsilon", &["0.02", "0.1", "0.3"]),
];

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

    pub(crate) fn check(&self) -> Result<()> {
        let tuning_seeds = self.tuning.as_ref().map_or(1, |tuning| tuning.seeds.0);
        let counts = [
            ("models", self.models.len() as u64, MAX_POINTS),
            ("seeds", self.seeds(), MAX_RUNS),
            ("steps", self.steps.map_or(1, |steps| steps.0), MAX_STEPS),
            ("episodes", self.episodes.map_or(1, |episodes| episodes.0), MAX_STEPS),
            ("checkpoints", self.checkpoints(), MAX_CHECKPOINTS),
        ];
        if let Some((key, count, most)) = counts.iter().find(|c| !(1..=c.2).contains(&c.1)) {
            return Err(Error::invalid(key, format!("give from 1 to {most}, not {count}")));
        }
        if self.steps.is_some() && self.episodes.is_some() {
            return Err(Error::invalid("episodes", "give `steps=` or `episodes=`, not both"));
        }
        if tuning_seeds == 0 {
            return Err(Error::invalid("tuning", "give at least 1 seed"));
        }
        if self.target_error.is_some_and(|error| !(0.0..f64::INFINITY).contains(&error)) {
            return Err(Error::invalid("target_error", "give a finite number, 0 or more"));
        }
        let metrics = [("metric", self.metric), ("tuning", Some(self.tuning_metric()))];
        for (key, metric) in metrics {
            if let Some(metric) = metric.filter(|metric| !metric.ranks()) {
                let fit: Vec<_> = Metric::all().filter(|m| m.ranks()).map(Metric::name).collect();
                let problem =
                    format!("{metric} cannot rank learners; choose from {}", fit.join(", "));
                return Err(Error::invalid(key, problem));
            }
        }
        FigureEntry::check_all(&self.figures)?;
        self.check_size(tuning_seeds)
    }

    fn check_size(&self, tuning_seeds: u64) -> Result<()> {
        let size = |learner: &LearnerEntry| {
            let models = if learner.only.is_some() { 1 } else { self.models.len() };
            models as f64 * learner.candidate_count(&self.shared_settings())
        };
        let learners = self.learners_or_default();
        let curves: f64 = learners.iter().map(size).sum();
        let runs = match self.tuning {
            Some(_) => {
                let chosen = (self.models.len() * learners.len()) as f64;
                (curves * tuning_seeds as f64).max(chosen * self.seeds() as f64)
            }
            None => curves * self.seeds() as f64,
        };
        let checkpoints = self.checkpoints().min(self.budget().unwrap_or(MAX_STEPS)) as f64;
        let sizes = [
            ("learners", "models × settings × checkpoints", curves * checkpoints, MAX_POINTS),
            ("seeds", "models × settings × seeds", runs, MAX_RUNS),
            ("checkpoints", "runs × checkpoints", runs * checkpoints, MAX_ROWS),
        ];
        match sizes.into_iter().find(|&(.., size, most)| size > most as f64) {
            None => Ok(()),
            Some((key, what, size, most)) => {
                let problem = format!("{what} is {size}, past the limit of {most}; ask for fewer");
                Err(Error::invalid(key, problem))
            }
        }
    }

    /// Tunes each learner over a built-in list for each setting that the experiment leaves open.
    /// The learner's own default is always among them.
    pub(crate) fn with_built_in_tuning(mut self, catalog: &Catalog) -> Result<Self> {
        let (mut lists, metric) = (TUNING_VALUES.to_vec(), self.tuning_metric());
        // ε moves an on-policy learner's target, so it could lower an error by choosing an easy one.
        let tunes_epsilon = metric.judges_behaviour() || metric == Metric::PolicyLoss;
        lists.retain(|&(key, _)| key != "epsilon" || tunes_epsilon);
        lists.retain(|(key, _)| self.shared_settings().iter().all(|(shared, _)| shared != key));
        for entry in &mut self.learners {
            let resolved = entry.resolve(&[], catalog)?;
            for &(key, values) in &lists {
                if let Some(Choices(default)) = resolved.settings.get(key) {
                    let others = values.iter().map(|&v| v.to_owned()).filter(|v| *v != default[0]);
                    let all = || Choices(default.iter().cloned().chain(others).collect());
                    entry.settings.entry(key.to_owned()).or_insert_with(all);
                }
            }
        }
        self.tuning.get_or_insert(Tuning { seeds: Whole(TUNING_SEEDS), metric: None });
        Ok(Self { tune: false, ..self })
    }
}
