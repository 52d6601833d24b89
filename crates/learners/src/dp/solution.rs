//! A proven answer.

use std::cmp::Ordering;

use mdp_core::{ActionValues, Mdp, Policy, bellman};

use super::error::SolveError;
use super::occupancy;
use super::proof::{StageValues, reward_size, rounding};
use super::search::OwnGains;
use super::stages::Stages;

/// Values, a policy that earns them, and a proven bound on their error.
#[derive(Debug, Clone)]
pub struct Solution {
    pub(super) values: Vec<f64>,
    pub(super) policy: Policy,
    pub(super) error_bound: f64,
    pub(super) backups: u64,
    pub(super) detail: Detail,
}

/// What only some criteria have.
#[derive(Debug, Clone)]
pub(super) enum Detail {
    None,
    Total { taken_as_even: usize },
    Average { gains: Vec<f64>, own_gains: OwnGains, values_bound: f64 },
    Horizon { second: StageValues, stages: Stages },
}

impl Solution {
    /// V, by state. A total reward may be ±∞. With a finite horizon these are the values at the first
    /// step, and with the average reward the relative values.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// With the average reward: the long-run reward per step, by state.
    pub fn gains(&self) -> Option<&[f64]> {
        if let Detail::Average { gains, .. } = &self.detail { Some(gains) } else { None }
    }

    /// With the total reward: a state on a loop that was taken to break even, if any was.
    ///
    /// Such a loop may miss by the rounding of its own numbers, as 0.1 + 0.2 − 0.3 does. The error
    /// bound is then for the model in which it does not, and is an estimate rather than a proof.
    pub fn taken_as_even(&self) -> Option<usize> {
        if let Detail::Total { taken_as_even } = self.detail { Some(taken_as_even) } else { None }
    }

    /// With a finite horizon: the values and the actions of every stage.
    pub fn stages(&self) -> Option<&Stages> {
        if let Detail::Horizon { stages, .. } = &self.detail { Some(stages) } else { None }
    }

    /// The values that Q looks ahead to, and a bound on their error.
    fn next_values(&self) -> (&[f64], f64) {
        match &self.detail {
            Detail::Horizon { second, .. } => (&second.values, second.bound),
            _ => (&self.values, self.values_bound()),
        }
    }

    /// The policy, whose own exact values are also within the error bound of [`Solution::values`].
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// No finite value is farther than this from the exact one. Rounding is counted.
    ///
    /// With the average reward it covers the gains, and [`Solution::values_bound`] the relative values.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    /// No finite one of [`Solution::values`] is farther than this from the exact one. It is the error
    /// bound, except with the average reward, where it may be wider than the tolerance, or infinite.
    pub fn values_bound(&self) -> f64 {
        if let Detail::Average { values_bound, .. } = self.detail {
            values_bound
        } else {
            self.error_bound
        }
    }

    /// The work done: how many times the value of a state was updated.
    pub fn backups(&self) -> u64 {
        self.backups
    }

    /// Q, by one step of look-ahead. It is NaN for an action that risks both infinities.
    ///
    /// With the average reward it is relative too: Q(s,a) = r(s,a) − g(s) + Σ p h(s′). An action that
    /// leads to a lower gain loses without end, so its Q is −∞, and that of one to a higher gain is +∞.
    pub fn action_values(&self, mdp: &Mdp) -> ActionValues {
        let mut q = bellman::action_values(mdp, self.next_values().0);
        for state in 0..self.gains().map_or(0, <[f64]>::len) {
            for (q, pair) in q.row_mut(state).iter_mut().zip(mdp.shape().pairs_of(state)) {
                *q += self.relative_part(mdp, state, pair);
            }
        }
        q
    }

    /// What the average reward adds to the backup of `pair`.
    fn relative_part(&self, mdp: &Mdp, state: usize, pair: usize) -> f64 {
        let Detail::Average { own_gains, .. } = &self.detail else { return 0.0 };
        match own_gains.change(mdp, state, pair) {
            Ordering::Less => f64::NEG_INFINITY,
            Ordering::Equal => -own_gains.gains[state],
            Ordering::Greater => f64::INFINITY,
        }
    }

    /// Where the policy spends its time, from the start distribution. No bound is proven.
    ///
    /// This is each state's expected number of visits, discounted by γ, which may be infinite at γ = 1.
    /// With the average reward it is the long-run share of the time. A terminal state gets 0.
    pub fn occupancy(&self, mdp: &Mdp) -> Result<Vec<f64>, SolveError> {
        match self.stages() {
            Some(stages) => Ok(occupancy::until_deadline(mdp, stages)),
            None => occupancy::without_deadline(mdp, &self.policy),
        }
    }

    /// By state: the chance that an episode from the start distribution ends on entering it.
    ///
    /// It is not discounted, and no bound is proven. What the chances lack of 1 is the chance that
    /// the episode goes on for ever, or until the deadline.
    pub fn endings(&self, mdp: &Mdp) -> Result<Vec<f64>, SolveError> {
        occupancy::endings(mdp, &self.policy, self.stages())
    }

    /// The actions of `state` whose Q cannot be told from the highest, given the error bound.
    ///
    /// For a solution of [`solve`](super::solve), every optimal action is among them. At γ = 1 that
    /// includes steps round a free loop: each loses nothing, though taking them for ever may.
    pub fn best_actions(&self, mdp: &Mdp, state: usize) -> Vec<usize> {
        let (values, bound) = self.next_values();
        let range = |pair| {
            let q = bellman::backup(mdp, pair, values) + self.relative_part(mdp, state, pair);
            let (next, probability) = mdp.continuing(pair);
            let sizes =
                next.iter().zip(probability).map(|(&next, p)| p * values[next as usize].abs());
            let gain = self.gains().map_or(0.0, |gains| gains[state].abs());
            let size = reward_size(mdp, pair) + sizes.sum::<f64>() + gain;
            let error = bound + rounding(mdp.outcomes(pair).len()) * size;
            if q.is_finite() { (q - error, q + error) } else { (q, q) }
        };
        let ranges: Vec<(f64, f64)> = mdp.shape().pairs_of(state).map(range).collect();
        let at_least = ranges.iter().map(|range| range.0).fold(f64::NEG_INFINITY, f64::max);
        (0..ranges.len()).filter(|&action| ranges[action].1 >= at_least).collect()
    }
}
