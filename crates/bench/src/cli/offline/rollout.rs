//! `tabrl rollout`

use std::io;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use learners::offline::{Length, Rollout};
use mdp_core::formats::write_atomically;
use mdp_core::random::Seed;
use mdp_core::{PairTable, Policy};

use crate::cli::models::ModelFlags;
use crate::cli::values::{resolve_policy, whole};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tabrl rollout gridworld --policy uniform --steps 20000 > log.csv\n  \
    tabrl rollout taxi --policy optimal --epsilon 0.2 --episodes 1000 --out log.csv.gz")]
#[command(group = clap::ArgGroup::new("length").required(true))]
pub struct Args {
    /// A file, or a built-in name with any settings
    model: String,
    /// uniform, optimal, or a CSV of state,action[,probability]
    #[arg(long, value_name = "P")]
    policy: String,
    /// Act at random, and not by the policy, with this probability
    #[arg(long, value_name = "X", default_value_t = 0.0, allow_negative_numbers = true)]
    epsilon: f64,
    /// The length of the log
    #[arg(long, group = "length", value_name = "N", value_parser = whole::<u64>)]
    steps: Option<u64>,
    /// The length of the log, in episodes
    #[arg(long, group = "length", value_name = "N", value_parser = whole::<u64>)]
    episodes: Option<u64>,
    /// Cut an episode after N steps, and mark it as truncated
    #[arg(long, value_name = "N", value_parser = whole::<u32>)]
    time_limit: Option<u32>,
    /// The master seed
    #[arg(long, value_name = "N", default_value = "0", value_parser = whole::<u64>)]
    seed: u64,
    /// The file to write; a name that ends in .gz is gzipped [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    flags: ModelFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let epsilon = self.epsilon;
        ensure!((0.0..=1.0).contains(&epsilon), "epsilon is {epsilon}; give a number from 0 to 1");
        let mdp = self.flags.source(&self.model).load()?;
        let mut policy = resolve_policy(&self.policy, &mdp)?;
        if epsilon > 0.0 {
            let mixed = PairTable::from_fn(mdp.shape(), |state, action| {
                let exploring = epsilon / mdp.shape().actions(state) as f64;
                (1.0 - epsilon) * policy.probability(state, action) + exploring
            });
            policy = Policy::stochastic(&mdp, mixed)?;
        }
        // The log holds the model's own numbers, whether they are rewards or costs.
        let mdp = if self.flags.minimize { mdp.negated() } else { mdp };
        let length = match self.steps {
            Some(steps) => Length::Steps(steps),
            None => Length::Episodes(self.episodes.expect("clap asks for one of the two")),
        };
        let (time_limit, seed) = (self.time_limit, Seed::new(self.seed, 0));
        let rollout = Rollout { mdp: &mdp, policy: &policy, length, time_limit, seed };
        match &self.out {
            Some(path) => Ok(write_atomically(path, |out| rollout.write(out))?),
            None => Ok(rollout.write(io::stdout().lock())?),
        }
    }
}
