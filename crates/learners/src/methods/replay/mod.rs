//! Experience replay (Lin, 1992): Q-learning that also learns from remembered steps.

mod frozen;
mod prioritized;
mod uniform;

pub use frozen::FrozenReplay;
pub use prioritized::PrioritizedReplay;
pub use uniform::UniformReplay;
