//! The vector operations that the passes share.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
pub(crate) use fearless_simd::{f64x8 as Floats, i64x8 as Ints, mask64x8 as Masks};

/// The runs in one vector.
pub(crate) const GROUP: usize = 8;
/// The runs that advance together: enough to keep a core busy while some wait for memory.
pub(crate) const MAX_RUNS: usize = 32;
/// The longest row that a vector pass reads. Longer ones are faster one at a time.
pub(crate) const MAX_COLUMNS: usize = 64;
/// The longest row that registers hold.
pub(crate) const FEW_COLUMNS: usize = 8;
const GROUPS: usize = MAX_RUNS / GROUP;

/// One `T` for each run, as it is kept between passes.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Lanes<T>([T; MAX_RUNS]);

impl<T> Lanes<T> {
    /// `value(run)` in each lane. Spare lanes repeat the last run, so they hold valid numbers.
    pub fn by_run(runs: usize, value: impl Fn(usize) -> T) -> Self {
        Self(std::array::from_fn(|lane| value(lane.min(runs - 1))))
    }
}

impl<T> Deref for Lanes<T> {
    type Target = [T; MAX_RUNS];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Lanes<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The number of groups that cover `runs` lanes, of which there are from 1 to [`MAX_RUNS`].
#[inline(always)]
fn group_count(runs: usize) -> usize {
    // The remainder changes nothing, but shows the compiler that every lane is in range.
    runs.wrapping_sub(1) / GROUP % GROUPS + 1
}

/// Those groups.
#[inline(always)]
pub(crate) fn groups<S: Simd>(
    simd: S,
    runs: usize,
) -> impl ExactSizeIterator<Item = Group<S>> + Clone {
    (0..group_count(runs)).map(move |index| Group { simd, first: index * GROUP })
}

/// The lanes of one vector.
#[derive(Clone, Copy)]
pub(crate) struct Group<S> {
    pub(crate) simd: S,
    pub(crate) first: usize,
}

impl<S: Simd> Group<S> {
    #[inline(always)]
    pub(crate) fn lanes(self) -> Range<usize> {
        self.first..self.first + GROUP
    }

    #[inline(always)]
    pub(crate) fn floats(self, lanes: &Lanes<f64>) -> Floats<S> {
        Floats::from_slice(self.simd, &lanes[self.lanes()])
    }

    #[inline(always)]
    pub(crate) fn ints(self, lanes: &Lanes<i64>) -> Ints<S> {
        Ints::from_slice(self.simd, &lanes[self.lanes()])
    }

    #[inline(always)]
    pub(crate) fn float(self, value: f64) -> Floats<S> {
        Floats::splat(self.simd, value)
    }

    #[inline(always)]
    pub(crate) fn int(self, value: i64) -> Ints<S> {
        Ints::splat(self.simd, value)
    }

    /// This group's part of a set of lanes, which has a bit for each.
    #[inline(always)]
    pub(crate) fn mask(self, lanes: u64) -> Masks<S> {
        Masks::from_bitmask(self.simd, u64::from((lanes >> self.first) as u8))
    }

    #[inline(always)]
    pub(crate) fn any_of(self, lanes: u64) -> bool {
        (lanes >> self.first) as u8 != 0
    }

    /// The set of the lanes in which `mask` is true.
    #[inline(always)]
    pub(crate) fn bits(self, mask: Masks<S>) -> u64 {
        mask.to_bitmask() << self.first
    }

