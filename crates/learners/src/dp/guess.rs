//! What a search works on.

use mdp_core::Mdp;

use super::graph::make_finish;
use super::linear::{Chain, LinearSolver, Solved};

/// Values and a deterministic policy, of which nothing is proven.
#[derive(Debug, Clone, PartialEq)]
pub struct Guess {
    pub values: Vec<f64>,
    /// By state; 0 in a terminal one.
    pub actions: Vec<u32>,
}

impl Guess {
    /// V = 0, and each state's first action.
    pub fn zero(mdp: &Mdp) -> Self {
        Self::from_actions(vec![0; mdp.states()])
    }

    pub fn from_actions(actions: Vec<u32>) -> Self {
        Self { values: vec![0.0; actions.len()], actions }
    }

    /// V ← V^π, to within `residual` in each equation.
    ///
    /// At γ = 1 a policy that never finishes has no values to improve on, so it is first made to.
    pub fn evaluate(&mut self, mdp: &Mdp, residual: f64, solver: &mut LinearSolver) -> Solved {
        match solver.solve(&Chain::of(mdp, &self.actions), &mut self.values, residual) {
            Solved::Endless => {
                make_finish(mdp, &mut self.actions);
                solver.solve(&Chain::of(mdp, &self.actions), &mut self.values, residual)
            }
            solved => solved,
        }
    }
}
