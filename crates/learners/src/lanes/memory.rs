//! Tables that each lane reads at a place of its own. This is the only unsafe code in learning.
//! Checking each lane's bounds instead costs about a tenth of the speed.
//!
//! # Soundness
//! A lane's place is clamped to a limit whenever it is set, and only this module can set one. Each
//! access first asserts that the limit, plus all that is read after a place, lies within the table.
//! The rest needs no condition: a volatile read of a reference, and a prefetch, which never faults.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;
use memmap2::MmapMut;

use super::vector::{Floats, GROUP, Group, Halves, Ints, Lanes, Masks, transpose};

/// Numbers that start at 0, aligned to a page, on huge pages where the system grants them.
///
/// Without huge pages, nearly every read of a large table also misses the address cache.
pub(crate) struct Pages(MmapMut);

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
pub(crate) struct Places {
    indices: Lanes<i64>,
    /// The same in each lane, and below 2³².
    last: [i64; GROUP],
}

impl Places {
    /// Places in `table` that have `room` for so many numbers.
    pub fn new(table: &[f64], room: usize) -> Self {
        let last = u32::try_from(table.len().saturating_sub(room)).expect("the table is limited");
        Self { indices: Lanes::default(), last: [last.into(); GROUP] }
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, g: Group<S>, indices: Ints<S>) {
        // Compared half by half, the high halves become 0 and the low ones at most `last`.
        let last: Halves<S> = Ints::simd_from(g.simd, self.last).bitcast();
        g.put(&mut self.indices, last.min(indices.bitcast::<Halves<S>>()).bitcast::<Ints<S>>());
    }

    /// The `width` numbers from each of the group's places.
    #[inline(always)]
    pub fn rows<'a, S: Simd>(&self, g: Group<S>, table: &'a [f64], width: usize) -> Slices<'a, S> {
        self.check(table, width);
        let mut rows = [&table[..0]; GROUP];
        for (row, index) in rows.iter_mut().zip(&self.indices[g.lanes()]) {
            let first = from_memory(index) as usize;
            // SAFETY: the place is at most `last`, and `check` found `width` numbers from there.
            *row = unsafe { table.get_unchecked(first..first + width) };
        }
        Slices { simd: g.simd, rows }
    }

    /// The number at each of the group's places.
    #[inline(always)]
    pub fn read<S: Simd>(&self, g: Group<S>, table: &[f64]) -> Floats<S> {
        let rows = self.rows(g, table, 1).rows;
        let mut values = g.float(rows[0][0]);
        for (lane, row) in rows.iter().enumerate().skip(1) {
            values = Masks::from_bitmask(g.simd, 1 << lane).select(g.float(row[0]), values);
        }
        values
    }

    /// Replaces the number at each of the group's places.
    #[inline(always)]
    pub fn write<S: Simd>(&self, g: Group<S>, table: &mut [f64], values: Floats<S>) {
        self.check(table, 1);
        for (index, value) in self.indices[g.lanes()].iter().zip(&*values) {
            // SAFETY: the place is at most `last`, and `check` found a number there.
            *unsafe { table.get_unchecked_mut(from_memory(index) as usize) } = *value;
        }
    }

    /// Starts to load `length` numbers from the place of each of the first `runs` lanes.
    #[inline(always)]
    pub fn prefetch(&self, runs: usize, table: &[f64], length: usize) {
        self.indices[..runs].iter().for_each(|&index| prefetch(table, index as usize, length));
    }

    #[inline(always)]
    fn check(&self, table: &[f64], width: usize) {
        assert!((self.last[0] as u32 as usize).saturating_add(width) <= table.len());
    }
}

/// Loads `lane`, which the compiler would otherwise take out of a vector register, at twice the cost.
#[inline(always)]
fn from_memory<T: Copy>(lane: &T) -> T {
    // SAFETY: a reference is valid to read.
    unsafe { std::ptr::read_volatile(lane) }
}

/// A slice of a table for each lane of a group.
pub(crate) struct Slices<'a, S> {
    simd: S,
    rows: [&'a [f64]; GROUP],
}

impl<S: Simd> Slices<'_, S> {
    /// Columns 2 · `two` and 2 · `two` + 1.
    #[inline(always)]
    pub fn two_columns(&self, two: usize) -> [Floats<S>; 2] {
        transpose(
            self.simd,
            #[inline(always)]
            |lane| &self.rows[lane].as_chunks::<2>().0[two],
        )
    }
}

/// Starts to load the `length` items from `first`, so that the waits of many runs overlap.
#[inline(always)]
pub(crate) fn prefetch<T>(table: &[T], first: usize, length: usize) {
    const LINE: usize = 64;
    // The processor fetches the rest of a longer row by itself.
    let bytes = (length * size_of::<T>()).min(4 * LINE);
    let first = table.as_ptr().wrapping_add(first).cast::<u8>();
    prefetch_line(first);
    if bytes > LINE / 2 {
        (1..bytes / LINE).for_each(|line| prefetch_line(first.wrapping_add(line * LINE)));
        prefetch_line(first.wrapping_add(bytes - 1));
    }
}

#[inline(always)]
fn prefetch_line(_address: *const u8) {
    // The second-level cache can wait for about twice as many lines at once as the first.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_address.cast());
    }
}
