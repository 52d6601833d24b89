//! Runs that share one learner, which is called once for a step of them all.

use mdp_core::random::Seed;
use mdp_core::{Simulator, Transition};

use super::batch::{Batch, Estimates, Learners};
use super::episodes::Episodes;
use super::tally::{Budget, Failure};
use super::world::World;
use crate::learner::Target;

/// Like a [`Learner`](crate::Learner), with an entry for each run. It suits code that is slow to call
/// but quick on arrays, such as numpy's.
pub trait Lockstep: Estimates + Sized + 'static {
    /// A legal action for each of the `states`, or else `None` if the learner cannot go on.
    fn act(&mut self, states: &[usize]) -> Option<Vec<usize>>;

    /// Learns from a step of each run.
    fn observe(&mut self, steps: &[Transition]);

    /// One run on `world` for each seed. They all stop together, so only a budget of steps applies.
    fn into_batch<'a>(self, world: &'a Simulator, target: &Target, seeds: &[Seed]) -> Batch<'a> {
        Batch::new(self, target, world, seeds)
    }
}

impl<L: Lockstep> Learners for L {
    fn play(&mut self, world: World, runs: &mut [Episodes], budget: Budget) -> Result<(), Failure> {
        let is_spent = |run: &Episodes| budget.is_spent(&run.tally);
        let (mut states, mut steps) = (Vec::new(), Vec::new());
        while !runs.iter().all(is_spent) {
            if runs.iter().any(is_spent) {
                return Err(Failure::Unequal);
            }
            states.clear();
            states.extend(runs.iter().map(|run| run.state));
            let actions = self.act(&states).ok_or(Failure::Abandoned)?;
            steps.clear();
            for (run, action) in runs.iter_mut().zip(actions) {
                steps.push(run.step(world, action)?);
            }
            self.observe(&steps);
        }
        Ok(())
    }
}
