//! How much a log shows, and how much of a policy's path it does not.

use mdp_core::{MdpBuilder, Outcome, Policy};
use serde::Serialize;

use super::{Error, Log, TargetPolicy};
use crate::dp;

/// A pair that was tried fewer times than this is thin.
pub const THIN: u64 = 5;

/// A path's steps are weighted by γ, but by no more than this, so that an endless one has a total.
const LONGEST_VIEW: f64 = 0.999;

/// What a log covers, in itself and for one policy.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Coverage {
    /// The logged steps.
    pub steps: u64,
    /// The episodes, whole or cut.
    pub episodes: u64,
    /// The episodes that did not terminate.
    pub cut_episodes: u64,
    /// The steps that do not begin where the last one of their episode ended.
    pub gaps: u64,
    /// The states in which the log shows an action.
    pub states_with_data: usize,
    /// The states that are not terminal, and are seen only as successors.
    pub unseen_states: usize,
    /// The distinct actions, over all states.
    pub actions: usize,
    /// The distinct pairs.
    pub pairs_seen: usize,
    /// Those tried fewer than [`THIN`] times.
    pub thin_pairs: usize,
    /// The visits to the least tried pair.
    pub fewest_visits: u64,
    /// The visits to the median pair.
    pub median_visits: u64,
    /// The visits to the most tried pair.
    pub most_visits: u64,
    /// The share of the policy's discounted steps that take a thin pair, or have no data.
    pub path_on_thin_data: f64,
    /// The discounted chance that the policy's path leaves the data altogether.
    pub path_leaves_data: f64,
}

impl Log {
    /// The coverage of the log, and of the path of `policy` through the empirical model.
    pub fn coverage(&self, policy: &TargetPolicy, gamma: f64) -> Result<Coverage, Error> {
        let total = |weight: &dyn Fn(u64) -> bool| self.total_on_path(policy, gamma, weight);
        let (steps, thin) = (total(&|_| true)?, total(&|visits| visits < THIN)?);
        let mut visits: Vec<u64> = self.pairs.iter().map(|pair| pair.visits).collect();
        visits.sort_unstable();
        let states = || 0..self.shape.states();
        Ok(Coverage {
            steps: self.totals.steps,
            episodes: self.totals.episodes,
            cut_episodes: self.totals.episodes - self.totals.terminated,
            gaps: self.totals.gaps,
            states_with_data: states().filter(|&state| self.shape.actions(state) > 0).count(),
            unseen_states: states().filter(|&state| self.is_unseen(state)).count(),
            actions: self.action_count,
            pairs_seen: visits.len(),
            thin_pairs: visits.partition_point(|&visits| visits < THIN),
            fewest_visits: visits[0],
            median_visits: visits[visits.len() / 2],
            most_visits: visits[visits.len() - 1],
            path_on_thin_data: if steps > 0.0 { (thin / steps).clamp(0.0, 1.0) } else { 0.0 },
            path_leaves_data: total(&|visits| visits == 0)?.clamp(0.0, 1.0),
        })
    }

    /// The expected discounted number of the policy's steps whose visit count `counts`.
    fn total_on_path(
        &self,
        policy: &TargetPolicy,
        gamma: f64,
        counts: &dyn Fn(u64) -> bool,
    ) -> Result<f64, Error> {
        let pay = |visits| f64::from(counts(visits));
        let mut builder = MdpBuilder::new(gamma.min(LONGEST_VIEW));
        let mut pays_at_all = false;
        for state in 0..self.shape.states() {
            let outcomes = policy.logged(state).flat_map(|(pair, p)| {
                let reward = pay(self.pairs[pair].visits);
                self.outcomes(pair).map(move |o| Outcome {
                    probability: p * o.probability,
                    reward,
                    ..o
                })
            });
            builder.state();
            if self.shape.actions(state) > 0 || self.is_unseen(state) {
                let leaving = Outcome::ending_in(state, policy.unlogged(state), pay(0));
                let outcomes = outcomes.chain([leaving]);
                builder
                    .action(0, outcomes.inspect(|o| pays_at_all |= o.probability * o.reward > 0.0));
            }
        }
        if !pays_at_all {
            return Ok(0.0);
        }
        builder.start(self.start_distribution());
        let chain = builder.build()?;
        Ok(dp::Scorer::new(&chain).start_value(&Policy::uniform(chain.shape()), &mut Vec::new())?)
    }
}
