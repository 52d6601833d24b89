//! Learning from a fixed log, and saying what the log can and cannot show.
//!
//! [`report()`] answers the whole question in one call: which policy to follow, and whether it is
//! better than the one that made the log, which is called the logger. The log comes from a file, or
//! from a [`Rollout`]. `docs/offline.md` explains the method, and has its sources. To follow it
//! in the code, read `model`, `shrinkage`, `choice`, `doubly_robust`, `cross_fit` and `estimate`, in that order.
//!
//! ```
//! use learners::Budget;
//! use learners::offline::{self, ReportOptions, Rollout, Verdict};
//! use mdp_core::{Policy, formats::ModelSource};
//!
//! let world = ModelSource::new("gridworld").load()?;
//! let logger = Policy::uniform(world.shape());
//! let episodes = Rollout::new(&world, &logger, Budget::steps(5000)).episodes()?;
//!
//! let options = ReportOptions { gamma: Some(0.9), ..ReportOptions::default() };
//! let report = offline::report(episodes, &options)?;
//! assert!((report.held_out.value + 1.9).abs() < 1e-6);
//! assert_eq!(report.verdict, Verdict::Gain);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alignment;
mod choice;
mod clusters;
mod coverage;
mod cross_fit;
mod doubly_robust;
mod error;
mod estimate;
mod evaluation;
mod fitting;
mod importance;
mod log;
mod model;
mod moves;
mod options;
mod report;
mod rollout;
mod shrinkage;
mod target;

pub use alignment::Truth;
pub use coverage::{Coverage, PathCoverage, THIN};
pub use error::FitError;
pub use estimate::{NoInterval, ValueEstimate};
pub use evaluation::PolicyEvaluation;
pub use importance::{ImportanceSampling, NoSampling};
pub use log::StartSource;
pub use options::{FitMethod, ReportOptions};
pub use report::{Change, FitReport, Verdict, report};
pub use rollout::{Rollout, epsilon_soft};
