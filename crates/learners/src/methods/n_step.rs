//! n-step TD and n-step SARSA (Sutton and Barto, sections 7.1 and 7.2).
//!
//! ```text
//! G_t    = r_t + γ r_{t+1} + … + γ^{n−1} r_{t+n−1} + γ^n V(s_{t+n})
//! V(s_t) ← V(s_t) + α [G_t − V(s_t)]     or the same with Q(s,a) for V(s)
//! ```
//!
//! The window never spans two episodes: at an end or a cut, the steps left in it use shorter returns.

use mdp_core::bellman;

use crate::learner::{Agent, Experience, Method};

/// How many steps that have had their update may stay before the window.
const SLACK: usize = 256;

pub struct NStep {
    pub n: usize,
    /// The entry and the reward of this episode's latest steps. The last n are the window.
    pub steps: Vec<(usize, f64)>,
}

impl Method for NStep {
    const CHOOSES_FIRST: bool = true;

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.steps.push((step.entry, step.reward));
        let Some(oldest) = self.steps.len().checked_sub(self.n) else { return };
        let (window, gamma) = (&self.steps[oldest..], agent.gamma);
        let g = (window.iter())
            .rfold(agent.next_value(step), |g, &(_, r)| bellman::target(r, gamma, g));
        agent.learn(window[0].0, g);
        if oldest >= SLACK {
            self.steps.drain(..oldest);
        }
    }

    #[inline(always)]
    fn end_episode(&mut self, agent: &mut Agent, last: &Experience) {
        // The latest n − 1 steps have had no update. Each reward gives way to its return.
        let (oldest, mut g) = (self.steps.len().saturating_sub(self.n - 1), agent.next_value(last));
        for (_, reward) in self.steps[oldest..].iter_mut().rev() {
            g = bellman::target(*reward, agent.gamma, g);
            *reward = g;
        }
        for &(entry, g) in &self.steps[oldest..] {
            agent.learn(entry, g);
        }
        self.steps.clear();
    }
}
