//! One run, watched a step at a time.

use mdp_core::random::Seed;
use mdp_core::{Simulator, Transition};

use super::episodes::Episodes;
use super::tally::Failure;
use super::world::World;
use crate::learner::{Learner, Update};

/// The steps of a learner from the starts of a simulator, each with the updates that it made.
///
/// They are the steps that a batch takes with the same seed, unless the batch has exploring starts.
pub struct Trace<'a> {
    world: World<'a>,
    episodes: Episodes,
    learner: Box<dyn Learner>,
}

impl<'a> Trace<'a> {
    /// A trace that has taken no step yet.
    pub fn new(learner: Box<dyn Learner>, simulator: &'a Simulator, seed: Seed) -> Self {
        let world = World::new(simulator, false);
        Self { world, episodes: Episodes::new(&world, seed), learner }
    }

    /// Takes one more step. See [`Learner::observe_traced`] for which updates are listed.
    pub fn step(&mut self) -> Result<(Transition, Vec<Update>), Failure> {
        let action = self.learner.act(self.episodes.state);
        let step = self.episodes.step(self.world, action)?;
        Ok((step, self.learner.observe_traced(&step)))
    }

    /// The learner, as it is after the latest step.
    pub fn learner(&self) -> &dyn Learner {
        &*self.learner
    }
}
