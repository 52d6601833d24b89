//! The runs of a tabular method: an agent and a method for each.

use std::ops::Range;

use fearless_simd::Level;
use mdp_core::random::Stream;
use mdp_core::{PairTable, Transition};

use super::batch::{Estimates, Learners};
use super::episodes::{Budget, Episodes, Failure, NEAR_BYTES, Player, World};
use super::interleaved::{self, MAX_RUNS, Team};
use crate::learner::greedy::epsilon_greedy;
use crate::learner::{Agent, Agents, Estimate, Learner, Method, Recorder, Update};

/// Fewer runs than this are faster one by one.
const MIN_RUNS: usize = 5;

pub(super) struct TabularRuns<M> {
    pub agents: Agents,
    pub methods: Vec<M>,
    /// By run: (s, a), if the next action has been chosen already.
    pub committed: Vec<Option<(usize, usize)>>,
    pub level: Level,
}

impl<M: Method> TabularRuns<M> {
    /// Calls `work` on one run.
    #[inline(always)]
    fn alone<T>(
        &mut self,
        run: usize,
        recorder: Option<&Recorder>,
        work: impl FnOnce(&mut Run<M>) -> T,
    ) -> T {
        let (agent, method) = (Agent { recorder, ..self.agents.get(run) }, &mut self.methods[run]);
        let (stream, committed) = (agent.explorer.stream, self.committed[run]);
        let mut alone = Run { agent, method, stream, committed, steady: None };
        let result = work(&mut alone);
        (alone.agent.explorer.stream, self.committed[run]) = (alone.stream, alone.committed);
        self.agents.alphas[run] = alone.agent.alpha;
        result
    }

    fn act(&mut self, run: usize, state: usize) -> usize {
        self.alone(run, None, |run| run.act(state))
    }

    /// Advances `runs`, which have these `numbers`, until one of them has spent `budget`.
    fn interleave(
        &mut self,
        numbers: Range<usize>,
        world: World,
        runs: &mut [Episodes],
        budget: Budget,
    ) {
        let stride = self.agents.stride;
        // Interleaved runs hold each place in their tables in 32 bits.
        if u32::try_from((runs.len() * stride).max(2 * world.entries())).is_err() {
            return;
        }
        let chosen: Vec<usize> =
            numbers.clone().zip(&*runs).map(|(run, at)| self.act(run, at.state)).collect();
        // Large tables are split between two teams, so that one works while the other waits for memory.
        let size = if 2 * stride * size_of::<f64>() > NEAR_BYTES { MAX_RUNS / 2 } else { MAX_RUNS };
        let agents = self.agents.slice(numbers.clone()).chunks(size);
        let methods = self.methods[numbers.clone()].chunks_mut(size);
        let mut teams = Vec::new();
        for (((runs, agents), methods), chosen) in
            runs.chunks_mut(size).zip(agents).zip(methods).zip(chosen.chunks(size))
        {
            teams.push(Team::new(world, runs, agents, methods, chosen));
        }
        interleaved::play(self.level, &mut teams, budget);
        let next = teams.into_iter().flat_map(Team::finish);
        self.committed.splice(numbers, next.map(Some));
    }

    /// Advances `run` alone, through its `episodes`, to `budget`.
    fn play_alone(
        &mut self,
        run: usize,
        world: World,
        episodes: &mut Episodes,
        budget: Budget,
    ) -> Result<(), Failure> {
        self.alone(run, None, |run| {
            let Agent { explorer, alpha, rows, .. } = &run.agent;
            let is_steady = !explorer.counts && !alpha.is_timed();
            match (rows.width, explorer.exploring) {
                _ if !is_steady || !rows.are_full() => episodes.play(world, run, budget),
                (1, _) if explorer.is_uniform => run.play_steadily::<1>(0, world, episodes, budget),
                (2, Some(draws)) => run.play_steadily::<2>(draws, world, episodes, budget),
                (4, Some(draws)) => run.play_steadily::<4>(draws, world, episodes, budget),
                (6, Some(draws)) => run.play_steadily::<6>(draws, world, episodes, budget),
                _ => episodes.play(world, run, budget),
            }
        })
    }
}

impl<M: Method> Learners for TabularRuns<M> {
    fn play(&mut self, world: World, runs: &mut [Episodes], budget: Budget) -> Result<(), Failure> {
        for (first, runs) in (0..).step_by(MAX_RUNS).zip(runs.chunks_mut(MAX_RUNS)) {
            if runs.len() >= MIN_RUNS && !runs.iter().any(|run| budget.is_spent(&run.tally)) {
                self.interleave(first..first + runs.len(), world, runs, budget);
            }
        }
        let mut runs = runs.iter_mut().enumerate();
        runs.try_for_each(|(run, episodes)| self.play_alone(run, world, episodes, budget))
    }
}

