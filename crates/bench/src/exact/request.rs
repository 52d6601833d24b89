//! What a user asks of `solve`, `evaluate` and `rollout`, by flags or from Python.

use std::path::PathBuf;

use learners::Budget;
use learners::dp;
use learners::offline::{self, Rollout};
use mdp_core::random::Seed;
use mdp_core::settings::Whole;
use mdp_core::{Mdp, Policy};
use serde::Deserialize;

use crate::{Error, Result};

/// The options that `solve` and `evaluate` share.
#[derive(Debug, Clone, Default, Deserialize, clap::Args)]
#[serde(default)]
pub struct SolveRequest {
    /// The largest error allowed. The default is 1e-9, or the best that can be proven.
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    pub tol: Option<f64>,
    /// How to search. With a horizon, every method is backward induction.
    #[arg(long, value_enum, default_value_t)]
    pub method: dp::SolveMethod,
    /// Also show where the policy spends its time: the expected discounted visits to each state,
    /// or under the average reward its long-run share. It also gives the chance of each ending.
    #[arg(long)]
    pub occupancy: bool,
    /// With a horizon, also show the values of every stage.
    #[arg(long)]
    pub stages: bool,
    /// Save values.csv, q.csv, policy.csv and, with a horizon, stages.csv in this folder, and a
    /// picture if the states are a grid or numbers.
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

impl SolveRequest {
    /// What to ask of the solver on `mdp`.
    pub fn solver_options(&self, mdp: &Mdp) -> Result<dp::Options> {
        if self.stages && mdp.criterion().horizon().is_none() {
            return Err(Error::invalid("stages", "only a finite horizon has any; give `horizon=`"));
        }
        let (tolerance, stage_values) = (self.tol, self.stages || self.out.is_some());
        Ok(dp::Options { tolerance, method: self.method, stage_values, ..dp::Options::default() })
    }
}

/// The options of `rollout`.
#[derive(Debug, Clone, Default, Deserialize, clap::Args)]
#[serde(default)]
#[command(group = clap::ArgGroup::new("length").required(true))]
pub struct RolloutRequest {
    /// Act at random, and not by the policy, with this probability.
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    pub epsilon: f64,
    /// The length of the log, in steps.
    #[arg(long, group = "length", value_name = "N")]
    pub steps: Option<Whole<u64>>,
    /// The length of the log, in episodes.
    #[arg(long, group = "length", value_name = "N")]
    pub episodes: Option<Whole<u64>>,
    /// Truncate an episode after N steps.
    #[arg(long, value_name = "N")]
    pub time_limit: Option<Whole<u32>>,
    /// The master seed. The default is 0.
    #[arg(long, value_name = "N")]
    pub seed: Option<Whole<u64>>,
}

impl RolloutRequest {
    /// Calls `work` with the rollout of `policy` on `mdp`, which must have no horizon.
    pub fn play<T>(&self, mdp: &Mdp, policy: Policy, work: impl FnOnce(Rollout) -> T) -> Result<T> {
        let length = match (self.steps, self.episodes) {
            (Some(Whole(steps)), None) => Budget::steps(steps),
            (None, Some(Whole(episodes))) => Budget::episodes(episodes),
            _ => return Err(Error::invalid("length", "give either `steps=` or `episodes=`")),
        };
        let policy = offline::epsilon_soft(mdp, policy, self.epsilon)?;
        let time_limit = self.time_limit.map(|Whole(limit)| limit);
        let seed = Seed::new(self.seed.map_or(0, |Whole(seed)| seed), 0);
        Ok(work(Rollout { mdp, policy: &policy, length, time_limit, seed }))
    }
}
