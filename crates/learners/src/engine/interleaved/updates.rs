//! The passes in which the method of each interleaved run learns from its latest step.

use super::per_run::{MAX_RUNS, runs_in};
use super::steps::Steps;
use crate::learner::{Agent, AgentSlice, Experience, Method};

/// The methods of some runs, whatever their type.
pub trait Updates {
    /// [`Method::prepare`] in each run.
    fn prepare(&mut self, agents: &mut AgentSlice, steps: &Steps);

    /// [`Method::update`] in each run, and [`Method::end_episode`] in those whose episode has ended.
    fn update(&mut self, agents: &mut AgentSlice, steps: &Steps);
}

/// `methods`, compiled apart for the common kinds of agent, so that loops over a row unroll and the
/// step size stays in registers.
pub fn updates<'a, M: Method>(methods: &'a mut [M], agents: &AgentSlice) -> Box<dyn Updates + 'a> {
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
