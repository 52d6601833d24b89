//! Runs experiments: on one machine, or in shards that are merged.

mod conclude;
mod configs;
mod describe;
mod exact;
mod hash;
mod measure;
mod model;
mod plan;
mod pool;
mod prepare;
mod sweeps;
mod tables;

pub use conclude::merge;
pub use plan::{Event, Plan};
