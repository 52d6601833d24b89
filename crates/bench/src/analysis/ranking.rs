//! Which learner is best, by one number for each run, and whether the data says so.

use std::cmp::Ordering;
use std::collections::HashMap;

use rayon::prelude::*;

use crate::metric::MetricRow;
use crate::stats::{
    Bootstrap, Interval, SignTest, Statistic, Summary, TTest, holm, holm_level, interquartile_mean,
};
use crate::store::{Difference, LearnerConfig, Manifest, ModelFacts, Runs, Standing};
use crate::{Metric, Over, Result};

/// Scores that agree this closely differ only by rounding, which must never decide a verdict.
const ROUNDING: f64 = 1e-9;

/// The score of each seed of one configuration. It is infinite if the run failed, and NaN if it does not apply.
pub struct Scores<'a> {
    pub config: &'a LearnerConfig,
    pub model: &'a ModelFacts,
    pub metric: Metric,
    pub values: Vec<f64>,
    /// The mean RMS error at the end, as a share of the target's size. It orders learners that tie.
    pub final_error: f64,
}

impl<'a> Scores<'a> {
    pub fn of(
        manifest: &'a Manifest,
        config: usize,
        runs: &Runs,
        metric: Metric,
        over: Over,
    ) -> Result<Self> {
        let target = manifest.configs[config].target_error;
        Self::by(manifest, config, runs, metric, |run| match (metric, over) {
            (Metric::StepsToTarget, _) => steps_to_target(manifest, run, target),
            (_, Over::Last) => last(run, metric),
            (_, Over::Curve) => curve_mean(run, metric, &manifest.checkpoints),
        })
    }

    /// The scores in `metric` that `score` gives to the rows of each run.
    pub fn by(
        manifest: &'a Manifest,
        config: usize,
        runs: &Runs,
        metric: Metric,
        score: impl Fn(&[MetricRow]) -> f64,
    ) -> Result<Self> {
        let (index, config) = (config, &manifest.configs[config]);
        let (model, size) = (manifest.model_of(config), config.target_size.unwrap_or(1.0));
        let rounding = match metric {
            Metric::RmsError | Metric::MaxError | Metric::OptimalRmsError => model.rounding(size),
            Metric::RelativeError => model.rounding(size) / size,
            _ => 0.0,
        };
        let (mut values, mut errors) = (Vec::new(), 0.0);
        for run in runs.of(index) {
            let run = run?;
            let score = score(&run);
            values.push(if (0.0..=rounding).contains(&score) { 0.0 } else { score });
            errors += last(&run, Metric::RmsError);
        }
        // A run with no score, such as one that never finished an episode, ranks last.
        if values.iter().any(|value| !value.is_nan()) {
            for value in values.iter_mut().filter(|value| value.is_nan()) {
                *value = f64::INFINITY;
            }
        }
        let final_error = errors / values.len() as f64 / size;
        Ok(Self { config, model, metric, values, final_error })
    }

    pub fn applies(&self) -> bool {
        self.values.iter().any(|value| !value.is_nan())
    }

    /// −1 if a higher score is better, and otherwise 1.
    pub fn sign(&self) -> f64 {
        self.model.sign(self.metric)
    }

    /// The score of `seed`, as [`ModelFacts::cost`] turns it.
    pub fn cost(&self, seed: usize) -> f64 {
        self.model.cost(self.metric, self.values[seed])
    }

    /// Whether most runs have a finite score.
    pub fn is_mostly_finite(&self) -> bool {
        2 * self.values.iter().filter(|value| value.is_finite()).count() > self.values.len()
    }

    /// The failed runs, and the mean of the others, turned so that lower is better.
    pub fn failures_and_mean(&self) -> (usize, f64) {
        let finite = || self.values.iter().filter(|value| value.is_finite());
        let count = finite().count();
        let mean: f64 = finite().map(|value| value / count as f64).sum();
        (self.values.len() - count, self.sign() * mean)
    }
}

/// `a − b`, or 0 if they tie.
pub fn gap(a: f64, b: f64) -> f64 {
    if a == b || (a - b).abs() <= ROUNDING * a.abs().min(b.abs()) { 0.0 } else { a - b }
}

/// The final value of `metric`. The last whole episode may have ended some checkpoints before.
fn last(run: &[MetricRow], metric: Metric) -> f64 {
    let checkpoints = if metric.judges_behaviour() { run.len() } else { 1 };
    run.iter().rev().take(checkpoints).find_map(|row| row.get(metric)).unwrap_or(f64::NAN)
}

