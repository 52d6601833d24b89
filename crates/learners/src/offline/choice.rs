//! The cautious policy. It is the best in the shrunken model, when each pair is charged for its
//! standard error.
//!
//! ```text
//! penalty(s,a) = caution · sd(s) · (1 / √n(s,a) − 1 / √max n(s,·))
//! ```
//!
//! The most tried action of a state is free. Otherwise a quick end would beat any long path.

use super::log::{Choices, Place, taking};
use super::model::{Model, Values};
use super::shrinkage::ShrunkenModel;

/// Actions tie if they differ by no more than this share of their values.
const TIE: f64 = 1e-10;

/// How a policy is chosen: with shrinkage and a penalty of so many standard errors, or else as the
/// optimum of the model as it stands.
pub type Caution = Option<f64>;

impl ShrunkenModel<'_> {
    /// The penalty of each pair in each state.
    fn penalties(&self, caution: f64) -> impl Fn(&Place, usize) -> f64 {
        let (pairs, shape) = (&self.model.pairs, &self.model.log.shape);
        let mut by_pair = vec![0.0; pairs.len()];
        for own in (0..self.model.visits.len()).map(|state| shape.pairs_of(state)) {
            let most = pairs[own.clone()].iter().map(|pair| pair.visits).fold(0.0, f64::max);
            for pair in own.filter(|&pair| pairs[pair].visits > 0.0) {
                by_pair[pair] = caution * (1.0 / pairs[pair].visits.sqrt() - 1.0 / most.sqrt());
            }
        }
        move |at, pair| self.deviations[at.index] * by_pair[pair]
    }

    /// The expected discounted total of the penalties that `policy` pays.
    pub fn total_penalty(&self, caution: f64, policy: &impl Choices, occupancy: &[f64]) -> f64 {
        let penalty = self.penalties(caution);
        let paid =
            |at: &Place, row: &[f64]| at.with(row).map(|(pair, p)| p * penalty(at, pair)).sum();
        self.model.expectation(policy, occupancy, paid)
    }

    /// The best policy, if leaving the data is worth `outside`.
    pub fn choose(&self, caution: Caution, outside: Vec<f64>) -> Vec<Option<u32>> {
        let (model, log) = (&self.model, self.model.log);
        let (constant, penalty) =
            (caution.map_or(0.0, |_| self.constant), self.penalties(caution.unwrap_or(0.0)));
        let has_data = |at: &Place| at.goes_on && model.visits[at.state] > 0.0;
        let mut values = Values { by_state: self.logger.by_state.clone(), outside };
        for at in log.places().filter(|at| at.goes_on && !has_data(at)) {
            values.by_state[at.index] = values.outside[at.stage];
        }
        let mut actions = vec![None; log.shape.states()];
        let values = model.improve(&mut actions, has_data, constant, &penalty, values);
        if log.horizon.is_some() {
            return actions;
        }
        // Shrinkage lends each action a share of the logger's steps, so an idle loop can seem to end as
        // the logger does. Where only the logger can end, the choice is made again with no shrinkage.
        let own_ends = model.ending_chances(&taking(&actions));
        let never_ends = |at: &Place| has_data(at) && own_ends[at.index] == 0.0;
        if log.places().any(|at| never_ends(&at)) {
            let logger_ends = model.ending_chances(&model.logger());
            let is_stuck = |at: &Place| never_ends(at) && logger_ends[at.index] > 0.0;
            if log.places().any(|at| is_stuck(&at)) {
                let values = model.penalised_values(&taking(&actions), &penalty, values);
                model.improve(&mut actions, is_stuck, 0.0, &penalty, values);
            }
        }
        actions
    }
}

impl Model<'_> {
    /// Policy iteration in the states that are `open` to it, with shrinkage by `constant`.
    fn improve(
        &self,
        actions: &mut [Option<u32>],
        open: impl Fn(&Place) -> bool,
        constant: f64,
        penalty: &impl Fn(&Place, usize) -> f64,
        mut values: Values,
    ) -> Values {
        let (mut q, mut total) = (Vec::new(), f64::NEG_INFINITY);
        loop {
            let mut is_stable = true;
            for at in self.log.places().rev().filter(&open) {
                let penalised = |pair| self.q(&at, pair, &values) - penalty(&at, pair);
                self.shrunken_q(constant, &at, &mut q, penalised);
                let best = self.best_action(&at, &q, actions[at.index]);
                is_stable &= actions[at.index].replace(best) == Some(best);
                values.by_state[at.index] = q[best as usize];
            }
            // With a horizon, that pass from the last stage was backward induction.
            if is_stable || self.log.horizon.is_some() {
                return values;
            }
            values =
                self.penalised_values(&self.shrunk(constant, taking(actions)), penalty, values);
            // If no value has risen, the last changes came from rounding.
            if std::mem::replace(&mut total, values.by_state.iter().sum()) >= total {
                return values;
            }
        }
    }

    /// By state: the discounted chance that the episode terminates or leaves the data.
    fn ending_chances(&self, policy: &impl Choices) -> Vec<f64> {
        let pays_only_to_end =
            |_: &Place, pair: usize| self.pairs[pair].reward - (1.0 - self.pairs[pair].survival);
        let leaving_pays_one = Values { by_state: Vec::new(), outside: vec![1.0] };
        self.penalised_values(policy, pays_only_to_end, leaving_pays_one).by_state
    }

    /// The tried action with the highest `q`. A tie keeps the `present` one, or else goes to the most tried.
    pub fn best_action(&self, at: &Place, q: &[f64], present: Option<u32>) -> u32 {
        let visits = |action: &u32| self.pairs[at.pairs.start + *action as usize].visits as u64;
        let tried = (0..q.len() as u32).rev().filter(|action| visits(action) > 0);
        let best = tried.clone().map(|action| q[action as usize]).fold(f64::NEG_INFINITY, f64::max);
        let tied = tried.filter(|&action| q[action as usize] >= best - TIE * best.abs());
        tied.max_by_key(|action| (Some(*action) == present, visits(action))).unwrap_or(0)
    }
}
