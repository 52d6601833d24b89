//! The long-run average reward (Puterman 1994, chapters 8 and 9).
//!
//! ```text
//! gain             g(s) = lim (1/n) E Σₜ₌₁ⁿ rₜ
//! relative values  h(s) = r(s,π(s)) − g(s) + Σ p h(s′),   with mean 0 in the long run
//! ```
//!
//! No step assumes that a chain is aperiodic.

mod gains;
mod poisson;

pub use gains::{Gains, by_end_components, certify_gain};
pub use poisson::{Bounded, LongRun, Paid, Poisson, can_end};
