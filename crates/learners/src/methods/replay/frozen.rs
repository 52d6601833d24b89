//! Uniform replay with a target table: a copy Q⁻ that is refreshed only now and then (Mnih et al.,
//! 2015).
//!
//! ```text
//! Q(s,a) ← Q(s,a) + α [r + γ (1 − d) max Q⁻(s′,·) − Q(s,a)]
//! ```

use crate::learner::{Agent, Experience, Method, Sample, UniformMemory};

pub struct FrozenReplay {
    pub memory: UniformMemory,
    /// Q⁻, which is refreshed every `period` steps.
    pub frozen: Vec<f64>,
    pub period: u64,
    pub steps: u64,
    /// The entries that have changed since, so that a refresh does not sweep the table.
    pub stale: Vec<usize>,
    pub is_stale: Vec<bool>,
}

impl Method for FrozenReplay {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.memory.replay_after(
            Sample::of(step),
            #[inline(always)]
            |sample| {
                agent.learn(sample.entry(), sample.target(agent, &self.frozen));
                if !std::mem::replace(&mut self.is_stale[sample.entry()], true) {
                    self.stale.push(sample.entry());
                }
            },
        );
        self.steps += 1;
        if self.steps.is_multiple_of(self.period) {
            for entry in self.stale.drain(..) {
                (self.frozen[entry], self.is_stale[entry]) = (agent.values[entry], false);
            }
        }
    }

    fn extra_updates(&self) -> u64 {
        self.memory.replayed
    }
}
