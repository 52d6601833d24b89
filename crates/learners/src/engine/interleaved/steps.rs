//! The passes in which interleaved runs take a step. They do what [`Episodes::play`] does for one.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u32x8};
use mdp_core::random::Word;
use mdp_core::sampling::Branch;
use mdp_core::{Ending, Transition};

use super::per_run::{GROUP, PerRun, Streams, for_each_run, groups, per_run, runs_in};
use crate::engine::Budget;
use crate::engine::episodes::{Episodes, World};
use crate::prefetch::prefetch;

/// The [`Episodes`] of some runs. The arrays come first, so that each is aligned for a vector.
#[repr(C, align(64))]
pub struct Steps<'a> {
    /// The latest step: its state, the entry of its pair, its outcome, and γ (1 − d).
    pub from: PerRun<u32>,
    pub entry: PerRun<u32>,
    reward: PerRun<f64>,
    link: PerRun<u32>,
    pub discount: PerRun<f64>,

    /// The state in which the next action is taken, its first entry, and its number of actions.
    /// Between a terminating step and the restart, it is the state that stands for the end.
    pub state: PerRun<u32>,
    pub row: PerRun<u32>,
    pub legal: PerRun<u64>,
    /// A bit for each of those actions, if they are few.
    pub all: PerRun<u64>,
    /// The entry of that action, and of the one that is forced if an episode has just begun.
    pub next_entry: PerRun<u32>,
    forced: PerRun<u32>,

    steps_left: PerRun<u32>,
    total_reward: PerRun<f64>,
    streams: Streams,
    /// A bit for each run whose latest step ended an episode, the spare places included.
    pub ended: u32,
    /// The steps that each run has taken since they were interleaved.
    taken: u64,
    time_limit: u32,
    forces_or_counts: bool,
    fetches_pairs: bool,
    world: World<'a>,
    runs: &'a mut [Episodes],
}

impl<'a> Steps<'a> {
    /// `chosen` holds the next action of each of the `runs`.
    pub fn new(world: World<'a>, runs: &'a mut [Episodes], chosen: &[usize]) -> Self {
        let (count, time_limit) = (runs.len(), world.simulator.time_limit());
        let each = |value: &dyn Fn(usize) -> usize| per_run(count, |run| value(run) as u32);
        let row = |run: usize| world.rows.of(runs[run].state);
        Self {
            from: PerRun::default(),
            entry: PerRun::default(),
            reward: PerRun::default(),
            link: PerRun::default(),
            discount: PerRun::default(),
            state: each(&|run| runs[run].state),
            row: each(&|run| row(run).start),
            legal: per_run(count, |run| row(run).len() as u64),
            all: per_run(count, |run| 1u64.wrapping_shl(row(run).len() as u32) - 1),
            next_entry: each(&|run| row(run).start + chosen[run]),
            forced: each(&|run| row(run).start + runs[run].first_draw.below(row(run).len())),
            steps_left: each(&|run| time_limit as usize - runs[run].elapsed()),
            total_reward: per_run(count, |run| runs[run].tally.reward),
            streams: Streams::new(count, |run| runs[run].stream),
            ended: 0,
            taken: 0,
            forces_or_counts: world.draws_first_action || !runs[0].visits.is_empty(),
            fetches_pairs: world.is_far() && world.fetches_by_state().is_none(),
            time_limit,
            world,
            runs,
        }
    }

    /// Hands back to each run what it needs to go on alone. Returns its next state and action.
    pub fn finish(self) -> Vec<(usize, usize)> {
        for (run, episodes) in self.runs.iter_mut().enumerate() {
            episodes.stream = self.streams.of(run);
            episodes.state = self.state[run] as usize;
            let tally = &mut episodes.tally;
            tally.steps += self.taken;
            tally.episode_steps = tally.steps - u64::from(self.time_limit - self.steps_left[run]);
            tally.reward = self.total_reward[run];
        }
        let action = |run: usize| (self.next_entry[run] - self.row[run]) as usize;
        (0..self.count()).map(|run| (self.state[run] as usize, action(run))).collect()
    }

    /// How many more steps every run can take for certain without passing `budget`.
    pub fn allowance(&self, budget: Budget) -> u64 {
        let left = |Episodes { tally, .. }: &Episodes| {
            let steps = budget.steps.saturating_sub(tally.steps + self.taken);
            steps.min(budget.episodes.saturating_sub(tally.episodes))
        };
        self.runs.iter().map(left).min().unwrap_or(0)
    }

    /// The number of runs.
    pub fn count(&self) -> usize {
        self.runs.len()
    }

    /// Takes the next action of every run, and draws its outcome.
    #[inline(always)]
    pub fn act(&mut self, simd: impl Simd) {
        self.taken += 1;
        if self.world.is_random {
            self.streams.draw(simd);
        }
        if self.forces_or_counts {
            self.force_and_count(simd);
        }
        if self.fetches_pairs {
            self.prefetch_pairs();
        }
        match self.world.outcomes.per_entry {
            1 => self.select::<1>(),
            2 => self.select::<2>(),
            3 => self.select::<3>(),
            4 => self.select::<4>(),
            _ => self.select::<0>(),
        }
    }

