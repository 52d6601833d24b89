//! Policy iteration for a gain that all states share (Howard 1960).

use std::cell::OnceCell;

use mdp_core::Mdp;
use mdp_core::graph::{Graph, NONE};

use super::backup::{GainBounds, bound_gain};
use super::evaluate::{Evaluator, FEW_STATES};
use super::gains::{Extremes, Gains};
use crate::dp::auto::{ActionBounds, Greedy, MANY_ACTIONS, Scope, myopic};
use crate::dp::guess::Guess;
use crate::dp::inexact::InexactMdp;
use crate::dp::options::Progress;
use crate::dp::proof::shaped;

/// No evaluation leaves more than this share of the span of its residuals.
const ROUGHEST: f64 = 0.1;
/// 1 − γ for the first rough correction.
const ROUGH_LEAK: f64 = 0.02;
/// Relative values that spread this much wider than the rewards point to several recurrent classes.
const SPLIT: f64 = 1e7;
const MAX_STEERS: usize = 4;
/// The most cheap rounds, and the most proofs in a row that do not narrow the bounds.
const PATIENCE: usize = 100;
/// Each refinement gains many digits or none, so a few are enough.
const MAX_REFINEMENTS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Connectivity {
    /// Every state can reach every other, so all have the same best gain.
    Communicating,
    Unknown,
}

/// Bounds on the gain of every state, and the policy and the values that prove them.
pub struct CommonGain {
    pub gain: Extremes,
    pub values: Vec<f64>,
    pub actions: Vec<u32>,
    /// The part of the gain's radius that is owed to rounding.
    rounding: f64,
}

/// Solves a model that never ends. Returns `None` if its states may differ in gain.
pub fn common_gain(
    model: &InexactMdp,
    connectivity: Connectivity,
    tolerance: f64,
    progress: &Progress,
) -> Option<CommonGain> {
    let mut best = iterate(model, myopic(&model.mdp).actions, connectivity, tolerance, progress);
    if connectivity == Connectivity::Unknown
        && best.gain.radius() > tolerance.max(8.0 * best.rounding)
    {
        return None;
    }
    // Shaping by h changes no gain, and takes the size of h out of the rounding error.
    for _ in 0..MAX_REFINEMENTS {
        if best.gain.radius() <= tolerance {
            break;
        }
        let Ok(remainder) = shaped(model, &best.values) else { break };
        let refined = iterate(
            &remainder,
            best.actions.clone(),
            Connectivity::Communicating,
            tolerance,
            progress,
        );
        if refined.gain.radius() >= 0.5 * best.gain.radius() {
            break;
        }
        best.values.iter_mut().zip(refined.values).for_each(|(value, rest)| *value += rest);
        (best.gain, best.actions) = (refined.gain, refined.actions);
    }
    Some(best).filter(|best| {
        connectivity == Connectivity::Communicating
            || best.gain.radius() <= tolerance.max(1e-12 * best.gain.middle().abs())
    })
}

/// Rounds of cheap improvement take turns with the one that proves the bounds.
fn iterate(
    model: &InexactMdp,
    mut actions: Vec<u32>,
    connectivity: Connectivity,
    tolerance: f64,
    progress: &Progress,
) -> CommonGain {
    let (mdp, states) = (&*model.mdp, model.mdp.states());
    let mut search = GainSearch {
        mdp,
        connectivity,
        tolerance,
        evaluator: Evaluator::new(mdp, progress),
        graph: OnceCell::new(),
        rounds: 0,
        steers_left: MAX_STEERS,
        bounds: ActionBounds::default(),
        searches_nearby: mdp.shape().pairs() >= MANY_ACTIONS * states,
    };
    let (mut values, mut switched) = (vec![0.0; states], states);
    let mut best = (GainBounds::NONE, values.clone(), actions.clone());
    let (mut idle_rounds, mut cheap_rounds, mut earlier_radius) = (0, 0, f64::INFINITY);
    while idle_rounds < PATIENCE && !progress.is_cancelled() {
        if search.evaluate(&mut values, &mut actions, switched).is_none() {
            break;
        } else if switched > 0 && cheap_rounds < PATIENCE {
            (switched, cheap_rounds) = (search.improve(&values, &mut actions), cheap_rounds + 1);
            progress.record(states, f64::from(switched > 0));
            continue;
        }
        let proven = bound_gain(model, &values, &mut actions, 0.25 * tolerance);
        let radius = proven.gain.radius();
        progress.record(states, radius);
        (switched, idle_rounds) = (proven.switched, idle_rounds + 1);
        search.searches_nearby &= 4 * switched <= states;
        if radius < best.0.gain.radius() {
            (best, idle_rounds) = ((proven, values.clone(), actions.clone()), 0);
        }
        let is_settled = radius <= tolerance || (switched == 0 && radius <= 2.0 * proven.rounding);
        let stalls = switched == 0 && radius > 0.5 * earlier_radius;
        if is_settled
            || !radius.is_finite()
            || (stalls
                && (connectivity == Connectivity::Unknown || !search.evaluator.look_farther()))
        {
            break;
        }
        earlier_radius = radius;
    }
    let (GainBounds { gain, rounding, .. }, values, actions) = best;
    CommonGain { gain, values, actions, rounding }
}

