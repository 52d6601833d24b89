//! The maximum, the mean and the ε-greedy and softmax choices of a row of values.
//!
//! Each stands here for one run, and again for a vector of runs. The two make the same comparisons
//! in the same order, so they agree on infinities and NaN too.

use std::hint::{cold_path, select_unpredictable};
use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use mdp_core::random::{Draw, Word};

use crate::lanes::*;
use crate::math::exp;

/// The largest value in `row`, which is not empty.
#[inline(always)]
pub(crate) fn max(row: &[f64]) -> f64 {
    // A plain comparison is one instruction, where `f64::max` also handles NaN.
    let higher = |best: f64, &value: &f64| if value > best { value } else { best };
    unrolled(
        row,
        #[inline(always)]
        |row| row[1..].iter().fold(row[0], higher),
    )
}

#[inline(always)]
pub(crate) fn mean(row: &[f64]) -> f64 {
    row.iter().fold(0.0, |sum, value| sum + value) / row.len() as f64
}

/// The position of the largest value in `row`. `draw` decides uniformly among ties.
#[inline(always)]
pub(crate) fn argmax(row: &[f64], draw: Draw) -> usize {
    unrolled(
        row,
        #[inline(always)]
        |row| {
            let (best, mut ties, mut last) = (max(row), 0, 0);
            for (action, &value) in row.iter().enumerate() {
                ties += usize::from(value == best);
                last = select_unpredictable(value == best, action, last);
            }
            if ties > 1 { nth_tie(row, best, draw.below(ties)) } else { last }
        },
    )
}

#[inline(always)]
fn nth_tie(row: &[f64], best: f64, rank: usize) -> usize {
    let mut ties = 0;
    let is_before = |value: &&f64| {
        ties += usize::from(**value == best);
        ties <= rank
    };
    row.iter().filter(is_before).count()
}

/// The same with branches, on which the processor runs ahead with its guess of the action. That is
/// faster where the row is short and the next step waits for the answer.
#[inline(always)]
fn argmax_by_guessing(row: &[f64], draw: Draw) -> usize {
    let (mut best, mut last, mut ties) = (row[0], 0, 1);
    for (action, &value) in row.iter().enumerate().skip(1) {
        if value > best {
            cold_path();
            (best, last, ties) = (value, action, 1);
        } else if value == best {
            cold_path();
            ties += 1;
        }
    }
    if ties > 1 { nth_tie(row, best, draw.below(ties)) } else { last }
}

/// A uniform action if the word's first draw is below `exploring`, and otherwise one of the best.
#[inline(always)]
pub(crate) fn epsilon_greedy(row: &[f64], word: Word, exploring: i64) -> usize {
    if i64::from(word.first().0) < exploring {
        word.second().below(row.len())
    } else if row.len() <= 8 {
        argmax_by_guessing(row, word.second())
    } else {
        argmax(row, word.second())
    }
}

/// The weight that softmax gives a value that is `gap` from the best. Measuring from the best keeps
/// the exponential from overflowing.
#[inline(always)]
pub(crate) fn boltzmann(gap: f64, temperature: f64) -> f64 {
    exp(gap / temperature)
}

/// The mean of something under ε-greedy, from its means under the greedy and the uniform policy.
#[inline(always)]
pub(crate) fn mix<T>(epsilon: T, greedy: T, uniform: T) -> T
where
    T: Copy + Add<Output = T> + Mul<Output = T>,
    f64: Sub<T, Output = T>,
{
    (1.0 - epsilon) * greedy + epsilon * uniform
}

/// The greedy policy's probability of `action`: an equal share if it is among the best.
#[inline(always)]
pub(crate) fn greedy_probability(row: &[f64], action: usize) -> f64 {
    let best = max(row);
    let ties = row.iter().filter(|&&value| value == best).count();
    f64::from(row[action] == best) / f64::from(ties.max(1) as u32)
}

/// `of(row)`, compiled apart for the common lengths, so that its loop disappears.
#[inline(always)]
fn unrolled<T>(row: &[f64], of: impl Fn(&[f64]) -> T) -> T {
    match row.len() {
        4 => of(&row[..4]),
        6 => of(&row[..6]),
        _ => of(row),
    }
}

/// A row for each lane of a group, held by column.
pub(crate) struct Columns<'a, S: Simd> {
    /// Past the end of a row they hold NaN, which is never larger and never ties.
    columns: &'a mut [Floats<S>],
    lengths: Ints<S>,
    best: Floats<S>,
}

impl<'a, S: Simd> Columns<'a, S> {
    /// The first `lengths` of `columns`, which they fill if they `are_full`.
    #[inline(always)]
    pub fn new(columns: &'a mut [Floats<S>], lengths: Ints<S>, are_full: bool) -> Self {
        if !are_full {
            // Taking off 0 changes no value. A selection would become a masked store, which is slow
            // to read back.
            let (zero, missing) =
                (Floats::splat(lengths.simd, 0.0), Floats::splat(lengths.simd, f64::NAN));
            for (action, column) in (0..).zip(&mut *columns) {
                *column -= lengths.simd_gt(action).select(zero, missing);
            }
        }
        Self { best: max_of(columns), columns, lengths }
    }

