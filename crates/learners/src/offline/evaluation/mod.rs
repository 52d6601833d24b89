//! Off-policy evaluation: the value of one policy, from the log of another.

mod importance;
mod policy_value;
mod weights;

pub use importance::{ImportanceSampling, NoSampling};
pub use policy_value::{PolicyEvaluation, evaluate};
pub(super) use policy_value::{evaluate_behavior, evaluate_with};
