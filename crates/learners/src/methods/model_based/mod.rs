//! What the methods that count outcomes and plan share.
//!
//! Such a method is a [`PlanningModel`]: it says which model to plan in, optimistic or sampled.
//! A [`Replanner`] acts greedily in that model, and reports the solution of the plain counted one.

mod backups;
mod knowledge;

use mdp_core::random::{Role, Seed, Stream};
use mdp_core::settings::{SettingError, Settings};
use mdp_core::{ActionValues, Shape, Transition};

use crate::engine::{Algorithm, algorithm_from_fn};
use crate::learner::greedy::argmax;
use crate::learner::{Criteria, Estimate, Learner, Target, Task};
use backups::{Backups, PlanLimits};

pub use backups::PairBuilder;
pub use knowledge::{CountedSolver, Knowledge};

/// The most improvements of the policy in one plan. If they are too few, planning goes on after the episode.
const MAX_IMPROVEMENTS: usize = 20;
/// Making a model costs about as much as this many sweeps over it.
const SWEEPS_TO_MAKE: usize = 8;
/// A run begins with the planning allowance of so many steps, since it learns most at first.
const HEAD_START: f64 = 1000.0;
/// In a longer episode, or an endless task, so many steps since a plan count as an episode.
pub const LONGEST_EPISODE: u64 = 1000;

/// The optimistic or sampled model in which a method plans.
pub trait PlanningModel: 'static {
    /// Whether the end of every episode calls for a plan.
    const PLANS_EACH_EPISODE: bool = false;
    /// Whether the model is a random draw. It then covers the states that have not been seen, and is
    /// kept for a whole episode.
    const IS_DRAWN: bool = false;
    /// Whether the model is chosen to suit the values, and so is made again until they settle.
    const FOLLOWS_VALUES: bool = false;

    /// The count at which a pair that has had these `visits` calls for a plan.
    fn next_plan_at(&self, visits: f64) -> f64 {
        (2.0 * visits).max(1.0)
    }

    /// Works out what all rows share.
    fn prepare(&mut self, _known: &Knowledge) {}

    /// Says what follows `pair`, which may be untried.
    fn describe(&mut self, known: &Knowledge, pair: usize, row: &mut PairBuilder);
}

/// The algorithm that plans in the models that `make` gives. It reads `planning`, and `interval` if
/// every episode calls for a plan.
pub fn replanning<M: PlanningModel>(
    settings: &mut Settings,
    make: impl Fn(&Task, Seed) -> M + Send + Sync + 'static,
) -> Result<Box<dyn Algorithm>, SettingError> {
    // To keep a draw for several episodes would make another method, so that is not rationed.
    let (allowance, interval) = if M::IS_DRAWN { (1e12, 0.0) } else { (300.0, 1e-3) };
    let allowance = settings.number("planning", allowance, 0.0..=1e12)?;
    let interval =
        if M::PLANS_EACH_EPISODE { settings.number("interval", interval, 0.0..=1.0)? } else { 0.0 };
    Ok(algorithm_from_fn(Target::Optimal, Criteria::BOTH, move |task, seed| {
        Replanner::new(make(task, seed), task, seed, allowance, interval)
    }))
}

/// One run of a method that plans.
pub struct Replanner<M> {
    model: M,
    known: Knowledge,
    /// Q in the method's model.
    q: ActionValues,
    ties: Stream,
    /// By pair.
    next_plan_at: Vec<f64>,
    is_due: bool,
    is_settled: bool,
    /// The terms of backups that planning may add up for each step taken. A plan that would cost
    /// more waits, so the cost of a step does not grow with the model.
    allowance: f64,
    /// The share by which the steps must have grown since a plan, for an episode to call for another.
    interval: f64,
    /// The steps that had been taken at the last plan.
    planned_at: u64,
    first_state: Option<usize>,
    backups: Backups,
    solver: CountedSolver,
}

impl<M: PlanningModel> Learner for Replanner<M> {
    fn act(&mut self, state: usize) -> usize {
        argmax(self.q.row(state), self.ties.word().second())
    }

