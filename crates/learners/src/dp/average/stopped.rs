//! A policy's chain, which stops on arriving in the reference state of a recurrent class.

use mdp_core::Mdp;

use crate::dp::linear::{Chain, LinearSolver};
use crate::dp::occupancy::RecurrentClasses;
use crate::dp::options::Progress;

pub struct Stopped<'a> {
    pub classes: RecurrentClasses,
    /// By class: its most visited state, which the chain then soon reaches.
    references: Vec<usize>,
    /// Whether every state leads to the one class for certain.
    pub is_unichain: bool,
    chain: Chain,
    solver: LinearSolver<'a>,
}

impl<'a> Stopped<'a> {
    pub fn new(mdp: &Mdp, actions: &[u32], progress: &'a Progress) -> Self {
        let whole = Chain::of(mdp, actions);
        let classes = RecurrentClasses::of(&whole);
        let references = classes.most_visited(&whole);
        let never_ends = (0..mdp.states()).all(|state| whole.equation(state).exit_chance == 0.0);
        let is_unichain = references.len() == 1 && never_ends;
        let chain = whole.stopped_at(|state| {
            classes.class(state).is_some_and(|class| references[class] == state)
        });
        Self { classes, references, is_unichain, chain, solver: LinearSolver::watching(progress) }
    }

    /// The reference whose gain `state` is sure to have.
    pub fn reference(&self, state: usize) -> Option<usize> {
        let class = if self.is_unichain { Some(0) } else { self.classes.class(state) };
        class.map(|class| self.references[class])
    }

    /// By state: the total of `rewards` until the chain stops, to a `residual`.
    pub fn total(&mut self, rewards: &[f64], residual: f64) -> Vec<f64> {
        self.chain = std::mem::take(&mut self.chain).with_rewards(|state| rewards[state]);
        let mut totals = vec![0.0; rewards.len()];
        self.solver.solve(&self.chain, &mut totals, residual);
        totals
    }
}