struct GainSearch<'a> {
    mdp: &'a Mdp,
    connectivity: Connectivity,
    tolerance: f64,
    evaluator: Evaluator<'a>,
    graph: OnceCell<Graph<'a>>,
    /// The evaluations that sweeps have not done.
    rounds: usize,
    steers_left: usize,
    bounds: ActionBounds,
    searches_nearby: bool,
}

impl GainSearch<'_> {
    /// Returns how many states switched action.
    fn improve(&mut self, values: &[f64], actions: &mut Vec<u32>) -> usize {
        let greedy = Greedy::new(self.mdp, values, 0.25 * self.tolerance);
        let mut guess = Guess::from_actions(std::mem::take(actions));
        let switched = if self.searches_nearby {
            greedy.together(Scope::Nearby, values, &mut guess)
        } else if ActionBounds::pay(self.mdp) {
            self.bounds.improve(greedy, self.evaluator.gain(), values, &mut guess)
        } else {
            greedy.together(Scope::All, values, &mut guess)
        };
        *actions = guess.actions;
        switched
    }

    /// Evaluates the policy, in which so many states have just `switched`.
    /// Returns `None` on finding that some states cannot reach the best recurrent class.
    fn evaluate(
        &mut self,
        values: &mut Vec<f64>,
        actions: &mut [u32],
        switched: usize,
    ) -> Option<()> {
        let (mdp, tolerance) = (self.mdp, self.tolerance);
        // A policy that is about to change a lot deserves only a rough evaluation.
        let share = (10.0 * switched as f64 / mdp.states() as f64).min(ROUGHEST);
        let goal_from = |radius: f64| (share * radius).max(0.5 * tolerance);
        let rewards_of = |actions: &[u32]| -> Vec<f64> {
            let pairs = actions
                .iter()
                .enumerate()
                .map(|(state, &action)| mdp.shape().pair(state, action as usize));
            pairs.map(|pair| mdp.mean_reward(pair)).collect()
        };
        let rewards = rewards_of(actions);
        if self.evaluator.sweep(actions, &rewards, values, goal_from).is_some() {
            return Some(());
        }
        let changes = self.evaluator.changes(actions, &rewards, values);
        let radius = Extremes::of_all(changes.iter().copied()).radius();
        let goal = goal_from(radius);
        if radius <= goal {
            return Some(());
        }
        self.rounds += 1;
        // While much of the policy is changing, a short look ahead is as useful, and far cheaper.
        let is_rough = share >= ROUGHEST && mdp.states() > FEW_STATES;
        let min_exit_chance =
            if is_rough { ROUGH_LEAK / (self.rounds * self.rounds) as f64 } else { 0.0 };
        self.evaluator.correct(actions, &changes, values, goal, min_exit_chance);

        // Where one recurrent class earns more than another, h differs by about 1 / (1 − γ), and greedy
        // steps would spread the news by one state a round. So all states head for the best at once
        // (Puterman 1994, chapter 9). That is also tried, ever more seldom, if rounds drag on.
        let span = Extremes::of_all(values.iter().copied());
        let is_split = span.radius()
            > SPLIT * Extremes::of_all(rewards.iter().copied()).radius().max(tolerance);
        if (is_split && self.steers_left > 0)
            || (self.rounds >= 32 && self.rounds.is_power_of_two() && switched > 0)
        {
            let graph = self.graph.get_or_init(|| Graph::new(mdp));
            let is_best = |state: usize| values[state] >= span.high - 1e-3 * span.radius();
            if self.connectivity == Connectivity::Unknown
                && graph.distances(is_best, |_| true).contains(&NONE)
            {
                return None;
            }
            graph.steer(is_best, |_| true, actions);
            self.steers_left = self.steers_left.saturating_sub(1);
            values.fill(0.0);
            self.evaluator.correct(actions, &rewards_of(actions), values, 0.5 * tolerance, 0.0);
        }
        Some(())
    }
}

impl CommonGain {
    pub fn into_gains(self) -> Gains {
        let gains = vec![self.gain.middle(); self.values.len()];
        Gains {
            gains,
            values: self.values,
            actions: self.actions,
            bound: self.gain.radius(),
            was_split: false,
        }
    }
}
