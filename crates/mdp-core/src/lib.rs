//! Finite Markov decision processes: the model, its Bellman equations and a simulator.
//!
//! States are numbered from 0. So are the legal actions *of each state*: action 1 means "the second
//! legal action here", and [`Mdp::action_label`] gives its name. An illegal action has no number,
//! so no table has room for one and no maximum can pick one.

pub mod bellman;
pub mod counts;
pub mod envs;
pub mod formats;
pub mod graph;
pub mod json;
pub mod random;
pub mod sampling;
pub mod settings;
pub mod stats;

mod builder;
mod error;
mod horizon;
mod inspect;
mod labels;
mod layout;
mod mdp;
mod model;
mod objective;
mod policy;
mod table;
mod transform;
mod transition;

pub use builder::{MAX_OUTCOMES, MAX_STATES, MdpBuilder};
pub use error::{FileError, FileProblem, LoadError, ModelError, PairProblem};
pub use horizon::{Repetition, Unrolling};
pub use inspect::{Concern, Inspection};
pub use labels::{Label, Labels};
pub use layout::{Cell, GridLayout};
pub use mdp::{Mdp, Outcome, effective_horizon};
pub use model::Model;
pub use objective::{Criterion, Objective, Sense};
pub use policy::Policy;
pub use sampling::{Simulator, Starts};
pub use table::{ActionValues, PairTable, Shape};
pub use transition::{Ending, Transition};
