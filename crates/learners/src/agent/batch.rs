//! The agents of many runs, whose tables share one block of memory.

use std::ops::Range;

use mdp_core::random::Seed;
use mdp_core::{ActionValues, Shape};

use super::lanes::AgentLanes;
use super::settings::AgentSettings;
use super::view::{Agent, Layout};
use crate::explore::{Behaviour, Explorer};
use crate::indexing::Indexing;
use crate::lanes::{MAX_RUNS, Pages};
use crate::learner::{Estimate, Hints, Task};
use crate::schedule::Rate;

/// While the runs keep no more numbers than this, fetching ahead costs more than it saves.
const MAX_CACHED: usize = 300_000;

pub(crate) struct Agents {
    task: Task,
    indexing: Indexing,
    predicts: bool,
    /// Every `stride` numbers, a run's `length` values and then their visits, if α counts them.
    /// Spare lanes scribble on one more such block.
    numbers: Pages,
    length: usize,
    counted: usize,
    stride: usize,
    explorers: Vec<Explorer>,
    alphas: Vec<Rate>,
}

impl Agents {
    pub fn new(settings: &AgentSettings, task: &Task, hints: &Hints, seeds: &[Seed]) -> Self {
        let (shape, runs) = (&task.shape, seeds.len());
        let predicts = matches!(settings.behaviour, Behaviour::Follow(_));
        let indexing =
            if predicts { Indexing::even(shape.states(), 1) } else { Indexing::by_pair(shape) };
        let alpha = Rate::new(settings.alpha.schedule(task, hints));
        // Lanes read every row as if it were the longest. An odd number of cache lines keeps the same
        // row of each table out of the same cache set.
        let in_odd_lines = |numbers: usize| (numbers.div_ceil(8) | 1) * 8;
        let table = in_odd_lines(indexing.entries() + indexing.longest());
        let length = settings.tables * table;
        let counted = if alpha.counts_visits() { length } else { 0 };
        let stride = in_odd_lines(length + counted);
        let mut numbers = Pages::zeroed(stride * (runs + 1));
        // A terminal state is never updated, so it stays at its true value. The sum makes −0 into 0.
        for state in (0..shape.states()).filter(|&state| shape.actions(state) > 0) {
            numbers[indexing.rows().of(state)].fill(settings.initial + 0.0);
        }
        for run in 0..runs {
            (0..settings.tables)
                .for_each(|i| numbers.copy_within(..table, run * stride + i * table));
        }
        Self {
            explorers: Explorer::each(&settings.behaviour, shape, seeds),
            alphas: vec![alpha; runs],
            task: task.clone(),
            indexing,
            predicts,
            numbers,
            length,
            counted,
            stride,
        }
    }

    /// The memory and the layout of `runs`.
    #[inline(always)]
    fn select(
        &mut self,
        runs: Range<usize>,
    ) -> (Layout<'_>, &mut [f64], &mut [Rate], &mut [Explorer]) {
        let Self { predicts, length, counted, stride, .. } = *self;
        let (rows, gamma) = (self.indexing.rows(), self.task.gamma);
        let is_large = stride * runs.len() > MAX_CACHED;
        (
            Layout {
                rows,
                gamma,
                predicts,
                is_large,
                length,
                counted,
                spare: self.indexing.entries(),
                stride,
            },
            &mut self.numbers[runs.start * stride..(runs.end + 1) * stride],
            &mut self.alphas[runs.clone()],
            &mut self.explorers[runs],
        )
    }

    #[inline(always)]
    pub fn get(&mut self, run: usize) -> Agent<'_> {
        let (layout, numbers, alphas, explorers) = self.select(run..run + 1);
        layout.agent(numbers, &mut alphas[0], &mut explorers[0])
    }

    /// The agents of `runs`, one in each lane.
    pub fn in_lanes(&mut self, runs: Range<usize>) -> AgentLanes<'_> {
        let (layout, numbers, alphas, explorers) = self.select(runs);
        AgentLanes::new(layout, numbers, alphas, explorers)
    }

    /// Whether a place in the tables of a full set of lanes takes no more than 32 bits.
    pub fn fit_in_lanes(&self) -> bool {
        u32::try_from(self.stride * (MAX_RUNS + 1)).is_ok()
    }

    /// The estimate of `run`, once `complete` has had its say on a copy of the table.
    pub fn estimate(&self, run: usize, complete: impl FnOnce(&mut [f64])) -> Estimate {
        let shape: &Shape = &self.task.shape;
        let mut table = self.numbers[run * self.stride..][..self.indexing.entries()].to_vec();
        complete(&mut table);
        if self.predicts {
            table.truncate(shape.states());
            return Estimate::States(table);
        }
        let mut pairs = 0;
        for state in (0..shape.states()).filter(|&state| shape.actions(state) > 0) {
            let row = self.indexing.rows().of(state);
            if row.start > pairs {
                table.copy_within(row.clone(), pairs);
            }
            pairs += row.len();
        }
        table.truncate(pairs);
        Estimate::Actions(ActionValues::from_entries(shape, table))
    }
}
