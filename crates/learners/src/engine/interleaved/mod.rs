//! Several runs of one tabular method, which take turns in short passes: all step, all update, all
//! choose. No run waits for another, so the processor works on several at once.
//!
//! A method's own code is the same as when it runs alone.

mod choices;
mod per_run;
mod steps;

use fearless_simd::{Level, Simd, dispatch};

use super::Budget;
use super::episodes::{Episodes, NEAR_BYTES, World};
use crate::learner::{Agent, AgentSlice, Experience, Method};
use crate::prefetch::prefetch;
use choices::ActionChoices;
use per_run::runs_in;
use steps::Steps;

pub(super) use per_run::{GROUP, MAX_RUNS};

/// Up to [`MAX_RUNS`] runs that take each pass together.
pub(super) struct Team<'a> {
    steps: Steps<'a>,
    choices: ActionChoices,
    agents: AgentSlice<'a>,
    updates: Box<dyn Updates + 'a>,
    chooses_first: bool,
    /// Whether α has a clock.
    is_timed: bool,
    /// Whether the tables or the outcomes are worth fetching ahead.
    is_far: bool,
}

impl<'a> Team<'a> {
    /// `chosen` holds the next action of each run.
    pub fn new<M: Method>(
        world: World<'a>,
        runs: &'a mut [Episodes],
        agents: AgentSlice<'a>,
        methods: &'a mut [M],
        chosen: &[usize],
    ) -> Self {
        let steps = Steps::new(world, runs, chosen);
        let (choices, updates) = (ActionChoices::new(&agents), updates(methods, &agents));
        let is_far = world.is_far() || size_of_val(agents.numbers) > 2 * NEAR_BYTES;
        let is_timed = agents.alphas[0].is_timed();
        Self { steps, choices, agents, updates, chooses_first: M::CHOOSES_FIRST, is_timed, is_far }
    }

    /// Hands back to each run what it needs to go on alone. Returns its next state and action.
    pub fn finish(self) -> Vec<(usize, usize)> {
        for (run, explorer) in self.agents.explorers.iter_mut().enumerate() {
            explorer.stream = self.choices.streams.of(run);
        }
        self.steps.finish()
    }

    /// Takes a step in each run, and starts to load what learning from it will read.
    #[inline(always)]
    fn step(&mut self, simd: impl Simd) {
        self.steps.act(simd);
        self.choices.streams.draw(simd);
        self.steps.arrive(simd);
        if self.is_far {
            prefetch_values(&self.agents, &self.steps);
            self.steps.prefetch_states();
        }
    }

    /// Learns from that step, and chooses the next action.
    #[inline(always)]
    fn learn_and_choose(&mut self, simd: impl Simd) {
        let Self { steps, choices, agents, updates, chooses_first, .. } = self;
        updates.prepare(agents, steps);
        if choices.counts {
            choices.observe(agents, steps);
        }
        if !*chooses_first {
            updates.update(agents, steps);
            steps.restart();
        }
        choices.choose(simd, agents, steps, None);
        if *chooses_first {
            updates.update(agents, steps);
            // The first action of an episode is chosen after the updates of the one before.
            if steps.ended != 0 {
                steps.restart();
                choices.choose(simd, agents, steps, Some(steps.ended));
            }
        }
        if self.is_timed {
            tick_alphas(agents, steps);
        }
    }
}

/// Advances the `teams` until one of their runs has spent `budget`, with the instructions of `level`.
pub(super) fn play(level: Level, teams: &mut [Team], budget: Budget) {
    dispatch!(level, simd => take_turns(simd, teams, budget));
}

#[inline(always)]
fn take_turns(simd: impl Simd, teams: &mut [Team], budget: Budget) {
    while let Some(steps @ 1..) = teams.iter().map(|team| team.steps.allowance(budget)).min() {
        // A team's turn ends with its step, so that what it asks for arrives during the others' turns.
        for turn in 0..=steps {
            for team in &mut *teams {
                if turn > 0 {
                    team.learn_and_choose(simd);
                }
                if turn < steps {
                    team.step(simd);
                }
            }
        }
    }
}

/// Starts to load the row of each new state, and the count of the pair that led to it.
#[inline(never)]
fn prefetch_values(agents: &AgentSlice, steps: &Steps) {
    let AgentSlice { ref numbers, rows, predicts, counted, stride, .. } = *agents;
    let (entries, next) =
        if predicts { (&steps.from, &steps.state) } else { (&steps.entry, &steps.row) };
    for ((table, &entry), &next) in numbers.chunks_exact(stride).zip(entries).zip(next) {
        prefetch(table, next as usize, rows.width);
        prefetch(table, counted + entry as usize, 1);
    }
}

