//! The part that all tabular learners share: a table of values, step sizes, and a way to act.

mod batch;
mod lanes;
mod settings;
mod view;

pub(crate) use batch::Agents;
pub(crate) use lanes::AgentLanes;
pub use settings::{AgentSettings, Control};
pub(crate) use view::Update;
pub use view::{Agent, Experience};
