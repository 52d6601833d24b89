//! TD(0) in lanes.

use fearless_simd::prelude::*;
use mdp_core::Policy;
use mdp_core::random::{Role, Seed};

use super::Agents;
use super::choose::draws_below;
use super::memory::{Pages, Places};
use super::streams::Streams;
use super::table::{Table, row_length};
use super::vector::{Group, Span, high, scale};
use super::world::World;
use crate::agent::Prediction;
use crate::{Estimate, td};

pub(crate) struct Predictors {
    v: Table,
    /// Where each lane's V(s) and V(s′) are.
    entries: Places,
    next_entries: Places,
    /// By state and action: the first draw that selects it, as the bits of an integer.
    first_draws: Pages,
    policy_rows: Places,
    streams: Streams,
}

impl Agents for Predictors {
    type Settings = Prediction;

    fn numbers_per_state(prediction: &Prediction, _: usize) -> Option<usize> {
        Some(row_length(prediction.table, 1))
    }

    fn new(prediction: &Prediction, world: &World, seeds: &[Seed]) -> Self {
        let v = Table::of_states(world, prediction.table);
        let first_draws = first_draws(&prediction.policy, world.width);
        Self {
            entries: v.entry_places(),
            next_entries: v.entry_places(),
            policy_rows: Places::new(&first_draws, world.width),
            streams: Streams::new(world.runs, |run| seeds[run].stream(Role::Agent)),
            first_draws,
            v,
        }
    }

    #[inline(always)]
    fn tick(&mut self, world: &World) {
        self.v.tick(world);
        self.streams.draw(world.level);
    }

    #[inline(always)]
    fn locate<S: Simd>(&mut self, g: Group<S>, world: &World) {
        self.v.fetch(g, world, g.ints(&world.next), &mut self.next_entries);
        self.policy_rows.set(g, scale(g.ints(&world.state), world.width));
        if world.is_large() {
            self.policy_rows.prefetch(g, &self.first_draws, world.width);
        }
    }

    /// Picks exactly as `Policy::sample` does: the last action whose first draw is reached.
    #[inline(always)]
    fn choose<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize) {
        for g in span {
            let rows = self.policy_rows.rows(g, &self.first_draws, width);
            let (draw, mut chosen) = (high(g.ints(self.streams.words())), g.int(0));
            for two in 0..rows.twos() {
                for (action, first) in (2 * two as i64..).zip(rows.two_columns(two)) {
                    chosen =
                        draw.simd_lt(first.to_bits().cast_signed()).select(chosen, g.int(action));
                }
            }
            self.entries.set(g, self.v.offset(g, g.ints(&world.state)));
            world.act(g, chosen, width);
        }
    }

    #[inline(always)]
    fn respond<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize) {
        for g in span {
            let next = self.next_entries.read(g, &self.v.numbers);
            let (old, alpha) =
                (self.entries.read(g, &self.v.numbers), self.v.visit(g, &self.entries));
            self.v.update(
                g,
                &self.entries,
                #[inline(always)]
                |i| td::update(old[i], alpha[i], &world.view(g.first + i, next[i])),
            );
        }
        self.choose(span, world, width);
    }

    fn estimate(&self, world: &World, run: usize) -> Estimate {
        let states = 0..world.simulator.shape().states();
        Estimate::States(states.map(|state| self.v.value(run, state, 0)).collect())
    }
}

fn first_draws(policy: &Policy, width: usize) -> Pages {
    let as_number = |draw: i64| f64::from_bits(draw as u64);
    let mut table = Pages::zeroed(policy.shape().states() * width);
    table.fill(as_number(1 << 32));
    for (state, row) in table.chunks_exact_mut(width).enumerate() {
        let mut before = 0.0;
        for (action, probability) in policy.choices(state) {
            row[action] = as_number(draws_below(before));
            before += probability;
        }
    }
    table
}
