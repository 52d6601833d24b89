//! From saved runs to saved statistics, one configuration at a time, so that memory stays bounded.

mod ranking;

use rayon::prelude::*;

use crate::experiment::describe;
use crate::metric::MetricRow;
use crate::stats::{Bootstrap, Summary};
use crate::store::{
    Folder, LearnerConfig, Manifest, Runs, Stage, Standing, SummaryRow, Trial, file, write_rows,
    write_runs,
};
use crate::{Experiment, LearnerEntry, Metric, Over, Result, Unit};
use ranking::{Scores, curve_mean, standing};

/// Writes the runs, their curves, and the rankings that follow from them.
pub(crate) fn compare(manifest: &Manifest, runs: &Runs, folder: &Folder) -> Result<()> {
    let experiment = &manifest.experiment;
    let bootstrap = Bootstrap::new(experiment.seeds() as usize, experiment.seed());
    let mut across_models = Vec::new();
    let (mut summaries, mut curve_means) = (Vec::new(), Vec::new());
    for (index, config) in manifest.configs.iter().enumerate() {
        if manifest.models.len() > 1 {
            let metric = config.ranked_by(Metric::PolicyLoss);
            across_models.push(Scores::of(manifest, index, runs, metric, experiment.over())?);
        }
        let [by_checkpoint, means] = summarise(manifest, index, runs, &bootstrap)?;
        summaries.extend(by_checkpoint);
        curve_means.extend(means);
    }
    folder.write(file::RUNS, |out| write_runs(out, manifest, runs))?;
    folder.write(file::SUMMARY, |out| write_rows(out, &summaries))?;
    folder.write(file::CURVE_MEANS, |out| write_rows(out, &curve_means))?;

    let (standings, differences) = ranking::within_groups(&groups(manifest, runs)?, &bootstrap);
    folder.write(file::RANKING, |out| write_rows(out, &standings))?;
    folder.write(file::DIFFERENCES, |out| write_rows(out, &differences))?;
    if manifest.models.len() > 1 {
        let overall = ranking::across_models(&across_models, manifest);
        folder.write(file::OVERALL, |out| write_rows(out, &overall))?;
    }
    Ok(())
}

/// The scores of the learners that are ranked together: control, then prediction, on each model.
fn groups<'a>(manifest: &'a Manifest, runs: &Runs) -> Result<Vec<Vec<Scores<'a>>>> {
    let (experiment, mut groups) = (&manifest.experiment, Vec::new());
    for (model, predicts) in manifest.models.iter().flat_map(|m| [(m, false), (m, true)]) {
        let by = |metric| -> Result<Vec<Scores>> {
            let configs = manifest.configs.iter().enumerate();
            configs
                .filter(|(_, config)| config.model == model.label && config.predicts() == predicts)
                .map(|(i, config)| {
                    Scores::of(manifest, i, runs, config.ranked_by(metric), experiment.over())
                })
                .collect()
        };
        let mut group = by(experiment.verdict_metric())?;
        // If no learner reaches the target error, what sets them apart is how near they get.
        if group.iter().all(|s| s.metric == Metric::StepsToTarget && !s.is_mostly_finite()) {
            group = by(manifest.error_metric(model))?;
        }
        groups.push(group);
    }
    Ok(groups)
}

/// The most memory for the rows that are summarised at once, unless one checkpoint needs more.
const WINDOW_BYTES: usize = 32 << 20;

/// The rows of `summary.csv`, by metric and then by checkpoint, and those of `curve-means.csv`.
fn summarise(
    manifest: &Manifest,
    config: usize,
    runs: &Runs,
    bootstrap: &Bootstrap,
) -> Result<[Vec<SummaryRow>; 2]> {
    let mut points = by_checkpoint(manifest, config, runs, bootstrap)?;
    let last = manifest.checkpoints.len() - 1;
    let arrivals = Scores::of(manifest, config, runs, Metric::StepsToTarget, Over::Last)?;
    points.push((Metric::StepsToTarget, last, Summary::of(&arrivals.values, bootstrap)));

    let metrics = || Metric::recorded().filter(|metric| !metric.is_count());
    let mut by_run = Vec::new();
    for run in runs.of(config) {
        let (run, means) = (run?, by_run.push_mut(MetricRow::BLANK));
        metrics().for_each(|it| means.set(it, curve_mean(&run, it, &manifest.checkpoints)));
    }
    let means = metrics().filter_map(|it| Some((it, last, summary(by_run.iter(), it, bootstrap)?)));

    let steps: Vec<_> = points.iter().filter(|point| point.0 == Metric::Steps).collect();
    let place = |at: usize| match manifest.unit() {
        Unit::Steps => (manifest.checkpoints[at], None),
        Unit::Episodes => (steps[at].2.mean.round() as u64, Some(manifest.checkpoints[at])),
    };
    let owner = [&*arrivals.config.learner, &*arrivals.config.model];
    let row = |(metric, at, summary)| SummaryRow::new(owner, metric, place(at), summary);
    Ok([points.iter().copied().map(row).collect(), means.map(row).collect()])
}

fn by_checkpoint(
    manifest: &Manifest,
    config: usize,
    runs: &Runs,
    bootstrap: &Bootstrap,
) -> Result<Vec<(Metric, usize, Summary)>> {
    let width =
        (WINDOW_BYTES / size_of::<MetricRow>() / manifest.experiment.seeds() as usize).max(1);
    let (checkpoints, mut points) = (manifest.checkpoints.len(), Vec::new());
    for first in (0..checkpoints).step_by(width) {
        let window = first..checkpoints.min(first + width);
        let rows = runs.window(config, window.clone())?;
        let columns =
            Metric::recorded().flat_map(|metric| window.clone().map(move |at| (metric, at)));
        points.par_extend(Vec::from_iter(columns).into_par_iter().filter_map(|(metric, at)| {
            let column = rows[at - first..].iter().step_by(window.len());
            Some((metric, at, summary(column, metric, bootstrap)?))
        }));
    }
    points.sort_by_key(|&(metric, at, _)| (metric as usize, at));
    Ok(points)
}

/// The summary of the `rows` to which `metric` applies, if there are any.
fn summary<'a>(
    rows: impl Iterator<Item = &'a MetricRow>,
    metric: Metric,
    bootstrap: &Bootstrap,
) -> Option<Summary> {
    let values: Vec<f64> = rows.filter_map(|row| row.get(metric)).collect();
    (!values.is_empty()).then(|| Summary::of(&values, bootstrap))
}

/// A trial for each configuration, with the best of each learner on each model marked as chosen.
///
/// Fewer failures come first, and then a better mean. Many candidates may end at a policy loss of
/// exactly 0: of those, the one that was best over all checkpoints wins. Of those that reach their
/// target together, or never, the one that ends nearest does.
pub(crate) fn trials(manifest: &Manifest, runs: &Runs) -> Result<Vec<Trial>> {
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
pub(crate) fn tuned_experiment(manifest: &Manifest) -> Experiment {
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
