//! The agents of many runs, whose tables share one block of memory.

use std::ops::Range;

use mdp_core::random::{Draw, Seed};
use mdp_core::sampling::{Pages, RowIndex, Rows};
use mdp_core::{ActionValues, Shape};

use super::{
    Agent, AgentSettings, Behaviour, Estimate, Experience, Explorer, Rate, Task, greedy,
    move_toward,
};
use crate::prefetch::prefetch;

pub struct Agents {
    shape: Shape,
    gamma: f64,
    index: RowIndex,
    predicts: bool,
    /// Every `stride` numbers, a run's values and then their visits, if α counts them.
    numbers: Pages,
    pub stride: usize,
    explorers: Vec<Explorer>,
    pub alphas: Vec<Rate>,
}

impl Agents {
    pub fn new(settings: &AgentSettings, task: &Task, seeds: &[Seed]) -> Self {
        let (shape, runs) = (&task.shape, seeds.len());
        let predicts = matches!(settings.behaviour, Behaviour::Follow(_));
        let index =
            if predicts { RowIndex::by_state(shape.states()) } else { RowIndex::by_pair(shape) };
        let (alpha, rows) = (Rate::new(settings.alpha.schedule(task)), index.rows());
        let length = if alpha.counts_visits() { 2 * index.entries() } else { index.entries() };
        // An odd number of cache lines keeps the same row of each table out of the same cache set.
        let stride = (length.div_ceil(8) | 1) * 8;
        let mut numbers = Pages::zeroed(stride * runs);
        for table in numbers.chunks_exact_mut(stride) {
            // A terminal state is never updated, so it stays at its true value.
            for state in (0..shape.states()).filter(|&state| shape.actions(state) > 0) {
                // NaN is never the largest value, and never ties. The sum makes −0 into 0.
                table[rows.padded(state)].fill(f64::NAN);
                table[rows.of(state)].fill(settings.initial + 0.0);
            }
        }
        Self {
            shape: shape.clone(),
            gamma: task.gamma,
            explorers: Explorer::each(&settings.behaviour, shape, seeds),
            alphas: vec![alpha; runs],
            index,
            predicts,
            numbers,
            stride,
        }
    }

    /// The agents of `runs`.
    #[inline(always)]
    pub fn slice(&mut self, runs: Range<usize>) -> AgentSlice<'_> {
        let (length, stride) = (self.index.entries(), self.stride);
        AgentSlice {
            rows: self.index.rows(),
            gamma: self.gamma,
            predicts: self.predicts,
            length,
            counted: if self.alphas[runs.start].counts_visits() { length } else { 0 },
            stride,
            numbers: &mut self.numbers[runs.start * stride..runs.end * stride],
            alphas: &mut self.alphas[runs.clone()],
            explorers: &mut self.explorers[runs],
        }
    }

    /// The agent of `run`.
    #[inline(always)]
    pub fn get(&mut self, run: usize) -> Agent<'_> {
        self.slice(run..run + 1).into_agent(0)
    }

    /// The estimate of `run`, once `complete` has had its say on a copy of the table.
    pub fn estimate(&self, run: usize, complete: impl FnOnce(&mut [f64])) -> Estimate {
        let shape = &self.shape;
        let mut table = self.numbers[run * self.stride..][..self.index.entries()].to_vec();
        complete(&mut table);
        if self.predicts {
            table.truncate(shape.states());
            return Estimate::States(table);
        }
        for (state, pairs) in (0..shape.states()).map(|state| (state, shape.pairs_of(state))) {
            let first = self.index.rows().padded(state).start;
            if first > pairs.start {
                table.copy_within(first..first + pairs.len(), pairs.start);
            }
        }
        table.truncate(shape.pairs());
        Estimate::Actions(ActionValues::from_entries(shape, table))
    }
}

/// Some consecutive [`Agents`].
pub struct AgentSlice<'a> {
    pub rows: Rows<'a>,
    pub gamma: f64,
    pub predicts: bool,
    /// The number of a run's values, and of their counts of visits, which is the same or 0.
    pub length: usize,
    pub counted: usize,
    /// How far apart the numbers of two runs are.
    pub stride: usize,
    pub numbers: &'a mut [f64],
    pub alphas: &'a mut [Rate],
    pub explorers: &'a mut [Explorer],
}

impl<'a> AgentSlice<'a> {
    /// The same agents for a while, in a copy whose fields a loop can keep in registers.
    pub fn reborrow(&mut self) -> AgentSlice<'_> {
        let Self { numbers, alphas, explorers, .. } = self;
        AgentSlice { numbers, alphas, explorers, ..*self }
    }

    /// The agents in slices of so many `runs`.
    pub fn chunks(self, runs: usize) -> impl Iterator<Item = Self> {
        let parts = self.alphas.chunks_mut(runs).zip(self.explorers.chunks_mut(runs));
        let parts = parts.zip(self.numbers.chunks_mut(runs * self.stride));
        parts.map(move |((alphas, explorers), numbers)| Self { numbers, alphas, explorers, ..self })
    }

    /// Each agent in turn.
    #[inline(always)]
    pub fn into_agents(self) -> impl Iterator<Item = Agent<'a>> {
        let Self { rows, gamma, predicts, length, counted, stride, .. } = self;
        let runs = self.alphas.iter().zip(self.explorers);
        runs.zip(self.numbers.chunks_exact_mut(stride.max(1))).map(
            #[inline(always)]
            move |((&alpha, explorer), numbers)| {
                // These cannot panic, so a pass that uses no agent is compiled to nothing.
                let (values, rest) = numbers.split_at_mut(length.min(numbers.len()));
                let visits = rest.split_at_mut(counted.min(rest.len())).0;
                Agent { values, gamma, visits, alpha, explorer, rows, predicts, recorder: None }
            },
        )
    }

    /// The agent of `run`, counted within the slice.
    #[inline(always)]
    pub fn into_agent(self, run: usize) -> Agent<'a> {
        let Self { rows, gamma, predicts, length, counted, stride, .. } = self;
        let (values, visits) =
            self.numbers[run * stride..][..length + counted].split_at_mut(length);
        let (alpha, explorer) = (self.alphas[run], &mut self.explorers[run]);
        Agent { values, gamma, visits, alpha, explorer, rows, predicts, recorder: None }
    }
}

/// A further table of a method, which is laid out like its agent's and has step sizes of its own.
#[derive(Clone)]
pub struct ExtraTable {
    pub values: Vec<f64>,
    visits: Vec<f64>,
}

impl ExtraTable {
    /// A copy of the agent's table.
    pub fn of(agent: &Agent) -> Self {
        Self { values: agent.values.to_vec(), visits: agent.visits.to_vec() }
    }

    /// The entry of the best action in `state`. `draw` decides among ties.
    #[inline(always)]
    pub fn argmax(&self, agent: &Agent, state: usize, draw: Draw) -> usize {
        let row = agent.rows.padded(state);
        row.start + greedy::argmax(&self.values[row], draw)
    }

    /// As [`Agent::learn`].
    #[inline(always)]
    pub fn learn(&mut self, agent: &Agent, entry: usize, target: f64) {
        let alpha = agent.alpha.visit(&mut self.visits, entry);
        self.values[entry] = move_toward(self.values[entry], alpha, target);
    }

    /// Starts to load what an update for `step` reads.
    #[inline(always)]
    pub fn prefetch(&self, agent: &Agent, step: &Experience) {
        prefetch(&self.values, agent.rows.first(step.successor), agent.rows.width);
        if !self.visits.is_empty() {
            prefetch(&self.visits, step.entry, 1);
        }
    }
}
