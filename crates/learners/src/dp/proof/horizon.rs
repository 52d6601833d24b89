//! Backward induction, for a task with a deadline (Puterman 1994, section 4.5).
//!
//! ```text
//! V₀ = the terminal values,   Vₙ = T Vₙ₋₁   with n steps left
//! ```
//!
//! No iteration has to converge, so the only error is rounding, which is added up step by step.

use std::ops::Range;

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use super::arithmetic::{
    BackupError, BestTwo, chunk_length, higher, highest, largest, largest_of, reward_size, rounding,
};

/// V at one stage, and a bound on its error.
#[derive(Debug, Clone)]
pub struct StageValues {
    pub values: Vec<f64>,
    pub bound: f64,
}

/// The values with ever more steps left.
pub struct Induction<'a> {
    mdp: &'a Mdp,
    stage: StageSolver<'a>,
    now: StageValues,
    /// With one step fewer left.
    later: StageValues,
    /// The widest bound of any earlier stage.
    widest: f64,
    /// The rounding error of the present stage.
    error: f64,
}

impl<'a> Induction<'a> {
    /// Begins at the deadline.
    pub fn new(mdp: &'a Mdp) -> Self {
        let values = mdp.terminal_values().map_or_else(|| vec![0.0; mdp.states()], <[f64]>::to_vec);
        let now = StageValues { values, bound: 0.0 };
        Self { mdp, stage: StageSolver::new(mdp), later: now.clone(), now, widest: 0.0, error: 0.0 }
    }

    /// Goes back by one step, to a `stage` whose values are then set by `optimize`, by `follow`, or by
    /// both in turn.
    pub fn step_back(&mut self, stage: &'a Mdp) {
        if !std::ptr::eq(stage, self.mdp) {
            (self.mdp, self.stage) = (stage, StageSolver::new(stage));
        }
        self.widest = self.widest.max(self.now.bound);
        std::mem::swap(&mut self.now, &mut self.later);
        self.error = 0.0;
    }

    /// V ← T\* V, with the best `actions`.
    pub fn optimize(&mut self, actions: &mut [u32]) {
        let error = self.stage.optimal(&self.later.values, &mut self.now.values, actions);
        self.set_error(error);
    }

    /// V ← T^π V, where `chance(state, action)` is π. It may favour the actions from `optimize`, which are
    /// within twice that step's error of the best.
    pub fn follow(&mut self, chance: impl Fn(usize, usize) -> f64 + Sync) {
        let error = expected_backups(self.mdp, chance, &self.later.values, &mut self.now.values);
        self.set_error(2.0 * self.error + error);
    }

    fn set_error(&mut self, error: f64) {
        self.error = error;
        self.now.bound = (self.mdp.gamma() * self.later.bound + error) * (1.0 + 2.0 * f64::EPSILON);
    }

    pub fn now(&self) -> &StageValues {
        &self.now
    }

    /// The present values, with a bound that covers every stage, and the values one step later.
    pub fn finish(self) -> (StageValues, StageValues) {
        (StageValues { bound: self.widest.max(self.now.bound), ..self.now }, self.later)
    }
}

/// `values` ← T^π `later`, where `chance(state, action)` is π. Returns a bound on the rounding error.
fn expected_backups(
    mdp: &Mdp,
    chance: impl Fn(usize, usize) -> f64 + Sync,
    later: &[f64],
    values: &mut [f64],
) -> f64 {
    let size = largest(later);
    let states = values.par_iter_mut().enumerate().with_min_len(chunk_length(mdp));
    let errors = states.map(|(state, value)| {
        let (pairs, mut error) = (mdp.shape().pairs_of(state), f64::MIN_POSITIVE);
        *value = 0.0;
        for (action, pair) in pairs.clone().enumerate() {
            let chance = chance(state, action);
            if chance > 0.0 {
                *value += chance * bellman::backup(mdp, pair, later);
                let terms = mdp.outcomes(pair).len() + pairs.len();
                error += chance * rounding(terms) * (reward_size(mdp, pair) + size);
            }
        }
        error
    });
    errors.reduce(|| 0.0, f64::max)
}

