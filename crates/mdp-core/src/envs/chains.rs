//! Models whose states lie in a row: the random walk, river swim and the forest.

use super::{probability, reward};
use crate::settings::Settings;
use crate::{Labels, LoadError, Mdp, MdpBuilder, Outcome};

const MAX_LENGTH: usize = 10_000_000;

/// Sutton and Barto, Example 6.2. Their Example 7.1 is `states=19,left_reward=-1`.
pub fn random_walk(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let right_end = settings.number("states", 5, 1..=MAX_LENGTH)? + 1;
    let left_reward = reward(settings, "left_reward", 0.0)?;
    let mut builder = MdpBuilder::new(gamma);
    builder.state(); // The left end is terminal, and so is the right one.
    for state in 1..right_end {
        let left = Outcome::to(state - 1, 0.5, if state == 1 { left_reward } else { 0.0 });
        let right = Outcome::to(state + 1, 0.5, f64::from(state + 1 == right_end));
        builder.state().action(0, [left, right]);
    }
    builder.state().start_in(right_end / 2).labels(Labels::default(), Labels::named(["walk"]));
    Ok(builder.build()?)
}

/// Strehl and Littman's RiverSwim. Drifting left always works, and swimming right seldom does.
pub fn river_swim(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let last = settings.number("states", 6, 2..=MAX_LENGTH)? - 1;
    let (mut builder, to) = (MdpBuilder::new(gamma), Outcome::to);
    builder.state().action(0, [to(0, 1.0, 5.0)]).action(1, [to(0, 0.7, 0.0), to(1, 0.3, 0.0)]);
    for state in 1..last {
        builder.state().action(0, [to(state - 1, 1.0, 0.0)]);
        builder.action(1, [to(state - 1, 0.1, 0.0), to(state, 0.6, 0.0), to(state + 1, 0.3, 0.0)]);
    }
    builder.state().action(0, [to(last - 1, 1.0, 0.0)]);
    builder.action(1, [to(last - 1, 0.7, 0.0), to(last, 0.3, 10_000.0)]);
    builder.start_in(0).labels(Labels::default(), Labels::named(["left", "right"]));
    Ok(builder.build()?)
}

/// MDPtoolbox's forest. A state is the age of the trees, which a fire or a cut sets back to 0.
pub fn forest(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let oldest = settings.number("states", 3, 2..=MAX_LENGTH)? - 1;
    let fire = probability(settings, "fire", 0.1)?;
    let wait_reward = reward(settings, "wait_reward", 4.0)?;
    let cut_reward = reward(settings, "cut_reward", 2.0)?;
    let mut builder = MdpBuilder::new(gamma);
    for age in 0..=oldest {
        let (wait, cut) =
            if age == oldest { (wait_reward, cut_reward) } else { (0.0, f64::from(age > 0)) };
        let grow = Outcome::to(oldest.min(age + 1), 1.0 - fire, wait);
        builder.state().action(0, [Outcome::to(0, fire, wait), grow]);
        builder.action(1, [Outcome::to(0, 1.0, cut)]);
    }
    builder.start_in(0).labels(Labels::default(), Labels::named(["wait", "cut"]));
    Ok(builder.build()?)
}
