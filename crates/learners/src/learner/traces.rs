//! Eligibility traces with lazy updates (Wiering and Schmidhuber, 1998): an entry's pending updates
//! are applied when it is next read. So the work of a step does not grow with λ.
//!
//! All traces decay alike. So each is kept as z / (γλ)^t, which stays constant, and one sum serves
//! them all:
//!
//! ```text
//! Δ = Σ_{k ≤ t} (γλ)^k δ_k        V = base + Δ · z / (γλ)^t
//! ```

use super::Agent;

/// When (γλ)^t falls below this, every value is written out and t starts again, so rounding stays
/// small. A trace below this share of its step size is then dropped. The fixed point stays the same,
/// since δ has mean 0 there whatever its weight.
const NEGLIGIBLE: f64 = 1e-4;

pub struct Traces {
    /// γλ
    decay: f64,
    /// (γλ)^t
    scale: f64,
    /// Δ
    errors: f64,
    /// By entry.
    traces: Vec<Trace>,
    /// The entries whose trace is not 0.
    active: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
struct Trace {
    base: f64,
    /// z / (γλ)^t
    weight: f64,
}

impl Trace {
    fn value(self, errors: f64) -> f64 {
        self.base + errors * self.weight
    }
}

impl Traces {
    pub fn new(agent: &Agent, lambda: f64) -> Self {
        let traces = agent.values.iter().map(|&base| Trace { base, weight: 0.0 }).collect();
        Self { decay: agent.gamma * lambda, scale: 1.0, errors: 0.0, traces, active: Vec::new() }
    }

    /// Brings the agent's values of `state` up to date.
    #[inline(always)]
    pub fn catch_up(&self, agent: &mut Agent, state: usize) {
        let (row, errors) = (agent.rows.padded(state), self.errors);
        let (traces, values) =
            (self.traces[row.clone()].as_chunks(), agent.values[row].as_chunks_mut());
        // Two values that are written together can be read together at once.
        for (two, values) in traces.0.iter().zip(values.0) {
            let [first, second]: [Trace; 2] = *two;
            *values = [first.value(errors), second.value(errors)];
        }
        if let ([trace], [value]) = (traces.1, values.1) {
            *value = trace.value(errors);
        }
    }

    /// V and z of `entry`.
    pub fn read(&self, entry: usize) -> (f64, f64) {
        let trace = self.traces[entry];
        (trace.value(self.errors), trace.weight * self.scale)
    }

    /// Gives `entry` the trace `z`, and then V ← V + δ z for every entry.
    #[inline(always)]
    pub fn share(&mut self, (entry, z): (usize, f64), delta: f64) {
        let Self { scale, errors, .. } = *self;
        let (trace, weight) = (&mut self.traces[entry], z / scale);
        let is_new = trace.weight.to_bits() == 0;
        *trace = Trace { base: trace.value(errors) - errors * weight, weight };
        self.errors = errors + scale * delta;
        // Whether the entry is new is hard to guess, so this has no branch.
        let length = self.active.len() + usize::from(is_new);
        self.active.push(entry as u32);
        self.active.truncate(length);
    }

    /// z ← γ λ z for every entry.
    #[inline(always)]
    pub fn decay(&mut self, agent: &mut Agent) {
        self.scale *= self.decay;
        // A sum that overflowed would reach the entries whose trace is 0.
        if !(self.scale >= NEGLIGIBLE && self.errors.abs() < f64::MAX / 2.0) {
            self.rescale(agent);
        }
    }

    /// Writes out every value, and sets every trace to 0.
    #[inline(always)]
    pub fn clear(&mut self, agent: &mut Agent) {
        let (traces, errors) = (&mut self.traces[..], self.errors);
        for entry in self.active.iter().map(|&entry| entry as usize) {
            let base = traces[entry].value(errors);
            (traces[entry], agent.values[entry]) = (Trace { base, weight: 0.0 }, base);
        }
        self.active.clear();
        (self.scale, self.errors) = (1.0, 0.0);
    }

    /// Writes out every value, and starts t again.
    #[inline(always)]
    fn rescale(&mut self, agent: &mut Agent) {
        let Self { scale, errors, .. } = *self;
        let (traces, active, mut kept) = (&mut self.traces[..], &mut self.active[..], 0);
        for index in 0..active.len() {
            let entry = active[index] as usize;
            let (base, z) = (traces[entry].value(errors), traces[entry].weight * scale);
            let stays = z > NEGLIGIBLE * agent.step_size(entry);
            (traces[entry], agent.values[entry]) =
                (Trace { base, weight: z * f64::from(stays) }, base);
            active[kept] = entry as u32;
            kept += usize::from(stays);
        }
        self.active.truncate(kept);
        (self.scale, self.errors) = (1.0, 0.0);
    }

    /// Brings a copy of the agent's `values` up to date.
    pub fn complete(&self, values: &mut [f64]) {
        for &entry in &self.active {
            values[entry as usize] = self.read(entry as usize).0;
        }
    }
}
