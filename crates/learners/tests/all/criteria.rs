//! The total and the average reward, horizons and occupancy, on cases with known answers.

use std::sync::Arc;

use learners::dp::{self, Options, Progress, Solution, SolveError, SolveMethod};
use mdp_core::random::{Role, Seed};
use mdp_core::{Criterion, Mdp, MdpBuilder, ModelError, Outcome, Policy, bellman};
use rand::RngExt;

use crate::{assert_near, builtin, end, go, model};

fn solve(mdp: &Mdp) -> Solution {
    dp::solve(mdp, &Options::default()).unwrap()
}

fn average(mdp: Mdp) -> Mdp {
    mdp.with_criterion(Criterion::Average).unwrap()
}

fn actions(solution: &Solution) -> Vec<usize> {
    (0..solution.values().len()).filter_map(|state| solution.policy().action(state)).collect()
}

#[test]
fn a_losing_loop_beside_a_huge_one_is_not_free() {
    let detour =
        model(1.0, &[&[go(1, 1.0), go(2, -2e14)], &[go(0, -2.0), end(10.0)], &[go(0, 1e14)]]);
    let solution = solve(&detour);
    assert_near(&solution.values()[..2], &[11.0, 10.0], 1e-9, "V*");
    assert_eq!(solution.taken_as_even(), None);
}

#[test]
fn a_loop_that_earns_a_little_is_infinite() {
    let slight = model(1.0, &[&[go(1, 1.0), end(5.0)], &[go(0, -0.99999999999999)]]);
    let bet = vec![Outcome::to(0, 0.5, 1e16), Outcome::to(0, 0.5, -9999999999999998.0)];
    for mdp in [slight, model(1.0, &[&[bet]])] {
        assert_eq!(solve(&mdp).values()[0], f64::INFINITY);
    }
}

#[test]
fn a_loop_that_misses_by_its_own_rounding_is_taken_as_even_and_said_to_be() {
    let lap = model(1.0, &[&[go(1, 0.1), end(2.0)], &[go(2, 0.2)], &[go(0, -0.3)]]);
    let bet = vec![Outcome::to(0, 0.1, 9.0), Outcome::to(0, 0.9, -1.0)];
    for (mdp, values) in [(lap, &[2.0, 1.9, 1.7][..]), (model(1.0, &[&[bet]]), &[0.0])] {
        let solution = solve(&mdp);
        assert_near(solution.values(), values, 1e-9, "V*");
        assert_eq!(solution.taken_as_even(), Some(0));
    }
}

#[test]
fn rewards_shaped_by_a_decimal_potential_break_even_on_every_loop() {
    // Each step pays the rise in height, so from any state the best total is the way up to the exit.
    const STATES: usize = 120;
    for seed in 0..10 {
        let mut random = Seed::new(seed, 0).generator(Role::Model);
        let tenths: Vec<i32> = (0..STATES).map(|_| random.random_range(-50..=50)).collect();
        let mut builder = MdpBuilder::new(1.0);
        for state in 0..STATES {
            let to = |next: usize, p| {
                Outcome::to(next, p, f64::from(tenths[next] - tenths[state]) / 10.0)
            };
            builder.state().action(0, [to((state + 1) % STATES, 1.0)]);
            for action in 1..8 {
                let [a, b] =
                    [(); 2].map(|()| (state + STATES - 2 + random.random_range(0..5)) % STATES);
                let p = [0.5, 1.0 / 3.0, 2.0 / 7.0][action % 3];
                builder.action(action, [to(a, p), to(b, 1.0 - p)]);
            }
        }
        builder.action(8, end(20.0));
        let want: Vec<f64> =
            tenths.iter().map(|own| 20.0 + f64::from(tenths[STATES - 1] - own) / 10.0).collect();
        assert_near(solve(&builder.build().unwrap()).values(), &want, 1e-9, "V*");
    }
}

