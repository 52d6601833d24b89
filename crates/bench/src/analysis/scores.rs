//! One number for each run, and the order of merit among such numbers.

use crate::metric::MetricRow;
use crate::store::{LearnerConfig, Manifest, ModelFacts, Runs};
use crate::{Metric, Over, Result};

/// Scores that agree this closely differ only by rounding, which must never decide a verdict.
const ROUNDING: f64 = 1e-9;

/// The score of each seed of one configuration. It is infinite if the run failed, and NaN if it does not apply.
pub struct Scores<'a> {
    pub config: &'a LearnerConfig,
    pub model: &'a ModelFacts,
    pub metric: Metric,
    pub values: Vec<f64>,
    /// The mean RMS error at the end, as a share of the target's size. It orders learners that tie.
    pub final_error: f64,
}

impl<'a> Scores<'a> {
    pub fn of(
        manifest: &'a Manifest,
        config: usize,
        runs: &Runs,
        metric: Metric,
        over: Over,
    ) -> Result<Self> {
        let target = manifest.configs[config].target_error;
        Self::by(manifest, config, runs, metric, |run| match (metric, over) {
            (Metric::StepsToTarget, _) => steps_to_target(manifest, run, target),
            (_, Over::Last) => last(run, metric),
            (_, Over::Curve) => curve_mean(run, metric, &manifest.checkpoints),
        })
    }

    /// The scores in `metric` that `score` gives to the rows of each run.
    pub fn by(
        manifest: &'a Manifest,
        config: usize,
        runs: &Runs,
        metric: Metric,
        score: impl Fn(&[MetricRow]) -> f64,
    ) -> Result<Self> {
        let (index, config) = (config, &manifest.configs[config]);
        let (model, size) = (manifest.model_of(config), config.target_size.unwrap_or(1.0));
        let rounding = match metric {
            Metric::RmsError | Metric::MaxError | Metric::OptimalRmsError => model.rounding(size),
            Metric::RelativeError => model.rounding(size) / size,
            _ => 0.0,
        };
        let (mut values, mut errors) = (Vec::new(), 0.0);
        for run in runs.of(index) {
            let run = run?;
            let score = score(&run);
            values.push(if (0.0..=rounding).contains(&score) { 0.0 } else { score });
            errors += last(&run, Metric::RmsError);
        }
        // A run with no score, such as one that never finished an episode, ranks last.
        if values.iter().any(|value| !value.is_nan()) {
            for value in values.iter_mut().filter(|value| value.is_nan()) {
                *value = f64::INFINITY;
            }
        }
        let final_error = errors / values.len() as f64 / size;
        Ok(Self { config, model, metric, values, final_error })
    }

    pub fn applies(&self) -> bool {
        self.values.iter().any(|value| !value.is_nan())
    }

    /// −1 if a higher score is better, and otherwise 1.
    pub fn sign(&self) -> f64 {
        self.model.sign(self.metric)
    }

    /// The score of `seed`, as [`ModelFacts::cost`] turns it.
    pub fn cost(&self, seed: usize) -> f64 {
        self.model.cost(self.metric, self.values[seed])
    }

    /// Whether most runs have a finite score.
    pub fn is_mostly_finite(&self) -> bool {
        2 * self.values.iter().filter(|value| value.is_finite()).count() > self.values.len()
    }

    /// The failed runs, and the mean of the others, turned so that lower is better.
    pub fn failures_and_mean(&self) -> (usize, f64) {
        let finite = || self.values.iter().filter(|value| value.is_finite());
        let count = finite().count();
        let mean: f64 = finite().map(|value| value / count as f64).sum();
        (self.values.len() - count, self.sign() * mean)
    }
}

/// `a − b`, or 0 if they tie.
pub fn gap(a: f64, b: f64) -> f64 {
    if a == b || (a - b).abs() <= ROUNDING * a.abs().min(b.abs()) { 0.0 } else { a - b }
}

/// The final value of `metric`. The last whole episode may have ended some checkpoints before.
fn last(run: &[MetricRow], metric: Metric) -> f64 {
    let checkpoints = if metric.judges_behaviour() { run.len() } else { 1 };
    run.iter().rev().take(checkpoints).find_map(|row| row.get(metric)).unwrap_or(f64::NAN)
}

/// The mean of `metric` over the budget: each checkpoint stands for the stretch since the one before.
///
/// Policy loss leaves out the first tenth. An early policy may loop for ever, or lose so much that no
/// small weight would keep it from ruling the mean.
pub fn curve_mean(run: &[MetricRow], metric: Metric, checkpoints: &[u64]) -> f64 {
    let mut from = if metric == Metric::PolicyLoss { checkpoints[run.len() - 1] / 10 } else { 0 };
    let (mut area, mut width) = (0.0, 0.0);
    for (row, &checkpoint) in run.iter().zip(checkpoints) {
        if let Some(value) = row.get(metric).filter(|_| checkpoint > from) {
            let stretch = (checkpoint - std::mem::replace(&mut from, checkpoint)) as f64;
            (area, width) = (area + stretch * value, width + stretch);
        }
    }
    area / width
}

/// The steps at the checkpoint from which the RMS error of `run` stays within `target`, or infinity.
fn steps_to_target(manifest: &Manifest, run: &[MetricRow], target: f64) -> f64 {
    let is_within = |row: &&MetricRow| row.get(Metric::RmsError).is_some_and(|e| e <= target);
    let first = run.len() - run.iter().rev().take_while(is_within).count();
    run.get(first).map_or(f64::INFINITY, |row| manifest.steps_at(first, row) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_few_steps_do_not_rule_a_curve() {
        let mean = |metric, values: [f64; 4]| {
            let run = values.map(|value| MetricRow::of(|_| Some(value)));
            curve_mean(&run, metric, &[1, 10, 40, 100])
        };
        assert_eq!(mean(Metric::RmsError, [100.0, 0.0, 2.0, 1.0]), 2.2);
        assert_eq!(mean(Metric::PolicyLoss, [f64::INFINITY, 1e9, 3.0, 0.0]), 1.0);
        assert_eq!(mean(Metric::EpisodeReward, [f64::NAN, f64::NAN, 5.0, 0.0]), 2.0);
    }
}
