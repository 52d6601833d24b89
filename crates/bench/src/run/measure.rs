//! Turns what a run has learned into a row of metrics.

use learners::dp::Scorer;
use learners::{Estimate, Tally};
use mdp_core::{ActionValues, Policy};

use super::plan::Contestant;
use super::problem::Problem;
use crate::Metric;
use crate::metric::Row;

/// Measures one run, checkpoint after checkpoint.
pub struct Meter<'a> {
    problem: &'a Problem,
    contestant: &'a Contestant,
    scorer: &'a Scorer<'a>,
    before: Tally,
    /// A bit for each greedy pair of the last table, with the loss, which stands while they do.
    greedy: Option<(Vec<u64>, f64)>,
    warm: Vec<f64>,
}

impl<'a> Meter<'a> {
    pub fn new(problem: &'a Problem, contestant: &'a Contestant, scorer: &'a Scorer<'a>) -> Self {
        Self {
            problem,
            contestant,
            scorer,
            before: Tally::default(),
            greedy: None,
            warm: Vec::new(),
        }
    }

    pub fn measure(&mut self, estimate: &Estimate, tally: Tally) -> Row {
        let (problem, exact, mut row) = (self.problem, &self.contestant.exact, Row::BLANK);
        let error = exact.distance(estimate);
        (row[Metric::RmsError], row[Metric::MaxError]) = (error.rms, error.max);
        let values = estimate.state_values();
        let start = problem.reported(problem.mdp.start_value(&values));
        row[Metric::StartEstimate] = if start.is_finite() { start } else { f64::INFINITY };

        if let (Estimate::Actions(q), false) = (estimate, self.contestant.arm.predicts()) {
            let aims_at_optimal = std::sync::Arc::ptr_eq(exact, &problem.optimal);
            row[Metric::OptimalRmsError] =
                if aims_at_optimal { error.rms } else { problem.optimal.distance(estimate).rms };
            let diverged = !q.entries().iter().fold(true, |all, value| all & value.is_finite());
            row[Metric::PolicyLoss] = match diverged && problem.has_losses() {
                true => f64::INFINITY,
                false => self.loss(q, &values),
            };
        }

        let before = std::mem::replace(&mut self.before, tally);
        let episodes = (tally.episodes - before.episodes).max(1) as f64;
        let reward =
            |reward: f64| if reward.is_finite() { problem.reported(reward) } else { f64::INFINITY };
        row[Metric::Reward] = reward(tally.reward);
        row[Metric::EpisodeReward] = reward((tally.reward - before.reward) / episodes);
        (row[Metric::Episodes], row[Metric::Updates]) =
            (tally.episodes as f64, tally.updates as f64);
        row
    }

    /// The loss of the greedy policy of `q`, whose maxima are `values`.
    fn loss(&mut self, q: &ActionValues, values: &[f64]) -> f64 {
        let mut greedy = vec![0; q.entries().len().div_ceil(64)];
        for (state, best) in values.iter().enumerate() {
            for (pair, value) in q.shape().pairs_of(state).zip(q.row(state)) {
                greedy[pair / 64] |= u64::from(value == best) << (pair % 64);
            }
        }
        let loss = match &self.greedy {
            Some((last, loss)) if *last == greedy => *loss,
            _ => self.problem.loss(self.scorer, &Policy::greedy(q), &mut self.warm),
        };
        self.greedy = Some((greedy, loss));
        loss
    }
}
