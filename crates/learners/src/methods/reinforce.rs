//! REINFORCE (Williams, 1992; Sutton and Barto, sections 13.3 and 13.4), with a softmax policy.
//! After an episode, for each of its steps:
//!
//! ```text
//! G_t    = r_t + γ G_{t+1}
//! h      ← h + β γ^t [G_t − b] ∇ ln π(a_t|s_t)        the baseline b is V(s_t), or 0
//! V(s_t) ← V(s_t) + α [G_t − V(s_t)]
//! ```
//!
//! As in Monte Carlo prediction, V stands for the rest of an episode that was cut.

use mdp_core::{Transition, bellman};

use crate::learner::{ActorAndCritic, PolicyGradient};

#[derive(Clone)]
pub struct Reinforce {
    pub has_baseline: bool,
    /// The state, the action and the reward of each step so far.
    pub episode: Vec<(usize, usize, f64)>,
}

impl PolicyGradient for Reinforce {
    fn update(&mut self, tables: &mut ActorAndCritic, step: &Transition) {
        self.episode.push((step.state, step.action, step.reward));
        if !step.is_last() {
            return;
        }
        // Each reward gives way to its return.
        let mut g = if step.terminated() { 0.0 } else { tables.values[step.next] };
        for (.., reward) in self.episode.iter_mut().rev() {
            g = bellman::target(*reward, tables.gamma, g);
            *reward = g;
        }
        let mut discount = 1.0;
        for (state, action, g) in self.episode.drain(..) {
            let advantage = tables.learn_value(state, g);
            tables.ascend(state, action, discount * if self.has_baseline { advantage } else { g });
            discount *= tables.gamma;
        }
    }
}
