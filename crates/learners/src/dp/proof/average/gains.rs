//! The bound on a gain that all states share.
//!
//! For any h and any policy π (Odoni 1969; Puterman 1994, chapter 8):
//!
//! ```text
//! min (T^π h − h)  ≤  g^π(s)  ≤  g*(s)  ≤  max (T* h − h)     in every state s
//! ```
//!
//! These are the l and the u of [`certify`](mod@crate::dp::proof::certify), where D = 1.

use mdp_core::bellman;
use mdp_core::graph::{EndComponents, Graph, Lists, NONE};

use super::poisson::{LongRun, can_end};
use crate::dp::error::{Result, SolveError};
use crate::dp::proof::arithmetic::{Extremes, largest, largest_gap, rounding};
use crate::dp::proof::certify::{Claim, Constraints};
use crate::dp::proof::models::InexactMdp;
use crate::dp::proof::quotient::{Merged, Quotient, Staying};
use crate::dp::proof::residuals::Weights;
use crate::dp::proof::{Certified, Guess};

/// A gain for each state, and a policy. The best gains and the policy's own are both within the bound.
#[derive(Clone)]
pub struct Gains {
    pub(super) by_state: Vec<f64>,
    /// The policy, and relative values that are only a guess.
    pub(super) guess: Guess,
    pub(super) bound: f64,
}

/// Proves a bound on the gain of a model that never ends.
pub fn certify_gain(model: &InexactMdp, guess: Guess) -> Gains {
    let mdp = &*model.mdp;
    assert!(!can_end(mdp), "an ending has a gain of its own");
    // A rival needs no close look if it is surely below the first state's own change.
    let about = bellman::backup(mdp, guess.actions[0] as usize, &guess.values) - guess.values[0];
    let floor = about - rounding(mdp.max_outcomes()) * (about.abs() + 2.0 * largest(&guess.values));
    let limits =
        Claim::new(model, &guess, Weights::Time).limits(-floor, Constraints::at_least(floor));
    let gain = Extremes { low: limits.lower, high: limits.upper };
    let bound = if largest(&guess.values).is_finite() { gain.radius() } else { f64::INFINITY };
    Gains { by_state: vec![gain.middle(); mdp.states()], guess, bound }
}

impl Gains {
    pub fn by_state(&self) -> &[f64] {
        &self.by_state
    }

    pub fn guess(&self) -> &Guess {
        &self.guess
    }

    pub fn bound(&self) -> f64 {
        self.bound
    }

    /// The answer to a model, from the answer to the same model shaped by `base`, which has the same gains.
    pub fn added_to(mut self, base: &[f64]) -> Self {
        self.guess.values.iter_mut().zip(base).for_each(|(value, base)| *value += base);
        self
    }

    /// The same gains with the policy of `actions`, and a bound that covers what that has `earned`.
    pub fn with_policy(&self, actions: Vec<u32>, earned: &LongRun) -> Self {
        let (gains, error) = earned.gains.rounded();
        let gap =
            (largest_gap(&gains, &self.by_state).next_up() + error).next_up().min(f64::INFINITY);
        let guess = Guess { values: earned.values.rounded().0, actions };
        Self { by_state: self.by_state.clone(), guess, bound: self.bound.max(gap) }
    }
}

/// The best gains of a model whose states may differ in gain (Ashok and others 2017).
///
/// In the long run, a policy stays in one maximal end component, or has ended the episode for a gain
/// of 0. Each component has one best gain. So what is left is a total-reward problem: to choose the
/// component to stay in, and be paid its gain.
///
/// It takes a solver for the `gain` of one end component, and one for a `total` reward. The
/// relative values are right, up to a constant, only in the policy's recurrent classes.
pub fn by_end_components(
    model: &InexactMdp,
    gain: impl Fn(&InexactMdp) -> Gains,
    total: impl Fn(&InexactMdp) -> Result<Certified>,
) -> Result<Gains> {
    let mdp = &*model.mdp;
    let graph = Graph::new(mdp);
    let components = EndComponents::find(&graph, |_| true);
    // Where every step costs, ending the episode beats staying, whose gain need not be found.
    let may_not_cost = components
        .holding(&graph, |pair| mdp.outcomes(pair).any(|o| o.reward >= -model.reward_error(pair)));
    let can_end = graph.sure_to_finish(|_| false).0;
    let may_stay =
        |state: usize| components.contains(state) && (may_not_cost[state] || !can_end[state]);
    let Gains { by_state: own_gains, guess: Guess { values, mut actions }, bound: own_bound } =
        staying_in(model, &components, may_stay, gain)?;

    let unpaid = model.paying(vec![0.0; mdp.shape().pairs()])?;
    let staying = |members: &[u32]| {
        let state = *members.first().filter(|&&state| may_stay(state as usize))?;
        Some(Staying { state, value: own_gains[state as usize], error: 0.0 })
    };
    let quotient = Quotient::new(&unpaid, &components, |_| true, |_, _| Some(0.0), staying)?;
    let choice = total(&quotient.model)?;

    let mut leaves = vec![false; mdp.states()];
    for meaning in quotient.meanings(&choice.guess.actions) {
        if let Merged::Leave { state, action } = meaning {
            (actions[state as usize], leaves[state as usize]) = (action, true);
        }
    }
    graph.steer(|state| leaves[state], |pair| components.inside[pair], &mut actions);
    let by_state =
        (0..mdp.states()).map(|state| quotient.value_of(state, &choice.guess.values)).collect();
    let bound = (own_bound + choice.bound).next_up();
    Ok(Gains { by_state, guess: Guess { values, actions }, bound })
}

/// The best that can be done without leaving each end component in which one `may_stay`.
/// Other states get 0.
fn staying_in(
    model: &InexactMdp,
    components: &EndComponents,
    may_stay: impl Fn(usize) -> bool,
    solve: impl Fn(&InexactMdp) -> Gains,
) -> Result<Gains> {
    let (mdp, states) = (&*model.mdp, model.mdp.states());
    let led = components.leader.iter().copied().zip(0..).filter(|&(leader, _)| leader != NONE);
    let members = Lists::group(states, led);
    let mut found = Gains { by_state: vec![0.0; states], guess: Guess::zero(mdp), bound: 0.0 };
    let mut place = vec![NONE; states];
    for members in (0..states).map(|leader| members.of(leader)) {
        if !members.first().is_some_and(|&state| may_stay(state as usize)) {
            continue;
        }
        let is_inside =
            |state, action: u32| components.inside[mdp.shape().pair(state, action as usize)];
        members.iter().zip(0..).for_each(|(&state, index)| place[state as usize] = index);
        let part = model.part(members, &place, is_inside)?;
        let Gains { by_state, guess, bound } = solve(&part);
        if !bound.is_finite() {
            return Err(SolveError::Overflow);
        }
        for (index, state) in members.iter().map(|&state| state as usize).enumerate() {
            let action = part.mdp.action_id(index, guess.actions[index] as usize);
            (found.by_state[state], found.guess.actions[state]) = (by_state[0], action as u32);
            found.guess.values[state] = guess.values[index];
        }
        found.bound = found.bound.max(bound);
    }
    Ok(found)
}
