//! Uniform replay: Q-learning on each real step, and then on steps drawn from a memory of the latest.
//!
//! ```text
//! (s, a, r, s′, d) ~ memory
//! Q(s,a)           ← Q(s,a) + α [r + γ (1 − d) max Q(s′,·) − Q(s,a)]
//! ```

use crate::learner::{Agent, Experience, Method, Sample, UniformMemory};

pub struct UniformReplay(pub UniformMemory);

impl Method for UniformReplay {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.0.replay_after(
            Sample::of(step),
            #[inline(always)]
            |sample| agent.learn(sample.entry(), sample.target(agent, agent.values)),
        );
    }

    fn extra_updates(&self) -> u64 {
        self.0.replayed
    }
}