    fn observe(&mut self, step: &Transition) {
        let pair = self.known.shape.pair(step.state, step.action);
        self.known.record(pair, step);
        self.first_state.get_or_insert(step.state);
        let has_news = self.known.counts.visits(pair) >= self.next_plan_at[pair];
        let age = self.known.steps - self.planned_at;
        if step.is_last() || age >= LONGEST_EPISODE {
            let is_old = age as f64 >= self.interval * self.planned_at as f64;
            self.is_due |= is_old && (M::PLANS_EACH_EPISODE || !self.is_settled);
        }
        self.is_due |= has_news;
        if self.is_due {
            if (self.backups.work as f64) <= self.allowance * (self.known.steps as f64 + HEAD_START)
            {
                self.plan();
            } else if M::IS_DRAWN {
                // The draw waits for the end of a later episode, or for the next doubling.
                (self.is_due, self.planned_at) = (has_news, self.known.steps);
            } else if has_news {
                self.back_up(step.state, pair);
            }
        }
    }

    fn estimate(&self) -> Estimate {
        Estimate::Actions(self.solver.action_values(&self.known.counts))
    }

    fn gain(&self) -> Option<f64> {
        self.solver.gain(&self.known.counts, self.first_state.unwrap_or(0))
    }

    fn extra_updates(&self) -> u64 {
        self.backups.work as u64
    }
}

impl<M: PlanningModel> Replanner<M> {
    pub fn new(model: M, task: &Task, seed: Seed, allowance: f64, interval: f64) -> Self {
        let known = Knowledge::new(task);
        let mut run = Self {
            q: ActionValues::filled(&task.shape, known.highest_value()),
            ties: seed.stream(Role::Agent),
            next_plan_at: vec![model.next_plan_at(0.0); task.shape.pairs()],
            is_due: false,
            is_settled: true,
            allowance,
            interval,
            planned_at: 0,
            first_state: None,
            backups: Backups::default(),
            solver: CountedSolver::new(task, 0.0),
            model,
            known,
        };
        if M::IS_DRAWN {
            run.known.see_all();
            run.plan();
        }
        run
    }

    /// Goes on in a `shape` that has further states. It can then act, but no longer estimate.
    pub fn widen(&mut self, shape: Shape) {
        let wider = ActionValues::filled(&shape, self.known.highest_value());
        let q = std::mem::replace(&mut self.q, wider);
        self.q.entries_mut()[..q.entries().len()].copy_from_slice(q.entries());
        self.next_plan_at.resize(shape.pairs(), self.model.next_plan_at(0.0));
        self.known.widen(shape);
    }

    /// Solves the method's model on the states that have been seen, from the last solution.
    #[inline(never)]
    fn plan(&mut self) {
        self.known.prepare_plan();
        let known = &self.known;
        let limits = PlanLimits::new(known.gamma, known.highest_value(), known.reward_range());
        for round in 0..MAX_IMPROVEMENTS {
            if round > 0 {
                self.backups.evaluate(&mut self.known.values, limits);
            }
            if round == 0 || M::FOLLOWS_VALUES {
                self.make_model();
            }
            self.is_settled = self.backups.improve(&mut self.known.values, limits);
            if self.is_settled {
                break;
            }
        }
        for (state, values) in self.backups.action_values(&self.known.values) {
            self.q.row_mut(state).iter_mut().zip(values).for_each(|(q, value)| *q = value);
        }
        (self.is_due, self.planned_at) = (false, self.known.steps);
    }

    fn make_model(&mut self) {
        let Self { model, known, backups, next_plan_at, .. } = self;
        model.prepare(known);
        backups.clear();
        // The states that were found last lie furthest on, so their values are needed first.
        for state in known.seen.iter().rev().map(|&state| state as usize) {
            backups.push(
                state,
                known.shape.pairs_of(state),
                known.gamma,
                #[inline(always)]
                |pair, row| {
                    next_plan_at[pair] = model.next_plan_at(known.counts.visits(pair));
                    model.describe(known, pair, row);
                },
            );
        }
        backups.work += SWEEPS_TO_MAKE * backups.size();
    }

    /// Brings one pair up to date while a plan waits, so that the run does not dwell on it.
    #[inline(never)]
    fn back_up(&mut self, state: usize, pair: usize) {
        let Self { model, known, backups, q, .. } = self;
        self.next_plan_at[pair] = model.next_plan_at(known.counts.visits(pair));
        backups.clear();
        backups.push(state, pair..pair + 1, known.gamma, |_, row| model.describe(known, pair, row));
        backups.back_up(&known.values);
        for value in backups.action_values(&known.values).flat_map(|(_, values)| values) {
            q.entries_mut()[pair] = value;
        }
        known.values[state] = q.max(state).min(known.highest_value());
    }
}
