//! A batch of runs, as its user sees it. Each has a learner of its own, or all share one, which is
//! called once for a step of them all.

use mdp_core::random::Seed;
use mdp_core::{PairTable, Simulator, Starts, Transition};

use super::Algorithm;
use super::episodes::{Budget, Episodes, Failure, Tally, World};
use crate::learner::{Estimate, Learner, Target, Task, Update};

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

/// Like a [`Learner`], with an entry for each run. It suits code that is slow to call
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
