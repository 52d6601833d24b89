//! A model prepared for sampling. Most programs need only [`Simulator`]. The rest is its layout in
//! memory, which a fast learner shares.

mod outcomes;
mod rows;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::random::Draw;
use crate::{Mdp, ModelError, Objective, Repetition, Shape};
use outcomes::{AliasMethod, OutcomeTable, share_of};

pub use outcomes::{Branch, Outcomes};
pub use rows::{Pages, RowIndex, Rows};

/// Samples outcomes and starts from the same table that the solvers read, with a time limit. Many
/// runs share one.
///
/// Each step takes one word of the world's stream. Its first half picks the outcome, and its second
/// half picks the next start if the episode ends. So probabilities are resolved to 2⁻³².
#[derive(Debug)]
pub struct Simulator {
    shape: Shape,
    objective: Objective,
    repetition: Option<Repetition>,
    time_limit: u32,
    rewards: RangeInclusive<f64>,
    index: RowIndex,
    table: OutcomeTable,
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

        let outcomes = (0..mdp.shape().pairs()).flat_map(|pair| mdp.outcomes(pair));
        let (lowest, highest) = outcomes
            .fold((f64::MAX, f64::MIN), |(lowest, highest), outcome| {
                (outcome.reward.min(lowest), outcome.reward.max(highest))
            });
        let index = RowIndex::by_pair(mdp.shape());
        Ok(Self {
            shape: mdp.shape().clone(),
            objective: mdp.objective(),
            repetition: mdp.repetition(),
            time_limit,
            rewards: lowest..=highest,
            table: OutcomeTable::new(mdp, &index),
            index,
            starts,
            start_shares: shares(&weights),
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

    /// See [`Mdp::repetition`].
    pub fn repetition(&self) -> Option<Repetition> {
        self.repetition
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

    /// The outcome of `action` in `state` that `draw` selects.
    pub fn outcome(&self, state: usize, action: usize, draw: Draw) -> &Branch {
        let entry = self.rows().of(state).nth(action).expect("the action is legal");
        self.outcomes().select(entry, draw)
    }

    /// The entry of each pair in [`outcomes`](Self::outcomes).
    pub fn rows(&self) -> Rows<'_> {
        self.index.rows()
    }

    /// The outcomes of every pair, for a loop to keep in registers.
    #[inline(always)]
    pub fn outcomes(&self) -> Outcomes<'_> {
        self.table.outcomes()
    }

    /// The number of states in which an episode can start.
    pub fn start_count(&self) -> usize {
        self.start_shares.len()
    }

    /// The start state that `draw` selects.
    #[inline(always)]
    pub fn start(&self, draw: Draw) -> usize {
        let (share, within) = share_of(draw, self.start_shares.len());
        let StartShare { state, last_draw, alias } = self.start_shares[share];
        std::hint::select_unpredictable(within.0 <= last_draw, state, alias) as usize
    }
}

/// Where a learner's episodes begin.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Starts {
    /// Where the model says.
    #[default]
    Model,
    /// In a reachable non-terminal state and, for control, with a legal action, each drawn
    /// uniformly (Sutton and Barto, section 5.3).
    Exploring,
}

/// An equal share of the draws, which at most two states divide between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct StartShare {
    /// The state for the draws up to `last_draw`, counted within the share.
    state: u32,
    /// See `state`.
    last_draw: u32,
    /// The state for the others.
    alias: u32,
}

/// One share for each of the states, which come with positive weights.
fn shares(starts: &[(u32, f64)]) -> Vec<StartShare> {
    let mut method = AliasMethod::default();
    let shares = starts.iter().zip(method.shares(starts.iter().map(|start| start.1)));
    let share = |(&(state, _), &(last_draw, other)): (&(u32, f64), &(u32, usize))| StartShare {
        state,
        last_draw,
        alias: starts[other].0,
    };
    shares.map(share).collect()
}
