//! The sign of the best mean reward in loops whose steps both pay and cost.
//!
//! The agent is allowed to stop anywhere for 0, and policy iteration is run. If it ever prefers not
//! to stop at all, it has found a loop that earns. Otherwise it ends with values under which no pair
//! has an advantage. Then no loop earns, and those that break even have no disadvantage either.

use mdp_core::bellman;

use crate::dp::graph::{EndComponents, Graph, NONE};
use crate::dp::linear::{Chain, Solved};
use crate::dp::numbers::reward_size;

/// A mean reward within this share of the sums around its loop cannot be told from 0.
const BREAK_EVEN: f64 = 256.0 * f64::EPSILON;

/// Policy iteration within the loops that have rewards of both signs, with the option to stop.
pub struct Stopping<'a> {
    graph: &'a Graph<'a>,
    loops: &'a EndComponents,
    /// By state: whether its loop is in question.
    open: Vec<bool>,
    /// By state, with `NONE` for stopping.
    actions: Vec<u32>,
    values: Vec<f64>,
    /// By leader: the highest value in its loop.
    scale: Vec<f64>,
}

impl<'a> Stopping<'a> {
    pub fn new(graph: &'a Graph, loops: &'a EndComponents, open: Vec<bool>) -> Self {
        let (actions, values) = (vec![NONE; open.len()], vec![0.0; open.len()]);
        Self { graph, loops, open, actions, scale: values.clone(), values }
    }

    /// Goes on, without the `earning` states, until no action is better than the present one.
    /// Returns early with a policy that never stops, if it comes to one.
    pub fn search(&mut self, earning: &[bool]) -> Option<&[u32]> {
        for state in (0..earning.len()).filter(|&state| earning[state]) {
            (self.open[state], self.actions[state]) = (false, NONE);
        }
        loop {
            if Chain::of(self.graph.mdp, &self.actions).solve(&mut self.values, 0.0)
                == Solved::Endless
            {
                return Some(&self.actions);
            }
            for state in (0..earning.len()).filter(|&state| self.open[state]) {
                let scale = &mut self.scale[self.loops.leader[state] as usize];
                *scale = scale.max(self.values[state]);
            }
            let mut switched = false;
            for state in (0..earning.len()).chain((0..earning.len()).rev()) {
                switched |= self.open[state] && self.improve(state);
            }
            if !switched {
                return None;
            }
        }
    }

    fn improve(&mut self, state: usize) -> bool {
        let (mdp, before) = (self.graph.mdp, self.actions[state]);
        for (pair, action) in mdp.shape().pairs_of(state).zip(0..) {
            if self.loops.inside[pair] && self.advantage(state, pair) > self.margin(state, pair) {
                (self.values[state], self.actions[state]) =
                    (bellman::backup(mdp, pair, &self.values), action);
            }
        }
        self.actions[state] != before
    }

    fn advantage(&self, state: usize, pair: usize) -> f64 {
        bellman::backup(self.graph.mdp, pair, &self.values) - self.values[state]
    }

    fn margin(&self, state: usize, pair: usize) -> f64 {
        let scale = self.scale[self.loops.leader[state] as usize];
        BREAK_EVEN * (scale + reward_size(self.graph.mdp, pair))
    }

    /// Whether `pair` has no disadvantage, once the search is over.
    pub fn is_tight(&self, pair: usize) -> bool {
        let state = self.graph.state_of(pair);
        self.open[state]
            && self.loops.inside[pair]
            && self.advantage(state, pair) >= -self.margin(state, pair)
    }
}
