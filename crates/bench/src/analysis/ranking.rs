//! Which learner is best, and whether the data says so.

use std::cmp::Ordering;
use std::collections::HashMap;

use rayon::prelude::*;

use super::scores::{Scores, gap};
use crate::stats::{
    Bootstrap, Interval, SignTest, Statistic, Summary, TTest, holm, holm_level, interquartile_mean,
};
use crate::store::{Difference, Manifest, Standing};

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
