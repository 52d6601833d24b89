//! Q-learning that never acts, and only replays the log.

use mdp_core::random::{Role, Seed};
use mdp_core::{ActionValues, Ending, Mdp, Transition};
use rand::RngExt;

use super::Log;
use crate::{Algorithm, Control, Estimate, OneStep, QLearning, Task};

/// Drawing a batch first lets the fetches from a large log overlap.
const BATCH: u64 = 256;

/// Q after `updates` steps drawn uniformly from the log. `model` is the log's empirical model.
pub fn replay(log: &Log, model: &Mdp, updates: u64, seed: Seed) -> ActionValues {
    let shape = model.shape();
    let algorithm = OneStep::new(QLearning, Control::default());
    // Q-learning needs neither the range of the rewards nor a time limit.
    let task = Task::new(shape.clone(), model.gamma(), f64::MIN..=f64::MAX, u32::MAX);
    let mut learner = algorithm.learner(&task, seed);

    let running_total = |total: &mut u64, &count: &u64| {
        *total = total.saturating_add(count);
        Some(*total)
    };
    let totals: Vec<u64> = log.logged.counts.iter().scan(0, running_total).collect();
    let mut generator = seed.generator(Role::Planning);
    let mut draw = || {
        let step = match totals.last() {
            None => generator.random_range(0..log.logged.steps.len()),
            Some(&all) => {
                let point = generator.random_range(0..all);
                totals.partition_point(|&total| total <= point)
            }
        };
        (step, log.horizon.map_or(0, |stages| generator.random_range(0..stages)))
    };
    let mut batch = Vec::new();
    for done in (0..updates).step_by(BATCH as usize) {
        let draws = (done..updates.min(done + BATCH)).map(|_| draw());
        batch.extend(draws.map(|(step, stage)| transition(log, model, step, stage)));
        batch.drain(..).for_each(|step| learner.observe(&step));
    }

    let Estimate::Actions(mut q) = learner.estimate() else { unreachable!("Q-learning learns Q") };
    for state in (0..shape.states()).filter(|&state| log.is_unseen(state)) {
        q[(state, 0)] = unseen_value(model, state);
    }
    q
}

/// A logged step, as it would be at `stage` of a horizon.
fn transition(log: &Log, model: &Mdp, step: usize, stage: usize) -> Transition {
    let state = log.logged.steps[step].state as usize;
    let action = log.pair_of_step[step] as usize - log.shape().pair(state, 0);
    let outcome = log.at_stage(stage, log.tally(step));
    let mut step = outcome.step(stage * log.logged.states + state, action);
    // No step would ever teach an unseen state its value, so the step into it pays that.
    if log.shape().actions(step.next) == 0 && !step.terminated() {
        step.reward = step.target(model.gamma(), |next| unseen_value(model, next));
        step.ending = Ending::Terminated;
    }
    step
}

fn unseen_value(model: &Mdp, state: usize) -> f64 {
    model.mean_reward(model.shape().pair(state, 0))
}
