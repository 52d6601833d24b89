//! The learners that plan in order to explore, and the models that are hard to explore.

use learners::dp::{self, Options};
use learners::{Batch, Budget, Estimate, Learner, Task};
use mdp_core::random::Seed;
use mdp_core::{Criterion, Ending, Mdp, Policy, Shape, Simulator, Transition};

use crate::conformance::{EXPLORERS, algorithm, entries, stochastic_model};
use crate::{assert_near, builtin, end, go, model};

fn start_value(mdp: &Mdp) -> f64 {
    mdp.start_value(dp::solve(mdp, &Options::default()).unwrap().values())
}

fn runs<'a>(spec: &str, world: &'a Simulator, seeds: u64) -> Batch<'a> {
    let seeds: Vec<Seed> = (0..seeds).map(|index| Seed::new(0, index)).collect();
    let mut runs = algorithm(spec, world.shape()).batch(world, &seeds);
    runs.count_visits();
    runs
}

fn greedy(estimate: Estimate) -> Policy {
    let Estimate::Actions(q) = estimate else { panic!("control learns Q") };
    Policy::greedy(&q)
}

#[test]
fn deep_sea_hides_one_treasure_behind_shuffled_actions() {
    for size in [1, 2, 7] {
        let mdp = builtin(&format!("deep-sea:size={size},cost=0"));
        let uniform = dp::evaluate(&mdp, &Policy::uniform(mdp.shape()), &Options::default());
        assert_near(&uniform.unwrap().values()[..1], &[0.5f64.powi(size)], 1e-12, "by chance");
        assert_near(
            &[start_value(&builtin(&format!("deep-sea:size={size}")))],
            &[0.99],
            1e-12,
            "V*",
        );
    }
    assert_ne!(builtin("deep-sea:seed=1"), builtin("deep-sea:seed=2"));
}

#[test]
fn six_arms_is_worth_the_wait_for_the_last_room() {
    // V = γ (0.01 · 6000 / (1 − γ) + 0.99 V)
    let by_hand = 0.95 * 0.01 * 120_000.0 / (1.0 - 0.95 * 0.99);
    assert_near(&[start_value(&builtin("six-arms"))], &[by_hand], 1e-6, "V*");
}

#[test]
fn the_access_control_queue_has_the_gain_that_numpy_finds() {
    // From relative value iteration in numpy, on a model written from the book.
    let mdp = builtin("access-control").with_criterion(Criterion::Average).unwrap();
    let solution = dp::solve(&mdp, &Options::default()).unwrap();
    assert_near(solution.gains().unwrap(), &[2.747641950572; 44], 1e-9, "the gain");
}

/// A bandit of two arms with rewards from 0 to 1, after each arm has paid so many times so much.
fn bandit(spec: &str, seed: u64, arms: [(usize, f64); 2]) -> Box<dyn Learner> {
    let task = Task::new(Shape::new([2]), 0.0, 0.0..=1.0, 100);
    let seed = Seed::new(0, seed);
    let mut learner = algorithm(spec, &task.shape).learner(&task, seed);
    for (action, (times, reward)) in arms.into_iter().enumerate() {
        let step = Transition { state: 0, action, reward, next: 0, ending: Ending::Terminated };
        (0..times).for_each(|_| learner.observe(&step));
    }
    learner
}

#[test]
fn each_bonus_has_the_size_that_its_equation_gives() {
    // Arm 0 has 4 tries and arm 1 has 64. The last step calls for a plan, at t = 68.
    let (ucbvi_log, ucrl2_log) =
        ((5.0 * 2.0 * 68.0 / 0.05f64).ln(), (2.0 * 2.0 * 68.0 / 0.05f64).ln());
    let leads = [
        ("ucbvi:bound=hoeffding,scale=0.01", 0.07 * ucbvi_log * (1.0 / 2.0 - 1.0 / 8.0)),
        ("ucbvi:scale=0.01", 0.14 / 3.0 * ucbvi_log * (1.0 / 4.0 - 1.0 / 64.0)),
        ("ucrl2:scale=0.1", 0.1 * (3.5 * ucrl2_log).sqrt() * (1.0 / 2.0 - 1.0 / 8.0)),
    ];
    for (spec, lead) in leads {
        let choice = |reward| bandit(spec, 0, [(4, 0.0), (64, reward)]).act(0);
        assert_eq!([choice(0.999 * lead), choice(1.001 * lead)], [0, 1], "{spec}");
    }
    let choice = |tries| bandit("r-max:tries=5", 0, [(tries, 0.0), (5, 0.99)]).act(0);
    assert_eq!([choice(4), choice(5)], [0, 1]);
}

#[test]
fn psrl_takes_an_arm_as_often_as_it_is_the_best_in_the_posterior() {
    // After n rewards of 0, a mean is 1/(n + 1) + √(2n + 1) / (n + 1)^1.5 times Student's t with n + 1
    // degrees of freedom. SciPy's integral of those two densities gives the chance for n = 1 and 3.
    let firsts = (0..20_000).filter(|&seed| bandit("psrl", seed, [(1, 0.0), (3, 0.0)]).act(0) == 0);
    assert_near(&[firsts.count() as f64 / 20_000.0], &[0.6137], 0.01, "share");
}

