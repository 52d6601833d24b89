//! Prioritized sweeping (Moore and Atkeson, 1993; Sutton and Barto, section 8.4): plan backward from
//! the states whose values have changed most.
//!
//! ```text
//! Q(s,a) ← Σ p̂ [r̂ + γ (1 − d) max Q(s′,·)]
//! ```
//!
//! The update is an expectation in the learned model, so it needs no step size.

use std::collections::BinaryHeap;

use mdp_core::counts::{Counts, Predecessors};

use super::sample::Sample;
use crate::agent::{Agent, Experience};
use crate::lanes::prefetch;
use crate::method::Method;

pub struct PrioritizedSweeping {
    model: Counts,
    predecessors: Predecessors,
    planning: usize,
    threshold: f64,
    /// By state: its value when its predecessors were last told of it.
    announced: Vec<f64>,
    queue: StateQueue,
    /// The state being swept, and how many of its predecessors are left. A sweep can span steps, so
    /// a state with many predecessors does not make one step slow.
    sweep: (usize, usize),
    updates: u64,
}

impl Method for PrioritizedSweeping {
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        if self.model.record(step.entry, step) {
            self.predecessors.add(step.entry, step);
        }
        self.back_up(agent, step.state, step.entry);
        for _ in 0..self.planning {
            let Some((state, entry)) = self.next_to_plan(agent) else { break };
            self.back_up(agent, state as usize, entry as usize);
            self.updates += 1;
        }
    }

    fn extra_updates(&self) -> u64 {
        self.updates
    }
}

impl PrioritizedSweeping {
    /// Makes up to `planning` updates after each real one, for changes above `threshold`.
    pub fn new(agent: &Agent, planning: usize, threshold: f64) -> Self {
        let states = agent.end();
        let initial = |state| agent.row(state).first().copied().unwrap_or(0.0);
        Self {
            model: Counts::new(agent.values.len()),
            predecessors: Predecessors::new(states),
            planning,
            threshold,
            announced: (0..states).map(initial).collect(),
            queue: StateQueue { order: BinaryHeap::new(), priority: vec![0.0; states] },
            sweep: (0, 0),
            updates: 0,
        }
    }

    fn back_up(&mut self, agent: &mut Agent, state: usize, entry: usize) {
        let target =
            |outcome: &_| Sample::counted(entry, outcome, agent.end()).target(agent, agent.values);
        agent.values[entry] = self.model.mean(entry, target);
        // Measuring from the announced value lets many small changes add up to one that counts.
        let change = (agent.max(state) - self.announced[state]).abs();
        if change > self.threshold {
            self.queue.raise(state, change);
        }
    }

    fn next_to_plan(&mut self, agent: &Agent) -> Option<(u32, u32)> {
        while self.sweep.1 == 0 {
            let state = self.queue.pop()?;
            self.announced[state] = agent.max(state);
            let predecessors = self.predecessors.of(state);
            self.sweep = (state, predecessors.len());
            for &(state, entry) in predecessors.iter().filter(|_| agent.is_large) {
                prefetch(self.model.tallies(entry as usize), 0, 3);
                agent.prefetch_row(state as usize);
                prefetch(&self.announced, state as usize, 1);
                prefetch(&self.queue.priority, state as usize, 1);
            }
        }
        self.sweep.1 -= 1;
        Some(self.predecessors.of(self.sweep.0)[self.sweep.1])
    }
}

/// States by priority, each at most once.
struct StateQueue {
    /// The bits of positive floats sort as the floats do. An item that was raised stays, outdated.
    order: BinaryHeap<(u64, usize)>,
    /// By state; 0 if it is not queued.
    priority: Vec<f64>,
}

impl StateQueue {
    fn raise(&mut self, state: usize, priority: f64) {
        if priority > self.priority[state] {
            self.priority[state] = priority;
            self.order.push((priority.to_bits(), state));
        }
        if self.order.len() > 2 * self.priority.len() {
            let queued = self.priority.iter().enumerate().filter(|(_, priority)| **priority > 0.0);
            self.order = queued.map(|(state, priority)| (priority.to_bits(), state)).collect();
        }
    }

    fn pop(&mut self) -> Option<usize> {
        let mut items = std::iter::from_fn(|| self.order.pop());
        let (_, state) = items.find(|&(bits, state)| self.priority[state].to_bits() == bits)?;
        self.priority[state] = 0.0;
        Some(state)
    }
}
