//! `tabrl fit`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use learners::offline::{self, Method, PolicySource, Report, ReportOptions};
use mdp_core::Mdp;
use mdp_core::formats::{FileSet, ModelSource, read_episodes_with_time_format};

use super::text;
use crate::cli::json;
use crate::cli::models::ModelFlags;
use crate::cli::text::note;
use crate::cli::values::whole;
use crate::exact::{FIT_TABLES, check_room, save_fit};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tabrl fit log.csv --gamma 0.95 --out fitted\n  \
    tabrl fit log.csv --model gridworld                      the claims beside the truth\n  \
    tabrl fit log.csv --gamma 0.95 --policy proposal.csv     off-policy evaluation")]
pub struct Args {
    /// A table of state,action,reward, with next_state or else episode and step or timestamp
    log: PathBuf,
    /// The true model, to show each estimate beside the exact value
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// How the log spells its times, in strftime's notation, such as %d/%m/%y; %s is a plain number
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    /// pessimistic, empirical or q-replay
    #[arg(long, value_name = "M", default_value = "pessimistic")]
    method: Method,
    /// The value of a state that is not terminal and has no data [default: the lowest return]
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    unseen_value: Option<f64>,
    /// The size of the pessimistic penalty, in standard errors [default: 1]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    caution: Option<f64>,
    /// The steps that q-replay replays [default: 100 for each row, from 2 to 50 million]
    #[arg(long, value_name = "N", value_parser = whole::<u64>)]
    updates: Option<u64>,
    /// Also estimate the value of a policy: a CSV file, uniform, behavior, or optimal in --model
    #[arg(long, value_name = "P")]
    policy: Option<String>,
    /// The master seed of replay, and of splitting the log in two
    #[arg(long, value_name = "N", default_value = "0", value_parser = whole::<u64>)]
    seed: u64,
    /// Print every state, however many there are
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Save values.csv, policy.csv and visits.csv in this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    flags: ModelFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let names = self.model.iter().chain(&self.policy).map(Path::new);
        let files = || FileSet::sparing(names.clone().chain([self.log.as_path()]));
        if let Some(folder) = &self.out {
            check_room(folder, FIT_TABLES, files())?;
        }
        let report = self.report(self.load_model()?.as_ref())?;
        if let Some(folder) = &self.out {
            save_fit(&report, folder, files())?;
        }
        if self.json { json::print(&report) } else { text::print(&report, self.all) }
    }

    /// `--columns` is about the log, and the other flags that a log has no use for need a model.
    fn load_model(&self) -> Result<Option<Mdp>> {
        let flags = ModelFlags { columns: None, average: false, ..self.flags.clone() };
        if let Some(name) = &self.model {
            // The model's states may stand in the same columns as the log's.
            let columns = self.flags.columns.as_ref().map(|columns| columns.only("state"));
            let alike = ModelFlags { columns, ..flags.clone() };
            let loaded = flags.load(name).or_else(|error| alike.load(name).map_err(|_| error))?;
            return Ok(Some(loaded.mdp));
        }
        let for_models =
            ModelFlags { gamma: None, start: None, horizon: None, minimize: false, ..flags };
        ensure!(
            for_models.source("") == ModelSource::default(),
            "of the flags for reading a model, a log takes only --gamma, --start, --horizon, \
             --minimize and --columns; leave out the others, or give a --model"
        );
        Ok(None)
    }

    fn report(&self, model: Option<&Mdp>) -> Result<Report> {
        let options = ReportOptions {
            gamma: self.flags.gamma,
            method: self.method,
            unseen_value: self.unseen_value,
            caution: self.caution,
            updates: self.updates,
            seed: self.seed,
            start: self.flags.start.clone(),
            start_distribution: Vec::new(),
            horizon: self.flags.horizon,
            minimize: self.flags.minimize,
            average: self.flags.average,
            model,
            policy: self.policy.as_deref().map(PolicySource::named),
        };
        let name = || self.log.display().to_string();
        options.check().with_context(name)?;
        let columns = self.flags.columns.clone().unwrap_or_default();
        let episodes =
            read_episodes_with_time_format(&self.log, &columns, self.time_format.as_deref())?;
        episodes.notices.iter().for_each(note);
        let report = offline::report(episodes, &options).with_context(name)?;
        report.notices.iter().for_each(note);
        Ok(report)
    }
}
