//! Sizes of vectors and of rounding errors, and sharing states among threads.

use mdp_core::Mdp;

/// A change this small, relative to the values, may be rounding alone.
pub const NOISE: f64 = 8.0 * f64::EPSILON;

/// max |x|, or NaN if any is.
#[inline]
pub fn largest_of(numbers: impl Iterator<Item = f64>) -> f64 {
    // Sizes are ordered as their bits are, with NaN on top.
    f64::from_bits(numbers.map(|number| number.abs().to_bits()).fold(0, u64::max))
}

/// max |x|, or NaN if any is.
pub fn largest(numbers: &[f64]) -> f64 {
    let (groups, rest) = numbers.as_chunks::<8>();
    largest_in_groups(groups.iter().copied(), rest.iter().copied())
}

/// max |a − b|, or NaN if any is.
pub fn largest_gap(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let groups = a.iter().zip(b).map(|(a, b)| std::array::from_fn(|i| a[i] - b[i]));
    largest_in_groups(groups, a_rest.iter().zip(b_rest).map(|(a, b)| a - b))
}

/// [`largest_of`], in a form that becomes vector instructions. A sum of sizes is NaN if any is.
#[inline(always)]
fn largest_in_groups(
    groups: impl Iterator<Item = [f64; 8]>,
    rest: impl Iterator<Item = f64>,
) -> f64 {
    let (mut most, mut sums) = ([0.0; 8], [0.0; 8]);
    for sizes in groups.map(|group| group.map(f64::abs)) {
        most = std::array::from_fn(|i| higher(most[i], sizes[i]));
        sums = std::array::from_fn(|i| sums[i] + sizes[i]);
    }
    if sums.iter().sum::<f64>().is_nan() { f64::NAN } else { largest_of(rest.chain(most)) }
}

/// The maximum as one instruction: `a`, if either is NaN.
#[inline(always)]
pub fn higher(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// The highest `key` of `numbers`, or −∞. It passes over NaN.
#[inline]
pub fn highest(numbers: &[f64], key: impl Fn(f64) -> f64) -> f64 {
    let (groups, rest) = numbers.as_chunks::<8>();
    let raise =
        |most: [f64; 8], group: &[f64; 8]| std::array::from_fn(|i| higher(most[i], key(group[i])));
    let most = groups.iter().fold([f64::NEG_INFINITY; 8], raise);
    rest.iter().map(|&number| key(number)).chain(most).fold(f64::NEG_INFINITY, higher)
}

/// The highest value that a step can lead to. The end of an episode is one more state, worth 0.
pub fn highest_successor(mdp: &Mdp, values: &[f64]) -> f64 {
    highest(values, |value| value).max(if mdp.is_episodic() { 0.0 } else { f64::NEG_INFINITY })
}

/// The first best of the pairs met so far, and the Q of the next best.
pub struct BestTwo {
    pub pair: usize,
    pub best: f64,
    /// `f64::MIN` if there is none.
    pub second: f64,
}

impl BestTwo {
    #[inline(always)]
    pub fn starting_at(pair: usize) -> Self {
        Self { pair, best: f64::NEG_INFINITY, second: f64::MIN }
    }

    #[inline(always)]
    pub fn meet(&mut self, pair: usize, q: f64) {
        self.pair = std::hint::select_unpredictable(q > self.best, pair, self.pair);
        self.second = higher(self.second, if q < self.best { q } else { self.best });
        self.best = higher(self.best, q);
    }
}

/// The relative error allowed for a sum over a row of this many outcomes.
///
/// With ε = 2⁻⁵², the sum itself errs by at most nε/2. A row's stored probabilities add up to within
/// 3nε/2 of 1, and those of a mixed policy's row are within 7nε/2 of the exact products. The
/// constant covers the few operations on each term, and those that turn the sum into a bound.
#[inline]
pub fn rounding(outcomes: usize) -> f64 {
    (4 * outcomes + 16) as f64 * f64::EPSILON
}

/// Σ p |r|: the size that the rounding error of a pair's mean reward is relative to.
#[inline]
pub fn reward_size(mdp: &Mdp, pair: usize) -> f64 {
    if mdp.has_random_rewards() {
        mdp.outcomes(pair).map(|outcome| outcome.probability * outcome.reward.abs()).sum()
    } else {
        mdp.mean_reward(pair).abs()
    }
}

/// Bounds on the rounding error of any backup in one model.
pub struct BackupError {
    rounding: f64,
    /// The most by which Σ p |r| exceeds the size of the mean reward, and a hundredth more.
    cancelled: f64,
}

impl BackupError {
    pub fn of(mdp: &Mdp) -> Self {
        let excess = |pair| reward_size(mdp, pair) - 1.01 * mdp.mean_reward(pair).abs();
        let random = if mdp.has_random_rewards() { mdp.shape().pairs() } else { 0 };
        let cancelled = (0..random).map(excess).fold(0.0, f64::max);
        Self { rounding: rounding(mdp.max_outcomes()), cancelled }
    }

    /// With Σ p |r| at most `reward_size`, and values of at most `size`.
    #[inline]
    pub fn given(&self, reward_size: f64, size: f64) -> f64 {
        self.rounding * reward_size + self.rounding * size + f64::MIN_POSITIVE
    }

    /// For a backup that came to `q`, whose mean reward is therefore within |q| + `size`.
    #[inline]
    pub fn at_most(&self, q: f64, size: f64) -> f64 {
        self.given(1.02 * (q.abs() + size) + self.cancelled, size)
    }
}

/// The number of states that are worth handing to a thread. It depends on the model alone, so that
/// sums are grouped in the same way at any thread count.
pub fn chunk_length(mdp: &Mdp) -> usize {
    const OUTCOMES: usize = 1 << 16;
    (OUTCOMES * mdp.states()).div_ceil(mdp.outcome_count().max(1))
}
