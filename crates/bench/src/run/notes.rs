//! What can make a correct learner look wrong, found from the model before any run.

use mdp_core::{Mdp, Policy};

use super::plan::Contestant;
use super::problem::Problem;

/// The notes on `problem`, when these `contestants` meet it.
pub fn on(problem: &Problem, contestants: &[Contestant]) -> Vec<String> {
    let controls = contestants.iter().any(|contestant| !contestant.arm.predicts());
    let predicts = contestants.iter().any(|contestant| contestant.arm.predicts());
    let behaviours = [controls.then_some(None), predicts.then_some(Some(&*problem.policy))];
    let notes = [
        behaviours.into_iter().flatten().find_map(|policy| short_time_limit(problem, policy)),
        controls.then(|| free_loop(problem)).flatten(),
        contestants.iter().any(|contestant| contestant.exact.has_infinities).then(|| {
            "some exact values are infinite, and no table can reach those. Errors cover the finite \
             ones, and a learner that has none counts as failed."
                .to_owned()
        }),
    ];
    notes.into_iter().flatten().map(|note| format!("On {}, {note}", problem.facts.label)).collect()
}

fn short_time_limit(problem: &Problem, policy: Option<&Policy>) -> Option<String> {
    let (mdp, limit) = (&problem.mdp, problem.facts.time_limit);
    let steps = mdp.steps_to_act(policy);
    let state =
        steps.iter().position(|&steps| steps == Some(limit)).filter(|_| mdp.gamma() > 0.0)?;
    Some(format!(
        "the time limit of {limit} is too short: a cut episode bootstraps from state {}, in which \
         no learner ever acts, so errors may not vanish. Use --time-limit {} or more, or --horizon \
         if the deadline is part of the task.",
        mdp.state_label(state),
        steps.iter().flatten().max()? + 1,
    ))
}

fn free_loop(problem: &Problem) -> Option<String> {
    let state = (problem.mdp.gamma() == 1.0).then(|| state_in_free_loop(problem))??;
    Some(format!(
        "an agent can loop for free from state {}. At γ = 1 that gives Q-learning and its kin more \
         than one fixed point, so a run can stop short of Q*, and its greedy policy may never \
         finish. A --gamma below 1 has one fixed point.",
        problem.mdp.state_label(state),
    ))
}

/// A reachable state from which optimal actions can go on for ever at a finite value.
///
/// A loop's mean reward is the mean advantage of its actions, so a free loop has only optimal ones.
/// Actions that lead to a state with none left are struck out until only such loops remain.
fn state_in_free_loop(problem: &Problem) -> Option<usize> {
    let (mdp, exact): (&Mdp, _) = (&problem.mdp, &problem.optimal);
    let mut is_left = vec![false; mdp.shape().pairs()];
    let (mut actions_left, mut sources) = (vec![0; mdp.states()], vec![vec![]; mdp.states()]);
    for (state, &value) in exact.v.iter().enumerate().filter(|(_, value)| value.is_finite()) {
        let least = value - 2.0 * problem.facts.error_bound - 1e-12 * value.abs();
        let loops = |&pair: &usize| !mdp.can_terminate(pair) && exact.q.entries()[pair] >= least;
        for pair in mdp.shape().pairs_of(state).filter(loops) {
            is_left[pair] = true;
            actions_left[state] += 1;
            mdp.continuing(pair)
                .0
                .iter()
                .for_each(|&next| sources[next as usize].push((state, pair)));
        }
    }
    let mut struck: Vec<usize> = (0..mdp.states()).filter(|&s| actions_left[s] == 0).collect();
    while let Some(next) = struck.pop() {
        for &(state, pair) in &sources[next] {
            if std::mem::take(&mut is_left[pair]) {
                actions_left[state] -= 1;
                struck.extend((actions_left[state] == 0).then_some(state));
            }
        }
    }
    let steps = mdp.steps_to_act(None);
    (0..mdp.states()).find(|&state| actions_left[state] > 0 && steps[state].is_some())
}
