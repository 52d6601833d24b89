//! Chooses each learner's settings on each model, from the tuning seeds.

use rayon::prelude::*;

use super::ranking::standing;
use super::scores::Scores;
use crate::experiment::describe;
use crate::stats::Bootstrap;
use crate::store::{LearnerConfig, Manifest, Runs, Stage, Standing, Trial};
use crate::{Experiment, LearnerEntry, Metric, Over, Result};

/// A trial for each configuration, with the best of each learner on each model marked as chosen.
///
/// Fewer failures come first, and then a better mean. Many candidates may end at a policy loss of
/// exactly 0: of those, the one that was best over all checkpoints wins. Of those that reach their
/// target together, or never, the one that ends nearest does.
pub fn trials(manifest: &Manifest, runs: &Runs) -> Result<Vec<Trial>> {
    let experiment = &manifest.experiment;
    let bootstrap = Bootstrap::new(manifest.seeds(Stage::Tune) as usize, experiment.seed());
    let judge = |(index, config): (usize, &LearnerConfig)| {
        let by = |metric, over| Scores::of(manifest, index, runs, metric, over);
        let mut scores = by(config.ranked_by(experiment.tuning_metric()), experiment.over())?;
        if !scores.applies() {
            scores = by(Metric::RmsError, experiment.over())?;
        }
        let Standing { model, metric, score, low, high, failed, statistic, mean, .. } =
            standing(&scores, &bootstrap);
        let tie_break = match metric {
            Metric::StepsToTarget => by(Metric::RmsError, Over::Last)?,
            _ => Scores::by(manifest, index, runs, metric, |run| {
                let values = || run.iter().filter_map(|row| row.get(metric));
                values().sum::<f64>() / values().count() as f64
            })?,
        };
        let learner = experiment.learners[config.entry].shown_as().to_owned();
        let (settings, chosen) = (describe(&config.swept), false);
        let trial = Trial {
            learner,
            model,
            settings,
            metric,
            score,
            low,
            high,
            failed,
            chosen,
            statistic,
            mean,
        };
        Ok((trial, [scores, tie_break].map(|scores| scores.failures_and_mean())))
    };
    let mut judged: Vec<_> =
        manifest.configs.par_iter().enumerate().map(judge).collect::<Result<_>>()?;
    for rivals in judged.chunk_by_mut(|(a, _), (b, _)| a.learner == b.learner && a.model == b.model)
    {
        let best = rivals.iter_mut().reduce(|best, next| if next.1 < best.1 { next } else { best });
        best.expect("a chunk is not empty").0.chosen = true;
    }
    Ok(judged.into_iter().map(|(trial, _)| trial).collect())
}

/// The experiment that runs the chosen configurations of `manifest`, and tunes nothing.
pub fn tuned_experiment(manifest: &Manifest) -> Experiment {
    let experiment = &manifest.experiment;
    let entry = |config: &LearnerConfig| {
        let only = (manifest.models.len() > 1).then(|| config.model.clone());
        let entry = LearnerEntry { only, ..experiment.learners[config.entry].clone() };
        config.swept.iter().fold(entry, |entry, (key, value)| entry.with(key, [value]))
    };
    let (learners, metric) =
        (manifest.configs.iter().map(entry).collect(), Some(experiment.verdict_metric()));
    Experiment { tuning: None, learners, metric, ..experiment.clone() }
}
