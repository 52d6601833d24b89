//! The pass in which every run takes a step. It samples exactly as `mdp_core::Episodes` does.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use mdp_core::random::{Seed, Word};
use mdp_core::{Branch, Simulator};

use super::memory::{Pages, Places};
use super::starts::Starts;
use super::streams::Streams;
use super::vector::{Floats, GROUP, Group, Ints, Lanes, Masks, Span, low, scale, specialise};
use crate::{Step, Tally};

/// Pairs with more outcomes than this are searched, one lane at a time.
const MOST_PADDED_OUTCOMES: usize = 16;
/// A padded table with more numbers than this would take too much memory.
const MOST_PADDED_NUMBERS: usize = 1 << 26;
/// With episodes shorter than this, many steps of a group end one.
const SHORT_EPISODE: i64 = 60;
/// While the runs keep no more numbers than this, fetching ahead costs more than it saves.
const MOST_CACHED: usize = 900_000;

/// Outcomes that take more room than this come from main memory. It then pays to wait for those
/// of every action together with the state's values, if they take no more than a few cache lines.
const FAR_NUMBERS: usize = 1 << 20;
const FEW_LINES: usize = 32;

/// The slots in each state's row: room for the most actions, and even.
pub(super) fn width(simulator: &Simulator) -> usize {
    simulator.shape().most_actions().next_multiple_of(2)
}

/// Where each run stands in its episode.
pub(crate) struct World<'a> {
    pub(super) simulator: &'a Simulator,
    gamma: f64,
    starts: Starts,
    time_limit: i64,
    large: bool,
    /// Whether drawing a start at every step costs less than guessing wrongly when one is needed.
    restarts_often: bool,
    pub(super) level: Level,
    pub(super) runs: usize,
    pub(super) width: usize,
    /// A state after the model's last, to which every terminating step leads.
    pub(super) end: i64,
    /// The steps that each run has taken.
    pub(super) steps: i64,

    /// The state in which the next action is taken.
    pub(super) state: Lanes<i64>,
    /// That action.
    pub(super) action: Lanes<i64>,
    /// The state that the latest step led to, before any restart.
    pub(super) next: Lanes<i64>,
    reward: Lanes<f64>,
    steps_left: Lanes<i64>,
    total_reward: Lanes<f64>,
    episodes: Lanes<i64>,
    /// Where in `table` the outcomes of each lane's action are.
    slots: Places,
    streams: Streams,

    /// The outcomes of each slot in `table`, or 0 if they are searched.
    outcomes: usize,
    /// Whether to fetch the outcomes of all actions on arrival, before one is chosen.
    fetches_early: bool,
    /// Each outcome as two words: its reward, and its link.
    table: Pages,
}

impl<'a> World<'a> {
    /// Each run's learner keeps `per_state` numbers for each state.
    pub(super) fn new(
        level: Level,
        simulator: &'a Simulator,
        seeds: &[Seed],
        per_state: usize,
    ) -> Self {
        let (runs, width) = (seeds.len(), width(simulator));
        let episodes: Vec<_> = seeds.iter().map(|&seed| simulator.episodes(seed)).collect();
        let (outcomes, table) = padded_outcomes(simulator, width);
        Self {
            simulator,
            gamma: simulator.gamma(),
            starts: Starts::new(simulator.start_shares()),
            time_limit: simulator.time_limit().into(),
            large: simulator.shape().states() * per_state * runs > MOST_CACHED,
            restarts_often: false,
            level,
            runs,
            width,
            end: simulator.shape().states() as i64,
            steps: 0,
            state: Lanes::by_run(runs, |run| episodes[run].state() as i64),
            action: Lanes::default(),
            next: Lanes::default(),
            reward: Lanes::default(),
            steps_left: Lanes::by_run(runs, |_| simulator.time_limit().into()),
            total_reward: Lanes::default(),
            episodes: Lanes::default(),
            slots: Places::new(&table, 2 * outcomes),
            streams: Streams::new(runs, |run| episodes[run].stream()),
            outcomes,
            fetches_early: table.len() > FAR_NUMBERS && 2 * outcomes * width <= FEW_LINES,
            table,
        }
    }

    /// Whether the tables are too large to stay in the cache.
    #[inline(always)]
    pub(super) fn is_large(&self) -> bool {
        self.large
    }

    /// Whether every action has one outcome.
    #[inline(always)]
    pub(super) fn is_deterministic(&self) -> bool {
        self.outcomes == 1
    }

    #[inline(always)]
    pub(super) fn terminated<S: Simd>(&self, g: Group<S>) -> Masks<S> {
        g.ints(&self.next).simd_eq(self.end)
    }

    /// The lanes whose latest step ended an episode, for either reason.
    #[inline(always)]
    pub(super) fn ended<S: Simd>(&self, g: Group<S>) -> Masks<S> {
        g.ints(&self.steps_left).simd_eq(self.time_limit)
    }

    /// The latest step of `lane`, as a rule sees it.
    #[inline(always)]
    pub(super) fn view<N>(&self, lane: usize, next: N) -> Step<N> {
        let terminated = self.next[lane] == self.end;
        Step { reward: self.reward[lane], gamma: self.gamma, terminated, next }
    }

    pub(super) fn tally(&self, run: usize) -> Tally {
        let (reward, episodes) = (self.total_reward[run], self.episodes[run] as u64);
        Tally { reward, episodes, updates: self.steps as u64 }
    }

