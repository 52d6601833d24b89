//! The gambler's problem (Sutton and Barto, Example 4.3).

use super::probability;
use crate::settings::Settings;
use crate::{Labels, LoadError, Mdp, MdpBuilder, Outcome};

/// A state is the gambler's capital, and an action a stake. Reaching the goal pays 1.
pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let goal: usize = settings.number("goal", 100, 2..=10_000)?;
    let heads = probability(settings, "heads", 0.4)?;
    let mut builder = MdpBuilder::new(gamma);
    for capital in 0..=goal {
        builder.state();
        for stake in 1..=capital.min(goal - capital) {
            let win = Outcome::to(capital + stake, heads, f64::from(capital + stake == goal));
            builder.action(stake - 1, [win, Outcome::to(capital - stake, 1.0 - heads, 0.0)]);
        }
    }
    builder.labels(Labels::default(), Labels::named((1..=goal / 2).map(|stake| stake.to_string())));
    Ok(builder.build()?)
}
