//! Exact answers as a user asked for them: with labels, and in costs if the rewards were costs.
//!
//! ```
//! use bench::exact::{Answer, Extras};
//! use learners::dp::Options;
//! use mdp_core::formats::ModelSource;
//!
//! let mdp = ModelSource::new("gridworld").load()?;
//! let answer = Answer::solve(&mdp, 0.0, &Options::default())?;
//! assert!((answer.start_value() + 1.9).abs() <= 1e-9);
//!
//! let mut json = Vec::new();
//! answer.write_json(&mut json, Extras::default())?;
//! assert!(json.starts_with(br#"{"states":["0","1","#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
mod chunks;
mod json;
mod picture;
mod policy;
mod save;

pub use answer::{Answer, Note};
pub use json::Extras;
pub use policy::{named_policy, policy_for};
pub use save::{FIT_TABLES, check_room, save_fit};
