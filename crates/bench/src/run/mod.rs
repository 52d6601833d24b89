//! Runs experiments: on one machine, or in shards that are merged.

mod conclude;
mod configs;
mod defaults;
mod describe;
mod exact;
mod frames;
mod hash;
mod measure;
mod merge;
mod model;
mod notes;
mod plan;
mod pool;
mod prepare;
mod sweeps;
mod tables;

pub use merge::merge;
pub use plan::{Event, Plan};
