//! Policy iteration that spends on each evaluation and each improvement only what it needs.
//!
//! Both steps begin with their cheapest method, and move on for good when they see it do badly.

use mdp_core::Mdp;

use super::action_bounds::ActionBounds;
use super::improve::{Greedy, Scope};
use super::jacobi::Jacobi;
use crate::dp::Progress;
use crate::dp::guess::Guess;
use crate::dp::linear::krylov;
use crate::dp::linear::{Equation, LinearSolver, Solved, Splitting};
use crate::dp::numbers::{NOISE, largest, largest_gap};

/// With no more states than this, exact evaluation is as cheap as a few sweeps.
pub const FEW_STATES: usize = 64;
/// The mean number of actions from which a state first searches among those near its own.
pub const MANY_ACTIONS: usize = 24;
/// Finding the components of a chain costs about this many products of the Krylov method.
const TRIAL_PRODUCTS: usize = 20;
/// The roughest evaluation, as a share of the last change.
const ROUGHEST: f64 = 0.05;
/// Rough evaluations cannot show that the rounds are going in circles.
const MAX_INEXACT_ROUNDS: usize = 60;

enum PolicySolver {
    Jacobi(Jacobi),
    /// A Krylov method on the whole chain of these actions.
    Krylov(Box<Splitting>, Vec<u32>),
    /// Each strongly connected component by the method that suits it.
    Components,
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

pub struct PolicyIteration<'a> {
    mdp: &'a Mdp,
    residual: f64,
    progress: &'a Progress,
    round: usize,
    evaluation: PolicySolver,
    solver: LinearSolver<'a>,
    /// How many more times a search among nearby actions may turn out to have missed the best.
    misses_left: usize,
    bounds: ActionBounds,
    /// By state: the highest value that an exact evaluation has given it.
    record: Vec<f64>,
}

impl<'a> PolicyIteration<'a> {
    pub fn new(mdp: &'a Mdp, residual: f64, progress: &'a Progress) -> Self {
        Self {
            mdp,
            residual,
            progress,
            round: 0,
            evaluation: match mdp.states() {
                ..=FEW_STATES => PolicySolver::Components,
                _ => PolicySolver::Jacobi(Jacobi::default()),
            },
            solver: LinearSolver::watching(progress),
            misses_left: if mdp.shape().pairs() >= MANY_ACTIONS * mdp.states() { 4 } else { 0 },
            bounds: ActionBounds::default(),
            record: Vec::new(),
        }
    }

    /// Evaluates the policy roughly by Jacobi sweeps. Returns whether they went well.
    pub fn mixes_fast(&mut self, guess: &mut Guess) -> bool {
        let goal = (ROUGHEST * largest(&guess.values)).max(self.residual);
        let PolicySolver::Jacobi(jacobi) = &mut self.evaluation else { return true };
        jacobi.evaluate(self.mdp, guess, goal, self.progress)
    }

    /// Evaluates and improves until there is no more to gain, and then returns true. Gives up once
    /// `patience` rounds over all actions have failed to halve the change.
    pub fn run(&mut self, guess: &mut Guess, patience: usize) -> bool {
        self.run_from(guess, largest(&guess.values), patience)
    }

    /// Like `run`, from where sweeps have stalled at this `change`.
    ///
    /// In states that the goal's value has not reached yet, all actions tie, and each round would
    /// correct the choice in only one more state. So such ties are broken by `path_values`, which
    /// are the values of the most likely paths to an exit.
    pub fn take_over(
        &mut self,
        guess: &mut Guess,
        change: f64,
        path_values: &[f64],
        patience: usize,
    ) -> bool {
        let share = change / largest(path_values);
        if share.is_finite() {
            let tilted: Vec<f64> =
                guess.values.iter().zip(path_values).map(|(v, h)| v + share * h).collect();
            let values = guess.values.clone();
            Greedy::new(self.mdp, &tilted, 0.0).together(Scope::All, &tilted, guess);
            guess.values = values;
        }
        self.evaluation = PolicySolver::Components;
        self.run_from(guess, change, patience)
    }

