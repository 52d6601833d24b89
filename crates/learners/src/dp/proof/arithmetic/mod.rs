//! Rounding errors, and arithmetic beyond 64 bits for the questions that rounding would decide.

mod double;
mod expansion;
mod rounding;
mod vectors;

pub use double::{Double, excess_over_one};
pub use expansion::Expansion;
pub use rounding::{BackupError, NOISE, reward_size, rounding};
pub use vectors::{
    BestTwo, Extremes, OUTCOMES_IN_CHUNK, chunk_length, higher, highest, largest, largest_finite,
    largest_gap, largest_of, state_chunks,
};
