//! One step of backward induction.
//!
//! From one stage to the next, the gap between two actions moves by at most γ times the span of the
//! change in V over the state's successors. So a state need not compare its actions again until those
//! spans add up to the lead of its best one (Hastings, 1976).

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::proof::arithmetic::{
    BackupError, BestTwo, chunk_length, higher, highest, largest, largest_of, reward_size, rounding,
};

/// A state watches its own successors if it has no more than this many, and this many for each
/// action. Otherwise it takes the span over all states.
const MAX_NEIGHBORS: usize = 64;
const NEIGHBORS_BY_ACTION: usize = 4;
/// Over fewer steps, listing the successors would take longer than it saves.
const LONG_HORIZON: usize = 32;

/// What one step keeps for the next.
pub struct StageSolver<'a> {
    pub mdp: &'a Mdp,
    error: BackupError,
    largest_reward: f64,
    /// The values that the last step looked ahead to.
    seen: Vec<f64>,
    leaders: Vec<Leader>,
}

/// The best action of a state.
struct Leader {
    action: u32,
    can_end: bool,
    reward: f64,
    /// At least by how much it beats every other.
    lead: f64,
    /// The state's successors under any action, with their chances under this one. It may be empty.
    neighbors: Box<[(u32, f64)]>,
}

impl<'a> StageSolver<'a> {
    pub fn new(mdp: &'a Mdp) -> Self {
        let states = (0..mdp.states()).into_par_iter().with_min_len(chunk_length(mdp));
        Self {
            mdp,
            error: BackupError::of(mdp),
            largest_reward: largest_of((0..mdp.shape().pairs()).map(|pair| reward_size(mdp, pair))),
            seen: vec![0.0; mdp.states()],
            leaders: states.map(|state| Leader::new(mdp, state)).collect(),
        }
    }

    /// `values` ← T\* `later`. Returns a bound on the rounding error.
    pub fn optimal(&mut self, later: &[f64], values: &mut [f64], actions: &mut [u32]) -> f64 {
        let (mdp, size) = (self.mdp, largest(later));
        let changes: Vec<f64> =
            later.iter().zip(&self.seen).map(|(now, seen)| now - seen).collect();
        self.seen.copy_from_slice(later);
        // The end of an episode is one more state, whose value never changes.
        let end = |can_end| if can_end { 0.0 } else { f64::NEG_INFINITY };
        let rise = highest(&changes, |change| change).max(end(mdp.is_episodic()));
        let fall = highest(&changes, |change| -change).max(end(mdp.is_episodic()));
        // Rounding takes no more than this from any span.
        let slack = 8.0 * f64::EPSILON * (rise.abs() + fall.abs());
        let gamma_or_more = mdp.gamma() + 2.0 * rounding(mdp.max_outcomes());
        // A bound on the rounding error of a backup that came to `q`.
        let max_error = self.error.given(self.largest_reward, size);
        let error_of = |q: f64| self.error.at_most(q, size).min(max_error);

        let states = (&mut self.leaders, &mut *values, actions).into_par_iter().enumerate();
        states.with_min_len(chunk_length(mdp)).for_each(|(state, (leader, value, action))| {
            let (mut expected, mut most, mut least) =
                (0.0, end(leader.can_end), -end(leader.can_end));
            for &(next, chance) in &leader.neighbors {
                let change = changes[next as usize];
                expected += chance * later[next as usize];
                (most, least) = (higher(most, change), if change < least { change } else { least });
            }
            let span = if leader.neighbors.is_empty() { rise + fall } else { most - least };
            leader.lead =
                (leader.lead - (gamma_or_more * span + slack)) * (1.0 - 2.0 * f64::EPSILON);
            *value = if leader.lead > 0.0 && !leader.neighbors.is_empty() {
                bellman::target(leader.reward, mdp.gamma(), expected)
            } else {
                leader.back_up(mdp, state, later, error_of)
            };
            *action = leader.action;
        });
        // Q ± its error rises with Q, so the maximum errs by no more than its own bound.
        error_of(largest(values))
    }
}

impl Leader {
    fn new(mdp: &Mdp, state: usize) -> Self {
        let (mut pairs, mut neighbors) = (mdp.shape().pairs_of(state), Vec::new());
        if pairs.len() > 1 && mdp.criterion().horizon() >= Some(LONG_HORIZON) {
            for &next in pairs.clone().flat_map(|pair| mdp.continuing(pair).0) {
                if let Err(place) = neighbors.binary_search_by_key(&next, |&(known, _)| known) {
                    neighbors.insert(place, (next, 0.0));
                }
                if neighbors.len() > MAX_NEIGHBORS.min(NEIGHBORS_BY_ACTION * pairs.len()) {
                    neighbors.clear();
                    break;
                }
            }
        }
        let (can_end, neighbors) = (pairs.any(|pair| mdp.can_terminate(pair)), neighbors.into());
        Self { action: u32::MAX, can_end, reward: 0.0, lead: f64::NEG_INFINITY, neighbors }
    }

    /// (T\* V)(s) from the model's own rows. The actions are compared if the lead is used up.
    #[inline(never)]
    fn back_up(
        &mut self,
        mdp: &Mdp,
        state: usize,
        later: &[f64],
        error_of: impl Fn(f64) -> f64,
    ) -> f64 {
        let pairs = mdp.shape().pairs_of(state);
        if pairs.is_empty() {
            self.action = 0;
            return 0.0;
        } else if self.lead > 0.0 {
            return bellman::backup(mdp, pairs.start + self.action as usize, later);
        }
        let mut ranking = BestTwo::starting_at(pairs.start);
        bellman::for_each_backup(mdp, pairs.clone(), later, |pair, q| ranking.meet(pair, q));
        let BestTwo { pair, best, second } = ranking;
        let action = (pair - pairs.start) as u32;
        self.lead = (best - second) - 2.0 * (error_of(best) + error_of(second));
        if std::mem::replace(&mut self.action, action) != action && !self.neighbors.is_empty() {
            let (next, probability) = mdp.continuing(pair);
            self.neighbors.iter_mut().for_each(|(_, chance)| *chance = 0.0);
            for (next, p) in next.iter().zip(probability) {
                self.neighbors[self.neighbors.partition_point(|(known, _)| known < next)].1 += p;
            }
            self.reward = mdp.mean_reward(pair);
        }
        best
    }
}