/// A walk that drifts back to its middle, between an exit that pays 0 and one that pays 1.
fn well(left: usize, right: usize) -> Mdp {
    let mut builder = MdpBuilder::new(1.0);
    for state in 0..=left + right {
        let up = if state < left {
            0.75
        } else if state == left {
            0.5
        } else {
            0.25
        };
        let higher = if state == left + right {
            Outcome::ending_in(0, up, 1.0)
        } else {
            Outcome::to(state + 1, up, 0.0)
        };
        let lower = if state == 0 {
            Outcome::ending_in(0, 1.0 - up, 0.0)
        } else {
            Outcome::to(state - 1, 1.0 - up, 0.0)
        };
        builder.state().action(0, [higher, lower]);
    }
    builder.build().unwrap()
}

#[test]
fn episodes_of_astronomical_length_still_get_a_bound() {
    // Each side is a resistance of Σ 3ᵏ, so the nearer exit is three times as likely. It takes 10³⁸ steps.
    let solution = solve(&well(81, 80));
    assert!(solution.error_bound() <= 1e-9);
    assert_near(&solution.values()[81..82], &[0.75], 1e-9, "the middle");

    let grid = builtin("gridworld:rows=7,cols=7,step_reward=0,goal_reward=1,gamma=1");
    let exploring = dp::solve_epsilon_greedy(&grid, 0.1, &Options::default()).unwrap();
    assert_near(&exploring.values()[..48], &[1.0; 48], 1e-9, "every path ends at the goal");
}

#[test]
fn a_trap_too_deep_for_any_precision_does_not_spoil_the_bound() {
    // State 0 may toss a coin, or wander in a well that exit_chances once in 3³⁰⁰ steps. The last state just wins.
    const DEPTH: usize = 300;
    let mut builder = MdpBuilder::new(1.0);
    for state in 0..DEPTH {
        let up = Outcome { terminated: state + 1 == DEPTH, ..Outcome::to(state + 1, 0.25, 0.0) };
        builder.state().action(0, [up, Outcome::to(state.saturating_sub(1), 0.75, 0.0)]);
        if state == 0 {
            builder.action(1, [Outcome::ending_in(0, 0.5, 1.0), Outcome::ending_in(0, 0.5, 0.0)]);
        }
    }
    builder.state().action(0, end(1.0));
    let solution = solve(&builder.build().unwrap());
    assert!(solution.error_bound() <= 1e-9, "{}", solution.error_bound());
    // From the rim, it falls back with chance 2/3.
    assert_near(
        &[solution.values()[0], solution.values()[DEPTH - 1]],
        &[0.5, 1.0 / 3.0],
        1e-9,
        "V*",
    );
}

#[test]
fn a_method_that_stops_at_its_cap_with_a_tight_bound_has_converged() {
    let rare_exit = vec![Outcome::ending_in(0, 1e-7, 1.0), Outcome::to(0, 1.0 - 1e-7, 0.0)];
    let options = Options { method: SolveMethod::ModifiedPolicyIteration, ..Options::default() };
    assert_near(
        dp::solve(&model(1.0, &[&[rare_exit]]), &options).unwrap().values(),
        &[1.0],
        1e-9,
        "V*",
    );
}

/// Howard (1960), chapter 5: cruise, wait at a stand, or wait for a radio call.
fn taxicab() -> Mdp {
    let row = |p: [f64; 3], r: [f64; 3]| {
        (0..3).map(|town| Outcome::to(town, p[town] / 16.0, r[town])).collect()
    };
    model(
        1.0,
        &[
            &[
                row([8., 4., 4.], [10., 4., 8.]),
                row([1., 12., 3.], [8., 2., 4.]),
                row([4., 2., 10.], [4., 6., 4.]),
            ],
            &[row([8., 0., 8.], [14., 0., 18.]), row([1., 14., 1.], [8., 16., 8.])],
            &[
                row([4., 4., 8.], [10., 2., 8.]),
                row([2., 12., 2.], [6., 4., 2.]),
                row([12., 1., 3.], [4., 0., 8.]),
            ],
        ],
    )
}

