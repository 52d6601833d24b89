//! Every criterion and method on small, nasty models, against [an exact oracle](crate::rational).
//!
//! A refusal counts as a failure, unless some policy of the model has no defined total.

use learners::dp::{self, Options, Solution, SolveError, SolveMethod};
use mdp_core::random::{Role, Seed};
use mdp_core::{Criterion, Mdp, MdpBuilder, Outcome, Policy};
use num_traits::{Signed, ToPrimitive};
use rand::RngExt;

use crate::rational::{Chain, Exact, Extended, Step, Total, exact};

/// Up to four states, with ties, free and nearly even loops, rare exits and mixed scales.
fn random_model(case: u64, criterion: Criterion) -> Mdp {
    let mut random = Seed::new(3, case).generator(Role::Model);
    let palettes: [&[f64]; 7] = [
        &[0.0, 0.0, 1.0],
        &[0.0, -1.0, -2.0],
        &[0.0, 0.0, 1.0, -1.0, -3.0],
        &[0.1, -0.7, 1e3, -1e3],
        &[0.1, 0.2, -0.3],
        &[1.0, -1.0, -1.00000000000005, -0.99999999999995],
        &[1.0, -2.0, 1e14, -2e14, -1e-9],
    ];
    let (rewards, states) = (palettes[random.random_range(0..7)], random.random_range(1..=4));
    let ending = if criterion == Criterion::Average { 0.04 } else { 0.2 };
    let mut builder = MdpBuilder::new(criterion.gamma());
    let mut terminal_values = Vec::new();
    for state in 0..states {
        builder.state();
        let actions = random.random_range(usize::from(state < 3)..=2);
        for action in 0..actions {
            let count = random.random_range(1..=2);
            let outcome = |_| Outcome {
                probability: [1.0, 1.0, 1.0, 3.0, 1e-3, 1e-9][random.random_range(0..6)],
                next: random.random_range(0..states),
                reward: rewards[random.random_range(0..rewards.len())],
                terminated: random.random_bool(ending),
            };
            builder.action(action, (0..count).map(outcome));
        }
        terminal_values.push(rewards[state % rewards.len()] * actions as f64);
    }
    builder.normalize(true).terminal_values(terminal_values);
    builder.build().unwrap().with_criterion(criterion).unwrap()
}

fn own_chain(mdp: &Mdp, policy: &Policy) -> Chain {
    Chain::new(
        (0..mdp.states()).map(|s| Step::new(mdp, s, |a| exact(policy.probability(s, a)))).collect(),
    )
}

/// The chain of an ε-greedy solution, whose stored probabilities are rounded.
fn greedy_chain(mdp: &Mdp, solution: &Solution, epsilon: f64) -> Chain {
    let greedy =
        |s| solution.policy().choices(s).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |c| c.0);
    Chain::new((0..mdp.states()).map(|s| Step::exploring(mdp, s, greedy(s), epsilon)).collect())
}

fn best<T: PartialOrd>(by_policy: impl Iterator<Item = Vec<T>>) -> Vec<T> {
    let higher = |(a, b)| if b > a { b } else { a };
    by_policy.reduce(|a, b| a.into_iter().zip(b).map(higher).collect()).unwrap()
}

fn finite(numbers: Vec<Exact>) -> Vec<Total> {
    numbers.into_iter().map(|number| Some(Extended::Finite(number))).collect()
}

fn is_within(claimed: &[f64], bound: f64, truth: &[Total]) -> bool {
    claimed.iter().zip(truth).all(|(&value, truth)| match truth {
        Some(Extended::Finite(truth)) => {
            value.is_finite() && (exact(value) - truth).abs() <= exact(bound)
        }
        Some(Extended::PlusInfinity) => value == f64::INFINITY,
        Some(Extended::MinusInfinity) => value == f64::NEG_INFINITY,
        None => false,
    })
}

/// A bound must also say something: six digits of the largest reward or value.
fn is_tight(mdp: &Mdp, numbers: &[f64], bound: f64) -> bool {
    let rewards = (0..mdp.shape().pairs()).flat_map(|pair| mdp.outcomes(pair)).map(|o| o.reward);
    let sizes = numbers.iter().copied().chain(rewards).filter(|x| x.is_finite()).map(f64::abs);
    bound <= 1e-6 * sizes.fold(1.0, f64::max)
}

/// How often each kind of case came up.
#[derive(Debug, Default)]
struct Tally {
    finite: usize,
    infinite: usize,
    undefined: usize,
    taken_as_even: usize,
}

