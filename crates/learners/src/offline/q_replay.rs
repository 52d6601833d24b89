//! Q-learning that never acts, and only replays the log.

use std::num::NonZeroU32;

use mdp_core::random::{Role, Seed};
use mdp_core::{ActionValues, Ending, Mdp, Transition};

use super::{Error, Log};
use crate::{Algorithm, Control, Estimate, OneStep, QLearning, ReplayBuffer, Task};

/// Q after `updates` steps drawn uniformly from the log. `model` is the log's empirical model.
pub fn replay(log: &Log, model: &Mdp, updates: u64, seed: Seed) -> Result<ActionValues, Error> {
    let capacity = NonZeroU32::new(log.steps.len() as u32).ok_or(Error::NoSteps)?;
    let shape = model.shape();
    let unseen_value = |state| model.mean_reward(shape.pair(state, 0));
    let mut buffer = ReplayBuffer::new(capacity);
    for step in &log.steps {
        let edge = &log.edges[step.edge as usize];
        let (state, next) = (log.pairs[edge.pair as usize].state as usize, edge.next as usize);
        let action = edge.pair as usize - log.shape.pair(state, 0);
        let ending = Ending::new(edge.terminated, false);
        let mut step = Transition { state, action, reward: step.reward, next, ending };
        // No step would ever teach an unseen state its value, so the step into it pays that.
        if log.is_unseen(next) {
            (step.reward, step.ending) =
                (step.target(model.gamma(), unseen_value), Ending::Terminated);
        }
        buffer.push(step);
    }

    let algorithm = OneStep::new(QLearning, Control::default());
    let mut learner = algorithm.learner(&Task { shape: shape.clone(), gamma: model.gamma() }, seed);
    let mut stream = seed.stream(Role::Planning);
    // Drawing a batch first lets the fetches from a large buffer overlap.
    const BATCH: u64 = 256;
    let mut batch = Vec::new();
    for done in (0..updates).step_by(BATCH as usize) {
        let draws = (done..updates.min(done + BATCH)).map(|_| stream.word().first());
        batch.extend(draws.filter_map(|draw| buffer.sample(draw).copied()));
        batch.drain(..).for_each(|step| learner.observe(&step));
    }

    let Estimate::Actions(mut q) = learner.estimate() else { unreachable!("Q-learning learns Q") };
    for state in (0..shape.states()).filter(|&state| log.is_unseen(state)) {
        q[(state, 0)] = unseen_value(state);
    }
    Ok(q)
}
