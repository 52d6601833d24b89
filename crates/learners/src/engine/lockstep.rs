//! Runs in lockstep, and the passes that all tabular methods share.
//!
//! Each pass takes one vector of runs after another, so the processor overlaps their waits.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::choices::{Choices, Way};
use super::episodes::{EpisodeLanes, Episodes};
use super::tally::Budget;
use super::world::World;
use crate::agent::AgentLanes;
use crate::lanes::*;

/// Up to [`MAX_RUNS`] runs, one in each lane.
pub(crate) struct Lockstep<'a> {
    pub level: Level,
    pub episodes: EpisodeLanes<'a>,
    pub agents: AgentLanes<'a>,
    pub(super) choices: Choices,
    /// Where the agents keep the entry of the latest step, and the row of the next choice.
    pub entries: Places,
    pub(super) rows: Places,
    /// Whether the explorers keep counts, and whether α has a clock.
    counts: bool,
    is_timed: bool,
}

impl<'a> Lockstep<'a> {
    /// `chosen` holds the next action of each run.
    pub(super) fn new(
        level: Level,
        world: &'a World<'a>,
        runs: &'a mut [Episodes],
        agents: AgentLanes<'a>,
        chosen: &[usize],
    ) -> Self {
        let mut episodes = EpisodeLanes::new(world, runs);
        chosen.iter().zip(&mut *episodes.action).for_each(|(&a, lane)| *lane = a as i64);
        dispatch!(level, simd => episodes.act_as_chosen(simd));
        let (entries, rows) = (agents.entry_places(), agents.row_places());
        let (counts, is_timed) = (agents.explorers[0].counts(), agents.alphas[0].is_timed());
        let choices = Choices::new(&agents);
        Self { level, episodes, choices, agents, entries, rows, counts, is_timed }
    }

    /// Calls `advance` until some run has spent `budget`. Then hands back the next action of each run.
    pub(super) fn play(
        &mut self,
        budget: Budget,
        advance: &mut dyn FnMut(&mut Self, u64),
        chosen: &mut [usize],
    ) {
        while let steps @ 1.. = self.episodes.begin_stretch(budget) {
            advance(self, steps);
        }
        self.episodes.finish();
        for (run, (explorer, chosen)) in self.agents.explorers.iter_mut().zip(chosen).enumerate() {
            explorer.stream = self.choices.streams.of(run);
            *chosen = self.episodes.action[run] as usize;
        }
    }

    /// Takes a step in every run, draws the words for the next choices, and starts to load what the
    /// coming passes read. `also` is called on each group. Returns whether any run has timed out.
    #[inline(always)]
    pub(super) fn step<S: Simd>(
        &mut self,
        simd: S,
        predicts: bool,
        mut also: impl FnMut(Group<S>, &mut EpisodeLanes, &Choices),
    ) -> bool {
        let Self { episodes, agents, choices, entries, rows, .. } = self;
        choices.streams.draw(simd);
        let is_large = agents.layout.is_large;
        let timed_out = episodes.step(
            simd,
            #[inline(always)]
            |g, episodes| {
                let EpisodeLanes { state, row, .. } = &*episodes;
                if !predicts || is_large {
                    agents.locate(g, rows, g.ints(if predicts { state } else { row }));
                    agents.locate(g, entries, g.ints(episodes.entries(predicts)));
                }
                also(g, episodes, choices);
            },
        );
        if is_large {
            agents.prefetch_rows(rows);
            agents.prefetch_entries(entries, false);
        }
        episodes.prefetch();
        timed_out
    }

    /// Shows each explorer its latest step, if it keeps counts.
    #[inline(always)]
    pub(super) fn count(&mut self) {
        #[inline(never)]
        fn count_each(Lockstep { agents, episodes, choices, .. }: &mut Lockstep) {
            let mut previous = None;
            for (lane, explorer) in (0..MAX_RUNS).zip(&mut *agents.explorers) {
                let step = episodes.transition(lane);
                if choices.way == Way::Greedy {
                    previous = explorer.tick(step.is_last(), previous);
                    choices.set_epsilon(lane, previous.map_or(0.0, |epsilon| epsilon.value));
                } else {
                    explorer.observe(&step);
                }
            }
        }
        if self.counts {
            count_each(self);
        }
    }

    /// Moves each α on past the latest step, if it has a clock.
    #[inline(always)]
    pub(super) fn tick_alpha(&mut self) {
        #[inline(never)]
        fn tick_each(Lockstep { agents, episodes, .. }: &mut Lockstep) {
            let mut previous = None;
            for (lane, alpha) in (0..MAX_RUNS).zip(&mut *agents.alphas) {
                alpha.tick_after(episodes.transition(lane).is_last(), previous);
                (agents.alpha[lane], previous) = (alpha.value, Some(&*alpha));
            }
        }
        if self.is_timed {
            tick_each(self);
        }
    }
}