impl Tally {
    /// Checks what was `found` for the discounted or total reward, against the `chains` of all policies.
    #[track_caller]
    fn check(
        &mut self,
        mdp: &Mdp,
        chains: &[Chain],
        found: Result<Solution, SolveError>,
        epsilon: f64,
        what: &str,
    ) {
        let totals: Vec<Vec<Total>> = chains.iter().map(Chain::totals).collect();
        let truth = best(totals.iter().cloned());
        let is_open = |s: usize| {
            truth[s] != Some(Extended::PlusInfinity) && totals.iter().any(|t| t[s].is_none())
        };
        let is_nearly_even = chains.iter().any(Chain::is_nearly_even);
        let solution = match found {
            Ok(solution) => solution,
            Err(error) => {
                let has_no_total = matches!(
                    error,
                    SolveError::NeverSettles { .. } | SolveError::BothInfinities { .. }
                );
                assert!(
                    has_no_total && (is_nearly_even || (0..mdp.states()).any(is_open)),
                    "{what}: {error}"
                );
                return self.undefined += 1;
            }
        };
        let (values, bound) = (solution.values(), solution.error_bound());
        if is_nearly_even && solution.taken_as_even().is_some() {
            return self.taken_as_even += 1;
        }
        let own = if epsilon == 1.0 {
            own_chain(mdp, solution.policy())
        } else {
            greedy_chain(mdp, &solution, epsilon)
        };
        assert!(is_within(values, bound, &truth), "{what}: {values:?} ± {bound} is not V*");
        assert!(
            is_within(values, bound, &own.totals()),
            "{what}: the policy does not earn {values:?} ± {bound}"
        );
        assert!(is_tight(mdp, values, bound), "{what}: {values:?} ± {bound}");
        *if values.iter().all(|value| value.is_finite()) {
            &mut self.finite
        } else {
            &mut self.infinite
        } += 1;
    }
}

#[test]
fn every_method_is_within_its_bound_and_its_policy_earns_its_values() {
    let mut tally = Tally::default();
    for case in 0..500 {
        let gamma = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.5, 0.9, 1.0 - 1e-12][case as usize % 10];
        let mdp = random_model(case, Criterion::with_discount(gamma));
        let mut outcomes = (0..mdp.shape().pairs()).flat_map(|pair| mdp.outcomes(pair));
        // Sweeps would run to their cap on a rare exit, or on a loop that costs next to nothing.
        let is_plain =
            |o: Outcome| o.probability > 0.1 && o.reward.fract() == 0.0 && o.reward.abs() < 10.0;
        let sweeps_are_quick = gamma <= 0.9 || (gamma == 1.0 && outcomes.all(is_plain));
        let (chains, methods) =
            (Chain::all(&mdp, 0.0), [SolveMethod::Auto].into_iter().chain(SolveMethod::TEXTBOOK));
        for method in methods.filter(|m| {
            sweeps_are_quick || [SolveMethod::Auto, SolveMethod::PolicyIteration].contains(m)
        }) {
            let found = dp::solve(&mdp, &Options { method, ..Options::default() });
            tally.check(&mdp, &chains, found, 0.0, &format!("case {case}, {method:?}"));
        }
    }
    assert!(tally.finite > 500 && tally.infinite > 200 && tally.undefined > 10, "{tally:?}");
}

#[test]
fn so_are_a_given_policy_and_the_best_exploring_one() {
    let (mut tally, options) = (Tally::default(), Options::default());
    for case in 0..120 {
        let mdp = random_model(case, Criterion::with_discount([1.0, 1.0, 0.9][case as usize % 3]));
        let uniform = Policy::uniform(mdp.shape());
        // The default method solves so small a model as one matrix, and the others do not.
        for method in [SolveMethod::Auto, SolveMethod::PolicyIteration] {
            let found = dp::evaluate(&mdp, &uniform, &Options { method, ..Options::default() });
            tally.check(
                &mdp,
                &[own_chain(&mdp, &uniform)],
                found,
                1.0,
                &format!("case {case}, uniform"),
            );
        }
        let epsilon = [0.125, 0.1][case as usize % 2];
        let found = dp::solve_epsilon_greedy(&mdp, epsilon, &options);
        tally.check(
            &mdp,
            &Chain::all(&mdp, epsilon),
            found,
            epsilon,
            &format!("case {case}, ε-greedy"),
        );
    }
    assert!(tally.finite > 100 && tally.infinite > 20, "{tally:?}");
}

#[test]
fn a_loose_tolerance_is_still_a_true_bound() {
    for case in 0..60 {
        let mdp = random_model(case, Criterion::with_discount(0.99));
        let tolerance = 0.5 * mdp.mean_rewards().iter().fold(1.0, |most, r| r.abs().max(most));
        let options = Options {
            tolerance: Some(tolerance),
            method: SolveMethod::ValueIteration,
            ..Options::default()
        };
        let solution = dp::solve(&mdp, &options).unwrap();
        let truth = best(Chain::all(&mdp, 0.0).iter().map(Chain::totals));
        assert!(solution.error_bound() <= tolerance);
        assert!(is_within(solution.values(), solution.error_bound(), &truth), "case {case}");
    }
}

