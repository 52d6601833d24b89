//! The solver on cases worked by hand, and on models large enough to take its fast paths.

use learners::dp::{self, Options, SolveError, SolveMethod};
use mdp_core::{ActionValues, Criterion, Mdp, MdpBuilder, Outcome, Policy, bellman};

use crate::{assert_near, builtin, end, go, model};

const INFINITY: f64 = f64::INFINITY;

fn solve(mdp: &Mdp) -> dp::Solution {
    dp::solve(mdp, &Options::default()).unwrap()
}

#[test]
fn a_free_loop_beats_paying_to_finish_and_loses_to_being_paid() {
    for (prize, value, action) in [(1.0, 1.0, 1), (-1.0, 0.0, 0)] {
        let solution = solve(&model(1.0, &[&[go(0, 0.0), end(prize)]]));
        assert_eq!((solution.values()[0], solution.policy().action(0)), (value, Some(action)));
    }
}

#[test]
fn infinite_values_stand_beside_finite_ones() {
    let risky = vec![Outcome::ending_in(0, 0.5, -1.0), Outcome::to(1, 0.5, -1.0)];
    let mdp = model(1.0, &[&[risky, end(-10.0)], &[go(1, -1.0)], &[go(2, 1.0), end(5.0)]]);
    assert_near(solve(&mdp).values(), &[-10.0, -INFINITY, INFINITY], 1e-9, "V*");
}

#[test]
fn a_loop_is_classed_by_its_mean_reward() {
    let lap = |back: f64| model(1.0, &[&[go(1, 2.0), end(7.0)], &[go(0, back)]]);
    assert_near(solve(&lap(-1.0)).values(), &[INFINITY; 2], 0.0, "it earns");
    assert_near(solve(&lap(-3.0)).values(), &[7.0, 4.0], 1e-9, "it costs");
}

#[test]
fn a_total_that_is_not_defined_is_an_error() {
    let swinging = model(1.0, &[&[go(1, 1.0)], &[go(0, -1.0)]]);
    assert!(matches!(
        dp::solve(&swinging, &Options::default()),
        Err(SolveError::NeverSettles { .. })
    ));
    let toss = vec![Outcome::to(1, 0.5, 0.0), Outcome::to(2, 0.5, 0.0)];
    let both = model(1.0, &[&[toss], &[go(1, 1.0)], &[go(2, -1.0)]]);
    let error = dp::solve(&both, &Options::default()).unwrap_err();
    assert_eq!(error, SolveError::BothInfinities { state: "0".into() });
}

#[test]
fn a_small_change_is_not_taken_for_a_small_error() {
    let rare_exit = vec![Outcome::ending_in(0, 1e-7, 1.0), Outcome::to(0, 1.0 - 1e-7, 0.0)];
    let mdp = model(1.0, &[&[rare_exit]]);
    assert_near(solve(&mdp).values(), &[1.0], 1e-9, "a rare exit");
    let slow = Options { method: SolveMethod::ValueIteration, ..Options::default() };
    match dp::solve(&mdp, &slow) {
        Ok(solution) => assert_near(solution.values(), &[1.0], 1e-9, "by value iteration"),
        Err(error) => assert!(matches!(error, SolveError::Unsettled { .. }), "{error}"),
    }
}

#[test]
fn a_tolerance_below_rounding_is_an_error_that_gives_the_bound() {
    let options = Options { tolerance: Some(1e-30), ..Options::default() };
    let error = dp::solve(&model(0.25, &[&[go(0, 1e12)]]), &options).unwrap_err();
    assert!(
        matches!(error, SolveError::Tolerance { reached, .. } if (1e-5..1e-2).contains(&reached))
    );
}