/// The mean of `metric` over the budget: each checkpoint stands for the stretch since the one before.
///
/// Policy loss leaves out the first tenth. An early policy may loop for ever, or lose so much that no
/// small weight would keep it from ruling the mean.
pub fn curve_mean(run: &[MetricRow], metric: Metric, checkpoints: &[u64]) -> f64 {
    let mut from = if metric == Metric::PolicyLoss { checkpoints[run.len() - 1] / 10 } else { 0 };
    let (mut area, mut width) = (0.0, 0.0);
    for (row, &checkpoint) in run.iter().zip(checkpoints) {
        if let Some(value) = row.get(metric).filter(|_| checkpoint > from) {
            let stretch = (checkpoint - std::mem::replace(&mut from, checkpoint)) as f64;
            (area, width) = (area + stretch * value, width + stretch);
        }
    }
    area / width
}

/// The steps at the checkpoint from which the RMS error of `run` stays within `target`, or infinity.
fn steps_to_target(manifest: &Manifest, run: &[MetricRow], target: f64) -> f64 {
    let is_within = |row: &&MetricRow| row.get(Metric::RmsError).is_some_and(|e| e <= target);
    let first = run.len() - run.iter().rev().take_while(is_within).count();
    run.get(first).map_or(f64::INFINITY, |row| manifest.steps_at(first, row) as f64)
}

/// In a larger group, only the best is compared with the others. The correction still counts all pairs.
const MAX_FOR_ALL_PAIRS: usize = 8;

/// Orders each of the `groups` by its scores, and compares its learners with one another.
pub fn within_groups(
    groups: &[Vec<Scores>],
    bootstrap: &Bootstrap,
) -> (Vec<Standing>, Vec<Difference>) {
    let (mut standings, mut ordered) = (Vec::new(), Vec::new());
    for group in groups {
        let group = by_mean_rank(group.iter().filter(|scores| scores.applies()).collect());
        let mut group: Vec<_> =
            group.into_par_iter().map(|s| (standing(s, bootstrap), s)).collect();
        // The sort is stable, so equal scores stay in the order of their mean ranks.
        group.sort_by(|a, b| a.0.cost(a.1.model).total_cmp(&b.0.cost(b.1.model)));
        let (own, scores): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        standings.extend(own);
        ordered.push(scores);
    }
    (standings, differences(&ordered))
}

/// Orders learners by their mean rank within each seed, as Friedman's test does.
fn by_mean_rank<'a>(group: Vec<&'a Scores<'a>>) -> Vec<&'a Scores<'a>> {
    // Twice the sum of ranks, so that tied learners share theirs in whole numbers.
    let mut totals = vec![0; group.len()];
    let mut costs: Vec<(f64, usize)> = Vec::new();
    for seed in 0..group.first().map_or(0, |scores| scores.values.len()) {
        costs.clear();
        costs.extend(group.iter().map(|scores| scores.cost(seed)).zip(0..));
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut ahead = 0;
        for tied in costs.chunk_by(|a, b| gap(a.0, b.0) == 0.0) {
            tied.iter().for_each(|&(_, learner)| totals[learner] += 2 * ahead + tied.len());
            ahead += tied.len();
        }
    }
    let mut ranked: Vec<_> = totals.into_iter().zip(group).collect();
    ranked.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.final_error.total_cmp(&b.1.final_error)));
    ranked.into_iter().map(|(_, scores)| scores).collect()
}

/// The score of one learner over its seeds, with its interval.
pub fn standing(scores: &Scores, bootstrap: &Bootstrap) -> Standing {
    let (summary, statistic) = (Summary::of(&scores.values, bootstrap), scores.metric.statistic());
    let Interval { low, high } = summary.interval(statistic);
    Standing {
        learner: scores.config.learner.clone(),
        model: scores.config.model.clone(),
        predicts: scores.config.predicts(),
        metric: scores.metric,
        score: summary.value(statistic),
        low,
        high,
        failed: summary.failed,
        statistic,
        mean: Some(summary.mean),
    }
}

