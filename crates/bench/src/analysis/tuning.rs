//! Chooses each learner's settings on each model, from the tuning seeds.

use rayon::prelude::*;

use super::score::{self, Demerit};
use crate::experiment::describe;
use crate::stats::{Bootstrap, Interval};
use crate::store::{Arm, Manifest, Runs, Stage, Trial};
use crate::{Experiment, LearnerEntry, Metric, Over, Result};

/// A trial for each arm, with the best of each learner on each model marked as chosen.
///
/// Many candidates may end at a policy loss of exactly 0. Of those, the one with the best whole curve wins.
pub fn trials(manifest: &Manifest, runs: &Runs) -> Result<Vec<Trial>> {
    let experiment = &manifest.experiment;
    let bootstrap = Bootstrap::new(manifest.seeds(Stage::Tune) as usize, experiment.seed);
    let judge = |(index, arm): (usize, &Arm)| {
        let mut metric = arm.ranked_by(experiment.tuning_metric());
        let (mut scores, mut curves) = (Vec::new(), Vec::new());
        runs.scan(index, |_, rows| {
            if rows[0][metric].is_nan() {
                metric = Metric::RmsError;
            }
            for run in rows.chunks(manifest.steps.len()) {
                scores.push(score::of(run, metric, experiment.over));
                curves.push(score::of(run, metric, Over::Curve));
            }
            Ok(())
        })?;
        let demerits =
            [&scores, &curves].map(|s| Demerit::of(s, metric, manifest.model_of(arm).costs));
        let Interval { mean: score, low, high } = bootstrap.mean(&scores);
        let trial = Trial {
            learner: experiment.learners[arm.entry].shown_as().to_owned(),
            model: arm.model.clone(),
            settings: describe(&arm.swept),
            metric,
            score,
            low,
            high,
            failed: demerits[0].failed,
            chosen: false,
        };
        Ok((trial, demerits))
    };
    let mut judged: Vec<_> =
        manifest.arms.par_iter().enumerate().map(judge).collect::<Result<_>>()?;
    for rivals in judged.chunk_by_mut(|(a, _), (b, _)| a.learner == b.learner && a.model == b.model)
    {
        let best = rivals.iter_mut().reduce(|best, next| if next.1 < best.1 { next } else { best });
        best.expect("a chunk is not empty").0.chosen = true;
    }
    Ok(judged.into_iter().map(|(trial, _)| trial).collect())
}

/// The experiment that runs the chosen arms of `manifest`, and tunes nothing.
pub fn tuned_experiment(manifest: &Manifest) -> Experiment {
    let experiment = &manifest.experiment;
    let entry = |arm: &Arm| {
        let only = (manifest.models.len() > 1).then(|| arm.model.clone());
        let entry = LearnerEntry { only, ..experiment.learners[arm.entry].clone() };
        arm.swept.iter().fold(entry, |entry, (key, value)| entry.with(key, [value]))
    };
    let (learners, metric) =
        (manifest.arms.iter().map(entry).collect(), experiment.verdict_metric());
    Experiment { tuning: None, learners, metric, ..experiment.clone() }
}
