//! Each metric of one configuration, summarised over the seeds.

use rayon::prelude::*;

use super::scores::{Scores, curve_mean};
use crate::metric::MetricRow;
use crate::stats::{Bootstrap, Summary};
use crate::store::{Manifest, Runs, SummaryRow};
use crate::{Metric, Over, Result, Unit};

/// The most memory for the rows that are summarised at once, unless one checkpoint needs more.
const WINDOW_BYTES: usize = 32 << 20;

/// The rows of `summary.csv`, by metric and then by checkpoint, and those of `curve-means.csv`.
pub fn summarise(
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
