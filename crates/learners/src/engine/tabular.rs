//! Makes an algorithm of a method, or of a one-step rule.

use fearless_simd::Level;
use mdp_core::Simulator;
use mdp_core::random::Seed;

use super::interleaved::{GROUP, MAX_RUNS};
use super::runs::TabularRuns;
use super::{Algorithm, Batch};
use crate::learner::{
    Agent, AgentSettings, Agents, Aim, Clock, Control, Criteria, Learner, Method, Rule, StepSize,
    Target, Task,
};

/// The most memory that the runs of one batch take.
const MAX_BYTES: usize = 1 << 28;
/// A thread's share of a processor's last cache.
const CACHE_BYTES: usize = 1 << 23;

type Make<M> = dyn Fn(&Agent, Seed) -> M + Send + Sync;
type Memory = dyn Fn(&Simulator) -> usize + Send + Sync;

/// The algorithm that learns a table by a [`Method`]. Its runs are interleaved.
pub struct Tabular<M> {
    settings: AgentSettings,
    target: Target,
    criteria: Criteria,
    make: Box<Make<M>>,
    memory: Box<Memory>,
    /// The most runs in a batch if two groups of them fit in the cache, and if it does not.
    max_runs: (usize, usize),
}

impl<M: Method> Tabular<M> {
    /// `make` gives the method of each run, from the run's new agent and its seed.
    pub fn new(
        settings: impl Into<AgentSettings>,
        aim: Aim,
        make: impl Fn(&Agent, Seed) -> M + Send + Sync + 'static,
    ) -> Self {
        let settings = settings.into();
        let target = match (aim, settings.behaviour.on_policy_target()) {
            (Aim::OnPolicy, target) | (_, target @ Target::PolicyValues(_)) => target,
            (Aim::OffPolicy, _) => Target::Optimal,
            (Aim::Unknown, _) => Target::Unknown,
        };
        Self {
            settings,
            target,
            criteria: Criteria::DISCOUNTED,
            make: Box::new(make),
            memory: Box::new(|_| 0),
            max_runs: (MAX_RUNS, MAX_RUNS),
        }
    }

    /// Gives it a `target` that its aim and its behaviour do not imply.
    pub fn converging_to(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Says how many bytes one run's method may keep, so that a batch stays within bounds.
    pub fn keeping(self, bytes: impl Fn(&Simulator) -> usize + Send + Sync + 'static) -> Self {
        Self { memory: Box::new(bytes), ..self }
    }

    /// Says that the method spends most of its time in memory of its own, so that its runs are faster
    /// one at a time, each with the whole cache.
    pub fn alone(self) -> Self {
        Self { max_runs: (1, 1), ..self }
    }

    /// The same, but only if two groups of its runs do not fit in the cache.
    pub(crate) fn alone_if_large(self) -> Self {
        Self { max_runs: (2 * GROUP, 1), ..self }
    }

    /// A batch that uses the vector instructions of `level`, so that a test can try each.
    #[doc(hidden)]
    pub fn batch_with<'a>(&self, level: Level, world: &'a Simulator, seeds: &[Seed]) -> Batch<'a> {
        Batch::new(self.runs(&Task::of(world), seeds, level), &self.target, world, seeds)
    }

    fn runs(&self, task: &Task, seeds: &[Seed], level: Level) -> TabularRuns<M> {
        let mut agents = Agents::new(&self.settings, task, seeds);
        let runs = seeds.iter().enumerate();
        let methods = runs.map(|(run, &seed)| (self.make)(&agents.get(run), seed)).collect();
        TabularRuns { agents, methods, committed: vec![None; seeds.len()], level }
    }
}

impl<M: Method> Algorithm for Tabular<M> {
    fn target(&self) -> Target {
        self.target.clone()
    }

    fn criteria(&self) -> Criteria {
        self.criteria
    }

    fn step_size(&self) -> Option<StepSize> {
        Some(self.settings.alpha)
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Box::new(self.runs(task, &[seed], Level::new()))
    }

    fn batch_size(&self, world: &Simulator) -> usize {
        // Each entry has a value, and perhaps a count.
        let (shape, predicts) = (world.shape(), matches!(self.target(), Target::PolicyValues(_)));
        let entries = if predicts { shape.states() } else { shape.pairs() };
        let counts = self.settings.alpha.schedule(&Task::of(world)).clock() == Some(Clock::Visits);
        let numbers = (1 + usize::from(counts)) * entries;
        let bytes = numbers * size_of::<f64>() + (self.memory)(world);
        // Fewer runs are faster if they then stay in the cache. If two groups would not, more runs
        // overlap more of their waits for memory.
        let runs = match CACHE_BYTES / bytes {
            fit if fit >= 2 * GROUP => fit.min(self.max_runs.0),
            _ => (MAX_BYTES / bytes).clamp(1, self.max_runs.1),
        };
        match runs {
            runs @ ..GROUP => runs,
            runs => runs / GROUP * GROUP,
        }
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Batch<'a> {
        self.batch_with(Level::new(), world, seeds)
    }
}

/// Makes the algorithm that applies a [`Rule`] once after each step.
pub struct OneStep;

impl OneStep {
    /// Learns by `rule`, with the step size and exploration of `control`.
    #[allow(clippy::new_ret_no_self, reason = "a rule is one kind of tabular method")]
    pub fn new<R: Rule>(rule: R, control: Control) -> Tabular<R> {
        Tabular { criteria: R::CRITERIA, ..Tabular::new(control, R::AIM, move |_, _| rule.clone()) }
    }
}
