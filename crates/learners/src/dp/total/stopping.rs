//! The sign of the best gain in end components whose steps both pay and cost.
//!
//! The agent may stop anywhere for 0, each step is charged a margin for the rounding of its own
//! numbers, and policy iteration is run. If it ever prefers not to stop at all, every step of that
//! loop has a positive advantage, so the loop earns. Otherwise it ends with a potential h under
//! which no advantage is above its margin. A loop's gain is the mean of its advantages, so then no
//! loop earns more than rounding, and one that breaks even is made of pairs with advantage 0.

use mdp_core::bellman;
use mdp_core::graph::{EndComponents, Graph, NONE};

use super::sign::input_error;
use crate::dp::error::SolveError;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::reward_size;
use crate::dp::options::Progress;
use crate::dp::precise::{EvaluationOutcome, Expansion, PreciseIteration};

/// Every margin is at least this share of the smallest reward, or digits would be sought for ever.
const MIN_MARGIN: f64 = 1e-40;

pub struct Stopping<'a> {
    model: &'a InexactMdp<'a>,
    components: &'a EndComponents,
    /// By state: whether the gain of its end component is in question.
    open: Vec<bool>,
    iteration: PreciseIteration<'a>,
    min_margin: f64,
}

/// The loops that break even, and a potential under which each of their steps pays 0.
pub struct EvenLoops {
    pub components: EndComponents,
    /// By state: h, less that of the leader of its component. It is 0 outside them.
    pub potential: Vec<f64>,
    /// By state: how far the rounding of the rewards may move its potential.
    pub slack: Vec<f64>,
}

impl<'a> Stopping<'a> {
    pub fn new(model: &'a InexactMdp<'a>, components: &'a EndComponents, open: Vec<bool>) -> Self {
        let sizes = (0..model.mdp.shape().pairs()).map(|pair| reward_size(&model.mdp, pair));
        let min_margin = MIN_MARGIN * sizes.filter(|&size| size > 0.0).fold(f64::MAX, f64::min);
        let iteration = PreciseIteration::new(model, vec![NONE; open.len()]);
        Self { model, components, open, iteration, min_margin }
    }

    /// Goes on, without the `earning` states, until no action is better than the present one.
    /// Returns early with any states, and their actions, that are proven to go round and earn.
    pub fn search(
        &mut self,
        earning: &[bool],
        progress: &Progress,
    ) -> Result<Vec<(usize, u32)>, SolveError> {
        for state in (0..earning.len()).filter(|&state| earning[state]) {
            self.open[state] = false;
            (self.iteration.actions[state], self.iteration.values[state]) =
                (NONE, Expansion::default());
        }
        let (model, least) = (self.model, self.min_margin);
        let charge = |at: &PreciseIteration, state, pair, error| {
            -margin(model, at, state, pair, error) - least
        };
        while !progress.is_cancelled() {
            let recurrent = self.iteration.chain().recurrent_states();
            let looping: Vec<usize> =
                (0..recurrent.len()).filter(|&state| recurrent[state]).collect();
            if !looping.is_empty() {
                let earns = |&state: &usize| {
                    let advantage = self
                        .iteration
                        .taken(state)
                        .map(|pair| self.iteration.advantage(state, pair));
                    advantage.is_some_and(|advantage| advantage.value > advantage.error)
                };
                let found = looping.iter().map(|&state| (state, self.iteration.actions[state]));
                return if looping.iter().all(earns) {
                    Ok(found.collect())
                } else {
                    Err(SolveError::Unproven)
                };
            }
            converged(self.iteration.evaluate(None, charge))?;
            progress.record(recurrent.len(), 0.0);
            if !self
                .iteration
                .improve(|state, pair| self.open[state] && self.components.inside[pair], charge)
            {
                return Ok(Vec::new());
            }
        }
        Err(SolveError::Cancelled)
    }

