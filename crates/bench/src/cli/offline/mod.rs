//! `tabrl rollout` and `tabrl fit`, which write logs and learn from them.

pub mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use learners::PolicySource;
use learners::offline::{self, FitReport, ReportOptions};
use mdp_core::Mdp;
use mdp_core::formats::{FileSet, ModelSource, Records, Renames, read_episodes};

use super::inputs::{ModelArgs, load, read_policy};
use super::text::{note, print_json, with_flags};
use crate::exact::{FIT_TABLES, RolloutRequest, check_room, save_fit};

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
    Fit(Box<FitArgs>),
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

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tabrl fit log.csv --gamma 0.95 --out fitted\n  \
    tabrl fit log.csv --model gridworld                      the estimates beside the exact values\n  \
    tabrl fit log.csv --gamma 0.95 --policy proposal.csv     off-policy evaluation")]
// A log is never fitted for the average reward. The flag is kept only to be refused with a reason.
#[command(mut_arg("average", |flag| flag.hide(true)))]
pub struct FitArgs {
    /// A table of state,action,reward, with next_state or else episode and step or timestamp
    log: PathBuf,
    /// The true model, to show each estimate beside the exact value
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// Also estimate the value of a policy: a CSV file, uniform, behavior, or optimal in --model
    #[arg(long, value_name = "P")]
    policy: Option<String>,
    /// How the log spells its times, in strftime's notation, such as %d/%m/%y. %s is a plain number
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    #[command(flatten)]
    options: ReportOptions<'static>,
    /// Save values.csv, policy.csv and visits.csv in this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also print the action and the value of every state
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: ModelSource,
}

impl FitArgs {
    pub fn run(mut self) -> Result<()> {
        let options = std::mem::take(&mut self.options);
        let names = self.model.iter().chain(&self.policy).map(Path::new);
        let files = || FileSet::sparing(names.clone().chain([self.log.as_path()]));
        if let Some(folder) = &self.out {
            check_room(folder, FIT_TABLES, files())?;
        }
        let report = self.report(options)?;
        if let Some(folder) = &self.out {
            save_fit(&report, folder, files())?;
        }
        if self.json {
            return print_json(&report);
        }
        let hint = "--all prints the action and the value of every state, and --out saves them.\n";
        let states = if self.all { text::by_state(&report) } else { hint.to_owned() };
        Ok(write!(io::stdout(), "{}\n{states}", text::answer(&report, with_flags))?)
    }

    /// `--columns` is about the log, and the other flags that a log has no use for need a model.
    fn load_model(&self) -> Result<Option<Mdp>> {
        let source = ModelSource { columns: Renames::default(), ..self.source.clone() };
        let Some(name) = &self.model else {
            ensure!(
                source == source.task(),
                "of the flags for reading a model, a log takes only --gamma, --start, --horizon, \
                 --minimize and --columns; leave out the others, or give a --model"
            );
            return Ok(None);
        };
        // The model's states may stand in the same columns as the log's.
        let alike = ModelSource { columns: self.source.columns.only("state"), ..source.clone() };
        let mdp = load(name, &source).or_else(|error| load(name, &alike).map_err(|_| error))?;
        Ok(Some(mdp.unrolled()?))
    }

    fn report(&self, options: ReportOptions) -> Result<FitReport> {
        let name = || self.log.display().to_string();
        let options = options.for_task(&self.source).with_context(name)?;
        let (model, policy) = (self.load_model()?, self.policy.as_deref().map(PolicySource::named));
        let options = ReportOptions { model: model.as_ref(), policy, ..options };
        options.check().with_context(name)?;
        let episodes = read_episodes(&self.log, &self.source.columns, self.time_format.as_deref())?;
        episodes.notices.iter().for_each(note);
        let report = offline::report(episodes, &options).with_context(name)?;
        report.notices.iter().for_each(note);
        Ok(report)
    }
}
