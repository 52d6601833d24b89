//! A method with its settings, from which any number of runs can be made.

use mdp_core::Simulator;
use mdp_core::random::Seed;

use super::{Batch, Budget, Failure};
use crate::learner::{Criteria, Learner, StepSize, Target, Task};

/// A learning method with all its settings. Implement the first two functions to add your own.
pub trait Algorithm: Send + Sync {
    /// What its estimates converge to.
    fn target(&self) -> Target;

    /// A learner that has seen nothing yet. Its only randomness comes from `seed`.
    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner>;

    /// The criteria that it can learn.
    fn criteria(&self) -> Criteria {
        Criteria::DISCOUNTED
    }

    /// Its step size, if it has one. An experiment then fits [`StepSize::Scaled`] to each model.
    fn step_size(&self) -> Option<StepSize> {
        None
    }

    /// How many runs are best advanced together on `world`.
    fn batch_size(&self, _world: &Simulator) -> usize {
        1
    }

    /// Whether its runs take every step together, as those of a [`Lockstep`](super::Lockstep) do. Their
    /// numbers then depend on each other, so an experiment gives all its seeds to one batch.
    fn is_lockstep(&self) -> bool {
        false
    }

    /// One run on `world` for each seed. Unless in lockstep, a run's numbers do not depend on the others.
    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Batch<'a> {
        Batch::one_by_one(self, world, seeds)
    }

    /// How an experiment advances one of its batches. Learners that need a lock can take it here once.
    fn advance(&self, batch: &mut Batch, budget: Budget) -> Result<(), Failure> {
        batch.advance_to(budget)
    }
}

/// The algorithm whose learners `make` gives.
pub(crate) fn algorithm_from_fn<L: Learner + 'static>(
    target: Target,
    criteria: Criteria,
    make: impl Fn(&Task, Seed) -> L + Send + Sync + 'static,
) -> Box<dyn Algorithm> {
    Box::new(FromFn { target, criteria, make })
}

struct FromFn<Make> {
    target: Target,
    criteria: Criteria,
    make: Make,
}

impl<L: Learner + 'static, Make: Fn(&Task, Seed) -> L + Send + Sync> Algorithm for FromFn<Make> {
    fn target(&self) -> Target {
        self.target.clone()
    }

    fn criteria(&self) -> Criteria {
        self.criteria
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Box::new((self.make)(task, seed))
    }
}
