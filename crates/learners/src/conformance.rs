//! Small models, each built to expose one classic mistake in a learner.
//!
//! Every built-in learner is tested on them, and Python's `check_learner` marks a class with them.

use std::collections::BTreeMap;

use mdp_core::{Mdp, MdpBuilder, Outcome};

/// The models, by name. No step is random, and γ is 0.9.
pub fn models() -> BTreeMap<&'static str, Mdp> {
    let go = |next, reward| Outcome::to(next, 1.0, reward);
    let end = |next, reward| Outcome::ending_in(next, 1.0, reward);
    // Most episodes end in a last state that no learner acts in. Its value never changes, so a
    // missing terminal mask shows only in the models that are about it.
    let last = |state| [end(state, 0.0)];

    let one_step = model(&[&[end(1, 1.0)], &last(1)], &[0], None);
    let two_steps = model(&[&[go(1, 0.0)], &[end(2, 1.0)], &last(2)], &[0], None);
    let three_rewards =
        model(&[&[go(1, 1.0)], &[go(2, 1.0)], &[end(3, 1.0)], &last(3)], &[0], None);
    // An episode terminates in a state that has a value, or in one that has no action.
    let valuable_end = model(&[&[end(1, 0.0)], &[end(2, 1.0)], &last(2)], &[0, 1], None);
    let terminal_state = model(&[&[end(1, 1.0)], &[]], &[0], None);
    // The episodes from states 0 and 1 are truncated, just before a reward and just after one.
    let time_limit = model(
        &[&[go(3, 0.0)], &[go(2, 1.0)], &[end(4, 0.0)], &[end(4, 1.0)], &last(4)],
        &[0, 1, 2, 3],
        Some(1),
    );
    // The episode from state 0 is truncated, and that from 2 terminates. Only the one from 1 pays.
    let separate_episodes =
        model(&[&[go(2, 0.0)], &[end(3, 1.0)], &[end(3, 0.0)], &last(3)], &[0, 1, 2], Some(1));
    let choice =
        model(&[&[go(1, 0.0); 2], &[end(2, 1.0), end(2, -1.0)], &[end(2, 0.0); 2]], &[0, 1], None);
    // State 1 is worth less than the 0 that a table holds for the two actions that it lacks.
    let fewer_actions = model(&[&[go(1, 0.0); 3], &[end(2, -1.0)], &last(2)], &[0], None);

    BTreeMap::from([
        ("one-step", one_step),
        ("two-steps", two_steps),
        ("three-rewards", three_rewards),
        ("valuable-end", valuable_end),
        ("terminal-state", terminal_state),
        ("time-limit", time_limit),
        ("separate-episodes", separate_episodes),
        ("choice", choice),
        ("fewer-actions", fewer_actions),
    ])
}

/// Each of the `states` lists the one outcome of each of its actions.
fn model(states: &[&[Outcome]], starts: &[usize], time_limit: Option<u32>) -> Mdp {
    let mut builder = MdpBuilder::new(0.9);
    for actions in states {
        builder.state();
        for (id, &outcome) in actions.iter().enumerate() {
            builder.action(id, [outcome]);
        }
    }
    let chance = |state| f64::from(starts.contains(&state)) / starts.len() as f64;
    builder.start((0..states.len()).map(chance).collect()).time_limit(time_limit);
    builder.build().expect("these models are valid")
}
