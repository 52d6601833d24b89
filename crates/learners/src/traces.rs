//! Eligibility traces: TD(λ), SARSA(λ) and Watkins's Q(λ) (Sutton and Barto, chapter 12).
//!
//! ```text
//! δ    = y − V(s)                 y is the one-step target
//! e(s) ← 1, or e(s) + 1           replacing or accumulating
//! V    ← V + α δ e                for every entry, or the same with Q(s,a) for V(s)
//! e    ← γ λ e
//! ```

use mdp_core::{Transition, bellman};

use crate::agent::{Agent, Controller, Table};
use crate::{Estimate, Learner, QLearning, Rule};

/// A trace below this is dropped, so that a step's cost does not grow with the table. The fixed
/// point stays the same, since δ has mean 0 there whatever its weight.
const NEGLIGIBLE: f64 = 1e-4;

/// What a new visit does to an entry's trace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Revisit {
    Replace,
    Accumulate,
}

/// The traces that are not negligible.
#[derive(Debug, Clone)]
pub(crate) struct Traces {
    lambda: f64,
    revisit: Revisit,
    active: Vec<Trace>,
}

#[derive(Debug, Clone, Copy)]
struct Trace {
    entry: usize,
    eligibility: f64,
    /// The step size at the entry's latest visit.
    alpha: f64,
}

impl Traces {
    pub fn new(lambda: f64, revisit: Revisit) -> Self {
        Self { lambda, revisit, active: Vec::new() }
    }

    /// Visits `entry`, and shares the error of its `target` among the recent entries.
    #[inline(always)]
    fn learn(&mut self, table: &mut Table, gamma: f64, entry: usize, target: f64) {
        let (delta, decay) = (target - table[entry], gamma * self.lambda);
        let mut visited = Trace { entry, eligibility: 1.0, alpha: table.visit(entry) };
        let values: &mut [f64] = table;
        self.active.retain_mut(|trace| {
            trace.eligibility *= decay;
            if trace.entry != entry {
                values[trace.entry] += trace.alpha * delta * trace.eligibility;
            } else if self.revisit == Revisit::Accumulate {
                visited.eligibility += trace.eligibility;
            }
            trace.entry != entry && trace.eligibility >= NEGLIGIBLE
        });
        values[entry] += visited.alpha * delta * visited.eligibility;
        self.active.push(visited);
    }

    fn clear(&mut self) {
        self.active.clear();
    }
}

/// TD(λ) with a predictor, and SARSA(λ) with a controller.
pub(crate) struct OnPolicyLambda<A> {
    pub agent: A,
    pub traces: Traces,
}

impl<A: Agent> Learner for OnPolicyLambda<A> {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        let (entry, gamma) = (self.agent.entry(step), self.agent.gamma());
        let target = bellman::target(step.reward, gamma, self.agent.next_value(step));
        self.traces.learn(self.agent.table(), gamma, entry, target);
        if step.is_last() {
            self.traces.clear();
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

/// Watkins's Q(λ). What follows an exploring action says nothing about the greedy policy, so such
/// an action cuts the traces.
pub(crate) struct WatkinsLambda {
    pub agent: Controller,
    pub traces: Traces,
}

impl Learner for WatkinsLambda {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        let agent = &mut self.agent;
        let entry = agent.entry(step);
        if agent.q[entry] < agent.max(step.state) {
            self.traces.clear();
        }
        let target = QLearning.target(&agent.view(step, &agent.q));
        self.traces.learn(&mut agent.q, agent.gamma, entry, target);
        if step.is_last() {
            self.traces.clear();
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
