//! Experience replay (Lin, 1992): Q-learning that also learns from remembered steps.

mod buffer;
mod frozen;
mod prioritized;
mod sum_tree;
mod uniform;

pub use buffer::{Replay, ReplayBuffer};
pub use frozen::FrozenReplay;
pub use prioritized::{Priorities, PrioritizedReplay};