#[test]
fn every_stage_of_a_horizon_is_within_the_bound() {
    for case in 0..90 {
        let (steps, gamma) = ([1, 2, 6][case as usize % 3], [1.0, 0.9][case as usize % 2]);
        let mdp = random_model(case, Criterion::FiniteHorizon { steps, gamma });
        let epsilon = [0.0, 0.0, 0.0, 0.1, 1.0][case as usize % 5];
        let options = Options { stage_values: true, ..Options::default() };
        let solution = dp::solve_epsilon_greedy(&mdp, epsilon, &options).unwrap();
        let (stages, bound) = (solution.stages().unwrap(), solution.error_bound());
        let at_deadline = |state| exact(mdp.terminal_values().map_or(0.0, |values| values[state]));
        let mut truth: Vec<Exact> = (0..mdp.states()).map(at_deadline).collect();
        let mut earned = truth.clone();
        for left in 1..=steps {
            let backup = |s, action, later: &[Exact]| {
                Step::exploring(&mdp, s, action, epsilon).backup(later)
            };
            let best =
                |s| (0..mdp.shape().actions(s).max(1)).map(|a| backup(s, a, &truth)).max().unwrap();
            truth = (0..mdp.states()).map(best).collect();
            earned = (0..mdp.states())
                .map(|s| backup(s, stages.action(left, s).unwrap_or(0), &earned))
                .collect();
            for exact_values in [&truth, &earned] {
                let values = stages.values(left).unwrap();
                assert!(
                    is_within(values, bound, &finite(exact_values.clone())),
                    "case {case}, {left} left"
                );
            }
        }
        assert!(
            stages.values(steps) == Some(solution.values())
                && is_tight(&mdp, solution.values(), bound)
        );
    }
}

#[test]
fn every_gain_is_within_the_bound_and_the_policy_earns_it() {
    let mut multichain = 0;
    for case in 0..500 {
        let mdp = random_model(case, Criterion::Average);
        let epsilon = [0.0, 0.0, 0.0, 0.0, 0.0, 0.125, 1.0][case as usize % 7];
        let solution = dp::solve_epsilon_greedy(&mdp, epsilon, &Options::default());
        let solution = solution.unwrap_or_else(|error| panic!("case {case}: {error}"));
        let (gains, bound) = (solution.gains().unwrap(), solution.error_bound());
        let truth = best(Chain::all(&mdp, epsilon).iter().map(Chain::gains));
        multichain += usize::from(truth.iter().any(|gain| *gain != truth[0]));
        let own = greedy_chain(&mdp, &solution, epsilon);
        assert!(
            is_within(gains, bound, &finite(truth)),
            "case {case}: {gains:?} ± {bound} is not g*"
        );
        assert!(
            is_within(gains, bound, &finite(own.gains())),
            "case {case}: the policy earns less"
        );
        assert!(is_tight(&mdp, gains, bound), "case {case}: {gains:?} ± {bound}");

        // The relative values solve their equations and have mean 0, and the shares are the chain's.
        let values: Vec<Exact> = solution.values().iter().copied().map(exact).collect();
        let is_small =
            |error: Exact| is_tight(&mdp, solution.values(), error.abs().to_f64().unwrap());
        let (means, occupancy) =
            (own.long_run_mean(|s| values[s].clone()), solution.occupancy(&mdp).unwrap());
        for (state, mean) in means.into_iter().enumerate() {
            let residual = own.step(state).backup(&values) - exact(gains[state]) - &values[state];
            assert!(is_small(residual) && is_small(mean), "case {case}: {:?}", solution.values());
            let shares = own.long_run_mean(|s| exact(f64::from(s == state)));
            let share =
                mdp.start_value(&shares.iter().map(|x| x.to_f64().unwrap()).collect::<Vec<_>>());
            assert!((occupancy[state] - share).abs() < 1e-12, "case {case}: {occupancy:?}");
        }
    }
    assert!(multichain > 50, "only {multichain} models had several gains");
}

#[test]
fn relative_values_are_within_their_bound_and_the_highest_that_the_best_gains_allow() {
    let (mut with_rare_links, mut with_a_choice) = (0, 0);
    for case in 0..1000 {
        let mdp = random_model(case, Criterion::Average);
        let epsilon = [0.0, 0.0, 0.0, 0.0, 0.0, 0.125, 1.0][case as usize % 7];
        let solution = dp::solve_epsilon_greedy(&mdp, epsilon, &Options::default()).unwrap();
        let (values, bound) = (solution.values(), solution.values_bound());
        let what = format!("case {case}: {values:?} ± {bound}");
        let own = finite(greedy_chain(&mdp, &solution, epsilon).relative_values());
        assert!(is_within(values, bound, &own), "{what} is not h");
        // Mixing actions rounds their probabilities, and a rare link multiplies that error.
        assert!(epsilon > 0.0 || is_tight(&mdp, values, bound), "{what}");

        let chains = Chain::all(&mdp, epsilon);
        let most = best(chains.iter().map(Chain::gains));
        let optimal = chains.iter().filter(|chain| chain.gains() == most);
        let optimal: Vec<Vec<Exact>> = optimal.map(Chain::relative_values).collect();
        with_a_choice += usize::from(optimal.iter().any(|values| *values != optimal[0]));
        with_rare_links += usize::from(values.iter().any(|value| value.abs() > 1e6));
        for (highest, value) in best(optimal.into_iter()).iter().zip(values) {
            let shortfall = highest.to_f64().unwrap() - value;
            assert!(is_tight(&mdp, values, shortfall), "{what} is short by {shortfall}");
        }
    }
    assert!(with_rare_links > 50 && with_a_choice > 100, "{with_rare_links}, {with_a_choice}");
}
