//! The relative values of a policy with several recurrent classes, which are called its bias.

use mdp_core::{Mdp, MdpBuilder, Outcome, bellman};

use super::gains::Gains;
use crate::dp::auto::{self, residual_for};
use crate::dp::error::SolveError;
use crate::dp::linear::Chain;
use crate::dp::numbers::{largest, rounding};
use crate::dp::occupancy::RecurrentClasses;
use crate::dp::options::Progress;

/// Gives the values a mean of 0 in each recurrent class, and solves for those of the other states.
pub fn centre_by_class(mdp: &Mdp, found: &mut Gains) -> Result<(), SolveError> {
    let chain = Chain::of(mdp, &found.actions);
    let classes = RecurrentClasses::of(&chain);
    let shares = classes.stationary(&chain)?;
    let means = classes.sums(|state| shares[state] * found.values[state]);
    let mut transient = Chain::new();
    for state in 0..mdp.states() {
        if let Some(class) = classes.class(state) {
            transient.end_row(found.values[state] - means[class], 1.0);
        } else {
            let equation = chain.equation(state);
            transient.extend(equation.next.iter().copied(), equation.weight.iter().copied());
            transient.end_row(equation.reward - found.gains[state], equation.exit_chance);
        }
    }
    transient.solve(&mut found.values, 0.0);
    if largest(&found.values).is_finite() { Ok(()) } else { Err(SolveError::Overflow) }
}

/// A policy with the most reward above the gain, among the actions that keep the gain: the second
/// optimality equation (Puterman 1994, section 9.1). Nothing is proven of it.
pub fn best_on_the_way(
    mdp: &Mdp,
    found: &Gains,
    progress: &Progress,
) -> Result<Vec<u32>, SolveError> {
    let Gains { gains, values, actions, bound } = found;
    let recurrent = Chain::of(mdp, actions).recurrent_states();
    let noise = 2.0 * bound + rounding(mdp.max_outcomes()) * largest(gains);
    // A toll on each step makes every loop cost, so that this is a shortest-path problem.
    let toll = (2.0 * noise).max(1e-10 * largest(mdp.mean_rewards()).min(1.0).max(largest(values)));
    let mut builder = MdpBuilder::new(1.0);
    for state in 0..mdp.states() {
        builder.state();
        if recurrent[state] {
            builder.action(actions[state] as usize, [Outcome::ending_in(0, 1.0, values[state])]);
        }
        for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
            let (next, probability) = mdp.continuing(pair);
            let keeps_gain = bellman::expected(next, probability, gains) >= gains[state] - noise;
            if keeps_gain || action == actions[state] as usize {
                let reward = mdp.mean_reward(pair) - gains[state] - toll - f64::MIN_POSITIVE;
                builder.action(
                    action,
                    mdp.outcomes(pair).map(|outcome| Outcome { reward, ..outcome }),
                );
            }
        }
    }
    let paths = builder.build()?;
    let chosen = auto::search(&paths, residual_for(&paths, toll), progress).actions;
    let original = |state| match paths.is_terminal(state) {
        true => 0,
        false => paths.action_id(state, chosen[state] as usize) as u32,
    };
    Ok((0..mdp.states()).map(original).collect())
}
