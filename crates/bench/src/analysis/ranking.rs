//! Which learner is best, and whether the data says so.

use std::cmp::Ordering;
use std::collections::HashMap;

use rayon::prelude::*;

use super::score::{self, Demerit};
use crate::metric::Row;
use crate::stats::{Bootstrap, Interval, holm, interquartile_mean, paired_p_value};
use crate::store::{Arm, Difference, Manifest, ModelFacts, Standing};
use crate::{Metric, Over};

/// In a larger group, only the best is compared with the others. The correction still counts all pairs.
const MOST_FOR_ALL_PAIRS: usize = 8;

/// The score of each seed of one arm.
pub struct Scored<'a> {
    arm: &'a Arm,
    metric: Metric,
    costs: bool,
    scores: Vec<f64>,
}

impl<'a> Scored<'a> {
    /// Ready to score `arm` when the experiment names `metric`.
    pub fn new(arm: &'a Arm, model: &ModelFacts, metric: Option<Metric>) -> Self {
        Self { arm, metric: arm.ranked_by(metric), costs: model.costs, scores: Vec::new() }
    }

    pub fn add(&mut self, run: &[Row], over: Over) {
        self.scores.push(score::of(run, self.metric, over));
    }

    fn applies(&self) -> bool {
        !self.scores[0].is_nan()
    }

    fn standing(
        &self,
        model: &str,
        Interval { mean, low, high }: Interval,
        failed: u64,
    ) -> Standing {
        let (learner, predicts) = (self.arm.learner.clone(), self.arm.predicts());
        let (model, metric) = (model.to_owned(), self.metric);
        Standing { learner, model, predicts, metric, score: mean, low, high, failed }
    }
}

fn order<T: PartialOrd>(a: T, b: T) -> Ordering {
    a.partial_cmp(&b).unwrap_or(Ordering::Equal)
}

/// Ranks control and prediction apart on each model, and compares the learners of each group.
pub fn on_each_model(all: Vec<Scored>, bootstrap: &Bootstrap) -> (Vec<Standing>, Vec<Difference>) {
    let mut all: Vec<_> = (all.iter().filter(|scored| scored.applies()))
        .map(|scored| (scored, Demerit::of(&scored.scores, scored.metric, scored.costs)))
        .collect();
    for on_model in all.chunk_by_mut(|a, b| a.0.arm.model == b.0.arm.model) {
        on_model.sort_by(|a, b| order((a.0.arm.predicts(), a.1), (b.0.arm.predicts(), b.1)));
    }
    let standings = all.par_iter().map(|(scored, demerit)| {
        scored.standing(&scored.arm.model, bootstrap.mean(&scored.scores), demerit.failed)
    });

    let (mut pairs, mut family) = (Vec::new(), 0);
    let together = |a: &Arm, b: &Arm| a.model == b.model && a.predicts() == b.predicts();
    for group in all.chunk_by(|a, b| together(a.0.arm, b.0.arm)) {
        family += group.len() * (group.len() - 1) / 2;
        let firsts = if group.len() > MOST_FOR_ALL_PAIRS { 1 } else { group.len() };
        for (rank, (first, _)) in group.iter().enumerate().take(firsts) {
            pairs.extend(group[rank + 1..].iter().map(|(second, _)| (*first, *second)));
        }
    }
    let p_values: Vec<f64> =
        pairs.par_iter().map(|(a, b)| paired_p_value(&a.scores, &b.scores)).collect();
    let differences = pairs.into_par_iter().zip(holm(&p_values, family));
    let differences = differences.map(|((a, b), p_value)| difference(a, b, p_value, bootstrap));
    (standings.collect(), differences.collect())
}

fn difference(first: &Scored, second: &Scored, p_value: f64, bootstrap: &Bootstrap) -> Difference {
    let gaps: Vec<f64> = first.scores.iter().zip(&second.scores).map(|(a, b)| a - b).collect();
    let interval = Some(bootstrap.mean(&gaps)).filter(|interval| interval.mean.is_finite());
    Difference {
        first: first.arm.learner.clone(),
        second: second.arm.learner.clone(),
        model: first.arm.model.clone(),
        metric: first.metric,
        difference: interval.map(|interval| interval.mean),
        low: interval.map(|interval| interval.low),
        high: interval.map(|interval| interval.high),
        // Rounded, so that the last bits of a platform's `exp` cannot reach a saved number.
        p_value: format!("{p_value:.3e}").parse().unwrap_or(p_value),
    }
}

/// The interquartile mean of the scaled scores of each learner that ran on every model.
pub fn across_models(all: Vec<Scored>, manifest: &Manifest) -> Vec<Standing> {
    let mut by_learner: HashMap<_, Vec<&Scored>> = HashMap::new();
    for scored in all.iter().filter(|scored| scored.applies()) {
        by_learner.entry((&scored.arm.learner, scored.metric)).or_default().push(scored);
    }
    let everywhere =
        by_learner.into_par_iter().filter(|(_, arms)| arms.len() == manifest.models.len());
    let standing = |(_, arms): (_, Vec<&Scored>)| {
        let scaled =
            |scored: &&Scored| scored.scores.iter().map(|s| s / scored.arm.scale).collect();
        let scores: Vec<Vec<f64>> = arms.iter().map(scaled).collect();
        let failed = scores.iter().flatten().filter(|score| !score.is_finite()).count();
        arms[0].standing("", interquartile_mean(&scores, manifest.experiment.seed), failed as u64)
    };
    let mut standings: Vec<Standing> = everywhere.map(standing).collect();
    let key = |s: &Standing| (s.predicts, s.score, s.failed, s.learner.clone());
    standings.sort_by(|a, b| order(key(a), key(b)));
    standings
}
