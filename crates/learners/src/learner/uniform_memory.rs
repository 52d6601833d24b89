//! The memory from which steps are replayed uniformly.

use std::mem::replace;
use std::num::NonZeroU32;

use mdp_core::random::{Role, Seed, Stream};

use super::{ReplayBuffer, Sample};

/// How much is remembered and replayed.
#[derive(Debug, Clone, Copy)]
pub struct Replay {
    pub capacity: NonZeroU32,
    /// Replayed updates after each real one.
    pub replays: usize,
}

/// The latest steps, of which each is as likely to be replayed as any other.
pub struct UniformMemory {
    buffer: ReplayBuffer<Sample>,
    replays: usize,
    /// What is replayed after the coming step. Drawing it a step early gives time to load it.
    minibatch: Vec<Sample>,
    random: Stream,
    /// The number of steps that have been replayed.
    pub replayed: u64,
}

impl UniformMemory {
    pub fn new(Replay { capacity, replays }: Replay, seed: Seed) -> Self {
        let (buffer, random) = (ReplayBuffer::new(capacity), seed.stream(Role::Planning));
        Self { buffer, replays, minibatch: Vec::new(), random, replayed: 0 }
    }

    /// Remembers the `real` step, and calls `learn` on it and then on each that is replayed.
    #[inline(always)]
    pub fn replay_after(&mut self, real: Sample, mut learn: impl FnMut(Sample)) {
        learn(real);
        self.buffer.push(real);
        if self.minibatch.is_empty() {
            self.minibatch.resize(self.replays, real);
        }
        let (steps, mut random) = (&*self.buffer, self.random);
        // A random word holds two draws.
        let (twos, odd) = self.minibatch.as_chunks_mut();
        for [first, second] in twos {
            let word = random.word();
            learn(replace(first, steps[word.first().below(steps.len())]));
            learn(replace(second, steps[word.second().below(steps.len())]));
        }
        if let [last] = odd {
            learn(replace(last, steps[random.word().first().below(steps.len())]));
        }
        (self.random, self.replayed) = (random, self.replayed + self.replays as u64);
    }
}
