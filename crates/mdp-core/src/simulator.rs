//! Samples outcomes and starts from the same table that the solvers read.

use std::ops::RangeInclusive;

use crate::random::Draw;
use crate::{Mdp, ModelError, Objective, Shape, StartShare, Starts, starts};

/// An outcome, prepared for sampling.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Branch {
    /// The reward.
    pub reward: f64,
    /// The highest draw that selects this outcome or an earlier one.
    pub last_draw: u32,
    /// The next state times two, plus one if the step terminates. Packing keeps a branch at 16 bytes.
    packed: u32,
}

impl Branch {
    /// The next state.
    #[inline]
    pub fn next(&self) -> usize {
        (self.packed >> 1) as usize
    }

    /// Whether the step terminates.
    #[inline]
    pub fn terminated(&self) -> bool {
        self.packed & 1 == 1
    }
}

/// From this many outcomes, a binary search waits for memory more often than a guided one.
const MANY_OUTCOMES: usize = 16;

/// A model prepared for sampling, with a time limit. Many runs share one.
///
/// Each step takes one word of the world's stream. Its first half picks the outcome, and its second
/// half picks the next start if the episode ends. So probabilities are resolved to 2⁻³².
#[derive(Debug, Clone)]
pub struct Simulator {
    shape: Shape,
    objective: Objective,
    time_limit: u32,
    rewards: RangeInclusive<f64>,
    first_branch: Vec<u32>,
    branches: Vec<Branch>,
    /// A pair with n outcomes cuts the draws into n equal parts, and this holds the outcome that the
    /// lowest draw of each selects (Chen and Asau, 1974). It is empty if no pair has many outcomes.
    guide: Vec<u32>,
    starts: Starts,
    start_shares: Vec<StartShare>,
}

impl Simulator {
    /// Prepares `mdp`. An episode that starts in a terminal state has no steps, and is skipped.
    pub fn new(mdp: &Mdp, time_limit: u32) -> Result<Self, ModelError> {
        Self::with_starts(mdp, time_limit, Starts::Model)
    }

    /// The same, with episodes that begin as `starts` says.
    pub fn with_starts(mdp: &Mdp, time_limit: u32, starts: Starts) -> Result<Self, ModelError> {
        if time_limit == 0 {
            return Err(ModelError::NoSteps("time limit"));
        }
        let weights = match starts {
            Starts::Model => mdp.start().to_vec(),
            Starts::Exploring => {
                mdp.steps_to_act(None).iter().map(|steps| f64::from(steps.is_some())).collect()
            }
        };
        let weights: Vec<(u32, f64)> = (0..)
            .zip(weights)
            .filter(|&(state, p)| p > 0.0 && !mdp.is_terminal(state as usize))
            .collect();
        if weights.is_empty() {
            return Err(ModelError::NothingToDo);
        }

        let mut branches = Vec::with_capacity(mdp.outcome_count());
        for outcomes in (0..mdp.shape().pairs()).map(|pair| mdp.outcomes(pair)) {
            let draws = last_draws(outcomes.clone().map(|outcome| outcome.probability));
            branches.extend(outcomes.zip(draws).map(|(outcome, last_draw)| Branch {
                reward: outcome.reward,
                last_draw,
                packed: (outcome.next as u32) << 1 | u32::from(outcome.terminated),
            }));
        }
        let first_branch = mdp.rows.begin.clone();
        let rewards = || branches.iter().map(|branch| branch.reward);
        Ok(Self {
            shape: mdp.shape().clone(),
            objective: mdp.objective(),
            time_limit,
            rewards: rewards().fold(f64::MAX, f64::min)..=rewards().fold(f64::MIN, f64::max),
            guide: guide(&first_branch, &branches),
            first_branch,
            branches,
            starts,
            start_shares: starts::shares(&weights),
        })
    }

    /// The number of actions in each state.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The discount γ.
    pub fn gamma(&self) -> f64 {
        self.objective.criterion.gamma()
    }

    /// What is to be optimised.
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// From the lowest reward of any outcome to the highest.
    pub fn rewards(&self) -> RangeInclusive<f64> {
        self.rewards.clone()
    }

    /// Where episodes begin.
    pub fn starts(&self) -> Starts {
        self.starts
    }

    /// The number of steps after which an episode is truncated.
    pub fn time_limit(&self) -> u32 {
        self.time_limit
    }

    /// The outcomes of `pair`. A draw selects the first whose `last_draw` it does not exceed.
    #[inline]
    pub fn branches(&self, pair: usize) -> &[Branch] {
        &self.branches[self.first_branch[pair] as usize..self.first_branch[pair + 1] as usize]
    }

    /// The outcome of `pair` that `draw` selects.
    #[inline(always)]
    pub fn outcome(&self, pair: usize, draw: Draw) -> &Branch {
        let branches = self.branches(pair);
        let is_passed = |branch: &Branch| branch.last_draw < draw.0;
        match branches {
            [only] => only,
            [first, _] => &branches[usize::from(is_passed(first))],
            [first, second, _] => {
                &branches[usize::from(is_passed(first)) + usize::from(is_passed(second))]
            }
            _ if branches.len() < MANY_OUTCOMES => &branches[branches.partition_point(is_passed)],
            _ => {
                let mut rest = self.candidates(pair, draw).iter();
                rest.find(|branch| !is_passed(branch)).expect("the last takes the highest draw")
            }
        }
    }

    /// The outcomes of `pair` from the one at which the search for `draw` begins.
    #[inline(always)]
    pub fn candidates(&self, pair: usize, draw: Draw) -> &[Branch] {
        let branches = self.branches(pair);
        let part = self.first_branch[pair] as usize + draw.below(branches.len());
        &branches[self.guide.get(part).map_or(0, |&passed| passed as usize)..]
    }

    /// The start distribution, as one share for each state in which an episode can start.
    pub fn start_shares(&self) -> &[StartShare] {
        &self.start_shares
    }

    /// The start state that `draw` selects.
    #[inline]
    pub fn start(&self, draw: Draw) -> usize {
        starts::select(&self.start_shares, draw)
    }
}

/// For each part of each pair's draws, how many outcomes lie wholly below it.
fn guide(first_branch: &[u32], branches: &[Branch]) -> Vec<u32> {
    let rows = || first_branch.windows(2).map(|ends| &branches[ends[0] as usize..ends[1] as usize]);
    if rows().all(|row| row.len() < MANY_OUTCOMES) {
        return Vec::new();
    }
    let mut guide = Vec::with_capacity(branches.len());
    for row in rows() {
        let first = guide.len();
        for (index, branch) in (0..).zip(row) {
            guide.resize(first + Draw(branch.last_draw).below(row.len()) + 1, index);
        }
    }
    guide
}

/// Divides the 2³² draws among `weights`, and gives the highest draw of each share.
fn last_draws(weights: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = u32> {
    let total: f64 = weights.clone().sum();
    weights.scan(0.0, move |sum, weight| {
        *sum += weight;
        Some(((*sum / total * Draw::RANGE).round() - 1.0) as u32)
    })
}
