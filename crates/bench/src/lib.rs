//! Seeded parallel experiments, their statistics and their plots.

pub mod figure;
pub mod stats;
