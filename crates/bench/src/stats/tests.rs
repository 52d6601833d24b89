use mdp_core::random::{Role, Seed, Stream};

use super::summary::median_interval;
use super::*;

const INFINITY: f64 = f64::INFINITY;
const TRIALS: u32 = 1000;

fn uniform(stream: &mut Stream) -> f64 {
    stream.word().first().unit()
}

fn exponential(stream: &mut Stream) -> f64 {
    -(1.0 - uniform(stream)).ln()
}

/// The share of seeded trials in which `happens` holds.
fn frequency(mut happens: impl FnMut(&mut Stream) -> bool) -> f64 {
    let mut stream = Seed::new(0, 0).stream(Role::World);
    (0..TRIALS).filter(|_| happens(&mut stream)).count() as f64 / f64::from(TRIALS)
}

fn sample(stream: &mut Stream, size: usize, draw: fn(&mut Stream) -> f64) -> Vec<f64> {
    (0..size).map(|_| draw(stream)).collect()
}

#[test]
fn intervals_cover_the_true_mean_about_95_times_in_100() {
    let mostly_zero = |stream: &mut Stream| f64::from(uniform(stream) < 0.2);
    let laws = [(uniform as fn(&mut Stream) -> f64, 0.5), (exponential, 1.0), (mostly_zero, 0.2)];
    for (seeds, laws) in [(10, &laws[..1]), (32, &laws), (100, &laws), (600, &laws[1..2])] {
        let bootstrap = Bootstrap::new(seeds, 0);
        for &(law, truth) in laws {
            let coverage =
                frequency(|stream| bootstrap.mean(&sample(stream, seeds, law)).1.contains(truth));
            assert!(
                (0.925..=0.98).contains(&coverage),
                "{coverage} for {seeds} seeds, mean {truth}"
            );
        }
    }
}

#[test]
fn interquartile_intervals_cover() {
    let mut stream = Seed::new(0, 0).stream(Role::World);
    let covers = |_: &u32| {
        let scores = [sample(&mut stream, 30, uniform), sample(&mut stream, 30, uniform)];
        interquartile_mean(&scores, 0).1.contains(0.5)
    };
    let covered = (0..300).filter(covers).count();
    assert!((270..=296).contains(&covered), "{covered} of 300");
}

#[test]
fn the_interquartile_mean_drops_a_quarter_at_each_end() {
    let scores = [vec![-INFINITY, 2.0, 3.0, 100.0], vec![1.0, 4.0, 7.0, 8.0]];
    assert_eq!(interquartile_mean(&scores, 0).0, 4.0);
}

#[test]
fn percentiles_match_numpy() {
    let summary = Summary::of(&[8.0, 1.0, 4.0, 2.0], &Bootstrap::new(4, 0));
    for (got, want) in [(summary.p5, 1.15), (summary.median, 3.0), (summary.p95, 7.4)] {
        assert!((got - want).abs() < 1e-12);
    }
}

#[test]
fn one_seed_and_equal_values_have_no_width() {
    for values in [&[0.1][..], &[0.1; 7]] {
        let found = Bootstrap::new(values.len(), 0).mean(values);
        assert_eq!(found, (0.1, Interval { low: 0.1, high: 0.1 }));
    }
}

#[test]
fn the_sign_test_matches_students_sleep_data() {
    let first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
    let second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
    let test = SignTest::of(first.iter().zip(second).map(|(a, b)| a - b));
    // One tie, and nine differences that all point one way.
    assert_eq!((test.below(), test.above()), (9, 0));
    assert!((test.p_value() - 2.0 / 512.0).abs() < 1e-15);
}

#[test]
fn the_t_test_matches_students_sleep_data() {
    // As scipy's `ttest_rel` gives them.
    let test = TTest::of(&[-1.2, -2.4, -1.3, -1.3, 0.0, -1.0, -1.8, -0.8, -4.6, -1.4]).unwrap();
    let Interval { low, high } = test.interval(SIGNIFICANCE);
    assert!((low + 2.459_886).abs() < 1e-5 && (high + 0.700_114).abs() < 1e-5, "{low} {high}");
    // Its p-value of 0.0028 is below the chance that nine coins fall alike.
    assert!((test.p_value() - 2.0 / 512.0).abs() < 1e-15);
    let test = TTest::of(&[3.0, -1.0, 4.0, 1.0, -5.0, 9.0, 2.0, 6.0]).unwrap();
    assert!((test.p_value() - 0.160_019).abs() < 1e-6, "{}", test.p_value());
}

