//! Each solver against answers that are known in closed form.

use mdp_core::{Mdp, MdpBuilder, Outcome, Policy};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::dp::Progress;
use crate::dp::proof::largest_gap;

/// A model with one action, whose rewards are chosen so that its values are the ones returned.
/// Each step goes to `length` states, which are consecutive if `is_banded`.
fn planted(
    states: usize,
    length: usize,
    is_banded: bool,
    gamma: f64,
    gain: f64,
) -> (Mdp, Vec<f64>) {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let values: Vec<f64> = (0..states).map(|_| random.random()).collect();
    let (mut builder, chance) = (MdpBuilder::new(gamma), 1.0 / length as f64);
    for own in &values {
        let first = random.random_range(0..=states - length);
        let mut pick =
            |index| if is_banded { first + index } else { random.random_range(0..states) };
        let next: Vec<usize> = (0..length).map(&mut pick).collect();
        let reward =
            gain + own - gamma * next.iter().map(|&next| chance * values[next]).sum::<f64>();
        builder.state().action(0, next.iter().map(|&next| Outcome::to(next, chance, reward)));
    }
    (builder.build().unwrap(), values)
}

/// Rows that are short, long, consecutive and streamed, in models that are eliminated and iterated.
const SHAPES: [(usize, usize, bool); 5] =
    [(20, 3, false), (900, 4, false), (300, 11, false), (200, 20, true), (150, 70, true)];

#[test]
fn every_solver_finds_planted_values() {
    for (states, length, is_banded) in SHAPES {
        let (mdp, expected) = planted(states, length, is_banded, 0.99, 0.0);
        let (actions, progress) = (vec![0; states], Progress::default());
        let (equation, mut sweeps) = (equations_of(&mdp, &actions), Sweeps::for_values(&mdp));
        let mut found = [(); 4].map(|()| vec![0.0; states]);
        assert!(solve(equation, &mut found[0], 1e-12, &progress) <= Solved::Roughly);
        found[1] = Factors::of(states, equation).unwrap().solve(|state| equation(state).reward);
        DenseChain::of(&mdp, &Policy::uniform(mdp.shape())).solve(&mut found[2], 1e-12, &progress);
        sweeps.policy.follow(&actions);
        assert!(sweeps.solve(&mut found[3], 1e-12, &progress));
        for values in found {
            assert!(largest_gap(&values, &expected) < 1e-9, "{states} states");
        }
    }
}

#[test]
fn sweeps_find_a_planted_gain() {
    for (states, length, is_banded) in SHAPES {
        let (mdp, expected) = planted(states, length, is_banded, 1.0, 7.0);
        let (mut sweeps, mut values) = (Sweeps::for_gain(&mdp), vec![0.0; states]);
        sweeps.policy.follow(&vec![0; states]);
        assert!(sweeps.solve(&mut values, 1e-12, &Progress::default()));
        let shifted: Vec<f64> =
            values.iter().map(|value| value - values[0] + expected[0]).collect();
        assert!((sweeps.gain() - 7.0).abs() < 1e-11 && largest_gap(&shifted, &expected) < 1e-9);
    }
}

/// Steps up with chance ¼ and down with chance ¾, but stays put at the bottom, and pays 1 each time.
/// At the top it exits, or else stays put too.
fn uphill(states: usize, exits: bool) -> Mdp {
    let mut builder = MdpBuilder::new(1.0);
    for state in 0..states {
        let up = Outcome::to((state + 1).min(states - 1), 0.25, 1.0);
        let up = Outcome { terminated: exits && state == states - 1, ..up };
        builder.state().action(0, [up, Outcome::to(state.saturating_sub(1), 0.75, 1.0)]);
    }
    builder.build().unwrap()
}

#[test]
fn elimination_loses_no_digits_over_ten_to_the_nineteen_steps() {
    // Getting from k to k + 1 takes 2 (3ᵏ⁺¹ − 1) steps on average.
    let expected: f64 = (1..=40).map(|k| 2.0 * (3f64.powi(k) - 1.0)).sum();
    let (mdp, mut dense, progress) = (uphill(40, true), vec![0.0; 40], Progress::default());
    let (chain, mut sparse, mut start) = (Chain::of(&mdp, &[0; 40]), vec![0.0; 40], vec![0.0; 40]);
    assert!(solve(|state| chain.equation(state), &mut sparse, 0.0, &progress) == Solved::Exactly);
    let matrix = DenseChain::of(&mdp, &Policy::uniform(mdp.shape()));
    let steps = matrix.solve(&mut dense, 0.0, &progress).unwrap();
    start[0] = 1.0;
    let visits = expected_visits(&chain, &start).unwrap().iter().sum();
    for found in [sparse[0], dense[0], steps[0], visits] {
        assert!((found / expected - 1.0).abs() < 1e-13, "{found} is not {expected}");
    }
}

#[test]
fn a_closed_chain_earns_for_ever_and_keeps_detailed_balance() {
    for states in [10, 300] {
        let (chain, mut values) =
            (Chain::of(&uphill(states, false), &vec![0; states]), vec![0.0; states]);
        let solved = solve(|state| chain.equation(state), &mut values, 0.0, &Progress::default());
        assert!(solved == Solved::Endless);
        assert_eq!(values, vec![f64::INFINITY; states]);
        // Each state has a third of the share of the one below it.
        let bottom = (2.0 / 3.0) / (1.0 - 3f64.powi(-(states as i32)));
        let expected: Vec<f64> =
            (0..states as i32).map(|state| bottom / 3f64.powi(state)).collect();
        let shares = stationary_distribution(&chain, &chain.recurrent_classes()).unwrap();
        assert!(largest_gap(&shares, &expected) < 1e-12);
    }
}