    /// Whether the compiler keeps the columns in registers.
    #[inline(always)]
    fn are_few(&self) -> bool {
        self.columns.len() <= FEW_COLUMNS
    }

    /// Keeps the rows for a later pass.
    #[inline(always)]
    pub fn store(&self, g: Group<S>, kept: &mut [Lanes<f64>]) {
        for (&column, kept) in self.columns.iter().zip(kept) {
            g.put(kept, column);
        }
    }

    /// The rows that were `kept`.
    #[inline(always)]
    pub fn load(
        g: Group<S>,
        kept: &[Lanes<f64>],
        columns: &'a mut [Floats<S>],
        lengths: Ints<S>,
    ) -> Self {
        for (column, kept) in columns.iter_mut().zip(kept) {
            *column = g.floats(kept);
        }
        Self::new(columns, lengths, true)
    }

    /// The value of each lane's `action`.
    #[inline(always)]
    pub fn at(&self, action: Ints<S>) -> Floats<S> {
        if !self.are_few() {
            return Floats::from_fn(action.simd, |lane| self.columns[action[lane] as usize][lane]);
        }
        let mut value = self.columns[0];
        for (other, &column) in (1..).zip(&self.columns[1..]) {
            value = action.simd_eq(other).select(column, value);
        }
        value
    }

    /// Replaces that value, in the lanes whose rows have such an action.
    #[inline(always)]
    pub fn set(&mut self, action: Ints<S>, value: Floats<S>) {
        let is_legal = action.cast_unsigned().simd_lt(self.lengths.cast_unsigned());
        if self.are_few() || is_legal.any_true() {
            for (other, column) in (0..).zip(&mut *self.columns) {
                *column = (is_legal & action.simd_eq(other)).select(value, *column);
            }
            self.best = max_of(self.columns);
        }
    }

    #[inline(always)]
    pub fn max(&self) -> Floats<S> {
        self.best
    }

    #[inline(always)]
    pub fn mean(&self) -> Floats<S> {
        let [mut sum, mut length] = [Floats::splat(self.lengths.simd, 0.0); 2];
        for (action, &value) in (0..).zip(&*self.columns) {
            let is_legal = self.lengths.simd_gt(action);
            sum = is_legal.select(sum + value, sum);
            length = is_legal.select(length + 1.0, length);
        }
        sum / length
    }

    #[inline(always)]
    pub fn argmax(&self, draws: Ints<S>) -> Ints<S> {
        // Where the compiler can see that this is 1, it turns each selection into two instructions.
        let (best, zero, one) = (self.max(), Ints::splat(draws.simd, 0), self.lengths.min(1));
        let mut ties = zero;
        for value in &*self.columns {
            ties = value.simd_eq(best).select(ties + one, ties);
        }
        // The choice moves on past each action that has no more than `rank` ties up to it.
        let (rank, mut so_far, mut chosen) = (below(draws, ties), zero, zero);
        for value in &self.columns[..self.columns.len() - 1] {
            so_far = value.simd_eq(best).select(so_far + one, so_far);
            chosen = so_far.simd_gt(rank).select(chosen, chosen + one);
        }
        // Nothing ties with a maximum that is NaN. It is the first value, so the action is 0.
        best.is_nan().select(zero, chosen)
    }

    #[inline(always)]
    pub fn softmax(&self, draws: Ints<S>, temperature: f64, weights: &mut [Floats<S>]) -> Ints<S> {
        let (simd, best) = (draws.simd, self.max());
        let [mut total, mut before] = [Floats::splat(simd, 0.0); 2];
        for ((action, &value), weight) in (0..).zip(&*self.columns).zip(&mut *weights) {
            *weight = value - best;
            weight.iter_mut().for_each(|gap| *gap = boltzmann(*gap, temperature));
            *weight = self.lengths.simd_gt(action).select(*weight, Floats::splat(simd, 0.0));
            total += *weight;
        }
        let point = Floats::from_fn(simd, |lane| Draw(draws[lane] as u32).unit()) * total;
        let mut chosen = Ints::splat(simd, 0);
        for (action, &weight) in (0..).zip(&weights[..self.columns.len()]) {
            chosen = (before.simd_le(point) & weight.simd_gt(0.0))
                .select(Ints::splat(simd, action), chosen);
            before += weight;
        }
        chosen
    }

    #[inline(always)]
    pub fn epsilon_greedy(&self, words: Ints<S>, exploring: Ints<S>) -> Ints<S> {
        let explores = low(words).simd_lt(exploring);
        explores.select(below(high(words), self.lengths), self.argmax(high(words)))
    }
}

#[inline(always)]
fn max_of<S: Simd>(columns: &[Floats<S>]) -> Floats<S> {
    let mut best = columns[0];
    for &value in &columns[1..] {
        // On x86 the instruction for a maximum is this very comparison, and much faster.
        best = match cfg!(target_arch = "x86_64") {
            true => value.max(best),
            false => value.simd_gt(best).select(value, best),
        };
    }
    best
}