#[test]
fn howards_taxicab_waits_at_the_stand() {
    let mdp = average(taxicab());
    let solution = solve(&mdp);
    assert_near(solution.gains().unwrap(), &[1588.0 / 119.0; 3], 1e-9, "the gain");
    assert_near(
        &solution.occupancy(&mdp).unwrap(),
        &[8.0 / 119.0, 102.0 / 119.0, 9.0 / 119.0],
        1e-12,
        "shares",
    );
    assert_eq!(actions(&solution), [1, 1, 1]);
    assert_eq!(solution.best_actions(&mdp, 0), [1]);
    assert_eq!(
        actions(&solve(&taxicab())),
        [1, 1, 1],
        "infinite totals are told apart by their gains"
    );
}

#[test]
fn a_periodic_chain_has_relative_values_with_mean_zero() {
    let solution = solve(&average(model(1.0, &[&[go(1, 3.0)], &[go(0, 1.0)]])));
    assert_near(
        &[solution.gains().unwrap(), solution.values()].concat(),
        &[2.0, 2.0, 0.5, -0.5],
        1e-9,
        "g and h",
    );
}

#[test]
fn a_rare_link_does_not_spoil_the_relative_values() {
    // Up earns 1 until it breaks, and the repair costs 2, so g = 1 − 3p / (1 + p). A new machine also
    // earns 1 for 1/p steps, but 0.3 in the last, so its h is 0.7 below that of up, which is about 0.
    let p = 1e-9;
    let running = |own, last| vec![Outcome::to(own, 1.0 - p, 1.0), Outcome::to(1, p, last)];
    let solution =
        solve(&average(model(1.0, &[&[running(0, 1.0)], &[go(0, -2.0)], &[running(2, 0.3)]])));
    assert_near(solution.values(), &[0.0, -3.0, -0.7], 1e-8, "h");
    assert!(solution.values_bound() < 1e-12, "{}", solution.values_bound());
}

#[test]
fn a_tie_in_q_is_decided_by_what_is_earned_on_the_way() {
    // Staying earns 1 a step. So does going round, but it pays 2 before it pays 0.
    let solution = solve(&average(model(1.0, &[&[go(0, 1.0), go(1, 2.0)], &[go(0, 0.0)]])));
    assert_eq!(actions(&solution), [1, 0]);
    assert_near(solution.values(), &[0.5, -0.5], 1e-12, "h");
}

#[test]
fn an_action_that_changes_the_gain_has_an_infinite_q() {
    // The second action ends the episode, and the third does so once in 10¹² steps.
    let risky = vec![Outcome::to(0, 1.0 - 1e-12, 5.0), Outcome::ending_in(0, 1e-12, 5.0)];
    let mdp = average(model(1.0, &[&[go(0, 4.0), end(25.0), risky]]));
    let solution = solve(&mdp);
    assert_eq!(solution.action_values(&mdp).entries(), [0.0, f64::NEG_INFINITY, f64::NEG_INFINITY]);
    assert_eq!(solution.best_actions(&mdp, 0), [0]);

    let mdp = average(model(1.0, &[&[go(0, -4.0), end(-25.0)]]));
    let staying = Policy::deterministic(&mdp, vec![0]).unwrap();
    let solution = dp::evaluate(&mdp, &staying, &Options::default()).unwrap();
    assert_eq!(solution.action_values(&mdp).entries(), [0.0, f64::INFINITY]);
}

