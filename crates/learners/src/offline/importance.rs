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

use mdp_core::Ending;
use mdp_core::formats::LoggedEpisodes;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::clusters::MIN_CLUSTERS;
use super::estimate::Influences;
use super::model::{Model, Values, ratio};
use super::target::GivenPolicy;
use super::{NoInterval, StartSource, ValueEstimate};

/// An interval needs an effective sample size of this.
const MIN_EPISODES: f64 = 100.0;
/// The mean of ρ is 1 in expectation. The weights have collapsed if it is off by this factor.
const MAX_IMBALANCE: f64 = 2.0;
/// A bias of this many standard errors costs an interval about one point of its coverage.
const HARMLESS_BIAS: f64 = 0.3;

/// The estimates that reweight whole episodes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ImportanceSampling {
    /// The per-decision estimate.
    pub per_decision: ValueEstimate,
    /// The weighted estimate.
    pub weighted: ValueEstimate,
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
    #[error("it reweights the logged episodes, so it cannot use another start or a horizon")]
    OtherTask,
    #[error("this log chose the policy, so its lucky episodes would count the most")]
    ChosenByThisLog,
    #[error("its weights have collapsed, since the logger seldom acted as this policy would")]
    Collapsed,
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

/// What one episode adds to each estimate.
#[derive(Clone, Copy, Default)]
struct Episode {
    copies: f64,
    /// ρ
    weight: f64,
    /// G
    plain_return: f64,
    per_decision: f64,
    doubly_robust: f64,
    /// If it was cut: γ^t ρ_t V there.
    lost: Option<f64>,
}

/// The estimates for a `policy` with these `values`. If it is the logger, every ratio is 1.
/// `finish` gets each estimate, and how much bias it can bear.
pub fn estimate(
    model: &Model,
    policy: &GivenPolicy,
    values: &Values,
    finish: impl Fn(ValueEstimate, f64) -> ValueEstimate,
) -> Result<ImportanceSampling, NoSampling> {
    let (log, logged) = (model.log, &model.log.logged);
    if log.start_source == StartSource::Chosen || log.horizon.is_some() {
        return Err(NoSampling::OtherTask);
    } else if logged.gaps > 0 || logged.aggregated || log.start_source == StartSource::Flow {
        return Err(NoSampling::NoEpisodes);
    }
    let given = &logged.behavior_probabilities;
    let behavior_is_estimated = !policy.is_logger && (given.is_empty() || given.contains(&0.0));
    let step_ratio = |step: usize| {
        let (pair, state) = (log.moves.pair_of_step(step), logged.steps[step].state as usize);
        let frequency = || model.pairs[pair].visits / model.visits[state];
        let is_given = !(policy.is_logger || behavior_is_estimated);
        policy.chances.entries()[pair] / if is_given { given[step] } else { frequency() }
    };
    let episodes = episodes(model, values, step_ratio);
    let count: f64 = episodes.iter().map(|episode| episode.copies).sum();
    let mean = |of: &dyn Fn(&Episode) -> f64| {
        episodes.iter().map(|episode| episode.copies * of(episode)).sum::<f64>() / count
    };
    let mean_weight = mean(&|e| e.weight);
    let effective_sample_size =
        count * ratio(mean_weight * mean_weight, mean(&|e| e.weight * e.weight));
    let is_balanced = (1.0 / MAX_IMBALANCE..=MAX_IMBALANCE).contains(&mean_weight);
    if !is_balanced || effective_sample_size < count.sqrt().min(MIN_EPISODES) {
        return Err(NoSampling::Collapsed);
    }

    let lost = mean(&|e| e.lost.unwrap_or(0.0)).abs();
    let with_interval = |value: f64, term: &dyn Fn(&Episode) -> f64| {
        let influence = |e: &Episode| (term(e) / count, e.copies);
        let influences: Influences = episodes.iter().map(influence).collect();
        let harmless = HARMLESS_BIAS * influences.variance().sqrt();
        let is_lopsided = harmless > 0.0 && influences.freedom() < MIN_CLUSTERS;
        let faults = [
            (effective_sample_size < MIN_EPISODES || is_lopsided, NoInterval::FewEpisodes),
            (lost > harmless, NoInterval::Cut),
            (harmless <= 1e-7 * value.abs(), NoInterval::SameReturns),
        ];
        let fault = faults.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason);
        finish(ValueEstimate::new(&[(value, influences)]).unless(fault), harmless)
    };
    let of_mean = |term: fn(&Episode) -> f64| {
        let value = mean(&term);
        with_interval(value, &|e| term(e) - value)
    };
    let weighted = mean(&|e| e.weight * e.plain_return) / mean_weight;
    let weighted_error = |e: &Episode| e.weight / mean_weight * (e.plain_return - weighted);
    Ok(ImportanceSampling {
        per_decision: of_mean(|e| e.per_decision),
        weighted: with_interval(weighted, &weighted_error),
        weighted_doubly_robust: of_mean(|e| e.doubly_robust),
        effective_sample_size,
        up_to_cut: episodes.iter().any(|episode| episode.lost.is_some()),
        behavior_is_estimated,
    })
}

fn episodes(model: &Model, values: &Values, step_ratio: impl Fn(usize) -> f64) -> Vec<Episode> {
    let (log, logged) = (model.log, &model.log.logged);
    let (error, mean_ratios) = (model.errors(values), mean_ratios(logged, &step_ratio));
    let follow = |steps: Range<usize>| {
        let (first, last) = (&logged.steps[steps.start], &logged.steps[steps.end - 1]);
        let (at, pair) = (log.place(last.state as usize), log.moves.pair_of_step(steps.end - 1));
        let (copies, doubly_robust) =
            (logged.count(steps.start), values.by_state[first.state as usize]);
        let mut episode = Episode { copies, weight: 1.0, doubly_robust, ..Episode::default() };
        let mut discount = 1.0;
        for (t, step) in steps.enumerate() {
            let reward = logged.steps[step].reward;
            discount *= if t > 0 { log.gamma } else { 1.0 };
            episode.weight *= step_ratio(step);
            episode.plain_return += discount * reward;
            episode.per_decision += discount * episode.weight * reward;
            episode.doubly_robust += discount * ratio(episode.weight, mean_ratios[t]) * error(step);
        }
        let is_cut = last.ending != Ending::Terminated;
        episode.lost = is_cut.then(|| discount * episode.weight * model.onward(&at, pair, values));
        episode
    };
    logged.episodes().map(follow).collect()
}

/// mean(ρ_t) for each t. An episode that has ended keeps its last ρ.
fn mean_ratios(logged: &LoggedEpisodes, step_ratio: impl Fn(usize) -> f64) -> Vec<f64> {
    let longest = logged.episodes().map(|episode| episode.len()).max().unwrap_or(0);
    let (mut going_on, mut ending, mut count) = (vec![0.0; longest], vec![0.0; longest + 1], 0.0);
    for steps in logged.episodes() {
        let (mut weight, length) = (logged.count(steps.start), steps.len());
        count += weight;
        for (sum, step) in going_on.iter_mut().zip(steps) {
            weight *= step_ratio(step);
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
