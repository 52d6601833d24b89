//! Off-policy Monte Carlo prediction (Sutton and Barto, section 5.5). It learns the values of a policy
//! π from the episodes of a behaviour b.
//!
//! ```text
//! ρ = Π π(a_k|s_k) / b(a_k|s_k), over the steps k from t to the end
//!
//! ordinary   V(s_t) ← V(s_t) + α [ρ G_t − V(s_t)]
//! weighted   C(s_t) ← C(s_t) + α [ρ − C(s_t)]
//!            V(s_t) ← V(s_t) + α ρ / C(s_t) [G_t − V(s_t)]
//! ```
//!
//! With α = 1/n, these are the book's Σ ρ G / n and Σ ρ G / Σ ρ. V stands for the rest of an episode
//! that was cut.

use std::sync::Arc;

use mdp_core::{PairTable, bellman};

use crate::learner::{Agent, Experience, Method, move_toward};

pub struct ImportanceSampling {
    pub is_weighted: bool,
    pub first_visit: bool,
    /// π / b
    pub ratios: Arc<PairTable<f64>>,
    /// C, the mean of ρ, by state.
    pub mean_ratio: Vec<f64>,
    /// The state, the reward and the ratio of each step so far.
    pub episode: Vec<(usize, f64, f64)>,
    /// By state: how many of those steps it took.
    pub visits: Vec<u32>,
}

impl Method for ImportanceSampling {
    #[inline(always)]
    fn update(&mut self, _: &mut Agent, step: &Experience) {
        self.episode.push((step.state, step.reward, self.ratios[(step.state, step.action)]));
        self.visits[step.state] += 1;
    }

    fn end_episode(&mut self, agent: &mut Agent, last: &Experience) {
        let (mut g, mut rho) = (agent.values[last.successor], 1.0);
        for (state, reward, ratio) in self.episode.drain(..).rev() {
            (g, rho) = (bellman::target(reward, agent.gamma, g), rho * ratio);
            self.visits[state] -= 1;
            if self.first_visit && self.visits[state] > 0 {
                continue;
            } else if !self.is_weighted {
                agent.learn(state, rho * g);
                continue;
            }
            let (alpha, c) = (agent.visit(state), &mut self.mean_ratio[state]);
            *c = move_toward(*c, alpha, rho);
            if alpha * rho > 0.0 {
                agent.learn_by(state, alpha * rho / *c, g);
            }
        }
    }
}
