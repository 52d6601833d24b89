//! How much a log shows, and how much of a policy's path it does not.

use mdp_core::Ending;
use serde::Serialize;

use super::chain::{self, SampledChain};
use super::starts::times;
use super::{FitError, Log, StartSource, TargetPolicy};

/// A pair that was tried fewer times than this is thin.
pub const THIN: u64 = 5;

/// A path's steps are weighted by γ, but by no more than this, so that an endless one has a total.
const LONGEST_VIEW: f64 = 0.999;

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
    /// The discounted chance that the path leaves the data altogether.
    #[serde(rename = "path_leaves_data")]
    pub leaves_data: f64,
}

impl Coverage {
    /// The coverage of `log`, and of the path of `policy`.
    pub fn new(log: &Log, policy: &TargetPolicy, gamma: f64) -> Result<Self, FitError> {
        let logged = &log.logged;
        let mut visits: Vec<u64> =
            (0..log.counts.pairs()).map(|pair| log.counts.visits(pair) as u64).collect();
        visits.sort_unstable();
        let (mut episodes, mut terminated) = (0.0, 0.0);
        for last in logged.episodes().map(|episode| episode.end - 1) {
            episodes += times(logged, last);
            terminated +=
                times(logged, last) * f64::from(logged.steps[last].ending == Ending::Terminated);
        }
        if log.start_source == StartSource::Flow {
            episodes = log.starts.iter().sum();
        }
        let states = || 0..logged.states;
        Ok(Self {
            steps: visits.iter().fold(0, |sum, &visits| sum.saturating_add(visits)),
            episodes: episodes as u64,
            cut_episodes: (episodes - terminated) as u64,
            gaps: logged.gaps,
            states_with_data: states().filter(|&state| log.shape().actions(state) > 0).count(),
            unseen_states: states().filter(|&state| log.is_unseen(state)).count(),
            actions: logged.actions,
            pairs_seen: visits.len(),
            thin_pairs: visits.partition_point(|&visits| visits < THIN),
            fewest_visits: visits[0],
            median_visits: visits[visits.len() / 2],
            most_visits: visits[visits.len() - 1],
            path: PathCoverage::new(log, policy, gamma)?,
        })
    }
}

impl PathCoverage {
    /// How well `log` covers the path of `policy`.
    pub fn new(log: &Log, policy: &TargetPolicy, gamma: f64) -> Result<Self, FitError> {
        let chain = SampledChain::of_policy(log, policy).reachable();
        let occupancy = chain::occupancy(&chain.model(gamma.min(LONGEST_VIEW), 0.0)?)?;
        let (mut steps, mut thin, mut leaves) = (0.0, 0.0, 0.0);
        for (state, visits) in occupancy.iter().enumerate().filter(|&(state, _)| log.goes_on(state))
        {
            let groups = chain.groups(state).iter().filter(|group| group.visits < THIN as f64);
            steps += visits;
            thin += visits * groups.map(|group| group.probability).sum::<f64>();
            leaves += visits * chain.leaves(state);
        }
        let on_thin_data =
            if steps > 0.0 { ((thin + leaves) / steps).clamp(0.0, 1.0) } else { 0.0 };
        Ok(Self { on_thin_data, leaves_data: leaves.clamp(0.0, 1.0) })
    }
}
