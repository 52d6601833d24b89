//! Statistics over seeds. A failed run is an infinite value: it is counted, and never dropped.

mod bootstrap;
mod paired;
mod summary;

pub use bootstrap::Bootstrap;
pub(crate) use bootstrap::interquartile_mean;
pub(crate) use mdp_core::stats::rounded;
pub use mdp_core::stats::{Interval, SIGNIFICANCE};
pub(crate) use paired::{SignTest, TTest, holm, holm_level};
pub use summary::{Statistic, Summary};

#[cfg(test)]
mod tests;