#[test]
fn relative_values_of_a_large_model_are_within_their_bound() {
    // Each step pays 2 and the fall in height, so the gain is 2, and h is the height less its mean.
    // Every state is as likely as any other in the long run, since each step is a permutation.
    let height = |state: usize| (state * state % 17) as f64;
    for (states, strides) in [(1009, [2, 3, 5]), (1009, [1, 1, 1])] {
        let mut builder = MdpBuilder::new(1.0);
        for state in 0..states {
            let step = |(shift, stride): (usize, usize)| {
                let next = (stride * state + shift) % states;
                Outcome::to(next, [0.5, 0.25, 0.25][shift], 2.0 + height(state) - height(next))
            };
            builder.state().action(0, strides.into_iter().enumerate().map(step));
        }
        let solution = solve(&average(builder.build().unwrap()));
        let mean = (0..states).map(height).sum::<f64>() / states as f64;
        let want: Vec<f64> = (0..states).map(|state| height(state) - mean).collect();
        assert!(solution.values_bound() <= 1e-9, "{}", solution.values_bound());
        assert_near(solution.values(), &want, solution.values_bound(), "h");
    }
}

#[test]
fn among_policies_that_all_end_the_one_with_the_best_total_is_chosen() {
    let solution = solve(&average(builtin("cliff")));
    assert_near(solution.gains().unwrap(), &vec![0.0; solution.values().len()], 1e-9, "the gain");
    assert_near(
        solution.values(),
        solve(&builtin("cliff")).values(),
        1e-6,
        "the bias is the total",
    );
}

#[test]
fn large_gains_are_the_limit_of_discounted_values() {
    for spec in [
        "garnet:states=3000,actions=4,branching=4",
        "garnet:states=150,actions=3,branching=100",
        "garnet:states=500,actions=2,branching=1",
        "river-swim:states=400",
        "forest:states=500",
    ] {
        let (mdp, gamma) = (average(builtin(spec)), 1.0 - 1e-10);
        let (solution, patient) = (solve(&mdp), solve(&builtin(spec).with_gamma(gamma).unwrap()));
        let limit: Vec<f64> = patient.values().iter().map(|value| (1.0 - gamma) * value).collect();
        let (gains, values) = (solution.gains().unwrap(), solution.values());
        assert!(solution.error_bound() <= 1e-9, "{spec}");
        assert_near(gains, &limit, 1e-6 * gains[0].abs(), spec);
        let shares = solution.occupancy(&mdp).unwrap();
        let reward = |s| mdp.mean_reward(mdp.shape().pair(s, solution.policy().action(s).unwrap()));
        let rewards: Vec<f64> = (0..mdp.states()).map(reward).collect();
        let means = [bellman::dot(&shares, &rewards), bellman::dot(&shares, values)];
        assert_near(&means, &[mdp.start_value(gains), 0.0], 1e-6 * gains[0].abs(), spec);
    }
}

#[test]
fn visits_times_rewards_are_the_value_of_the_start() {
    let horizon = Criterion::FiniteHorizon { steps: 30, gamma: 0.95 };
    for mdp in [
        builtin("garnet:states=2000,actions=3,branching=4"),
        builtin("gridworld:rows=30,cols=30,slip=0.2,gamma=1"),
        builtin("frozenlake").with_criterion(horizon).unwrap(),
    ] {
        let uniform = Policy::uniform(mdp.shape());
        let rewards = bellman::expectation_v(&mdp, &uniform, &vec![0.0; mdp.states()]);
        let evaluation = dp::evaluate(&mdp, &uniform, &Options::default()).unwrap();
        let value = mdp.start_value(evaluation.values());
        assert_near(
            &[bellman::dot(&evaluation.occupancy(&mdp).unwrap(), &rewards)],
            &[value],
            1e-8 * value.abs(),
            "V",
        );
    }
    let endless = model(1.0, &[&[go(1, 0.0)], &[go(1, 0.0)], &[go(2, 0.0)]]);
    let evaluation = dp::evaluate(&endless, &Policy::uniform(endless.shape()), &Options::default());
    assert_eq!(evaluation.unwrap().occupancy(&endless).unwrap(), [1.0, f64::INFINITY, 0.0]);
}

