//! `tabrl evaluate`

use anyhow::Result;
use learners::dp::{self, Options};
use mdp_core::Mdp;

use super::answer::{Answer, Found, OutputFlags};
use super::progress::watch;
use super::solve::SolverFlags;
use crate::cli::models::ModelFlags;
use crate::cli::values::resolve_policy;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tabrl evaluate gridworld --policy uniform\n  \
                        tabrl evaluate model.csv --gamma 0.95 --policy solved/policy.csv")]
pub struct Args {
    /// A file, or a built-in name with any settings
    model: String,

    /// uniform, optimal, or a CSV of state,action[,probability]
    #[arg(long, value_name = "P")]
    policy: String,

    #[command(flatten)]
    solver: SolverFlags,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    flags: ModelFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut source = self.flags.source(&self.model);
        let horizon = source.horizon.take();
        let mdp = source.load()?;
        let options = self.solver.options();
        let (found, seconds) = match horizon {
            Some(steps) => self.with_deadline(&mdp, steps, options)?,
            None => {
                let policy = resolve_policy(&self.policy, &mdp)?;
                watch(options, |options| {
                    Ok(Found::Stationary(dp::evaluate(&mdp, &policy, options)?))
                })?
            }
        };
        let title = format!("The policy {} on {}", self.policy, self.model);
        let answer =
            Answer { costs: source.minimize, horizon, ..Answer::new(title, &mdp, found, seconds) };
        answer.report(&self.output)
    }

    fn with_deadline(&self, mdp: &Mdp, steps: usize, options: Options) -> Result<(Found, f64)> {
        if self.policy == "optimal" {
            return watch(options, |options| {
                Ok(Found::Plan(dp::solve_horizon(mdp, steps, options)?))
            });
        }
        if let Ok(policy) = resolve_policy(&self.policy, mdp) {
            return watch(options, |options| {
                Ok(Found::Plan(dp::evaluate_horizon(mdp, &policy, steps, options)?))
            });
        }
        // Only a policy that depends on the steps left needs the far larger model that counts them.
        let timed = mdp.with_horizon(steps)?;
        let policy = resolve_policy(&self.policy, &timed)?;
        watch(options, |options| {
            Ok(Found::Timed(dp::evaluate(&timed, &policy, options)?, timed.into()))
        })
    }
}
