//! `tabrl rollout`

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use learners::PolicySource;
use learners::offline::{self, Length, Rollout};
use mdp_core::formats::FileSet;
use mdp_core::random::Seed;
use mdp_core::settings::Whole;

use crate::cli::inputs::{ModelArgs, read_policy};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tabrl rollout gridworld --policy uniform --steps 20000 > log.csv\n  \
    tabrl rollout taxi --policy optimal --epsilon 0.2 --episodes 1000 --out log.csv.gz")]
#[command(group = clap::ArgGroup::new("length").required(true))]
pub struct RolloutArgs {
    /// uniform, optimal, or a CSV of state,action[,probability]
    #[arg(long, value_name = "P")]
    policy: String,
    /// Act at random, and not by the policy, with this probability
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    epsilon: f64,
    /// The length of the log
    #[arg(long, group = "length", value_name = "N")]
    steps: Option<Whole<u64>>,
    /// The length of the log, in episodes
    #[arg(long, group = "length", value_name = "N")]
    episodes: Option<Whole<u64>>,
    /// Cut an episode after N steps, and mark it as truncated
    #[arg(long, value_name = "N")]
    time_limit: Option<Whole<u32>>,
    /// The master seed
    #[arg(long, value_name = "N", default_value = "0")]
    seed: Whole<u64>,
    /// The file to write; a name that ends in .gz is gzipped [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    model: ModelArgs,
}

impl RolloutArgs {
    pub fn run(self) -> Result<()> {
        let mut files = FileSet::sparing([&self.model.name, &self.policy]);
        self.out.iter().try_for_each(|path| files.check(path))?;
        let mdp = self.model.load()?.unrolled()?;
        let policy = offline::epsilon_soft(
            &mdp,
            read_policy(&PolicySource::named(&self.policy), &mdp)?,
            self.epsilon,
        )?;
        let length = match self.steps {
            Some(Whole(steps)) => Length::Steps(steps),
            None => Length::Episodes(self.episodes.expect("clap asks for one of the two").0),
        };
        let (time_limit, seed) = (self.time_limit.map(|limit| limit.0), Seed::new(self.seed.0, 0));
        let rollout = Rollout { mdp: &mdp, policy: &policy, length, time_limit, seed };
        match &self.out {
            Some(path) => {
                files.add(path, |out| rollout.write(out))?;
                Ok(files.commit()?)
            }
            None => Ok(rollout.write(io::stdout().lock())?),
        }
    }
}