    fn run_from(&mut self, guess: &mut Guess, mut change: f64, mut patience: usize) -> bool {
        let (states, mut switched) = (self.mdp.states(), self.mdp.states());
        let (mut order, mut min_change) = (SweepOrder::Together, f64::INFINITY);
        while patience > 0 {
            self.round += 1;
            // A policy that is about to change a lot deserves only a rough evaluation.
            let rough = change * (switched as f64 / states as f64).min(ROUGHEST);
            let is_final = rough < 100.0 * self.residual;
            let goal = if is_final { 0.5 * self.residual } else { rough };
            let exact = self.evaluate(guess, goal);
            let is_stuck = exact && !self.sets_a_record(&guess.values);
            if self.progress.is_cancelled() || (is_stuck && self.misses_left == 0) {
                return true;
            }

            let earlier_change = change;
            let noise = self.residual.max(NOISE * largest(&guess.values));
            let is_done = |(change, switched): (f64, usize)| {
                // States with no choice to make were skipped, and may be as far off as the evaluation.
                (change <= noise && (exact || goal <= noise))
                    || (switched == 0 && (exact || is_final))
            };
            let scope = if self.misses_left > 0 { Scope::Nearby } else { Scope::All };
            (change, switched) = self.improve(guess, scope, order);
            if scope == Scope::Nearby && (is_stuck || is_done((change, switched))) {
                (change, switched) = self.improve(guess, Scope::All, SweepOrder::Together);
                self.misses_left = if 4 * switched > states { 0 } else { self.misses_left - 1 };
            }
            self.progress.record(states, change);
            if is_done((change, switched)) {
                return true;
            }

            change = if exact { change } else { change.max(goal) };
            patience -= usize::from(change > 0.5 * min_change && scope == Scope::All);
            min_change = min_change.min(change);
            // Slow gains mean that a better choice is spreading by one state a round. In place, it
            // crosses the whole model in one sweep, if that goes the right way.
            let creeping = change > 0.6 * earlier_change && switched * 64 < states;
            let mixes_slowly = !matches!(self.evaluation, PolicySolver::Jacobi(_));
            order = match order {
                SweepOrder::Backwards => SweepOrder::Forwards,
                _ if mixes_slowly && self.round > 1 && creeping => SweepOrder::Backwards,
                _ => SweepOrder::Together,
            };
        }
        false
    }

    /// V ← V^π, to within `goal`. Returns whether it did as well as can be done.
    fn evaluate(&mut self, guess: &mut Guess, goal: f64) -> bool {
        let mdp = self.mdp;
        if self.round > MAX_INEXACT_ROUNDS {
            guess.evaluate(mdp, 0.25 * self.residual, &mut self.solver);
            return true;
        }
        if let PolicySolver::Jacobi(jacobi) = &mut self.evaluation {
            if jacobi.evaluate(mdp, guess, goal, self.progress) {
                return false;
            }
            // With no discount, only its components can show that a policy never finishes.
            self.evaluation = PolicySolver::Components;
            if mdp.gamma() < 1.0 {
                let mut splitting = Box::<Splitting>::default();
                splitting
                    .load(mdp.states(), |state| Equation::of(mdp, state, guess.actions[state]));
                self.evaluation = PolicySolver::Krylov(splitting, guess.actions.clone());
            }
        }
        if let PolicySolver::Krylov(splitting, loaded) = &mut self.evaluation {
            let Guess { values, actions } = guess;
            let changed: Vec<_> = (0..mdp.states()).filter(|&s| loaded[s] != actions[s]).collect();
            splitting.reload(&changed, |state| Equation::of(mdp, state, actions[state]));
            loaded.copy_from_slice(actions);
            let mut products = TRIAL_PRODUCTS;
            if krylov::solve(&**splitting, values, goal, &mut products, Some(self.progress)) {
                return false;
            }
            self.evaluation = PolicySolver::Components;
        }
        guess.evaluate(mdp, goal, &mut self.solver) == Solved::Exactly
    }

    /// Returns the largest change of a value, and how many states switched action.
    fn improve(&mut self, guess: &mut Guess, scope: Scope, order: SweepOrder) -> (f64, usize) {
        let (mdp, old) = (self.mdp, guess.values.clone());
        let greedy = Greedy::new(mdp, &old, 0.25 * self.residual);
        let bounds_pay = self.misses_left == 0 && ActionBounds::pay(mdp);
        let switched = match order {
            SweepOrder::Together if bounds_pay => self.bounds.improve(greedy, 0.0, &old, guess),
            SweepOrder::Together => greedy.together(scope, &old, guess),
            SweepOrder::Forwards => greedy.in_place(scope, 0..mdp.states(), guess),
            SweepOrder::Backwards => greedy.in_place(scope, (0..mdp.states()).rev(), guess),
        };
        (largest_gap(&guess.values, &old), switched)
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
