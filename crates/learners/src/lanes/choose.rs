//! ε-greedy choice in lanes. It picks exactly as `Explorer::choose` does.

use fearless_simd::prelude::*;
use mdp_core::random::{Draw, Role, Seed};

use super::memory::{Places, Rows};
use super::streams::Streams;
use super::table::{ILLEGAL, Table};
use super::vector::{Floats, Group, Ints, Lanes, Span, high, low};
use super::world::World;
use crate::{Control, Schedule};

/// The number of draws whose uniform number is below `probability`.
#[inline(always)]
pub(super) fn draws_below(probability: f64) -> i64 {
    (probability * Draw::RANGE).ceil() as i64
}

/// Each run's ε-greedy behaviour.
pub(super) struct Explorers {
    schedule: Schedule,
    /// ε for the next choice.
    pub epsilon: f64,
    exploring_draws: i64,
    streams: Streams,
    /// Where the row of each lane's next choice is.
    pub rows: Places,
    /// Where the value of each lane's latest choice is.
    pub entries: Places,
    /// That value.
    pub value: Lanes<f64>,
}

impl Explorers {
    pub fn new(control: &Control, q: &Table, seeds: &[Seed]) -> Self {
        let schedule = control.exploration.shared_epsilon().expect("lanes suit the settings");
        Self {
            schedule,
            epsilon: schedule.at(1.0),
            exploring_draws: draws_below(schedule.at(1.0)),
            streams: Streams::new(seeds.len(), |run| seeds[run].stream(Role::Agent)),
            rows: q.row_places(),
            entries: q.entry_places(),
            value: Lanes::default(),
        }
    }

    /// Prepares the choices that follow the step that `world` has reached.
    #[inline(always)]
    pub fn tick(&mut self, world: &World) {
        self.streams.draw(world.level);
        if self.schedule.decays() {
            self.epsilon = self.schedule.at(world.steps as f64 + 1.0);
            self.exploring_draws = draws_below(self.epsilon);
        }
    }

    /// The action that each lane picks with this step's word, and its value.
    #[inline(always)]
    pub fn pick<S: Simd>(&self, g: Group<S>, q: &Table, width: usize) -> (Ints<S>, Floats<S>) {
        let rows = self.rows.rows(g, &q.numbers, width);
        epsilon_greedy(rows, g.ints(self.streams.words()), self.exploring_draws)
    }

    /// Commits to `action`.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, g: Group<S>, action: Ints<S>, world: &mut World, width: usize) {
        self.entries.set(g, self.rows.get(g) + action);
        world.act(g, action, width);
    }

    #[inline(always)]
    pub fn choose<S: Simd>(&mut self, span: Span<S>, q: &Table, world: &mut World, width: usize) {
        for g in span {
            let (action, value) = self.pick(g, q, width);
            g.put(&mut self.value, value);
            self.take(g, action, world, width);
        }
    }
}

/// max Q(s,·) in each lane.
#[inline(always)]
pub(super) fn max<S: Simd>(rows: Rows<S>) -> Floats<S> {
    let [left, right] = rows.two_columns(0);
    let mut best = left.max(right);
    for two in 1..rows.twos() {
        let [left, right] = rows.two_columns(two);
        best = best.max(left.max(right));
    }
    best
}

/// The second highest of Q(s,·) in each lane. It is the highest if two tie for that.
#[inline(always)]
pub(super) fn runner_up<S: Simd>(rows: Rows<S>) -> Floats<S> {
    let [left, right] = rows.two_columns(0);
    let (mut best, mut second) = (left.max(right), left.min(right));
    for two in 1..rows.twos() {
        let [left, right] = rows.two_columns(two);
        second = second.max(left.min(right)).max(best.min(left.max(right)));
        best = best.max(left.max(right));
    }
    second
}

/// The mean of Q(s,·) over the legal actions in each lane.
#[inline(always)]
pub(super) fn mean<S: Simd>(rows: Rows<S>) -> Floats<S> {
    let (zero, one) = (Floats::splat(rows.simd, 0.0), Floats::splat(rows.simd, 1.0));
    let (mut sum, mut count) = (zero, zero);
    for two in 0..rows.twos() {
        for value in rows.two_columns(two) {
            let illegal = value.simd_eq(ILLEGAL);
            sum += illegal.select(zero, value);
            count += illegal.select(zero, one);
        }
    }
    sum / count
}

/// The action in each lane, and its value. It is uniform over the legal ones if the word's first draw is below
/// `exploring`, and otherwise over the best.
#[inline(always)]
pub(super) fn epsilon_greedy<S: Simd>(
    rows: Rows<S>,
    words: Ints<S>,
    exploring: i64,
) -> (Ints<S>, Floats<S>) {
    let explores = low(words).simd_lt(exploring);
    let good_enough = explores.select(Floats::splat(rows.simd, f64::MIN), max(rows));

    // A true comparison is −1, so subtracting it counts.
    let mut candidates = Ints::splat(rows.simd, 0);
    for two in 0..rows.twos() {
        let [left, right] = rows.two_columns(two);
        candidates -=
            left.simd_ge(good_enough).to_vector() + right.simd_ge(good_enough).to_vector();
    }
    let rank = high(high(words) * low(candidates));

    // The choice moves on to each column that has no more than `rank` candidates before it.
    let (mut before, mut action) = (Ints::splat(rows.simd, 0), Ints::splat(rows.simd, 0));
    let mut chosen = Floats::splat(rows.simd, 0.0);
    for two in 0..rows.twos() {
        for (column, value) in (2 * two as i64..).zip(rows.two_columns(two)) {
            let passed = before.simd_gt(rank);
            action = passed.select(action, Ints::splat(rows.simd, column));
            chosen = if column == 0 { value } else { passed.select(chosen, value) };
            before -= value.simd_ge(good_enough).to_vector();
        }
    }
    (action, chosen)
}
