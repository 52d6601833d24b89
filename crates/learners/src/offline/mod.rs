//! Learning from a fixed log, and saying where its data runs out.
//!
//! A [`Log`] counts the transitions of a file or of a [`Rollout`]. [`fit`] finds a policy from it,
//! and [`estimate`] values a given one.
//!
//! ```
//! use learners::offline::{self, FitOptions, Keep, Length, Rollout};
//! use mdp_core::{Policy, envs};
//!
//! let world = envs::build(&"gridworld".parse()?)?;
//! let behaviour = Policy::uniform(world.shape());
//! let log = Rollout::new(&world, &behaviour, Length::Steps(5000)).log(Keep::Counts)?;
//!
//! let fit = offline::fit(&log, &FitOptions::new(0.9))?;
//! assert!((fit.start_value() + 1.9).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alignment;
mod caution;
mod coverage;
mod empirical;
mod error;
mod fitting;
mod log;
mod off_policy;
mod q_replay;
mod recorder;
mod rollout;

pub use alignment::Alignment;
pub use coverage::{Coverage, THIN};
pub use error::Error;
pub use fitting::{Fit, FitOptions, Method, fit};
pub use log::Log;
pub use off_policy::{
    EstimateOptions, Estimates, ImportanceSampling, Interval, TargetPolicy, estimate,
};
pub use recorder::{Keep, Recorder};
pub use rollout::{Length, Rollout};
