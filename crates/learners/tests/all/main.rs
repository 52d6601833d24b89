//! Tests of `learners` through its public interface.

mod conformance;
mod criteria;
mod engine;
mod exploring;
mod interleaving;
mod methods;
mod offline;
mod oracle;
mod policies;
mod published;
mod rational;
mod scoring;
mod search;
mod solver;
mod traces;

use mdp_core::formats::ModelSource;
use mdp_core::{Mdp, MdpBuilder, Outcome};

fn builtin(spec: &str) -> Mdp {
    ModelSource::new(spec).load().unwrap()
}

/// A model that starts in state 0. Each state is a list of actions, and each action of outcomes.
fn model(gamma: f64, states: &[&[Vec<Outcome>]]) -> Mdp {
    let mut builder = MdpBuilder::new(gamma);
    for actions in states {
        builder.state();
        for (id, outcomes) in actions.iter().enumerate() {
            builder.action(id, outcomes.iter().copied());
        }
    }
    builder.start((0..states.len()).map(|state| f64::from(state == 0)).collect());
    builder.build().unwrap()
}

/// An action that surely pays `reward` and leads to `next`.
fn go(next: usize, reward: f64) -> Vec<Outcome> {
    vec![Outcome::to(next, 1.0, reward)]
}

/// An action that surely pays `reward` and terminates, in state 0, whose value must not count.
fn end(reward: f64) -> Vec<Outcome> {
    vec![Outcome::ending_in(0, 1.0, reward)]
}

#[track_caller]
fn assert_near(got: &[f64], want: &[f64], within: f64, what: &str) {
    let is_near = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= within;
    let all_near = got.len() == want.len() && got.iter().zip(want).all(is_near);
    assert!(all_near, "{what}: {got:?} is not within {within} of {want:?}");
}

/// Whether the learner of `spec` has the setting `key`. With `explore=softmax`, none has `epsilon`.
fn has_setting(spec: &mdp_core::settings::Spec, key: &str) -> bool {
    learners::catalog::resolve(spec).is_ok_and(|resolved| resolved.settings.contains_key(key))
}
