//! The formats in which `export` writes a model.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use mdp_core::Mdp;
use mdp_core::formats::{FileSet, write_csv, write_json};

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
