//! Off-policy TD(0) and n-step TD, by importance sampling (Sutton and Barto, section 7.3). They learn
//! the values of a policy π from the steps of a behaviour b.
//!
//! ```text
//! ρ      = Π π(a_k|s_k) / b(a_k|s_k), over the n steps from t
//! G_t    = r_t + γ r_{t+1} + … + γ^{n−1} r_{t+n−1} + γ^n V(s_{t+n})
//! V(s_t) ← V(s_t) + α ρ [G_t − V(s_t)]
//! ```
//!
//! α ρ is held to at most 1, since a longer step would overshoot G, and could diverge. That stops
//! mattering once α is small.

use std::collections::VecDeque;
use std::sync::Arc;

use mdp_core::{PairTable, bellman};

use crate::learner::{Agent, Experience, Method};

pub struct OffPolicyTd {
    pub n: usize,
    /// π / b
    pub ratios: Arc<PairTable<f64>>,
    /// The state, the reward and the ratio of each step that has had no update.
    pub window: VecDeque<(usize, f64, f64)>,
}

impl Method for OffPolicyTd {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.window.push_back((step.state, step.reward, self.ratios[(step.state, step.action)]));
        let may_wait = if step.is_last() { 0 } else { self.n - 1 };
        let (rest, gamma) = (agent.values[step.successor], agent.gamma);
        while self.window.len() > may_wait {
            let (g, rho) = (self.window.iter()).rfold((rest, 1.0), |(g, rho), &(_, r, ratio)| {
                (bellman::target(r, gamma, g), rho * ratio)
            });
            let Some((state, ..)) = self.window.pop_front() else { break };
            let alpha = (agent.visit(state) * rho).min(1.0);
            agent.learn_by(state, alpha, g);
        }
    }
}
