//! The tables of a comparison and of its tuning, and a note where tuning tried too narrow a range.

use mdp_core::{Sense, Starts};

use super::table::{Columns, TextTable};
use super::winner::p_value;
use crate::figure::{count, number};
use crate::metric::FEW_VISITS;
use crate::stats::{Interval, SIGNIFICANCE, Summary};
use crate::store::ModelResults;
use crate::words::{amount, listed, measure, percent, quantity, target_error, with_interval};
use crate::{Difference, DpCurve, LearnerConfig, Metric, Over, Reference, Results, Stage, Trial};

/// The main tables on a model, which the terminal shows too.
pub fn main(on: ModelResults) -> impl Iterator<Item = TextTable> {
    [ranking(on), values(on), policies(on), dynamic_programming(on)].into_iter().flatten()
}

/// The further tables, which only the saved reports show.
pub fn details(on: ModelResults) -> impl Iterator<Item = TextTable> {
    [start_values(on), behaviour(on), spread(on), differences(on)].into_iter().flatten()
}

fn learners<'a>(configs: impl Iterator<Item = &'a LearnerConfig>) -> Columns<&'a LearnerConfig> {
    Columns::of(configs).words("learner", |config| config.learner.clone())
}

/// The cells of one number of the last summary of `metric`.
fn last(
    on: ModelResults,
    metric: Metric,
    pick: fn(Summary) -> f64,
) -> impl Fn(&LearnerConfig) -> Option<String> {
    move |config| {
        let value = pick(on.results.last(config, metric)?);
        (!value.is_nan()).then(|| amount(metric, value))
    }
}

/// The cells of the last median of an `error`, with its interval.
fn median(on: ModelResults, error: Metric) -> impl Fn(&LearnerConfig) -> Option<String> {
    move |config| {
        let last = on.results.last(config, error)?;
        Some(with_interval(last.median, last.interval(error.statistic()), |x| amount(error, x)))
    }
}

/// The scores that rank the learners, unless another table has them.
fn ranking(on: ModelResults) -> Option<TextTable> {
    let is_elsewhere = |metric| match on.manifest.experiment.over() {
        _ if metric == Metric::StepsToTarget => true,
        Over::Last => metric == Metric::PolicyLoss || metric == on.error_metric(),
        Over::Curve => false,
    };
    let meaning = match on.manifest.experiment.verdict_metric() {
        Metric::Regret => {
            "Regret adds up what each action that the learner chose loses against the best one. "
        }
        metric if metric.judges_behaviour() => {
            "This is measured while the learner acts, exploration included. "
        }
        _ => "",
    };
    let note = format!("{meaning}Brackets hold a confidence interval over the seeds.");
    let standings = on.results.ranking.iter().filter(|s| s.model == on.model.label);
    let measure = |metric| measure(on.manifest, metric, on.sense());
    Columns::of(standings.filter(|s| !is_elsewhere(s.metric)))
        .words("learner", |s| s.learner.clone())
        .words("ranked by", |s| format!("{} {}", s.statistic, measure(s.metric)))
        .numbers("score", |s| with_interval(s.score, s.interval(), |x| amount(s.metric, x)))
        .titled(on.heading("Ranking"), &note)
}

fn values(on: ModelResults) -> Option<TextTable> {
    let mut note =
        "The error is the root mean square (RMS) distance from the exact values that the \
                    learner should reach"
            .to_owned();
    note += if on.error_metric() == Metric::RelativeError {
        ", as a share of their size."
    } else {
        "."
    };
    if on.configs().any(|config| matches!(config.reference, Reference::EpsilonGreedy(_))) {
        note += " An on-policy learner counts the cost of acting at random with chance ε, so it \
                 does not reach Q*.";
    }
    note +=
        " Each figure is the median over the seeds, and brackets hold its 95% confidence interval.";
    let to_target = format!("steps to {}", target_error(on.manifest));
    learners(on.configs())
        .words("should reach", |config| on.manifest.reference_phrase(config))
        .numbers(&to_target, last(on, Metric::StepsToTarget, |steps| steps.median))
        .numbers("error at the end", median(on, on.error_metric()))
        .titled(on.heading("Values"), &note)
}

fn policies(on: ModelResults) -> Option<TextTable> {
    let note = "A learner's policy takes the action with the highest learned Q, unless it has one \
                of its own. Its loss is how much worse it does from the start than the optimal \
                policy, and is computed exactly.";
    learners(on.configs().filter(|config| on.results.last(config, Metric::PolicyLoss).is_some()))
        .numbers("median loss", median(on, Metric::PolicyLoss))
        .numbers("loss on the worst seed", last(on, Metric::PolicyLoss, |losses| losses.max))
        .titled(on.heading("Policies"), note)
}

