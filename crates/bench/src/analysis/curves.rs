//! Each metric at each checkpoint, summarised over the seeds.

use rayon::prelude::*;

use crate::metric::Row;
use crate::stats::{Bootstrap, Summary};
use crate::store::{Arm, Label, Line, Manifest, Runs};
use crate::{Metric, Result};

pub const HEADER: &str = "learner,model,metric,step,mean,low,high,p5,median,p95,failed";

/// The most memory for the rows that are summarised at once, unless one checkpoint needs more.
const WINDOW_BYTES: usize = 32 << 20;

/// The summaries of one arm, by metric and then by step.
pub fn summarise(
    manifest: &Manifest,
    arm: usize,
    runs: &Runs,
    bootstrap: &Bootstrap,
) -> Result<Vec<(Metric, u64, Summary)>> {
    let width = (WINDOW_BYTES / size_of::<Row>() / manifest.experiment.seeds as usize).max(1);
    let mut summaries = Vec::new();
    for (window, steps) in manifest.steps.chunks(width).enumerate() {
        let rows = runs.window(arm, window * width..window * width + steps.len())?;
        let columns =
            Metric::recorded().flat_map(|metric| (0..steps.len()).map(move |at| (metric, at)));
        let columns: Vec<_> = columns.filter(|&(metric, at)| !rows[at][metric].is_nan()).collect();
        summaries.par_extend(columns.into_par_iter().map(|(metric, at)| {
            let values: Vec<f64> =
                rows[at..].iter().step_by(steps.len()).map(|row| row[metric]).collect();
            (metric, steps[at], Summary::of(&values, bootstrap))
        }));
    }
    summaries.sort_by_key(|&(metric, step, _)| (metric as usize, step));
    Ok(summaries)
}

/// The lines of `summary.csv` for one arm.
pub fn lines(arm: &Arm, summaries: &[(Metric, u64, Summary)]) -> Line {
    let (learner, model) = (Label::field(&arm.learner), Label::field(&arm.model));
    let mut line = Line::default();
    for &(metric, step, Summary { mean, low, high, p5, median, p95, failed }) in summaries {
        line.field(&learner).field(&model).field(metric.name()).count(step);
        for number in [mean, low, high, p5, median, p95] {
            line.any_number(number);
        }
        line.count(failed).end();
    }
    line
}