/// Moves each α on past the latest step.
#[inline(never)]
fn tick_alphas(agents: &mut AgentSlice, steps: &Steps) {
    let mut previous = None;
    for (run, alpha) in (0..MAX_RUNS).zip(&mut *agents.alphas) {
        alpha.tick_after(steps.is_last(run), previous);
        previous = Some(&*alpha);
    }
}

/// The methods of some runs, whatever their type.
trait Updates {
    /// [`Method::prepare`] in each run.
    fn prepare(&mut self, agents: &mut AgentSlice, steps: &Steps);

    /// [`Method::update`] in each run, and [`Method::end_episode`] in those whose episode has ended.
    fn update(&mut self, agents: &mut AgentSlice, steps: &Steps);
}

/// `methods`, compiled apart for the common kinds of agent, so that loops over a row unroll and the
/// step size stays in registers.
fn updates<'a, M: Method>(methods: &'a mut [M], agents: &AgentSlice) -> Box<dyn Updates + 'a> {
    fn of_width<'a, M: Method, const WIDTH: usize>(
        methods: &'a mut [M],
        counts: bool,
    ) -> Box<dyn Updates + 'a> {
        match counts {
            true => Box::new(Specialised::<M, WIDTH, true>(methods)),
            false => Box::new(Specialised::<M, WIDTH, false>(methods)),
        }
    }
    let counts = agents.counted > 0;
    match agents.rows.width {
        _ if agents.alphas[0].is_timed() => of_width::<M, 0>(methods, counts),
        _ if agents.predicts => of_width::<M, 1>(methods, counts),
        2 => of_width::<M, 2>(methods, counts),
        4 => of_width::<M, 4>(methods, counts),
        6 => of_width::<M, 6>(methods, counts),
        _ => of_width::<M, 0>(methods, counts),
    }
}

/// `COUNTS` says whether α counts visits. `WIDTH` is that of the rows, which is 1 for a predictor,
/// and then α has no other clock. A `WIDTH` of 0 serves any agent.
struct Specialised<'a, M, const WIDTH: usize, const COUNTS: bool>(&'a mut [M]);

impl<M: Method, const WIDTH: usize, const COUNTS: bool> Updates
    for Specialised<'_, M, WIDTH, COUNTS>
{
    fn prepare(&mut self, agents: &mut AgentSlice, steps: &Steps) {
        for (run, method, mut agent) in self.each(agents) {
            let step = experience(steps, run, &agent, false);
            method.prepare(&mut agent, &step);
        }
    }

    fn update(&mut self, agents: &mut AgentSlice, steps: &Steps) {
        for (run, method, mut agent) in self.each(agents) {
            let step = experience(steps, run, &agent, M::CHOOSES_FIRST);
            method.update(&mut agent, &step);
        }
        for run in runs_in(steps.ended) {
            let agent = Self::specialise(agents).into_agents().nth(run);
            if let (Some(method), Some(mut agent)) = (self.0.get_mut(run), agent) {
                let last = experience(steps, run, &agent, false);
                method.end_episode(&mut agent, &last);
            }
        }
    }
}

impl<M, const WIDTH: usize, const COUNTS: bool> Specialised<'_, M, WIDTH, COUNTS> {
    /// Each run, with its method and its agent.
    #[inline(always)]
    fn each<'s>(
        &'s mut self,
        agents: &'s mut AgentSlice,
    ) -> impl Iterator<Item = (usize, &'s mut M, Agent<'s>)> {
        let shared = agents.alphas[0];
        (0..MAX_RUNS).zip(&mut *self.0).zip(Self::specialise(agents).into_agents()).map(
            #[inline(always)]
            move |((run, method), agent)| {
                (
                    run,
                    method,
                    if WIDTH > 0 || COUNTS { Agent { alpha: shared, ..agent } } else { agent },
                )
            },
        )
    }

    /// The same `agents`, with constants in place of the numbers that the compiler should see.
    #[inline(always)]
    fn specialise<'s>(agents: &'s mut AgentSlice) -> AgentSlice<'s> {
        let mut agents = agents.reborrow();
        match WIDTH {
            0 => {}
            1 => (agents.predicts, agents.rows) = (true, agents.rows.as_full(1)),
            _ => (agents.predicts, agents.rows.width) = (false, WIDTH),
        }
        agents.counted = if COUNTS { agents.length } else { 0 };
        agents
    }
}

/// The latest step of `run`, with its places in the table of `agent`.
#[inline(always)]
fn experience(steps: &Steps, run: usize, agent: &Agent, has_chosen: bool) -> Experience {
    let transition = steps.transition(run);
    let mut next_entry = has_chosen.then_some(steps.next_entry[run] as usize);
    if steps.is_cut(run) {
        std::hint::cold_path();
        next_entry = None;
    }
    Experience {
        entry: if agent.predicts { transition.state } else { steps.entry[run] as usize },
        successor: steps.state[run] as usize,
        discount: steps.discount[run],
        next_entry,
        transition,
    }
}
