//! The pairs that lead to the states whose values have changed most, for prioritized sweeping.

use std::collections::BinaryHeap;

use super::Agent;

pub struct SweepQueue {
    /// By state: the state and the entry of each pair that has led to it without terminating.
    pub predecessors: Vec<Vec<(u32, u32)>>,
    /// Smaller changes are not worth a sweep.
    threshold: f64,
    /// By state: its value when its predecessors were last told of it.
    announced: Vec<f64>,
    states: StateQueue,
    /// The state being swept, and how many of its predecessors are left. A sweep can span steps, so
    /// a state with many predecessors does not make one step slow.
    sweep: (usize, usize),
}

impl SweepQueue {
    pub fn new(agent: &Agent, threshold: f64) -> Self {
        let states = agent.end();
        let initial = |state| agent.row(state).first().copied().unwrap_or(0.0);
        Self {
            predecessors: vec![Vec::new(); states],
            threshold,
            announced: (0..states).map(initial).collect(),
            states: StateQueue { order: BinaryHeap::new(), priority: vec![0.0; states] },
            sweep: (0, 0),
        }
    }

    /// Queues `state` by how much its value has changed.
    #[inline]
    pub fn push(&mut self, agent: &Agent, state: usize) {
        // Measuring from the announced value lets many small changes add up to one that counts.
        let change = (agent.max(state) - self.announced[state]).abs();
        if change > self.threshold {
            self.states.raise(state, change);
        }
    }

    /// The state and the entry of the next pair to update.
    #[inline]
    pub fn pop(&mut self, agent: &Agent) -> Option<(usize, usize)> {
        while self.sweep.1 == 0 {
            let state = self.states.pop()?;
            self.announced[state] = agent.max(state);
            self.sweep = (state, self.predecessors[state].len());
        }
        self.sweep.1 -= 1;
        let (state, entry) = self.predecessors[self.sweep.0][self.sweep.1];
        Some((state as usize, entry as usize))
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
