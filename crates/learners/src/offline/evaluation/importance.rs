//! Importance sampling (Precup, Sutton and Singh, 2000; Thomas and Brunskill, 2016).
//!
//! With ρ_t = Π_{k ≤ t} π(a_k|s_k) / b(a_k|s_k), ρ its value at the end of an episode, and
//! δ_t = r_t + γ V(s_{t+1}) − Q(s_t,a_t) by the values of the empirical model:
//!
//! ```text
//! per-decision             mean of  Σ_t γ^t ρ_t r_t                       unbiased
//! weighted                 mean of  ρ G / mean(ρ)                         biased, but steadier
//! weighted doubly robust   mean of  V(s_0) + Σ_t γ^t δ_t ρ_t / mean(ρ_t)  steadier still
//! effective sample size    (Σ ρ)² / Σ ρ²
//! ```

use std::ops::Range;

use mdp_core::{Ending, Sense};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::weights::Ratios;
use crate::offline::estimate::SamplingError;
use crate::offline::sample::{LogSample, target};
use crate::offline::starts::times;
use crate::offline::valuation::Valuation;
use crate::offline::{NoInterval, StartSource, THIN, ValueEstimate};

/// An interval needs an effective sample size of this, in the sample and in the empirical model.
const MIN_EPISODES: f64 = 100.0;
/// A bias of this many standard errors costs an interval about one point of its coverage.
const HARMLESS_BIAS: f64 = 0.3;
/// With estimated probabilities, the share of the policy's path that may take thin pairs.
const HARMLESS_THIN_SHARE: f64 = 0.01;

/// The estimates that reweight whole episodes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ImportanceSampling {
    /// The per-decision estimate.
    pub per_decision: ValueEstimate,
    /// The weighted estimate, unless the policy could have made none of the episodes.
    pub weighted: Option<ValueEstimate>,
    /// The weighted doubly robust estimate, which values what follows a cut by the empirical model.
    pub weighted_doubly_robust: ValueEstimate,
    /// How many episodes of the policy itself the log is worth.
    pub effective_sample_size: f64,
    /// Whether some episodes were cut, so that the first two estimate only the value up to the cut.
    pub up_to_cut: bool,
    /// Whether b is the log's own frequencies, as some step gives no probability.
    pub behavior_is_estimated: bool,
}

/// Why importance sampling gives no estimate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NoSampling {
    #[error("it needs whole episodes in order")]
    NoEpisodes,
    #[error("it values the logged episodes, which have their own start and no horizon")]
    OtherTask,
    #[error("this log chose the policy, so its lucky episodes would count the most")]
    ChosenByThisLog,
}

/// Writes the estimates, or null and the reason.
pub fn serialize<S: Serializer>(
    sampling: &Result<ImportanceSampling, NoSampling>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry("importance_sampling", &sampling.as_ref().ok())?;
    if let Err(reason) = sampling {
        map.serialize_entry("no_importance_sampling", &reason.to_string())?;
    }
    map.end()
}

impl ImportanceSampling {
    /// The same estimates with the user's sign.
    pub(in crate::offline) fn reported(self, sense: Sense) -> Self {
        Self {
            per_decision: self.per_decision.reported(sense),
            weighted: self.weighted.map(|estimate| estimate.reported(sense)),
            weighted_doubly_robust: self.weighted_doubly_robust.reported(sense),
            ..self
        }
    }
}

/// What one episode adds to each estimate.
#[derive(Clone, Copy, Default)]
struct Episode {
    times: f64,
    /// ρ / mean(ρ)
    weight: f64,
    /// G
    plain_return: f64,
    per_decision: f64,
    doubly_robust: f64,
    /// If it was cut: γ^t ρ_t there, and V.
    cut: Option<(f64, f64)>,
}

