//! The search for the best long-run average reward.
//!
//! Most models have [one gain](common_gain) for all states, and the others are split into parts that do.
//! Then [`relative`] evaluates the policy closely, and [`bias`] raises its relative values.

mod bias;
mod common_gain;
mod evaluator;
mod optimum;
mod own_gains;
mod relative;

pub use optimum::{best_gains, best_gains_and_bias};
pub use own_gains::OwnGains;
pub use relative::Earnings;
