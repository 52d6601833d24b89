//! The forms in which other packages hold transition probabilities, and the order of their axes.

use serde::{Deserialize, Serialize};

use super::array::Array;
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
#[derive(Debug, Clone)]
pub enum Operand<'a> {
    /// Every entry.
    Dense(Array<'a>),
    /// A matrix with a row for each pair.
    Sparse(Box<Sparse<'a>>),
    /// A square matrix for each action.
    ByAction(Vec<Operand<'a>>),
}

impl<'a> From<Array<'a>> for Operand<'a> {
    fn from(array: Array<'a>) -> Self {
        Self::Dense(array)
    }
}

impl<'a> From<Sparse<'a>> for Operand<'a> {
    fn from(matrix: Sparse<'a>) -> Self {
        Self::Sparse(Box::new(matrix))
    }
}

impl<'a> From<Vec<Operand<'a>>> for Operand<'a> {
    fn from(matrices: Vec<Operand<'a>>) -> Self {
        Self::ByAction(matrices)
    }
}

/// The sizes of a `P`, and the order in which its rows are numbered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Dimensions {
    pub states: usize,
    pub actions: usize,
    pub layout: Layout,
}

impl Dimensions {
    #[inline]
    pub fn row(&self, state: usize, action: usize) -> usize {
        match self.layout {
            Layout::Ass => action * self.states + state,
            Layout::Sas | Layout::Ssa => state * self.actions + action,
        }
    }

    /// The state and the action of `row`.
    pub fn pair(&self, row: usize) -> (usize, usize) {
        match self.layout {
            Layout::Ass => (row % self.states, row / self.states),
            Layout::Sas | Layout::Ssa => (row / self.actions, row % self.actions),
        }
    }
}

impl Operand<'_> {
    /// Gives every array in it the name by which messages call it.
    pub(super) fn set_name(&mut self, name: &str) {
        match self {
            Self::Dense(array) => array.name = name.to_owned(),
            Self::Sparse(matrix) => matrix.data.name = name.to_owned(),
            Self::ByAction(matrices) => {
                matrices.iter_mut().for_each(|matrix| matrix.set_name(name))
            }
        }
    }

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
        let shape = self.shape();
        match self {
            Self::Dense(array) => array.refuse_shape(expected),
            _ => {
                let sizes: Vec<String> = shape.iter().map(usize::to_string).collect();
                let what =
                    if shape.len() == 2 { "the sparse matrix" } else { "the list of matrices" };
                format!("{what} has shape ({}); {expected}", sizes.join(", ")).into()
            }
        }
    }

    /// Its sizes as a `P`. The `given` layout must fit; the `usual` one only settles a doubt.
    pub(super) fn grid(
        &self,
        given: Option<Layout>,
        usual: Option<Layout>,
    ) -> Result<Dimensions, FileProblem> {
        let shape = self.shape();
        let fit = |layout: Layout| {
            let (states, actions) = match (self, &shape[..]) {
                (Self::ByAction(_), _) if layout != Layout::Ass => return None,
                (Self::ByAction(list), _) if list.iter().any(|m| m.shape() != shape[1..]) => {
                    return None;
                }
                (_, &[rows, states])
                    if layout != Layout::Ssa && !matches!(self, Self::ByAction(_)) =>
                {
                    (states, rows.checked_div(states).filter(|_| rows % states == 0)?)
                }
                (_, [_, _, _]) => {
                    let [states, actions, successors] = layout.axes().map(|axis| shape[axis]);
                    (Some(states).filter(|&states| states == successors)?, actions)
                }
                _ => return None,
            };
            (states > 0 && actions > 0).then_some(Dimensions { states, actions, layout })
        };
        let fitting: Vec<Dimensions> =
            [Layout::Sas, Layout::Ass, Layout::Ssa].into_iter().filter_map(fit).collect();
        let is_cube = fitting.len() == 3 && shape[0] > 1;
        let chosen = match given.or(usual.filter(|_| is_cube)) {
            _ if fitting.is_empty() => {
                Err("it must be (A, S, S), (S, A, S), (S, S, A) or (S·A, S)")
            }
            Some(layout) => fit(layout).ok_or("that does not fit `layout=`, so leave that out"),
            None if is_cube => Err(
                "with as many actions as states, say which axis is which: `layout=\"ass\"` (action, \
                 state, next), `layout=\"sas\"` (state, action, next) or `layout=\"ssa\"`",
            ),
            None => Ok(fitting[0]),
        };
        chosen.map_err(|expected| self.refuse_shape(expected))
    }
}
