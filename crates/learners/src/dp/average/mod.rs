//! The long-run average reward (Puterman 1994, chapters 8 and 9).
//!
//! ```text
//! gain             g(s) = lim (1/n) E Σₜ₌₁ⁿ rₜ
//! relative values  h(s) = r(s,π(s)) − g(s) + Σ p h(s′),   with mean 0 in the long run
//! ```
//!
//! Most models have one gain for all states, which [`search`] finds and [`backup`] proves. The
//! others are [split](multichain) into parts that do. [`poisson`] proves the relative values,
//! and [`bias`] raises them. No step assumes that a chain is aperiodic.

mod backup;
mod bias;
mod evaluate;
mod gains;
mod mixing;
mod multichain;
mod poisson;
mod residuals;
mod search;
mod stopped;

pub(super) use gains::OwnGains;

use mdp_core::Mdp;

use super::error::SolveError;
use super::inexact::InexactMdp;
use super::numbers::largest_gap;
use super::pipeline::{SearchRequest, pooled};
use evaluate::FEW_STATES;
use gains::Gains;
use search::Connectivity;

/// The most rounds of policy iteration on the relative values.
const MAX_ROUNDS: usize = 50;

/// The best gains, and a policy that earns them, with its relative values.
pub(super) struct AverageOptimum {
    pub best: Gains,
    pub own_gains: OwnGains,
    /// No relative value in `best` is farther than this from the policy's own.
    pub values_bound: f64,
}

/// Many policies may share the best gains, as all do that end the episode. This finds one that earns
/// the most on the way.
pub(super) fn optimize(
    model: &InexactMdp,
    request: SearchRequest,
) -> Result<AverageOptimum, SolveError> {
    let mut best = best_gains(model, request)?;
    let (mdp, SearchRequest { tolerance, progress, .. }) = (&*model.mdp, request);
    let allowed = tolerance.max(if request.is_strict { best.bound } else { 4.0 * best.bound });
    // On a small model it costs little to know every digit, which tells more actions apart.
    let closely = if mdp.states() <= FEW_STATES { tolerance * f64::EPSILON } else { tolerance };
    let evaluate = |policy: &Gains| {
        let by_sweeps = (!can_end(mdp)).then(|| mixing::evaluate(model, policy, closely, progress));
        by_sweeps.flatten().map_or_else(|| poisson::evaluate(model, policy, closely, progress), Ok)
    };
    pooled(mdp, || {
        let mut own = evaluate(&best)?;
        let rounds = if mdp.shape().max_actions() > 1 { MAX_ROUNDS } else { 0 };
        // The search for a common gain has raised the relative values of a unichain policy already.
        let mut takes_shortcut = best.was_split || !own.is_unichain;
        for _ in 0..rounds {
            best.values = own.values.rounded().0;
            let actions = match takes_shortcut {
                true => bias::best_on_the_way(mdp, &best, progress).ok(),
                false => bias::improved(model, &best.actions, &own, request),
            };
            let better = actions.filter(|actions| *actions != best.actions).and_then(|actions| {
                let policy = Gains { actions, ..best.clone() };
                let earned = evaluate(&policy).ok()?;
                // Its own gains must be proven to be as good.
                let (gains, error) = earned.gains.rounded();
                let gap = (largest_gap(&gains, &best.gains).next_up() + error).next_up();
                (gap <= allowed).then(|| (Gains { bound: best.bound.max(gap), ..policy }, earned))
            });
            match better {
                Some(better) => (best, own) = better,
                None if takes_shortcut => {}
                None => break,
            }
            takes_shortcut = false;
        }
        if progress.is_cancelled() {
            return Err(SolveError::Cancelled);
        }
        let (values, values_bound) = own.values.rounded();
        let own_gains = OwnGains::of(model, &best.actions, &own);
        Ok(AverageOptimum { best: Gains { values, ..best }, own_gains, values_bound })
    })
}

/// The best gains, and any policy that earns them.
pub(super) fn best_gains(model: &InexactMdp, request: SearchRequest) -> Result<Gains, SolveError> {
    let (mdp, SearchRequest { tolerance, progress, .. }) = (&*model.mdp, request);
    let found = pooled(mdp, || {
        let common = (!can_end(mdp))
            .then(|| search::common_gain(model, Connectivity::Unknown, tolerance, progress));
        common
            .flatten()
            .map_or_else(|| multichain::solve(model, request), |common| Ok(common.into_gains()))
    });
    match found {
        _ if progress.is_cancelled() => Err(SolveError::Cancelled),
        Ok(found) if !found.bound.is_finite() => Err(SolveError::Unproven),
        found => found,
    }
}

fn can_end(mdp: &Mdp) -> bool {
    mdp.is_episodic() || (0..mdp.states()).any(|state| mdp.is_terminal(state))
}
