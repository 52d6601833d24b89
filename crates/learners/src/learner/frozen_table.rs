//! A copy of an agent's values that is brought up to date only now and then.

use super::Agent;

pub struct FrozenTable {
    pub values: Vec<f64>,
    /// The entries that have changed, so that a refresh does not sweep the table.
    stale: Vec<usize>,
    is_stale: Vec<bool>,
}

impl FrozenTable {
    pub fn of(agent: &Agent) -> Self {
        let is_stale = vec![false; agent.values.len()];
        Self { values: agent.values.to_vec(), stale: Vec::new(), is_stale }
    }

    /// Notes that the agent has changed `entry`.
    #[inline(always)]
    pub fn outdate(&mut self, entry: usize) {
        if !std::mem::replace(&mut self.is_stale[entry], true) {
            self.stale.push(entry);
        }
    }

    /// Copies the agent's values again.
    #[inline(always)]
    pub fn refresh(&mut self, agent: &Agent) {
        for entry in self.stale.drain(..) {
            (self.values[entry], self.is_stale[entry]) = (agent.values[entry], false);
        }
    }
}