#[test]
fn a_terminal_value_keeps_an_absorbing_state_and_survives_unrolling_and_negation() {
    let mut builder = MdpBuilder::new(1.0);
    builder.state().action(0, go(0, 1.0)).action(1, go(1, -2.0)).state().action(0, go(1, 0.0));
    builder.absorbing_is_terminal(true).terminal_values(vec![0.0, 10.0]);
    let mdp = builder
        .build()
        .unwrap()
        .with_criterion(Criterion::FiniteHorizon { steps: 2, gamma: 1.0 })
        .unwrap();
    assert_eq!(solve(&mdp).values(), [9.0, 10.0]);
    assert_near(
        &solve(&mdp.clone().unrolled().unwrap()).values()[..2],
        &[9.0, 10.0],
        1e-9,
        "unrolled",
    );
    assert_eq!(solve(&mdp.with_sense(mdp_core::Sense::Minimize)).values(), [-2.0, -10.0]);
}

#[test]
fn a_horizon_past_the_limit_is_refused_at_once() {
    let mdp = builtin("taxi")
        .with_criterion(Criterion::FiniteHorizon { steps: 1 << 30, gamma: 1.0 })
        .unwrap();
    let error = dp::solve(&mdp, &Options::default()).unwrap_err();
    assert!(matches!(error, SolveError::Model(ModelError::TooLarge { .. })), "{error}");
}

#[test]
fn a_cancelled_solve_gives_no_answer() {
    let progress = Arc::new(Progress::default());
    progress.cancel();
    let options = Options { progress: Some(progress), ..Options::default() };
    let horizon = Criterion::FiniteHorizon { steps: 5, gamma: 1.0 };
    for criterion in [Criterion::with_discount(0.9), Criterion::Total, horizon, Criterion::Average]
    {
        let mdp = builtin("frozenlake").with_criterion(criterion).unwrap();
        assert_eq!(dp::solve(&mdp, &options).unwrap_err(), SolveError::Cancelled);
    }
}

/// A slippery square grid that never ends. One cell pays 1 and leads back to the first corner.
fn endless_grid(side: usize, step_reward: f64) -> Mdp {
    let (mut builder, prize) = (MdpBuilder::new(1.0), side / 2 * side + side / 3);
    for (state, y, x) in (0..side * side).map(|state| (state, state / side, state % side)) {
        let (down, right) = ((y + 1).min(side - 1), (x + 1).min(side - 1));
        let around = [(y.saturating_sub(1), x), (y, right), (down, x), (y, x.saturating_sub(1))];
        builder.state();
        for action in 0..4 {
            let step = |(turn, chance): (usize, f64)| match around[(action + turn) % 4] {
                _ if state == prize => Outcome::to(0, chance, 1.0),
                (y, x) => Outcome::to(y * side + x, chance, step_reward),
            };
            builder.action(action, [(0, 0.8), (1, 0.1), (3, 0.1)].map(step));
        }
    }
    average(builder.build().unwrap())
}

#[test]
fn rough_evaluations_do_not_keep_the_search_for_a_gain_going_in_circles() {
    // A lap is the shortest way to the prize, and then one step that pays it.
    let (side, cost) = (100, 0.01);
    let costing = endless_grid(side, -1.0);
    let mut to_prize = MdpBuilder::new(1.0);
    for state in 0..costing.states() {
        to_prize.state();
        let pairs = costing.shape().pairs_of(state).filter(|&pair| costing.mean_reward(pair) < 0.0);
        for (action, pair) in pairs.enumerate() {
            to_prize.action(action, costing.outcomes(pair));
        }
    }
    let to_prize = to_prize.build().unwrap();
    let swept = (0..400).fold(vec![0.0; side * side], |v, _| bellman::optimality_v(&to_prize, &v));
    let steps = -swept[0];
    let options = Options { tolerance: Some(1e-6), ..Options::default() };
    let solution = dp::solve(&endless_grid(side, -cost), &options).unwrap();
    let gain = (1.0 - cost * steps) / (steps + 1.0);
    assert_near(&solution.gains().unwrap()[..1], &[gain], 1e-6, "the gain");
}
