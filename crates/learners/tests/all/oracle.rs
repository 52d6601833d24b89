//! Every method against an oracle that tries all policies of a small model, in exact arithmetic.
//!
//! The oracle knows nothing of loops. It takes γ = 1 as the limit of a discount of 1 − 2⁻¹⁰⁰, at
//! which a finite total is exact far beyond 64 bits, and an infinite one is astronomical.

use learners::dp::{self, Error, Method, Options, Solution};
use mdp_core::random::{Role, Seed};
use mdp_core::{Mdp, MdpBuilder, Outcome, Policy};
use num_rational::BigRational as Exact;
use num_traits::{One, Signed, ToPrimitive, Zero};
use rand::RngExt;

fn exact(number: f64) -> Exact {
    Exact::from_float(number).unwrap()
}

/// V^π by Gauss-Jordan elimination, where `chance(state, action)` is π.
fn policy_values(mdp: &Mdp, chance: impl Fn(usize, usize) -> Exact) -> Vec<Exact> {
    let n = mdp.states();
    let gamma = exact(mdp.gamma()).min(Exact::one() - exact(2f64.powi(-100)));
    let mut rows = vec![vec![Exact::zero(); n + 1]; n];
    for (state, row) in rows.iter_mut().enumerate() {
        row[state] += Exact::one();
        for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
            let total: Exact = mdp.outcomes(pair).map(|o| exact(o.probability)).sum();
            for outcome in mdp.outcomes(pair) {
                let p = chance(state, action) * exact(outcome.probability) / &total;
                row[n] += &p * exact(outcome.reward);
                if !outcome.terminated {
                    row[outcome.next] -= p * &gamma;
                }
            }
        }
    }
    for pivot in 0..n {
        let unit: Vec<Exact> = rows[pivot].iter().map(|x| x / &rows[pivot][pivot]).collect();
        for row in &mut rows {
            let factor = row[pivot].clone();
            row.iter_mut().zip(&unit).for_each(|(x, u)| *x -= &factor * u);
        }
        rows[pivot] = unit;
    }
    rows.into_iter().map(|row| row[n].clone()).collect()
}

/// The best values over all policies that explore with chance `epsilon`.
fn best_values(mdp: &Mdp, epsilon: f64) -> Vec<Exact> {
    let choices = |state| mdp.shape().actions(state).max(1);
    let before = |state| (0..state).map(choices).product::<usize>();
    let values = (0..before(mdp.states())).map(|policy| {
        policy_values(mdp, |state, action| {
            let is_greedy = policy / before(state) % choices(state) == action;
            let greedy = if is_greedy { Exact::one() - exact(epsilon) } else { Exact::zero() };
            greedy + exact(epsilon) / exact(choices(state) as f64)
        })
    });
    values.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect()).unwrap()
}

#[track_caller]
fn assert_within_bound(solution: &Solution, truth: &[Exact], what: &str) {
    for (&value, truth) in solution.values().iter().zip(truth) {
        let rounded = truth.to_f64().unwrap();
        if rounded.abs() > 1e18 {
            assert_eq!(value, rounded * f64::INFINITY, "{what}");
        } else {
            assert!(value.is_finite(), "{what}: {value} for {rounded}");
            let (error, bound) = ((exact(value) - truth).abs(), solution.error_bound());
            assert!(
                error <= exact(bound) + exact(1e-20),
                "{what}: {value} ± {bound} for {rounded}"
            );
        }
    }
}

/// Up to four states, with many ties, free loops and rare exits.
fn random_model(case: u64, gamma: f64) -> Mdp {
    let mut random = Seed::new(3, case).generator(Role::Model);
    let palettes: [&[f64]; 4] = [
        &[0.0, 0.0, 1.0],
        &[0.0, -1.0, -2.0],
        &[0.0, 0.0, 1.0, -1.0, -3.0],
        &[0.1, -0.7, 1e3, -1e3],
    ];
    let (rewards, states) = (palettes[case as usize % 4], random.random_range(1..=4));
    let mut builder = MdpBuilder::new(gamma);
    for state in 0..states {
        builder.state();
        for action in 0..random.random_range(usize::from(state < 2)..=2) {
            let count = random.random_range(1..=2);
            let outcome = |_| Outcome {
                probability: [1.0, 1.0, 3.0, 1e-3][random.random_range(0..4)],
                next: random.random_range(0..states),
                reward: rewards[random.random_range(0..rewards.len())],
                terminated: random.random_bool(0.25),
            };
            builder.action(action, (0..count).map(outcome));
        }
    }
    builder.normalize(true);
    builder.build().unwrap()
}

fn has_no_total(error: &Error) -> bool {
    matches!(error, Error::NeverSettles { .. } | Error::BothInfinities { .. })
}

#[test]
fn every_method_is_within_its_bound_and_its_policy_earns_its_values() {
    let (mut solved, mut infinite) = (0, 0);
    for case in 0..400 {
        let gamma = [1.0, 1.0, 1.0, 0.0, 0.5, 0.9, 0.999][case as usize % 7];
        let mdp = random_model(case, gamma);
        let truth = best_values(&mdp, 0.0);
        for method in Method::all() {
            let what = format!("case {case}, {method:?}");
            match dp::solve(&mdp, &Options { method, ..Options::default() }) {
                Ok(solution) => {
                    assert_within_bound(&solution, &truth, &what);
                    let chance = |s, a| exact(solution.policy().probability(s, a));
                    assert_within_bound(&solution, &policy_values(&mdp, chance), &what);
                    assert!(solution.error_bound() < 1e-6, "{what}");
                    solved += 1;
                    infinite += usize::from(solution.values().iter().any(|v| v.is_infinite()));
                }
                // Only rewards of both signs can leave a total undefined.
                Err(error) => {
                    assert!(gamma == 1.0 && case % 4 > 1 && has_no_total(&error), "{what}: {error}")
                }
            }
        }
    }
    assert!(solved > 1900 && infinite > 100, "{solved} solved, {infinite} with infinities");
}

#[test]
fn so_are_a_given_policy_and_the_best_exploring_one() {
    for case in 0..120 {
        let mdp = random_model(case, [1.0, 0.9, 0.99][case as usize % 3]);
        let options = Options::default();
        let uniform = dp::evaluate(&mdp, &Policy::uniform(mdp.shape()), &options);
        for (epsilon, found) in
            [(1.0, uniform), (0.1, dp::solve_epsilon_greedy(&mdp, 0.1, &options))]
        {
            let what = format!("case {case}, ε = {epsilon}");
            match found {
                Ok(solution) => assert_within_bound(&solution, &best_values(&mdp, epsilon), &what),
                Err(error) => assert!(case % 4 > 1 && has_no_total(&error), "{what}: {error}"),
            }
        }
    }
}

#[test]
fn a_loose_tolerance_is_still_a_true_bound() {
    for case in 0..60 {
        let mdp = random_model(case, 0.99);
        let options =
            Options { tolerance: Some(0.5), method: Method::ValueIteration, ..Options::default() };
        let solution = dp::solve(&mdp, &options).unwrap();
        assert!(solution.error_bound() <= 0.5);
        assert_within_bound(&solution, &best_values(&mdp, 0.0), &format!("case {case}"));
    }
}
