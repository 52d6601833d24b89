//! Telling a reward from its own rounding.
//!
//! 0.1 + 0.2 − 0.3 is not 0 in binary, but whoever wrote those rewards meant a loop that breaks
//! even. So a number that may have been rounded on its way in is only trusted that far.

use mdp_core::Mdp;

use crate::dp::proof::arithmetic::{Double, Expansion, reward_size, rounding};

/// The relative error that `number` may have come with. Whole numbers and 1024ths have none.
pub fn input_error(number: f64) -> f64 {
    if (1024.0 * number.fract()).fract() == 0.0 { 0.0 } else { f64::EPSILON }
}

/// The mean reward of `pair`, with the right sign, or 0 if it is a fair bet but for rounding.
/// Each probability may have a further relative error.
///
/// Also returns whether a mean that is not quite 0 was taken as 0.
pub fn net_reward(mdp: &Mdp, pair: usize, probability_error: f64) -> (f64, bool) {
    let mean = mdp.mean_reward(pair);
    if !mdp.has_random_rewards() {
        return (mean, false);
    }
    let size = reward_size(mdp, pair);
    if size == 0.0 || mean.abs() > 2.0 * rounding(mdp.outcomes(pair).len()) * size {
        return (mean, false);
    }
    let (mut exact, mut slack) = (Expansion::default(), probability_error * size);
    for outcome in mdp.outcomes(pair) {
        let paid = Double::of(outcome.reward).times(outcome.probability);
        exact = exact.plus([paid.high, paid.low]);
        slack += paid.high.abs() * (input_error(outcome.reward) + input_error(outcome.probability));
    }
    match exact.rounded() {
        mean if mean.abs() > slack => (mean, false),
        mean => (0.0, mean != 0.0),
    }
}
