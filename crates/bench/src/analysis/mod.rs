//! From saved runs to saved statistics, one configuration at a time, so that memory stays bounded.

mod curves;
mod ranking;
mod scores;
mod tuning;

pub(crate) use tuning::{trials, tuned_experiment};

use crate::stats::Bootstrap;
use crate::store::{Folder, Manifest, Runs, file, write_rows, write_runs};
use crate::{Metric, Result};
use scores::Scores;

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
        let [by_checkpoint, means] = curves::summarise(manifest, index, runs, &bootstrap)?;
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
