//! Double Q-learning (van Hasselt, 2010; Sutton and Barto, section 6.7).
//!
//! ```text
//! y       = r + γ (1 − d) Q₂(s′, argmax Q₁(s′,·))
//! Q₁(s,a) ← Q₁(s,a) + α [y − Q₁(s,a)]
//! ```
//!
//! The maximum of noisy estimates is too high. So one table picks the next action, and the other
//! values it. A coin decides which table is Q₁ in each step. The agent acts on, and reports, their mean.

use fearless_simd::prelude::*;
use mdp_core::bellman;
use mdp_core::random::{Role, Seed, Stream};

use crate::agent::{Agent, Experience};
use crate::engine::{Lockstep, VectorUpdate};
use crate::explore::greedy::argmax;
use crate::lanes::*;
use crate::method::Method;

/// The agent's values are the mean, and then the two tables.
pub const TABLES: usize = 3;

pub struct DoubleQ {
    /// The first half of a word is a step's coin, and the second breaks ties.
    stream: Stream,
}

impl DoubleQ {
    pub fn new(_: &Agent, seed: Seed) -> Self {
        Self { stream: seed.stream(Role::Planning) }
    }
}

impl Method for DoubleQ {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let (word, table) = (self.stream.word(), agent.values.len() / TABLES);
        let coin = word.first().below(2);
        let (q1, q2) = ((1 + coin) * table, (2 - coin) * table);
        let next = agent.entries(step.successor);
        let best = next.start + argmax(&agent.values[q1..][next], word.second());
        let target = bellman::target(step.reward, agent.gamma, agent.values[q2 + best]);
        agent.learn(q1 + step.entry, target);
        agent.values[step.entry] =
            (agent.values[q1 + step.entry] + agent.values[q2 + step.entry]) / 2.0;
    }
}

/// The same update, for a vector of runs at a time.
pub(crate) struct DoubleQLanes {
    streams: Streams,
    /// Where s′ and (s,a) are in Q₁ and in Q₂.
    next: [Places; 2],
    entry: [Places; 2],
    lengths: Lanes<i64>,
}

impl DoubleQLanes {
    pub fn advance(runs: &mut Lockstep, methods: &mut [DoubleQ], steps: u64) {
        if !runs.agents.has_columns() {
            return runs.advance(methods, steps);
        }
        let mut lanes = Self {
            streams: Streams::new(methods.len(), |run| methods[run].stream),
            next: [runs.agents.row_places(); 2],
            entry: [runs.agents.entry_places(); 2],
            lengths: Lanes::default(),
        };
        runs.advance_by(&mut lanes, steps);
        (0..).zip(methods).for_each(|(run, method)| method.stream = lanes.streams.of(run));
    }
}

impl VectorUpdate for DoubleQLanes {
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, runs: &mut Lockstep) {
        let Lockstep { agents, episodes, entries, .. } = runs;
        let (table, gamma) = (agents.layout.length / TABLES, agents.layout.gamma);
        self.streams.draw(simd);
        for g in groups(simd, episodes.runs()) {
            let coin = low(g.ints(self.streams.words())) >> 31;
            let (next, lengths) = agents.layout.rows.of_each(g.ints(&episodes.successor));
            for (i, q) in [scale(1 + coin, table), scale(2 - coin, table)].into_iter().enumerate() {
                agents.locate(g, &mut self.next[i], q + next);
                agents.locate(g, &mut self.entry[i], q + g.ints(&episodes.entry));
            }
            g.put(&mut self.lengths, lengths);
        }
        let Self { next: [next1, next2], entry: [entry1, entry2], .. } = &*self;
        agents.prefetch_rows(next1);
        agents.prefetch_rows(next2);
        agents.prefetch_entries(entry1, false);
        agents.visit(simd, entry1);
        with_columns!(simd, agents.width(), columns => for g in groups(simd, episodes.runs()) {
            let (lengths, draws) = (g.ints(&self.lengths), high(g.ints(self.streams.words())));
            let best = agents.rows(g, next1, lengths, columns).argmax(draws);
            let next = agents.rows(g, next2, lengths, columns).at(best);
            let target = bellman::target(g.floats(&episodes.reward), g.float(gamma), next);
            let new = agents.learn(g, entry1, target);
            agents.set(g, entries, (new + agents.values(g, entry2)) / 2.0);
        });
    }
}
