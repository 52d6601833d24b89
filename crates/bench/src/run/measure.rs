//! Turns what a run has learned into a row of metrics.

use learners::{Estimate, Tally};
use mdp_core::Policy;

use super::plan::Contestant;
use super::problem::Problem;
use crate::Metric;
use crate::metric::Row;

/// Measures one run, checkpoint after checkpoint.
pub struct Meter<'a> {
    problem: &'a Problem,
    contestant: &'a Contestant,
    before: Tally,
    /// The last greedy policy, with its loss, which is reused while the policy stands.
    greedy: Option<(Policy, f64)>,
    warm: Vec<f64>,
}

impl<'a> Meter<'a> {
    pub fn new(problem: &'a Problem, contestant: &'a Contestant) -> Self {
        Self { problem, contestant, before: Tally::default(), greedy: None, warm: Vec::new() }
    }

    pub fn measure(&mut self, estimate: &Estimate, tally: Tally) -> Row {
        let (problem, exact, mut row) = (self.problem, &self.contestant.exact, Row::BLANK);
        let error = exact.distance(estimate);
        (row[Metric::RmsError], row[Metric::MaxError]) = (error.rms, error.max);
        let start = problem.reported(problem.mdp.start_value(&estimate.state_values()));
        row[Metric::StartEstimate] = if start.is_finite() { start } else { f64::INFINITY };

        if let (Estimate::Actions(q), false) = (estimate, self.contestant.arm.predicts()) {
            let aims_at_optimal = std::sync::Arc::ptr_eq(exact, &problem.optimal);
            row[Metric::OptimalRmsError] =
                if aims_at_optimal { error.rms } else { problem.optimal.distance(estimate).rms };
            let diverged = !q.entries().iter().fold(true, |all, value| all & value.is_finite());
            row[Metric::PolicyLoss] = match diverged && problem.has_losses() {
                true => f64::INFINITY,
                false => self.loss(Policy::greedy(q)),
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

    fn loss(&mut self, policy: Policy) -> f64 {
        let standing = self.greedy.take().filter(|(last, _)| *last == policy);
        let loss =
            standing.map_or_else(|| self.problem.loss(&policy, &mut self.warm), |(_, loss)| loss);
        self.greedy = Some((policy, loss));
        loss
    }
}
