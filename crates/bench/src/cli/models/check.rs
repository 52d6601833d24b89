//! What `check` says of a model.

use mdp_core::json::Number;
use mdp_core::{Criterion, Mdp, Sense, effective_horizon};
use serde_json::json;

use crate::cli::columns;
use crate::cli::text::{number, printable};
use crate::figure::count;

/// What `check` finds in the model called `name`, as text and as JSON.
pub fn check(name: &str, mdp: Mdp) -> (String, serde_json::Value) {
    let numbers = if mdp.sense().is_cost() { "costs" } else { "rewards" };
    // This gives costs the user's own sign again.
    let mdp = mdp.with_sense(Sense::Maximize);
    let (found, many) = (mdp.inspect(), |number: usize| count(number as u64));
    let (lowest, highest) = found.reward_range;
    let horizon = match mdp.criterion() {
        Criterion::Discounted { gamma } => {
            format!("{} steps", number(effective_horizon(gamma), 0.0))
        }
        Criterion::FiniteHorizon { steps, .. } => format!("{steps} steps"),
        Criterion::Total => "none: rewards are totalled".to_owned(),
        Criterion::Average => "none: rewards are averaged".to_owned(),
    };
    let whose = if mdp.time_limit().is_some() { "the model's own" } else { "the default" };
    let facts = columns::facts([
        ("states", many(mdp.states())),
        ("  reachable", many(found.reachable_states)),
        ("  terminal", many(found.terminal_states)),
        ("  starting", many(found.start_states)),
        ("actions", format!("up to {} in a state", many(mdp.shape().max_actions()))),
        ("pairs", many(mdp.shape().pairs())),
        ("outcomes", many(mdp.outcome_count())),
        (numbers, format!("{} to {}", number(lowest, 0.0), number(highest, 0.0))),
        ("discount", mdp.gamma().to_string()),
        ("effective horizon", horizon),
        ("time limit", format!("{} steps, {whose}", count(mdp.default_time_limit().into()))),
    ]);
    let concerns = Vec::from_iter(found.concerns.iter().map(ToString::to_string));
    let verdict = match concerns.is_empty() {
        true => "Nothing looks suspicious.\n".to_owned(),
        false => {
            concerns.iter().map(|text| format!("Suspicious: {}.\n", printable(text))).collect()
        }
    };
    let object = json!({
        "states": mdp.states(),
        "reachable_states": found.reachable_states,
        "terminal_states": found.terminal_states,
        "start_states": found.start_states,
        "pairs": mdp.shape().pairs(),
        "outcomes": mdp.outcome_count(),
        "reward_range": found.reward_range,
        "gamma": mdp.gamma(),
        "effective_horizon": Number(effective_horizon(mdp.gamma())),
        "time_limit": mdp.default_time_limit(),
        "concerns": concerns,
    });
    (format!("{} is a valid model.\n\n{facts}\n{verdict}", printable(name)), object)
}
