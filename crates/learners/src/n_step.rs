//! n-step TD and n-step SARSA (Sutton and Barto, sections 7.1 and 7.2).
//!
//! ```text
//! G_t    = r_t + γ r_{t+1} + … + γ^{n−1} r_{t+n−1} + γ^n V(s_{t+n})
//! V(s_t) ← V(s_t) + α [G_t − V(s_t)]     or the same with Q(s,a) for V(s)
//! ```
//!
//! The window never spans two episodes: at an end or a cut, the steps left in it use shorter returns.

use std::collections::VecDeque;

use mdp_core::{Transition, bellman};

use crate::agent::Agent;
use crate::{Estimate, Learner};

pub(crate) struct NStep<A> {
    agent: A,
    n: usize,
    /// The entry and the reward of each step that awaits its update, oldest first.
    window: VecDeque<(usize, f64)>,
}

impl<A: Agent> NStep<A> {
    pub fn new(agent: A, n: usize) -> Self {
        Self { agent, n, window: VecDeque::new() }
    }

    /// Updates the oldest step toward the rewards in the window, followed by `tail`.
    #[inline(always)]
    fn learn_oldest(&mut self, tail: f64) {
        let gamma = self.agent.gamma();
        let g = self.window.iter().rfold(tail, |g, &(_, reward)| bellman::target(reward, gamma, g));
        if let Some((entry, _)) = self.window.pop_front() {
            self.agent.table().learn(entry, g);
        }
    }
}

impl<A: Agent> Learner for NStep<A> {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        self.window.push_back((self.agent.entry(step), step.reward));
        let tail = self.agent.next_value(step);
        if self.window.len() == self.n {
            self.learn_oldest(tail);
        }
        while step.is_last() && !self.window.is_empty() {
            self.learn_oldest(tail);
        }
    }

    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.agent.act(state)
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }
}