    /// Puts a forced first action in place of the chosen one, and counts the visit if that is wanted.
    #[inline(always)]
    fn force_and_count<S: Simd>(&mut self, simd: S) {
        let (mut places, offset) = (self.next_entry, self.world.forced_offset() as u32);
        for group in groups(simd, self.count()).filter(|_| self.world.draws_first_action) {
            let is_first = group.get::<u32x8<S>>(&self.steps_left).simd_eq(self.time_limit);
            let [forced, chosen]: [u32x8<S>; 2] =
                [group.get(&self.forced), group.get(&self.next_entry)];
            group.set(&mut self.next_entry, is_first.select(forced, chosen));
            group.set(&mut places, is_first.select(forced + offset, chosen));
        }
        for (episodes, &place) in self.runs.iter_mut().zip(&places) {
            if let Some(visits) = episodes.visits.get_mut(place as usize) {
                *visits += 1;
            }
        }
    }

    /// Starts to load the outcomes of the pairs that are about to be taken.
    #[inline(never)]
    fn prefetch_pairs(&self) {
        for (&entry, &word) in self.next_entry[..self.count()].iter().zip(&self.streams.words) {
            let (branches, _) = self.world.outcomes.candidates(entry as usize, Word(word).first());
            prefetch(branches, 0, branches.len());
        }
    }

    /// Starts to load the outcomes of every action of the new states, if they are far and few.
    #[inline(never)]
    pub fn prefetch_states(&self) {
        if let Some(per_state) = self.world.fetches_by_state() {
            for &state in &self.state[..self.count()] {
                prefetch(self.world.outcomes.branches, state as usize * per_state, per_state);
            }
        }
    }

    #[inline(always)]
    fn select<const PER_ENTRY: usize>(&mut self) {
        let outcomes = self.world.outcomes.padded_to(PER_ENTRY);
        let words = &self.streams.words;
        for_each_run(
            self.runs.len(),
            #[inline(always)]
            |run| {
                let branch =
                    outcomes.select(self.next_entry[run] as usize, Word(words[run]).first());
                (self.reward[run], self.link[run]) = (branch.reward, branch.link);
            },
        );
    }

    /// Moves every run on to that outcome.
    #[inline(always)]
    pub fn arrive<S: Simd>(&mut self, simd: S) {
        let (end, width) = (self.world.rows.end as u32, self.world.rows.width as u32);
        let (gamma, mut ended) = (f64x8::splat(simd, self.world.gamma), 0);
        for group in groups(simd, self.count()) {
            group.set::<u32x8<S>>(&mut self.from, group.get(&self.state));
            group.set::<u32x8<S>>(&mut self.entry, group.get(&self.next_entry));

            let link: u32x8<S> = group.get(&self.link);
            let (state, (low, high)) = (link.min(end), link.cast_signed().widen());
            group.set(&mut self.state, state);
            group.set(&mut self.row, state * width);
            // The bit of termination is the sign.
            let terminated = low.combine(high).simd_lt(0);
            group.set(&mut self.discount, terminated.select(f64x8::splat(simd, 0.0), gamma));

            let [total, reward]: [f64x8<S>; 2] =
                [group.get(&self.total_reward), group.get(&self.reward)];
            group.set(&mut self.total_reward, total + reward);
            let steps_left = group.get::<u32x8<S>>(&self.steps_left) - 1;
            group.set(&mut self.steps_left, steps_left);
            ended |=
                ((state.simd_eq(end) | steps_left.simd_eq(0)).to_bitmask() as u32) << group.first;
        }
        self.ended = ended;
        if !self.world.rows.are_full() {
            for run in 0..self.count().next_multiple_of(GROUP) {
                self.enter(run, self.state[run] as usize);
            }
        }
    }

    /// Begins a new episode in each run whose latest step has ended one.
    #[inline(always)]
    pub fn restart(&mut self) {
        let world = self.world;
        for run in runs_in(self.ended) {
            let (state, draw) = world.start(Word(self.streams.words[run]));
            self.enter(run, state);
            self.forced[run] = self.row[run] + draw.below(self.legal[run] as usize) as u32;
            self.steps_left[run] = self.time_limit;
            if let Some(Episodes { tally, first_draw, .. }) = self.runs.get_mut(run) {
                (tally.episode_reward, *first_draw) = (self.total_reward[run], draw);
                tally.episodes += 1;
            }
        }
    }

    #[inline(always)]
    fn enter(&mut self, run: usize, state: usize) {
        let row = self.world.rows.of(state);
        (self.state[run], self.row[run]) = (state as u32, row.start as u32);
        if !self.world.rows.are_full() {
            self.legal[run] = (row.end - row.start) as u64;
            self.all[run] = 1u64.wrapping_shl(self.legal[run] as u32) - 1;
        }
    }

    /// Whether the latest step of `run` ended an episode.
    pub fn is_last(&self, run: usize) -> bool {
        self.ended >> run & 1 == 1
    }

    /// Whether it was the last that the time limit allows. Ask before the restart.
    pub fn is_cut(&self, run: usize) -> bool {
        self.steps_left[run] == 0
    }

    /// The latest step of `run`. Ask before the restart.
    #[inline(always)]
    pub fn transition(&self, run: usize) -> Transition {
        let branch = Branch { reward: self.reward[run], last_draw: 0, link: self.link[run] };
        let state = self.from[run] as usize;
        Transition {
            state,
            action: self.entry[run] as usize - self.world.rows.first(state),
            reward: branch.reward,
            next: branch.next(),
            ending: Ending::new(branch.terminated(), self.is_cut(run)),
        }
    }
}
