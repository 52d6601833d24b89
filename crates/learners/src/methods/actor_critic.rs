//! One-step actor-critic (Sutton and Barto, section 13.5), with a softmax policy.
//!
//! ```text
//! δ    = r + γ (1 − d) V(s′) − V(s)
//! V(s) ← V(s) + α δ
//! h    ← h + β γ^t δ ∇ ln π(a|s)        t counts the steps of the episode, from 0
//! ```

use mdp_core::Transition;

use crate::learner::{ActorAndCritic, PolicyGradient};

#[derive(Clone)]
pub struct ActorCritic {
    /// γ^t
    pub discount: f64,
}

impl PolicyGradient for ActorCritic {
    fn update(&mut self, tables: &mut ActorAndCritic, step: &Transition) {
        let target = step.target(tables.gamma, |next| tables.values[next]);
        let delta = tables.learn_value(step.state, target);
        tables.ascend(step.state, step.action, self.discount * delta);
        self.discount = if step.is_last() { 1.0 } else { tables.gamma * self.discount };
    }
}
