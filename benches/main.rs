//! `cargo bench`: every part of tabrl, small and large, in about five minutes.
//!
//! `cargo bench -- learners/` runs one group. The races against other tools are in `peers/`.

mod experiments;
mod files;
mod learning;
mod solving;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use mdp_core::Mdp;
use mdp_core::formats::ModelSource;

fn builtin(spec: &str) -> Mdp {
    ModelSource::new(spec).load().unwrap()
}

fn brief() -> Criterion {
    let (warm_up, measurement) = (Duration::from_millis(400), Duration::from_millis(1500));
    Criterion::default().sample_size(10).warm_up_time(warm_up).measurement_time(measurement)
}

criterion_group! {
    name = all;
    config = brief();
    targets = solving::backups, solving::methods, solving::checkpoints, learning::learners,
        learning::one_seed, learning::replay_buffer, files::models, files::logs,
        experiments::whole, experiments::parts
}
criterion_main!(all);
