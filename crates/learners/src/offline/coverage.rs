//! How well a log covers its states, its actions and the path of a policy. It also finds the signs
//! that a log cannot give an answer, however large it is.

use foldhash::HashMap;
use mdp_core::Ending;
use mdp_core::formats::LoggedEpisodes;
use serde::Serialize;

use super::clusters::Cluster;
use super::cross_fit::Fitter;
use super::estimate::Influences;
use super::log::{Choices, Log};
use super::model::{Model, ratio};
use super::{NoInterval, StartSource};

/// A pair that was tried fewer times than this is thin.
pub const THIN: u64 = 5;

/// What a log covers, in itself and for one policy.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Coverage {
    /// The logged steps.
    pub steps: u64,
    /// The episodes, whole or cut.
    pub episodes: u64,
    /// The episodes that did not terminate.
    pub cut_episodes: u64,
    /// The steps that do not begin where the last one of their episode ended.
    pub gaps: u64,
    /// The states in which the log shows an action.
    pub states_with_data: usize,
    /// The states that are not terminal, and are seen only as successors.
    pub unseen_states: usize,
    /// The distinct actions, over all states.
    pub actions: usize,
    /// The distinct pairs.
    pub pairs_seen: usize,
    /// Those tried fewer than [`THIN`] times.
    pub thin_pairs: usize,
    /// The visits to the least tried pair.
    pub fewest_visits: u64,
    /// The visits to the median pair.
    pub median_visits: u64,
    /// The visits to the most tried pair.
    pub most_visits: u64,
    /// The policy's path.
    #[serde(flatten)]
    pub path: PathCoverage,
}

/// How well a log covers the path of a policy through the empirical model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct PathCoverage {
    /// The share of the policy's discounted steps that take a thin pair, or have no data.
    #[serde(rename = "path_on_thin_data")]
    pub on_thin_data: f64,
    /// The discounted chance that the path leaves the data altogether, as held-out steps show it.
    #[serde(rename = "path_leaves_data")]
    pub leaves_data: f64,
}

impl Coverage {
    pub(super) fn new(model: &Model, path: PathCoverage) -> Self {
        let (log, logged) = (model.log, &model.log.logged);
        let mut visits: Vec<u64> = model.pairs.iter().map(|pair| pair.visits as u64).collect();
        visits.sort_unstable();
        let lasts = logged.episodes().map(|episode| episode.end - 1);
        let ends = lasts.clone().filter(|&last| logged.steps[last].ending == Ending::Terminated);
        let episodes: f64 = match log.start_source {
            StartSource::Flow => log.starts.iter().sum(),
            _ => lasts.map(|last| logged.count(last)).sum(),
        };
        Self {
            steps: visits.iter().fold(0, |sum, &visits| sum.saturating_add(visits)),
            episodes: episodes as u64,
            cut_episodes: (episodes - ends.map(|last| logged.count(last)).sum::<f64>()) as u64,
            gaps: logged.gaps,
            states_with_data: model.visits.iter().filter(|&&visits| visits > 0.0).count(),
            unseen_states: log.places().take(logged.states).filter(|at| at.is_unseen()).count(),
            actions: logged.actions,
            pairs_seen: visits.len(),
            thin_pairs: visits.partition_point(|&visits| visits < THIN),
            fewest_visits: visits[0],
            median_visits: visits[visits.len() / 2],
            most_visits: visits[visits.len() - 1],
            path,
        }
    }
}

impl PathCoverage {
    pub(super) fn new(
        model: &Model,
        policy: &impl Choices,
        occupancy: &[f64],
        leaves_data: f64,
    ) -> Self {
        let is_solid = |pair: usize| f64::from(model.pairs[pair].visits >= THIN as f64);
        let thin = model.expectation(policy, occupancy, |at, row| {
            1.0 - at.with(row).map(|(pair, p)| p * is_solid(pair)).sum::<f64>()
        });
        let steps = model.expectation(policy, occupancy, |_, _| 1.0);
        Self { on_thin_data: ratio(thin, steps).clamp(0.0, 1.0), leaves_data }
    }
}

/// Propensities are the same if they differ by no more than this factor, as rounded ones may.
const SAME_PROPENSITY: f64 = 1.01;
/// The level of each of the two tests for a drift.
const DRIFT_LEVEL: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Doubts {
    /// Why the log seems less noisy than it is, which spoils every interval.
    pub noise: Option<NoInterval>,
    /// Why its actions cannot be compared, which spoils every interval but the logger's.
    comparison: Option<NoInterval>,
}

