//! TD(λ), SARSA(λ) and Watkins's Q(λ) (Sutton and Barto, chapter 12).
//!
//! ```text
//! δ    = y − V(s)                 y is the one-step target
//! z(s) ← α, or z(s) + α           replacing or accumulating
//! V    ← V + δ z                  for every entry, or the same with Q(s,a) for V(s)
//! z    ← γ λ z
//! ```

use mdp_core::bellman;

use super::q_learning::QLearning;
use super::traces::Traces;
use crate::agent::{Agent, Experience};
use crate::method::Method;
use crate::rule::Rule;

/// TD(λ) with a predictor, and SARSA(λ) with a controller.
pub struct OnPolicyLambda(pub Traces);

impl Method for OnPolicyLambda {
    const CHOOSES_FIRST: bool = true;
    const WAITS_FOR_THE_END: bool = true;

    #[inline(always)]
    fn prefetch(&self, agent: &Agent, step: &Experience) {
        self.0.prefetch(agent, step.successor);
    }

    #[inline(always)]
    fn prepare(&mut self, agent: &mut Agent, step: &Experience) {
        self.0.catch_up(agent, step.successor);
    }

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let target = bellman::target(step.reward, agent.gamma, agent.next_value(step));
        self.0.learn(agent, step.entry, target);
    }

    #[inline(always)]
    fn end_episode(&mut self, agent: &mut Agent, _: &Experience) {
        self.0.clear(agent);
    }

    fn complete(&self, values: &mut [f64]) {
        self.0.complete(values);
    }
}

/// Watkins's Q(λ). What follows an exploring action says nothing about the greedy policy, so such
/// an action cuts the traces.
pub struct WatkinsLambda(pub Traces);

impl Method for WatkinsLambda {
    const WAITS_FOR_THE_END: bool = true;

    #[inline(always)]
    fn prefetch(&self, agent: &Agent, step: &Experience) {
        self.0.prefetch(agent, step.successor);
    }

    #[inline(always)]
    fn prepare(&mut self, agent: &mut Agent, step: &Experience) {
        self.0.catch_up(agent, step.successor);
    }

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        if agent.values[step.entry] < agent.max(step.state) {
            self.0.clear(agent);
        }
        let target = QLearning.target(&agent.view(step));
        self.0.learn(agent, step.entry, target);
        self.0.catch_up(agent, step.successor);
    }

    #[inline(always)]
    fn end_episode(&mut self, agent: &mut Agent, _: &Experience) {
        self.0.clear(agent);
    }

    fn complete(&self, values: &mut [f64]) {
        self.0.complete(values);
    }
}
