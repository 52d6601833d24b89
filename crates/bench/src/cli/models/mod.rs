//! `tabrl check` and `tabrl export`.

pub mod check;
pub mod export;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use mdp_core::formats::FileSet;

use super::inputs::ModelArgs;
use super::json;
use export::ExportFormat;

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
                let (text, object) = check::check(&model.name, model.load()?.unrolled()?);
                if json { json::print(&object) } else { Ok(write!(io::stdout(), "{text}")?) }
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
