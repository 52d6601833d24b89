//! Makes an algorithm of a method, or of a one-step rule.

use fearless_simd::Level;
use mdp_core::Simulator;
use mdp_core::random::Seed;

use crate::agent::{Agent, AgentSettings, Agents, Control};
use crate::algorithm::Algorithm;
use crate::engine::{self, Advance, Batch, TabularRuns};
use crate::lanes::{GROUP, MAX_RUNS};
use crate::learner::{Hints, Learner, Task};
use crate::method::Method;
use crate::rule::Rule;
use crate::step_size::StepSize;
use crate::target::{Aim, Criteria, Target};

/// The most memory that the runs of one batch take.
const MAX_BYTES: usize = 1 << 28;

type Make<M> = dyn Fn(&Agent, Seed) -> M + Send + Sync;
type Memory = dyn Fn(&Simulator) -> usize + Send + Sync;

/// The algorithm that learns a table by a [`Method`]. Its runs advance together, in vector lanes.
pub struct Tabular<M> {
    settings: AgentSettings,
    aim: Aim,
    criteria: Criteria,
    make: Box<Make<M>>,
    memory: Box<Memory>,
    /// The fastest number of runs in a batch, by the bytes of one.
    max_runs: fn(usize) -> usize,
    advance: Advance<M>,
    /// A batch has a multiple of this many methods.
    together: usize,
}

impl<M: Method> Tabular<M> {
    /// `make` gives the method of each run, from the run's new agent and its seed.
    pub fn new(
        settings: impl Into<AgentSettings>,
        aim: Aim,
        make: impl Fn(&Agent, Seed) -> M + Send + Sync + 'static,
    ) -> Self {
        Self {
            settings: settings.into(),
            aim,
            criteria: Criteria::DISCOUNTED,
            make: Box::new(make),
            memory: Box::new(|_| 0),
            max_runs: |_| MAX_RUNS,
            advance: |lockstep, methods, steps| lockstep.advance(methods, steps),
            together: 1,
        }
    }

    /// Says how many bytes one run's method may keep, so that a batch stays within bounds.
    pub fn keeping(self, bytes: impl Fn(&Simulator) -> usize + Send + Sync + 'static) -> Self {
        Self { memory: Box::new(bytes), ..self }
    }

    /// Says that the method spends most of its time in memory of its own, so that its runs are faster
    /// one at a time, each with the whole cache.
    pub fn alone(self) -> Self {
        self.in_batches_of(|_| 1)
    }

    /// Limits a batch to `max_runs`, which is given the bytes of one run.
    pub(crate) fn in_batches_of(self, max_runs: fn(usize) -> usize) -> Self {
        Self { max_runs, ..self }
    }

    /// Gives each agent so many tables, one after another in its values.
    pub(crate) fn with_tables(self, tables: usize) -> Self {
        Self { settings: AgentSettings { tables, ..self.settings }, ..self }
    }

    /// Lets runs in lockstep `advance` by a vector form of the update.
    pub(crate) fn in_lanes(self, advance: Advance<M>) -> Self {
        Self { advance, ..self }
    }

    pub(crate) fn runs(&self, task: &Task, hints: &Hints, seeds: &[Seed]) -> TabularRuns<M> {
        let mut agents = Agents::new(&self.settings, task, hints, seeds);
        let lanes =
            if seeds.len() > 1 { seeds.len().next_multiple_of(self.together) } else { seeds.len() };
        let runs = (0..lanes).map(|lane| lane.min(seeds.len() - 1));
        TabularRuns {
            methods: runs.map(|run| (self.make)(&agents.get(run), seeds[run])).collect(),
            committed: vec![None; seeds.len()],
            agents,
            advance: self.advance,
            level: Level::new(),
        }
    }
}

impl<M: Method> Algorithm for Tabular<M> {
    fn target(&self) -> Target {
        match (self.aim, self.settings.behaviour.on_policy_target()) {
            (Aim::OnPolicy, target) | (_, target @ Target::PolicyValues(_)) => target,
            (Aim::OffPolicy, _) => Target::Optimal,
            (Aim::Unknown, _) => Target::Unknown,
        }
    }

    fn criteria(&self) -> Criteria {
        self.criteria
    }

    fn step_size(&self) -> Option<StepSize> {
        Some(self.settings.alpha)
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        self.learner_with(task, &Hints::default(), seed)
    }

    fn learner_with(&self, task: &Task, hints: &Hints, seed: Seed) -> Box<dyn Learner> {
        Box::new(self.runs(task, hints, &[seed]))
    }

    fn batch_size(&self, world: &Simulator) -> usize {
        // A value and a count for each pair.
        let numbers = 2 * self.settings.tables * world.shape().pairs();
        let bytes = numbers * size_of::<f64>() + (self.memory)(world);
        match (MAX_BYTES / bytes).clamp(1, (self.max_runs)(bytes)) {
            runs @ ..GROUP => runs,
            runs => runs / GROUP * GROUP,
        }
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Box<dyn Batch + 'a> {
        let runs = self.runs(&Task::of(world), &Hints::of(world), seeds);
        engine::batch(world, &self.target(), seeds, runs)
    }
}

/// The algorithm that applies a [`Rule`] once after each step, as vector instructions.
pub struct OneStep<R>(pub(crate) Tabular<R>);

impl<R: Rule> OneStep<R> {
    /// Learns by `rule`, with the step size and exploration of `control`.
    pub fn new(rule: R, control: Control) -> Self {
        Self(Tabular {
            criteria: R::CRITERIA,
            advance: engine::advance_by_rule,
            together: GROUP,
            ..Tabular::new(control, R::AIM, move |_, _| rule.clone())
        })
    }
}

impl<R: Rule> Algorithm for OneStep<R> {
    fn target(&self) -> Target {
        self.0.target()
    }

    fn criteria(&self) -> Criteria {
        self.0.criteria()
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        self.0.learner(task, seed)
    }

    fn learner_with(&self, task: &Task, hints: &Hints, seed: Seed) -> Box<dyn Learner> {
        self.0.learner_with(task, hints, seed)
    }

    fn batch_size(&self, world: &Simulator) -> usize {
        self.0.batch_size(world)
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Box<dyn Batch + 'a> {
        self.0.batch(world, seeds)
    }
}