fn dynamic_programming(on: ModelResults) -> Option<TextTable> {
    let note = "A sweep is one pass over every outcome of every action. An iteration that takes \
                more work, such as the exact evaluation of a policy, counts as several.";
    let sweeps = |curve: DpCurve, sweeps: Option<usize>| match sweeps {
        Some(sweeps) => count(sweeps as u64),
        None => format!("over {}", count(curve.sweeps() as u64)),
    };
    let to_target = format!("sweeps to {}", target_error(on.manifest));
    Columns::of(on.dp_curves().filter(|curve| curve.size().is_some()))
        .words("method", |curve| curve.method().to_owned())
        .words("should reach", |curve| on.manifest.method_phrase(curve.method(), on.model))
        .numbers(&to_target, |curve| sweeps(curve, curve.sweeps_to_target()))
        .numbers("sweeps to no error", |curve| sweeps(curve, curve.sweeps_to_answer()))
        .titled(on.heading("Dynamic programming"), note)
}

pub fn overall(results: &Results) -> Option<TextTable> {
    let note = "The interquartile mean is the mean of the middle half of all runs, and has a \
                bootstrap interval. It ignores a few infinite scores, so those are counted beside \
                it. A scaled loss of 1 is that of acting at random, and a scaled error of 1 that \
                of a table of zeros.";
    let measure = |metric| measure(&results.manifest, metric, Sense::Maximize);
    Columns::of(&results.overall)
        .words("learner", |s| s.learner.clone())
        .words("metric", |s| format!("scaled {}", measure(s.metric)))
        .numbers("interquartile mean", |s| with_interval(s.score, s.interval(), |x| number(x, 3)))
        .numbers("infinite scores", |s| count(s.failed))
        .titled("Across all models".to_owned(), note)
}

fn start_values(on: ModelResults) -> Option<TextTable> {
    let has_gain = on.model.objective.criterion.has_gain();
    let heading = if has_gain { "Estimates of the gain" } else { "Values of the start" };
    let note = "The learned value is the mean over the seeds at the end. In a step size, n counts \
                the updates of the entry.";
    let estimate = |config| on.results.last(config, Metric::StartEstimate);
    learners(on.configs())
        .words("step size α", |config| config.step_size.clone())
        .numbers("learned", |config| estimate(config).map(|summary| number(summary.mean, 4)))
        .numbers("should reach", |config| number(config.exact_start, 4))
        .titled(on.heading(heading), note)
}

/// Under exploring starts, these would mostly measure where episodes were made to begin.
fn behaviour(on: ModelResults) -> Option<TextTable> {
    use Metric::{EpisodeLength, EpisodeReward, Regret, Reward, Updates};
    let note = "These are means over the seeds, with exploration included. Regret adds up what \
                each action loses against the best one. The figures per episode are of those that \
                ended between the last two measurements.";
    let mut table = learners(on.configs().filter(|_| on.model.starts == Starts::Model));
    for metric in [Regret, Reward, EpisodeReward, EpisodeLength, Updates] {
        table = table.numbers(metric.phrase(on.sense()), last(on, metric, |summary| summary.mean));
    }
    table.titled(on.heading("While learning"), note)
}

fn spread(on: ModelResults) -> Option<TextTable> {
    let note = format!(
        "A range holds the middle 90% of the runs. More seeds narrow a confidence interval, but \
         not a range. The last column counts the state-action pairs, or for prediction the states, \
         that the median run tried fewer than {FEW_VISITS} times."
    );
    let range = |config, metric| {
        let summary = on.results.last(config, metric)?;
        let [p5, p95] = [summary.p5, summary.p95].map(|value| amount(metric, value));
        Some(if p5 == p95 { p5 } else { format!("{p5} to {p95}") })
    };
    let seeds = on.manifest.experiment.seeds();
    let converged = |config| {
        let failed = on.results.last(config, Metric::StepsToTarget)?.failed;
        Some(format!("{} of {}", count(seeds.saturating_sub(failed)), count(seeds)))
    };
    let barely_tried = |config: &LearnerConfig| {
        let rare = on.results.last(config, Metric::RarelyTried)?.median.round();
        Some(format!("{} of {}", count(rare as u64), count(config.entries? as u64)))
    };
    learners(on.configs())
        .numbers("error at the end", |config| range(config, on.error_metric()))
        .numbers("policy loss", |config| range(config, Metric::PolicyLoss))
        .numbers("steps to converge", |config| range(config, Metric::StepsToTarget))
        .numbers("runs that converged", converged)
        .numbers("barely tried", barely_tried)
        .titled(on.heading("Spread of the runs"), &note)
}

