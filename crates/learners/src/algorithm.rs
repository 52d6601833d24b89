//! A method with its settings, from which any number of runs can be made.

use std::sync::Arc;

use mdp_core::random::Seed;
use mdp_core::{Episodes, Policy, Simulator};

use crate::{Estimate, Learner, Tally, Task};

/// The fixed point that a method aims at, and is measured against.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// V^π of the policy that the learner follows.
    PolicyValues(Arc<Policy>),
    /// Q\*.
    Optimal,
    /// Q of the best ε-greedy policy, for this ε.
    EpsilonGreedy(f64),
    /// No unique fixed point is known.
    Unknown,
}

/// A learning method with all its settings. Implement the first two functions to add your own.
pub trait Algorithm: Send + Sync {
    /// What its estimates converge to.
    fn target(&self) -> Target;

    /// A learner that has seen nothing yet. Its only randomness comes from `seed`.
    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner>;

    /// How many runs are best advanced together on `world`.
    fn batch_size(&self, _world: &Simulator) -> usize {
        1
    }

    /// One run on `world` for each seed. A run's numbers do not depend on the others.
    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Box<dyn Batch + 'a> {
        Box::new(OneByOne::new(self, world, seeds))
    }
}

/// Runs that advance together, numbered in the order of their seeds.
pub trait Batch {
    /// Takes `steps` more steps in every run.
    fn advance(&mut self, steps: u64);

    /// What `run` has learned so far.
    fn estimate(&self, run: usize) -> Estimate;

    /// The totals of `run` so far.
    fn tally(&self, run: usize) -> Tally;
}

/// The plain batch, in which each learner takes its steps alone.
pub(crate) struct OneByOne<'a>(Vec<(Box<dyn Learner>, Episodes<'a>, Tally)>);

impl<'a> OneByOne<'a> {
    pub fn new(
        algorithm: &(impl Algorithm + ?Sized),
        world: &'a Simulator,
        seeds: &[Seed],
    ) -> Self {
        let task = Task::of(world);
        let run = |&seed| (algorithm.learner(&task, seed), world.episodes(seed), Tally::default());
        Self(seeds.iter().map(run).collect())
    }
}

impl Batch for OneByOne<'_> {
    fn advance(&mut self, steps: u64) {
        for (learner, episodes, tally) in &mut self.0 {
            learner.train(episodes, steps, tally);
        }
    }

    fn estimate(&self, run: usize) -> Estimate {
        self.0[run].0.estimate()
    }

    fn tally(&self, run: usize) -> Tally {
        self.0[run].2
    }
}

/// An algorithm made of a target and a function that makes learners.
pub(crate) struct Recipe<F> {
    pub target: Target,
    pub make: F,
}

impl<L: Learner + 'static, F: Fn(&Task, Seed) -> L + Send + Sync> Algorithm for Recipe<F> {
    fn target(&self) -> Target {
        self.target.clone()
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Box::new((self.make)(task, seed))
    }
}