fn differences(groups: &[Vec<&Scores>]) -> Vec<Difference> {
    let (mut pairs, mut family) = (Vec::new(), 0);
    for group in groups {
        family += group.len() * group.len().saturating_sub(1) / 2;
        let firsts = if group.len() > MAX_FOR_ALL_PAIRS { 1 } else { group.len() };
        for (rank, first) in group.iter().enumerate().take(firsts) {
            pairs.extend(group[rank + 1..].iter().map(|second| (*first, *second)));
        }
    }
    let p_values: Vec<f64> = pairs.par_iter().map(|(a, b)| Paired::of(a, b).p_value()).collect();
    let corrected = holm(&p_values, family);
    let level = holm_level(&corrected, family);
    let difference = |((first, second), p_value): ((&Scores, &Scores), f64)| {
        let Paired { signs, means } = Paired::of(first, second);
        let (statistic, gap, interval) = match means {
            Some(means) => (Statistic::Mean, means.mean, means.interval(level)),
            None => (Statistic::Median, signs.median(), signs.interval(level)),
        };
        let interval = if first.sign() < 0.0 { interval.negated() } else { interval };
        Difference {
            first: first.config.learner.clone(),
            second: second.config.learner.clone(),
            model: first.config.model.clone(),
            metric: first.metric,
            difference: Some(first.sign() * gap + 0.0),
            low: Some(interval.low),
            high: Some(interval.high),
            p_value,
            wins: Some(signs.below() as u64),
            losses: Some(signs.above() as u64),
            statistic,
        }
    };
    pairs.into_par_iter().zip(corrected).map(difference).collect()
}

/// The costs of two learners, compared seed by seed.
struct Paired {
    signs: SignTest,
    /// The test that decides, if the metric is judged by its mean and no run has failed.
    means: Option<TTest>,
}

impl Paired {
    fn of(first: &Scores, second: &Scores) -> Self {
        let seeds = 0..first.values.len();
        let gaps: Vec<f64> = seeds.map(|seed| gap(first.cost(seed), second.cost(seed))).collect();
        let has_failures = first.values.iter().any(|value| !value.is_finite());
        let by_mean = first.metric.statistic() == Statistic::Mean && !has_failures;
        Self { means: TTest::of(&gaps).filter(|_| by_mean), signs: SignTest::of(gaps) }
    }

    fn p_value(&self) -> f64 {
        self.means.map_or_else(|| self.signs.p_value(), |means| means.p_value())
    }
}

/// The interquartile mean of the scaled scores of each learner that ran on every model.
pub fn across_models(all: &[Scores], manifest: &Manifest) -> Vec<Standing> {
    let mut by_learner: HashMap<_, Vec<&Scores>> = HashMap::new();
    for scores in all.iter().filter(|scores| scores.applies()) {
        by_learner.entry((&scores.config.learner, scores.metric)).or_default().push(scores);
    }
    let everywhere =
        by_learner.into_par_iter().filter(|(_, configs)| configs.len() == manifest.models.len());
    let standing = |((learner, metric), configs): ((&String, _), Vec<&Scores>)| {
        let scaled =
            |scores: &&Scores| scores.values.iter().map(|s| s / scores.config.scale).collect();
        let scores: Vec<Vec<f64>> = configs.iter().map(scaled).collect();
        let (score, Interval { low, high }) =
            interquartile_mean(&scores, manifest.experiment.seed());
        Standing {
            learner: learner.clone(),
            model: String::new(),
            predicts: configs[0].config.predicts(),
            metric,
            score,
            low,
            high,
            failed: scores.iter().flatten().filter(|score| !score.is_finite()).count() as u64,
            statistic: Statistic::Mean,
            mean: None,
        }
    };
    let mut standings: Vec<Standing> = everywhere.map(standing).collect();
    let key = |s: &Standing| (s.predicts, s.score, s.failed, s.learner.clone());
    standings.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal));
    standings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_few_steps_do_not_rule_a_curve() {
        let mean = |metric, values: [f64; 4]| {
            let run = values.map(|value| MetricRow::of(|_| Some(value)));
            curve_mean(&run, metric, &[1, 10, 40, 100])
        };
        assert_eq!(mean(Metric::RmsError, [100.0, 0.0, 2.0, 1.0]), 2.2);
        assert_eq!(mean(Metric::PolicyLoss, [f64::INFINITY, 1e9, 3.0, 0.0]), 1.0);
        assert_eq!(mean(Metric::EpisodeReward, [f64::NAN, f64::NAN, 5.0, 0.0]), 2.0);
    }
}
