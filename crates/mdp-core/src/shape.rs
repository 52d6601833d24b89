//! How many actions each state has, and the flat numbering of state-action pairs.

use std::ops::Range;
use std::sync::Arc;

/// The number of legal actions in each state: all that a model-free learner knows of a problem.
///
/// Pairs are numbered state by state, so a table over pairs is one flat array. Clones are cheap.
///
/// ```
/// let shape = mdp_core::Shape::new([2, 0, 3]);
/// assert_eq!((shape.states(), shape.pairs()), (3, 5));
/// assert_eq!(shape.pair(2, 1), 3);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "pickle", derive(serde::Serialize, serde::Deserialize))]
pub struct Shape {
    first_pair: Arc<[u32]>,
}

impl Shape {
    /// A shape from the number of actions in each state.
    ///
    /// # Panics
    /// If there are 2³² pairs or more.
    pub fn new(action_counts: impl IntoIterator<Item = usize>) -> Self {
        let ends = action_counts.into_iter().scan(0, |pairs, count| {
            *pairs += count;
            Some(u32::try_from(*pairs).expect("a shape holds fewer than 2^32 pairs"))
        });
        Self { first_pair: std::iter::once(0).chain(ends).collect() }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.first_pair.len() - 1
    }

    /// The number of state-action pairs.
    pub fn pairs(&self) -> usize {
        self.first_pair[self.states()] as usize
    }

    /// The number of legal actions in `state`.
    #[inline]
    pub fn actions(&self, state: usize) -> usize {
        self.pairs_of(state).len()
    }

    /// The largest number of legal actions in any state.
    pub fn max_actions(&self) -> usize {
        (0..self.states()).map(|state| self.actions(state)).max().unwrap_or(0)
    }

    /// The numbers of the pairs of `state`, one for each of its actions.
    pub fn pairs_of(&self, state: usize) -> Range<usize> {
        self.first_pair[state] as usize..self.first_pair[state + 1] as usize
    }

    /// The numbers of the pairs of consecutive `states`.
    pub fn pairs_of_all(&self, states: Range<usize>) -> Range<usize> {
        self.first_pair[states.start] as usize..self.first_pair[states.end] as usize
    }

    /// The number of the pair (`state`, `action`).
    pub fn pair(&self, state: usize, action: usize) -> usize {
        debug_assert!(action < self.actions(state), "state {state} has no action {action}");
        self.first_pair[state] as usize + action
    }

    /// The number of the pair (`state`, `action`), unless the state has no such action.
    #[inline]
    pub fn chosen(&self, state: usize, action: u32) -> Option<usize> {
        self.pairs_of(state).nth(action as usize)
    }
}
