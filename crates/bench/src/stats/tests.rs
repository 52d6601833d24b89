use mdp_core::random::{Role, Seed, Stream};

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
            let coverage = frequency(|stream| {
                let interval = bootstrap.mean(&sample(stream, seeds, law));
                (interval.low..=interval.high).contains(&truth)
            });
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
        let interval = interquartile_mean(&scores, 0);
        (interval.low..=interval.high).contains(&0.5)
    };
    let covered = (0..300).filter(covers).count();
    assert!((270..=296).contains(&covered), "{covered} of 300");
}

#[test]
fn the_interquartile_mean_drops_a_quarter_at_each_end() {
    let scores = [vec![-INFINITY, 2.0, 3.0, 100.0], vec![1.0, 4.0, 7.0, 8.0]];
    assert_eq!(interquartile_mean(&scores, 0).mean, 4.0);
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
        let interval = Bootstrap::new(values.len(), 0).mean(values);
        assert_eq!(interval, Interval { mean: 0.1, low: 0.1, high: 0.1 });
    }
}

#[test]
fn the_paired_test_matches_students_sleep_data() {
    let first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
    let second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
    // The t-test gives 0.002833, but nine seeds that differ can show no less than 2⁻⁸.
    assert_eq!(paired_p_value(&first, &second), 1.0 / 256.0);
    // With 1 added to the first: t = 1.4912 on 9 degrees of freedom.
    assert!((paired_p_value(&first.map(|x| x + 1.0), &second) - 0.1701).abs() < 1e-4);
}

#[test]
fn failures_are_compared_by_their_number() {
    let failing =
        |runs: usize| (0..100).map(|i| if i < runs { INFINITY } else { 0.0 }).collect::<Vec<_>>();
    assert!((paired_p_value(&failing(4), &[1.0; 100]) - 0.125).abs() < 1e-12);
    assert!((paired_p_value(&failing(12), &failing(2)) - 2.0 / 1024.0).abs() < 1e-12);
    assert_eq!(paired_p_value(&failing(3), &failing(3)), 1.0);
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
        let p_values: Vec<_> = pairs.map(|(a, b)| paired_p_value(&runs[a], &runs[b])).collect();
        holm(&p_values, 6).iter().any(|&p| p < SIGNIFICANCE)
    });
    assert!((0.01..=0.06).contains(&false_claims), "{false_claims}");
}
