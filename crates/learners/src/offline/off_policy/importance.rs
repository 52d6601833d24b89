//! Importance sampling (Precup, Sutton and Singh, 2000; Sutton and Barto, sections 5.5 and 5.9).
//!
//! With ρ_t = Π_{k ≤ t} π(a_k|s_k) / b(a_k|s_k), and ρ its value at the end of an episode:
//!
//! ```text
//! per-decision            mean over episodes of  Σ_t γ^t ρ_t r_t      unbiased
//! weighted                Σ ρ G / Σ ρ                                 biased, but steadier
//! effective sample size   (Σ ρ)² / Σ ρ²
//! ```

use rand::RngExt;

use super::{EstimateOptions, Interval, TargetPolicy};
use crate::offline::Log;

/// Episodes are dealt into at most this many groups, and the bootstrap resamples those.
const GROUPS: usize = 10_000;

/// The estimates that reweight whole episodes, and need no model.
///
/// They take an action that the log never shows to be impossible, so both are biased if the policy
/// takes one.
#[derive(Debug, Clone, PartialEq)]
pub struct ImportanceSampling {
    /// The per-decision estimate.
    pub per_decision: Interval,
    /// The weighted estimate, unless the policy could have made none of the episodes.
    pub weighted: Option<Interval>,
    /// How many episodes of the policy itself the log is worth.
    pub effective_sample_size: f64,
    /// Whether some episodes were cut, so that both estimate only the value up to the cut.
    pub up_to_cut: bool,
    /// Whether b is the log's own frequencies, as some step gives no behaviour probability.
    pub behaviour_is_estimated: bool,
}

#[derive(Clone, Copy)]
struct Episode {
    /// ln ρ_t, since the product itself soon underflows.
    log_ratio: f64,
    /// γ^t ρ_t
    discounted_ratio: f64,
    discount: f64,
    plain_return: f64,
    weighted_return: f64,
}

/// Sums over a group of episodes.
#[derive(Clone, Copy, Default)]
struct Sums {
    episodes: f64,
    per_decision: f64,
    ratio: f64,
    ratio_times_return: f64,
}

impl Sums {
    fn plus(self, other: Self) -> Self {
        Self {
            episodes: self.episodes + other.episodes,
            per_decision: self.per_decision + other.per_decision,
            ratio: self.ratio + other.ratio,
            ratio_times_return: self.ratio_times_return + other.ratio_times_return,
        }
    }

    fn per_decision(&self) -> f64 {
        self.per_decision / self.episodes
    }

    fn weighted(&self) -> Option<f64> {
        (self.ratio > 0.0).then(|| self.ratio_times_return / self.ratio)
    }
}

pub fn estimate(log: &Log, policy: &TargetPolicy, options: &EstimateOptions) -> ImportanceSampling {
    let behaviour_is_estimated = log.steps.iter().any(|step| step.behavior_probability == 0.0);
    let frequencies = behaviour_is_estimated.then(|| TargetPolicy::behaviour(log));
    let episodes = episodes(log, policy, frequencies.as_ref(), options.gamma);

    // The weighted estimate and the sample size are the same at any scale of ρ.
    let largest = episodes.iter().map(|episode| episode.log_ratio).fold(f64::MIN, f64::max);
    let mut groups = vec![Sums::default(); episodes.len().min(GROUPS)];
    let mut squares = 0.0;
    for (episode, group) in episodes.iter().zip((0..groups.len()).cycle()) {
        let ratio = libm::exp(episode.log_ratio - largest);
        let (per_decision, ratio_times_return) =
            (episode.weighted_return, ratio * episode.plain_return);
        groups[group] =
            groups[group].plus(Sums { episodes: 1.0, per_decision, ratio, ratio_times_return });
        squares += ratio * ratio;
    }
    let total = groups.iter().copied().fold(Sums::default(), Sums::plus);
    let mut resamples = options.bootstrap(groups.len(), |generator| {
        let draws = (0..groups.len()).map(|_| groups[generator.random_range(0..groups.len())]);
        draws.fold(Sums::default(), Sums::plus)
    });
    if groups.len() == 1 {
        resamples.clear();
    }

    let per_decision = resamples.iter().map(Sums::per_decision).collect();
    let weighted = resamples.iter().filter_map(Sums::weighted).collect();
    ImportanceSampling {
        per_decision: Interval::new(total.per_decision(), per_decision),
        weighted: total.weighted().map(|value| Interval::new(value, weighted)),
        effective_sample_size: if squares > 0.0 {
            total.ratio * total.ratio / squares
        } else {
            0.0
        },
        up_to_cut: log.totals.terminated < log.totals.episodes,
        behaviour_is_estimated,
    }
}

fn episodes(
    log: &Log,
    policy: &TargetPolicy,
    frequencies: Option<&TargetPolicy>,
    gamma: f64,
) -> Vec<Episode> {
    let fresh = Episode {
        log_ratio: 0.0,
        discounted_ratio: 1.0,
        discount: 1.0,
        plain_return: 0.0,
        weighted_return: 0.0,
    };
    let mut episodes = vec![fresh; log.totals.episodes as usize];
    for step in &log.steps {
        let pair = log.edges[step.edge as usize].pair as usize;
        let behaviour = frequencies.map_or(step.behavior_probability, |b| b.by_pair()[pair]);
        let ratio = policy.by_pair()[pair] / behaviour;
        let episode = &mut episodes[step.episode as usize];
        episode.log_ratio += libm::log(ratio);
        episode.discounted_ratio *= ratio;
        episode.weighted_return += episode.discounted_ratio * step.reward;
        episode.plain_return += episode.discount * step.reward;
        episode.discounted_ratio *= gamma;
        episode.discount *= gamma;
    }
    episodes
}