#[test]
fn policy_iteration_ends_from_a_policy_that_never_finishes() {
    let mdp = builtin("grid-4x4");
    let first_policy = Policy::deterministic(&mdp, vec![0; 16]).ok();
    let options =
        Options { method: SolveMethod::PolicyIteration, first_policy, ..Options::default() };
    assert_near(
        &dp::solve(&mdp, &options).unwrap().values()[..4],
        &[0.0, -1.0, -2.0, -3.0],
        1e-9,
        "V*",
    );
}

#[test]
fn backward_induction_agrees_with_putting_the_deadline_in_the_state() {
    let mdp = builtin("slippery-grid");
    let deadline = Criterion::FiniteHorizon { steps: 25, gamma: mdp.gamma() };
    let induced = solve(&mdp.clone().with_criterion(deadline).unwrap());
    let deadline = mdp_core::Criterion::FiniteHorizon { steps: 25, gamma: mdp.gamma() };
    let timed = solve(&mdp.clone().with_criterion(deadline).unwrap().unrolled().unwrap());
    assert_near(induced.values(), &timed.values()[..mdp.states()], 1e-9, "V*");
}

/// A model for each strategy of the default method.
const LARGE: [&str; 10] = [
    "garnet:states=6000,actions=8,branching=5",
    "garnet:states=300,actions=5,branching=100",
    "garnet:states=3000,actions=2,branching=1",
    "gridworld:rows=110,cols=110,walls=0.2,slip=0.2,gamma=0.95",
    "gridworld:rows=40,cols=40,walls=0.3,slip=0.1,gamma=1",
    "gridworld:rows=40,cols=40,walls=0.3,gamma=1",
    "gridworld:rows=40,cols=40,goal_reward=-50",
    "forest:states=3000",
    "river-swim:states=300",
    "car-rental:capacity=12",
];

#[test]
fn the_fast_paths_agree_with_plain_sweeps() {
    for spec in LARGE {
        let mdp = builtin(spec);
        let swept = (0..700).fold(vec![0.0; mdp.states()], |v, _| bellman::optimality_v(&mdp, &v));
        let solution = solve(&mdp);
        assert!(solution.error_bound() <= 1e-9, "{spec}");
        assert_near(solution.values(), &swept, 2e-9, spec);

        let quick = dp::start_value(&mdp, solution.policy(), &mut Vec::new()).unwrap();
        assert_near(&[quick], &[mdp.start_value(&swept)], 1e-7, spec);
    }
}

#[test]
fn a_run_of_policies_with_ties_is_scored_as_plain_sweeps_have_it() {
    for spec in LARGE {
        let mdp = builtin(spec).with_gamma(0.8).unwrap();
        let mut warm = Vec::new();
        // In more and more states, some actions drop out of the tie.
        for every in [usize::MAX, 7, 2, 1] {
            let q = ActionValues::from_fn(mdp.shape(), |state, action| {
                f64::from(state % every == 0 && (state + action) % 3 == 0)
            });
            let policy = Policy::greedy(&q);
            let swept = (0..130)
                .fold(vec![0.0; mdp.states()], |v, _| bellman::expectation_v(&mdp, &policy, &v));
            let score = dp::start_value(&mdp, &policy, &mut warm).unwrap();
            assert_near(&[score], &[mdp.start_value(&swept)], 1e-7, spec);
        }
    }
}

#[test]
fn the_bits_are_the_same_at_any_thread_count() {
    for mdp in [LARGE[0], LARGE[1], LARGE[3]].map(builtin) {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| solve(&mdp))
        });
        assert!(one.values() == three.values() && one.policy() == three.policy());
        assert_eq!(one.error_bound(), three.error_bound());
    }
}

#[test]
fn a_million_state_ring_overflows_no_stack() {
    const STATES: usize = 1_000_000;
    let mut builder = MdpBuilder::new(1.0);
    for state in 0..STATES {
        builder.state().action(0, go((state + 1) % STATES, 0.0));
    }
    builder.action(1, end(3.0));
    assert!(solve(&builder.build().unwrap()).values().iter().all(|&value| value == 3.0));
}
