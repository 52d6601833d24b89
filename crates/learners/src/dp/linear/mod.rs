//! Policy evaluation: solving the linear system V = r + γ P V. No answer here is trusted without a proof.
//!
//! | The equations are | And solved by |
//! |---|---|
//! | a function that gives each state's [`Equation`] | [`solve`], or [`Factors`] if there are many rewards to solve for |
//! | [`PolicyRows`], for many threads | [`Sweeps`] |
//! | a [`DenseChain`] | itself |
//!
//! Nothing here uses fused operations, and the order of a sum never depends on the number of threads.
//! So the bits are the same on every machine.

mod chain;
mod dense;
mod factors;
mod krylov;
mod ordering;
mod policy_chain;
mod policy_rows;
mod solver;
mod splitting;
mod sweeps;
#[cfg(test)]
mod tests;
mod transposed;

pub use chain::{Chain, Equation, equations_of};
pub use dense::DenseChain;
pub use factors::Factors;
pub use policy_chain::PolicyChain;
pub use policy_rows::{PolicyRows, has_long_rows};
pub use solver::{FEW_STATES, Solved, evaluate, solve};
pub use sweeps::Sweeps;
pub use transposed::{expected_visits, stationary_distribution};
