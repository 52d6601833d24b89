//! Everything that an error bound depends on.
//!
//! This folder can be read alone. It uses the model and the graphs of `mdp-core`. From the rest of this
//! crate it takes only the type of its errors, and a hint to the processor's cache. A search hands over a
//! guess, which is checked here, and no other code can make a [`Certified`], a [`Gains`] or a [`LongRun`]
//! that has a finite bound.
//!
//! | Module | What it proves |
//! |---|---|
//! | [`certify`] | a bound on V\*, from the [`residuals`] of a guess |
//! | [`policy`] | the same for a given policy |
//! | [`bracket`] | a bound on V\* from both sides, where episodes are too long for that |
//! | [`total`] | at γ = 1, which values are infinite, and which loops can be merged |
//! | [`horizon`] | the rounding error of backward induction |
//! | [`average`] | bounds on the gains and on the relative values |
//! | [`soft`] | a bound on entropy-regularised values |
//! | [`models`] | that a derived model answers the question that was asked |

mod advantage;
mod arithmetic;
mod average;
mod bracket;
mod certified;
mod certify;
mod horizon;
mod models;
mod policy;
mod residuals;
mod screening;
mod soft;
mod total;

pub use advantage::{Advantage, precise_advantage};
pub use arithmetic::{
    BestTwo, Expansion, Extremes, NOISE, OUTCOMES_IN_CHUNK, chunk_length, higher, highest, largest,
    largest_finite, largest_gap, largest_of, reward_size, rounding, state_chunks,
};
pub use average::{
    Bounded, Gains, LongRun, Paid, Poisson, by_end_components, can_end, certify_gain,
};
pub use bracket::{Bracket, stays_unpaid};
pub use certified::{Certified, Guess};
pub use certify::certify;
pub use horizon::{Induction, StageValues};
pub use models::{InexactMdp, Merged, Quotient, before_the_toss, shaped};
pub use policy::error_per_weight;
pub use residuals::Weights;
pub use screening::{for_each_above, highest_successor};
pub use soft::{soft_bound, soft_rounding};
pub use total::{Evidence, MixedLoops, Reduction, every_step_costs};
