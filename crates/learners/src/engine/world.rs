//! A simulator, as the runs of one learner meet it.

use mdp_core::Simulator;
use mdp_core::random::{Draw, Word};
use mdp_core::sampling::{Outcomes, Rows};

/// A table with more bytes than this is beyond a core's own cache, and is worth fetching ahead.
pub(super) const NEAR_BYTES: usize = 1 << 20;
/// So many outcomes fill four cache lines.
const FEW_OUTCOMES: usize = 16;
/// 2³² / φ. Multiplying by it spreads any range of draws evenly.
const GOLDEN: u32 = 0x9e37_79b9;

/// It is a copy of what a step reads, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct World<'a> {
    pub simulator: &'a Simulator,
    pub gamma: f64,
    pub rows: Rows<'a>,
    pub outcomes: Outcomes<'a>,
    /// Whether the first action of an episode is drawn for the learner.
    pub draws_first_action: bool,
    /// Whether a step needs a random word, for its outcome or for the start that may follow it.
    pub is_random: bool,
}

impl<'a> World<'a> {
    pub fn new(simulator: &'a Simulator, draws_first_action: bool) -> Self {
        let (rows, outcomes) = (simulator.rows(), simulator.outcomes());
        let is_random =
            outcomes.per_entry != 1 || simulator.start_count() > 1 || draws_first_action;
        Self { is_random, simulator, gamma: simulator.gamma(), rows, outcomes, draws_first_action }
    }

    /// Whether its outcomes are worth fetching ahead.
    pub fn is_far(&self) -> bool {
        size_of_val(self.outcomes.branches) > NEAR_BYTES
    }

    /// The number of outcomes of a state, if they are far, and so few that it pays to wait for all of
    /// them together with the state's values, before the action is known.
    #[inline(always)]
    pub fn fetches_by_state(&self) -> Option<usize> {
        let per_state = self.rows.width * self.outcomes.per_entry;
        (self.is_far() && (1..=FEW_OUTCOMES).contains(&per_state)).then_some(per_state)
    }

    /// The length of a table with an entry for each pair.
    #[inline(always)]
    pub fn entries(&self) -> usize {
        self.rows.padded(self.rows.end).end
    }

    /// Where a run's counts of forced first actions begin, after those of its own choices. It is 0
    /// if no action is forced.
    #[inline(always)]
    pub fn forced_offset(&self) -> usize {
        if self.draws_first_action { self.entries() } else { 0 }
    }

    /// The state in which an episode begins, and the draw for its first action.
    ///
    /// Both come from the word of the step before, whose first half has chosen that step's outcome.
    /// That half leaves only a range of draws, which the product spreads over them all.
    #[inline(always)]
    pub fn start(&self, word: Word) -> (usize, Draw) {
        let spread = word.first().0.wrapping_add(word.second().0).wrapping_mul(GOLDEN);
        (self.simulator.start(word.second()), Draw(spread))
    }
}
