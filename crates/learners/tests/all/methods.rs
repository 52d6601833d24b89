//! What is particular to one method, or ties two together.

use learners::{Target, Task, aliased};
use mdp_core::random::Seed;
use mdp_core::{Ending, Outcome, Shape, Transition};

use crate::conformance::{algorithm, entries, learned, learner, show, stochastic_model};
use crate::{assert_near, builtin, end, go, model};

#[test]
fn general_rules_collapse_to_simpler_ones() {
    let mdp = stochastic_model();
    for (general, simple) in [
        ("sarsa-lambda:lambda=0", "sarsa"),
        ("n-step-sarsa:n=1", "sarsa"),
        ("q-lambda:lambda=0", "q-learning"),
        ("td-lambda:lambda=0", "td0"),
        ("n-step-td:n=1", "td0"),
        ("expected-sarsa:epsilon=0,initial=9", "q-learning:epsilon=0,initial=9"),
        ("dyna-q:planning=0", "q-learning"),
        ("q-replay:replays=0", "q-learning"),
        ("q-replay:replays=0,freeze=1", "q-learning"),
    ] {
        assert_near(
            &learned(general, &mdp, 7, 500),
            &learned(simple, &mdp, 7, 500),
            1e-12,
            general,
        );
    }
}

#[test]
fn first_visit_gives_three_where_every_visit_gives_two_and_a_half() {
    let episode = [(0, 1.0, 0, Ending::Continuing), (0, 2.0, 0, Ending::Terminated)];
    for name in ["mc", "mc-prediction"] {
        for (visits, want) in [("first", 3.0), ("every", 2.5)] {
            let spec = format!("{name}:alpha=1/n,visits={visits}");
            assert_eq!(show(&mut *learner(&spec, &[1], 1.0), &episode), [want], "{spec}");
        }
    }
}

#[test]
fn a_revisit_replaces_a_trace_or_adds_to_it() {
    let episode = [(0, 0.0, 0, Ending::Continuing), (0, 8.0, 0, Ending::Terminated)];
    for (traces, want) in [("replacing", 4.0), ("accumulating", 6.0)] {
        let spec = format!("td-lambda:alpha=0.5,lambda=0.5,traces={traces}");
        assert_eq!(show(&mut *learner(&spec, &[1], 1.0), &episode), [want]);
    }
}

#[test]
fn an_exploring_action_cuts_watkinss_traces() {
    let mut learner = learner("q-lambda:alpha=1,lambda=1", &[1, 2], 1.0);
    let mut step = |state, action, reward, ending| {
        learner.act(state);
        learner.observe(&Transition { state, action, reward, next: 1, ending });
    };
    step(1, 0, 5.0, Ending::Terminated);
    step(0, 0, 0.0, Ending::Continuing);
    step(1, 1, -9.0, Ending::Terminated);
    assert_eq!(entries(learner.estimate()), [5.0, 5.0, -9.0]);
}

#[test]
fn a_frozen_table_holds_the_target_until_it_is_refreshed() {
    let mut learner = learner("q-replay:alpha=1,replays=0,freeze=3", &[1], 0.5);
    let values = [(); 4].map(|()| show(&mut *learner, &[(0, 1.0, 0, Ending::Continuing)])[0]);
    assert_eq!(values, [1.0, 1.0, 1.0, 1.5]);
}

#[test]
fn planners_weigh_outcomes_by_how_often_they_were_seen() {
    let lottery = vec![Outcome::ending_in(0, 0.1, 10.0), Outcome::to(1, 0.9, 0.0)];
    let mdp = model(0.9, &[&[lottery], &[end(0.0)]]);
    for spec in ["dyna-q:planning=20", "prioritized-sweeping", "prioritized-replay:priority=1"] {
        assert_near(&learned(spec, &mdp, 10, 30_000)[..1], &[1.0], 0.1, spec);
    }
}

#[test]
fn softmax_follows_its_weights_and_does_not_overflow() {
    let mut learner = learner("q-learning:explore=softmax,temperature=2,alpha=1", &[2], 0.5);
    for (action, reward) in [(0, 1e6), (1, 1e6 + 2.0 * 3f64.ln())] {
        learner.observe(&Transition {
            state: 0,
            action,
            reward,
            next: 0,
            ending: Ending::Terminated,
        });
    }
    let share = (0..8000).map(|_| learner.act(0)).sum::<usize>() as f64 / 8000.0;
    assert_near(&[share], &[0.75], 0.02, "the better action's share");
}

#[test]
fn optimism_and_the_count_bonus_find_what_greed_misses() {
    let mdp = model(0.9, &[&[end(1.0), go(1, -1.0)], &[end(5.0)]]);
    let found = |spec| learned(spec, &mdp, 10, 3000)[1];
    assert!(found("q-learning:epsilon=0") < 0.0);
    for spec in ["q-learning:epsilon=0,initial=9", "q-learning:explore=count-bonus,bonus=3"] {
        assert_near(&[found(spec)], &[3.5], 0.01, spec);
    }
}

#[test]
fn an_on_policy_target_follows_the_exploration() {
    let target = |spec| algorithm(spec, &Shape::new([2])).target();
    assert_eq!(target("sarsa:epsilon=0.3"), Target::EpsilonGreedy(0.3));
    assert_eq!(target("sarsa:epsilon=1/t^0.3"), Target::Optimal);
    assert_eq!(target("sarsa:explore=softmax"), Target::Unknown);
    assert_eq!(target("q-learning:explore=softmax"), Target::Optimal);
}

#[test]
fn the_default_step_size_keeps_up_with_a_long_horizon() {
    for name in ["q-learning", "sarsa", "td0"] {
        assert_near(
            &learned(name, &model(0.99, &[&[go(0, 1.0)]]), 100, 50_000),
            &[100.0],
            0.5,
            name,
        );
    }
}

#[test]
fn aliased_states_share_their_values_and_have_no_known_target() {
    let mdp = builtin("gridworld");
    let aliased = aliased(algorithm("q-learning:alpha=1", mdp.shape()), &mdp, &[0, 1, 2, 1, 4, 5]);
    let aliased = aliased.unwrap();
    assert_eq!(aliased.target(), Target::Unknown);
    let mut learner =
        aliased.learner(&Task::new(mdp.shape().clone(), 0.9, 0.0..=2.0, 100), Seed::new(0, 0));
    learner.observe(&Transition {
        state: 3,
        action: 0,
        reward: 2.0,
        next: 5,
        ending: Ending::Terminated,
    });
    assert_eq!(learner.estimate().state_values(), [0.0, 2.0, 0.0, 2.0, 0.0, 0.0]);
}
