//! The counts of a log or of a part of it, and the empirical model that they make.

use std::ops::Range;

use mdp_core::counts::{Counts, OutcomeTally};
use mdp_core::{Labels, Mdp, MdpBuilder, ModelError, Outcome, Policy, bellman};

use super::Log;

/// The one action of a state that has no data.
const NO_DATA: &str = "(no data)";

/// Some or all of the steps of a log.
#[derive(Clone, Copy)]
pub struct LogSample<'a> {
    pub log: &'a Log,
    pub counts: &'a Counts,
}

/// The moments of the targets y = r + γ (1 − d) V(s′) of some steps.
#[derive(Clone, Copy)]
pub struct Moments {
    pub count: f64,
    pub mean: f64,
    /// Σ (y − mean)²
    pub squares: f64,
    /// Σ (y − mean)³, but for the rewards' scatter within an outcome.
    pub cubes: f64,
}

/// The mean target of an outcome.
#[inline]
pub fn target(tally: &OutcomeTally, gamma: f64, values: &[f64]) -> f64 {
    let next_value = if tally.terminated { 0.0 } else { values[tally.next as usize] };
    bellman::target(tally.mean_reward, gamma, next_value)
}

/// At γ = 1, a chance loop in the log can make a value infinite. It counts as the nearest finite
/// one, and an undefined value as the lowest.
pub fn made_finite(values: &[f64]) -> Vec<f64> {
    let finite = values.iter().filter(|value| value.is_finite());
    let (low, high) = finite.fold((0.0, 0.0), |(low, high), &v| (v.min(low), v.max(high)));
    values.iter().map(|value| value.max(low).min(high)).collect()
}

impl<'a> LogSample<'a> {
    pub fn whole(log: &'a Log) -> Self {
        Self { log, counts: &log.counts }
    }

    /// N(s,a)
    #[inline]
    pub fn visits(self, pair: usize) -> f64 {
        self.counts.visits(self.log.stage_of(pair).1)
    }

    /// The pairs of `state` that the sample shows.
    pub fn tried(self, state: usize) -> impl Iterator<Item = usize> + Clone + 'a {
        self.log.shape().pairs_of(state).filter(move |&pair| self.visits(pair) > 0.0)
    }

    /// The outcomes of consecutive `pairs`.
    #[inline]
    pub fn tallies(self, pairs: Range<usize>) -> impl Iterator<Item = OutcomeTally> + Clone + 'a {
        pairs.flat_map(move |pair| {
            let (stage, pair) = self.log.stage_of(pair);
            self.counts.tallies(pair).iter().map(move |&tally| self.log.at_stage(stage, tally))
        })
    }

    /// The outcomes of `pair`, each as likely as it was frequent.
    pub fn outcomes(self, pair: usize) -> impl Iterator<Item = Outcome> + 'a {
        let visits = self.visits(pair);
        self.tallies(pair..pair + 1).map(move |tally| tally.outcome(tally.count / visits))
    }

    /// Whether some pair has had two outcomes, or paid two rewards.
    pub fn is_random(self) -> bool {
        let mut rows = (0..self.counts.pairs()).map(|pair| self.counts.tallies(pair));
        rows.any(|row| row.len() > 1 || row.iter().any(|tally| tally.scatter > 0.0))
    }

    /// The mean target of a tried `pair`: its Q.
    pub fn mean(self, pair: usize, gamma: f64, values: &[f64]) -> f64 {
        let weighted = self.tallies(pair..pair + 1).map(|t| t.count * target(&t, gamma, values));
        weighted.sum::<f64>() / self.visits(pair)
    }

    /// The moments of the targets of consecutive `pairs`, of which one must have been tried.
    pub fn moments(self, pairs: Range<usize>, gamma: f64, values: &[f64]) -> Moments {
        let (mut count, mut total) = (0.0, 0.0);
        self.tallies(pairs.clone()).for_each(|tally| {
            count += tally.count;
            total += tally.count * target(&tally, gamma, values);
        });
        let mut moments = Moments { count, mean: total / count, squares: 0.0, cubes: 0.0 };
        self.tallies(pairs).for_each(|tally| {
            let gap = target(&tally, gamma, values) - moments.mean;
            moments.squares += tally.count * gap * gap + tally.scatter;
            moments.cubes += gap * (tally.count * gap * gap + 3.0 * tally.scatter);
        });
        moments
    }

    /// The empirical model, in which each outcome is as likely as it was frequent.
    pub fn empirical_model(
        self,
        gamma: f64,
        past_data: impl Fn(usize) -> f64,
    ) -> Result<Mdp, ModelError> {
        self.model(gamma, past_data, |state| self.tried(state), |pair| self.outcomes(pair))
    }

    /// A model on the log's states, in which a state has the `pairs(state)` in that order.
    ///
    /// Where the data runs out, the episode ends for a reward of `past_data(state)`.
    pub fn model<Pairs: IntoIterator<Item = usize>, Outcomes: Iterator<Item = Outcome>>(
        self,
        gamma: f64,
        past_data: impl Fn(usize) -> f64,
        pairs: impl Fn(usize) -> Pairs,
        outcomes: impl Fn(usize) -> Outcomes,
    ) -> Result<Mdp, ModelError> {
        let (log, actions) = (self.log, self.log.logged.actions);
        let mut builder = MdpBuilder::new(gamma);
        for state in 0..log.shape().states() {
            builder.state();
            let first = log.shape().pairs_of(state).start;
            for pair in pairs(state) {
                builder.action(log.action_id(state, pair - first), outcomes(pair));
            }
            if log.goes_on(state) && self.tried(state).next().is_none() {
                builder.action(actions, [Outcome::ending_in(state, 1.0, past_data(state))]);
            }
        }
        let names = (0..actions).map(|action| log.logged.action_labels.get(action));
        let action_labels = Labels::named(names.chain([NO_DATA.into()]));
        builder.start(log.start()).labels(log.state_labels().clone(), action_labels);
        builder.build()
    }

    /// By state, the logged action that a `policy` of such a `model` takes first, if it has data.
    pub fn logged_actions(self, model: &Mdp, policy: &Policy) -> Vec<Option<usize>> {
        let logged = |state| {
            let id = model.action_id(state, policy.choices(state).next()?.0);
            (0..self.log.shape().actions(state)).find(|&a| self.log.action_id(state, a) == id)
        };
        (0..model.states()).map(logged).collect()
    }
}
