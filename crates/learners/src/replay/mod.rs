//! Experience replay (Lin, 1992): Q-learning that also learns from remembered steps.

mod buffer;
mod frozen;
mod prioritized;
mod sum_tree;
mod uniform;

pub use buffer::ReplayBuffer;
pub(crate) use prioritized::{Priorities, PrioritizedReplay};
pub(crate) use uniform::{Replay, UniformReplay};
