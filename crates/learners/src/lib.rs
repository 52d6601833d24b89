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
mod double_q;
mod explore;
mod lanes;
mod learner;
mod monte_carlo;
mod n_step;
mod one_step;
mod planning;
mod q_learning;
mod replay;
mod rule;
mod sarsa;
mod schedule;
mod td;
mod traces;

pub use agent::Control;
pub use algorithm::{Algorithm, Batch, Target};
pub use aliased::{Aliased, AliasingError};
pub use explore::Exploration;
pub use learner::{Estimate, Learner, Tally, Task};
pub use one_step::OneStep;
pub use q_learning::QLearning;
pub use replay::ReplayBuffer;
pub use rule::{Aim, Lookahead, Rule, Step};
pub use sarsa::{ExpectedSarsa, Sarsa};
pub use schedule::{Schedule, ScheduleError};
