//! Tables that each lane reads at a place of its own. This is the only unsafe code in tabrl.
//! Checking each lane's bounds instead costs about a tenth of the speed.
//!
//! # Soundness
//! A lane's place is clamped to a limit whenever it is set, and only this module can set one. Each
//! access first asserts that the limit, plus all that is read after a place, lies within the table.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;
use memmap2::MmapMut;

use super::vector::{Floats, GROUP, Group, Halves, Ints, Lanes, transpose};

/// Numbers that start at 0, aligned to a page, on huge pages where the system grants them.
///
/// Without huge pages, nearly every read of a large table also misses the address cache.
pub(super) struct Pages(MmapMut);

impl Pages {
    pub fn zeroed(length: usize) -> Self {
        let bytes = length * size_of::<f64>();
        let map = MmapMut::map_anon(bytes).expect("there is memory for the table");
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage); // only a hint
        Self(map)
    }
}

impl Deref for Pages {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Pages {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// An index into a table for each lane. None is above `last`.
#[derive(Clone, Copy)]
pub(super) struct Places {
    indices: Lanes<i64>,
    last: u32,
}

impl Places {
    /// Places in `table` that have room for `length` numbers.
    pub fn new(table: &[f64], length: usize) -> Self {
        let last = table.len().saturating_sub(length).try_into().expect("the table is limited");
        Self { indices: Lanes::default(), last }
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, g: Group<S>) -> Ints<S> {
        g.ints(&self.indices)
    }

    #[inline(always)]
    pub fn of(&self, lane: usize) -> usize {
        self.indices[lane] as usize
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, g: Group<S>, indices: Ints<S>) {
        // Compared half by half, the high halves become 0 and the low ones at most `last`.
        let last: Halves<S> = g.int(self.last.into()).bitcast();
        g.put(&mut self.indices, last.min(indices.bitcast::<Halves<S>>()).bitcast::<Ints<S>>());
    }

    /// The `width` numbers from each of the group's places.
    #[inline(always)]
    pub fn rows<'a, S: Simd>(&self, g: Group<S>, table: &'a [f64], width: usize) -> Rows<'a, S> {
        self.check(table, width);
        let mut rows = [&table[..0]; GROUP];
        for (row, lane) in rows.iter_mut().zip(g.lanes()) {
            // SAFETY: the place is at most `last`, and `check` found `width` numbers from there.
            *row = unsafe { table.get_unchecked(self.of(lane)..).get_unchecked(..width) };
        }
        Rows { simd: g.simd, rows, width }
    }

    /// The number at each of the group's places, which needs room for two.
    #[inline(always)]
    pub fn read<S: Simd>(&self, g: Group<S>, table: &[f64]) -> Floats<S> {
        // Single numbers would be compiled to a gather instruction, which is slower.
        self.rows(g, table, 2).two_columns(0)[0]
    }

    /// Replaces the number at each of the group's places.
    #[inline(always)]
    pub fn write<S: Simd>(&self, g: Group<S>, table: &mut [f64], values: Floats<S>) {
        self.check(table, 1);
        for (place, value) in self.get(g).into_iter().zip(*values) {
            // SAFETY: the place is at most `last`, and `check` found a number there.
            *unsafe { table.get_unchecked_mut(place as usize) } = value;
        }
    }

    #[inline(always)]
    fn check(&self, table: &[f64], width: usize) {
        assert!((self.last as usize).saturating_add(width) <= table.len());
    }

    /// Starts to load the `length` numbers from each of the group's places, so that waits overlap.
    #[inline(always)]
    pub fn prefetch<S: Simd>(&self, g: Group<S>, table: &[f64], length: usize) {
        const LINE: usize = 8;
        // A row that neither divides nor fills cache lines can end in one more.
        let straddles = !(LINE.is_multiple_of(length) || length.is_multiple_of(LINE));
        for lane in g.lanes() {
            let row = table.as_ptr().wrapping_add(self.of(lane));
            prefetch(row);
            (1..length / LINE).for_each(|line| prefetch(row.wrapping_add(line * LINE)));
            if straddles {
                prefetch(row.wrapping_add(length - 1));
            }
        }
    }
}

#[inline(always)]
fn prefetch(_address: *const f64) {
    // The second-level cache can wait for about twice as many lines at once as the first.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_address.cast());
    }
}

/// A row of a table for each lane of a group.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, S> {
    pub simd: S,
    rows: [&'a [f64]; GROUP],
    pub width: usize,
}

impl<S: Simd> Rows<'_, S> {
    /// How many times `two_columns` fits in a row.
    #[inline(always)]
    pub fn twos(&self) -> usize {
        self.width / 2
    }

    /// Columns 2 · `two` and 2 · `two` + 1.
    #[inline(always)]
    pub fn two_columns(&self, two: usize) -> [Floats<S>; 2] {
        transpose(
            self.simd,
            #[inline(always)]
            |lane| &self.rows[lane][2 * two..][..2],
        )
    }
}
