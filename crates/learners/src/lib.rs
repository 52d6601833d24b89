//! How values are found: exactly from a model, by learning from samples, or from a log.
//!
//! - [`dp`] solves a known model, and proves its answer.
//! - A [`Learner`] sees only transitions. [`catalog`] builds the textbook ones by name.
//! - [`offline`] learns from a fixed log.
//!
//! ```
//! use std::sync::Arc;
//!
//! use learners::catalog;
//! use mdp_core::{MdpBuilder, Outcome, Policy, Simulator, random::Seed};
//!
//! // One state that pays 1 for ever is worth 1 / (1 − γ) = 2.
//! let mut builder = MdpBuilder::new(0.5);
//! builder.state().action(0, [Outcome::to(0, 1.0, 1.0)]);
//! let mdp = builder.build()?;
//!
//! let policy = Arc::new(Policy::uniform(mdp.shape()));
//! let (q_learning, _) = catalog::build(&"q-learning:alpha=0.5".parse()?, &policy)?;
//! let world = Simulator::new(&mdp, 10)?;
//! let mut runs = q_learning.batch(&world, &[Seed::new(0, 0)]);
//! runs.advance(1000);
//! assert!((runs.estimate(0).state_values()[0] - 2.0).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
mod manual {}

pub mod catalog;
pub mod conformance;
pub mod dp;
pub mod offline;

mod engine;
mod learner;
mod methods;
mod prefetch;
mod survey;

pub use dp::policy_source::{PolicyError, PolicySource};
pub use engine::{
    Algorithm, AliasingError, Batch, Budget, Estimates, Failure, Lockstep, OneStep, Tabular, Tally,
    Trace, aliased,
};
pub use learner::{
    Agent, AgentSettings, Aim, Bootstrap, Clock, Control, Criteria, Estimate, Experience,
    Exploration, ExplorationError, Explorer, Learner, Lookahead, Method, ReplayBuffer, Rule,
    Schedule, ScheduleError, Step, StepSize, StepSizes, Target, Task, Update, Valuation,
    move_toward,
};
pub use methods::q_learning::QLearning;
pub use methods::sarsa::{ExpectedSarsa, Sarsa};
pub use survey::Surveyor;