impl Doubts {
    /// `actions` are the fitted ones.
    pub fn new(fitter: &Fitter, actions: &[Option<u32>], exact_rewards: bool) -> Self {
        let log = fitter.log;
        let repeats = (log.logged.repeats > 0).then_some(NoInterval::Repeats);
        let means = (!exact_rewards && may_hold_means(log)).then_some(NoInterval::MeanRewards);
        let hidden = propensities_vary(log).then_some(NoInterval::HiddenState);
        let drift = || drifts(fitter, actions).then_some(NoInterval::Drift);
        Self { noise: repeats.or(means), comparison: hidden.or_else(drift) }
    }

    pub fn any(self) -> Option<NoInterval> {
        self.noise.or(self.comparison)
    }
}

/// A mean is seldom a whole number, and seldom equals another row's. So counted rewards are taken as
/// exact if each is one or the other, and some pair shows that its steps can differ.
fn may_hold_means(log: &Log) -> bool {
    let Log { logged, moves, .. } = log;
    if logged.counts.is_empty() {
        return false;
    }
    let mut rows_by_reward = HashMap::<u64, u32>::default();
    for step in &logged.steps {
        *rows_by_reward.entry(step.reward.to_bits()).or_default() += 1;
    }
    let is_exact =
        |reward: f64| log.report(reward).fract() == 0.0 || rows_by_reward[&reward.to_bits()] > 1;
    let mut rows = logged.steps.iter().zip(&logged.counts);
    logged.steps.len() == moves.action_ids.len()
        || rows.any(|(step, &count)| count > 1 && !is_exact(step.reward))
}

fn propensities_vary(log: &Log) -> bool {
    let mut ranges = vec![(f64::INFINITY, 0.0); log.moves.action_ids.len()];
    let mut given = log.logged.behavior_probabilities.iter().enumerate().filter(|(_, p)| **p > 0.0);
    given.any(|(step, &propensity)| {
        let (low, high) = &mut ranges[log.moves.pair_of_step(step)];
        (*low, *high) = (propensity.min(*low), propensity.max(*high));
        *high > SAME_PROPENSITY * *low
    })
}

/// Whether time has a linear trend both in how often the logger takes the fitted action of a state,
/// and in the targets r + γ V(s′) of a pair. Without timestamps, time is the order of the steps.
fn drifts(fitter: &Fitter, actions: &[Option<u32>]) -> bool {
    let (log, model) = (fitter.log, &fitter.whole.model);
    let Log { logged, moves, start_source, .. } = log;
    let is_shuffled = matches!(start_source, StartSource::Flow | StartSource::Breaks);
    if logged.times.is_empty() && (is_shuffled || !logged.counts.is_empty()) {
        return false;
    }
    let (state, pair) =
        (|step: usize| logged.steps[step].state as usize, |step| moves.pair_of_step(step));
    let takes_fitted = |step| {
        let at = log.place(state(step));
        let fitted = at.pairs.start + actions[at.index].unwrap_or(0) as usize;
        f64::from(pair(step) == fitted) - model.logger_chance(&at, fitted)
    };
    has_trend(fitter, &model.visits, state, takes_fitted) && {
        let visits = Vec::from_iter(model.pairs.iter().map(|pair| pair.visits));
        has_trend(fitter, &visits, pair, model.errors(&fitter.whole.logger))
    }
}

/// The score test of a slope of `residual` in time, with an intercept for each `group` of steps.
fn has_trend(
    fitter: &Fitter,
    visits: &[f64],
    group: impl Fn(usize) -> usize,
    residual: impl Fn(usize) -> f64,
) -> bool {
    let LoggedEpisodes { steps, times, .. } = &fitter.log.logged;
    let time = |step: usize| times.get(step).map_or(step as f64, |&time| f64::from(time));
    let mut mean_times = vec![0.0; visits.len()];
    for step in 0..steps.len() {
        mean_times[group(step)] += fitter.log.logged.count(step) * time(step) / visits[group(step)];
    }
    // A table that is sorted by its rows is not in the order of time, so a run of equal ones counts once.
    let is_run =
        |a: &Cluster, b: &Cluster| times.is_empty() && steps[a.steps()] == steps[b.steps()];
    let term = |step| (time(step) - mean_times[group(step)]) * residual(step);
    let score =
        |run: &[Cluster]| (run.iter().flat_map(Cluster::steps).map(term).sum(), run[0].copies);
    Influences::from_iter(fitter.clusters.all.chunk_by(is_run).map(score))
        .is_significant(DRIFT_LEVEL)
}
