//! The long-run average reward (Puterman 1994, chapters 8 and 9).
//!
//! ```text
//! gain             g(s) = lim (1/n) E Σₜ₌₁ⁿ rₜ
//! relative values  h(s) = r(s,π(s)) − g(s) + Σ p h(s′),   with mean 0 in the long run
//! ```
//!
//! Most models have one gain for all states, which [`search`] finds and [`backup`] proves. The
//! others are [split](multichain) into parts that do. No step assumes that a chain is aperiodic.

mod backup;
mod bias;
mod evaluate;
mod gains;
mod multichain;
mod search;

pub(super) use gains::Gains;

use super::error::SolveError;
use super::inexact::InexactMdp;
use super::numbers::largest_gap;
use super::pipeline::{SearchRequest, pooled};
use search::Connectivity;

/// The best gains, and a policy that earns them, with its relative values.
pub(super) fn optimize(model: &InexactMdp, request: SearchRequest) -> Result<Gains, SolveError> {
    let found = pooled(&model.mdp, || {
        let (first, is_unichain) = gains_and_values(model, request)?;
        if is_unichain || model.mdp.shape().max_actions() <= 1 {
            return Ok(first);
        }
        Ok(with_better_bias(model, &first, request).unwrap_or(first))
    });
    match found {
        _ if request.progress.is_cancelled() => Err(SolveError::Cancelled),
        Ok(found) if !found.bound.is_finite() => Err(SolveError::Unproven),
        found => found,
    }
}

/// Also returns whether the policy was seen to have one long-run distribution.
fn gains_and_values(
    model: &InexactMdp,
    request: SearchRequest,
) -> Result<(Gains, bool), SolveError> {
    let (mdp, SearchRequest { tolerance, progress, .. }) = (&*model.mdp, request);
    let never_ends = !mdp.is_episodic() && !(0..mdp.states()).any(|state| mdp.is_terminal(state));
    let common =
        never_ends.then(|| search::common_gain(model, Connectivity::Unknown, tolerance, progress));
    let (mut found, is_centred) = match common.flatten() {
        Some(mut common) => {
            let is_centred = common.centre(tolerance);
            (common.into_gains(), is_centred)
        }
        None => (multichain::solve(model, request)?, false),
    };
    if !is_centred {
        bias::centre_by_class(mdp, &mut found)?;
    }
    Ok((found, is_centred))
}

/// Many policies may share the best gains, as all do that end the episode. This is one that earns
/// the most on the way, provided that its own gains are proven to be as good.
fn with_better_bias(model: &InexactMdp, first: &Gains, request: SearchRequest) -> Option<Gains> {
    let actions = bias::best_on_the_way(&model.mdp, first, request.progress).ok()?;
    if actions == first.actions {
        return None;
    }
    let chain = model.restricted(|state, action| actions[state] == action).ok()?;
    let closely = SearchRequest { tolerance: 0.25 * request.tolerance, ..request };
    let (own, _) = gains_and_values(&chain, closely).ok()?;
    let gap = (largest_gap(&own.gains, &first.gains).next_up() + own.bound).next_up();
    let bound = first.bound.max(gap);
    let allowed = if request.is_strict { first.bound } else { 4.0 * first.bound };
    (gap <= request.tolerance.max(allowed)).then(|| Gains {
        gains: first.gains.clone(),
        values: own.values,
        actions,
        bound,
    })
}