    /// Sets the actions that the next step takes.
    #[inline(always)]
    pub(super) fn act<S: Simd>(&mut self, g: Group<S>, action: Ints<S>, width: usize) {
        let stride = 2 * self.outcomes;
        g.put(&mut self.action, action);
        self.slots.set(g, scale(scale(g.ints(&self.state), width) + action, stride));
        if self.large && !self.fetches_early {
            self.slots.prefetch(g, &self.table, stride);
        }
    }

    /// Takes the chosen action in every run, and restarts the episodes that end. `arrived` is told
    /// of each group as soon as it has its new states.
    #[inline(always)]
    pub(super) fn step<S: Simd>(&mut self, all: Span<S>, mut arrived: impl FnMut(Group<S>, &Self)) {
        let outcomes = self.outcomes;
        self.steps += 1;
        if self.steps % 1024 == 0 {
            self.restarts_often = !self.large && self.episodes[0] * SHORT_EPISODE > self.steps;
        }
        // With nothing left to chance, no word would ever be read.
        if outcomes != 1 || self.starts.are_several() {
            self.streams.draw(self.level);
        }
        specialise!(S, outcomes in [1, 2, 3] => for g in all {
            let (reward, next) =
                if outcomes == 0 { self.search(g) } else { self.select(g, outcomes) };
            self.arrive(g, reward, next);
            arrived(g, self);
            if self.fetches_early {
                let block = 2 * outcomes * self.width;
                self.slots.set(g, scale(g.ints(&self.state), block));
                self.slots.prefetch(g, &self.table, block);
            }
        });
    }

    /// The reward and next state of the first outcome whose last draw is not passed.
    #[inline(always)]
    fn select<S: Simd>(&self, g: Group<S>, outcomes: usize) -> (Floats<S>, Ints<S>) {
        let rows = self.slots.rows(g, &self.table, 2 * outcomes);
        let draw = (g.ints(self.streams.words()) << 32) ^ i64::MIN;
        let [mut reward, mut link] = rows.two_columns(outcomes - 1);
        for outcome in (0..outcomes - 1).rev() {
            let [earlier_reward, earlier_link] = rows.two_columns(outcome);
            let passed = draw.simd_gt(earlier_link.to_bits().cast_signed());
            reward = passed.select(reward, earlier_reward);
            link = passed.select(link, earlier_link);
        }
        (reward, low(link.to_bits().cast_signed()))
    }

    /// The same, by asking the simulator for each lane.
    #[inline(always)]
    fn search<S: Simd>(&self, g: Group<S>) -> (Floats<S>, Ints<S>) {
        let (mut reward, mut next) = ([0.0; GROUP], [0; GROUP]);
        for (index, lane) in g.lanes().enumerate() {
            (reward[index], next[index]) = self.search_lane(lane);
        }
        (reward.simd_into(g.simd), next.simd_into(g.simd))
    }

    #[inline(never)]
    fn search_lane(&self, lane: usize) -> (f64, i64) {
        let pairs = self.simulator.shape().pairs_of(self.state[lane] as usize);
        // Values that have become NaN can leave an agent with no best action.
        let pair = (pairs.start + self.action[lane] as usize).min(pairs.end - 1);
        let branch = self.simulator.outcome(pair, Word(self.streams.words()[lane] as u64).first());
        (branch.reward, next_or_end(self.simulator, branch) as i64)
    }

    /// Records a step, and restarts the episodes that it ends.
    #[inline(always)]
    fn arrive<S: Simd>(&mut self, g: Group<S>, reward: Floats<S>, next: Ints<S>) {
        let steps_left = g.ints(&self.steps_left) - 1;
        let ended = next.simd_eq(self.end) | steps_left.simd_eq(0);
        if self.starts.are_several() && (self.restarts_often || ended.any_true()) {
            self.starts.draw(g, g.ints(self.streams.words()));
        }
        let episodes = g.ints(&self.episodes) - ended.to_vector();
        let total_reward = g.floats(&self.total_reward) + reward;
        g.put(&mut self.reward, reward);
        g.put(&mut self.next, next);
        g.put(&mut self.state, ended.select(g.ints(&self.starts.states), next));
        g.put(&mut self.steps_left, ended.select(g.int(self.time_limit), steps_left));
        g.put(&mut self.episodes, episodes);
        g.put(&mut self.total_reward, total_reward);
    }
}

fn next_or_end(simulator: &Simulator, branch: &Branch) -> usize {
    std::hint::select_unpredictable(branch.terminated(), simulator.shape().states(), branch.next())
}

/// The model with the same number of outcomes in every slot, and that number; or 0 and nothing.
fn padded_outcomes(simulator: &Simulator, width: usize) -> (usize, Pages) {
    let shape = simulator.shape();
    let most = (0..shape.pairs()).map(|pair| simulator.branches(pair).len()).max().unwrap_or(0);
    let numbers = shape.states() * width * 2 * most;
    if most > MOST_PADDED_OUTCOMES || numbers > MOST_PADDED_NUMBERS {
        return (0, Pages::zeroed(0));
    }
    let mut table = Pages::zeroed(numbers);
    for (state, row) in table.chunks_exact_mut(width * 2 * most).enumerate() {
        for (pair, slot) in shape.pairs_of(state).zip(row.chunks_exact_mut(2 * most)) {
            // The last outcome takes the highest draw, so the padding after it is never selected.
            for (branch, words) in simulator.branches(pair).iter().zip(slot.as_chunks_mut().0) {
                // The link is the last draw above the next state. Flipping its top bit lets a
                // signed comparison, which is the fast one, order the draws.
                let link =
                    u64::from(branch.last_draw) << 32 | next_or_end(simulator, branch) as u64;
                *words = [branch.reward, f64::from_bits(link ^ (1 << 63))];
            }
        }
    }
    (most, table)
}
