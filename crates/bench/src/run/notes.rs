//! What can make a correct learner look wrong, found from the model before any run.

use mdp_core::graph::{EndComponents, Graph};
use mdp_core::{Policy, Starts};

use super::configs::PreparedConfig;
use super::model::SolvedModel;

/// The notes on `model`, when these `configs` meet it.
pub fn on(model: &SolvedModel, configs: &[PreparedConfig]) -> Vec<String> {
    let controls = configs.iter().any(|prepared| !prepared.config.predicts());
    let predicts = configs.iter().any(|prepared| prepared.config.predicts());
    let behaviours = [controls.then_some(None), predicts.then_some(Some(model.followed()))];
    let unused =
        "`behavior=` has no effect, since it is for prediction learners, and there are none.";
    let gains = "the best gain differs from state to state, and a learner has only one. Its errors \
                 may not vanish. A `gamma=` near 1, in place of `average=true`, has no such limit.";
    let infinite = "some exact values are infinite, and no table can reach those. Errors cover the \
                    finite ones, and a learner that has none counts as failed.";
    let notes = [
        behaviours.into_iter().flatten().find_map(|policy| short_time_limit(model, policy)),
        controls.then(|| free_loop(model)).flatten(),
        (model.behavior.is_some() && !predicts).then(|| unused.to_owned()),
        model.has_several_gains().then(|| gains.to_owned()),
        wide_bound(model, configs),
        configs.iter().any(|prepared| prepared.exact.has_infinities).then(|| infinite.to_owned()),
    ];
    notes.into_iter().flatten().map(|note| format!("On {}, {note}", model.facts.label)).collect()
}

fn short_time_limit(model: &SolvedModel, policy: Option<&Policy>) -> Option<String> {
    let (mdp, limit) = (&model.mdp, model.facts.time_limit);
    let steps = (model.world.starts() == Starts::Model).then(|| mdp.steps_to_act(policy))?;
    let state =
        steps.iter().position(|&steps| steps == Some(limit)).filter(|_| mdp.gamma() > 0.0)?;
    Some(format!(
        "the time limit of {limit} is too short: a cut episode bootstraps from state {}, in which \
         no learner ever acts, so errors may not vanish. Use `time_limit={}` or more, or `horizon=` \
         if the deadline is part of the task.",
        mdp.state_label(state),
        steps.iter().flatten().max()? + 1,
    ))
}

fn wide_bound(model: &SolvedModel, configs: &[PreparedConfig]) -> Option<String> {
    let bounds = configs.iter().filter_map(|prepared| {
        let bound = prepared.exact.error_bound.max(model.optimal.error_bound);
        (bound > 1e-3 * prepared.config.target_size?).then_some(bound)
    });
    let bound = bounds.reduce(f64::max)?;
    Some(format!(
        "the exact values are proven only to within {bound:.1e}, so smaller errors and losses mean \
         nothing. A smaller `gamma=` gives a closer bound."
    ))
}

fn free_loop(model: &SolvedModel) -> Option<String> {
    let state = model.mdp.criterion().may_be_infinite().then(|| state_in_free_loop(model))??;
    Some(format!(
        "an agent can loop for free from state {}. At γ = 1 that gives Q-learning and similar methods more \
         than one fixed point, so a run can stop short of Q*, and its greedy policy may never \
         finish. A `gamma=` below 1 has one fixed point.",
        model.mdp.state_label(state),
    ))
}

/// A reachable state in which optimal actions can go round for ever at a finite value.
///
/// A loop's mean reward is the mean advantage of its actions, so a free loop has only optimal ones.
fn state_in_free_loop(model: &SolvedModel) -> Option<usize> {
    let (mdp, exact, graph) = (&model.mdp, &model.optimal, Graph::new(&model.mdp));
    let is_optimal = |pair| {
        let value = exact.v[graph.state_of(pair)];
        let noise = 2.0 * model.facts.error_bound + 1e-12 * value.abs();
        value.is_finite() && exact.q.entries()[pair] >= value - noise
    };
    let (loops, steps) = (EndComponents::find(&graph, is_optimal), mdp.steps_to_act(None));
    (0..mdp.states()).find(|&state| loops.contains(state) && steps[state].is_some())
}
