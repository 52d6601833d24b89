//! Everything from which a method may make its model, and the exact solution of the plain counts.

use std::ops::Range;

use mdp_core::counts::{Counts, OutcomeTally};
use mdp_core::{
    ActionValues, Criterion, Ending, Mdp, Outcome, Repetition, Shape, Transition, Unrolling,
};

use crate::dp::{self, Options, Solution};
use crate::learner::Task;

/// What a run has been told, what it has seen, and the values of its latest plan.
pub struct Knowledge {
    pub shape: Shape,
    pub lowest_reward: f64,
    pub highest_reward: f64,
    /// The discount to plan with, which is below 1.
    pub gamma: f64,
    pub counts: Counts,
    pub steps: u64,
    /// The states that are not terminal and have been reached: in the order of first sight or, under a
    /// horizon, by stage.
    pub seen: Vec<u32>,
    /// Whether any step has terminated.
    pub has_terminated: bool,
    /// V, by state.
    pub values: Vec<f64>,
    /// By state: whether it is neither terminal nor seen.
    is_unseen: Vec<bool>,
    /// The number of states with actions that have not been seen.
    pub unseen: usize,
    task: Task,
}

/// The discount of `task`, or if it has none, one that vanishes as the `steps` grow.
///
/// Without one, a bonus on any loop would be worth infinitely much.
pub fn discount_below_one(task: &Task, steps: u64) -> f64 {
    if task.repetition.is_some() {
        // A horizon has no loops.
        return task.gamma.min(1.0 - 1e-9);
    }
    let episode = if task.objective.criterion.has_gain() { 0 } else { task.time_limit };
    let horizon = f64::from(episode.clamp(100, 10_000)).max((steps as f64).sqrt());
    if task.gamma < 1.0 { task.gamma } else { 1.0 - 1.0 / horizon }
}

impl Knowledge {
    pub fn new(task: &Task) -> Self {
        let states = 0..task.shape.states();
        let is_unseen: Vec<bool> = states.map(|state| task.shape.actions(state) > 0).collect();
        Self {
            shape: task.shape.clone(),
            lowest_reward: *task.rewards.start(),
            highest_reward: *task.rewards.end(),
            gamma: discount_below_one(task, 0),
            counts: Counts::new(task.shape.pairs()),
            steps: 0,
            seen: Vec::new(),
            has_terminated: false,
            values: vec![0.0; is_unseen.len()],
            unseen: is_unseen.iter().filter(|&&is_unseen| is_unseen).count(),
            is_unseen,
            task: task.clone(),
        }
    }

    /// Makes room for the further states of a wider `shape`, none of which is terminal.
    pub(super) fn widen(&mut self, shape: Shape) {
        self.counts.widen(shape.pairs());
        self.unseen += shape.states() - self.shape.states();
        self.is_unseen.resize(shape.states(), true);
        self.values.resize(shape.states(), 0.0);
        self.shape = shape;
    }

    /// Counts `step`, which took `pair`. Where stages repeat, it is counted at each of them.
    #[inline(always)]
    pub(super) fn record(&mut self, pair: usize, step: &Transition) {
        self.steps += 1;
        match self.task.repetition {
            Some(repetition) => self.count_at_every_stage(repetition, step),
            None => self.count(pair, step),
        }
    }

    fn count_at_every_stage(&mut self, repetition: Repetition, step: &Transition) {
        let Repetition { unrolling, pays_at_deadline } = repetition;
        let ((state, steps_left), (next, _)) =
            (unrolling.split(step.state), unrolling.split(step.next));
        // The last step always terminates, so it cannot show whether an earlier one would have.
        let stages = match steps_left {
            1 => 1..=1,
            _ => 1 + usize::from(pays_at_deadline)..=unrolling.horizon,
        };
        for steps_left in stages {
            let (state, next) =
                (unrolling.join(state, steps_left), unrolling.join(next, steps_left - 1));
            let ending = Ending::new(step.terminated() || steps_left == 1, false);
            self.count(
                self.shape.pair(state, step.action),
                &Transition { state, next, ending, ..*step },
            );
        }
    }

    #[inline(always)]
    fn count(&mut self, pair: usize, step: &Transition) {
        if self.counts.record(pair, step) {
            self.see(step.state);
            if step.terminated() { self.has_terminated = true } else { self.see(step.next) }
        }
    }

    /// Takes every state for seen, so that plans cover them all.
    pub(super) fn see_all(&mut self) {
        (0..self.shape.states()).for_each(|state| self.see(state));
    }

    fn see(&mut self, state: usize) {
        if std::mem::take(&mut self.is_unseen[state]) {
            self.seen.push(state as u32);
            self.unseen -= 1;
            self.values[state] = self.highest_value();
        }
    }

    /// Brings the discount up to date and, under a horizon, the order of the states.
    pub(super) fn prepare_plan(&mut self) {
        self.gamma = discount_below_one(&self.task, self.steps);
        if self.task.repetition.is_some() {
            self.seen.sort();
        }
    }

    /// How the states are numbered, if they are those of stages that repeat.
    pub fn unrolling(&self) -> Option<Unrolling> {
        self.task.repetition.map(|repetition| repetition.unrolling)
    }

    /// The states that can follow `state`: those of the next stage, or without a horizon all.
    pub fn successors(&self, state: usize) -> Range<usize> {
        let Some(unrolling) = self.unrolling() else { return 0..self.shape.states() };
        let first = unrolling.join(0, unrolling.split(state).1 - 1);
        first..first + unrolling.states
    }

    /// Those of some [`successors`](Self::successors) that have been seen.
    pub fn seen_among(&self, states: Range<usize>) -> &[u32] {
        // They are all the states, or else `seen` is in order.
        let place = |state| self.seen.partition_point(|&seen| (seen as usize) < state);
        &self.seen[place(states.start)..place(states.end)]
    }

    pub fn reward_range(&self) -> f64 {
        self.highest_reward - self.lowest_reward
    }

    /// V_max. A gain is best if it is paid for ever, and a cost if it is paid only once.
    #[inline]
    pub fn highest_value(&self) -> f64 {
        self.highest_reward.max(self.for_ever(self.highest_reward))
    }

    /// V_min
    pub fn lowest_value(&self) -> f64 {
        self.lowest_reward.min(self.for_ever(self.lowest_reward))
    }

    /// At most what `reward` is worth, if it is paid in every step.
    #[inline]
    fn for_ever(&self, reward: f64) -> f64 {
        let per_step = self.unrolling().map_or(0.0, |unrolling| 1.0 / unrolling.horizon as f64);
        reward / (1.0 - self.gamma).max(per_step)
    }

    /// (1 − d) V(s′)
    pub fn value_after(&self, outcome: &OutcomeTally) -> f64 {
        if outcome.terminated { 0.0 } else { self.values[outcome.next as usize] }
    }
}

/// Solves a counted model exactly, under the criterion of a task. That solution is the estimate of
/// every method that has such a model.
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
