//! A batch of runs, as its user sees it.

use mdp_core::random::Seed;
use mdp_core::{PairTable, Simulator, Starts};

use super::Algorithm;
use super::episodes::Episodes;
use super::tally::{Budget, Failure, Tally};
use super::world::World;
use crate::learner::{Estimate, Learner, Target, Task};

/// Runs that advance together, numbered in the order of their seeds.
///
/// A run's numbers depend neither on the other runs nor on where it has paused.
pub struct Batch<'a> {
    world: World<'a>,
    runs: Vec<Episodes>,
    learners: Box<dyn Learners>,
}

impl<'a> Batch<'a> {
    /// A [learner](Algorithm::learner) of `algorithm` for each seed. They are played one by one.
    pub fn one_by_one(
        algorithm: &(impl Algorithm + ?Sized),
        world: &'a Simulator,
        seeds: &[Seed],
    ) -> Self {
        let task = Task::of(world);
        let learners: Vec<_> = seeds.iter().map(|&seed| algorithm.learner(&task, seed)).collect();
        Self::new(learners, &algorithm.target(), world, seeds)
    }

    /// The runs of `learners`, which aim at `target`, on `simulator`.
    pub(super) fn new(
        learners: impl Learners + 'static,
        target: &Target,
        simulator: &'a Simulator,
        seeds: &[Seed],
    ) -> Self {
        // V holds only for the learner's own choices, so it must follow its policy from the first step.
        let draws_first_action = simulator.starts() == Starts::Exploring && !target.is_by_state();
        let world = World::new(simulator, draws_first_action);
        let runs = seeds.iter().map(|&seed| Episodes::new(&world, seed)).collect();
        Self { world, runs, learners: Box::new(learners) }
    }

    /// Advances each run until its own totals reach `budget`.
    pub fn advance_to(&mut self, budget: Budget) -> Result<(), Failure> {
        self.learners.play(self.world, &mut self.runs, budget)
    }

    /// Takes `steps` more steps in the run that is furthest on, and brings the others level with it.
    ///
    /// # Panics
    /// If a learner fails.
    pub fn advance(&mut self, steps: u64) {
        let taken = self.runs.iter().map(|run| run.tally.steps).max().unwrap_or(0);
        if let Err(failure) = self.advance_to(Budget::steps(taken.saturating_add(steps))) {
            panic!("{failure}");
        }
    }

    /// What `run` has learned so far.
    pub fn estimate(&self, run: usize) -> Estimate {
        self.learners.estimate(run)
    }

    /// The policy of `run`, if its learner has [one of its own](Learner::policy).
    pub fn policy(&self, run: usize) -> Option<PairTable<f64>> {
        self.learners.policy(run)
    }

    /// The estimate of the average reward in `run`, if its learner has one.
    pub fn gain(&self, run: usize) -> Option<f64> {
        self.learners.gain(run)
    }

    /// The totals of `run` so far.
    pub fn tally(&self, run: usize) -> Tally {
        let tally = self.runs[run].tally;
        Tally { updates: tally.steps + self.learners.extra_updates(run), ..tally }
    }

    /// Counts the real steps of each pair from now on.
    pub fn count_visits(&mut self) {
        let entries = self.world.forced_offset() + self.world.entries();
        self.runs.iter_mut().for_each(|run| run.visits.resize(entries, 0));
    }

    /// Those counts, if they were asked for.
    pub fn visits(&self, run: usize) -> Option<PairTable<u64>> {
        let forced = self.world.forced_offset();
        self.by_pair(run, |visits| visits[0] + if forced > 0 { visits[forced] } else { 0 })
    }

    /// The same counts, without the first actions that exploring starts forced on the learner.
    pub fn chosen_visits(&self, run: usize) -> Option<PairTable<u64>> {
        self.by_pair(run, |visits| visits[0])
    }

    /// A table of what `count` reads from the visits of `run`, when they begin at each pair's entry.
    fn by_pair(&self, run: usize, count: impl Fn(&[u64]) -> u64) -> Option<PairTable<u64>> {
        let (visits, rows) = (&self.runs[run].visits, self.world.rows);
        let count = |state, action| count(&visits[rows.of(state).start + action..]);
        (!visits.is_empty()).then(|| PairTable::from_fn(self.world.simulator.shape(), count))
    }
}

/// What each of several runs has learned. The functions are those of a [`Learner`].
#[allow(missing_docs, reason = "`Learner` documents each of them")]
pub trait Estimates {
    fn estimate(&self, run: usize) -> Estimate;

    fn policy(&self, run: usize) -> Option<PairTable<f64>>;

    fn gain(&self, run: usize) -> Option<f64>;

    fn extra_updates(&self, _run: usize) -> u64 {
        0
    }
}

/// The learners of a batch, one for each run.
pub(super) trait Learners: Estimates {
    /// Advances each of the `runs` to `budget`.
    fn play(&mut self, world: World, runs: &mut [Episodes], budget: Budget) -> Result<(), Failure>;
}

impl Learners for Vec<Box<dyn Learner>> {
    fn play(&mut self, world: World, runs: &mut [Episodes], budget: Budget) -> Result<(), Failure> {
        let mut runs = runs.iter_mut().zip(self);
        runs.try_for_each(|(episodes, learner)| episodes.play(world, &mut **learner, budget))
    }
}

impl Estimates for Vec<Box<dyn Learner>> {
    fn estimate(&self, run: usize) -> Estimate {
        self[run].estimate()
    }

    fn policy(&self, run: usize) -> Option<PairTable<f64>> {
        self[run].policy()
    }

    fn gain(&self, run: usize) -> Option<f64> {
        self[run].gain()
    }

    fn extra_updates(&self, run: usize) -> u64 {
        self[run].extra_updates()
    }
}
