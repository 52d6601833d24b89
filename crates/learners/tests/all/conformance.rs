//! What every learner must do. Each test runs on the whole catalog.

use std::sync::Arc;

use learners::dp::{self, Options};
use learners::{Algorithm, Estimate, Learner, Target, Task, catalog, conformance};
use mdp_core::random::Seed;
use mdp_core::settings::Spec;
use mdp_core::{Ending, Mdp, Outcome, Policy, Shape, Simulator, Transition};

use crate::{assert_near, end, go, model};

pub const EXPLORERS: [&str; 4] = ["r-max", "psrl", "ucbvi", "ucrl2"];

/// The learners of a discounted return.
pub fn names() -> impl Iterator<Item = &'static str> {
    let discounts = |name: &&str| {
        algorithm(name, &Shape::new([])).criteria().contains(mdp_core::Criterion::Total)
    };
    catalog::ENTRIES.iter().map(|entry| entry.name).filter(discounts)
}

pub fn algorithm(spec: &str, shape: &Shape) -> Box<dyn Algorithm> {
    catalog::build(&spec.parse().unwrap(), &Arc::new(Policy::uniform(shape))).unwrap().0
}

pub fn learner(spec: &str, actions: &[usize], gamma: f64) -> Box<dyn Learner> {
    let task = Task::new(Shape::new(actions.iter().copied()), gamma, 0.0..=1.0, 100);
    algorithm(spec, &task.shape).learner(&task, Seed::new(0, 0))
}

/// `name`, with those of the `wanted` settings that it has.
fn with(name: &str, wanted: &str) -> String {
    let bare: Spec = name.parse().unwrap();
    let has = |setting: &&str| crate::has_setting(&bare, setting.split('=').next().unwrap());
    wanted.split(',').filter(has).fold(name.to_owned(), |spec, setting| spec + ":" + setting)
}

/// Shows `learner` some (state, reward, next state, ending) in a world of one action.
pub fn show(learner: &mut dyn Learner, steps: &[(usize, f64, usize, Ending)]) -> Vec<f64> {
    for &(state, reward, next, ending) in steps {
        let action = learner.act(state);
        learner.observe(&Transition { state, action, reward, next, ending });
    }
    learner.estimate().state_values()
}

pub fn entries(estimate: Estimate) -> Vec<f64> {
    match estimate {
        Estimate::States(v) => v,
        Estimate::Actions(q) => q.entries().to_vec(),
    }
}

/// The mean table of eight runs.
pub fn learned(spec: &str, mdp: &Mdp, time_limit: u32, steps: u64) -> Vec<f64> {
    let world = Simulator::new(mdp, time_limit).unwrap();
    let seeds: Vec<Seed> = (0..8).map(|index| Seed::new(0, index)).collect();
    let mut runs = algorithm(spec, mdp.shape()).batch(&world, &seeds);
    runs.advance(steps);
    let tables: Vec<_> = (0..8).map(|run| entries(runs.estimate(run))).collect();
    (0..tables[0].len()).map(|i| tables.iter().map(|table| table[i]).sum::<f64>() / 8.0).collect()
}

/// Every value starts at 4, each step is learned from once, and γ = α = λ = ½.
const BY_HAND: &str = "initial=4,alpha=0.5,lambda=0.5,replays=0,planning=0";

#[test]
fn one_episode_gives_the_values_worked_by_hand() {
    for name in names() {
        // State 0 pays 1 and leads to state 1, which pays 10 and ends. The return from 0 is 6.
        let want = match name {
            "mc" | "mc-prediction" | "n-step-td" | "n-step-sarsa" | "reinforce" => [5.0, 7.0],
            // δ = −1 and then 6, of which state 0 gets α γ λ.
            "td-lambda" | "sarsa-lambda" | "q-lambda" => [4.25, 7.0],
            "off-policy-mc" | "certainty-equivalence" => [6.0, 10.0],
            _ if EXPLORERS.contains(&name) => [6.0, 10.0],
            "prioritized-sweeping" => [3.0, 10.0],
            // One table moves, and the mean of the two is reported.
            "double-q" => [3.75, 5.5],
            _ => [3.5, 7.0],
        };
        let episode = [(0, 1.0, 1, Ending::Continuing), (1, 10.0, 0, Ending::Terminated)];
        assert_eq!(
            show(&mut *learner(&with(name, BY_HAND), &[1, 1], 0.5), &episode),
            want,
            "{name}"
        );
    }
}

#[test]
fn a_cut_bootstraps_and_no_window_or_trace_outlives_it() {
    for name in names() {
        let mut learner = learner(&with(name, BY_HAND), &[1, 1, 1], 0.5);
        // The target is 10 + ½ · 4.
        let want = match name {
            "off-policy-mc" | "prioritized-sweeping" | "certainty-equivalence" => 12.0,
            // They have no initial value, and a state in which nothing was tried is worth 0.
            _ if EXPLORERS.contains(&name) => 10.0,
            "double-q" => 6.0,
            _ => 8.0,
        };
        assert_eq!(show(&mut *learner, &[(0, 10.0, 1, Ending::Truncated)])[0], want, "{name}");
        assert_eq!(show(&mut *learner, &[(2, 99.0, 1, Ending::Terminated)])[0], want, "{name}");
    }
}

