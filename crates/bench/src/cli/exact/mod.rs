//! Commands that compute exact values.

mod evaluate;
mod flags;
mod progress;
mod solve;
mod text;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum ExactCommand {
    /// Find the optimal values and a policy, with a proven bound on the error
    Solve(Box<solve::SolveArgs>),
    /// Find the values of a given policy, with a proven bound on the error
    Evaluate(Box<evaluate::EvaluateArgs>),
}

impl ExactCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Solve(args) => args.run(),
            Self::Evaluate(args) => args.run(),
        }
    }
}
