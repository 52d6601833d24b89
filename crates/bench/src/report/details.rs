//! The further tables of a comparison, which only the saved reports show.

use mdp_core::Starts;

use super::table::{BLANK, TextTable};
use super::tables::{Cells, title};
use crate::figure::{count, number};
use crate::metric::FEW_VISITS;
use crate::stats::{Interval, SIGNIFICANCE};
use crate::words::{amount, percent, quantity, with_interval};
use crate::{Difference, LearnerConfig, Metric, ModelFacts, Results};

/// The further tables on `model`.
pub fn on(results: &Results, model: &ModelFacts) -> impl Iterator<Item = TextTable> + use<> {
    [start_values, behaviour, spread, differences]
        .map(|table| table(results, model))
        .into_iter()
        .flatten()
}

fn start_values(results: &Results, model: &ModelFacts) -> Option<TextTable> {
    let row = |config: &LearnerConfig| {
        let learned = Cells(results, config).show(Metric::StartEstimate, |s| number(s.mean, 4));
        let step_size = config.step_size.clone().unwrap_or(BLANK.to_owned());
        [config.learner.clone(), step_size, learned, number(config.exact_start, 4)]
    };
    TextTable::new(
        title(
            results,
            model,
            if model.objective.criterion.has_gain() {
                "Estimates of the gain"
            } else {
                "Values of the start"
            },
        ),
        "The learned value is the mean over the seeds at the end. In a step size, n counts the updates of \
         the entry.",
        (["learner", "step size α", "learned", "should reach"], 2),
        results.manifest.configs_on(model).map(row),
    )
}

/// Under exploring starts, these would mostly measure where episodes were made to begin.
fn behaviour(results: &Results, model: &ModelFacts) -> Option<TextTable> {
    let metrics = [
        Metric::Regret,
        Metric::Reward,
        Metric::EpisodeReward,
        Metric::EpisodeLength,
        Metric::Updates,
    ];
    let row = |config: &LearnerConfig| {
        let [a, b, c, d, e] =
            metrics.map(|metric| Cells(results, config).plain(metric, |s| s.mean));
        [config.learner.clone(), a, b, c, d, e]
    };
    let [a, b, c, d, e] = metrics.map(|metric| metric.phrase(model.objective.sense));
    TextTable::new(
        title(results, model, "While learning"),
        "These are means over the seeds, with exploration included. Regret adds up what each action loses \
         against the best one. The figures per episode are of those that ended between the last two \
         measurements.",
        (["learner", a, b, c, d, e], 1),
        results.manifest.configs_on(model).filter(|_| model.starts == Starts::Model).map(row),
    )
}

fn spread(results: &Results, model: &ModelFacts) -> Option<TextTable> {
    let (seeds, error) =
        (results.manifest.experiment.seeds(), results.manifest.error_metric(model));
    let row = |config: &LearnerConfig| {
        let cells = Cells(results, config);
        let range = |metric| {
            cells.show(metric, |s| match [s.p5, s.p95].map(|value| amount(metric, value)) {
                [p5, p95] if p5 == p95 => p5,
                [p5, p95] => format!("{p5} to {p95}"),
            })
        };
        let of = |part: u64, whole: u64| format!("{} of {}", count(part), count(whole));
        [
            config.learner.clone(),
            range(error),
            range(Metric::PolicyLoss),
            range(Metric::StepsToTarget),
            cells.show(Metric::StepsToTarget, |s| of(seeds.saturating_sub(s.failed), seeds)),
            cells.show(Metric::RarelyTried, |s| {
                of(s.median.round() as u64, config.entries.unwrap_or(0) as u64)
            }),
        ]
    };
    TextTable::new(
        title(results, model, "Spread of the runs"),
        format!(
            "A range holds the middle 90% of the runs. More seeds narrow a confidence interval, but not a \
             range. The last column counts the state-action pairs, or for prediction the states, that the \
             median run tried fewer than {FEW_VISITS} times."
        ),
        (
            [
                "learner",
                "error at the end",
                "policy loss",
                "steps to converge",
                "runs that converged",
                "barely tried",
            ],
            1,
        ),
        results.manifest.configs_on(model).map(row),
    )
}

fn differences(results: &Results, model: &ModelFacts) -> Option<TextTable> {
    let row = |d: &Difference| {
        let show = if d.metric == Metric::RelativeError { percent } else { quantity };
        [
            d.first.clone(),
            d.second.clone(),
            format!("{} {}", d.statistic, d.metric.phrase(model.objective.sense)),
            d.wins
                .zip(d.losses)
                .map_or(BLANK.to_owned(), |(wins, losses)| format!("{wins} to {losses}")),
            match (d.difference, d.low, d.high) {
                (Some(gap), Some(low), Some(high)) => {
                    with_interval(gap, Interval { low, high }, show)
                }
                _ => "some runs failed".to_owned(),
            },
            if d.p_value < 1e-4 { "< 0.0001".to_owned() } else { number(d.p_value, 2) },
            if d.p_value < SIGNIFICANCE { "yes" } else { "no" }.to_owned(),
        ]
    };
    TextTable::new(
        title(results, model, "Paired differences"),
        "Two learners are compared on the same seeds, as first minus second. Means are compared by the \
         paired t-test. Medians are compared by the sign test, which counts the seeds that each wins, and \
         leaves out ties. The p-value is the chance of so clear a difference between equal learners, with \
         Holm's correction for the number of pairs.",
        (
            ["first", "second", "compared by", "seeds won", "difference", "p-value", "significant"],
            3,
        ),
        results.differences.iter().filter(|d| d.model == model.label).map(row),
    )
}
