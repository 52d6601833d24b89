//! What to do in a state whose total reward is infinite, whatever one does.

use super::SearchRequest;
use super::average::best_gains_and_bias;
use super::pipeline::reduce;
use crate::dp::error::{Result, SolveError};
use crate::dp::options::default_tolerance;
use crate::dp::proof::{Guess, InexactMdp};

/// Gives each such state an action with the best gain, among those that keep its value.
///
/// The actions stay as they are unless the new policy is proven to earn the same infinities.
pub fn choose_by_gain(model: &InexactMdp, guess: &mut Guess, request: SearchRequest) -> Result<()> {
    let (mdp, Guess { values, actions }) = (&*model.mdp, guess);
    let infinite = || (0..mdp.states()).filter(|&state| values[state].is_infinite());
    if infinite().all(|state| mdp.shape().actions(state) == 1) {
        return Ok(());
    }
    let part = model.restricted(|state, action| {
        let mut next = mdp.continuing(mdp.shape().pair(state, action as usize)).0.iter();
        let is_safe = next.all(|&next| values[next as usize] > f64::NEG_INFINITY);
        values[state] == f64::NEG_INFINITY || (values[state] == f64::INFINITY && is_safe)
    })?;
    let SearchRequest { progress, name, .. } = request;
    let request = SearchRequest::within(default_tolerance(&part.mdp), progress, name);
    let chosen = match best_gains_and_bias(&part, request) {
        Ok((best, _)) => best.guess().actions.clone(),
        Err(SolveError::Cancelled) => return Err(SolveError::Cancelled),
        Err(_) => return Ok(()),
    };
    let chain = part.restricted(|state, action| chosen[state] == action)?;
    if let Ok(Some(reduction)) = reduce(&chain, name, progress)
        && infinite().all(|state| reduction.base_value(state) == values[state])
    {
        infinite().for_each(|state| {
            actions[state] = part.mdp.action_id(state, chosen[state] as usize) as u32
        });
    }
    Ok(())
}
