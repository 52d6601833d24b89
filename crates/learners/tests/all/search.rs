//! The shortcuts of the default search and of backward induction, against methods that take none.

use std::ops::ControlFlow;
use std::sync::Arc;

use learners::dp::{self, Iteration, Options, Progress, SolveError, SolveMethod};
use mdp_core::{Criterion, Mdp, MdpBuilder, Outcome, bellman};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{assert_near, builtin};

fn solve(mdp: &Mdp, method: SolveMethod) -> dp::Solution {
    dp::solve(mdp, &Options { method, ..Options::default() }).unwrap()
}

/// Choose tomorrow's savings. A `ripple` in the reward gives Q many peaks.
fn savings(ripple: f64) -> Mdp {
    let mut builder = MdpBuilder::new(0.95);
    for (assets, income) in (0..160).map(|state| (state / 2, state % 2)) {
        builder.state();
        let cash = 1.04 * assets as f64 + 3.0 + 6.0 * income as f64;
        for saved in (0..80).filter(|&saved| (saved as f64) < cash) {
            let reward = (cash - saved as f64).sqrt() + ripple * (saved * 7 % 5) as f64;
            let to = |income, chance| Outcome::to(2 * saved + income, chance, reward);
            builder.action(saved, [to(income, 0.9), to(1 - income, 0.1)]);
        }
    }
    builder.build().unwrap()
}

/// Admit or refuse, and serve slowly or fast. With `closes`, an empty queue may end the episode.
fn queue(states: usize, gamma: f64, closes: bool) -> Mdp {
    let mut builder = MdpBuilder::new(gamma);
    for waiting in 0..states {
        builder.state();
        for (action, (arrive, serve)) in
            [(0.0, 0.2), (0.3, 0.2), (0.0, 0.4), (0.3, 0.4)].into_iter().enumerate()
        {
            let reward = 8.0 * arrive - 3.0 * serve - 0.02 * waiting as f64;
            let served = Outcome::to(waiting.saturating_sub(1), serve, reward);
            builder.action(
                action,
                [
                    Outcome::to((waiting + 1).min(states - 1), arrive, reward),
                    Outcome { terminated: closes && waiting == 0, ..served },
                    Outcome::to(waiting, 1.0 - arrive - serve, reward),
                ],
            );
        }
    }
    builder.build().unwrap()
}

/// A slippery lake, on which plain sweeps are slow enough to be over-relaxed.
fn lake(side: usize, holes: f64, gamma: f64) -> Mdp {
    let (mut random, goal) = (ChaCha8Rng::seed_from_u64(1), side * side - 1);
    let mut builder = MdpBuilder::new(gamma);
    for state in 0..=goal {
        builder.state();
        if state == goal || random.random_bool(holes) {
            continue;
        }
        let (y, x) = (state / side, state % side);
        let (down, right) = ((y + 1).min(side - 1), (x + 1).min(side - 1));
        let around = [(y.saturating_sub(1), x), (y, right), (down, x), (y, x.saturating_sub(1))];
        for action in 0..4 {
            let cells =
                [3, 0, 1].map(|turn| around[(action + turn) % 4]).map(|(y, x)| y * side + x);
            builder
                .action(action, cells.map(|to| Outcome::to(to, 1.0 / 3.0, f64::from(to == goal))));
        }
    }
    builder.build().unwrap()
}

#[test]
fn the_search_agrees_with_plain_policy_iteration() {
    for (name, mdp) in [
        ("one peak", savings(0.0)),
        ("many peaks", savings(0.4)),
        ("unordered actions", builtin("garnet:states=150,actions=40,branching=6")),
        ("a queue", queue(600, 0.999, false)),
        ("a discounted lake", lake(40, 0.1, 0.999)),
        ("an undiscounted lake", lake(30, 0.2, 1.0)),
        ("stakes", builtin("gambler:goal=200")),
    ] {
        let (fast, plain) =
            (solve(&mdp, SolveMethod::Auto), solve(&mdp, SolveMethod::PolicyIteration));
        assert!(fast.error_bound() <= 1e-9, "{name}: {}", fast.error_bound());
        assert_near(fast.values(), plain.values(), 2e-9, name);
    }
}

