//! The model that a log describes, in which each outcome is as likely as it was frequent.
//!
//! Where the data runs out, the episode ends for a reward of `unseen_value`. It is never free.

use mdp_core::{Labels, Mdp, MdpBuilder, ModelError, Outcome};

use super::log::Edge;
use super::{Error, Log};

/// The one action of an unseen state.
const NO_DATA: &str = "(no data)";

impl Edge {
    pub(super) fn outcome(&self, probability: f64) -> Outcome {
        let Self { next, mean_reward, terminated, .. } = *self;
        Outcome { probability, next: next as usize, reward: mean_reward, terminated }
    }
}

impl Log {
    /// The outcomes of `pair`, with their frequencies.
    pub(super) fn outcomes(&self, pair: usize) -> impl Iterator<Item = Outcome> + '_ {
        let visits = self.pairs[pair].visits as f64;
        self.edges_of(pair).iter().map(move |edge| edge.outcome(edge.count as f64 / visits))
    }

    pub(super) fn start_distribution(&self) -> Vec<f64> {
        let total = self.starts.iter().sum::<u64>() as f64;
        self.starts.iter().map(|&count| count as f64 / total).collect()
    }

    /// A model on the log's states and pairs, whose outcomes are `outcomes(pair)`.
    pub(super) fn model<I: Iterator<Item = Outcome>>(
        &self,
        gamma: f64,
        unseen_value: f64,
        outcomes: impl Fn(usize) -> I,
    ) -> Result<Mdp, ModelError> {
        let mut builder = MdpBuilder::new(gamma);
        for state in 0..self.shape.states() {
            builder.state();
            for pair in self.shape.pairs_of(state) {
                builder.action(self.pairs[pair].action as usize, outcomes(pair));
            }
            if self.is_unseen(state) {
                builder.action(self.action_count, [Outcome::ending_in(state, 1.0, unseen_value)]);
            }
        }
        let actions = (0..self.action_count).map(|action| self.action_labels.get(action));
        let actions = Labels::named(actions.chain([NO_DATA.into()]));
        builder.start(self.start_distribution()).labels(self.state_labels.clone(), actions);
        builder.build()
    }

    /// What to assume where the data runs out, as it does at `state`: the value `given`, or else
    /// the lowest return that the log's rewards allow.
    pub(super) fn unseen_value(
        &self,
        state: usize,
        given: Option<f64>,
        gamma: f64,
    ) -> Result<f64, Error> {
        let (label, lowest) = (self.state_label(state).into(), self.lowest_reward);
        match given {
            Some(value) if value.is_finite() => Ok(value),
            Some(value) => {
                Err(Error::Option { name: "unseen value", value, expected: "a finite number" })
            }
            None if !self.marks_termination && self.is_unseen(state) => {
                Err(Error::MayBeTerminal { state: label })
            }
            None if gamma == 1.0 => Err(Error::NoLowestReturn { state: label }),
            // A cost is worst if it is paid for ever, and a gain if it is paid only once.
            None => Ok(lowest.min(lowest / (1.0 - gamma))),
        }
    }
}
