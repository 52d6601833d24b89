//! A one-step control rule in lanes.

use fearless_simd::prelude::*;
use mdp_core::random::Seed;

use super::Agents;
use super::choose::{self, Explorers};
use super::memory::{Places, Rows};
use super::table::{Table, row_length};
use super::vector::{Floats, Group, Span};
use super::world::World;
use crate::explore::epsilon_greedy_value;
use crate::{Control, Estimate, Lookahead, Rule};

pub(crate) struct Controllers<R> {
    rule: R,
    q: Table,
    explorers: Explorers,
    /// Where Q(s′,·) is. After an episode, that is not the row of the next choice.
    next_rows: Places,
}

impl<R: Rule> Agents for Controllers<R> {
    type Settings = (R, Control);

    fn numbers_per_state((_, control): &(R, Control), width: usize) -> Option<usize> {
        control.exploration.shared_epsilon().map(|_| row_length(control.table, width))
    }

    fn new((rule, control): &(R, Control), world: &World, seeds: &[Seed]) -> Self {
        let q = Table::of_actions(world, control.table, 1);
        let explorers = Explorers::new(control, &q, seeds);
        Self { rule: *rule, explorers, next_rows: q.row_places(), q }
    }

    #[inline(always)]
    fn tick(&mut self, world: &World) {
        self.q.tick(world);
        self.explorers.tick(world);
    }

    #[inline(always)]
    fn locate<S: Simd>(&mut self, g: Group<S>, world: &World) {
        self.q.fetch(g, world, g.ints(&world.state), &mut self.explorers.rows);
        if !Self::chooses_early::<S>(world) {
            self.next_rows.set(g, self.q.offset(g, g.ints(&world.next)));
        }
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize) {
        self.explorers.choose(span, &self.q, world, width);
    }

    #[inline(always)]
    fn respond<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize) {
        if Self::chooses_early::<S>(world) {
            for g in span {
                self.choose_and_learn(g, world, width);
            }
        } else {
            for g in span {
                let [max, expected] =
                    self.max_and_expected(self.next_rows.rows(g, &self.q.numbers, width));
                self.learn(g, world, max, expected, expected);
            }
            self.choose(span, world, width);
        }
    }

    fn estimate(&self, world: &World, run: usize) -> Estimate {
        Estimate::Actions(self.q.action_values(world, run))
    }
}

impl<R: Rule> Controllers<R> {
    /// Where outcomes are random, values jitter, and too many early choices would be made again.
    /// Where a group takes several registers, doing both at once needs more than there are.
    #[inline(always)]
    fn chooses_early<S: Simd>(world: &World) -> bool {
        R::CHOOSES_FIRST
            || (size_of::<S::f64s>() == size_of::<Floats<S>>() && world.is_deterministic())
    }

    /// Applies the rule, and returns the new Q(s,a). The compiler drops whichever values of s′ the
    /// rule does not read.
    #[inline(always)]
    fn learn<S: Simd>(
        &mut self,
        g: Group<S>,
        world: &World,
        max: Floats<S>,
        expected: Floats<S>,
        chosen: Floats<S>,
    ) -> Floats<S> {
        let Explorers { entries, value, .. } = &self.explorers;
        let (rule, old, alpha) = (self.rule, g.floats(value), self.q.visit(g, entries));
        self.q.update(
            g,
            entries,
            #[inline(always)]
            |i| {
                let next = Next { max: max[i], expected: expected[i], chosen: chosen[i] };
                rule.update(old[i], alpha[i], rule.target(&world.view(g.first + i, next)))
            },
        )
    }

    /// One reading of each row serves both the update and the next choice. The choice is made
    /// first, and made again if the update could have changed it.
    #[inline(always)]
    fn choose_and_learn<S: Simd>(&mut self, g: Group<S>, world: &mut World, width: usize) {
        let (ended, at_end) = (world.ended(g), self.values_at_end(g, world));
        let rows = self.explorers.rows.rows(g, &self.q.numbers, width);
        let ([best, expected], runner_up) = (self.max_and_expected(rows), choose::runner_up(rows));
        let (mut action, mut value) = self.explorers.pick(g, &self.q, width);
        let column = self.explorers.entries.get(g) - self.explorers.rows.get(g);

        let (max, expected) = (ended.select(at_end[0], best), ended.select(at_end[1], expected));
        let chosen = if R::CHOOSES_FIRST { ended.select(expected, value) } else { expected };
        let (old, new) =
            (g.floats(&self.explorers.value), self.learn(g, world, max, expected, chosen));

        // The best actions stay the same while the value stays on one side of the best of the others.
        let rival = old.simd_eq(best).select(runner_up, best);
        let crossed = old.simd_ne(new) & old.min(new).simd_le(rival) & old.max(new).simd_ge(rival);
        let stale = crossed & column.cast_unsigned().simd_lt(width as u64);
        // A rule that chooses first has its action, unless that begins a new episode.
        let stale = if R::CHOOSES_FIRST { stale & ended } else { stale };
        if stale.any_true() {
            let (again, its_value) = self.explorers.pick(g, &self.q, width);
            (action, value) = (stale.select(again, action), stale.select(its_value, value));
        }
        g.put(&mut self.explorers.value, action.simd_eq(column).select(new, value));
        self.explorers.take(g, action, world, width);
    }

    /// The same as `max_and_expected` for the last state of an episode. After termination, both are 0.
    #[inline(always)]
    fn values_at_end<S: Simd>(&mut self, g: Group<S>, world: &World) -> [Floats<S>; 2] {
        if !(world.ended(g) & !world.terminated(g)).any_true() {
            return [g.float(0.0); 2];
        }
        self.next_rows.set(g, self.q.offset(g, g.ints(&world.next)));
        self.max_and_expected(self.next_rows.rows(g, &self.q.numbers, world.width))
    }

    /// max Q(s,·) and Σ π(a|s) Q(s,a).
    #[inline(always)]
    fn max_and_expected<S: Simd>(&self, rows: Rows<S>) -> [Floats<S>; 2] {
        let (max, mean, epsilon) = (choose::max(rows), choose::mean(rows), self.explorers.epsilon);
        [max, Floats::from_fn(rows.simd, |i| epsilon_greedy_value(epsilon, max[i], mean[i]))]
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
