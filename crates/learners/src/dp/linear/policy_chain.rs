//! The equations of a policy that may be random, over the states that it can reach.

use mdp_core::graph::NONE;
use mdp_core::{Mdp, Policy};

use super::chain::{Chain, Equation};

pub struct PolicyChain {
    pub chain: Chain,
    /// By row: its state. And by state: its row, or `NONE`.
    pub states: Vec<u32>,
    rows: Vec<u32>,
}

impl PolicyChain {
    /// The rows are in the order of a breadth-first search from the start. Neighbours stay close,
    /// which elimination needs, and a sweep seldom waits for the value that it has just written.
    pub fn new(mdp: &Mdp, policy: &Policy) -> Self {
        let starts = (0..mdp.states() as u32).filter(|&state| mdp.start()[state as usize] > 0.0);
        let (mut states, mut rows) = (Vec::from_iter(starts), vec![NONE; mdp.states()]);
        states.iter().zip(0..).for_each(|(&state, row)| rows[state as usize] = row);
        let (mut chain, mut slots) = (Chain::default(), vec![0; mdp.states()]);
        while let Some(state) = states.get(chain.states()).map(|&state| state as usize) {
            let (mut reward, mut exit_chance) = (0.0, f64::from(mdp.is_terminal(state)));
            for (action, chance) in policy.choices(state) {
                let own = Equation::of(mdp, mdp.shape().pair(state, action));
                for (next, weight) in own.terms() {
                    if rows[next] == NONE {
                        rows[next] = states.len() as u32;
                        states.push(next as u32);
                    }
                    chain.merge(rows[next] as usize, chance * weight, &mut slots);
                }
                reward += chance * own.reward;
                exit_chance += chance * own.exit_chance;
            }
            chain.end_row(reward, exit_chance);
        }
        Self { chain, states, rows }
    }

    pub fn contains(&self, state: usize) -> bool {
        self.rows[state] != NONE
    }

    /// The entry of each row, from a table by state.
    pub fn by_row(&self, by_state: &[f64]) -> Vec<f64> {
        self.states.iter().map(|&state| by_state[state as usize]).collect()
    }

    /// The entry of each state, from a table by row. A state that is out of reach gets `elsewhere`.
    pub fn by_state(&self, by_row: &[f64], elsewhere: f64) -> Vec<f64> {
        self.rows.iter().map(|&row| *by_row.get(row as usize).unwrap_or(&elsewhere)).collect()
    }
}