    #[inline(always)]
    pub(crate) fn put<V: SimdBase<S>>(self, lanes: &mut Lanes<V::Element>, vector: V) {
        vector.store_slice(&mut lanes[self.lanes()]);
    }
}

/// The low 32 bits of each lane: a word's first draw.
#[inline(always)]
pub(crate) fn low<S: Simd>(ints: Ints<S>) -> Ints<S> {
    ints & i64::from(u32::MAX)
}

/// The high 32 bits of each lane: a word's second draw.
#[inline(always)]
pub(crate) fn high<S: Simd>(ints: Ints<S>) -> Ints<S> {
    (ints.cast_unsigned() >> 32).cast_signed()
}

#[inline(always)]
fn repeated<S: Simd>(simd: S, two: &[f64]) -> Floats<S> {
    Floats::block_splat(SimdBase::from_slice(simd, two))
}

/// Two neighbouring numbers from each lane, as two vectors.
///
/// Loading each lane's two numbers together and transposing them beats a gather instruction.
#[inline(always)]
pub(crate) fn transpose<'a, S: Simd>(simd: S, two: impl Fn(usize) -> &'a [f64]) -> [Floats<S>; 2] {
    let (mut even, mut odd) = (repeated(simd, two(0)), repeated(simd, two(1)));
    for lane in (1..GROUP / 2).map(|index| 2 * index) {
        let here = Masks::from_bitmask(simd, 0b11 << lane);
        even = here.select(repeated(simd, two(lane)), even);
        odd = here.select(repeated(simd, two(lane + 1)), odd);
    }
    let even_lanes = Masks::from_bitmask(simd, 0b0101_0101);
    let crossed = even.slide_within_blocks::<1>(odd);
    [even_lanes.select(even, crossed), even_lanes.select(crossed, odd)]
}

/// The product of a number below 2³² and a 32-bit one.
#[inline(always)]
pub(crate) fn scale<S: Simd>(ints: Ints<S>, factor: usize) -> Ints<S> {
    // The high halves are 0, so multiplying halves is enough, and faster than a 64-bit product.
    let factor = Ints::splat(ints.simd, factor as i64);
    (ints.bitcast::<Halves<S>>() * factor.bitcast::<Halves<S>>()).bitcast()
}
pub(crate) use fearless_simd::u32x16 as Halves;

/// In each lane, `Draw::below`: a uniform index below `count`.
#[inline(always)]
pub(crate) fn below<S: Simd>(draw: Ints<S>, count: Ints<S>) -> Ints<S> {
    high(draw * low(count))
}

/// The positions of the bits that are set.
#[inline(always)]
pub(crate) fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// Whether lanes are faster than one run at a time, which on x86 takes AVX2.
#[inline(always)]
pub(crate) fn is_wide<S: Simd>(_: S) -> bool {
    !cfg!(target_arch = "x86_64") || size_of::<S::f64s>() > 16
}

/// Whether the instruction set of `level` [`is_wide`].
pub(crate) fn has_lanes(level: Level) -> bool {
    dispatch!(level, simd => is_wide(simd))
}

/// Calls a vector `pass` that is compiled once, and not into each of its callers.
#[inline(never)]
pub(crate) fn apart<S: Simd>(simd: S, pass: impl FnOnce()) {
    simd.vectorize(pass);
}

/// Evaluates `$body` with the instructions of `$level`. Nothing is compiled for narrow vectors.
macro_rules! vectorize {
    ($level:expr, $simd:ident => $body:expr) => {
        fearless_simd::dispatch!($level, $simd => if crate::lanes::is_wide($simd) { $body })
    };
}
pub(crate) use vectorize;

/// Evaluates `$body` with room for `$width` columns. It is compiled apart for the common widths, so
/// that its loops over them unroll into registers.
macro_rules! with_columns {
    ($simd:ident, $width:expr, $columns:ident => $body:expr) => {
        with_columns!($simd, $width, [2, 4, 6, 8], $columns => $body)
    };
    ($simd:ident, $width:expr, [$($common:literal),*], $columns:ident => $body:expr) => {{
        let zero = crate::lanes::Floats::splat($simd, 0.0);
        match $width {
            $($common => {
                let $columns = &mut [zero; $common][..];
                $body
            })*
            width => {
                let (mut few, mut many);
                let $columns = if width <= 16 {
                    few = [zero; 16];
                    &mut few[..width]
                } else {
                    many = [zero; crate::lanes::MAX_COLUMNS];
                    &mut many[..width]
                };
                $body
            }
        }
    }};
}
pub(crate) use with_columns;
