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

pub mod catalog;
pub mod dp;
pub mod offline;

mod agent;
mod algorithm;
mod aliased;
mod engine;
mod explore;
mod indexing;
mod instruction_sets;
mod lanes;
mod learner;
mod math;
mod method;
mod methods;
mod model_based;
mod policy_source;
mod rule;
mod schedule;
mod step_size;
mod tabular;
mod target;

pub use agent::{Agent, AgentSettings, Control, Experience};
pub use algorithm::Algorithm;
pub use aliased::{Aliased, AliasingError};
pub use engine::{Batch, Budget, Failure, Tally};
pub use explore::{Exploration, ExplorationError, Explorer};
pub use learner::{Estimate, Hints, Learner, Task};
pub use method::Method;
pub use methods::q_learning::QLearning;
pub use methods::replay::ReplayBuffer;
pub use methods::sarsa::{ExpectedSarsa, Sarsa};
pub use policy_source::{PolicyError, PolicySource};
pub use rule::{Lookahead, Rule, Step, move_toward};
pub use schedule::{Clock, Schedule, ScheduleError};
pub use step_size::{StepSize, StepSizes};
pub use tabular::{OneStep, Tabular};
pub use target::{Aim, Criteria, Target};
