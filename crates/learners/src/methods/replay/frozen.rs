//! Uniform replay with a target table: a copy Q⁻ that is refreshed only now and then (Mnih et al.,
//! 2015).
//!
//! ```text
//! Q(s,a) ← Q(s,a) + α [r + γ (1 − d) max Q⁻(s′,·) − Q(s,a)]
//! ```

use mdp_core::random::{Role, Seed, Stream};

use super::buffer::{Replay, ReplayBuffer};
use crate::agent::{Agent, Experience};
use crate::method::Method;
use crate::methods::planning::SampleModel;
use crate::methods::sample::Sample;

pub struct FrozenReplay {
    memory: ReplayBuffer<Sample>,
    stream: Stream,
    /// The real step, and then those that are replayed after it.
    samples: Vec<Sample>,
    /// Q⁻
    frozen: Vec<f64>,
    period: u64,
    steps: u64,
    /// The entries that have changed, so that a refresh does not sweep the table.
    stale: Vec<usize>,
    is_stale: Vec<bool>,
}

impl FrozenReplay {
    /// The copy is refreshed every `period` steps.
    pub fn new(agent: &Agent, replay: Replay, period: u32, seed: Seed) -> Self {
        Self {
            memory: ReplayBuffer::new(replay.capacity),
            stream: seed.stream(Role::Planning),
            samples: vec![Sample::default(); 1 + replay.replays],
            frozen: agent.values.to_vec(),
            period: period.into(),
            steps: 0,
            stale: Vec::new(),
            is_stale: vec![false; agent.values.len()],
        }
    }
}

impl Method for FrozenReplay {
    #[inline(always)]
    fn prepare(&mut self, agent: &mut Agent, step: &Experience) {
        self.samples[0] = Sample::of(step);
        self.memory.record(step);
        for sample in &mut self.samples[1..] {
            *sample = self.memory.draw(self.stream.word());
            sample.prefetch(agent);
        }
    }

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, _: &Experience) {
        for sample in &self.samples {
            agent.learn(sample.entry(), sample.target(agent, &self.frozen));
            if !std::mem::replace(&mut self.is_stale[sample.entry()], true) {
                self.stale.push(sample.entry());
            }
        }
        self.steps += 1;
        if self.steps.is_multiple_of(self.period) {
            for entry in self.stale.drain(..) {
                (self.frozen[entry], self.is_stale[entry]) = (agent.values[entry], false);
            }
        }
    }

    fn extra_updates(&self) -> u64 {
        self.steps * (self.samples.len() as u64 - 1)
    }
}
