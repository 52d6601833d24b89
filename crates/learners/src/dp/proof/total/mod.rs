//! γ = 1: setting aside everything that can go on for ever.
//!
//! A loop is an end component, and is classed by its gain, the mean reward per step.
//!
//! | Loop | Treatment |
//! |---|---|
//! | earns | worth +∞, as is every state that can get there at no risk of −∞ |
//! | is free: every step pays 0 | its states are merged, and may stop for 0 (de Alfaro 1997) |
//! | oscillates: its steps cancel out | its states are merged, and leaving must be at least as good |
//! | costs | kept; a state that cannot be sure to escape is worth −∞ |
//!
//! What remains is a stochastic shortest-path problem (Bertsekas and Tsitsiklis 1991): some policy
//! always finishes, and any that does not is worth −∞. There the Bellman equation has one solution,
//! and every method finds it.

mod loops;

use mdp_core::graph::{Graph, NONE};
use mdp_core::{Mdp, bellman};

use super::arithmetic::rounding;
use super::models::InexactMdp;
use super::quotient::{Merged, Quotient, Staying};
use super::residuals::shaped;
use super::{Certified, Guess};
use crate::dp::error::{Result, SolveError};
use loops::{EvenLoops, Loops};

pub use loops::{Evidence, MixedLoops};

/// A model's finite part, and what is needed to carry an answer back.
pub struct Reduction<'a> {
    graph: Graph<'a>,
    loops: Loops,
    /// By state: +∞, −∞, or the part of its value that the quotient leaves out.
    base: Vec<f64>,
    /// Actions that earn the infinite values.
    actions: Vec<u32>,
    quotient: Quotient,
}

impl<'a> Reduction<'a> {
    /// Returns `None` if the model is discounted, or is a shortest-path problem as it stands.
    ///
    /// `name` gives the label of a state, for an error.
    pub fn of(
        model: &'a InexactMdp,
        name: &dyn Fn(usize) -> String,
        search: impl FnMut(&MixedLoops) -> Result<Evidence>,
    ) -> Result<Option<Self>> {
        let mdp = &*model.mdp;
        if mdp.gamma() < 1.0 || is_plainly_proper(mdp) {
            return Ok(None);
        }
        let graph = Graph::new(mdp);
        let mut actions = vec![0; mdp.states()];
        let loops = Loops::find(model, &graph, &mut actions, search)?;
        let earning = |state: usize| loops.earning[state];
        let (safe, safe_pair) =
            graph.sure_to_finish(|state| earning(state) || loops.free.contains(state));
        let has_loops = |state| earning(state) || loops.even.components.contains(state);
        if (0..mdp.states()).all(|state| safe[state] && !has_loops(state)) {
            return Ok(None);
        }

        let steps_without_risk = graph.distances(earning, |pair| safe_pair[pair]);
        graph.steer(earning, |pair| safe_pair[pair], &mut actions);
        let mut base = loops.even.potential.clone();
        for (state, base) in base.iter_mut().enumerate() {
            if steps_without_risk[state] != NONE {
                *base = f64::INFINITY;
            } else if !safe[state] && loops.oscillating[state] {
                return Err(SolveError::NeverSettles { state: name(state) });
            } else if !safe[state] {
                *base = f64::NEG_INFINITY;
            }
        }
        let steps_at_any_risk = graph.distances(earning, |_| true);
        let must_gamble =
            |&state: &usize| steps_at_any_risk[state] != NONE && base[state] < f64::INFINITY;
        if let Some(state) = (0..mdp.states()).find(must_gamble) {
            return Err(SolveError::BothInfinities { state: name(state) });
        }
        let quotient = merge(model, &loops, &base, &safe_pair)?;
        Ok(Some(Self { graph, loops, base, actions, quotient }))
    }

