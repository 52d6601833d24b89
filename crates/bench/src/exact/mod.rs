//! Exact answers as a user asked for them: with labels, and in costs if the rewards were costs.

mod answer;
mod request;
mod save;

pub use answer::{Answer, Extras, Goal};
pub(crate) use request::{RolloutRequest, SolveRequest};
pub use save::{FIT_TABLES, check_room, save_fit};