fn differences(on: ModelResults) -> Option<TextTable> {
    let note = "Two learners are compared on the same seeds, as first minus second. Means are \
                compared by the paired t-test. Medians are compared by the sign test, which counts \
                the seeds that each wins, and leaves out ties. The p-value is the chance of so \
                clear a difference between equal learners, with Holm's correction for the number \
                of pairs.";
    let gap = |d: &Difference| {
        let show = if d.metric == Metric::RelativeError { percent } else { quantity };
        Some(with_interval(d.difference?, Interval { low: d.low?, high: d.high? }, show))
    };
    Columns::of(on.results.differences.iter().filter(|d| d.model == on.model.label))
        .words("first", |d| d.first.clone())
        .words("second", |d| d.second.clone())
        .words("compared by", |d| format!("{} {}", d.statistic, d.metric.phrase(on.sense())))
        .numbers("seeds won", |d| Some(format!("{} to {}", d.wins?, d.losses?)))
        .numbers("difference", |d| gap(d).unwrap_or("some runs failed".to_owned()))
        .numbers("p-value", |d| p_value(d.p_value, ""))
        .numbers("significant", |d| if d.p_value < SIGNIFICANCE { "yes" } else { "no" }.to_owned())
        .titled(on.heading("Paired differences"), note)
}

pub fn tuning(results: &Results) -> Option<TextTable> {
    let (manifest, seeds) = (&results.manifest, results.manifest.seeds(Stage::Tune));
    let note = format!(
        "Each candidate was scored on {} tuning seeds. The best score of many is optimistic, so \
         only fresh seeds are reported. The last two columns are each learner's budget.",
        count(seeds),
    );
    let settings = |trial: &Trial| match trial.settings.as_str() {
        "" => "nothing to tune".to_owned(),
        settings => settings.replace(',', ", "),
    };
    let scored_by = |trial: &Trial| {
        let model = manifest.models.iter().find(|model| model.label == trial.model)?;
        Some(measure(manifest, trial.metric, model.objective.sense))
    };
    let candidates = |chosen: &Trial| {
        let is_rival = |t: &&Trial| t.learner == chosen.learner && t.model == chosen.model;
        results.trials.iter().filter(is_rival).count() as u64
    };
    let budget = |trial| count((candidates(trial) * seeds).saturating_mul(manifest.budget()));
    Columns::of(results.trials.iter().filter(|trial| trial.chosen))
        .words("model", |trial| trial.model.clone())
        .words("learner", |trial| trial.learner.clone())
        .words("chosen", settings)
        .words("by", scored_by)
        .numbers("tuning score", |trial| amount(trial.metric, trial.score))
        .numbers("candidates", |trial| count(candidates(trial)))
        .numbers(&format!("{}s", manifest.unit().noun()), budget)
        .titled("Tuning".to_owned(), &note)
}

/// A note, if some value that tuning chose is the least or the greatest of its list.
pub fn tuning_edges(on: ModelResults) -> Option<String> {
    on.manifest.experiment.tuning.as_ref()?;
    let at_edge = |config: &LearnerConfig| {
        let lists = on.manifest.experiment.learners[config.entry].lists();
        let edges = lists.filter_map(|(key, values)| {
            let text = config.swept.get(key)?;
            // No step size lies beyond 1.
            let chosen = text.parse().ok().filter(|&value: &f64| key != "alpha" || value < 1.0)?;
            let numbers: Vec<f64> = values.iter().filter_map(|value| value.parse().ok()).collect();
            let sides = [numbers.iter().any(|&x| x < chosen), numbers.iter().any(|&x| x > chosen)];
            (sides[0] != sides[1]).then(|| format!("{key} = {text}"))
        });
        let edges = Vec::from_iter(edges).join(", ");
        (!edges.is_empty()).then(|| format!("{} ({edges})", config.learner))
    };
    let (label, edges) = (&on.model.label, listed(on.configs().filter_map(at_edge).collect()));
    let problem = format!("On {label}, the best value lies at the edge of the grid for {edges}.");
    (!edges.is_empty()).then(|| problem + " A wider grid may do better.")
}