#[test]
fn a_few_seeds_that_agree_prove_nothing_about_a_mean() {
    let is_significant = |seeds| TTest::of(&vec![1.0; seeds]).unwrap().p_value() < SIGNIFICANCE;
    assert_eq!([1, 2, 5, 6].map(is_significant), [false, false, false, true]);
    assert!(TTest::of(&[1.0, INFINITY]).is_none());
}

#[test]
fn equal_means_are_rarely_told_apart_though_the_runs_are_skewed() {
    let false_claims = frequency(|stream| {
        let differences = sample(stream, 32, |stream| exponential(stream) - exponential(stream));
        let test = TTest::of(&differences).unwrap();
        assert_eq!(test.p_value() < SIGNIFICANCE, !test.interval(SIGNIFICANCE).contains(0.0));
        test.p_value() < SIGNIFICANCE
    });
    assert!((0.03..=0.07).contains(&false_claims), "{false_claims}");
}

#[test]
fn binomial_tails_are_those_summed_exactly() {
    // 2 (1 + 20 + 190 + 1140 + 4845 + 15504) / 2²⁰
    assert!((summary::two_tails(5, 20) - 43_400.0 / 1_048_576.0).abs() < 1e-14);
    assert_eq!((summary::two_tails(0, 0), summary::two_tails(16, 32)), (1.0, 1.0));
    // Of a million tosses, 980 from the middle is 1.96 standard deviations.
    assert!((summary::two_tails(499_020, 1_000_000) - 0.05).abs() < 2e-4);
}

#[test]
fn five_values_give_no_interval_and_six_give_their_range() {
    let interval = |n| median_interval(&mut Vec::from_iter((1..=n).map(f64::from)), SIGNIFICANCE);
    assert_eq!(interval(5), Interval { low: -INFINITY, high: INFINITY });
    assert_eq!(interval(6), Interval { low: 1.0, high: 6.0 });
    assert_eq!(interval(32), Interval { low: 10.0, high: 23.0 });
    assert_eq!(interval(100), Interval { low: 40.0, high: 61.0 });
}

#[test]
fn an_interval_leaves_out_zero_exactly_if_its_corrected_test_is_significant() {
    let significant = frequency(|stream| {
        let difference = |stream: &mut Stream| match uniform(stream) {
            ..0.3 => 0.0,
            ..0.35 => INFINITY,
            _ => exponential(stream) - 0.3,
        };
        let tests: Vec<_> = (0..4).map(|_| SignTest::of(sample(stream, 32, difference))).collect();
        let corrected = holm(&Vec::from_iter(tests.iter().map(SignTest::p_value)), 5);
        for (test, &p) in tests.iter().zip(&corrected) {
            assert_eq!(p < SIGNIFICANCE, !test.interval(holm_level(&corrected, 5)).contains(0.0));
        }
        corrected[0] < SIGNIFICANCE
    });
    assert!((0.2..0.8).contains(&significant), "both cases must occur: {significant}");
}

#[test]
fn holm_steps_down() {
    assert_eq!(holm(&[0.25, 0.0625, 0.3125], 3), [0.5, 0.1875, 0.5]);
    assert_eq!(holm(&[0.0625], 10), [0.625]);
}

#[test]
fn equal_learners_are_rarely_told_apart() {
    let false_claims = frequency(|stream| {
        let runs: Vec<_> = (0..4).map(|_| sample(stream, 32, exponential)).collect();
        let pairs = (0..4).flat_map(|a| (0..a).map(move |b| (a, b)));
        let test = |(a, b): (usize, usize)| SignTest::of((0..32).map(|i| runs[a][i] - runs[b][i]));
        let p_values: Vec<_> = pairs.map(|pair| test(pair).p_value()).collect();
        holm(&p_values, 6).iter().any(|&p| p < SIGNIFICANCE)
    });
    assert!((0.01..=0.06).contains(&false_claims), "{false_claims}");
}

#[test]
fn the_sign_test_drops_ties_and_counts_infinities() {
    let test = SignTest::of([-1.0, -2.0, 0.0, -1.0, -3.0, -1.0, f64::NEG_INFINITY]);
    assert_eq!((test.below(), test.above(), test.median()), (6, 0, -1.5));
    assert!((test.p_value() - 2.0 / 64.0).abs() < 1e-12);
}
