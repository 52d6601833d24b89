//! Where episodes begin.

use serde::{Deserialize, Serialize};

use super::alias::{AliasMethod, share_of};
use crate::random::Draw;

/// Where a learner's episodes begin.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Starts {
    /// Where the model says.
    #[default]
    Model,
    /// In a reachable non-terminal state and, for control, with a legal action, each drawn
    /// uniformly (Sutton and Barto, section 5.3).
    Exploring,
}

/// An equal share of the draws, which at most two states divide between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct StartShare {
    /// The state for the draws up to `last_draw`, counted within the share.
    state: u32,
    /// See `state`.
    last_draw: u32,
    /// The state for the others.
    alias: u32,
}

/// One share for each of the states, which come with positive weights.
pub(super) fn shares(starts: &[(u32, f64)]) -> Vec<StartShare> {
    let mut method = AliasMethod::default();
    let shares = starts.iter().zip(method.shares(starts.iter().map(|start| start.1)));
    let share = |(&(state, _), &(last_draw, other)): (&(u32, f64), &(u32, usize))| StartShare {
        state,
        last_draw,
        alias: starts[other].0,
    };
    shares.map(share).collect()
}

/// The state that `draw` selects.
#[inline(always)]
pub(super) fn select(shares: &[StartShare], draw: Draw) -> usize {
    let (share, within) = share_of(draw, shares.len());
    let StartShare { state, last_draw, alias } = shares[share];
    std::hint::select_unpredictable(within.0 <= last_draw, state, alias) as usize
}