/// A state watches its own successors if it has no more than this many, and this many for each
/// action. Otherwise it takes the span over all states.
const MAX_NEIGHBORS: usize = 64;
const NEIGHBORS_BY_ACTION: usize = 4;
/// Over fewer steps, listing the successors would take longer than it saves.
const LONG_HORIZON: usize = 32;

/// One step of backward induction, with what it keeps for the next.
///
/// From one stage to the next, the gap between two actions moves by at most γ times the span of the
/// change in V over the state's successors. So a state need not compare its actions again until those
/// spans add up to the lead of its best one (Hastings, 1976).
struct StageSolver<'a> {
    mdp: &'a Mdp,
    error: BackupError,
    largest_reward: f64,
    /// The values that the last step looked ahead to, and how they have changed since.
    seen: Vec<f64>,
    changes: Vec<f64>,
    chunks: Vec<StateChunk>,
}

/// Consecutive states.
#[derive(Default)]
struct StateChunk {
    leaders: Vec<Leader>,
    /// State after state: its successors under any action, with their chances under the best one.
    neighbors: Vec<u32>,
    chances: Vec<f64>,
}

/// The best action of a state.
struct Leader {
    action: u32,
    neighbors: u16,
    can_end: bool,
    reward: f64,
    /// At least by how much it beats every other.
    lead: f64,
}

/// What all states share in one step.
struct StageInputs<'a> {
    mdp: &'a Mdp,
    later: &'a [f64],
    changes: &'a [f64],
    /// The span of all changes, and the most that rounding takes from any span.
    span: f64,
    slack: f64,
    error: &'a BackupError,
    /// The largest size of a value in `later`, and the error of a backup with the largest reward.
    size: f64,
    max_error: f64,
}

impl StageInputs<'_> {
    /// A bound on the rounding error of a backup that came to `q`.
    fn error_of(&self, q: f64) -> f64 {
        self.error.at_most(q, self.size).min(self.max_error)
    }
}

impl<'a> StageSolver<'a> {
    pub fn new(mdp: &'a Mdp) -> Self {
        let length = chunk_length(mdp);
        let chunk = |index: usize| {
            StateChunk::new(mdp, index * length..mdp.states().min((index + 1) * length))
        };
        Self {
            mdp,
            error: BackupError::of(mdp),
            largest_reward: largest_of((0..mdp.shape().pairs()).map(|pair| reward_size(mdp, pair))),
            seen: vec![0.0; mdp.states()],
            changes: vec![0.0; mdp.states()],
            chunks: (0..mdp.states().div_ceil(length)).into_par_iter().map(chunk).collect(),
        }
    }

    /// `values` ← T\* `later`. Returns a bound on the rounding error.
    pub fn optimal(&mut self, later: &[f64], values: &mut [f64], actions: &mut [u32]) -> f64 {
        let Self { mdp, error, largest_reward, seen, changes, chunks } = self;
        for ((change, seen), &value) in changes.iter_mut().zip(seen).zip(later) {
            *change = value - std::mem::replace(seen, value);
        }
        // The end of an episode is one more state, whose value never changes.
        let end = if mdp.is_episodic() { 0.0 } else { f64::NEG_INFINITY };
        let (rise, fall) = (highest(changes, |d| d).max(end), highest(changes, |d| -d).max(end));
        let size = largest(later);
        let max_error = error.given(*largest_reward, size);
        let slack = 8.0 * f64::EPSILON * (rise.abs() + fall.abs());
        let step =
            StageInputs { mdp, later, changes, span: rise + fall, slack, error, size, max_error };

        let length = chunk_length(mdp);
        (values.par_chunks_mut(length), actions.par_chunks_mut(length), chunks)
            .into_par_iter()
            .enumerate()
            .for_each(|(index, (values, actions, chunk))| {
                chunk.advance(&step, index * length, values, actions)
            });
        // Q ± its error rises with Q, so the maximum errs by no more than its own bound.
        step.error_of(largest(values))
    }
}

