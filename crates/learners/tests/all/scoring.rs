//! Scoring, of policies whose equations are hard to solve.

use learners::dp::{SolveError, start_value};
use mdp_core::{Mdp, MdpBuilder, Outcome, Policy};

use crate::{builtin, end, go, model};

fn score(mdp: &Mdp) -> Result<f64, SolveError> {
    start_value(mdp, &Policy::uniform(mdp.shape()), &mut Vec::new())
}

fn from_first_state(mdp: Mdp) -> Mdp {
    mdp.starting_in("0").unwrap()
}

/// A corridor `width` states wide, with the exit after `length` rows. A step goes ahead with the
/// chance `ahead`, and otherwise back, and moves sideways at random. The last one pays `prize` more.
fn corridor(length: usize, width: usize, ahead: f64, prize: f64) -> Mdp {
    let mut builder = MdpBuilder::new(1.0);
    for (row, column) in (0..length * width).map(|state| (state / width, state % width)) {
        let steps = [(column + 1) % width, (column * 7 + 3) % width].map(|side| {
            let onwards = match row + 1 < length {
                true => Outcome::to((row + 1) * width + side, ahead / 2.0, -1.0),
                false => Outcome::ending_in(0, ahead / 2.0, prize - 1.0),
            };
            [onwards, Outcome::to(row.saturating_sub(1) * width + side, (1.0 - ahead) / 2.0, -1.0)]
        });
        builder.state().action(0, steps.concat());
    }
    from_first_state(builder.build().unwrap())
}

/// To get one row further takes t(k) = (1 + (1 − p) t(k − 1)) / p steps.
fn steps_through(length: usize, ahead: f64) -> f64 {
    let next = |time: &f64| Some((1.0 + (1.0 - ahead) * time) / ahead);
    std::iter::successors(next(&0.0), next).take(length).sum()
}

#[test]
fn a_score_is_right_however_long_the_episodes() {
    for (length, width, ahead) in [(300, 1, 0.5), (20, 200, 0.25), (60, 1, 0.25), (25, 150, 0.25)] {
        for prize in [0.0, 1000.0] {
            let exact = prize - steps_through(length, ahead);
            let found = score(&corridor(length, width, ahead, prize)).unwrap();
            assert!((found / exact - 1.0).abs() < 1e-6, "{length}×{width}: {found} for {exact}");
        }
    }
}

#[test]
fn a_solve_that_only_looks_converged_is_no_number() {
    // Episodes last 10²⁹ steps, so values that are far too small leave only rounding as residual.
    let exact = -steps_through(60, 0.25);
    match score(&corridor(60, 100, 0.25, 0.0)) {
        Ok(found) => assert!((found / exact - 1.0).abs() < 1e-6, "{found} for {exact}"),
        Err(error) => assert_eq!(error, SolveError::Unproven),
    }
}

#[test]
fn only_the_loops_in_reach_decide_a_score() {
    let after = |second: Vec<Outcome>| {
        from_first_state(model(1.0, &[&[go(1, 2.0), end(4.0)], &[second], &[go(2, 1.0)]]))
    };
    assert_eq!(score(&after(go(1, 0.0))), Ok(3.0));
    assert_eq!(score(&after(go(1, -1e-300))), Ok(f64::NEG_INFINITY));
    assert_eq!(score(&after(go(2, -5.0))), Ok(f64::INFINITY));

    let both = model(1.0, &[&[go(1, 0.0), go(2, 0.0)], &[go(1, 1.0)], &[go(2, -1.0)]]);
    assert!(matches!(score(&from_first_state(both)), Err(SolveError::BothInfinities { .. })));
}

#[test]
fn values_left_by_another_policy_do_not_change_a_score() {
    let mdp = builtin("gridworld:rows=30,cols=30,slip=0.2,gamma=0.99");
    let uniform = Policy::uniform(mdp.shape());
    let cold = score(&mdp).unwrap();
    for left in [1e300, f64::NEG_INFINITY, f64::NAN] {
        let found = start_value(&mdp, &uniform, &mut vec![left; mdp.states()]).unwrap();
        assert!((found - cold).abs() < 1e-6, "{found} for {cold}, from {left}");
    }
}

#[test]
fn a_huge_penalty_out_of_reach_excuses_no_error() {
    // Full rows keep every state in the equations, though none leads to the last.
    let mut builder = MdpBuilder::new(0.9);
    for state in 0..=64 {
        let reward = if state == 64 { -1e12 } else { f64::from(state % 2) };
        let chance = |next: usize| if (next + state as usize).is_multiple_of(2) { 0.25 } else { 0.75 } / 32.0;
        builder.state().action(0, (0..64).map(|next| Outcome::to(next, chance(next), reward)));
    }
    // Even and odd states average 5, and differ by 1 / (1 + 0.9 × 0.5).
    let found = score(&from_first_state(builder.build().unwrap())).unwrap();
    assert!((found - (5.0 - 0.5 / 1.45)).abs() < 1e-7, "{found}");
}
