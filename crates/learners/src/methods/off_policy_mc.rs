//! Off-policy Monte Carlo control with weighted importance sampling (Sutton and Barto, section 5.7).
//! It learns the values of the greedy policy π from the exploring policy b.
//!
//! ```text
//! W          = Π π(a_k|s_k) / b(a_k|s_k), over the steps k after t
//! C(s_t,a_t) ← C(s_t,a_t) + α [W − C(s_t,a_t)]
//! Q(s_t,a_t) ← Q(s_t,a_t) + α W / C(s_t,a_t) [G_t − Q(s_t,a_t)]
//! ```
//!
//! C is the mean weight. With α = 1/n this is the textbook's weighted average, which never forgets
//! the returns of earlier, worse policies. A slower decay lets them fade. No W holds the ratio of an
//! episode's first action, so that action may come from anywhere.

use mdp_core::bellman;

use crate::learner::greedy::greedy_probability;
use crate::learner::{Agent, Experience, Method, move_toward};

pub struct OffPolicyMonteCarlo {
    /// The entry, the reward and π / b of each step since the last action that π would not take.
    /// W is 0 before that.
    episode: Vec<(usize, f64, f64)>,
    /// C
    mean_weight: Vec<f64>,
}

impl OffPolicyMonteCarlo {
    pub fn new(agent: &Agent) -> Self {
        Self { episode: Vec::new(), mean_weight: vec![0.0; agent.values.len()] }
    }
}

impl Method for OffPolicyMonteCarlo {
    /// The ratio is fixed now. Taken after the updates, it would favour lucky returns.
    #[inline(always)]
    fn prepare(&mut self, agent: &mut Agent, step: &Experience) {
        let greedy = greedy_probability(agent.row(step.state), step.action);
        let ratio = greedy / agent.probability(step.state, step.action);
        self.episode.truncate(if greedy == 0.0 { 0 } else { usize::MAX });
        self.episode.push((step.entry, step.reward, ratio));
    }

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        if !step.is_last() {
            return;
        }
        let (mut g, mut weight) = (agent.max(step.successor), 1.0);
        for (entry, reward, ratio) in self.episode.drain(..).rev() {
            g = bellman::target(reward, agent.gamma, g);
            let (alpha, c) = (agent.visit(entry), &mut self.mean_weight[entry]);
            *c = move_toward(*c, alpha, weight);
            agent.learn_by(entry, alpha * weight / *c, g);
            weight *= ratio;
        }
    }
}
