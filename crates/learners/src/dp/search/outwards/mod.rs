//! Strategies that work outwards from a goal.

mod block;
mod gauss_seidel;
mod order;
mod pace;
mod packed;
mod paths;

pub use gauss_seidel::GaussSeidel;
pub use order::{BestFirst, is_well_connected};
pub use paths::shortest_paths;