#[test]
fn a_time_limit_is_not_an_end_and_an_end_masks_the_bootstrap() {
    for name in names() {
        let endless = model(0.5, &[&[go(0, 1.0)]]);
        assert_near(&learned(name, &endless, 2, 3000), &[2.0], 1e-3, name);
        assert_near(&learned(name, &model(0.5, &[&[end(1.0)]]), 1, 3000), &[1.0], 1e-3, name);
    }
}

#[test]
fn none_makes_a_classic_mistake() {
    // In these models every policy has the same values, so each entry of Q is also V.
    let worked_by_hand: [(&str, &[f64]); 7] = [
        ("one-step", &[1.0]),
        ("two-steps", &[0.9, 1.0]),
        ("three-rewards", &[2.71, 1.9, 1.0]),
        ("valuable-end", &[0.0, 1.0]),
        ("terminal-state", &[1.0]),
        ("time-limit", &[0.9, 1.0, 0.0, 1.0]),
        ("separate-episodes", &[0.0, 1.0, 0.0]),
    ];
    let models = conformance::models();
    for name in names() {
        for (title, want) in worked_by_hand {
            let mdp = &models[title];
            let got = learned(name, mdp, mdp.default_time_limit(), 6000);
            assert_near(&got[..want.len()], want, 0.01, &format!("{name} on {title}"));
        }
        let choice = learned(name, &models["choice"], 100, 6000);
        assert!(choice[0] > -0.1, "{name} does worse than acting at random: {choice:?}");
    }
}

#[test]
fn an_illegal_action_is_neither_taken_nor_worth_zero() {
    // The simulator panics on an illegal action.
    let mdp = conformance::models()["fewer-actions"].clone().with_gamma(0.5).unwrap();
    for name in names() {
        for explore in ["epsilon-greedy", "softmax", "count-bonus"] {
            let spec = with(name, &format!("explore={explore}"));
            assert_near(&learned(&spec, &mdp, 50, 3000)[..1], &[-0.5], 0.01, &spec);
        }
    }
}

#[test]
fn ties_are_broken_uniformly() {
    // UCRL2 keeps to one action until its count doubles, so only its first choices are ties.
    for name in names().filter(|&name| name != "ucrl2") {
        let (mut learner, mut shares) = (learner(&with(name, "epsilon=0"), &[3], 0.5), [0.0; 3]);
        for _ in 0..6000 {
            let action = learner.act(0);
            learner.observe(&Transition {
                state: 0,
                action,
                reward: 0.0,
                next: 0,
                ending: Ending::Terminated,
            });
            shares[action] += 1.0 / 6000.0;
        }
        assert_near(&shares, &[1.0 / 3.0; 3], 0.03, name);
    }
}

/// Random moves and rewards, on which Q*, V^π and the best ε-greedy values are far apart.
pub fn stochastic_model() -> Mdp {
    let wander = vec![Outcome::to(1, 0.7, 1.0), Outcome::to(0, 0.3, -1.0)];
    let gamble = vec![Outcome::ending_in(0, 0.2, 4.0), Outcome::to(0, 0.8, 0.0)];
    model(0.7, &[&[wander, go(0, -2.0)], &[gamble, end(-3.0), go(0, -1.0)]])
}

#[test]
fn each_converges_to_the_target_that_it_declares() {
    let (mdp, options) = (stochastic_model(), Options::default());
    for name in names() {
        let spec = with(name, "epsilon=0.4,temperature=3");
        let q = |solution: dp::Solution| solution.action_values(&mdp).entries().to_vec();
        let want = match algorithm(&spec, mdp.shape()).target() {
            Target::Optimal => q(dp::solve(&mdp, &options).unwrap()),
            Target::EpsilonGreedy(e) => q(dp::solve_epsilon_greedy(&mdp, e, &options).unwrap()),
            Target::PolicyValues(p) => dp::evaluate(&mdp, &p, &options).unwrap().values().to_vec(),
            Target::OptimalValues => dp::solve(&mdp, &options).unwrap().values().to_vec(),
            Target::Soft(t) => q(dp::solve_soft(&mdp, t, &options).unwrap()),
            Target::Own { .. } | Target::Unknown => panic!("{name} declares no target"),
        };
        assert_near(&learned(&spec, &mdp, 6, 60_000), &want, 0.06, &spec);
    }
}

#[test]
fn a_setting_that_is_out_of_range_or_unknown_is_refused() {
    let bad = "alpha=0 alpha=1.5 alpha=NaN alpha=2/n epsilon=-0.1 epsilon=auto lambda=2 n=0 \
               initial=inf capacity=0 planning=-1 explore=boltzman temperature=0 beta=-1 alhpa=0.1";
    for (name, setting) in names().flat_map(|name| bad.split(' ').map(move |bad| (name, bad))) {
        let spec = format!("{name}:{setting}");
        let message = catalog::resolve(&spec.parse().unwrap()).expect_err(&spec).to_string();
        assert!(message.contains(setting.split('=').next().unwrap()), "{message}");
    }
}
