//! The exact solution of a counted model, which is the estimate of every method that has one.

use mdp_core::counts::Counts;
use mdp_core::{ActionValues, Criterion, Mdp, Outcome};

use super::knowledge::discount_below_one;
use crate::dp::{self, Options, Solution};
use crate::learner::Task;

/// Solves counted models under the criterion of a task.
pub struct CountedSolver {
    task: Task,
    untried_value: f64,
}

impl CountedSolver {
    /// A state in which nothing was tried is worth `untried_value`. Under the average reward, where
    /// no finite value could compete with a gain, it pays the lowest reward for ever.
    pub fn new(task: &Task, untried_value: f64) -> Self {
        Self { task: task.clone(), untried_value }
    }

    /// Q\* of the counted model. An untried action ranks below the tried ones of its state.
    ///
    /// Few counts can show a loop with no way out, whose total reward is not finite. The states
    /// that lead to one get their values under a slight discount.
    pub fn action_values(&self, counts: &Counts) -> ActionValues {
        let has_gain = self.task.objective.criterion.has_gain();
        let criterion =
            if has_gain { Criterion::Average } else { Criterion::with_discount(self.task.gamma) };
        let mut q = self.action_values_by(criterion, counts);
        if q.entries().iter().any(|value| !value.is_finite()) {
            let gamma = discount_below_one(&self.task, 0);
            let discounted = self.action_values_by(Criterion::with_discount(gamma), counts);
            let pairs = q.entries_mut().iter_mut().zip(discounted.entries());
            pairs
                .filter(|(value, _)| !value.is_finite())
                .for_each(|(value, other)| *value = *other);
        }
        q
    }

    fn action_values_by(&self, criterion: Criterion, counts: &Counts) -> ActionValues {
        let shape = &self.task.shape;
        let mut q = ActionValues::filled(shape, f64::NAN);
        let Some((mdp, solution)) = self.solve(counts, criterion) else { return q };
        let mut solved = solution.action_values(&mdp);
        for state in 0..shape.states() {
            let Some(best) = solution.policy().action(state) else { continue };
            let (row, tried) = (q.row_mut(state), solved.row_mut(state));
            if shape.pairs_of(state).all(|pair| counts.visits(pair) == 0.0) {
                row.fill(tried[0]);
                continue;
            }
            if mdp.gamma() == 1.0 && tried[best].is_finite() {
                prefer(best, tried);
            }
            if criterion.has_gain() {
                rank_losses_of_gain_last(tried);
            }
            let lowest = tried.iter().copied().fold(f64::INFINITY, f64::min);
            row.fill(if lowest.is_finite() { lowest.next_down() } else { lowest });
            for (action, &value) in tried.iter().enumerate() {
                row[mdp.action_id(state, action)] = value;
            }
        }
        q
    }

    /// The counted model's best average reward from `start`, if that is the criterion.
    pub fn gain(&self, counts: &Counts, start: usize) -> Option<f64> {
        let gain = |(_, solution): (Mdp, Solution)| Some(solution.gains()?[start]);
        let has_gain = self.task.objective.criterion.has_gain();
        has_gain.then(|| self.solve(counts, Criterion::Average).and_then(gain).unwrap_or(f64::NAN))
    }

    fn solve(&self, counts: &Counts, criterion: Criterion) -> Option<(Mdp, Solution)> {
        let untried = |state| match self.task.objective.criterion.has_gain() {
            true => Outcome::to(state, 1.0, *self.task.rewards.start()),
            false => Outcome::ending_in(state, 1.0, self.untried_value),
        };
        let mdp = counts.to_builder(&self.task.shape, self.task.gamma, untried).build().ok()?;
        let mdp = mdp.with_criterion(criterion).ok()?;
        let solution = dp::solve(&mdp, &Options::default()).ok()?;
        Some((mdp, solution))
    }
}

/// Without a discount, a step round a free loop has the best Q though it leads nowhere. So any
/// action that ties with the solution's own is put just below it.
fn prefer(best: usize, row: &mut [f64]) {
    let value = row[best];
    row.iter_mut().for_each(|other| *other = other.min(value.next_down()));
    row[best] = value;
}

/// An action that gives up some gain has a Q of −∞, which a table of estimates cannot hold.
fn rank_losses_of_gain_last(row: &mut [f64]) {
    let lowest =
        row.iter().copied().filter(|value| value.is_finite()).fold(f64::INFINITY, f64::min);
    row.iter_mut().for_each(|value| *value = value.max(lowest.next_down()));
}
