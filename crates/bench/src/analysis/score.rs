//! One number for a run, and the order of merit among sets of runs.

use crate::metric::Row;
use crate::{Metric, Over};

/// The score of `run`. It is infinite if the run failed at a checkpoint that counts.
pub fn of(run: &[Row], metric: Metric, over: Over) -> f64 {
    let counted = if over == Over::Last { &run[run.len() - 1..] } else { run };
    counted.iter().map(|row| row[metric]).sum::<f64>() / counted.len() as f64
}

/// The step from which the RMS error of `run` stays within `target`, or infinity.
pub fn arrival(run: &[Row], steps: &[u64], target: f64) -> f64 {
    let within = run.iter().rev().take_while(|row| row[Metric::RmsError] <= target).count();
    steps.get(run.len() - within).map_or(f64::INFINITY, |&step| step as f64)
}

/// Lower is better: fewer failures first, and then a better mean among the other runs.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Demerit {
    pub failed: u64,
    mean: f64,
}

impl Demerit {
    /// With `costs`, the model's rewards are costs.
    pub fn of(scores: &[f64], metric: Metric, costs: bool) -> Self {
        let finite = || scores.iter().filter(|score| score.is_finite());
        let count = finite().count();
        let mean: f64 = finite().map(|score| score / count as f64).sum();
        let mean = if metric.is_reward() && !costs { -mean } else { mean };
        Self { failed: (scores.len() - count) as u64, mean }
    }
}
