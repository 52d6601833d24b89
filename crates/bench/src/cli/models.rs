//! `tabrl check` and `tabrl export`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use mdp_core::formats::{FileSet, write_csv, write_json};
use mdp_core::json::Number;
use mdp_core::{Criterion, Mdp, Sense, effective_horizon};
use serde_json::json;

use super::inputs::ModelArgs;
use super::text::{self, number, printable};
use crate::figure::count;

#[derive(clap::Subcommand)]
pub enum ModelCommand {
    /// Read a model, sum it up, and point out anything suspicious
    #[command(after_help = "Examples:\n  tabrl check taxi\n  tabrl check model.csv --gamma 0.95")]
    Check {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        model: Box<ModelArgs>,
    },
    /// Write any model as CSV or JSON, with its start, discount and labels
    #[command(after_help = "Examples:
  tabrl export taxi --out taxi.csv
  tabrl export model.npz --gamma 0.99 --format json > model.json")]
    Export {
        /// The file to write; a name that ends in .gz is gzipped [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
        /// The format to write [default: the one that the file's name ends in, or csv]
        #[arg(long, value_enum)]
        format: Option<ExportFormat>,
        /// The same as --format json
        #[arg(long, conflicts_with = "format")]
        json: bool,
        #[command(flatten)]
        model: Box<ModelArgs>,
    },
}

impl ModelCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Check { json, model } => {
                let (text, object) = check(&model.name, model.load()?.unrolled()?);
                if json { text::print_json(&object) } else { Ok(write!(io::stdout(), "{text}")?) }
            }
            Self::Export { out, format, json, model } => {
                let asked = format.or(json.then_some(ExportFormat::Json));
                if let Some(path) = out {
                    let (format, files) =
                        (ExportFormat::of(&path, asked)?, FileSet::sparing([&model.name]));
                    return format.save(&model.load()?.unrolled()?, &path, files);
                }
                let mut out = BufWriter::new(io::stdout().lock());
                asked.unwrap_or(ExportFormat::Csv).write(&mut out, &model.load()?.unrolled()?)?;
                Ok(out.flush()?)
            }
        }
    }
}

/// What `check` finds in the model called `name`, as text and as JSON.
pub fn check(name: &str, mdp: Mdp) -> (String, serde_json::Value) {
    let numbers = if mdp.sense().is_cost() { "costs" } else { "rewards" };
    // This gives costs the user's own sign again.
    let mdp = mdp.with_sense(Sense::Maximize);
    let (found, many) = (mdp.inspect(), |number: usize| count(number as u64));
    let (lowest, highest) = found.reward_range;
    let horizon = match mdp.criterion() {
        Criterion::Discounted { gamma } => {
            format!("{} steps", number(effective_horizon(gamma), 0.0))
        }
        Criterion::FiniteHorizon { steps, .. } => format!("{steps} steps"),
        Criterion::Total => "none: rewards are totalled".to_owned(),
        Criterion::Average => "none: rewards are averaged".to_owned(),
    };
    let whose = if mdp.time_limit().is_some() { "the model's own" } else { "the default" };
    let facts = text::facts([
        ("states", many(mdp.states())),
        ("  reachable", many(found.reachable_states)),
        ("  terminal", many(found.terminal_states)),
        ("  starting", many(found.start_states)),
        ("actions", format!("up to {} in a state", many(mdp.shape().max_actions()))),
        ("pairs", many(mdp.shape().pairs())),
        ("outcomes", many(mdp.outcome_count())),
        (numbers, format!("{} to {}", number(lowest, 0.0), number(highest, 0.0))),
        ("discount", mdp.gamma().to_string()),
        ("effective horizon", horizon),
        ("time limit", format!("{} steps, {whose}", count(mdp.default_time_limit().into()))),
    ]);
    let concerns = Vec::from_iter(found.concerns.iter().map(ToString::to_string));
    let verdict = match concerns.is_empty() {
        true => "Nothing looks suspicious.\n".to_owned(),
        false => {
            concerns.iter().map(|text| format!("Suspicious: {}.\n", printable(text))).collect()
        }
    };
    let object = json!({
        "states": mdp.states(),
        "reachable_states": found.reachable_states,
        "terminal_states": found.terminal_states,
        "start_states": found.start_states,
        "pairs": mdp.shape().pairs(),
        "outcomes": mdp.outcome_count(),
        "reward_range": found.reward_range,
        "gamma": mdp.gamma(),
        "effective_horizon": Number(effective_horizon(mdp.gamma())),
        "time_limit": mdp.default_time_limit(),
        "concerns": concerns,
    });
    (format!("{} is a valid model.\n\n{facts}\n{verdict}", printable(name)), object)
}

/// The formats in which `export` writes a model.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    Csv,
    Json,
}

impl ExportFormat {
    /// The format that was `asked` for, or else the one that the name of the file says.
    pub fn of(path: &Path, asked: Option<Self>) -> Result<Self> {
        let name = path.to_string_lossy().to_lowercase();
        let named = match name.trim_end_matches(".gz").rsplit('.').next() {
            Some("csv") => Some(Self::Csv),
            Some("json") => Some(Self::Json),
            _ => None,
        };
        match (asked, named) {
            (Some(asked), Some(named)) if asked != named => {
                bail!(
                    "the ending of {} is that of another format; change one of them",
                    path.display()
                )
            }
            (Some(format), _) | (_, Some(format)) => Ok(format),
            (None, None) => bail!("end {} in .csv or .json, or pass `format=`", path.display()),
        }
    }

    /// Saves `mdp` as the one file of a set that knows which inputs to spare.
    pub fn save(self, mdp: &Mdp, path: &Path, mut files: FileSet) -> Result<()> {
        files.add(path, |out| self.write(out, mdp))?;
        Ok(files.commit()?)
    }

    pub fn write(self, out: &mut dyn Write, mdp: &Mdp) -> io::Result<()> {
        match self {
            Self::Csv => write_csv(out, mdp),
            Self::Json => write_json(out, mdp),
        }
    }
}
