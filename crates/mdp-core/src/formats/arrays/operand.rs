//! The forms in which other packages hold transition probabilities, and the order of their axes.

use serde::{Deserialize, Serialize};

use super::array::{Array, Result, wrong_shape};
use crate::FileProblem;

/// The order of the axes of `P`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Action, state, next state, as in pymdptoolbox. Row a·S + s of a matrix is (s, a).
    Ass,
    /// State, action, next state, as in QuantEcon. Row s·A + a of a matrix is (s, a).
    Sas,
    /// State, next state, action, as in MATLAB's MDP toolbox.
    Ssa,
}

impl Layout {
    /// Which axes are the state, the action and the next state.
    pub(super) fn axes(self) -> [usize; 3] {
        match self {
            Self::Ass => [1, 0, 2],
            Self::Sas => [0, 1, 2],
            Self::Ssa => [0, 2, 1],
        }
    }
}

/// A sparse matrix, as scipy holds one.
#[derive(Debug, Clone)]
pub struct Sparse<'a> {
    /// The number of rows, and of columns.
    pub shape: [usize; 2],
    /// The entries that are stored.
    pub data: Array<'a>,
    /// Where they lie.
    pub index: SparseIndex<'a>,
}

/// Where the entries of a [`Sparse`] matrix lie.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "the fields are scipy's")]
pub enum SparseIndex<'a> {
    /// Row by row.
    Csr { indices: Array<'a>, indptr: Array<'a> },
    /// Column by column.
    Csc { indices: Array<'a>, indptr: Array<'a> },
    /// In any order.
    Coo { row: Array<'a>, col: Array<'a> },
}

/// One of the named arrays of a model.
#[derive(Debug, Clone, derive_more::From)]
pub enum Operand<'a> {
    /// Every entry.
    #[from]
    Dense(Array<'a>),
    /// A matrix with a row for each pair.
    #[from(Sparse<'a>)]
    Sparse(Box<Sparse<'a>>),
    /// A square matrix for each action.
    #[from]
    ByAction(Vec<Operand<'a>>),
}

/// The sizes of a `P`, and the order in which its rows are numbered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Dimensions {
    pub states: usize,
    pub actions: usize,
    pub layout: Layout,
}

impl Dimensions {
    pub fn row(&self, state: usize, action: usize) -> usize {
        match self.layout {
            Layout::Ass => action * self.states + state,
            Layout::Sas | Layout::Ssa => state * self.actions + action,
        }
    }
}

impl Operand<'_> {
    /// A list has the shape of its matrices, stacked.
    pub(super) fn shape(&self) -> Vec<usize> {
        match self {
            Self::Dense(array) => array.shape.clone(),
            Self::Sparse(matrix) => matrix.shape.to_vec(),
            Self::ByAction(list) => {
                [vec![list.len()], list.first().map_or(vec![], Self::shape)].concat()
            }
        }
    }

    pub(super) fn refuse_shape(&self, expected: &str) -> FileProblem {
        match self {
            Self::Dense(array) => array.refuse_shape(expected),
            Self::Sparse(_) => wrong_shape("the sparse matrix", &self.shape(), expected),
            Self::ByAction(_) => wrong_shape("the list of matrices", &self.shape(), expected),
        }
    }

    /// Its sizes as a `P` in this `layout`, if it can be one.
    pub(super) fn fit(&self, layout: Layout) -> Option<Dimensions> {
        let shape = self.shape();
        if let Self::ByAction(list) = self
            && (layout != Layout::Ass
                || shape.len() != 3
                || list.iter().any(|m| m.shape() != shape[1..]))
        {
            return None;
        }
        let [states, actions, successors] = match shape[..] {
            [_, _, _] => layout.axes().map(|axis| shape[axis]),
            [rows, states] if layout != Layout::Ssa && rows.checked_rem(states) == Some(0) => {
                [states, rows / states, states]
            }
            _ => return None,
        };
        let is_sound = states == successors && states > 0 && actions > 0;
        is_sound.then_some(Dimensions { states, actions, layout })
    }

    /// Its sizes as a `P`. The `given` layout must fit; the `usual` one only settles a doubt.
    pub(super) fn dimensions(
        &self,
        given: Option<Layout>,
        usual: Option<Layout>,
    ) -> Result<Dimensions> {
        let layouts = [Layout::Sas, Layout::Ass, Layout::Ssa];
        let fitting: Vec<_> = layouts.into_iter().filter_map(|layout| self.fit(layout)).collect();
        let is_cube = fitting.len() == 3 && fitting[0].states > 1;
        let chosen = match given.or(usual.filter(|_| is_cube)) {
            _ if fitting.is_empty() => {
                Err("it must be (A, S, S), (S, A, S), (S, S, A) or (S·A, S)")
            }
            Some(layout) => {
                self.fit(layout).ok_or("that does not fit `layout=`, so leave that out")
            }
            None if is_cube => Err(
                "with as many actions as states, say which axis is which: `layout=\"ass\"` (action, \
                 state, next), `layout=\"sas\"` (state, action, next) or `layout=\"ssa\"`",
            ),
            None => Ok(fitting[0]),
        };
        chosen.map_err(|expected| self.refuse_shape(expected))
    }
}
