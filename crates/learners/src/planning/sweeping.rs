//! Prioritized sweeping (Moore and Atkeson, 1993; Sutton and Barto, section 8.4): plan backward from
//! the states whose values have changed most.
//!
//! ```text
//! Q(s,a) ← Σ p̂ [r̂ + γ (1 − d) max Q(s′,·)]
//! ```
//!
//! The update is an expectation in the learned model, so it needs no step size.

use std::collections::BTreeSet;

use mdp_core::Transition;

use super::experience::Experience;
use crate::agent::{Agent, Controller};
use crate::{Estimate, Learner, QLearning, Rule};

pub(crate) struct PrioritizedSweeping {
    agent: Controller,
    model: Experience,
    planning: u32,
    threshold: f64,
    /// By state: the (state, pair) of each pair that has led to it.
    predecessors: Vec<Vec<(usize, usize)>>,
    /// By state: its value when its predecessors were last told of it.
    announced: Vec<f64>,
    queue: Queue,
    /// The state being swept, and how many of its predecessors are left. A sweep can span steps, so
    /// a state with many predecessors does not make one step slow.
    sweep: (usize, usize),
    planned: u64,
}

impl Learner for PrioritizedSweeping {
    fn observe(&mut self, step: &Transition) {
        let pair = self.agent.entry(step);
        if self.model.record(pair, step) && !step.terminated() {
            self.predecessors[step.next].push((step.state, pair));
        }
        self.back_up(step.state, pair);
        for _ in 0..self.planning {
            let Some((state, pair)) = self.next_to_plan() else { break };
            self.back_up(state, pair);
            self.planned += 1;
        }
    }

    fn act(&mut self, state: usize) -> usize {
        self.agent.act(state)
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }

    fn extra_updates(&self) -> u64 {
        self.planned
    }
}

impl PrioritizedSweeping {
    /// Makes up to `planning` updates after each real one, for changes above `threshold`.
    pub fn new(agent: Controller, planning: u32, threshold: f64) -> Self {
        let states = agent.shape.states();
        Self {
            model: Experience::new(agent.q.len()),
            planning,
            threshold,
            predecessors: vec![Vec::new(); states],
            announced: (0..states).map(|state| agent.max(state)).collect(),
            queue: Queue { order: BTreeSet::new(), priority: vec![0.0; states] },
            sweep: (0, 0),
            planned: 0,
            agent,
        }
    }

    fn back_up(&mut self, state: usize, pair: usize) {
        let agent = &mut self.agent;
        agent.q[pair] = self.model.mean(pair, |step| QLearning.target(&agent.view(step, &agent.q)));
        // Measuring from the announced value lets many small changes add up to one that counts.
        let change = (agent.max(state) - self.announced[state]).abs();
        if change > self.threshold {
            self.queue.raise(state, change);
        }
    }

    fn next_to_plan(&mut self) -> Option<(usize, usize)> {
        while self.sweep.1 == 0 {
            let state = self.queue.pop()?;
            self.announced[state] = self.agent.max(state);
            self.sweep = (state, self.predecessors[state].len());
        }
        self.sweep.1 -= 1;
        Some(self.predecessors[self.sweep.0][self.sweep.1])
    }
}

/// States by priority, each at most once.
struct Queue {
    /// The bits of positive floats sort as the floats do.
    order: BTreeSet<(u64, usize)>,
    /// By state; 0 if it is not queued.
    priority: Vec<f64>,
}

impl Queue {
    fn raise(&mut self, state: usize, priority: f64) {
        let old = self.priority[state];
        if priority > old {
            if old > 0.0 {
                self.order.remove(&(old.to_bits(), state));
            }
            self.order.insert((priority.to_bits(), state));
            self.priority[state] = priority;
        }
    }

    fn pop(&mut self) -> Option<usize> {
        let (_, state) = self.order.pop_last()?;
        self.priority[state] = 0.0;
        Some(state)
    }
}
