//! Uniform replay with a target table: a copy Q⁻ that is refreshed only now and then (Mnih et al.,
//! 2015).
//!
//! ```text
//! Q(s,a) ← Q(s,a) + α [r + γ (1 − d) max Q⁻(s′,·) − Q(s,a)]
//! ```

use crate::learner::{Agent, Experience, FrozenTable, Method, Sample, UniformMemory};

pub struct FrozenReplay {
    pub memory: UniformMemory,
    /// Q⁻, which is refreshed every `period` steps.
    pub frozen: FrozenTable,
    pub period: u64,
    pub steps: u64,
}

impl Method for FrozenReplay {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.memory.replay_after(
            Sample::of(step),
            #[inline(always)]
            |sample| {
                agent.learn(sample.entry(), sample.target(agent, &self.frozen.values));
                self.frozen.outdate(sample.entry());
            },
        );
        self.steps += 1;
        if self.steps.is_multiple_of(self.period) {
            self.frozen.refresh(agent);
        }
    }

    fn extra_updates(&self) -> u64 {
        self.memory.replayed
    }
}
