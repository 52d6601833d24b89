//! Policy iteration that spends on each evaluation and each improvement only what it needs.
//!
//! Both steps begin with their cheapest method, and move on for good when they see it do badly.

mod action_bounds;
mod driver;
mod evaluator;
mod improve;

pub use driver::{PolicyIteration, ROUGHEST, has_many_actions};
pub use evaluator::{Evaluation, Evaluator, ValueEvaluator};
pub use improve::{Greedy, myopic};
