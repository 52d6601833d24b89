//! A one-step control rule in lanes.

use fearless_simd::prelude::*;
use mdp_core::random::Seed;

use super::Agents;
use super::choose::{self, Explorers};
use super::memory::Places;
use super::table::{Table, row_length};
use super::vector::{Floats, Group, Lanes, Span};
use super::world::World;
use crate::explore::epsilon_greedy_value;
use crate::{Control, Estimate, Lookahead, Rule};

pub(crate) struct Controllers<R> {
    rule: R,
    q: Table,
    explorers: Explorers,
    /// Where each lane's Q(s′,·) is.
    next_rows: Places,
    /// Where Q(s,a) is, while the explorers already hold (s′,a′).
    earlier: Places,
    earlier_value: Lanes<f64>,
}

impl<R: Rule> Agents for Controllers<R> {
    type Settings = (R, Control);

    fn numbers_per_state((_, control): &(R, Control), width: usize) -> Option<usize> {
        control.exploration.shared_epsilon().map(|_| row_length(control.table, width))
    }

    fn new((rule, control): &(R, Control), world: &World, seeds: &[Seed]) -> Self {
        let q = Table::of_actions(world, control.table, 1);
        let explorers = Explorers::new(control, &q, seeds);
        Self {
            rule: *rule,
            explorers,
            next_rows: q.row_places(),
            earlier: q.entry_places(),
            earlier_value: Lanes::default(),
            q,
        }
    }

    #[inline(always)]
    fn tick(&mut self, world: &World) {
        self.q.tick(world);
        self.explorers.tick(world);
    }

    #[inline(always)]
    fn locate<S: Simd>(&mut self, g: Group<S>, world: &World) {
        self.q.fetch(g, world, g.ints(&world.next), &mut self.next_rows);
        self.explorers.rows.set(g, self.q.offset(g, g.ints(&world.state)));
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize) {
        self.explorers.choose(span, &self.q, world, width);
    }

    #[inline(always)]
    fn respond<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize) {
        if R::CHOOSES_FIRST {
            for g in span {
                self.earlier.set(g, self.explorers.entries.get(g));
                g.put(&mut self.earlier_value, g.floats(&self.explorers.value));
            }
            self.choose(span, world, width);
        }
        for g in span {
            self.update(g, world, width);
        }
        if !R::CHOOSES_FIRST {
            self.choose(span, world, width);
        } else {
            self.choose_again(span, world);
        }
    }

    fn estimate(&self, world: &World, run: usize) -> Estimate {
        Estimate::Actions(self.q.action_values(world, run))
    }
}

impl<R: Rule> Controllers<R> {
    /// The compiler drops whichever values of s′ the rule does not read.
    #[inline(always)]
    fn update<S: Simd>(&mut self, g: Group<S>, world: &World, width: usize) {
        let (max, expected) = self.max_and_expected(g, width);
        let (entries, old, chosen) = match R::CHOOSES_FIRST {
            true => (&self.earlier, &self.earlier_value, self.chosen(g, world, width)),
            false => (&self.explorers.entries, &self.explorers.value, expected),
        };
        let rule = self.rule;
        let new = self.q.update(
            g,
            entries,
            g.floats(old),
            #[inline(always)]
            |i, value, alpha| {
                let next = Next { max: max[i], expected: expected[i], chosen: chosen[i] };
                rule.update(value, alpha, rule.target(&world.view(g.first + i, next)))
            },
        );
        if R::CHOOSES_FIRST {
            let repeats = self.earlier.get(g).simd_eq(self.explorers.entries.get(g));
            let value = repeats.select(new, g.floats(&self.explorers.value));
            g.put(&mut self.explorers.value, value);
        }
    }

    /// max Q(s′,·) and Σ π(a′|s′) Q(s′,a′).
    #[inline(always)]
    fn max_and_expected<S: Simd>(&self, g: Group<S>, width: usize) -> (Floats<S>, Floats<S>) {
        let rows = self.next_rows.rows(g, &self.q.numbers, width);
        let (max, mean, epsilon) = (choose::max(rows), choose::mean(rows), self.explorers.epsilon);
        let expected = |i| epsilon_greedy_value(epsilon, max[i], mean[i]);
        (max, Floats::from_fn(g.simd, expected))
    }

    /// Q(s′,a′). No action follows a cut, so its expectation stands in.
    #[inline(always)]
    fn chosen<S: Simd>(&self, g: Group<S>, world: &World, width: usize) -> Floats<S> {
        let terminated = world.terminated(g);
        let cut = world.ended(g) & !terminated;
        let chosen = terminated.select(g.float(0.0), g.floats(&self.explorers.value));
        if cut.any_true() { cut.select(self.max_and_expected(g, width).1, chosen) } else { chosen }
    }

    /// A new episode's first action follows the update, which matters if that changed its row.
    #[inline(always)]
    fn choose_again<S: Simd>(&mut self, span: Span<S>, world: &mut World) {
        let width = world.width;
        for g in span {
            let ended = world.ended(g);
            let column = (self.earlier.get(g) - self.explorers.rows.get(g)).cast_unsigned();
            if (ended & column.simd_lt(width as u64)).any_true() {
                let (again, value) = self.explorers.pick(g, &self.q, width);
                let value = ended.select(value, g.floats(&self.explorers.value));
                g.put(&mut self.explorers.value, value);
                self.explorers.take(g, ended.select(again, g.ints(&world.action)), world, width);
            }
        }
    }
}

/// The values of s′ in one lane.
struct Next {
    max: f64,
    expected: f64,
    chosen: f64,
}

impl Lookahead for Next {
    #[inline(always)]
    fn max(&self) -> f64 {
        self.max
    }

    #[inline(always)]
    fn expected(&self) -> f64 {
        self.expected
    }

    #[inline(always)]
    fn chosen(&self) -> f64 {
        self.chosen
    }
}