/// The estimates for the policy of `model`, which could gain `unseen_gain` past the data.
pub fn estimate(
    ratios: &Ratios,
    model: &Valuation,
    unseen_gain: f64,
) -> Result<ImportanceSampling, NoSampling> {
    let log = ratios.log;
    if log.start_source == StartSource::Chosen || log.horizon.is_some() {
        return Err(NoSampling::OtherTask);
    } else if log.logged.gaps > 0 || log.logged.aggregated || log.start_source == StartSource::Flow
    {
        return Err(NoSampling::NoEpisodes);
    }
    let episodes = episodes(ratios, model);
    let count: f64 = episodes.iter().map(|episode| episode.times).sum();
    let mean = |of: &dyn Fn(&Episode) -> f64| {
        episodes.iter().map(|episode| episode.times * of(episode)).sum::<f64>() / count
    };
    let squared_weight = mean(&|episode| episode.weight * episode.weight);
    let effective_sample_size = if squared_weight > 0.0 { count / squared_weight } else { 0.0 };

    let fewest = MIN_EPISODES;
    let unfit = if effective_sample_size < fewest || ratios.second_moment_exceeds(count / fewest) {
        Some(NoInterval::FewEpisodes)
    } else {
        let is_thin = ratios.behavior_is_estimated() && thin_share(model) > HARMLESS_THIN_SHARE;
        is_thin.then_some(NoInterval::ThinBehavior)
    };
    let of_mean = |value: f64, term: &dyn Fn(&Episode) -> f64, bias_of_cuts: f64| {
        let error = SamplingError::of_mean(episodes.iter().map(|e| (term(e), e.times)));
        let harmless = HARMLESS_BIAS * error.variance.sqrt();
        let faults = [
            (unseen_gain > harmless, NoInterval::LeavesData),
            (bias_of_cuts > harmless, NoInterval::Cut),
            (harmless <= 1e-9 * value.abs(), NoInterval::SameReturns),
        ];
        let fault = faults.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason);
        ValueEstimate::new(value, error).unless(unfit.or(fault))
    };

    let lost = mean(&|e| e.cut.map_or(0.0, |(weight, value)| weight * value)).abs();
    // The doubly robust estimate takes the model's word for the rest, and so shares its error.
    let model_error = model.error_by_state().total(log).variance.sqrt();
    let modelled = model_error * mean(&|e| e.cut.map_or(0.0, |(weight, _)| weight));
    let weighted = mean(&|e| e.weight * e.plain_return);
    Ok(ImportanceSampling {
        per_decision: of_mean(mean(&|e| e.per_decision), &|e| e.per_decision, lost),
        weighted: (squared_weight > 0.0)
            .then(|| of_mean(weighted, &|e| e.weight * (e.plain_return - weighted), lost)),
        weighted_doubly_robust: of_mean(mean(&|e| e.doubly_robust), &|e| e.doubly_robust, modelled),
        effective_sample_size,
        up_to_cut: episodes.iter().any(|episode| episode.cut.is_some()),
        behavior_is_estimated: ratios.behavior_is_estimated(),
    })
}

fn episodes(ratios: &Ratios, model: &Valuation) -> Vec<Episode> {
    let (log, gamma, values) = (ratios.log, model.gamma, &model.values);
    let pairs = 0..log.shape().pairs();
    let q: Vec<f64> = pairs.map(|p| LogSample::whole(log).mean(p, gamma, values)).collect();
    let mean_ratios = mean_ratios(ratios);
    let normalised = |ratio: f64, t: usize| if ratio > 0.0 { ratio / mean_ratios[t] } else { 0.0 };

    let follow = |steps: Range<usize>| {
        let (first, last) = (&log.logged.steps[steps.start], &log.logged.steps[steps.end - 1]);
        let mut episode = Episode {
            times: times(&log.logged, steps.start),
            doubly_robust: values[first.state as usize],
            ..Episode::default()
        };
        let (mut ratio, mut discount) = (1.0, 1.0);
        for (t, step) in steps.enumerate() {
            let outcome = log.tally(step);
            let error = target(&outcome, gamma, values) - q[log.pair_of_step[step] as usize];
            ratio *= ratios.at(step);
            episode.plain_return += discount * outcome.mean_reward;
            episode.per_decision += discount * ratio * outcome.mean_reward;
            episode.doubly_robust += discount * normalised(ratio, t) * error;
            discount *= gamma;
        }
        episode.weight = normalised(ratio, mean_ratios.len() - 1);
        let is_cut = last.ending != Ending::Terminated;
        episode.cut = is_cut.then(|| (discount * ratio, values[last.next as usize]));
        episode
    };
    log.logged.episodes().map(follow).collect()
}

/// mean(ρ_t) for each t. An episode that has ended keeps its last ρ.
fn mean_ratios(ratios: &Ratios) -> Vec<f64> {
    let logged = &ratios.log.logged;
    let longest = logged.episodes().map(|episode| episode.len()).max().unwrap_or(0);
    let (mut going_on, mut ending, mut count) = (vec![0.0; longest], vec![0.0; longest + 1], 0.0);
    for steps in logged.episodes() {
        let (mut weight, length) = (times(logged, steps.start), steps.len());
        count += weight;
        for (sum, step) in going_on.iter_mut().zip(steps) {
            weight *= ratios.at(step);
            *sum += weight;
        }
        ending[length] += weight;
    }
    let ended = ending.iter().scan(0.0, |sum, weight| {
        *sum += weight;
        Some(*sum)
    });
    going_on.iter().zip(ended).map(|(going_on, ended)| (going_on + ended) / count).collect()
}

/// The share of the policy's discounted steps that take a thin pair.
fn thin_share(model: &Valuation) -> f64 {
    let groups = model.occupancy.iter().enumerate().flat_map(|(state, visits)| {
        model
            .chain
            .groups(state)
            .iter()
            .map(move |group| (visits * group.probability, group.visits))
    });
    let thin = groups.clone().filter(|&(_, visits)| visits < THIN as f64);
    thin.map(|(steps, _)| steps).sum::<f64>() / groups.map(|(steps, _)| steps).sum::<f64>()
}
