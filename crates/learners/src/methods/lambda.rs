//! TD(λ), SARSA(λ) and Watkins's Q(λ) (Sutton and Barto, chapter 12).
//!
//! ```text
//! δ    = y − V(s)                 y is the target of a one-step rule
//! z(s) ← α, or z(s) + α           replacing or accumulating
//! V    ← V + δ z                  for every entry, or the same with Q(s,a) for V(s)
//! z    ← γ λ z
//! ```
//!
//! What follows an exploring action says nothing about the greedy policy. So if the rule is
//! off-policy, such an action cuts the traces.

use crate::learner::{Agent, Aim, Experience, Method, Rule, Traces};

pub struct WithTraces<R> {
    pub rule: R,
    pub traces: Traces,
    pub accumulates: bool,
}

impl<R: Rule> Method for WithTraces<R> {
    const CHOOSES_FIRST: bool = R::CHOOSES_FIRST;

    #[inline(always)]
    fn prepare(&mut self, agent: &mut Agent, step: &Experience) {
        self.traces.catch_up(agent, step.successor);
    }

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let (traces, entry) = (&mut self.traces, step.entry);
        if R::AIM == Aim::OffPolicy && agent.values[entry] < agent.max(step.state) {
            traces.clear(agent);
        }
        let ((value, z), alpha) = (traces.read(entry), agent.visit(entry));
        let delta = self.rule.target(&agent.view(step)) - value;
        traces.share((entry, if self.accumulates { z + alpha } else { alpha }), delta);
        traces.decay(agent);
        if !R::CHOOSES_FIRST && !agent.predicts {
            // The choice that comes next reads these values.
            traces.catch_up(agent, step.successor);
        }
    }

    #[inline(always)]
    fn end_episode(&mut self, agent: &mut Agent, _: &Experience) {
        self.traces.clear(agent);
    }

    fn complete(&self, values: &mut [f64]) {
        self.traces.complete(values);
    }
}