    /// Once the search is over: the loops of `free` pairs, and of pairs that cost no more than the
    /// margins of the steps around them.
    pub fn even_loops(&self, graph: &Graph, free: &[bool]) -> Result<EvenLoops, SolveError> {
        let (model, charged, mut paid) = (self.model, &self.iteration, self.iteration.clone());
        let margin = |at: &PreciseIteration, state, pair, error| {
            margin(model, at, state, pair, error) + self.min_margin
        };
        converged(
            paid.evaluate(None, |at, state, pair, error| 2.0 * margin(at, state, pair, error)),
        )?;
        // By pair: its margin, and by how much it is short of having no disadvantage.
        let judge = |pair| {
            let state = graph.state_of(pair);
            if !(self.open[state] && self.components.inside[pair]) {
                return (0.0, f64::INFINITY);
            }
            let advantage = charged.advantage(state, pair);
            let own = margin(charged, state, pair, advantage.error);
            (own, -advantage.value.max(paid.advantage(state, pair).value) - 3.0 * own)
        };
        let (margins, deficits): (Vec<f64>, Vec<f64>) = (0..free.len()).map(judge).unzip();
        let within = |slack: &[f64]| {
            EndComponents::find(graph, |pair| {
                let (next, probability) = model.mdp.continuing(pair);
                let hidden =
                    slack[graph.state_of(pair)] + bellman::expected(next, probability, slack);
                free[pair] || deficits[pair] <= 2.0 * hidden
            })
        };
        // A pair that the slack of merged loops would hide from the proof joins them.
        let mut loops =
            self.level(graph, within(&vec![0.0; self.open.len()]), free, &margins, &paid)?;
        loop {
            let mut wider = within(&loops.slack);
            let is_new = |(&now, &before): (&bool, &bool)| now && !before;
            if !wider.inside.iter().zip(&loops.components.inside).any(is_new) {
                return Ok(loops);
            }
            wider = EndComponents::find(graph, |pair| {
                wider.inside[pair] || loops.components.inside[pair]
            });
            loops = self.level(graph, wider, free, &margins, &paid)?;
        }
    }

    /// The potential of each of the `components`, with its slack between the charged and the `paid` values.
    fn level(
        &self,
        graph: &Graph,
        components: EndComponents,
        free: &[bool],
        margins: &[f64],
        paid: &PreciseIteration,
    ) -> Result<EvenLoops, SolveError> {
        let charged = &self.iteration;
        let mut widest = vec![0.0f64; self.open.len()];
        for pair in (0..free.len()).filter(|&pair| components.inside[pair] && !free[pair]) {
            let (state, size) = (graph.state_of(pair), reward_size(&self.model.mdp, pair));
            let resolution = Expansion::RESOLUTION * charged.values[state].rounded().abs();
            if size > 0.0 && resolution > f64::EPSILON * size {
                return Err(SolveError::Unproven);
            }
            let leader = components.leader[state] as usize;
            widest[leader] = widest[leader].max(margins[pair]);
        }
        let level = |state: usize| match components.leader[state] as usize {
            leader if components.contains(state) && widest[leader] > 0.0 => {
                let [low, high] = [charged, paid].map(|h| h.values[state].minus(&h.values[leader]));
                (low, (high - low).abs() + 4.0 * (f64::EPSILON * low.abs() + widest[leader]))
            }
            _ => (0.0, 0.0),
        };
        let (potential, slack) = (0..self.open.len()).map(level).unzip();
        Ok(EvenLoops { components, potential, slack })
    }
}

/// How far the advantage of `pair` may be moved by the rounding of its own numbers, and by `error`.
fn margin(model: &InexactMdp, at: &PreciseIteration, state: usize, pair: usize, error: f64) -> f64 {
    let rounded = model.mdp.outcomes(pair).map(|outcome| {
        let term = outcome.reward + at.value_after(outcome).minus(&at.values[state]);
        let from_reward = input_error(outcome.reward) * outcome.reward.abs();
        outcome.probability * (from_reward + input_error(outcome.probability) * term.abs())
    });
    rounded.sum::<f64>().max(1.25 * error)
}

fn converged(evaluation: EvaluationOutcome) -> Result<(), SolveError> {
    match evaluation {
        EvaluationOutcome::Converged => Ok(()),
        EvaluationOutcome::Overflowed => Err(SolveError::Overflow),
        EvaluationOutcome::Stalled => Err(SolveError::Unproven),
    }
}
