//! Many seeds of a one-step learner, advanced together in vector lanes.
//!
//! One run is a chain of dependent loads and unpredictable branches. Many runs are independent, so
//! they advance in passes, without branches: all choose, all step, all update. Only drawing, argmax
//! and sampling are written for vectors here. The update is the learner's own rule, and every run
//! gets the same bits as it would alone.

mod choose;
mod control;
mod double;
mod memory;
mod prediction;
mod starts;
mod streams;
mod table;
#[cfg(test)]
mod tests;
mod vector;
mod world;

use fearless_simd::{Level, Simd, dispatch};
use mdp_core::Simulator;
use mdp_core::random::Seed;

use crate::{Batch, Estimate, Tally};
pub(crate) use control::Controllers;
pub(crate) use double::DoubleControllers;
pub(crate) use prediction::Predictors;
use vector::{Group, MOST_RUNS, Span, specialise};
use world::World;

/// Fewer runs than this are faster one by one.
const FEWEST_RUNS: usize = 3;
/// A state with more actions than this would waste too much room in the others' rows.
const MOST_ACTIONS: usize = 64;
/// The most memory that the tables of one batch take.
const MOST_BYTES: usize = 1 << 28;

/// The learners of one batch, one in each lane. `width` is the world's, as a constant if it can be.
pub(crate) trait Agents: Sized + 'static {
    type Settings;

    /// How many numbers a run keeps for each state, unless lanes do not suit these settings.
    fn numbers_per_state(settings: &Self::Settings, width: usize) -> Option<usize>;

    fn new(settings: &Self::Settings, world: &World, seeds: &[Seed]) -> Self;

    /// Draws the words, and works out the schedules, for the step that `world` has reached.
    fn tick(&mut self, world: &World);

    /// Works out where the values of s′, and of the state after any restart, are.
    fn locate<S: Simd>(&mut self, g: Group<S>, world: &World);

    /// Chooses the next actions.
    fn choose<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize);

    /// Learns from the latest step, and chooses the next actions.
    fn respond<S: Simd>(&mut self, span: Span<S>, world: &mut World, width: usize);

    fn estimate(&self, world: &World, run: usize) -> Estimate;
}

/// How many runs fit in one batch. It is 1 if lanes do not suit these settings or this model.
pub(crate) fn batch_size<A: Agents>(settings: &A::Settings, simulator: &Simulator) -> usize {
    let width = world::width(simulator);
    A::numbers_per_state(settings, width)
        .filter(|_| width <= MOST_ACTIONS)
        .map(|numbers| MOST_BYTES / (simulator.shape().states() * numbers * size_of::<f64>()))
        .filter(|&runs| runs >= FEWEST_RUNS)
        .map_or(1, |runs| runs.min(MOST_RUNS))
}

/// The runs of `seeds` in lanes, if that is the faster way.
pub(crate) fn batch<'a, A: Agents>(
    settings: &A::Settings,
    simulator: &'a Simulator,
    seeds: &[Seed],
) -> Option<Box<dyn Batch + 'a>> {
    let suits = seeds.len() >= FEWEST_RUNS && batch_size::<A>(settings, simulator) > 1;
    suits.then(|| Box::new(Runs::<A>::new(Level::new(), settings, simulator, seeds)) as _)
}

/// Any number of runs, in as many sets of lanes as they need.
struct Runs<'a, A>(Vec<(World<'a>, A)>);

impl<'a, A: Agents> Runs<'a, A> {
    fn new(level: Level, settings: &A::Settings, simulator: &'a Simulator, seeds: &[Seed]) -> Self {
        let per_state = A::numbers_per_state(settings, world::width(simulator))
            .expect("lanes suit the settings");
        let begin = |seeds| {
            let mut world = World::new(level, simulator, seeds, per_state);
            let mut agents = A::new(settings, &world, seeds);
            dispatch!(level, simd => choose_first(simd, &mut world, &mut agents));
            (world, agents)
        };
        Self(seeds.chunks(MOST_RUNS).map(begin).collect())
    }
}

impl<A: Agents> Batch for Runs<'_, A> {
    fn advance(&mut self, steps: u64) {
        for (world, agents) in &mut self.0 {
            dispatch!(world.level, simd => advance(simd, world, agents, steps));
        }
    }

    fn estimate(&self, run: usize) -> Estimate {
        let (world, agents) = &self.0[run / MOST_RUNS];
        agents.estimate(world, run % MOST_RUNS)
    }

    fn tally(&self, run: usize) -> Tally {
        self.0[run / MOST_RUNS].0.tally(run % MOST_RUNS)
    }
}

#[inline(always)]
fn choose_first<S: Simd>(simd: S, world: &mut World, agents: &mut impl Agents) {
    let all = Span::of(simd, world.runs);
    agents.tick(world);
    for g in all {
        agents.locate(g, world);
    }
    agents.choose(all, world, world.width);
}

#[inline(always)]
fn advance<S: Simd>(simd: S, world: &mut World, agents: &mut impl Agents, steps: u64) {
    let (all, width) = (Span::of(simd, world.runs), world.width);
    // With a large table, each group asks for its next outcomes as soon as its own rows have come.
    let together = if world.is_large() { 1 } else { MOST_RUNS };
    for _ in 0..steps {
        world.step(
            all,
            #[inline(always)]
            |g, world| agents.locate(g, world),
        );
        agents.tick(world);
        for span in all.split(together) {
            specialise!(S, width in [2, 4, 6, 8] => agents.respond(span, world, width));
        }
    }
}
