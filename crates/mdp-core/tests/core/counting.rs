//! The counted model, against sums worked by hand and a plain map.

use std::collections::BTreeMap;

use mdp_core::counts::{Counts, OutcomeTally};
use mdp_core::random::{Draw, Role, Seed};
use mdp_core::{Ending, Outcome, Shape, Transition};

fn step(next: usize, reward: f64, ending: Ending) -> Transition {
    Transition { state: 0, action: 0, reward, next, ending }
}

#[test]
fn a_cut_step_counts_as_one_that_goes_on() {
    let mut counts = Counts::new(4);
    let steps = [
        (step(1, 1.0, Ending::Continuing), true),
        (step(1, 3.0, Ending::Truncated), false),
        (step(1, 8.0, Ending::Terminated), true),
    ];
    for (step, is_new) in steps {
        assert_eq!(counts.record(0, &step), is_new);
    }
    assert_eq!((counts.visits(0), counts.mean_reward(0), counts.tried()), (3.0, 4.0, &[0][..]));

    let untried = |state| Outcome::ending_in(state, 1.0, -7.0);
    let mdp = counts.to_builder(&Shape::new([2, 2]), 0.5, untried).build().unwrap();
    assert_eq!(mdp.shape(), &Shape::new([1, 1]));
    let outcomes = |pair| mdp.outcomes(pair).collect::<Vec<_>>();
    assert_eq!(
        outcomes(0),
        [Outcome::to(1, 2.0 / 3.0, 2.0), Outcome::ending_in(1, 1.0 / 3.0, 8.0)]
    );
    assert_eq!(outcomes(1), [untried(1)]);
}

#[test]
fn pooled_tallies_have_the_mean_and_variance_of_all_their_rewards() {
    // 1, 1, 1 and then 3, 7: the mean is 2.6, and the squares about it sum to 27.2.
    let mut counts = Counts::new(1);
    counts.add(0, OutcomeTally::new(0, false, 1.0, 3.0));
    let mut others = Counts::new(1);
    for reward in [3.0, 7.0] {
        others.record(0, &step(0, reward, Ending::Continuing));
    }
    counts.add(0, others.tallies(0)[0]);
    let pooled = counts.tallies(0)[0];
    assert!((pooled.mean_reward - 2.6).abs() < 1e-12 && (pooled.scatter - 27.2).abs() < 1e-12);
}

#[test]
fn short_and_long_rows_count_and_draw_as_a_map_does() {
    let mut stream = Seed::new(1, 0).stream(Role::World);
    let (mut counts, mut expected) = (Counts::new(40), vec![BTreeMap::new(); 40]);
    for _ in 0..20_000 {
        let word = stream.word();
        let pair = word.first().below(40);
        let next = word.second().below(1 + pair);
        let place = counts.add(pair, OutcomeTally::new(next, false, 0.0, 1.0));
        assert_eq!(counts.tallies(pair)[place].next as usize, next);
        *expected[pair].entry(next as u32).or_insert(0.0) += 1.0;
    }
    for (pair, expected) in expected.iter().enumerate() {
        assert_eq!(counts.tallies(pair).len(), expected.len());
        // Evenly spaced draws meet each counted step once.
        let (visits, mut drawn) = (counts.visits(pair), BTreeMap::new());
        for i in 0..visits as usize {
            let draw = Draw(((i as f64 + 0.5) / visits * Draw::RANGE) as u32);
            *drawn.entry(counts.draw(pair, draw).next).or_insert(0.0) += 1.0;
        }
        assert_eq!(&drawn, expected);
    }
}
