//! Looking for an answer. All this is built for speed, and hands what it finds to [`proof`](super::proof).
//!
//! | Module | What it does |
//! |---|---|
//! | [`pipeline`] | takes a discounted or a total reward from the model to a proven answer |
//! | [`auto`] | chooses among [`acyclic`], [`outwards`] and [`iteration`] |
//! | [`textbook`] | has the methods that can be asked for by name |
//! | [`refine`] | improves a guess until its bound is small, with [`weights`] and [`precise`] |
//! | [`average`] | finds the best gains and their relative values |
//! | [`infinite`] | chooses the actions of states whose total is infinite |
//! | [`given`] | evaluates a given policy as one matrix |

mod acyclic;
mod auto;
mod average;
mod given;
mod infinite;
mod iteration;
mod outwards;
mod pipeline;
mod precise;
mod refine;
mod request;
mod textbook;
mod weights;

pub use auto::residual_for;
pub use average::{Earnings, OwnGains, best_gains, best_gains_and_bias};
pub use given::evaluate_by_matrix;
pub use infinite::choose_by_gain;
pub use pipeline::{Optimum, optimize, reduce};
pub use request::SearchRequest;
pub use textbook::Textbook;
