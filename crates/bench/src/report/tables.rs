//! The tables of a comparison.

use super::{Table, when, with_interval};
use crate::figure::{count, number};
use crate::plot::capitalised;
use crate::stats::{Interval, SIGNIFICANCE, Summary};
use crate::{Arm, Difference, Metric, ModelFacts, Results, Standing};

const NOT_APPLICABLE: &str = "–";

impl Table {
    pub(super) fn new<const N: usize>(
        title: String,
        note: impl Into<String>,
        (header, word_columns): ([&str; N], usize),
        rows: impl Iterator<Item = [String; N]>,
    ) -> Self {
        let (header, rows) = (header.map(capitalised).into(), rows.map(Vec::from).collect());
        Self { title, note: note.into(), header, word_columns, rows }
    }
}

fn cell(results: &Results, arm: &Arm, metric: Metric, show: impl Fn(Summary) -> String) -> String {
    results.last(arm, metric).map_or(NOT_APPLICABLE.to_owned(), show)
}

fn mean(summary: Summary) -> String {
    with_interval(summary.interval())
}

pub fn errors(results: &Results, model: &ModelFacts) -> Table {
    let row = |arm: &Arm| {
        [
            arm.learner.clone(),
            arm.reference.to_string(),
            cell(results, arm, Metric::RmsError, mean),
            cell(results, arm, Metric::PolicyLoss, mean),
            cell(results, arm, Metric::StartEstimate, |summary| number(summary.mean, 4)),
            number(arm.exact_start, 4),
            count(results.failed(arm)),
        ]
    };
    Table::new(
        format!("{} (γ = {}, time limit {})", model.label, model.gamma, model.time_limit),
        "Means at the last step, with 95% intervals. Each learner is measured against its own \
         target. A run fails if it diverges, or if its policy loss is infinite.",
        (["learner", "target", "RMS error", "policy loss", "start value", "exact", "failed"], 2),
        results.manifest.arms_on(model).map(row),
    )
}

pub fn spread(results: &Results, model: &ModelFacts) -> Table {
    let spread = |Summary { p5, median, p95, .. }| {
        with_interval(Interval { mean: median, low: p5, high: p95 })
    };
    let row = |arm: &Arm| {
        let [a, b, c, d] =
            [Metric::RmsError, Metric::MaxError, Metric::OptimalRmsError, Metric::PolicyLoss]
                .map(|metric| cell(results, arm, metric, spread));
        [arm.learner.clone(), a, b, c, d]
    };
    Table::new(
        format!("Spread of the runs on {}", model.label),
        "The median run at the last step, with the 5th and 95th percentiles. More seeds narrow the \
         interval of a mean, but not this.",
        (["learner", "RMS error", "largest error", "RMS distance to Q*", "policy loss"], 1),
        results.manifest.arms_on(model).map(row),
    )
}

pub fn learning(results: &Results, model: &ModelFacts) -> Table {
    let seeds = results.manifest.experiment.seeds;
    let steps = |summary: Summary| match summary.median {
        median if median.is_finite() => count(median as u64),
        _ => "not reached".to_owned(),
    };
    let reached = |summary: Summary| {
        format!("{} of {}", count(seeds.saturating_sub(summary.failed)), count(seeds))
    };
    let row = |arm: &Arm| {
        [
            arm.learner.clone(),
            cell(results, arm, Metric::StepsToTarget, steps),
            cell(results, arm, Metric::StepsToTarget, reached),
            cell(results, arm, Metric::EpisodeReward, mean),
            cell(results, arm, Metric::Reward, |summary| number(summary.mean, 3)),
            cell(results, arm, Metric::Updates, |summary| count(summary.mean as u64)),
        ]
    };
    let [per_episode, total] =
        [Metric::EpisodeReward, Metric::Reward].map(|m| m.phrase(model.costs));
    Table::new(
        format!("While learning on {}", model.label),
        format!(
            "The target is an RMS error of {}, and the steps are those of the median run, to the \
             checkpoint from which it stays there. The {per_episode} is that between the last two \
             checkpoints, exploration included.",
            number(model.target_error, 3)
        ),
        (["learner", "steps to target", "runs that got there", per_episode, total, "updates"], 1),
        results.manifest.arms_on(model).map(row),
    )
}

pub fn differences(results: &Results, model: &ModelFacts) -> Option<Table> {
    let row = |d: &Difference| {
        let gap = match (d.difference, d.low, d.high) {
            (Some(mean), Some(low), Some(high)) => with_interval(Interval { mean, low, high }),
            _ => "some runs failed".to_owned(),
        };
        let p = if d.p_value < 1e-4 { "< 0.0001".to_owned() } else { number(d.p_value, 2) };
        let differs = if d.p_value < SIGNIFICANCE { "yes" } else { "no" }.to_owned();
        [
            d.first.clone(),
            d.second.clone(),
            d.metric.phrase(model.costs).to_owned(),
            gap,
            p,
            differs,
        ]
    };
    let table = Table::new(
        format!("Paired differences on {}", model.label),
        format!(
            "First minus second on the same seeds, {}. The 95% interval is for that pair alone, and \
             p has Holm's correction for all pairs. Where runs failed, their numbers are compared.",
            when(results)
        ),
        (["first", "second", "metric", "difference", "corrected p", "significant"], 3),
        results.differences.iter().filter(|d| d.model == model.label).map(row),
    );
    Some(table).filter(|table| !table.rows.is_empty())
}

pub fn overall(results: &Results) -> Option<Table> {
    let row = |s: &Standing| {
        let metric = format!("scaled {}", s.metric.phrase(false));
        [s.learner.clone(), metric, with_interval(s.interval()), count(s.failed)]
    };
    let table = Table::new(
        "Across all models".to_owned(),
        format!(
            "The mean of the middle half of all runs, {}, with its 95% interval. It ignores a few \
             failures, so they are counted beside it. A loss of 1 is that of acting at random, and \
             an error of 1 that of a table of zeros.",
            when(results)
        ),
        (["learner", "metric", "interquartile mean", "failed"], 2),
        results.overall.iter().map(row),
    );
    Some(table).filter(|table| !table.rows.is_empty())
}
