//! Learning from a fixed log, and saying what the log can and cannot show.
//!
//! [`report`] answers the whole question in one call: which policy to follow, and whether it is
//! better than the one that made the log. Its parts are public too. A [`Log`] counts the steps of a
//! file or of a [`Rollout`], [`fit`] finds a policy, [`held_out`] values that policy on data that
//! did not choose it, and [`evaluate`] values a given one.
//!
//! ```
//! use learners::offline::{self, Length, ReportOptions, Rollout, Verdict};
//! use mdp_core::{Policy, envs};
//!
//! let world = envs::build(&"gridworld".parse()?)?;
//! let logger = Policy::uniform(world.shape());
//! let episodes = Rollout::new(&world, &logger, Length::Steps(5000)).episodes()?;
//!
//! let options = ReportOptions { gamma: Some(0.9), ..ReportOptions::default() };
//! let report = offline::report(episodes, &options)?;
//! assert!((report.held_out.value + 1.9).abs() < 1e-6);
//! assert_eq!(report.verdict, Verdict::Gain);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alignment;
mod chain;
mod counting;
mod coverage;
mod error;
mod estimate;
mod evaluation;
mod fitting;
mod halves;
mod held_out;
mod log;
mod new_states;
mod pessimism;
mod q_replay;
mod report;
mod rollout;
mod sample;
mod smoothing;
mod starts;
mod target;
mod valuation;

pub use alignment::Alignment;
pub use coverage::{Coverage, PathCoverage, THIN};
pub use error::FitError;
pub use estimate::{NoInterval, ValueEstimate};
pub use evaluation::{ImportanceSampling, NoSampling, PolicyEvaluation, evaluate};
pub use fitting::{Fit, FitMethod, FitOptions, fit};
pub use held_out::{HeldOutComparison, held_out};
pub use log::Log;
pub use report::{FitReport, PolicyReport, ReportOptions, Truth, Verdict, report};
pub use rollout::{Length, Rollout, epsilon_soft};
pub use starts::StartSource;
pub use target::TargetPolicy;
