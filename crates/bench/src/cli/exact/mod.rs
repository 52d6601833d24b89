//! `tabrl solve` and `tabrl evaluate`.

mod text;

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use learners::PolicySource;
use learners::dp::{Options, Progress};
use mdp_core::formats::FileSet;

use crate::cli::inputs::{ModelArgs, read_policy};
use crate::cli::text::note;
use crate::exact::{Answer, Extras, Goal, SolveRequest, check_room};
use crate::words::solver_status;

/// A solve that is over sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);

#[derive(clap::Subcommand)]
pub enum ExactCommand {
    /// Find the optimal values and a policy, with a proven bound on the error
    #[command(after_help = "Examples:
  tabrl solve gridworld --q
  tabrl solve gambler --ties
  tabrl solve model.csv --gamma 0.95 --out solved
  tabrl solve forest --average --occupancy
  tabrl solve frozenlake --gamma 1 --horizon 100 --json")]
    Solve {
        /// Find the best policy that acts at random with this probability, as SARSA's does
        #[arg(long, value_name = "X")]
        epsilon: Option<f64>,
        /// Also pay T times the entropy of the policy in each step, which makes it a softmax of Q / T
        #[arg(long, value_name = "T", conflicts_with = "epsilon")]
        temperature: Option<f64>,
        /// List every best action of each state, not just one
        #[arg(long, alias = "all-actions")]
        ties: bool,
        /// Start the search from the policy in this file, such as that of a similar model
        #[arg(long, value_name = "P", conflicts_with = "horizon")]
        first_policy: Option<String>,
        #[command(flatten)]
        flags: Box<ExactFlags>,
    },
    /// Find the values of a given policy, with a proven bound on the error
    #[command(after_help = "Examples:
  tabrl evaluate gridworld --policy uniform
  tabrl evaluate model.csv --gamma 0.95 --policy solved/policy.csv")]
    Evaluate {
        /// The policy: uniform, optimal, or a CSV file of state,action[,probability]
        #[arg(long, value_name = "P")]
        policy: String,
        #[command(flatten)]
        flags: Box<ExactFlags>,
    },
}

/// The flags that both commands share.
#[derive(clap::Args)]
pub struct ExactFlags {
    #[command(flatten)]
    request: SolveRequest,
    /// Also show Q and the advantage of every action
    #[arg(long, visible_alias = "advantage")]
    q: bool,
    /// Print every state, however many there are
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
}

impl ExactCommand {
    pub fn run(self) -> Result<()> {
        let (ExactFlags { request, q, all, json, model }, policy_name, ties) = match &self {
            Self::Solve { flags, first_policy, ties, .. } => {
                (&**flags, first_policy.as_ref(), *ties)
            }
            Self::Evaluate { flags, policy } => (&**flags, Some(policy), false),
        };
        let files = || FileSet::sparing(policy_name.into_iter().chain([&model.name]));
        request.out.iter().try_for_each(|folder| check_room(folder, Answer::TABLES, files()))?;
        let mdp = model.load()?;
        let read = |name: &String| read_policy(&PolicySource::named(name), &mdp);
        let mut options = request.solver_options(&mdp)?;
        if let Self::Solve { first_policy, .. } = &self {
            options.first_policy = first_policy.as_ref().map(read).transpose()?;
        }
        let (goal, title) = match self {
            Self::Solve { epsilon: Some(epsilon), .. } => {
                (Goal::Best { epsilon }, format!("best ε-greedy policy (ε = {epsilon})"))
            }
            Self::Solve { temperature: Some(t), .. } => {
                (Goal::Soft { temperature: t }, format!("best softmax policy (temperature {t})"))
            }
            Self::Evaluate { ref policy, .. } if policy != "optimal" => {
                (Goal::Follow(read(policy)?), format!("policy {policy}"))
            }
            // With a horizon the optimal policy depends on the stage, so it is never just evaluated.
            _ => (Goal::Best { epsilon: 0.0 }, "optimal policy".to_owned()),
        };

        let spinner = show_progress(&mut options);
        let answer = Answer::find(mdp.into(), goal, &options, request.occupancy)?;
        drop(spinner);
        if let Some(folder) = &request.out {
            answer.save(folder, files())?.iter().for_each(note);
        }
        let extras = Extras { ties, q: *q, stages: request.stages };
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        if *json {
            answer.notes().iter().for_each(note);
            answer.write_json(&mut out, extras)?;
        } else {
            let title = format!("The {title} on {}", model.name);
            text::write(&mut out, &title, &answer, extras, *all)?;
        }
        Ok(out.flush()?)
    }
}

/// A line on a terminal that follows a solve with these `options`, until it is dropped.
fn show_progress(options: &mut Options) -> ProgressBar {
    let progress = Arc::clone(options.progress.insert(Arc::new(Progress::default())));
    let status = move |state: &ProgressState, line: &mut dyn fmt::Write| {
        if state.elapsed() > QUIET_TIME {
            _ = write!(line, "{} ({} s)", solver_status(&progress), state.elapsed().as_secs());
        }
    };
    let style = ProgressStyle::with_template("{status}").expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style.with_key("status", status));
    spinner.enable_steady_tick(REDRAW);
    spinner.with_finish(ProgressFinish::AndClear)
}
