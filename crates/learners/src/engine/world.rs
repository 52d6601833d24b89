//! Draws outcomes and starts: for one run, and beside that for a vector of runs.

use fearless_simd::prelude::*;
use mdp_core::random::{Draw, Word};
use mdp_core::{Branch, Simulator};

use crate::indexing::{Indexing, Rows};
use crate::lanes::*;

/// Pairs with more outcomes than this are searched, one run at a time.
const MAX_PADDED_OUTCOMES: usize = 16;
/// A padded table with more numbers than this would take too much memory.
const MAX_PADDED_NUMBERS: usize = 1 << 26;
/// Outcomes that take more numbers than this are beyond a core's own cache.
const FAR_NUMBERS: usize = 1 << 17;
/// The most numbers of one state that are worth fetching before its action is known.
const FEW_LINES: usize = 32;
/// 2³² / φ. Multiplying by it spreads any range of draws evenly.
const GOLDEN: u32 = 0x9e37_79b9;

/// An outcome's last draw in the high half, and in the low half its next state, below a bit for
/// termination. The top bit is flipped, so that a signed comparison, the fast one, orders the draws.
#[derive(Clone, Copy)]
pub(super) struct Link(pub i64);

impl Link {
    const TERMINATED: i64 = 1 << 31;

    fn of(branch: &Branch) -> Self {
        let low = branch.next() as i64 | (i64::from(branch.terminated()) * Self::TERMINATED);
        Self((i64::from(branch.last_draw) << 32 | low) ^ i64::MIN)
    }

    #[inline(always)]
    pub fn next(self) -> usize {
        (self.0 & (Self::TERMINATED - 1)) as usize
    }

    #[inline(always)]
    pub fn terminated(self) -> bool {
        self.0 & Self::TERMINATED != 0
    }

    /// The next state in each lane, and whether it terminates.
    #[inline(always)]
    pub fn of_each<S: Simd>(links: Ints<S>) -> (Ints<S>, Masks<S>) {
        (links & (Self::TERMINATED - 1), (links & Self::TERMINATED).simd_ne(0))
    }
}

/// A simulator, laid out so that a step takes one read and no branch.
pub(crate) struct World<'a> {
    pub(super) simulator: &'a Simulator,
    pub(super) indexing: Indexing,
    /// Whether the first action of an episode is drawn for the learner.
    pub(super) draws_first_action: bool,
    /// Whether episodes can begin in more than one way.
    pub(super) has_starts: bool,
    /// The outcomes that each pair is padded to, or 0 if they are searched.
    padding: usize,
    /// Each outcome as two words: its reward, and its link.
    outcomes: Pages,
    /// Each share of the starts as two words: its last draw above its state, and its alias.
    pub(super) shares: Vec<f64>,
}

impl<'a> World<'a> {
    /// Where a run's counts of forced first actions begin, after those of its own choices. It is 0
    /// if no action is forced.
    #[inline(always)]
    pub fn forced_offset(&self) -> usize {
        if self.draws_first_action { self.indexing.entries() } else { 0 }
    }

    pub(super) fn new(simulator: &'a Simulator, draws_first_action: bool) -> Self {
        let shape = simulator.shape();
        let indexing = Indexing::by_pair(shape);
        let most = (0..shape.pairs()).map(|pair| simulator.branches(pair).len()).max().unwrap_or(0);
        let fits =
            most <= MAX_PADDED_OUTCOMES && indexing.entries() * 2 * most <= MAX_PADDED_NUMBERS;
        let padding = if fits { most } else { 0 };
        let mut outcomes = Pages::zeroed(indexing.entries() * 2 * padding);
        for state in (0..shape.states()).filter(|_| fits) {
            for (pair, entry) in shape.pairs_of(state).zip(indexing.rows().of(state)) {
                let branches = simulator.branches(pair);
                let padded = branches.iter().chain(branches.last().into_iter().cycle());
                let words = &mut outcomes.as_chunks_mut().0[entry * padding..][..padding];
                for (words, branch) in words.iter_mut().zip(padded) {
                    *words = [branch.reward, f64::from_bits(Link::of(branch).0 as u64)];
                }
            }
        }
        let shares = simulator.start_shares().iter().flat_map(|share| {
            [u64::from(share.last_draw) << 32 | u64::from(share.state), share.alias.into()]
        });
        let shares: Vec<f64> = shares.map(f64::from_bits).collect();
        let has_starts = shares.len() > 2 || draws_first_action;
        Self { simulator, indexing, draws_first_action, has_starts, padding, outcomes, shares }
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> Rows<'_> {
        self.indexing.rows()
    }