#[test]
fn psrl_keeps_one_draw_for_a_whole_episode() {
    let task = Task::new(Shape::new([2]), 0.5, 0.0..=1.0, 100);
    let mut learner = algorithm("psrl", &task.shape).learner(&task, Seed::new(0, 0));
    let mut episode = |_| {
        let actions = Vec::from_iter((1..=20).map(|step| {
            let (action, ending) = (learner.act(0), Ending::new(false, step == 20));
            learner.observe(&Transition { state: 0, action, reward: 0.0, next: 0, ending });
            action
        }));
        assert!(actions.iter().all(|&action| action == actions[0]), "{actions:?}");
        actions[0]
    };
    let chosen = Vec::from_iter((0..50).map(&mut episode));
    assert!(chosen.contains(&0) && chosen.contains(&1));
}

#[test]
fn each_explorer_finds_what_epsilon_greedy_does_not() {
    for (spec, steps) in [("river-swim", 5000), ("deep-sea:size=12", 30_000)] {
        let mdp = builtin(spec);
        let (world, best) = (Simulator::new(&mdp, 100).unwrap(), start_value(&mdp));
        for name in EXPLORERS.into_iter().chain(["certainty-equivalence"]) {
            let mut runs = runs(name, &world, 4);
            runs.advance(steps);
            let is_optimal = |&run: &usize| {
                let earned = dp::evaluate(&mdp, &greedy(runs.estimate(run)), &Options::default());
                mdp.start_value(earned.unwrap().values()) > 0.999 * best
            };
            let solved = (0..4).filter(is_optimal).count();
            let is_expected = if EXPLORERS.contains(&name) { solved == 4 } else { solved < 4 };
            assert!(is_expected, "{name} solved {spec} in {solved} of 4 runs");
        }
    }
}

#[test]
fn a_run_does_not_depend_on_when_it_is_measured() {
    let world = Simulator::new(&builtin("frozenlake"), 100).unwrap();
    for name in EXPLORERS.into_iter().chain(["certainty-equivalence"]) {
        let [mut paused, mut straight] = [2, 1].map(|seeds| runs(name, &world, seeds));
        for steps in [1, 30, 777, 2000] {
            paused.advance_to(Budget::steps(steps)).unwrap();
            paused.estimate(0);
        }
        straight.advance(2000);
        assert_eq!(paused.estimate(0), straight.estimate(0), "{name}");
        assert_ne!(paused.visits(0), paused.visits(1), "{name}");
    }
}

#[test]
fn certainty_equivalence_sees_the_steps_that_q_learning_takes() {
    let world = Simulator::new(&stochastic_model(), 6).unwrap();
    let [counted, plain] = ["certainty-equivalence", "q-learning"].map(|name| {
        let mut runs = runs(name, &world, 1);
        runs.advance(500);
        runs.visits(0)
    });
    assert_eq!(counted, plain);
}

#[test]
fn at_gamma_one_an_estimate_is_finite_and_its_policy_leaves_a_free_loop() {
    let costly_loop = Simulator::new(&model(1.0, &[&[go(0, -1.0)]]), 100).unwrap();
    let free_loop = Simulator::new(&model(1.0, &[&[go(0, 0.0), end(1.0)]]), 100).unwrap();
    for name in EXPLORERS.into_iter().chain(["certainty-equivalence"]) {
        let [costly, free] = [&costly_loop, &free_loop].map(|world| {
            let mut runs = runs(name, world, 1);
            runs.advance(500);
            runs.estimate(0)
        });
        assert_near(&entries(costly), &[-100.0], 1e-6, name);
        assert_eq!(greedy(free).action(0), Some(1), "{name}");
    }
}

#[test]
fn an_untried_action_does_not_outrank_a_costly_one() {
    let mut learner = bandit("certainty-equivalence", 0, [(0, 0.0), (3, -2.0)]);
    assert_eq!(greedy(learner.estimate()).action(0), Some(1));
    let ending = Ending::Terminated;
    learner.observe(&Transition { state: 0, action: 0, reward: -1.0, next: 0, ending });
    assert_eq!(entries(learner.estimate()), [-1.0, -2.0]);
}

#[test]
fn planning_keeps_within_its_allowance_on_a_large_model() {
    let world = Simulator::new(&builtin("garnet:states=3000"), 100).unwrap();
    for name in EXPLORERS {
        let mut runs = runs(&format!("{name}:planning=100"), &world, 1);
        runs.advance(20_000);
        // The last plan may overdraw by its own cost: here, less than 100 sweeps of 60,000 terms.
        assert!(runs.tally(0).updates < 100 * 21_000 + 100 * 60_000, "{name}");
    }
}

#[test]
fn under_the_average_reward_each_learns_the_gain_and_earns_it() {
    // Staying pays 1 a step. The round trip pays 0 and then 3.
    let mdp = model(0.1, &[&[go(0, 1.0), go(1, 0.0)], &[go(0, 3.0)]]);
    let world = Simulator::new(&mdp.with_criterion(Criterion::Average).unwrap(), u32::MAX).unwrap();
    for name in EXPLORERS.into_iter().chain(["certainty-equivalence"]) {
        let mut runs = runs(name, &world, 1);
        runs.advance(5000);
        assert_near(&[runs.gain(0).unwrap()], &[1.5], 1e-6, name);
        assert_near(&entries(runs.estimate(0)), &[-1.25, -0.75, 0.75], 1e-6, name);
        assert!(runs.tally(0).reward > 1.4 * 5000.0, "{name}");
    }
}
