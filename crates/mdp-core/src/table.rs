//! The flat numbering of state-action pairs, and tables with an entry for each legal pair.

use std::ops::{Index, IndexMut, Range};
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

/// One `T` for each legal pair, indexed by `(state, action)`.
///
/// ```
/// use mdp_core::{ActionValues, Shape};
///
/// let mut q = ActionValues::filled(&Shape::new([2, 0]), 0.0);
/// q[(0, 1)] = 3.0;
/// assert_eq!(q.row(0), [0.0, 3.0]);
/// assert_eq!(q.state_values(), [3.0, 0.0]);
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct PairTable<T> {
    shape: Shape,
    entries: Vec<T>,
}

/// Q: a value for each legal pair. V, a value for each state, is a plain slice.
pub type ActionValues = PairTable<f64>;

impl<T> PairTable<T> {
    /// A table with `entry` everywhere.
    pub fn filled(shape: &Shape, entry: T) -> Self
    where
        T: Clone,
    {
        Self::from_entries(shape, vec![entry; shape.pairs()])
    }

    /// A table of `entry(state, action)`.
    pub fn from_fn(shape: &Shape, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut entries = Vec::with_capacity(shape.pairs());
        for state in 0..shape.states() {
            entries.extend((0..shape.actions(state)).map(|action| entry(state, action)));
        }
        Self::from_entries(shape, entries)
    }

    /// A table from its entries in the order of the pairs.
    ///
    /// # Panics
    /// Unless there is one entry for each pair.
    pub fn from_entries(shape: &Shape, entries: Vec<T>) -> Self {
        assert_eq!(entries.len(), shape.pairs(), "a table has one entry for each pair");
        Self { shape: shape.clone(), entries }
    }

    /// The number of actions in each state.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The entries of the legal actions of `state`.
    pub fn row(&self, state: usize) -> &[T] {
        &self.entries[self.shape.pairs_of(state)]
    }

    /// The entries of the legal actions of `state`, to change.
    #[inline]
    pub fn row_mut(&mut self, state: usize) -> &mut [T] {
        &mut self.entries[self.shape.pairs_of(state)]
    }

    /// Every entry, in the order of the pairs.
    pub fn entries(&self) -> &[T] {
        &self.entries
    }

    /// Every entry, in the order of the pairs, to change.
    pub fn entries_mut(&mut self) -> &mut [T] {
        &mut self.entries
    }
}

impl ActionValues {
    /// max Q(`state`, ·), or 0 if the state is terminal.
    #[inline]
    pub fn max(&self, state: usize) -> f64 {
        self.row(state).iter().copied().reduce(f64::max).unwrap_or(0.0)
    }

    /// V(s) = max Q(s, ·) for every state.
    pub fn state_values(&self) -> Vec<f64> {
        (0..self.shape.states()).map(|state| self.max(state)).collect()
    }

    /// The advantage A(s, a) = Q(s, a) − V(s). It is 0 where both are the same infinity.
    pub fn advantage(&self, values: &[f64]) -> ActionValues {
        Self::from_fn(&self.shape, |state, action| {
            let (q, v) = (self[(state, action)], values[state]);
            if q == v { 0.0 } else { q - v }
        })
    }
}

impl<T> Index<(usize, usize)> for PairTable<T> {
    type Output = T;

    fn index(&self, (state, action): (usize, usize)) -> &T {
        &self.entries[self.shape.pair(state, action)]
    }
}

impl<T> IndexMut<(usize, usize)> for PairTable<T> {
    fn index_mut(&mut self, (state, action): (usize, usize)) -> &mut T {
        &mut self.entries[self.shape.pair(state, action)]
    }
}
