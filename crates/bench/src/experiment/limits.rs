//! Checks an experiment's numbers, and the size of the whole, before anything is loaded.

use super::description::Experiment;
use super::figure::FigureEntry;
use super::learner::LearnerEntry;
use crate::{Error, Metric, Result};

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

impl Experiment {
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
}
