//! Policy iteration that spends on each evaluation and each improvement only what it needs.
//!
//! Both steps begin with their cheapest method, and move on for good when they see it do badly.

mod improve;

use mdp_core::Mdp;

use crate::dp::linear::{self, FEW_STATES, Solved, Sweeps, has_long_rows};
use crate::dp::options::Progress;
use crate::dp::proof::{Guess, NOISE, largest, largest_gap};
use improve::{ActionBounds, Scope};

pub use improve::{Greedy, myopic};

/// The roughest evaluation, as a share of the last change.
pub const ROUGHEST: f64 = 0.15;

/// Whether a state should first search among the actions near its own.
pub fn has_many_actions(mdp: &Mdp) -> bool {
    mdp.shape().pairs() >= 24 * mdp.states()
}

/// The order in which an improvement takes the states.
#[derive(Clone, Copy)]
enum SweepOrder {
    /// All at once from the old values, on every thread.
    Together,
    /// In place.
    Forwards,
    Backwards,
}

pub struct PolicyIteration<'a, E> {
    mdp: &'a Mdp,
    pub evaluator: E,
    residual: f64,
    progress: &'a Progress,
    /// How many more times a search among nearby actions may turn out to have missed the best.
    misses_left: usize,
    bounds: ActionBounds,
}

impl<'a, E: Evaluator> PolicyIteration<'a, E> {
    /// For a search that ends once the Bellman residual is within `residual`.
    pub fn new(mdp: &'a Mdp, evaluator: E, residual: f64, progress: &'a Progress) -> Self {
        let misses_left = if has_many_actions(mdp) { 4 } else { 0 };
        Self { mdp, evaluator, residual, progress, misses_left, bounds: ActionBounds::default() }
    }

    /// Evaluates and improves until there is no more to gain, and then returns true. Gives up once
    /// `patience` rounds over all actions have failed to halve the `change`, which is at first a guess.
    pub fn run(&mut self, guess: &mut Guess, mut change: f64, mut patience: usize) -> bool {
        let (states, mut switched) = (self.mdp.states(), self.mdp.states());
        let (mut order, mut min_change) = (SweepOrder::Together, f64::INFINITY);
        while patience > 0 {
            // A policy that is about to change a lot deserves only a rough evaluation.
            let rough = change * (switched as f64 / states as f64).min(ROUGHEST);
            let goal = if rough < 100.0 * self.residual { 0.5 * self.residual } else { rough };
            let evaluation = self.evaluator.evaluate(guess, goal, switched);
            let is_stuck = evaluation == Evaluation::Stuck;
            if self.progress.is_cancelled() || (is_stuck && self.misses_left == 0) {
                return true;
            }

            // States with no choice to make may be skipped, and stay as far off as the evaluation left them.
            let left = if let Evaluation::Within(left) = evaluation { left } else { 0.0 };
            let (earlier_change, noise) =
                (change, self.residual.max(NOISE * largest(&guess.values)));
            let is_done =
                |change: f64, switched| left <= noise && (change <= noise || switched == 0);
            let scope = if self.misses_left > 0 { Scope::Nearby } else { Scope::All };
            (change, switched) = self.improve(guess, scope, order);
            if scope == Scope::Nearby && (is_stuck || is_done(change, switched)) {
                (change, switched) = self.improve(guess, Scope::All, SweepOrder::Together);
                self.misses_left = if 4 * switched > states { 0 } else { self.misses_left - 1 };
            }
            self.progress.record(states, change);
            if is_done(change, switched) {
                return true;
            }

            change = change.max(left.min(goal));
            patience -= usize::from(change > 0.5 * min_change && scope == Scope::All);
            min_change = min_change.min(change);
            // Slow gains mean that a better choice is spreading by one state a round. In place, it
            // crosses the whole model in one sweep, if that goes the right way.
            let is_creeping = change > 0.6 * earlier_change && switched * 64 < states;
            order = match order {
                SweepOrder::Backwards => SweepOrder::Forwards,
                _ if is_creeping && self.evaluator.mixes_slowly() => SweepOrder::Backwards,
                _ => SweepOrder::Together,
            };
        }
        false
    }

