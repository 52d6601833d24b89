//! Where the states of a grid lie, so that values and policies can be drawn on it.

use serde::{Deserialize, Serialize};

/// What stands on one square of a grid.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cell {
    /// An ordinary square.
    Floor,
    /// A square on which episodes begin.
    Start,
    /// A square that the agent wants to reach.
    Goal,
    /// A hole, pit or cliff.
    Hole,
    /// A square that ends the episode, and pays this reward on entry.
    Exit(f64),
    /// A square that cannot be entered. It is not a state.
    Wall,
}

impl Cell {
    /// What a picture writes on it: `S`, `G` or `H`, or the reward of an exit.
    pub fn mark(self) -> Option<String> {
        match self {
            Self::Start => Some("S".to_owned()),
            Self::Goal => Some("G".to_owned()),
            Self::Hole => Some("H".to_owned()),
            Self::Exit(reward) => Some(format!("{reward:+}")),
            Self::Floor | Self::Wall => None,
        }
    }
}

/// The squares of a grid, by row. The states are the squares that are not walls, in that order.
///
/// A grid's actions are labelled `up`, `right`, `down` and `left`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GridLayout {
    /// The number of squares in a row.
    pub width: usize,
    /// Every square, row after row.
    pub cells: Vec<Cell>,
}

impl GridLayout {
    /// The number of rows.
    pub fn height(&self) -> usize {
        self.cells.len().checked_div(self.width).unwrap_or(0)
    }

    pub(crate) fn is_rectangle(&self) -> bool {
        self.width > 0 && self.cells.len().is_multiple_of(self.width)
    }

    /// Every square in order, with its state unless it is a wall.
    pub fn squares(&self) -> impl Iterator<Item = (Cell, Option<usize>)> + '_ {
        let mut states = 0..;
        self.cells.iter().map(move |&cell| match cell {
            Cell::Wall => (cell, None),
            _ => (cell, states.next()),
        })
    }
}
