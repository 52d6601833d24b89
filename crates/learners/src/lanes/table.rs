//! Every run's values, with their step sizes.

use fearless_simd::prelude::*;
use mdp_core::ActionValues;

use super::memory::{Pages, Places};
use super::vector::{Floats, Group, Ints, Lanes, scale};
use super::world::World;
use crate::Schedule;
use crate::agent::TableSettings;

/// The value in the slot of an action that the state does not have. No maximum or tie includes it.
pub(super) const ILLEGAL: f64 = f64::NEG_INFINITY;

/// A row for each state of each run: `width` values, and then their visits if α counts them.
///
/// The row of the world's `end` is all 0, so a terminating step needs no branch.
pub(super) struct Table {
    pub numbers: Pages,
    schedule: Schedule,
    /// α in this step, unless it counts visits.
    alpha: f64,
    width: usize,
    row_length: usize,
    /// Where each run's rows begin.
    base: Lanes<i64>,
    latest: Lanes<f64>,
}

/// The numbers in a row of `width` values.
pub(super) fn row_length(settings: TableSettings, width: usize) -> usize {
    if settings.alpha.counts_visits() { 2 * width } else { width }
}

impl Table {
    /// Q for each run, with `copies` rows in a row for each state.
    pub fn of_actions(world: &World, settings: TableSettings, copies: usize) -> Self {
        Self::new(world, settings, world.width, copies, |actions, row| {
            row.fill(ILLEGAL);
            row[..actions].fill(settings.initial);
        })
    }

    /// V for each run.
    pub fn of_states(world: &World, settings: TableSettings) -> Self {
        Self::new(world, settings, 1, 1, |actions, row| {
            row[..actions.min(1)].fill(settings.initial)
        })
    }

    fn new(
        world: &World,
        settings: TableSettings,
        width: usize,
        copies: usize,
        fill: impl Fn(usize, &mut [f64]),
    ) -> Self {
        let (shape, runs) = (world.simulator.shape(), world.runs);
        let (rows, row_length) = (shape.states() * copies, row_length(settings, width));
        // An odd number of cache lines keeps the same row of each run out of the same cache set.
        let stride = (((rows + copies) * row_length + 1).div_ceil(8) | 1) * 8;
        let mut numbers = Pages::zeroed(stride * runs);
        for (index, row) in numbers.chunks_exact_mut(row_length).take(rows).enumerate() {
            fill(shape.actions(index / copies), &mut row[..width]);
        }
        (1..runs).for_each(|run| numbers.copy_within(..stride, run * stride));
        let base = Lanes::by_run(runs, |run| (run * stride) as i64);
        Self {
            numbers,
            schedule: settings.alpha.schedule(world.simulator.gamma()),
            alpha: 0.0,
            width,
            row_length,
            base,
            latest: Lanes::default(),
        }
    }

    /// Room for the places of rows.
    pub fn row_places(&self) -> Places {
        Places::new(&self.numbers, self.row_length)
    }

    /// Room for the places of single values, which have their visits after them.
    pub fn entry_places(&self) -> Places {
        Places::new(&self.numbers, self.row_length - self.width + 2)
    }

    /// Sets α for the step that `world` has reached.
    #[inline(always)]
    pub fn tick(&mut self, world: &World) {
        if !self.schedule.counts_visits() {
            self.alpha = self.schedule.at(world.steps as f64);
        }
    }

    /// Where each lane's row of that `index` begins.
    #[inline(always)]
    pub fn offset<S: Simd>(&self, g: Group<S>, index: Ints<S>) -> Ints<S> {
        g.ints(&self.base) + scale(index, self.row_length)
    }

    /// Sets `rows` to those of that `index`, and starts to load them if the table is large.
    #[inline(always)]
    pub fn fetch<S: Simd>(&self, g: Group<S>, world: &World, index: Ints<S>, rows: &mut Places) {
        rows.set(g, self.offset(g, index));
        if world.is_large() {
            rows.prefetch(g, &self.numbers, self.row_length);
        }
    }

    /// Counts a visit to each lane's entry, and returns its step size α.
    #[inline(always)]
    pub fn visit<S: Simd>(&mut self, g: Group<S>, entries: &Places) -> Floats<S> {
        if !self.schedule.counts_visits() {
            return g.float(self.alpha);
        }
        let visits = &mut self.numbers[self.width..];
        let mut counts = entries.read(g, visits) + 1.0;
        entries.write(g, visits, counts);
        self.schedule.at_each(&mut counts);
        counts
    }

    /// Replaces each lane's entry by `rule(its index in the group)`.
    #[inline(always)]
    pub fn update<S: Simd>(
        &mut self,
        g: Group<S>,
        entries: &Places,
        rule: impl Fn(usize) -> f64,
    ) -> Floats<S> {
        // Seeing the results stored side by side, the compiler turns the rule into vector
        // instructions, whoever wrote it.
        let new = Floats::from_fn(g.simd, rule);
        g.put(&mut self.latest, new);
        entries.write(g, &mut self.numbers, new);
        new
    }

    pub fn value(&self, run: usize, index: usize, action: usize) -> f64 {
        self.numbers[self.base[run] as usize + index * self.row_length + action]
    }

    pub fn action_values(&self, world: &World, run: usize) -> ActionValues {
        ActionValues::from_fn(world.simulator.shape(), |state, action| {
            self.value(run, state, action)
        })
    }
}
