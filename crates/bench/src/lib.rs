//! Seeded parallel experiments, their statistics and their plots.
//!
//! An [`Experiment`] says what to run. A [`Plan`] validates and solves it, runs it into a folder,
//! and gives back the [`Results`]. A [`Catalog`] adds models and learners of your own.
//!
//! ```
//! use bench::{Catalog, Experiment, Metric, Plan};
//!
//! let catalog = Catalog::default();
//! let text = "model = 'gridworld'\nlearners = ['q-learning']\nseeds = 4\nsteps = 20_000";
//! let experiment = Experiment::parse(text, &catalog)?;
//! let folder = tempfile::tempdir()?;
//! let results = Plan::new(&experiment, &catalog)?.compare(&folder)?;
//!
//! let q_learning = results.learner("q-learning").unwrap();
//! assert_eq!(results.last(q_learning, Metric::PolicyLoss).unwrap().mean, 0.0);
//! assert!(folder.path().join("convergence.png").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod cli;
pub mod figure;
pub mod gallery;
pub mod plot;
pub mod report;
pub mod stats;

mod analysis;
mod catalog;
mod chunks;
mod error;
mod exact;
mod experiment;
mod metric;
mod options;
#[cfg(feature = "python")]
mod python;
mod request;
mod run;
mod store;
mod words;

pub use catalog::Catalog;
pub use error::{Error, Result};
pub use experiment::{
    Choices, Experiment, FigureEntry, LearnerEntry, ModelEntry, Over, Size, Spacing, Tuning, Unit,
};
pub use metric::Metric;
pub use run::{Event, Plan, merge};
pub use store::{
    Difference, DpCurve, LearnerConfig, Manifest, ModelFacts, OptimalState, Reference, Results,
    Shard, Stage, Standing, SweepRow, TableEntry, Trial,
};
