//! The Markov chain that a policy makes of the logged steps.
//!
//! In each state the chain replays a logged step, drawn from a mixture of groups of steps. A group
//! is those of one pair, or all those of the state, which stands for doing as the logger did.

use std::ops::Range;

use mdp_core::graph::{NONE, distances};
use mdp_core::{Mdp, MdpBuilder, ModelError, Outcome, Policy};

use super::sample::LogSample;
use super::{FitError, Log, TargetPolicy};
use crate::dp;

/// The steps of some consecutive pairs in one sample, and the chance of drawing from them.
#[derive(Clone)]
pub struct StepGroup<'a> {
    pub sample: LogSample<'a>,
    pub pairs: Range<usize>,
    pub visits: f64,
    pub probability: f64,
}

impl<'a> StepGroup<'a> {
    /// The steps of `pair`.
    pub fn of_pair(sample: LogSample<'a>, pair: usize, probability: f64) -> Self {
        Self { sample, pairs: pair..pair + 1, visits: sample.visits(pair), probability }
    }

    /// All the steps from `state`.
    pub fn of_state(sample: LogSample<'a>, state: usize, probability: f64) -> Self {
        let pairs = sample.log.shape().pairs_of(state);
        let visits = pairs.clone().map(|pair| sample.visits(pair)).sum();
        Self { sample, pairs, visits, probability }
    }

    fn outcomes(&self) -> impl Iterator<Item = Outcome> + 'a {
        let each = self.probability / self.visits;
        self.sample.tallies(self.pairs.clone()).map(move |tally| tally.outcome(each * tally.count))
    }
}

/// Whatever chance a state's groups lack is that of leaving the data.
pub struct SampledChain<'a> {
    pub log: &'a Log,
    groups: Vec<StepGroup<'a>>,
    /// By state, and one more: where its groups begin.
    first_group: Vec<usize>,
}

impl<'a> SampledChain<'a> {
    /// The chain in which `add_groups(state, groups)` gives each state its groups.
    pub fn new(log: &'a Log, mut add_groups: impl FnMut(usize, &mut Vec<StepGroup<'a>>)) -> Self {
        let (mut groups, mut first_group, mut row) = (Vec::new(), vec![0], Vec::new());
        for state in 0..log.shape().states() {
            add_groups(state, &mut row);
            groups.extend(row.drain(..).filter(|g| g.visits > 0.0 && g.probability > 0.0));
            first_group.push(groups.len());
        }
        Self { log, groups, first_group }
    }

    /// The logger's chain.
    pub fn of_logger(log: &'a Log) -> Self {
        Self::new(log, |state, groups| {
            groups.push(StepGroup::of_state(LogSample::whole(log), state, 1.0))
        })
    }

    /// The chain of `policy`, which leaves the data when it takes an action that was not logged.
    pub fn of_policy(log: &'a Log, policy: &TargetPolicy) -> Self {
        let group = |(pair, p)| StepGroup::of_pair(LogSample::whole(log), pair, p);
        Self::new(log, |state, groups| groups.extend(policy.logged(state).map(group)))
    }

    /// The same chain without the states that it cannot reach from the start.
    pub fn reachable(&self) -> Self {
        let reached = self.reached();
        Self::new(self.log, |state, groups| {
            groups.extend_from_slice(if reached[state] { self.groups(state) } else { &[] });
        })
    }

    /// By state: whether the chain can be there.
    pub fn reached(&self) -> Vec<bool> {
        let roots = self.log.starts.iter().enumerate().filter(|(_, count)| **count > 0.0);
        let successors = |state| {
            let outcomes = self.groups(state).iter().flat_map(StepGroup::outcomes);
            outcomes.filter(|outcome| !outcome.terminated).map(|outcome| outcome.next)
        };
        let steps = distances(self.log.shape().states(), roots.map(|(state, _)| state), successors);
        steps.into_iter().map(|steps| steps != NONE).collect()
    }

    pub fn groups(&self, state: usize) -> &[StepGroup<'a>] {
        &self.groups[self.first_group[state]..self.first_group[state + 1]]
    }

    /// The chance of leaving the data from `state`.
    pub fn leaves(&self, state: usize) -> f64 {
        const ROUNDING: f64 = 1e-9;
        let rest = 1.0 - self.groups(state).iter().map(|group| group.probability).sum::<f64>();
        if rest > ROUNDING && self.log.goes_on(state) { rest } else { 0.0 }
    }

    /// The chain as a model with no choices, in which leaving the data pays `unseen_value`.
    pub fn model(&self, gamma: f64, unseen_value: f64) -> Result<Mdp, ModelError> {
        let mut builder = MdpBuilder::new(gamma);
        for state in 0..self.log.shape().states() {
            builder.state();
            if self.log.goes_on(state) {
                let leaving = Outcome::ending_in(state, self.leaves(state), unseen_value);
                let outcomes = self.groups(state).iter().flat_map(StepGroup::outcomes);
                builder.action(0, outcomes.chain([leaving]));
            }
        }
        builder.start(self.log.start());
        builder.build()
    }
}

/// The values of a chain's `model`. At γ = 1 they are all NaN if some total reward is undefined.
pub fn values(model: &Mdp) -> Result<Vec<f64>, FitError> {
    match dp::evaluate(model, &Policy::uniform(model.shape()), &dp::Options::default()) {
        Ok(solution) => Ok(solution.values().to_vec()),
        Err(_) if model.gamma() == 1.0 => Ok(vec![f64::NAN; model.states()]),
        Err(error) => Err(error.into()),
    }
}

/// The expected discounted visits to each state of a chain's `model`.
pub fn occupancy(model: &Mdp) -> Result<Vec<f64>, FitError> {
    Ok(dp::occupancy(model, &Policy::uniform(model.shape()))?)
}
