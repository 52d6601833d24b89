//! Fingerprints, which tell one model or experiment from another.

use mdp_core::{Mdp, Policy};
use sha2::{Digest, Sha256};

use super::model::SolvedModel;
use crate::Experiment;

/// The SHA-256 of some numbers and texts.
#[derive(Default)]
struct Hasher(Sha256);

impl Hasher {
    fn number(&mut self, number: f64) {
        self.0.update(number.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as f64);
        self.0.update(text);
    }

    fn policy(&mut self, policy: &Policy) {
        for state in 0..policy.shape().states() {
            for action in 0..policy.shape().actions(state) {
                self.number(policy.probability(state, action));
            }
        }
    }

    fn hex(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

pub fn of_model(mdp: &Mdp) -> String {
    let mut hasher = Hasher::default();
    hasher.number(mdp.gamma());
    for (state, &start) in mdp.start().iter().enumerate() {
        hasher.text(&mdp.state_label(state));
        hasher.number(start);
        hasher.number(mdp.shape().actions(state) as f64);
        for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
            hasher.text(&mdp.action_label(state, action));
            hasher.number(mdp.outcomes(pair).len() as f64);
            for outcome in mdp.outcomes(pair) {
                let next = (outcome.next as u32) << 1 | u32::from(outcome.terminated);
                hasher.0.update(next.to_le_bytes());
                hasher.number(outcome.probability);
                hasher.number(outcome.reward);
            }
        }
    }
    hasher.hex()
}

/// Covers what files hold and not where they lie, so shards may come from different machines.
pub fn of_experiment(resolved: &Experiment, models: &[SolvedModel]) -> String {
    let mut hasher = Hasher::default();
    let mut experiment =
        Experiment { name: String::new(), title: None, figures: Vec::new(), ..resolved.clone() };
    for (entry, model) in experiment.models.iter_mut().zip(models) {
        let SolvedModel { facts, policy, behavior, .. } = model;
        hasher.text(&facts.hash);
        // The model's hash covers the discount, and with it an unrolled horizon.
        hasher.number(f64::from(facts.objective.sense.is_cost()));
        hasher.number(f64::from(facts.objective.criterion.has_gain()));
        hasher.policy(policy);
        behavior.iter().for_each(|behavior| hasher.policy(behavior));
        (entry.source, entry.policy, entry.behavior) = Default::default();
    }
    hasher.text(&serde_json::to_string(&experiment).expect("an experiment is plain data"));
    hasher.hex()[..16].to_owned()
}
