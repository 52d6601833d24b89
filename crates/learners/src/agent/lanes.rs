//! The agents of runs in lockstep. What an [`Agent`] does for one run, this does for a vector.

use fearless_simd::prelude::*;

use super::view::{Agent, Layout};
use crate::explore::Explorer;
use crate::explore::greedy::Columns;
use crate::lanes::*;
use crate::rule::move_toward;
use crate::schedule::Rate;

pub(crate) struct AgentLanes<'a> {
    pub layout: Layout<'a>,
    numbers: &'a mut [f64],
    pub alphas: &'a mut [Rate],
    pub explorers: &'a mut [Explorer],
    /// Where each lane's table begins. Spare lanes share the one after the last run's.
    tables: Lanes<i64>,
    /// The step size of each lane's latest [`visit`](Self::visit).
    pub alpha: Lanes<f64>,
}

impl<'a> AgentLanes<'a> {
    pub(super) fn new(
        layout: Layout<'a>,
        numbers: &'a mut [f64],
        alphas: &'a mut [Rate],
        explorers: &'a mut [Explorer],
    ) -> Self {
        let tables = Lanes::by_run(alphas.len() + 1, |run| (run * layout.stride) as i64);
        let alpha = Lanes::by_run(alphas.len(), |run| alphas[run].value);
        Self { layout, numbers, alphas, explorers, tables, alpha }
    }

    /// Each agent in turn.
    #[inline(always)]
    pub fn each(&mut self) -> impl Iterator<Item = Agent<'_>> {
        let layout = self.layout;
        let runs = self.alphas.iter_mut().zip(&mut *self.explorers);
        runs.zip(self.numbers.chunks_exact_mut(layout.stride)).map(
            #[inline(always)]
            move |((alpha, explorer), numbers)| layout.agent(numbers, alpha, explorer),
        )
    }

    #[inline(always)]
    pub fn get(&mut self, lane: usize) -> Agent<'_> {
        let numbers = &mut self.numbers[lane * self.layout.stride..];
        self.layout.agent(numbers, &mut self.alphas[lane], &mut self.explorers[lane])
    }

    /// The number of columns that hold a row, which is even.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.layout.rows.longest.next_multiple_of(2)
    }

    /// Whether a vector pass can hold the rows.
    pub fn has_columns(&self) -> bool {
        self.width() <= MAX_COLUMNS
    }

    /// Room for the place of a row in each lane.
    pub fn row_places(&self) -> Places {
        Places::new(self.numbers, self.width())
    }

    /// Room for the place of an entry in each lane.
    pub fn entry_places(&self) -> Places {
        Places::new(&self.numbers[self.layout.counted..], 1)
    }

    /// Sets `places` to the `entries` of each lane's own table.
    #[inline(always)]
    pub fn locate<S: Simd>(&self, g: Group<S>, places: &mut Places, entries: Ints<S>) {
        places.set(g, g.ints(&self.tables) + entries);
    }

    /// Starts to load the rows at `places`, if the tables are too large for the cache.
    #[inline(always)]
    pub fn prefetch_rows(&self, places: &Places) {
        if self.layout.is_large {
            places.prefetch(self.alphas.len(), self.numbers, self.layout.rows.longest);
        }
    }

    /// The same for single entries, or with `values` false just for their visits.
    #[inline(always)]
    pub fn prefetch_entries(&self, places: &Places, values: bool) {
        let Layout { is_large, counted, .. } = self.layout;
        if is_large && values {
            places.prefetch(self.alphas.len(), self.numbers, 1);
        }
        if is_large && counted > 0 {
            places.prefetch(self.alphas.len(), &self.numbers[counted..], 1);
        }
    }

    /// The rows at `places`, which have these `lengths`, read into `columns`.
    #[inline(always)]
    pub fn rows<'c, S: Simd>(
        &self,
        g: Group<S>,
        places: &Places,
        lengths: Ints<S>,
        columns: &'c mut [Floats<S>],
    ) -> Columns<'c, S> {
        let rows = places.rows(g, self.numbers, columns.len());
        for (two, columns) in columns.as_chunks_mut().0.iter_mut().enumerate() {
            *columns = rows.two_columns(two);
        }
        Columns::new(columns, lengths, self.layout.rows.width == columns.len())
    }

    #[inline(always)]
    pub fn values<S: Simd>(&self, g: Group<S>, entries: &Places) -> Floats<S> {
        entries.read(g, self.numbers)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, g: Group<S>, entries: &Places, values: Floats<S>) {
        entries.write(g, self.numbers, values);
    }

    /// Moves `entries`, which were just [visited](Self::visit), toward `targets`. Returns their values.
    #[inline(always)]
    pub fn learn<S: Simd>(
        &mut self,
        g: Group<S>,
        entries: &Places,
        targets: Floats<S>,
    ) -> Floats<S> {
        let new = move_toward(self.values(g, entries), g.floats(&self.alpha), targets);
        self.set(g, entries, new);
        new
    }

    /// Counts an update of each of `entries`, and leaves its step size in [`alpha`](Self::alpha).
    #[inline(always)]
    pub fn visit<S: Simd>(&mut self, simd: S, entries: &Places) {
        if self.layout.counted > 0 {
            apart(
                simd,
                #[inline(always)]
                || self.count_visits(simd, entries),
            );
        }
    }

    #[inline(always)]
    fn count_visits<S: Simd>(&mut self, simd: S, entries: &Places) {
        let (visits, schedule) =
            (&mut self.numbers[self.layout.counted..], self.alphas[0].schedule);
        for g in groups(simd, self.alphas.len()) {
            let mut counts = entries.read(g, visits) + 1.0;
            entries.write(g, visits, counts);
            schedule.at_each(&mut counts);
            g.put(&mut self.alpha, counts);
        }
    }
}
