//! Models whose states differ in gain (Ashok and others 2017).
//!
//! In the long run, a policy stays in one maximal end component, or has ended the episode for a gain
//! of 0. Each component has one best gain. So what is left is a total-reward problem: to choose the
//! component to stay in, and be paid its gain.

use mdp_core::graph::{EndComponents, Graph, Lists, NONE};

use super::gains::Gains;
use crate::dp::error::SolveError;
use crate::dp::proof::certified::{Certified, Guess};
use crate::dp::proof::models::{InexactMdp, Merged, Quotient, Staying};

/// The best gains of any model, from a solver for the `gain` of one end component, and one for a `total`
/// reward. The relative values are right, up to a constant, only in the policy's recurrent classes.
pub fn by_end_components(
    model: &InexactMdp,
    gain: impl Fn(&InexactMdp) -> Gains,
    total: impl Fn(&InexactMdp) -> Result<Certified, SolveError>,
) -> Result<Gains, SolveError> {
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
) -> Result<Gains, SolveError> {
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
