//! Commands that run and combine experiments.

pub mod print;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use mdp_core::settings::SettingError;

use super::text::{note, print_json, warning};
use crate::figure::ImageFormat;
use crate::report::{self, Report};
use crate::request::Request;
use crate::{Catalog, FigureEntry, Plan, Results, Shard, Stage, gallery, plot};

#[derive(clap::Subcommand)]
pub enum ExperimentCommand {
    /// Run learners over many seeds, and plot how they converge to the exact answer
    #[command(after_help = "Examples:
  tabrl compare                                   the six default learners on the 2×3 GridWorld
  tabrl compare cliff --gamma 0.99 --learners q-learning,sarsa-lambda:lambda=0.8 --seeds 100
  tabrl compare cliff --learners q-learning,sarsa --episodes 500 --metric episode_reward
  tabrl compare four-rooms --tune                 each learner at its best step size
  tabrl compare Taxi.json --gamma 0.99 --steps 1000000
  tabrl compare study.toml --out study            several models, sweeps and tuning
  tabrl compare study/manifest.json               repeat a saved run")]
    Compare(Box<RunFlags>),
    /// Choose settings on tuning seeds, and write an experiment file that has them
    #[command(after_help = "Example:
  tabrl tune study.toml --out tuning
  tabrl compare tuning/tuned.toml")]
    Tune(Box<RunFlags>),
    /// Join the shards of `compare` or `tune` into the results of one run
    #[command(after_help = "Example:
  tabrl compare study.toml --shard 0/2 --out part0
  tabrl compare study.toml --shard 1/2 --out part1
  tabrl merge part0 part1 --out study")]
    Merge {
        /// The folder of each shard, in any order
        #[arg(required = true, value_name = "DIR")]
        shards: Vec<PathBuf>,
        /// The folder to write
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Regenerate the gallery: the picture and the ranking of each built-in experiment
    #[command(
        after_help = "Examples:\n  tabrl reproduce\n  tabrl reproduce slippery-10x10 --out /tmp/gallery"
    )]
    Reproduce {
        /// The experiments to run [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        /// The folder of the gallery
        #[arg(long, value_name = "DIR", default_value = "results")]
        out: PathBuf,
    },
    /// List the built-in models, learners and experiments
    List,
}

#[derive(clap::Args)]
pub struct RunFlags {
    /// A model, a named experiment, an experiment's .toml file, or a saved manifest.json. Flags
    /// override what an experiment says
    #[arg(value_name = "MODEL|EXPERIMENT", default_value = "gridworld")]
    subject: String,
    /// The folder to write; an unfinished one is resumed [default: runs/NAME-HASH]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only part I of N of the seeds, counting from 0; `tabrl merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    request: Request,
}

impl ExperimentCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Compare(flags) => run(&flags, Stage::Compare),
            Self::Tune(flags) => run(&flags, Stage::Tune),
            Self::Merge { shards, out, json } => {
                let results = crate::merge(&shards, out)?;
                results.manifest.notes.iter().for_each(|text| warning(text));
                finish(&results, json)
            }
            Self::Reproduce { names, out } => reproduce(&names, &out),
            Self::List => print::list(),
        }
    }
}

fn run(flags: &RunFlags, stage: Stage) -> Result<()> {
    let plan = flags.request.plan(&flags.subject, stage, Catalog::default())?;
    plan.notices().for_each(note);
    plan.manifest().notes.iter().for_each(|text| warning(text));
    let folder = flags.out.clone().unwrap_or_else(|| plan.default_folder(stage, flags.shard));
    let plan: Plan = plan.observed_by(print::observer(&folder));
    match (flags.shard, stage) {
        (Some(shard), _) => {
            plan.shard(stage, shard, &folder)?;
            print::shard(shard, &folder, flags.json)
        }
        (None, Stage::Tune) => finish(&plan.tune(&folder)?, flags.json),
        (None, Stage::Compare) => finish(&plan.compare(&folder)?, flags.json),
    }
}

fn finish(results: &Results, json: bool) -> Result<()> {
    plot::warnings(results).iter().for_each(|text| warning(text));
    let lesson = gallery::draw(results)?;
    if json {
        return print_json(&report::comparison(results));
    }
    let tables = results.manifest.experiment.figures.iter().map(FigureEntry::out);
    let names =
        lesson.iter().filter_map(|lesson| lesson.picture).chain(tables).chain(["convergence"]);
    let mut pictures = names.map(|name| results.folder().join(&ImageFormat::files(name)[0].0));
    let picture = pictures.find(|path| path.exists()).unwrap_or_default();
    let report = Report { lesson: lesson.map(|lesson| lesson.text), ..Report::of(results) };
    print::text(results, &report, &picture)
}

fn reproduce(names: &[String], out: &std::path::Path) -> Result<()> {
    let known = || gallery::ENTRIES.iter().map(|entry| entry.name);
    if let Some(name) = names.iter().find(|name| gallery::find(name).is_none()) {
        return Err(SettingError::unknown("experiment", name, known()).into());
    }
    let wanted =
        |entry: &&gallery::GalleryEntry| names.is_empty() || names.iter().any(|n| n == entry.name);
    for entry in gallery::ENTRIES.iter().filter(wanted) {
        gallery::reproduce(entry, &out.join(entry.name))?;
        writeln!(io::stdout(), "{}", out.join(entry.name).display())?;
    }
    if names.is_empty() {
        gallery::write_index(out)?;
    }
    Ok(())
}
