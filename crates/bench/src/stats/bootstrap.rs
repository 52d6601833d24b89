//! Confidence intervals by resampling the seeds: for a mean, and for one figure over several models.

use mdp_core::random::{Role, Seed};
use mdp_core::stats::{Interval, SIGNIFICANCE, quantile};
use rand::RngExt;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

pub(super) const RESAMPLES: usize = 1000;
/// With more seeds than this, groups of seeds are resampled. Their sums are independent too, so the
/// interval is as valid, and its cost stops growing.
const MAX_GROUPS: usize = 256;

/// A seeded set of resamples, drawn once and used for every quantity.
///
/// The plain percentile interval is too narrow for few or skewed runs. This one is accelerated for
/// skew (Efron's BCa, with the bias taken from the skew) and widened by Student's t (Hesterberg).
#[derive(Debug, Clone)]
pub struct Bootstrap {
    /// By group: how often each resample draws it.
    draws: Vec<[f32; RESAMPLES]>,
    /// The normal quantile that gives the width of a t interval.
    reach: f64,
}

impl Bootstrap {
    /// Resamples for `seeds` values, from the bootstrap's own stream under the seed `master`.
    pub fn new(seeds: usize, master: u64) -> Self {
        let groups = seeds.min(MAX_GROUPS);
        let mut generator = Seed::new(master, 0).generator(Role::Bootstrap);
        let mut draws = vec![[0.0; RESAMPLES]; groups];
        for resample in (0..RESAMPLES).flat_map(|resample| std::iter::repeat_n(resample, groups)) {
            draws[generator.random_range(0..groups as u32) as usize][resample] += 1.0;
        }
        let n = groups as f64;
        let t = StudentsT::new(0.0, 1.0, n - 1.0)
            .map_or(0.0, |t| t.inverse_cdf(1.0 - SIGNIFICANCE / 2.0));
        Self { draws, reach: t * (n / (n - 1.0).max(1.0)).sqrt() }
    }

    /// The mean of one value for each seed, with its interval.
    ///
    /// The interval has no width if the values are all equal, or if any is infinite.
    pub fn mean(&self, values: &[f64]) -> (f64, Interval) {
        let mean = mean(values);
        let unit = values.iter().map(|value| (value - mean).abs()).fold(0.0, f64::max);
        if !(mean.is_finite() && unit.is_normal()) {
            return (mean, Interval { low: mean, high: mean });
        }
        let mut sums = vec![0.0; self.draws.len()];
        for (value, group) in values.iter().zip((0..self.draws.len()).cycle()) {
            sums[group] += (value - mean) / unit;
        }
        // Single precision is ample for deviations that are scaled to 1.
        let mut totals = [0.0; RESAMPLES];
        for (draws, &sum) in self.draws.iter().zip(&sums) {
            totals.iter_mut().zip(draws).for_each(|(total, times)| *total += times * sum as f32);
        }
        let (mut totals, skew) = (totals.map(f64::from), acceleration(&sums));
        let least = values.iter().copied().fold(mean, f64::min);
        let greatest = values.iter().copied().fold(mean, f64::max);
        let [low, high] = [-self.reach, self.reach].map(|z| {
            let adjusted = skew + (skew + z) / (1.0 - skew * (skew + z)).max(1e-3);
            // Rounded, so that the last bits of a platform's `exp` cannot reach a saved number.
            let share = (Normal::standard().cdf(adjusted) * 1e4).round() / 1e4;
            let limit = mean + quantile(&mut totals, share) * unit / values.len() as f64;
            // A resample of nothing but the least value must give that value, and not its rounding.
            let is_at = |end: &f64| (limit - end).abs() < 1e-6 * unit;
            [least, greatest].into_iter().find(is_at).unwrap_or(limit).clamp(least, greatest)
        });
        (mean, Interval { low, high })
    }
}

/// The mean. Equal values give exactly that value.
fn mean(values: &[f64]) -> f64 {
    match values.iter().find(|value| !value.is_finite()) {
        Some(&failure) => failure,
        None if values.iter().all(|&value| value == values[0]) => values[0],
        None => values.iter().sum::<f64>() / values.len() as f64,
    }
}

/// Σ d³ / 6 (Σ d²)^1.5, over deviations from the mean.
fn acceleration(deviations: &[f64]) -> f64 {
    let squares: f64 = deviations.iter().map(|d| d * d).sum();
    let cubes: f64 = deviations.iter().map(|d| d * d * d).sum();
    if squares > 0.0 { cubes / (6.0 * squares * squares.sqrt()) } else { 0.0 }
}

/// The mean of the middle half of all scores, given as one for each seed on each model.
///
/// The interval comes from resampling seeds. A seed keeps its scores on all models together, since
/// they share random streams. The models are taken as given.
pub fn interquartile_mean(scores: &[Vec<f64>], master: u64) -> (f64, Interval) {
    let seeds = scores[0].len();
    let mut sorted: Vec<(f64, usize)> =
        scores.iter().flat_map(|model| model.iter().copied().zip(0..)).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut generator = Seed::new(master, 1).generator(Role::Bootstrap);
    let mut draws = vec![1; seeds];
    let mean = middle_mean(&sorted, &draws);
    let mut resample = || {
        draws.fill(0);
        (0..seeds).for_each(|_| draws[generator.random_range(0..seeds as u32) as usize] += 1);
        middle_mean(&sorted, &draws)
    };
    let mut means: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
    let [low, high] =
        [SIGNIFICANCE / 2.0, 1.0 - SIGNIFICANCE / 2.0].map(|q| quantile(&mut means, q));
    (mean, Interval { low, high })
}

/// The interquartile mean when each score counts as often as its seed was drawn.
fn middle_mean(sorted: &[(f64, usize)], draws: &[usize]) -> f64 {
    let (from, to) = (sorted.len() / 4, sorted.len() - sorted.len() / 4);
    let (mut rank, mut sum) = (0, 0.0);
    for &(score, seed) in sorted {
        let inside = (rank + draws[seed]).clamp(from, to) - rank.clamp(from, to);
        rank += draws[seed];
        sum += if inside > 0 { score * inside as f64 } else { 0.0 };
    }
    sum / (to - from) as f64
}
