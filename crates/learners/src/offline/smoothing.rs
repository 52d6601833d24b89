//! How to value a pair that a sample shows seldom or never.
//!
//! The pair's own steps are joined by a pseudo-count of a prior. The prior is the logger's steps in
//! that state, and the pair's steps in a spare sample as far as those are more than luck.

use super::TargetPolicy;
use super::chain::{SampledChain, StepGroup};
use super::sample::{LogSample, Moments};
use super::valuation::Valuation;

/// The weight of the prior. It keeps a few steps from closing into a loop, or ruling out a reward.
const PSEUDO_COUNT: f64 = 0.5;

pub struct Smoothing<'a> {
    pub main: LogSample<'a>,
    pub spare: LogSample<'a>,
    /// See [`prior_visits`].
    pub prior_visits: f64,
}

impl<'a> Smoothing<'a> {
    /// The chain of `policy`, over the states that it can reach.
    pub fn chain(&self, policy: &TargetPolicy) -> SampledChain<'a> {
        let Self { main, spare, prior_visits } = *self;
        let share = |part: f64, rest: f64| if part > 0.0 { part / (part + rest) } else { 0.0 };
        let chain = SampledChain::new(main.log, |state, groups| {
            let mut as_logged = policy.unlogged(state);
            for (pair, chance) in policy.logged(state) {
                let own = share(main.visits(pair), PSEUDO_COUNT);
                let other = (1.0 - own) * share(spare.visits(pair), prior_visits);
                groups.push(StepGroup::of_pair(main, pair, chance * own));
                groups.push(StepGroup::of_pair(spare, pair, chance * other));
                as_logged += chance * (1.0 - own - other);
            }
            let logger = if main.tried(state).next().is_some() { main } else { spare };
            groups.push(StepGroup::of_state(logger, state, as_logged));
        });
        chain.reachable()
    }
}

/// How many visits it takes for a pair's own mean target to say as much of it as its state's does.
///
/// This is ν / (1 − ν), where ν is the share of a state's variance that is noise within its pairs,
/// and not a difference between them. It is 0 in a deterministic world, and infinite where the
/// actions seem alike. Too low a figure lets luck through, so ν is raised by a standard error.
pub fn prior_visits(logger: &Valuation) -> f64 {
    let (log, whole) = (logger.chain.log, LogSample::whole(logger.chain.log));
    let (mut noise, mut weight, mut variance) = (0.0, 0.0, 0.0);
    let mut pairs = Vec::new();
    // One stage of a horizon has all the evidence that there is.
    for state in (0..log.logged.states).filter(|&state| log.shape().actions(state) > 1) {
        let moments = |pair| whole.moments(pair..pair + 1, logger.gamma, &logger.values);
        pairs.clear();
        pairs.extend(log.shape().pairs_of(state).map(moments));
        if let Some(share) = noise_share(&pairs) {
            noise += pairs.len() as f64 * share;
            weight += pairs.len() as f64;
            variance += (pairs.len() * pairs.len()) as f64 * variance_of_share(&pairs);
        }
    }
    let share = noise / weight * (1.0 + f64::sqrt(variance) / weight);
    if share < 1.0 { share / (1.0 - share) } else { f64::INFINITY }
}

/// ν for the `pairs` of one state, by an analysis of variance in which each pair counts once.
/// States differ too much in scale for their variances to be pooled.
fn noise_share(pairs: &[Moments]) -> Option<f64> {
    let repeated = pairs.iter().filter(|pair| pair.count > 1.0);
    let variances = repeated.clone().map(|pair| pair.squares / (pair.count - 1.0));
    let within = variances.sum::<f64>() / repeated.count() as f64;

    let k = pairs.len() as f64;
    let mean = pairs.iter().map(|pair| pair.mean).sum::<f64>() / k;
    let spread = |pair: &Moments| {
        (pair.mean - mean) * (pair.mean - mean) / (k - 1.0) + pair.squares / pair.count / k
    };
    Some(within / pairs.iter().map(spread).sum::<f64>()).filter(|share| share.is_finite())
}

/// The sampling variance of ν for `pairs` that are alike. Their means then hold a share of about
/// 1/n of the variance, so the more they have been tried, the less ν can stray.
fn variance_of_share(pairs: &[Moments]) -> f64 {
    let k = pairs.len() as f64;
    let in_means = pairs.iter().map(|pair| 1.0 / pair.count).sum::<f64>() / k;
    let freedom_within: f64 = pairs.iter().map(|pair| pair.count - 1.0).sum();
    2.0 * in_means * in_means * (1.0 / (k - 1.0) + 1.0 / freedom_within)
}