impl StateChunk {
    fn new(mdp: &Mdp, states: Range<usize>) -> Self {
        let (mut chunk, mut own) = (Self::default(), Vec::new());
        let is_long = mdp.criterion().horizon() >= Some(LONG_HORIZON);
        for mut pairs in states.map(|state| mdp.shape().pairs_of(state)) {
            let most =
                if is_long { MAX_NEIGHBORS.min(NEIGHBORS_BY_ACTION * pairs.len()) } else { 0 };
            own.clear();
            for &next in pairs.clone().flat_map(|pair| mdp.continuing(pair).0) {
                if own.len() > most {
                    break;
                } else if let Err(place) = own.binary_search(&next) {
                    own.insert(place, next);
                }
            }
            if own.len() > most || pairs.len() < 2 {
                own.clear();
            }
            chunk.neighbors.extend(&own);
            chunk.leaders.push(Leader {
                action: u32::MAX,
                neighbors: own.len() as u16,
                can_end: pairs.any(|pair| mdp.can_terminate(pair)),
                reward: 0.0,
                lead: f64::NEG_INFINITY,
            });
        }
        chunk.chances = vec![0.0; chunk.neighbors.len()];
        chunk
    }

    fn advance(
        &mut self,
        step: &StageInputs,
        first: usize,
        values: &mut [f64],
        actions: &mut [u32],
    ) {
        let (mdp, later, changes) = (step.mdp, step.later, &step.changes[..step.later.len()]);
        let (gamma, mut begin) = (mdp.gamma(), 0);
        let gamma_or_more = gamma + 2.0 * rounding(mdp.max_outcomes());
        let actions = &mut actions[..values.len()];
        for (index, (leader, value)) in self.leaders.iter_mut().zip(values).enumerate() {
            let row = begin..begin + leader.neighbors as usize;
            begin = row.end;
            let (neighbors, chances) = (&self.neighbors[row.clone()], &mut self.chances[row]);
            let end = if leader.can_end { 0.0 } else { f64::NEG_INFINITY };
            let (mut expected, mut rise, mut least) = (0.0, end, -end);
            for (&next, chance) in neighbors.iter().zip(&*chances) {
                let change = changes[next as usize];
                expected += chance * later[next as usize];
                (rise, least) = (higher(rise, change), if change < least { change } else { least });
            }
            let span = if neighbors.is_empty() { step.span } else { rise - least };
            leader.lead =
                (leader.lead - (gamma_or_more * span + step.slack)) * (1.0 - 2.0 * f64::EPSILON);
            *value = if leader.lead > 0.0 && !neighbors.is_empty() {
                bellman::target(leader.reward, gamma, expected)
            } else {
                leader.back_up(step, first + index, neighbors, chances)
            };
            actions[index] = leader.action;
        }
    }
}

impl Leader {
    /// (T\* V)(s) from the model's own rows. The actions are compared if the lead is used up.
    #[inline(never)]
    fn back_up(
        &mut self,
        step: &StageInputs,
        state: usize,
        neighbors: &[u32],
        chances: &mut [f64],
    ) -> f64 {
        let (mdp, pairs) = (step.mdp, step.mdp.shape().pairs_of(state));
        if pairs.is_empty() {
            self.action = 0;
            return 0.0;
        } else if self.lead > 0.0 {
            return bellman::backup(mdp, pairs.start + self.action as usize, step.later);
        }
        let mut ranking = BestTwo::starting_at(pairs.start);
        bellman::for_each_backup(mdp, pairs.clone(), step.later, |pair, q| ranking.meet(pair, q));
        let BestTwo { pair, best, second } = ranking;
        let action = (pair - pairs.start) as u32;
        self.lead = (best - second) - 2.0 * (step.error_of(best) + step.error_of(second));
        if std::mem::replace(&mut self.action, action) != action && !neighbors.is_empty() {
            let (next, probability) = mdp.continuing(pair);
            chances.fill(0.0);
            for (next, p) in next.iter().zip(probability) {
                chances[neighbors.partition_point(|other| other < next)] += p;
            }
            self.reward = mdp.mean_reward(pair);
        }
        best
    }
}
