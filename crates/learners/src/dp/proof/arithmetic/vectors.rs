//! The largest entries of vectors, and sharing states among threads.

use std::ops::Range;

use mdp_core::Mdp;
use rayon::prelude::*;

/// max |x|, or NaN if any is.
pub fn largest_of(numbers: impl Iterator<Item = f64>) -> f64 {
    // Sizes are ordered as their bits are, with NaN on top.
    f64::from_bits(numbers.map(|number| number.abs().to_bits()).fold(0, u64::max))
}

/// max |x|, or NaN if any is.
pub fn largest(numbers: &[f64]) -> f64 {
    // This form becomes vector instructions. A sum of sizes is NaN if any is.
    let (groups, rest) = numbers.as_chunks::<8>();
    let (mut most, mut sums) = ([0.0; 8], [0.0; 8]);
    for sizes in groups.iter().map(|group| group.map(f64::abs)) {
        most = std::array::from_fn(|i| higher(most[i], sizes[i]));
        sums = std::array::from_fn(|i| sums[i] + sizes[i]);
    }
    let is_defined = !sums.iter().sum::<f64>().is_nan();
    if is_defined { largest_of(rest.iter().copied().chain(most)) } else { f64::NAN }
}

/// max |x| over the finite numbers.
pub fn largest_finite(numbers: &[f64]) -> f64 {
    largest_of(numbers.iter().copied().filter(|number| number.is_finite()))
}

/// max |a − b|, or NaN if any is.
pub fn largest_gap(a: &[f64], b: &[f64]) -> f64 {
    largest_of(a.iter().zip(b).map(|(a, b)| a - b))
}

/// The maximum as one instruction: `a`, if either is NaN.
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

/// The first best of the pairs met so far, and the Q of the next best.
pub struct BestTwo {
    pub pair: usize,
    pub best: f64,
    /// `f64::MIN` if there is none.
    pub second: f64,
}

impl BestTwo {
    pub fn starting_at(pair: usize) -> Self {
        Self { pair, best: f64::NEG_INFINITY, second: f64::MIN }
    }

    pub fn meet(&mut self, pair: usize, q: f64) {
        self.pair = std::hint::select_unpredictable(q > self.best, pair, self.pair);
        self.second = higher(self.second, if q < self.best { q } else { self.best });
        self.best = higher(self.best, q);
    }
}

/// The work that is worth handing to a thread.
pub const OUTCOMES_IN_CHUNK: usize = 1 << 16;

/// The number of states that are worth handing to a thread. It depends on the model alone, so that
/// sums are grouped in the same way at any thread count.
pub fn chunk_length(mdp: &Mdp) -> usize {
    (OUTCOMES_IN_CHUNK * mdp.states()).div_ceil(mdp.outcome_count().max(1))
}

/// The states, in ranges of that length.
pub fn state_chunks(mdp: &Mdp) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let (states, length) = (mdp.states(), chunk_length(mdp));
    (0..states).into_par_iter().step_by(length).map(move |first| first..states.min(first + length))
}

/// The least and the greatest of some numbers, or NaN if any is.
#[derive(Clone, Copy)]
pub struct Extremes {
    pub low: f64,
    pub high: f64,
}

impl Extremes {
    pub fn of(numbers: impl Iterator<Item = f64>) -> Self {
        let widen = |Self { low, high }, number: f64| Self {
            low: if number < low || number.is_nan() { number } else { low },
            high: higher(high, number),
        };
        numbers.fold(Self { low: f64::INFINITY, high: f64::NEG_INFINITY }, widen)
    }

    pub fn middle(self) -> f64 {
        0.5 * self.low + 0.5 * self.high
    }

    /// No number in the span is farther than this from its middle. It is never NaN.
    pub fn radius(self) -> f64 {
        let (below, above) = (self.middle() - self.low, self.high - self.middle());
        if (below + above).is_finite() { below.max(above).next_up() } else { f64::INFINITY }
    }
}
