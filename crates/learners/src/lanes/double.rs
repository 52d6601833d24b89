//! Double Q-learning in lanes.

use fearless_simd::prelude::*;
use mdp_core::random::{Role, Seed};

use super::Agents;
use super::choose::{Explorers, epsilon_greedy};
use super::memory::Places;
use super::streams::Streams;
use super::table::{Table, row_length};
use super::vector::{Group, Lanes, Span, low};
use super::world::World;
use crate::agent::{StepSize, TableSettings};
use crate::{Control, Estimate, Schedule, td};

pub(crate) struct DoubleControllers {
    /// The mean of the two tables, on which the agent acts.
    mean: Table,
    /// Row 2s is the first table's, and row 2s + 1 the second's.
    both: Table,
    explorers: Explorers,
    coins: Streams,
    /// The words of this step's coins, whose second halves break ties in Q₁.
    tie_breaks: Lanes<i64>,
    /// The state of each lane's latest choice.
    state: Lanes<i64>,
    /// Where Q(s,a) is in the table that learns, Q₁, and in the other, Q₂.
    entries: [Places; 2],
    /// Where Q₁(s′,·) and Q₂(s′,·) are.
    next_rows: [Places; 2],
    /// Where Q₂(s′, argmax Q₁(s′,·)) is.
    best: Places,
}

impl Agents for DoubleControllers {
    type Settings = Control;

    fn numbers_per_state(control: &Control, width: usize) -> Option<usize> {
        control.exploration.shared_epsilon().map(|_| width + 2 * row_length(control.table, width))
    }

    fn new(control: &Control, world: &World, seeds: &[Seed]) -> Self {
        let uncounted =
            TableSettings { alpha: StepSize::Given(Schedule::fixed(1.0)), ..control.table };
        let mean = Table::of_actions(world, uncounted, 1);
        let both = Table::of_actions(world, control.table, 2);
        Self {
            explorers: Explorers::new(control, &mean, seeds),
            coins: Streams::new(world.runs, |run| seeds[run].stream(Role::Planning)),
            tie_breaks: Lanes::default(),
            state: Lanes::default(),
            entries: [both.entry_places(); 2],
            next_rows: [both.row_places(); 2],
            best: both.entry_places(),
            mean,
            both,
        }
    }

    #[inline(always)]
    fn tick(&mut self, world: &World) {
        self.both.tick(world);
        self.explorers.tick(world);
        // This is the coin for the coming step.
        self.coins.draw(world.level);
    }

    #[inline(always)]
    fn locate<S: Simd>(&mut self, g: Group<S>, world: &World) {
        self.mean.fetch(g, world, g.ints(&world.state), &mut self.explorers.rows);
        let coin = low(g.ints(self.coins.words())) >> 31;
        let (state, next) = (g.ints(&self.state) << 1, g.ints(&world.next) << 1);
        for (role, table) in [coin, coin ^ 1].into_iter().enumerate() {
            self.entries[role].set(g, self.both.offset(g, state + table) + g.ints(&world.action));
            self.both.fetch(g, world, next + table, &mut self.next_rows[role]);
        }
        g.put(&mut self.tie_breaks, g.ints(self.coins.words()));
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize) {
        self.explorers.choose(span, &self.mean, world, width);
        for g in span {
            g.put(&mut self.state, g.ints(&world.state));
        }
    }

    #[inline(always)]
    fn respond<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize) {
        for g in span {
            let q1_rows = self.next_rows[0].rows(g, &self.both.numbers, width);
            let (argmax, _) = epsilon_greedy(q1_rows, g.ints(&self.tie_breaks), 0);
            self.best.set(g, self.next_rows[1].get(g) + argmax);
        }
        for g in span {
            let next = self.best.read(g, &self.both.numbers);
            let old = self.entries[0].read(g, &self.both.numbers);
            let alpha = self.both.visit(g, &self.entries[0]);
            let q1 = self.both.update(
                g,
                &self.entries[0],
                #[inline(always)]
                |i| td::update(old[i], alpha[i], &world.view(g.first + i, next[i])),
            );
            let q2 = self.entries[1].read(g, &self.both.numbers);
            self.explorers.entries.write(g, &mut self.mean.numbers, (q1 + q2) / 2.0);
        }
        self.choose(span, world, width);
    }

    fn estimate(&self, world: &World, run: usize) -> Estimate {
        Estimate::Actions(self.mean.action_values(world, run))
    }
}
