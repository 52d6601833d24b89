//! `tabrl export`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use mdp_core::formats::{FileSet, write_csv, write_json};

use crate::cli::inputs::ModelArgs;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tabrl export taxi --out taxi.csv\n  \
                        tabrl export model.npz --gamma 0.99 --format json > model.json")]
pub struct ExportArgs {
    /// The file to write; a name that ends in .gz is gzipped [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// [default: as the name of the file says, or csv]
    #[arg(long, value_enum)]
    format: Option<ExportFormat>,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ExportFormat {
    Csv,
    Json,
}

impl ExportArgs {
    pub fn run(self) -> Result<()> {
        let format = self.format()?;
        let mdp = self.model.load()?.unrolled()?;
        let write = |out: &mut dyn Write| match format {
            ExportFormat::Csv => write_csv(out, &mdp),
            ExportFormat::Json => write_json(out, &mdp),
        };
        if let Some(path) = &self.out {
            let mut files = FileSet::sparing([&self.model.name]);
            files.add(path, write)?;
            return Ok(files.commit()?);
        }
        let mut out = BufWriter::new(io::stdout().lock());
        write(&mut out)?;
        Ok(out.flush()?)
    }

    fn format(&self) -> Result<ExportFormat> {
        let asked = self.format.or(self.json.then_some(ExportFormat::Json));
        let Some(path) = &self.out else { return Ok(asked.unwrap_or(ExportFormat::Csv)) };
        let name = path.to_string_lossy().to_lowercase();
        let named = match name.trim_end_matches(".gz").rsplit('.').next() {
            Some("csv") => Some(ExportFormat::Csv),
            Some("json") => Some(ExportFormat::Json),
            _ => None,
        };
        match (asked, named) {
            (Some(asked), Some(named)) if asked != named => {
                bail!("{} is not a name for that format; change one of them", path.display())
            }
            (Some(format), _) | (_, Some(format)) => Ok(format),
            (None, None) => bail!("end {} in .csv or .json, or pass --format", path.display()),
        }
    }
}
