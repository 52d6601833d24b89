//! Eligibility traces whose updates are put off until a value is read (Wiering and Schmidhuber,
//! 1998), so that the work of a step does not grow with λ.
//!
//! All traces decay alike. So each is kept as z / (γλ)^t, which stays constant, and one sum serves
//! them all:
//!
//! ```text
//! Δ_t = Σ_{k ≤ t} (γλ)^k δ_k        an entry last read at u is owed (Δ_t − Δ_u) · z / (γλ)^t
//! ```

use crate::agent::Agent;
use crate::lanes::prefetch;

/// When (γλ)^t falls below this, all debts are paid and t starts again, so rounding stays small.
/// A trace below this share of its step size is then dropped. The fixed point stays the same, since
/// δ has mean 0 there whatever its weight.
const NEGLIGIBLE: f64 = 1e-4;

/// What a new visit does to an entry's trace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Revisit {
    Replace,
    Accumulate,
}

pub struct Traces {
    /// γλ
    decay: f64,
    revisit: Revisit,
    /// (γλ)^t
    scale: f64,
    /// Δ
    errors: f64,
    /// By entry.
    traces: Vec<Trace>,
    /// The entries whose trace is not 0.
    active: Vec<u32>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Trace {
    /// z / (γλ)^t
    weight: f64,
    /// Δ when the entry was last brought up to date.
    paid: f64,
}

impl Trace {
    #[inline(always)]
    fn pay(&mut self, value: &mut f64, errors: f64) {
        *value += self.weight * (errors - self.paid);
        self.paid = errors;
    }
}

impl Traces {
    pub fn new(agent: &Agent, lambda: f64, revisit: Revisit) -> Self {
        let (decay, traces) = (agent.gamma * lambda, vec![Trace::default(); agent.values.len()]);
        Self { decay, revisit, scale: 1.0, errors: 0.0, traces, active: Vec::new() }
    }

    #[inline(always)]
    pub fn prefetch(&self, agent: &Agent, state: usize) {
        let row = agent.entries(state);
        prefetch(&self.traces, row.start, row.len());
    }

    /// Brings the values of `state` up to date.
    #[inline(always)]
    pub fn catch_up(&mut self, agent: &mut Agent, state: usize) {
        let errors = self.errors;
        agent.unrolled(
            #[inline(always)]
            |agent| {
                let row = agent.entries(state);
                let entries = self.traces[row.clone()].iter_mut().zip(&mut agent.values[row]);
                entries.for_each(|(trace, value)| trace.pay(value, errors));
            },
        );
    }

    /// Visits `entry`, and shares the error of its `target` among the recent entries.
    #[inline(always)]
    pub fn learn(&mut self, agent: &mut Agent, entry: usize, target: f64) {
        let (alpha, scale, errors) = (agent.visit(entry), self.scale, self.errors);
        let (mut trace, mut value) = (self.traces[entry], agent.values[entry]);
        trace.pay(&mut value, errors);
        let delta = target - value;
        let z = match self.revisit {
            Revisit::Replace => alpha,
            Revisit::Accumulate => trace.weight * scale + alpha,
        };
        agent.values[entry] = value + z * delta;
        self.errors = errors + scale * delta;
        self.traces[entry] = Trace { weight: z / scale, paid: self.errors };
        // Whether the entry is new is hard to guess, so this has no branch.
        let length = self.active.len() + usize::from(trace.weight == 0.0);
        self.active.push(entry as u32);
        self.active.truncate(length);
        self.scale = scale * self.decay;
        // A sum that overflowed would reach the entries whose trace is 0.
        if !(self.scale >= NEGLIGIBLE && self.errors.abs() < f64::MAX / 2.0) {
            self.rescale(agent);
        }
    }

    /// Pays all debts, and sets every trace to 0.
    #[inline(always)]
    pub fn clear(&mut self, agent: &mut Agent) {
        for &entry in &self.active {
            std::mem::take(&mut self.traces[entry as usize])
                .pay(&mut agent.values[entry as usize], self.errors);
        }
        self.active.clear();
        (self.scale, self.errors) = (1.0, 0.0);
    }

    /// Pays all debts, and starts t again.
    #[inline(always)]
    fn rescale(&mut self, agent: &mut Agent) {
        let mut kept = 0;
        for index in 0..self.active.len() {
            let entry = self.active[index] as usize;
            let mut trace = self.traces[entry];
            trace.pay(&mut agent.values[entry], self.errors);
            let z = trace.weight * self.scale;
            let stays = z > NEGLIGIBLE * agent.step_size(entry);
            self.traces[entry] = Trace { weight: z * f64::from(stays), paid: 0.0 };
            self.active[kept] = entry as u32;
            kept += usize::from(stays);
        }
        self.active.truncate(kept);
        (self.scale, self.errors) = (1.0, 0.0);
    }

    /// Pays all debts in a copy of the agent's `values`.
    pub fn complete(&self, values: &mut [f64]) {
        for &entry in &self.active {
            { self.traces[entry as usize] }.pay(&mut values[entry as usize], self.errors);
        }
    }
}
