//! `tabrl evaluate`

use crate::exact::Answer;
use anyhow::Result;
use learners::PolicySource;

use super::flags::{ExactFlags, ExactJob};
use crate::cli::inputs::read_policy;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tabrl evaluate gridworld --policy uniform\n  \
                        tabrl evaluate model.csv --gamma 0.95 --policy solved/policy.csv")]
pub struct EvaluateArgs {
    /// uniform, optimal, or a CSV of state,action[,probability]
    #[arg(long, value_name = "P")]
    policy: String,

    #[command(flatten)]
    flags: ExactFlags,
}

impl EvaluateArgs {
    pub fn run(self) -> Result<()> {
        let (model, mdp) = (&self.flags.model.name, self.flags.model.load()?);
        // With a horizon the optimal policy depends on the stage, so it is solved for, not evaluated.
        let policy = match PolicySource::named(&self.policy) {
            PolicySource::Optimal => None,
            source => Some(read_policy(&source, &mdp)?),
        };
        let title = format!("The policy {} on {model}", self.policy);
        let job =
            ExactJob { title, inputs: vec![model, &self.policy], first_policy: None, ties: false };
        self.flags.run(&mdp, job, |options| match &policy {
            Some(policy) => Answer::evaluate(&mdp, policy, options),
            None => Answer::solve(&mdp, 0.0, options),
        })
    }
}
