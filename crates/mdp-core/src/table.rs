//! Tables with an entry for each legal state-action pair.

use std::ops::{Index, IndexMut};

use crate::Shape;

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
