//! The vector operations that the passes share.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::prelude::*;
pub(super) use fearless_simd::{f64x8 as Floats, i64x8 as Ints, mask64x8 as Masks};

/// The runs in one vector.
pub(super) const GROUP: usize = 8;
/// The runs that advance together: enough to keep a core busy while some wait for memory.
pub(super) const MOST_RUNS: usize = 32;
const GROUPS: usize = MOST_RUNS / GROUP;

/// One `T` for each run, as it is kept between passes.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes<T>([T; MOST_RUNS]);

impl<T> Lanes<T> {
    /// `value(run)` in each lane. Spare lanes repeat the last run, in step with it, so they
    /// do no harm and take no room.
    pub fn by_run(runs: usize, value: impl Fn(usize) -> T) -> Self {
        Self(std::array::from_fn(|lane| value(lane.min(runs - 1))))
    }
}

impl<T> Deref for Lanes<T> {
    type Target = [T; MOST_RUNS];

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

/// Some neighbouring groups.
#[derive(Clone, Copy)]
pub(crate) struct Span<S> {
    simd: S,
    first: usize,
    end: usize,
}

impl<S: Simd> Span<S> {
    /// The groups that cover the first `runs` lanes.
    #[inline(always)]
    pub(super) fn of(simd: S, runs: usize) -> Self {
        Self { simd, first: 0, end: runs.next_multiple_of(GROUP) }
    }

    /// Shorter spans, of `lanes` lanes or the fewest whole groups that hold them.
    #[inline(always)]
    pub(super) fn split(self, lanes: usize) -> impl Iterator<Item = Self> {
        let (mut first, lanes) = (self.first, lanes.next_multiple_of(GROUP));
        std::iter::from_fn(move || {
            let span = Self { first, end: self.end.min(first + lanes), ..self };
            first += lanes;
            (span.first < self.end).then_some(span)
        })
    }
}

impl<S: Simd> Iterator for Span<S> {
    type Item = Group<S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Group<S>> {
        // The mask changes nothing, but shows the compiler that every lane is in range.
        let group = Group { simd: self.simd, first: self.first & ((GROUPS - 1) * GROUP) };
        self.first += GROUP;
        (self.first <= self.end).then_some(group)
    }
}

/// The lanes of one vector.
#[derive(Clone, Copy)]
pub(crate) struct Group<S> {
    pub(super) simd: S,
    pub(super) first: usize,
}

impl<S: Simd> Group<S> {
    #[inline(always)]
    pub(super) fn lanes(self) -> Range<usize> {
        self.first..self.first + GROUP
    }

    #[inline(always)]
    pub(super) fn floats(self, lanes: &Lanes<f64>) -> Floats<S> {
        Floats::from_slice(self.simd, &lanes[self.lanes()])
    }

    #[inline(always)]
    pub(super) fn ints(self, lanes: &Lanes<i64>) -> Ints<S> {
        Ints::from_slice(self.simd, &lanes[self.lanes()])
    }

    #[inline(always)]
    pub(super) fn float(self, value: f64) -> Floats<S> {
        Floats::splat(self.simd, value)
    }

    #[inline(always)]
    pub(super) fn int(self, value: i64) -> Ints<S> {
        Ints::splat(self.simd, value)
    }

    #[inline(always)]
    pub(super) fn put<V: SimdBase<S>>(self, lanes: &mut Lanes<V::Element>, vector: V) {
        vector.store_slice(&mut lanes[self.lanes()]);
    }
}

/// The low 32 bits of each lane: a word's first draw.
#[inline(always)]
pub(super) fn low<S: Simd>(ints: Ints<S>) -> Ints<S> {
    ints & i64::from(u32::MAX)
}

/// The high 32 bits of each lane: a word's second draw.
#[inline(always)]
pub(super) fn high<S: Simd>(ints: Ints<S>) -> Ints<S> {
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
pub(super) fn transpose<'a, S: Simd>(simd: S, two: impl Fn(usize) -> &'a [f64]) -> [Floats<S>; 2] {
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
pub(super) fn scale<S: Simd>(ints: Ints<S>, factor: usize) -> Ints<S> {
    // The high halves are 0, so multiplying halves is enough, and faster than a 64-bit product.
    let factor = Ints::splat(ints.simd, factor as i64);
    (ints.bitcast::<Halves<S>>() * factor.bitcast::<Halves<S>>()).bitcast()
}
pub(super) use fearless_simd::u32x16 as Halves;

/// Whether to compile loops apart for common sizes. An x86 without AVX2 is rare, and not worth
/// doubling the time that a build takes.
pub(super) const fn is_tuned<S: Simd>() -> bool {
    !cfg!(target_arch = "x86_64") || size_of::<S::f64s>() > 16
}

/// Evaluates `$body` with `$size` as a constant if it is one of the common `$value`s, so that
/// loops of that length unroll into registers.
macro_rules! specialise {
    ($simd:ty, $size:ident in [$($value:literal),*] => $body:expr) => {
        if const { crate::lanes::vector::is_tuned::<$simd>() } {
            match $size {
                $($value => {
                    let $size = $value;
                    $body
                })*
                _ => $body,
            }
        } else {
            $body
        }
    };
}
pub(super) use specialise;
