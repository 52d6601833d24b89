//! The simulator draws from the table that the solvers read, with streams that never change.

use mdp_core::random::{Draw, Role, Seed, Stream};
use mdp_core::{MdpBuilder, Outcome, Simulator};

use crate::assert_near;

#[test]
fn the_step_generator_is_xoshiro256_plus_plus() {
    // The outputs of Blackman and Vigna's reference code from the state 1, 2, 3, 4.
    let mut stream = Stream { state: [1, 2, 3, 4] };
    let words = [(); 4].map(|()| stream.word().0);
    assert_eq!(words, [41943041, 58720359, 3588806011781223, 3591011842654386]);
}

#[test]
fn streams_are_pinned_since_every_saved_number_depends_on_them() {
    // Seed 0 is ChaCha8 under a key of zeros, whose published stream begins 3e 00 ef 2f 89 5f 40 d6.
    assert_eq!(Seed::new(0, 0).stream(Role::World).state[0], 0xd640_5f89_2fef_003e);
    let seed = Seed::new(7, 3);
    let firsts = [(seed, Role::World), (seed, Role::Agent), (seed.for_tuning(), Role::World)];
    assert_eq!(
        firsts.map(|(seed, role)| seed.stream(role).word().0),
        [5302700638484179068, 732776226007421173, 5964127337340600610]
    );
}

/// The share of evenly spaced draws for which `pick` gives each of `count` results.
fn shares(count: usize, pick: impl Fn(Draw) -> usize) -> Vec<f64> {
    const STRIDE: usize = 40_009;
    let mut shares = vec![0.0; count];
    for draw in (0..=u32::MAX).step_by(STRIDE) {
        shares[pick(Draw(draw))] += STRIDE as f64 / Draw::RANGE;
    }
    shares
}

#[test]
fn outcomes_and_starts_are_drawn_with_their_probabilities() {
    let chances = [0.5, 0.0, 0.02, 0.3, 0.18];
    let mut builder = MdpBuilder::new(0.9);
    for _ in chances {
        builder.state().action(0, (0..).zip(chances).map(|(next, p)| Outcome::to(next, p, 0.0)));
    }
    builder.start(chances.to_vec());
    let world = Simulator::new(&builder.build().unwrap(), 10).unwrap();
    assert_near(&shares(5, |draw| world.outcome(0, 0, draw).next()), &chances, 1e-4);
    assert_near(&shares(5, |draw| world.start(draw)), &chances, 1e-4);
}

#[test]
fn so_they_are_among_few_or_many_outcomes_and_any_numbers_of_actions() {
    // Rows of every length, from the even to those with outcomes too rare for any draw.
    for (longest, ratio) in [(4, 0.3), (5, 1.0), (20, 0.9), (20, 1.2), (20, 4.0)] {
        let chances = |length: i32| {
            let weights = (0..length).map(move |index| f64::powi(ratio, index));
            let total: f64 = weights.clone().sum();
            weights.map(move |weight| weight / total)
        };
        let mut builder = MdpBuilder::new(0.9);
        // The states with one action make the rows too ragged to pad.
        for actions in [1; 7].into_iter().chain([longest]) {
            builder.state();
            for length in 1..=actions {
                let outcomes =
                    chances(length).zip(0..).map(|(p, i)| Outcome::to(0, p, f64::from(i)));
                builder.action(length as usize - 1, outcomes);
            }
        }
        let world = Simulator::new(&builder.build().unwrap(), 10).unwrap();
        for length in 1..=longest as usize {
            let drawn = shares(length, |draw| world.outcome(7, length - 1, draw).reward as usize);
            assert_near(&drawn, &chances(length as i32).collect::<Vec<_>>(), 2e-4);
        }
    }
}

#[test]
fn a_successor_listed_twice_pays_one_reward_or_the_other() {
    let mut builder = MdpBuilder::new(0.9);
    builder.state().action(0, [Outcome::to(0, 0.25, 8.0), Outcome::to(0, 0.75, 0.0)]);
    let mdp = builder.build().unwrap();
    let world = Simulator::new(&mdp, 10).unwrap();
    assert_eq!([0, u32::MAX].map(|draw| world.outcome(0, 0, Draw(draw)).reward), [8.0, 0.0]);
    assert_eq!(mdp.mean_reward(0), 2.0);
}
