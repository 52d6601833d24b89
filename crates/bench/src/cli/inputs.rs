//! Reads the model and the policy that a command names, and passes on what their readers note.

use anyhow::Result;
use learners::PolicySource;
use mdp_core::formats::ModelSource;
use mdp_core::{Mdp, Policy};

use super::text::note;

/// A model, and how it is to be read.
#[derive(clap::Args)]
pub struct ModelArgs {
    /// A file, or a built-in name with any settings
    #[arg(value_name = "MODEL", help_heading = None::<&str>)]
    pub name: String,
    #[command(flatten)]
    source: ModelSource,
}

impl ModelArgs {
    pub fn load(&self) -> Result<Mdp> {
        load(&self.name, &self.source)
    }
}

/// The model `name`, read as `source` says. Any horizon is its criterion.
pub fn load(name: &str, source: &ModelSource) -> Result<Mdp> {
    let loaded = ModelSource { name: name.to_owned(), ..source.clone() }.resolve()?;
    loaded.notices.iter().for_each(note);
    Ok(loaded.mdp)
}

pub fn read_policy(source: &PolicySource, mdp: &Mdp) -> Result<Policy> {
    let (policy, notices) = source.read(mdp)?;
    notices.iter().for_each(note);
    Ok(policy)
}