#[test]
fn an_earlier_solution_saves_work_and_changes_no_answer() {
    let average = |mdp: Mdp| mdp.with_criterion(Criterion::Average).unwrap();
    let garnet = |gamma| builtin(&format!("garnet:states=300,actions=5,branching=4,gamma={gamma}"));
    for (name, earlier, mdp, epsilon) in [
        ("a discount", savings(0.4), savings(0.401), 0.0),
        ("the average reward", average(savings(0.4)), average(savings(0.401)), 0.0),
        ("a goal", lake(40, 0.1, 0.99899), lake(40, 0.1, 0.999), 0.0),
        ("exploring", garnet(0.9499), garnet(0.95), 0.1),
    ] {
        let solve = |mdp, options| dp::solve_epsilon_greedy(mdp, epsilon, &options).unwrap();
        let (earlier, cold) =
            (solve(&earlier, Options::default()), solve(&mdp, Options::default()));
        let warm = solve(&mdp, Options::default().starting_from(&earlier));
        assert_near(warm.values(), cold.values(), 2e-9, name);
        assert!(warm.backups() < cold.backups(), "{name}: {}, {}", warm.backups(), cold.backups());
    }
}

#[test]
fn a_first_guess_that_is_far_off_does_no_harm() {
    let average = queue(100, 0.9, false).with_criterion(Criterion::Average).unwrap();
    for mdp in [savings(0.4), lake(12, 0.2, 1.0), builtin("cliff"), builtin("taxi"), average] {
        let expected = solve(&mdp, SolveMethod::Auto);
        let methods = [SolveMethod::Auto]
            .into_iter()
            .chain(SolveMethod::TEXTBOOK)
            .take(if mdp.criterion().has_gain() { 1 } else { 5 });
        for (method, size) in
            methods.flat_map(|method| [(method, 0.0), (method, 1e3), (method, 1e300)])
        {
            let first_values =
                Some((0..mdp.states()).map(|state| size * (state as f64).sin()).collect());
            let first_policy = Some(mdp_core::Policy::uniform(mdp.shape()));
            let found = dp::solve(
                &mdp,
                &Options { method, first_policy, first_values, ..Options::default() },
            );
            assert_near(
                found.unwrap().values(),
                expected.values(),
                2e-9,
                &format!("{method:?}, {size}"),
            );
        }
    }
}

#[test]
fn backward_induction_skips_no_action_that_is_best() {
    for (name, mdp) in [
        ("savings", savings(0.4)),
        ("a queue", queue(60, 1.0, false)),
        ("a queue that closes", queue(60, 1.0, true)),
        ("a lake", lake(8, 0.1, 1.0)),
        ("a garnet", builtin("garnet:states=50,actions=300,branching=2")),
    ] {
        let (steps, gamma) = (150, mdp.gamma());
        let timed = mdp.clone().with_criterion(Criterion::FiniteHorizon { steps, gamma }).unwrap();
        let solution = solve(&timed, SolveMethod::Auto);
        let mut values = vec![0.0; mdp.states()];
        for left in 1..=steps {
            let q = bellman::action_values(&mdp, &values);
            values = q.state_values();
            for (state, best) in values.iter().enumerate() {
                let chosen = solution.stages().unwrap().action(left, state);
                let loss = chosen.map_or(0.0, |action| best - q[(state, action)]);
                assert!(loss < 1e-10, "{name}: state {state} loses {loss} with {left} steps left");
            }
        }
        assert_near(solution.values(), &values, 1e-10, name);
    }
}