    /// Returns the largest change of a value, and how many states switched action.
    fn improve(&mut self, guess: &mut Guess, scope: Scope, order: SweepOrder) -> (f64, usize) {
        let (mdp, old) = (self.mdp, guess.values.clone());
        let (margin, gain) = (0.25 * self.residual, self.evaluator.gain());
        let greedy = Greedy { margin, gain, scope, ..Greedy::new(mdp, &old) };
        let bounds_pay = self.misses_left == 0 && has_long_rows(mdp);
        let switched = match order {
            SweepOrder::Together if bounds_pay => self.bounds.improve(greedy, &old, guess),
            SweepOrder::Together => greedy.together(&old, guess),
            SweepOrder::Forwards => greedy.in_place(0..mdp.states(), guess),
            SweepOrder::Backwards => greedy.in_place((0..mdp.states()).rev(), guess),
        };
        (largest_gap(&guess.values, &old), switched)
    }
}

/// Rough evaluations cannot show that the rounds are going in circles.
const MAX_ROUGH_ROUNDS: usize = 60;

/// How an evaluation has gone.
#[derive(Clone, Copy, PartialEq)]
pub enum Evaluation {
    /// No residual is larger than this. It is 0 if only rounding is left, and ∞ if it is not known.
    Within(f64),
    /// More rounds would gain nothing.
    Stuck,
}

pub trait Evaluator {
    /// V ← V^π, aiming for residuals within `goal`. So many states have just `switched` action.
    fn evaluate(&mut self, guess: &mut Guess, goal: f64, switched: usize) -> Evaluation;
    /// What each step is charged, which is 0 but for the average reward.
    fn gain(&self) -> f64;
    /// Whether sweeps have been given up.
    fn mixes_slowly(&self) -> bool;
}

/// The evaluator for a discounted or a total reward.
pub struct ValueEvaluator<'a> {
    mdp: &'a Mdp,
    progress: &'a Progress,
    /// Until they turn out slow.
    sweeps: Option<Sweeps<'a>>,
    rounds: usize,
    /// By state: the highest value that an exact evaluation has given it, since the last rough one.
    record: Vec<f64>,
}

impl<'a> ValueEvaluator<'a> {
    pub fn new(mdp: &'a Mdp, progress: &'a Progress) -> Self {
        let sweeps = (mdp.states() > FEW_STATES).then(|| Sweeps::for_values(mdp));
        Self { sweeps, ..Self::by_components(mdp, progress) }
    }

    /// One that begins with its last resort.
    pub fn by_components(mdp: &'a Mdp, progress: &'a Progress) -> Self {
        Self { mdp, progress, sweeps: None, rounds: 0, record: Vec::new() }
    }

    /// Returns whether sweeps reach the `goal`.
    pub fn sweep(&mut self, guess: &mut Guess, goal: f64) -> bool {
        let Some(sweeps) = &mut self.sweeps else { return false };
        sweeps.policy.follow(&guess.actions);
        sweeps.solve(&mut guess.values, goal, self.progress)
    }

    /// Whether some state is worth more than ever. If none is, the last switches were rounding.
    fn sets_a_record(&mut self, values: &[f64]) -> bool {
        self.record.resize(values.len(), f64::NEG_INFINITY);
        let mut any = false;
        for (record, &value) in self.record.iter_mut().zip(values) {
            if value - NOISE * value.abs() > *record {
                (*record, any) = (value, true);
            }
        }
        any
    }
}

impl Evaluator for ValueEvaluator<'_> {
    fn evaluate(&mut self, guess: &mut Guess, mut goal: f64, _: usize) -> Evaluation {
        self.rounds += 1;
        if self.rounds > MAX_ROUGH_ROUNDS {
            (self.sweeps, goal) = (None, 0.0);
        }
        if self.sweep(guess, goal) {
            return Evaluation::Within(goal);
        }
        // With no discount, only its components can show that a policy never finishes.
        self.sweeps.take_if(|sweeps| sweeps.are_slow() || self.mdp.gamma() == 1.0);
        if self.sweeps.is_some() {
            return Evaluation::Within(f64::INFINITY);
        }
        match linear::evaluate(self.mdp, guess, goal, self.progress) {
            solved if solved != Solved::Exactly && goal > 0.0 => {
                // Rough values may lead to a worse policy, which is then no sign of being stuck.
                self.record.clear();
                Evaluation::Within(goal)
            }
            _ if self.sets_a_record(&guess.values) => Evaluation::Within(0.0),
            _ => Evaluation::Stuck,
        }
    }

    fn gain(&self) -> f64 {
        0.0
    }

    fn mixes_slowly(&self) -> bool {
        self.rounds > 1 && self.sweeps.is_none()
    }
}
