//! Maximisation bias (Sutton and Barto, Example 6.7).
//!
//! From A, `right` ends the episode for 0, and `left` leads to B. Every action of B ends it for a
//! noisy reward whose mean is −0.1, so left is worse, though the best of many estimates looks good.

use super::reward;
use crate::settings::Settings;
use crate::{Labels, LoadError, Mdp, MdpBuilder, Outcome};

/// A finite stand-in for the book's normal noise: 16 coin flips, scaled to variance 1.
const FLIPS: u32 = 16;

const A: usize = 0;
const B: usize = 1;
const END: usize = 2;

pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let bets: usize = settings.number("actions", 10, 1..=100_000)?;
    let mean = reward(settings, "mean", -0.1)?;
    let (flips, mut binomial) = (f64::from(FLIPS), 1.0 / f64::from(1 << FLIPS));
    let mut payoffs = Vec::new();
    for heads in (0..=FLIPS).map(f64::from) {
        payoffs.push(Outcome::to(END, binomial, mean + (2.0 * heads - flips) / flips.sqrt()));
        binomial = binomial * (flips - heads) / (heads + 1.0);
    }

    let mut builder = MdpBuilder::new(gamma);
    builder.state().action(0, [Outcome::to(B, 1.0, 0.0)]).action(1, [Outcome::to(END, 1.0, 0.0)]);
    builder.state();
    let mut actions = vec!["left".to_owned(), "right".to_owned()];
    for bet in 0..bets {
        builder.action(actions.len(), payoffs.iter().copied());
        actions.push(format!("bet-{bet}"));
    }
    builder.state().start_in(A).labels(Labels::named(["A", "B", "End"]), Labels::named(actions));
    Ok(builder.build()?)
}