#[test]
fn a_tie_with_waiting_is_not_mended_one_state_at_a_time() {
    const STATES: usize = 5000;
    let mut builder = MdpBuilder::new(1.0);
    builder.state();
    for state in 1..STATES {
        let step = |next| Outcome::to(next, 0.5, f64::from(next == STATES));
        builder.state().action(0, [Outcome::to(state, 1.0, 0.0)]);
        builder.action(1, [step(state - 1), step(state + 1)]);
    }
    builder.state();
    let solution = solve(&builder.build().unwrap(), SolveMethod::Auto);
    assert_near(&solution.values()[STATES / 4..][..1], &[0.25], 1e-8, "a fair walk");
    assert!(solution.backups() < 600 * STATES as u64, "{} backups", solution.backups());
}

#[test]
fn a_cancelled_search_stops_at_once() {
    for mdp in [lake(40, 0.1, 0.999), queue(600, 0.999, false)] {
        for method in [SolveMethod::Auto].into_iter().chain(SolveMethod::TEXTBOOK) {
            let progress = Arc::new(Progress::default());
            progress.cancel();
            let options =
                Options { method, progress: Some(progress.clone()), ..Options::default() };
            assert_eq!(dp::solve(&mdp, &options).unwrap_err(), SolveError::Cancelled);
            assert!(progress.backups() <= 25 * mdp.states() as u64, "{method:?}");
        }
    }
}

#[test]
fn convergence_is_counted_in_work() {
    // Every row is full, so one policy is a quarter of the model.
    let mdp = builtin("garnet:states=30,actions=4,branching=30");
    let first = |method| {
        let mut work = 0;
        let until_first = |sweeps, _: &[f64]| {
            work = sweeps;
            if sweeps == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        dp::watch(&mdp, Iteration::Control(method), until_first).unwrap();
        work
    };
    assert_eq!(first(SolveMethod::ValueIteration), 1);
    assert_eq!(first(SolveMethod::ModifiedPolicyIteration), 1 + 20 / 4);
    // Elimination takes about n³/3 = 9,000 multiplications, and a sweep 3,600.
    assert_eq!(first(SolveMethod::PolicyIteration), 1 + 3);
}

#[test]
fn policy_iteration_goes_on_from_a_first_policy_that_is_worth_nothing() {
    // Always going left never reaches the goal, so the first evaluation leaves V at 0.
    let (mdp, mut last) = (builtin("frozenlake"), Vec::new());
    let keep = |_, values: &[f64]| {
        last = values.to_vec();
        ControlFlow::Continue(())
    };
    dp::watch(&mdp, Iteration::Control(SolveMethod::PolicyIteration), keep).unwrap();
    assert_near(&last, solve(&mdp, SolveMethod::Auto).values(), 1e-9, "the values");
}

/// 80 states whose steps are often all but sure, so that a policy's equations are ill-conditioned.
fn nearly_sure_steps(seed: u64) -> Mdp {
    let (mut random, mut builder) = (ChaCha8Rng::seed_from_u64(seed), MdpBuilder::new(1.0 - 1e-12));
    for _ in 0..80 {
        builder.state();
        for action in 0..random.random_range(1..=3) {
            let stray = 0.5f64.powi([1, 2, 20, 30, 40, 50][random.random_range(0..6)]);
            let reward = [0.0, 0.0, -1.0, 1.0, -3.0][random.random_range(0..5)];
            let to = |chance| Outcome::to(random.random_range(0..80), chance, reward);
            builder.action(action, [1.0 - stray, stray].map(to));
        }
    }
    builder.build().unwrap()
}

#[test]
fn a_discount_next_to_one_does_not_end_the_search_early() {
    for seed in 0..1000 {
        let solution = solve(&nearly_sure_steps(seed), SolveMethod::Auto);
        // Values are of the order of 1 / (1 − γ) = 10¹², so this is one part in 10⁹.
        assert!(solution.error_bound() <= 1e3, "seed {seed}: {}", solution.error_bound());
    }
}
