//! The passes in which interleaved runs choose their actions. They do what
//! [`Explorer::choose`](crate::Explorer::choose) does for one.

use fearless_simd::prelude::*;
use fearless_simd::{i64x8, u32x8, u64x8};
use mdp_core::random::Word;

use super::per_run::{GROUP, PerRun, Streams, for_each_run, groups, per_run, runs_in};
use super::steps::Steps;
use crate::learner::AgentSlice;
use crate::learner::greedy::{self, SHORT_ROW, TICKETS, winner};

/// The explorers of some runs. The arrays come first, so that each is aligned for a vector.
#[repr(C, align(64))]
pub struct ActionChoices {
    pub streams: Streams,
    /// The number of draws that explore, if the runs are ε-greedy.
    exploring: PerRun<i64>,
    /// Each run's ticket, and if it explores a bit for every action, as [`winner`] takes them.
    lotteries: PerRun<u64>,
    /// Where each run's table begins among the agents' numbers, and the row of its state.
    tables: PerRun<u32>,
    firsts: PerRun<u32>,
    is_epsilon_greedy: bool,
    is_uniform: bool,
    /// Whether the explorers keep counts, and so need to [`observe`](Self::observe).
    pub counts: bool,
}

impl ActionChoices {
    pub fn new(agents: &AgentSlice) -> Self {
        let (explorers, runs) = (&*agents.explorers, agents.explorers.len());
        Self {
            streams: Streams::new(runs, |run| explorers[run].stream),
            exploring: per_run(runs, |run| explorers[run].exploring.unwrap_or(0)),
            lotteries: PerRun::default(),
            tables: per_run(runs, |run| (run * agents.stride) as u32),
            firsts: PerRun::default(),
            is_epsilon_greedy: explorers[0].exploring.is_some(),
            is_uniform: explorers[0].is_uniform,
            counts: explorers[0].counts,
        }
    }

    /// Shows each explorer its latest step.
    #[inline(never)]
    pub fn observe(&mut self, agents: &mut AgentSlice, steps: &Steps) {
        let mut previous = None;
        for (run, explorer) in (0..self.exploring.len()).zip(&mut *agents.explorers) {
            explorer.observe_after(&steps.transition(run), previous);
            self.exploring[run] = explorer.exploring.unwrap_or(0);
            previous = Some(&*explorer);
        }
    }

    /// Chooses the next action of every run, or of `only` those whose bits are set, by its latest word.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        agents: &mut AgentSlice,
        steps: &mut Steps,
        only: Option<u32>,
    ) {
        match agents.rows.width {
            _ if self.is_uniform => self.choose_uniformly(simd, steps),
            _ if !self.is_epsilon_greedy => self.ask_each_agent(agents, steps, only),
            2 => self.choose_by_lottery::<S, 2>(simd, agents, steps, only),
            4 => self.choose_by_lottery::<S, 4>(simd, agents, steps, only),
            6 => self.choose_by_lottery::<S, 6>(simd, agents, steps, only),
            _ => self.ask_each_agent(agents, steps, only),
        }
    }

    #[inline(always)]
    fn choose_uniformly<S: Simd>(&self, simd: S, steps: &mut Steps) {
        for group in groups(simd, steps.count()) {
            let words: u64x8<S> = group.get(&self.streams.words);
            let (low, high) = (((words >> 32) * group.get::<u64x8<S>>(&steps.legal)) >> 32).split();
            group.set(&mut steps.next_entry, low.narrow(high) + group.get::<u32x8<S>>(&steps.row));
        }
    }

    /// ε-greedy with no branch. The candidates are the best actions, or all if the run explores.
    #[inline(always)]
    fn choose_by_lottery<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        agents: &AgentSlice,
        steps: &mut Steps,
        only: Option<u32>,
    ) {
        let numbers = &*agents.numbers;
        if let Some(runs) = only {
            for run in runs_in(runs) {
                let word = Word(self.streams.words[run]);
                let all =
                    steps.all[run] * u64::from(i64::from(word.first().0) < self.exploring[run]);
                let lottery = (word.second().below(TICKETS) << SHORT_ROW) as u64 | all;
                let first = self.tables[run] + steps.row[run];
                steps.next_entry[run] =
                    steps.row[run] + hold_lottery::<S, WIDTH>(simd, numbers, first, lottery);
            }
            return;
        }
        // For all the runs, the same arithmetic is faster a group at a time.
        for group in groups(simd, steps.count()) {
            let words: u64x8<S> = group.get(&self.streams.words);
            let explores =
                (words & 0xffff_ffff).cast_signed().simd_lt(group.get::<i64x8<S>>(&self.exploring));
            let all = explores.select(group.get(&steps.all), u64x8::splat(simd, 0));
            let ticket = ((words >> 32) * TICKETS as u64) >> 32;
            group.set(&mut self.lotteries, ticket << SHORT_ROW as u32 | all);
            let tables: u32x8<S> = group.get(&self.tables);
            group.set(&mut self.firsts, tables + group.get::<u32x8<S>>(&steps.row));
        }
        for_each_run(
            steps.count(),
            #[inline(always)]
            |run| {
                let action =
                    hold_lottery::<S, WIDTH>(simd, numbers, self.firsts[run], self.lotteries[run]);
                steps.next_entry[run] = steps.row[run] + action;
            },
        );
    }

    #[inline(always)]
    fn ask_each_agent(&self, agents: &mut AgentSlice, steps: &mut Steps, only: Option<u32>) {
        let all = u32::MAX >> (32 - steps.count().next_multiple_of(GROUP));
        for run in runs_in(only.unwrap_or(all)) {
            // There is no choice at the end, and a spare place has no agent.
            let (state, mut action) = (steps.state[run] as usize, 0);
            if run < steps.count() && state != agents.rows.end {
                action =
                    agents.reborrow().into_agent(run).choose(Word(self.streams.words[run]), state);
            }
            steps.next_entry[run] = steps.row[run] + action as u32;
        }
    }
}

/// Enters the best actions of the row at `first` in the `lottery`, and returns the winner.
#[inline(always)]
fn hold_lottery<S: Simd, const WIDTH: usize>(
    simd: S,
    numbers: &[f64],
    first: u32,
    lottery: u64,
) -> u32 {
    let row = &numbers[first as usize..first as usize + WIDTH];
    winner(lottery as u16 | greedy::ties(simd, row, greedy::max(row))) as u32
}
