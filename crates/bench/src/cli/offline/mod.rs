//! `tabrl rollout` and `tabrl fit`, which write logs and learn from them.

mod fit;
pub mod text;

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use learners::PolicySource;
use mdp_core::formats::{FileSet, Records};

use crate::cli::inputs::{ModelArgs, read_policy};
use crate::exact::RolloutRequest;

#[derive(clap::Subcommand)]
pub enum OfflineCommand {
    /// Follow a policy in a model, and print the steps as a CSV log
    #[command(after_help = "Examples:
  tabrl rollout gridworld --policy uniform --steps 20000 > log.csv
  tabrl rollout taxi --policy optimal --epsilon 0.2 --episodes 1000 --out log.csv.gz")]
    Rollout {
        /// The policy: uniform, optimal, or a CSV file of state,action[,probability]
        #[arg(long, value_name = "P")]
        policy: String,
        #[command(flatten)]
        request: RolloutRequest,
        /// The file to write; a name that ends in .gz is gzipped [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        model: Box<ModelArgs>,
    },
    /// Learn a policy from a log, or estimate the value of a given one, and say where data is lacking
    Fit(Box<fit::FitArgs>),
}

impl OfflineCommand {
    pub fn run(self) -> Result<()> {
        let (policy, request, out, model) = match self {
            Self::Rollout { policy, request, out, model } => (policy, request, out, model),
            Self::Fit(args) => return args.run(),
        };
        let mut files = FileSet::sparing([&model.name, &policy]);
        out.iter().try_for_each(|path| files.check(path))?;
        let mdp = model.load()?.unrolled()?;
        let policy = read_policy(&PolicySource::named(&policy), &mdp)?;
        request.play(&mdp, policy, |rollout| {
            let Some(path) = &out else { return Ok(rollout.write(io::stdout().lock())?) };
            files.add(path, |out| rollout.write(out))?;
            Ok(files.commit()?)
        })?
    }
}
