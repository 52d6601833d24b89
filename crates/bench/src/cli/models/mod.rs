//! Commands that inspect and convert models.

mod export;
mod flags;

use anyhow::Result;

pub use self::flags::ModelFlags;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write any model as CSV or JSON, with its start, discount and labels
    Export(Box<export::Args>),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Export(args) => args.run(),
        }
    }
}