impl<M: Method> Estimates for TabularRuns<M> {
    fn estimate(&self, run: usize) -> Estimate {
        self.agents.estimate(run, |values| self.methods[run].complete(values))
    }

    fn policy(&self, run: usize) -> Option<PairTable<f64>> {
        self.methods[run].policy(|| match Estimates::estimate(self, run) {
            Estimate::Actions(q) => q,
            Estimate::States(_) => panic!("a predictor has no Q to make a policy from"),
        })
    }

    fn gain(&self, run: usize) -> Option<f64> {
        self.methods[run].gain()
    }

    fn extra_updates(&self, run: usize) -> u64 {
        self.methods[run].extra_updates()
    }
}

/// A single run is a learner that any simulator can drive.
impl<M: Method> Learner for TabularRuns<M> {
    fn act(&mut self, state: usize) -> usize {
        self.act(0, state)
    }

    fn observe(&mut self, step: &Transition) {
        self.alone(0, None, |run| run.observe(step));
    }

    fn observe_traced(&mut self, step: &Transition) -> Vec<Update> {
        let recorder = Recorder::default();
        self.alone(0, Some(&recorder), |run| run.observe(step));
        recorder.updates.into_inner()
    }

    fn estimate(&self) -> Estimate {
        Estimates::estimate(self, 0)
    }

    fn policy(&self) -> Option<PairTable<f64>> {
        Estimates::policy(self, 0)
    }

    fn gain(&self) -> Option<f64> {
        self.methods[0].gain()
    }

    fn extra_updates(&self) -> u64 {
        self.methods[0].extra_updates()
    }
}

/// One run, alone. It does for itself what the passes of [`interleaved`] do, in the same order.
struct Run<'a, M> {
    agent: Agent<'a>,
    method: &'a mut M,
    /// The agent's stream, where a loop can keep it in registers.
    stream: Stream,
    committed: Option<(usize, usize)>,
    /// The number of draws that explore, if ε and α need no clock.
    steady: Option<i64>,
}

impl<M: Method> Run<'_, M> {
    /// The loop, compiled for settings without clocks: for ε-greedy control among `WIDTH` actions,
    /// or where that is 1, for prediction of the uniform policy.
    #[inline(never)]
    fn play_steadily<const WIDTH: usize>(
        &mut self,
        exploring: i64,
        world: World,
        episodes: &mut Episodes,
        budget: Budget,
    ) -> Result<(), Failure> {
        let agent = Agent { predicts: WIDTH == 1, ..self.agent.with_width(WIDTH) };
        let mut run = Run { agent, method: self.method, steady: Some(exploring), ..*self };
        let rows = if WIDTH == 1 { world.rows } else { world.rows.as_full(WIDTH) };
        let result = episodes.play(World { rows, ..world }, &mut run, budget);
        (self.stream, self.committed) = (run.stream, run.committed);
        result
    }

    #[inline(always)]
    fn choose(&mut self, state: usize) -> usize {
        let word = self.stream.word();
        match self.steady {
            Some(_) if self.agent.predicts => self.agent.explorer.choose_uniformly(word, state),
            Some(exploring) => {
                let row = self.agent.row(state);
                epsilon_greedy(row, row.len(), word, exploring)
            }
            None => self.agent.choose(word, state),
        }
    }
}

impl<M: Method> Player for Run<'_, M> {
    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        if let Some((expected_state, action)) = self.committed {
            if !M::CHOOSES_FIRST {
                std::hint::cold_path();
            }
            self.committed = None;
            if expected_state == state {
                return action;
            }
        }
        self.choose(state)
    }

    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        let mut step = self.agent.locate(step);
        self.method.prepare(&mut self.agent, &step);
        if self.steady.is_none() {
            self.agent.explorer.observe(&step);
        }
        if M::CHOOSES_FIRST {
            let action = if step.is_last() { None } else { Some(self.choose(step.next)) };
            self.committed = action.map(|action| (step.next, action));
            step.next_entry = action.map(|action| self.agent.entries(step.next).start + action);
        }
        self.method.update(&mut self.agent, &step);
        if step.is_last() {
            self.method.end_episode(&mut self.agent, &step);
        }
        if self.steady.is_none() {
            self.agent.alpha.tick(step.is_last());
        }
    }
}
