//! Names a winner only when it beats every other learner significantly.

use super::{listed, when};
use crate::figure::{count, number};
use crate::stats::SIGNIFICANCE;
use crate::{Results, Standing};

/// A sentence or two for control and for prediction on each model.
pub fn of(results: &Results) -> Vec<String> {
    let groups = results.ranking.chunk_by(|a, b| a.model == b.model && a.predicts == b.predicts);
    groups.map(|group| on_group(results, group) + &failures(results, group)).collect()
}

fn on_group(results: &Results, group: &[Standing]) -> String {
    let (best, manifest) = (&group[0], &results.manifest);
    let costs = manifest.models.iter().any(|model| model.label == best.model && model.costs);
    let kind = if best.predicts { "Prediction" } else { "Control" };
    let lead =
        format!("{kind} on {}, by {} {}", best.model, best.metric.phrase(costs), when(results));
    let (name, score) = (&best.learner, number(best.score, 3));
    let Some(second) = group.get(1) else { return format!("{lead}: {name} scores {score}.") };

    let rivals = results.differences.iter().filter(|d| d.model == best.model && d.first == *name);
    let close = rivals.clone().filter(|difference| difference.p_value >= SIGNIFICANCE);
    let close: Vec<String> = close.map(|difference| difference.second.clone()).collect();
    if close.is_empty() {
        let p = number(rivals.map(|difference| difference.p_value).fold(1e-4, f64::max), 2);
        let (next, next_score) = (&second.learner, number(second.score, 3));
        format!("{lead}: {name} wins, with {score} against {next_score} for {next} (p ≤ {p}).")
    } else if group.iter().all(|other| (other.score, other.failed) == (best.score, best.failed)) {
        format!("{lead}: no winner. All score {score}.")
    } else {
        format!(
            "{lead}: no winner. These seeds do not tell {name} ({score}) from {}.",
            listed(close)
        )
    }
}

fn failures(results: &Results, group: &[Standing]) -> String {
    let failing = group.iter().filter(|standing| standing.failed > 0);
    let failing: Vec<_> =
        failing.map(|s| format!("{} for {}", count(s.failed), s.learner)).collect();
    if failing.is_empty() {
        return String::new();
    }
    format!(" Failed runs, of {}: {}.", count(results.manifest.experiment.seeds), listed(failing))
}
