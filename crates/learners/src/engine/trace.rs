//! One run, watched a step at a time.

use mdp_core::random::Seed;
use mdp_core::{Simulator, Transition};

use super::episodes::{Episodes, Player};
use super::tally::{Budget, Failure};
use super::world::World;
use crate::learner::{Learner, Update};

/// The steps of a learner from the starts of a simulator, each with the updates that it made.
///
/// They are the steps that a batch takes with the same seed, unless the batch has exploring starts.
pub struct Trace<'a> {
    world: World<'a>,
    episodes: Episodes,
    player: Traced,
}

struct Traced {
    learner: Box<dyn Learner>,
    latest: Option<(Transition, Vec<Update>)>,
}

impl<'a> Trace<'a> {
    /// A trace that has taken no step yet.
    pub fn new(learner: Box<dyn Learner>, simulator: &'a Simulator, seed: Seed) -> Self {
        let (world, player) = (World::new(simulator, false), Traced { learner, latest: None });
        Self { world, episodes: Episodes::new(&world, seed), player }
    }

    /// Takes one more step. See [`Learner::observe_traced`] for which updates are listed.
    pub fn step(&mut self) -> Result<(Transition, Vec<Update>), Failure> {
        let budget = Budget::steps(self.episodes.tally.steps + 1);
        self.episodes.play(self.world, &mut self.player, budget)?;
        self.player.latest.take().ok_or(Failure::Abandoned)
    }

    /// The learner, as it is after the latest step.
    pub fn learner(&self) -> &dyn Learner {
        &*self.player.learner
    }
}

impl Player for Traced {
    fn act(&mut self, state: usize) -> usize {
        Learner::act(&mut *self.learner, state)
    }

    fn observe(&mut self, step: &Transition) {
        self.latest = Some((*step, self.learner.observe_traced(step)));
    }
}