    /// The shortest-path problem.
    pub fn problem(&self) -> &InexactMdp<'a> {
        &self.quotient.model
    }

    /// The value of `state` if it is infinite, and otherwise a finite number.
    pub fn base_value(&self, state: usize) -> f64 {
        self.base[state]
    }

    pub fn has_oscillating_loops(&self) -> bool {
        self.loops.oscillating.contains(&true)
    }

    /// A state on a loop that is taken to break even, though it may miss by rounding.
    pub fn taken_as_even(&self) -> Option<usize> {
        self.loops.taken_as_even
    }

    /// A guess at the shortest-path problem that agrees with one at the whole model, as far as it can.
    pub fn lower(&self, Guess { values, actions }: &Guess) -> Guess {
        let mut lowered = vec![0.0; self.problem().mdp.states()];
        for (state, value) in
            values.iter().enumerate().filter(|&(state, _)| self.base[state].is_finite())
        {
            lowered[self.quotient.node_of(state)] = value - self.base[state];
        }
        let (shape, inside) = (self.graph.mdp.shape(), &self.loops.even.components.inside);
        let actions = self.quotient.actions_that(|merged| match *merged {
            Merged::Leave { state, action } => actions[state as usize] == action,
            Merged::Stay { state } => {
                inside[shape.pair(state as usize, actions[state as usize] as usize)]
            }
        });
        Guess { values: lowered, actions }
    }

    /// The values of all states, from those of the shortest-path problem.
    pub fn lift_values(&self, values: &[f64]) -> Vec<f64> {
        self.base
            .iter()
            .enumerate()
            .map(|(state, base)| base + self.quotient.value_of(state, values))
            .collect()
    }

    /// The answer to the whole model, from that to the shortest-path problem.
    ///
    /// With oscillating loops the bound includes their slack, which is an estimate and not proven.
    pub fn lift(&self, answer: &Certified, name: &dyn Fn(usize) -> String) -> Result<Certified> {
        let values = self.lift_values(&answer.guess.values);
        let oscillating = || (0..values.len()).filter(|&state| self.loops.oscillating[state]);
        let slack =
            |state: usize| self.loops.even.slack[state] + f64::EPSILON * values[state].abs();
        let slack =
            oscillating().filter(|&state| values[state].is_finite()).map(slack).reduce(f64::max);
        let bound =
            slack.map_or(answer.bound, |slack| (answer.bound + slack) * (1.0 + rounding(0)));
        // Going round from s to t has paid V(s) − V(t), which beats leaving if V(t) < 0.
        if let Some(state) = oscillating().find(|&state| values[state] < -bound) {
            return Err(SolveError::NeverSettles { state: name(state) });
        }
        Ok(Certified {
            guess: Guess { values, actions: self.lift_actions(&answer.guess.actions) },
            bound,
        })
    }

    /// In each merged loop, one state does what was chosen, and the others make their way to it.
    fn lift_actions(&self, chosen: &[u32]) -> Vec<u32> {
        let (shape, free) = (self.graph.mdp.shape(), &self.loops.free);
        let mut actions = self.actions.clone();
        let mut decided: Vec<bool> = self.base.iter().map(|base| base.is_infinite()).collect();
        let mut stays = vec![false; shape.states()];
        for meaning in self.quotient.meanings(chosen) {
            match meaning {
                Merged::Leave { state, action } => {
                    (actions[state as usize], decided[state as usize]) = (action, true)
                }
                Merged::Stay { state } => stays[free.leader[state as usize] as usize] = true,
            }
        }
        for state in
            (0..shape.states()).filter(|&s| free.contains(s) && stays[free.leader[s] as usize])
        {
            let stay = shape.pairs_of(state).position(|pair| free.inside[pair]);
            (actions[state], decided[state]) = (stay.unwrap_or(0) as u32, true);
        }
        let inside = &self.loops.even.components.inside;
        self.graph.steer(|state| decided[state], |pair| inside[pair], &mut actions);
        actions
    }
}

/// The `safe` pairs of the states whose `base` is finite, with each loop that breaks even merged.
fn merge(model: &InexactMdp, loops: &Loops, base: &[f64], safe: &[bool]) -> Result<Quotient> {
    let EvenLoops { components, potential, slack } = &loops.even;
    // Shaped by the potential, the steps of an oscillating loop pay 0 like those of a free one.
    let levelled =
        loops.oscillating.contains(&true).then(|| shaped(model, potential)).transpose()?;
    let extra_error = |state: usize, pair: usize| {
        let (next, probability) = model.mdp.continuing(pair);
        safe[pair].then(|| slack[state] + bellman::expected(next, probability, slack))
    };
    let staying = |members: &[u32]| {
        let free =
            members.iter().map(|&state| state as usize).filter(|&state| loops.free.contains(state));
        let state = free.min_by(|&a, &b| potential[a].total_cmp(&potential[b]))?;
        Some(Staying { state: state as u32, value: 0.0 - potential[state], error: slack[state] })
    };
    Quotient::new(
        levelled.as_ref().unwrap_or(model),
        components,
        |state| base[state].is_finite(),
        extra_error,
        staying,
    )
}

/// Whether a few passes show that some policy finishes, and that every loop costs.
///
/// A pair leads out if it may terminate or enter a marked state. A state is marked once one of its
/// pairs leads out, and so do all that might be part of a loop that does not cost. The first state
/// of such a loop to be marked would have a pair that leaves it, so none exists if all are marked.
fn is_plainly_proper(mdp: &Mdp) -> bool {
    let shape = mdp.shape();
    let may_pay = |pair: usize| match mdp.has_random_rewards() {
        false => mdp.mean_reward(pair) > 0.0,
        true => mdp.outcomes(pair).any(|outcome| outcome.reward > 0.0),
    };
    let loops_may_pay = (0..shape.pairs()).any(|pair| may_pay(pair) && !mdp.can_terminate(pair));
    let mut marked = vec![false; mdp.states()];
    let mut waiting: Vec<u32> = (0..mdp.states() as u32).collect();
    let mut earlier = [usize::MAX; 2];
    // Passes go in turn forwards and backwards, while two of them mark a quarter of what is left.
    while !waiting.is_empty() && waiting.len() <= earlier[0] / 4 * 3 {
        earlier = [earlier[1], waiting.len()];
        waiting.retain(|&state| {
            let leads_out = |pair| {
                mdp.can_terminate(pair)
                    || mdp.continuing(pair).0.iter().any(|&next| marked[next as usize])
            };
            let pairs = || shape.pairs_of(state as usize);
            let is_out = (pairs().is_empty() || pairs().any(leads_out))
                && pairs().all(|pair| (!loops_may_pay && costs(mdp, pair)) || leads_out(pair));
            marked[state as usize] = is_out;
            !is_out
        });
        waiting.reverse();
    }
    waiting.is_empty()
}

/// Whether every pair surely costs, but for those that may end the episode. Then so does every loop.
pub fn every_step_costs(mdp: &Mdp) -> bool {
    (0..mdp.shape().pairs()).all(|pair| costs(mdp, pair) || mdp.can_terminate(pair))
}

/// With random rewards a mean is rounded and its sign may be wrong, so every outcome is looked at.
#[inline(always)]
fn costs(mdp: &Mdp, pair: usize) -> bool {
    match mdp.has_random_rewards() {
        false => mdp.mean_reward(pair) < 0.0,
        true => mdp.outcomes(pair).all(|outcome| outcome.reward < 0.0),
    }
}
