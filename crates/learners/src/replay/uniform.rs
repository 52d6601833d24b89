//! Q-learning on each real step, and then on some steps drawn uniformly from memory.

use std::num::NonZeroU32;

use mdp_core::Transition;
use mdp_core::random::{Role, Seed, Stream};

use super::ReplayBuffer;
use super::frozen::Frozen;
use crate::agent::{Agent, Controller};
use crate::{Estimate, Learner, QLearning, Rule};

/// How much is remembered and replayed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Replay {
    pub capacity: NonZeroU32,
    /// Replayed updates after each real one.
    pub replays: u32,
}

pub(crate) struct UniformReplay {
    agent: Controller,
    buffer: ReplayBuffer,
    replays: u32,
    frozen: Option<Frozen>,
    stream: Stream,
}

impl Learner for UniformReplay {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        self.buffer.push(*step);
        self.learn(step);
        for _ in 0..self.replays {
            if let Some(&remembered) = self.buffer.sample(self.stream.word().second()) {
                self.learn(&remembered);
            }
        }
        if let Some(frozen) = &mut self.frozen {
            frozen.end_step(&self.agent.q);
        }
    }

    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.agent.act(state)
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }

    fn extra_updates(&self) -> u64 {
        self.agent.q.steps() as u64 * u64::from(self.replays)
    }
}

impl UniformReplay {
    /// With a `freeze` above 0, targets come from a copy of Q that is refreshed that often, in steps.
    pub fn new(agent: Controller, replay: Replay, freeze: u32, seed: Seed) -> Self {
        Self {
            buffer: ReplayBuffer::new(replay.capacity),
            replays: replay.replays,
            frozen: (freeze > 0).then(|| Frozen::new(&agent.q, freeze)),
            stream: seed.stream(Role::Planning),
            agent,
        }
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition) {
        let Some(frozen) = &mut self.frozen else { return self.agent.learn(QLearning, step) };
        let target = QLearning.target(&self.agent.view(step, &frozen.values));
        let entry = self.agent.entry(step);
        self.agent.q.learn(entry, target);
        frozen.note_change(entry);
    }
}