    /// A view for a loop to keep in registers.
    #[inline(always)]
    pub(super) fn outcomes(&self) -> Outcomes<'_> {
        let (table, per_state) = (&*self.outcomes, 2 * self.padding * self.indexing.longest());
        let ahead = if table.len() > FAR_NUMBERS && per_state <= FEW_LINES { per_state } else { 0 };
        Outcomes {
            simulator: self.simulator,
            table,
            padding: self.padding,
            per_pair: 2 * self.padding,
            ahead,
        }
    }

    /// The state in which an episode begins, and the draw for its first action.
    ///
    /// Both come from the word of the step before, whose first half has chosen that step's outcome.
    /// That half leaves only a range of draws, which the product spreads over them all.
    #[inline(always)]
    pub(super) fn start(&self, word: Word) -> (usize, Draw) {
        let spread = word.first().0.wrapping_add(word.second().0).wrapping_mul(GOLDEN);
        (self.simulator.start(word.second()), Draw(spread))
    }

    /// The same in each lane. `places` is room for those of the shares.
    #[inline(always)]
    pub(super) fn starts<S: Simd>(
        &self,
        g: Group<S>,
        places: &mut Places,
        words: Ints<S>,
    ) -> [Ints<S>; 2] {
        places.set(g, below(high(words), g.int(self.shares.len() as i64 / 2)) << 1);
        let [first, alias] = places.rows(g, &self.shares, 2).two_columns(0);
        let (first, alias) = (first.to_bits().cast_signed(), alias.to_bits().cast_signed());
        let within = scale(high(words), self.shares.len() / 2);
        let spread = scale(low(words + high(words)), GOLDEN as usize);
        [within.simd_gt(high(first)).select(alias, low(first)), spread]
    }
}

/// The outcomes of a [`World`].
#[derive(Clone, Copy)]
pub(super) struct Outcomes<'a> {
    simulator: &'a Simulator,
    pub table: &'a [f64],
    pub padding: usize,
    /// The numbers that a pair's outcomes take.
    pub per_pair: usize,
    /// How many numbers are fetched on arrival in a state.
    ahead: usize,
}

impl Outcomes<'_> {
    /// The reward and the link of the first outcome whose last draw `word` does not pass. `entry`
    /// is that of `state` and `action`.
    #[inline(always)]
    pub fn draw(&self, state: usize, action: usize, entry: usize, word: Word) -> (f64, Link) {
        let (outcomes, draw) = (self.table.as_chunks().0, (word.0 << 32) as i64 ^ i64::MIN);
        let passed = |outcome: &[f64; 2]| usize::from(draw > outcome[1].to_bits() as i64);
        let [reward, link] = if self.padding == 1 {
            outcomes[entry]
        } else if self.padding == 3 {
            let row = &outcomes.as_chunks::<3>().0[entry];
            row[passed(&row[0]) + passed(&row[1])]
        } else if self.padding > 0 {
            let row = &outcomes[entry * self.padding..][..self.padding];
            row[row.iter().map(passed).sum::<usize>()]
        } else {
            return search(self.simulator, state, action, word);
        };
        (reward, Link(link.to_bits() as i64))
    }

    /// The same in each lane, for padded outcomes that lie at `places`.
    #[inline(always)]
    pub fn draw_each<S: Simd>(
        &self,
        g: Group<S>,
        places: &Places,
        words: Ints<S>,
    ) -> (Floats<S>, Ints<S>) {
        let draws = (words << 32) ^ i64::MIN;
        let rows = places.rows(g, self.table, 2 * self.padding);
        let [mut reward, mut link] = rows.two_columns(self.padding - 1);
        for outcome in (0..self.padding - 1).rev() {
            let [earlier_reward, earlier_link] = rows.two_columns(outcome);
            let passed = draws.simd_gt(earlier_link.to_bits().cast_signed());
            reward = passed.select(reward, earlier_reward);
            link = passed.select(link, earlier_link);
        }
        (reward, link.to_bits().cast_signed())
    }

    /// The same for outcomes that are not padded.
    #[inline(always)]
    pub fn search_each<S: Simd>(
        &self,
        states: Ints<S>,
        actions: Ints<S>,
        words: Ints<S>,
    ) -> (Floats<S>, Ints<S>) {
        let (mut rewards, mut links) = ([0.0; GROUP], [0; GROUP]);
        for lane in 0..GROUP {
            let (state, action) = (states[lane] as usize, actions[lane] as usize);
            (rewards[lane], Link(links[lane])) =
                search(self.simulator, state, action, Word(words[lane] as u64));
        }
        (rewards.simd_into(words.simd), links.simd_into(words.simd))
    }

    /// Starts to load where that search begins. Its branches would keep the waits from overlapping.
    #[inline(always)]
    pub fn prefetch_search(&self, state: usize, action: usize, word: Word) {
        let pair = self.simulator.shape().pair(state, action);
        prefetch(self.simulator.candidates(pair, word.first()), 0, 3);
    }

    /// The same outcomes, whose `padding` the compiler can then see.
    #[inline(always)]
    pub fn with_padding(self, padding: usize) -> Self {
        Self { padding, ..self }
    }

    /// Whether it pays to wait for the outcomes of every action together with the state's values.
    #[inline(always)]
    pub fn are_far(&self) -> bool {
        self.ahead > 0
    }

    /// Starts to load the outcomes of the state whose first entry is `row`.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        prefetch(self.table, 2 * self.padding * row, self.ahead);
    }
}

#[inline(never)]
fn search(simulator: &Simulator, state: usize, action: usize, word: Word) -> (f64, Link) {
    let branch = simulator.outcome(simulator.shape().pair(state, action), word.first());
    (branch.reward, Link::of(branch))
}
