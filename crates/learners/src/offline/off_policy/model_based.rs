//! The value of a policy in the empirical model.
//!
//! Its interval comes from Rubin's Bayesian bootstrap over steps, which gives each step a random
//! weight. That needs only the counts, works on a log of one long episode, and never loses a pair.

use mdp_core::{Mdp, MdpBuilder, ModelError, Outcome, Policy};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Gamma, StandardNormal};

use super::{EstimateOptions, Interval, TargetPolicy};
use crate::dp;
use crate::offline::{Error, Log};

/// Returns the estimate, and the unseen value if it rests on one.
pub fn estimate(
    log: &Log,
    policy: &TargetPolicy,
    options: &EstimateOptions,
) -> Result<(Interval, Option<f64>), Error> {
    let mut chain = Chain { log, policy, gamma: options.gamma, unseen_value: 0.0 };
    let steps = chain.build(None)?.steps_to_act(None);
    let blind =
        (0..steps.len()).find(|&state| steps[state].is_some() && policy.unlogged(state) > 0.0);
    let unseen_value =
        blind.map(|s| log.unseen_value(s, options.unseen_value, options.gamma)).transpose()?;
    chain.unseen_value = unseen_value.unwrap_or(0.0);

    let (model, mut values) = (chain.build(None)?, Vec::new());
    let only_choice = Policy::uniform(model.shape());
    let value = dp::Scorer::new(&model).start_value(&only_choice, &mut values)?;
    let resampled = options.bootstrap(model.outcome_count(), |generator| {
        let model = chain.build(Some(generator))?;
        Ok(dp::Scorer::new(&model).start_value(&only_choice, &mut values.clone())?)
    });
    let resampled = resampled.into_iter().collect::<Result<_, Error>>()?;
    Ok((Interval::new(value, resampled), unseen_value))
}

/// The Markov chain that a policy makes of the empirical model.
struct Chain<'a> {
    log: &'a Log,
    policy: &'a TargetPolicy,
    gamma: f64,
    unseen_value: f64,
}

impl Chain<'_> {
    /// The chain of the log as it is, or with a generator, of one resample.
    fn build(&self, mut generator: Option<&mut ChaCha8Rng>) -> Result<Mdp, ModelError> {
        let log = self.log;
        let mut builder = MdpBuilder::new(self.gamma);
        let mut outcomes: Vec<Outcome> = Vec::new();
        for state in 0..log.shape.states() {
            builder.state();
            if log.shape.actions(state) == 0 && !log.is_unseen(state) {
                continue;
            }
            for (pair, p) in self.policy.logged(state) {
                let first = outcomes.len();
                for edge in log.edges_of(pair) {
                    let mut outcome = edge.outcome(weight(edge.count, &mut generator));
                    if let Some(generator) = generator.as_mut().filter(|_| edge.scatter > 0.0) {
                        let error = (edge.reward_variance() / edge.count as f64).sqrt();
                        outcome.reward += error * generator.sample::<f64, _>(StandardNormal);
                    }
                    outcomes.push(outcome);
                }
                let total: f64 = outcomes[first..].iter().map(|outcome| outcome.probability).sum();
                outcomes[first..].iter_mut().for_each(|outcome| outcome.probability *= p / total);
            }
            outcomes.push(Outcome::ending_in(
                state,
                self.policy.unlogged(state),
                self.unseen_value,
            ));
            builder.action(0, outcomes.drain(..));
        }
        builder.start(log.starts.iter().map(|&count| weight(count, &mut generator)).collect());
        builder.normalize(true);
        builder.build()
    }
}

/// The total weight of `count` steps. In a resample each is exponential, so their sum is gamma.
fn weight(count: u64, generator: &mut Option<&mut ChaCha8Rng>) -> f64 {
    match (generator, Gamma::new(count as f64, 1.0)) {
        (Some(generator), Ok(gamma)) => generator.sample(gamma),
        _ => count as f64,
    }
}
